"""Fragments as pictures, placed as the environment places them."""

import numpy as np

from shape_assembly_env.arrays import Array, Picture
from shape_assembly_env.canvas import Canvas


def all_pictures(canvas: Canvas) -> Picture:
    """(fragments x orientations, R, R): each fragment in each orientation in turn."""
    count = len(canvas.puzzle.fragments) * canvas.orientations
    return np.stack([canvas.picture(*divmod(i, canvas.orientations)) for i in range(count)])


def overlap_slices(side: int, row: int, column: int) -> tuple[tuple[slice, ...], ...]:
    """Where a centred picture placed at (row, column) meets the canvas: on it, and in itself."""
    down, right = row - side // 2, column - side // 2

    def kept(shift: int) -> slice:
        return slice(max(0, shift), max(0, side + min(0, shift)))

    return (kept(down), kept(right)), (kept(-down), kept(-right))


def erased(remaining: Array, picture: Array, row: int, column: int) -> Array:
    """What is left of (R, R) `remaining` once the picture is placed."""
    on_canvas, in_picture = overlap_slices(len(remaining), row, column)
    left = remaining.copy()
    left[on_canvas] &= ~picture[in_picture]
    return left
