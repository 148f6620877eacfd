"""Putting pieces together from their polygons alone, exactly where they allow it."""
