"""The relation network over corners, and `frn-vertex`, which learns from solutions."""
