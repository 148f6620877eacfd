"""The straight cells under a jigsaw: rows of equal height, each in columns of equal area."""

import math

from ...internal.arrays import Floats
from ...internal.compiling import kernel, tight_kernel
from ...kernels.rings import bounds, ring_area
from .outlines import Line, area_below, bend, crossing_places, distance, point_at, sub_ring

# A rectangle gets the same columns in every row, unless its cells would be longer than this.
_MAX_ELONGATION = 2.01
# A cut this near a concave corner, in cells, goes through it and so leaves no thin strip.
_SNAP = 0.3
# Keeps a cut off an edge that it runs along, and stops rounding errors from breaking ties.
_EPSILON = 1e-9
_BISECTIONS = 44
_ACROSS, _UP = 0, 1


@kernel
def grid_cells(target: Floats, count: int) -> list[Floats]:
    _, bottom, _, top = bounds(target)
    rows = _rows(target, count)
    cells, rest, row_height = [target][:0], target, (top - bottom) / rows
    for row in range(1, rows + 1):
        strip, share = rest, count - len(cells)
        if row < rows and share > 1:
            low, high = _split(rest, _UP, bottom + row * row_height, row_height)
            wanted = (
                int(share * ring_area(low) / ring_area(rest) + 0.5 + _EPSILON) if len(low) else 0
            )
            if wanted == 0 or wanted == share:
                continue
            strip, rest, share = low, high, wanted
        for columns in range(share, 1, -1):
            left, _, right, _ = bounds(strip)
            level = _level_for(strip, ring_area(strip) / columns)
            cell, strip = _split(strip, _ACROSS, level, (right - left) / columns)
            if not len(cell):
                return cells[:0]
            cells.append(cell)
        cells.append(strip)
        if len(cells) == count:
            break
    return cells


@tight_kernel
def _rows(target: Floats, count: int) -> int:
    left, bottom, right, top = bounds(target)
    ideal = (top - bottom) / math.sqrt(ring_area(target) / count)
    rows, least = max(1, min(count, int(ideal + 0.5 + _EPSILON))), _MAX_ELONGATION
    if ring_area(target) > (1 - _EPSILON) * (right - left) * (top - bottom):
        for tried in range(1, count + 1):
            elongation = max(tried / ideal, ideal / tried) ** 2
            if count % tried == 0 and elongation < least - _EPSILON:
                rows, least = tried, elongation
    return rows


@tight_kernel
def _line(axis: int, level: float) -> Line:
    return (0.0, 1.0, -level) if axis == _UP else (1.0, 0.0, -level)


@tight_kernel
def _level_for(ring: Floats, area: float) -> float:
    """The x coordinate that has `area` of the ring to its left, by bisection."""
    low, _, high, _ = bounds(ring)
    for _ in range(_BISECTIONS):
        middle = (low + high) / 2
        less = area_below(ring, (1.0, 0.0, -middle))[0] < area
        low, high = (middle, high) if less else (low, middle)
    return low


@kernel
def _split(ring: Floats, axis: int, level: float, cell: float) -> tuple[Floats, Floats]:
    """Split the ring along its longest chord near `level`, lower side first. Empty if none."""
    wanted, nearest = level, _SNAP * cell
    for vertex in range(len(ring)):
        if bend(ring, vertex) < -(_EPSILON * cell) and abs(ring[vertex, axis] - wanted) < nearest:
            level, nearest = ring[vertex, axis], abs(ring[vertex, axis] - wanted) - _EPSILON
    # Beside an edge that lies on the level, the chord on one side would run along that edge.
    length, start, end = _longest_chord(ring, _line(axis, level - _EPSILON))
    other = _longest_chord(ring, _line(axis, level + _EPSILON))
    if 0 < other[0] < length - math.sqrt(_EPSILON):
        length, start, end = other
    if length == 0:
        return ring[:0], ring[:0]
    return sub_ring(ring, start, end, ring[:0]), sub_ring(ring, end, start, ring[:0])


@kernel
def _longest_chord(ring: Floats, line: Line) -> tuple[float, float, float]:
    """The length of the longest chord along the line, and its two positions on the ring."""
    places, longest = crossing_places(ring, line), (0.0, 0.0, 0.0)
    for i in range(0, len(places), 2):
        length = distance(point_at(ring, places[i]), point_at(ring, places[i + 1]))
        if length > longest[0] + _EPSILON:
            longest = (length, places[i], places[i + 1])
    return longest
