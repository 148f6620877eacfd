"""Turning a `Drawing` of any format into a puzzle. `reading.read` is the entry point."""
