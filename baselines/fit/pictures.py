"""Fragments as pictures, placed as the environment places them."""

import numpy as np

from shape_assembly_env.canvas import Canvas
from shape_assembly_env.internal.arrays import Array, Picture


def all_pictures(canvas: Canvas) -> Picture:
    """(fragments x orientations, R, R): each fragment in each orientation in turn."""
    count = len(canvas.puzzle.fragments) * canvas.orientations
    return np.stack([canvas.picture(*divmod(i, canvas.orientations)) for i in range(count)])


def erased(remaining: Array, picture: Array, row: int, column: int) -> Array:
    """What is left of (R, R) `remaining` once the picture's centre is placed at (row, column)."""
    side, left = len(remaining), remaining.copy()
    down, right = row - side // 2, column - side // 2

    def kept(shift: int) -> slice:
        return slice(max(0, shift), max(0, side + min(0, shift)))

    left[kept(down), kept(right)] &= ~picture[kept(-down), kept(-right)]
    return left
