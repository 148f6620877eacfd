"""Bytes to outlines and back: one module or folder for each format."""
