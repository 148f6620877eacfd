"""Shapes drawn with matplotlib. It knows nothing of puzzles, so that they can draw themselves."""
