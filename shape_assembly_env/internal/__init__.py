"""Plumbing that knows nothing of puzzles. None of it is public."""
