"""Outlines to a puzzle, in one way for all formats. `reading` is the way in."""
