"""Agents by name, and their comparison on the same puzzles."""
