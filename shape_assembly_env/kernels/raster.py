"""Pictures: a pixel belongs to a shape if its centre does."""

import math

import numpy as np

from ..arrays import Floats, Picture
from ..compiling import kernel, rows, tight_kernel
from .rings import centre, shift, turn
from .shapes import Shapes, orient, part_ring, parts_of, shape_points

INK = 255
# A placement this near a pixel's corner, in pixels, is on it but for rounding.
_ON_CORNER = 1e-9


@tight_kernel
def paint(shapes: Shapes, shape: int, picture: Picture, row: int, column: int, ink: int) -> int:
    """Fill a centred shape, with its origin at the top-left corner of pixel (row, column).

    It returns how many rows above or below that corner the shape may reach.

    A centre on an edge counts for the shape above it or to its right, and both neighbours of an
    edge compute its crossing alike, so parts tile with neither cracks nor doubles.
    """
    reach = 0
    for part in parts_of(shapes, shape):
        reach = max(reach, _paint_ring(part_ring(shapes, part), picture, row, column, ink))
    return reach


@tight_kernel
def paint_and_move(
    shapes: Shapes, shape: int, x: float, y: float, picture: Picture, ink: int
) -> None:
    """Move a centred shape to (x, y) on the canvas, and fill it there.

    It is painted before the whole pixels of its move, so that a placement on a pixel's corner
    covers exactly the fragment's own picture, shifted.
    """
    side, points = len(picture), shape_points(shapes, shape)
    row, column = round((0.5 - y) * side), round((0.5 + x) * side)
    spare_x, spare_y = x - (column / side - 0.5), y - (0.5 - row / side)
    if max(abs(spare_x), abs(spare_y)) * side < _ON_CORNER:
        spare_x = spare_y = 0.0
    shift(points, spare_x, spare_y)
    paint(shapes, shape, picture, row, column, ink)
    shift(points, x - spare_x, y - spare_y)


@tight_kernel
def _paint_ring(ring: Floats, picture: Picture, row: int, column: int, ink: int) -> int:
    """Go down both sides of a convex ring from its top, in runs of rows between two edges."""
    side, top, bottom = len(picture), 0, ring[0, 1]
    for i in range(1, len(ring)):
        top, bottom = i if ring[i, 1] > ring[top, 1] else top, min(bottom, ring[i, 1])
    first, last = _first_below(ring[top, 1] * side), _first_below(bottom * side)
    below, stop = max(first, -row), min(last, side - row)
    left_high = left_low = right_high = right_low = top
    while below < stop:
        y = -below - 0.5
        while ring[left_low, 1] * side > y:
            left_high, left_low = left_low, left_low + 1 if left_low + 1 < len(ring) else 0
        while ring[right_low, 1] * side > y:
            right_high, right_low = right_low, (right_low if right_low else len(ring)) - 1
        left = _edge(ring, left_low, left_high, side)
        right = _edge(ring, right_low, right_high, side)
        until = min(stop, _first_below(max(left[1], right[1])))
        for line in range(below, until):
            start = column + _first_right_of(left, -line - 0.5, side)
            end = column + _first_right_of(right, -line - 0.5, side)
            fill(picture[row + line], max(0, start), min(side, end), ink)
        below = until
    return max(-first, last)


@tight_kernel
def _first_below(y: float) -> int:
    """The first row, counted down from the origin, whose centres are lower than y pixels."""
    whole = math.floor(-y)
    return whole if -whole - 0.5 < y else whole + 1


@tight_kernel
def _edge(ring: Floats, low: int, high: int, side: int) -> tuple[float, float, float, float]:
    """Its lower end, and the way from there to its upper end. Heights are in pixels."""
    x, y = ring[low, 0], ring[low, 1] * side
    return x, y, ring[high, 0] - x, ring[high, 1] * side - y


@tight_kernel
def _first_right_of(edge: tuple[float, float, float, float], y: float, side: int) -> int:
    return math.ceil((edge[0] + (y - edge[1]) / edge[3] * edge[2]) * side - 0.5)


@tight_kernel
def fill(pixels: Picture, start: int, end: int, ink: int) -> None:
    """Set a run of a row, in the form that the compiler turns into memset."""
    if start < end:
        run = rows(pixels, start, end)
        for i in range(len(run)):
            run[i] = ink


@tight_kernel
def blank(picture: Picture, reach: int) -> None:
    """Clear so many rows above and below the middle."""
    middle = len(picture) // 2
    inked = rows(picture, middle - min(reach, middle), middle + min(reach, middle))
    for row in range(len(inked)):
        for column in range(len(picture)):
            inked[row, column] = 0


@kernel
def draw_centred(shapes: Shapes, shape: int, degrees: float, flip: bool, picture: Picture) -> None:
    """Paint the shape, mirrored and turned, with its bounding box centred on the picture."""
    turned = Shapes(np.empty_like(shapes.points), shapes.part_starts, shapes.shape_starts)
    cos, sin = turn(degrees)
    orient(shapes, shape, cos, sin, flip, turned)
    centre(shape_points(turned, shape))
    paint(turned, shape, picture, len(picture) // 2, len(picture) // 2, INK)
