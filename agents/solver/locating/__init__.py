"""Pieces against the box's picture, whose scale, slant and colours are unknown at first."""
