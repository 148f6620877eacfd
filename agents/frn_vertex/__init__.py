"""The relation network over corners, and `frn-vertex`, which is taught from solutions."""
