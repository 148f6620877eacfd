"""Rasterisation. A pixel belongs to a shape if its centre does."""

import math

import numpy as np

from ..internal.arrays import Floats, Picture
from ..internal.compiling import kernel, rows, tight_kernel
from .rings import bounds, centre, shift
from .shapes import Parts, orient, part_ring, parts_of, shape_points

INK = 255
# A placement within this many pixels of a pixel's corner is snapped to it.
_ON_CORNER = 1e-9


@tight_kernel
def paint(shapes: Parts, shape: int, picture: Picture, row: int, column: int, ink: int) -> int:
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
    shapes: Parts, shape: int, x: float, y: float, picture: Picture, ink: int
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
    side, (_, bottom, _, top) = len(picture), bounds(ring)
    first, last = _first_below(top * side), _first_below(bottom * side)
    for line in range(max(first, -row), min(last, side - row)):
        left, right = chord_at(ring, -line - 0.5, side)
        start, end = column + math.ceil(left * side - 0.5), column + math.ceil(right * side - 0.5)
        fill(picture[row + line], max(0, start), min(side, end), ink)
    return max(-first, last)


@tight_kernel
def _first_below(y: float) -> int:
    """The first row, counted down from the origin, whose centres are lower than y pixels."""
    whole = math.floor(-y)
    return whole if -whole - 0.5 < y else whole + 1


@tight_kernel
def chord_at(ring: Floats, height: float, scale: int) -> tuple[float, float]:
    """The x range in which a horizontal line crosses a convex ring, whose y is times `scale`."""
    left, right, last = math.inf, -math.inf, len(ring) - 1
    for i in range(len(ring)):
        low, high = (last, i) if ring[last, 1] < ring[i, 1] else (i, last)
        bottom, top, last = ring[low, 1] * scale, ring[high, 1] * scale, i
        if bottom <= height < top:
            x = ring[low, 0] + (height - bottom) / (top - bottom) * (ring[high, 0] - ring[low, 0])
            left, right = min(left, x), max(right, x)
    return left, right


@tight_kernel
def fill(pixels: Picture, start: int, end: int, ink: int) -> None:
    """Set a run of a row, in the form that the compiler turns into memset."""
    if start < end:
        run = rows(pixels, start, end)
        for i in range(len(run)):
            run[i] = ink


@tight_kernel
def clear_rows(picture: Picture, reach: int) -> None:
    """Clear so many rows above and below the middle."""
    middle = len(picture) // 2
    spans = rows(picture, middle - min(reach, middle), middle + min(reach, middle))
    for row in range(len(spans)):
        for column in range(len(picture)):
            spans[row, column] = 0


@kernel
def draw_centred(shapes: Parts, shape: int, degrees: float, flip: bool, picture: Picture) -> None:
    """Paint the shape, mirrored and turned, with its bounding box centred on the picture."""
    turned = Parts(np.empty_like(shapes.points), shapes.part_starts, shapes.shape_starts)
    orient(shapes, shape, degrees, flip, turned)
    centre(shape_points(turned, shape))
    paint(turned, shape, picture, len(picture) // 2, len(picture) // 2, INK)
