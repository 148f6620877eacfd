"""Putting fragments together from their outlines alone."""
