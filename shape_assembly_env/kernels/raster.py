"""Pictures: a pixel belongs to a shape if its centre does."""

import math

import numpy as np

from ..arrays import Picture
from ..compiling import kernel, tight_kernel
from .rings import bounds, centre, turn
from .shapes import Shapes, orient, part_ring, parts_of, shape_points

INK = 255


@tight_kernel
def paint(shapes: Shapes, shape: int, picture: Picture, row: int, column: int, ink: int) -> None:
    """Fill a centred shape, with its origin at the top-left corner of pixel (row, column).

    A centre on an edge counts for the shape above it or to its right, and both neighbours of an
    edge compute its crossing alike, so parts tile with neither cracks nor doubles.
    """
    side = len(picture)
    for part in parts_of(shapes, shape):
        ring = part_ring(shapes, part)
        _, bottom, _, top = bounds(ring)
        first = max(0, row - 1 - math.ceil(top * side))
        last = min(side, row + 1 - math.floor(bottom * side))
        for line in range(first, last):
            y = row - line - 0.5
            left, right = math.inf, -math.inf
            for i in range(len(ring)):
                low, high = i, (i if i else len(ring)) - 1
                if ring[low, 1] > ring[high, 1]:
                    low, high = high, low
                low_y, high_y = ring[low, 1] * side, ring[high, 1] * side
                if low_y <= y < high_y:
                    share = (y - low_y) / (high_y - low_y)
                    x = (ring[low, 0] + share * (ring[high, 0] - ring[low, 0])) * side
                    left, right = min(left, x), max(right, x)
            if left < right:
                start, stop = column + math.ceil(left - 0.5), column + math.ceil(right - 0.5)
                fill(picture[line, max(0, start) : max(0, stop)], ink)


@tight_kernel
def fill(pixels: Picture, ink: int) -> None:
    """Set a one-dimensional run, in the form that the compiler turns into memset."""
    for i in range(len(pixels)):
        pixels[i] = ink


@kernel
def draw_centred(shapes: Shapes, shape: int, degrees: float, flip: bool, side: int) -> Picture:
    """The shape, mirrored and turned, with its bounding box centred on a new picture."""
    turned = Shapes(np.empty_like(shapes.points), shapes.part_starts, shapes.shape_starts)
    cos, sin = turn(degrees)
    orient(shapes, shape, cos, sin, flip, turned)
    centre(shape_points(turned, shape))
    picture = np.zeros((side, side), np.uint8)
    paint(turned, shape, picture, side // 2, side // 2, INK)
    return picture
