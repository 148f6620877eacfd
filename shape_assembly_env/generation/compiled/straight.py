"""Straight cuts: the paper's, crossing lines and tiles."""

import math

import numpy as np

from ...internal.arrays import Array, Floats
from ...internal.compiling import kernel, tight_kernel
from ...kernels.coverage import distance_range
from ...kernels.resetting import cut_target, new_cut_rings
from ...kernels.rings import ring_area
from ...kernels.streams import between, uniform
from .outlines import (
    Line,
    Rings,
    after,
    area_below,
    crossing_places,
    packed,
    point_at,
    vertex_at,
)

# No line may leave a fragment under this share of the mean area. A long line through many fragments
# always leaves small ones, so each rejection lowers that minimum by _BACKOFF.
_MIN_AREA_SHARE, _BACKOFF = 0.15, 0.9
# Tries for each fragment wanted. The last line must add exactly the number still missing.
_LINE_TRIES = 40
# The most vertices that a fragment has beyond the target's number. More are very rare.
CROSSING_VERTICES = 8
# Edges lie on multiples of this share of the largest coordinate, where sums are exact. Otherwise
# the last bits of a tile's width would tell its column.
_QUANTUM = 2.0**-48


@kernel
def cut_as_paper(target: Floats, count: int, mondrian: bool, uniforms: Floats) -> Rings:
    cut = new_cut_rings(count, len(target))
    cut_target(target, count, mondrian, uniforms, cut)
    return packed([cut.rings[i, : cut.sizes[i]] for i in range(count)])


@kernel
def cut_crossing(target: Floats, count: int, stream: Array) -> Rings | None:
    """Lines through the whole target, after Harel and Ben-Shahar's model."""
    cells, lines = [target], 0
    least = first_minimum = _MIN_AREA_SHARE * ring_area(target) / count
    angle = math.pi * uniform(stream)
    for _ in range(_LINE_TRIES * count):
        if len(cells) == count:
            break
        line = _random_line(target, angle, stream)
        added, smallest = _preview_cut(cells, line)
        lacking = count - len(cells) - added
        # Among many lines, only one that clips a corner could add just a few more.
        if lacking == 0 or lacking > lines // 2:
            if smallest < least:
                least *= _BACKOFF
                continue  # At the same angle, or lines would tend to lie parallel.
            cells = [part for cell in cells for part in _parts(cell, line)]
            lines, least = lines + 1, first_minimum
        angle = math.pi * uniform(stream)
    for cell in cells:
        if len(cell) > len(target) + CROSSING_VERTICES:
            return None
    return packed(cells) if len(cells) == count else None


@tight_kernel
def _random_line(target: Floats, angle: float, stream: Array) -> Line:
    across = (math.cos(angle), math.sin(angle), 0.0)
    low, high = distance_range(target, across)
    return across[0], across[1], -between(stream, low, high)


@kernel
def _preview_cut(cells: list[Floats], line: Line) -> tuple[int, float]:
    """How many fragments the line would add, and the area of the smallest that it would make."""
    added, smallest = 0, math.inf
    for cell in cells:
        area, crossings = area_below(cell, line)
        added += crossings // 2
        if crossings == 2:
            smallest = min(smallest, min(area, ring_area(cell) - area))
        elif crossings:
            for part in _parts(cell, line):
                smallest = min(smallest, ring_area(part))
    return added, smallest


@kernel
def _parts(cell: Floats, line: Line) -> list[Floats]:
    """Each part follows the ring from a crossing to the next, then a chord, until it closes."""
    places = crossing_places(cell, line)
    if not places:
        return [cell]
    parts, followed = [], np.zeros(len(places), np.bool_)
    edges = [int(place) for place in places]
    for first in range(len(places)):
        if followed[first]:
            continue
        part, start = [], first
        while not followed[start]:
            followed[start] = True
            vertex = after(cell, edges[start])
            part.append(point_at(cell, places[start]))
            part.append(vertex_at(cell, vertex))
            while vertex not in edges:
                vertex = after(cell, vertex)
                part.append(vertex_at(cell, vertex))
            end = edges.index(vertex)
            part.append(point_at(cell, places[end]))
            start = end ^ 1
        parts.append(np.array(part))
    return parts


def cut_tiles(target: Floats, count: int, _stream: Array | None = None) -> Rings:
    """A rectangle in a grid of equal rectangles."""
    extent = np.ptp(target, axis=0)
    rows = _rows(count, extent[1] / extent[0])
    columns = count // rows
    quantum = _QUANTUM * 2.0 ** math.frexp(np.abs(target).max())[1]
    origin = np.rint(target.min(axis=0) / quantum) * quantum
    size = np.rint(extent / (columns, rows) / quantum) * quantum
    row, column = np.divmod(np.arange(count), columns)
    corners = np.column_stack([column, row])[:, None] + [(0, 0), (1, 0), (1, 1), (0, 1)]
    return Rings(origin + size * corners.reshape(-1, 2), np.arange(0, 4 * count + 1, 4))


def _rows(count: int, tallness: float) -> int:
    """The factor of `count` that makes the tiles most nearly square; the smaller, if two do."""
    factors = [rows for rows in range(1, count + 1) if count % rows == 0]
    return min(factors, key=lambda rows: round(abs(math.log(tallness * count / rows**2)), 9))
