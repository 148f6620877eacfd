"""Compiled geometry on plain arrays. Lengths are in canvas sides from its centre, y up."""
