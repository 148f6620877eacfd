"""Straight cuts. For the same uniforms, chords equal those of `with_shapely`."""

import math

import numpy as np

from ...internal.arrays import Array, Floats
from ...internal.compiling import kernel, tight_kernel
from ...kernels.coverage import distance_range
from ...kernels.resetting import UNIFORMS_PER_CUT, choose_chord, cut_target, new_cut_rings
from ...kernels.rings import ring_area
from ...kernels.streams import between, fill_uniforms, uniform
from .outlines import (
    Line,
    Rings,
    after,
    area_below,
    cross,
    crossing_places,
    distances_along,
    edges_cross,
    from_lowest,
    is_convex_ring,
    packed,
    place_at,
    point_at,
    sub_ring,
    sub_ring_area,
    vertex_at,
)

PAPER_SIDES = (4, 8)
MIN_SHARE = 0.2
CHORD_TRIES = 200
# Areas are compared to this many decimals, so that rounding does not order equal ones.
AREA_DECIMALS = 12
# A chord that passes this near a vertex is left to shapely's exact predicates.
_NEAR_VERTEX = 1e-12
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
def cut_by_chords(target: Floats, count: int, stream: Array) -> Rings | None:
    fragments = [target]
    while len(fragments) < count:
        keys = np.array([-np.rint(ring_area(each) * 10.0**AREA_DECIMALS) for each in fragments])
        halved, following = count - len(fragments), fragments[:0]
        for rank, fragment in enumerate(np.argsort(keys, kind="mergesort")):
            if rank >= halved:
                following.append(fragments[fragment])
                continue
            ring = from_lowest(fragments[fragment])
            one, other = _chord(ring, stream)
            if one == other:
                return None
            following.append(sub_ring(ring, min(one, other), max(one, other), ring[:0]))
            following.append(sub_ring(ring, max(one, other), min(one, other), ring[:0]))
        fragments = following
    return packed(fragments)


@kernel
def _chord(ring: Floats, stream: Array) -> tuple[float, float]:
    """The two positions of a random chord. They are equal if the kernel gives up."""
    if PAPER_SIDES[0] <= len(ring) <= PAPER_SIDES[1] and is_convex_ring(ring):
        uniforms = np.empty(UNIFORMS_PER_CUT)
        fill_uniforms(stream, uniforms)
        first, along_first, second, along_second = choose_chord(len(ring), False, uniforms)
        return first + along_first, second + along_second
    along, area = distances_along(ring), ring_area(ring)
    for _ in range(CHORD_TRIES):
        one = place_at(along, uniform(stream) * along[-1])
        other = place_at(along, uniform(stream) * along[-1])
        if int(one) == int(other):
            continue
        side = sub_ring_area(ring, one, other)
        if min(side, area - side) >= MIN_SHARE * area:
            crosses, grazes = _meets_ring(ring, one, other)
            if grazes:
                break
            if not crosses:
                return one, other
    return 0.0, 0.0


@tight_kernel
def _meets_ring(ring: Floats, one: float, other: float) -> tuple[bool, bool]:
    """Whether the chord crosses an edge, and whether its line grazes a vertex."""
    start, end = point_at(ring, one), point_at(ring, other)
    crosses = grazes = False
    for edge in range(len(ring)):
        near, far = vertex_at(ring, edge), vertex_at(ring, after(ring, edge))
        grazes |= abs(cross(start, end, near)) < _NEAR_VERTEX
        if edge != int(one) and edge != int(other):
            crosses |= edges_cross(start, end, near, far)
    return crosses, grazes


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
