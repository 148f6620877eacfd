"""Fragments as pictures, placed as the environment places them."""

import cv2
import numpy as np

from shape_assembly_env.canvas import Canvas
from shape_assembly_env.internal.arrays import Array, Picture


def all_pictures(canvas: Canvas) -> Picture:
    """(fragments x orientations, R, R): each fragment in each orientation in turn."""
    count = len(canvas.puzzle.fragments) * canvas.orientations
    return np.stack([canvas.picture(*divmod(i, canvas.orientations)) for i in range(count)])


def erased(remaining: Array, picture: Array, row: int, column: int) -> Array:
    """What is left of (R, R) `remaining` once the picture's centre is placed at (row, column)."""
    middle = len(picture) // 2
    shift = np.array([[1, 0, column - middle], [0, 1, row - middle]], float)
    placed: Array = cv2.warpAffine(picture, shift, picture.shape, flags=cv2.INTER_NEAREST)
    return remaining & ~placed
