"""Kernels for erosion, distortion and noise.

Erosion and distortion need a convex fragment, and equal those of `with_shapely` for the same
uniforms. Noise moves every vertex inwards, by a depth that varies along the outline.
"""

import math

import numpy as np

from ...internal.arrays import Array, Floats
from ...internal.compiling import kernel, tight_kernel
from ...kernels.rings import copy_points, ring_area
from ...kernels.streams import fill_uniforms
from .outlines import (
    Point,
    Rings,
    after,
    before,
    clipped,
    cross,
    crosses_itself,
    crosses_ring,
    distance,
    distance_to_edge,
    distances_along,
    from_lowest,
    from_vertex,
    in_convex_ring,
    is_convex_ring,
    packed,
    place_at,
    point_at,
    ring_at,
    vertex_at,
)

CORNER_TRIES = 32
# shapely's buffer ignores a corner that juts out by under 1% of the inset. To give the same result,
# fragments with such a corner are left to shapely.
_FLAT_CORNER = 0.012
# Newton's method needs about five.
_MAX_STEPS = 30
# Depths and slants are drawn at so many points round an outline, and blend between them.
KNOTS = 16
# A fragment loses at most this share of its thickness on each side, however deep the wear.
_MAX_THICKNESS_LOST = 0.3
# The inward normal is estimated over this many depths each way, so nearby vertices move together.
_SMOOTHING = 2.5
# A corner moves within this share of its own angle, and at most 45 degrees off its middle.
_SLANT = 0.7
# Where worn edges cross, their vertices' moves are halved, up to this many times.
_ROUNDS = 24


@kernel
def damaged(
    rings: Rings, counts: tuple[int, int, int], share: float, stream: Array
) -> Rings | None:
    """Shuffle the rings into missing, eroded, distorted and intact. None if shapely is needed."""
    missing, eroded, distorted = counts
    keys, result = np.empty(len(rings.starts) - 1), []
    fill_uniforms(stream, keys)
    for rank, index in enumerate(np.argsort(keys, kind="mergesort")):
        ring, rank = ring_at(rings, index), rank - missing
        if 0 <= rank < eroded + distorted:
            if not is_convex_ring(ring):
                return None
            if rank < eroded:
                ring = _eroded(ring, share)
            else:
                ring = _distorted(from_lowest(ring), share, stream)
            if not len(ring):
                return None
        result.append(ring)
    return packed(result)


@kernel
def _eroded(ring: Floats, share: float) -> Floats:
    """Inset a ring until it loses `share` of its area, by Newton's method. Empty if that fails."""
    inset, depth, wanted = ring, 0.0, (1 - share) * ring_area(ring)
    for _ in range(_MAX_STEPS):
        step = (ring_area(inset) - wanted) / distances_along(inset)[-1]
        if step < 1e-15:
            return ring[:0] if _flattest_corner(ring) < _FLAT_CORNER * depth else inset
        inset, depth = ring, depth + step
        for edge in range(len(ring)):
            start, end = vertex_at(ring, edge), vertex_at(ring, after(ring, edge))
            length = distance(start, end)
            a, b = (end[1] - start[1]) / length, (start[0] - end[0]) / length
            inset = clipped(inset, (-a, -b, a * start[0] - depth + b * start[1]))
    return ring[:0]


@tight_kernel
def _flattest_corner(ring: Floats) -> float:
    least = np.inf
    for vertex in range(len(ring)):
        last = vertex_at(ring, before(ring, vertex))
        following = vertex_at(ring, after(ring, vertex))
        least = min(least, distance_to_edge(vertex_at(ring, vertex), last, following))
    return least


@kernel
def _distorted(ring: Floats, share: float, stream: Array) -> Floats:
    """Pull one corner towards the centroid to lose `share` of the area. Empty if none can."""
    keys, middle = np.empty(len(ring)), _centroid(ring)
    fill_uniforms(stream, keys)
    for corner in np.argsort(keys, kind="mergesort")[:CORNER_TRIES]:
        dented = from_vertex(ring, corner)
        x, y = vertex_at(dented, 0)
        last, following = vertex_at(dented, len(ring) - 1), vertex_at(dented, 1)
        loss = (cross(last, (x, y), following) - cross(last, middle, following)) / 2
        steps = share * ring_area(ring) / loss
        dented[0, 0], dented[0, 1] = x + steps * (middle[0] - x), y + steps * (middle[1] - y)
        if loss > 0 and in_convex_ring(vertex_at(dented, 0), ring) and not crosses_itself(dented):
            return dented
    return ring[:0]


@tight_kernel
def _centroid(ring: Floats) -> Point:
    x = y = total = 0.0
    for i in range(2, len(ring)):
        weight = cross(vertex_at(ring, 0), vertex_at(ring, i - 1), vertex_at(ring, i))
        x += weight * (ring[0, 0] + ring[i - 1, 0] + ring[i, 0])
        y += weight * (ring[0, 1] + ring[i - 1, 1] + ring[i, 1])
        total += 3 * weight
    return x / total, y / total


@kernel
def worn(rings: Rings, depth: float, stream: Array) -> Rings:
    """Apply noise: move each vertex inwards by up to `depth`, staying inside the ring."""
    result = Rings(rings.points.copy(), rings.starts)
    for index in range(len(rings.starts) - 1):
        ring = from_lowest(ring_at(rings, index))
        moves = _moves(ring, depth, stream)
        if not _wear_within(ring, moves, ring_at(result, index)):
            copy_points(ring, ring_at(result, index))
    return result


@kernel
def safe_depth(ring: Floats, depth: float) -> float:
    """The depth, or less if the ring is too thin for it."""
    length: float = distances_along(ring)[-1]
    return min(depth, _MAX_THICKNESS_LOST * 2 * ring_area(ring) / length)


@kernel
def _moves(ring: Floats, depth: float, stream: Array) -> Floats:
    knots, moves, along = np.empty(2 * KNOTS), np.empty((len(ring), 2)), distances_along(ring)
    fill_uniforms(stream, knots)
    depth = safe_depth(ring, depth)
    for vertex in range(len(ring)):
        behind = point_at(ring, place_at(along, along[vertex] - _SMOOTHING * depth))
        ahead = point_at(ring, place_at(along, along[vertex] + _SMOOTHING * depth))
        phase = along[vertex] / along[-1] * KNOTS
        slant = 2 * blend(knots[KNOTS:], phase) - 1
        x, y = _inwards(behind, vertex_at(ring, vertex), ahead, slant)
        reach = depth * blend(knots[:KNOTS], phase)
        moves[vertex, 0], moves[vertex, 1] = reach * x, reach * y
    return moves


@tight_kernel
def blend(knots: Floats, phase: float) -> float:
    knot = int(phase)
    first, second = knots[knot % KNOTS], knots[(knot + 1) % KNOTS]
    return first + (phase - knot) * (second - first)  # type: ignore[no-any-return]


@tight_kernel
def _inwards(behind: Point, vertex: Point, ahead: Point, slant: float) -> Point:
    """The inward unit normal. At a corner, `slant` from -1 to 1 tilts it to either side."""
    chord = distance(behind, ahead)
    x, y = (ahead[0] - behind[0]) / chord, (ahead[1] - behind[1]) / chord
    jut = max(0.0, cross(behind, vertex, ahead)) / chord / (chord / 2)
    lean = _SLANT * slant * (jut if jut < 1 else 1 / jut)
    length = math.sqrt(1 + lean * lean)
    return (lean * x - y) / length, (lean * y + x) / length


@tight_kernel
def _wear_within(ring: Floats, moves: Floats, out: Floats) -> bool:
    """Write the moved ring, with its moves shortened until it crosses neither ring."""
    for _ in range(_ROUNDS):
        for vertex in range(len(ring)):
            out[vertex, 0] = ring[vertex, 0] + moves[vertex, 0]
            out[vertex, 1] = ring[vertex, 1] + moves[vertex, 1]
        clear = True
        for edge in range(len(ring)):
            start, end = vertex_at(out, edge), vertex_at(out, after(out, edge))
            if crosses_ring(start, end, out, 0) >= 0 or crosses_ring(start, end, ring, 0) >= 0:
                clear = False
                _halve_move(ring, edge, moves)
                _halve_move(ring, after(ring, edge), moves)
        if clear:
            return 0 < ring_area(out) < ring_area(ring)
    return False


@tight_kernel
def _halve_move(ring: Floats, vertex: int, moves: Floats) -> None:
    """Halve a vertex's move, and aim it along the corner's bisector, which points inside."""
    last, here = vertex_at(ring, before(ring, vertex)), vertex_at(ring, vertex)
    following = vertex_at(ring, after(ring, vertex))
    back, on = distance(last, here), distance(here, following)
    behind = ((last[0] - here[0]) / back, (last[1] - here[1]) / back)
    ahead = ((following[0] - here[0]) / on, (following[1] - here[1]) / on)
    x, y = _inwards(behind, (0.0, 0.0), ahead, 0.0)
    reach = distance((0.0, 0.0), vertex_at(moves, vertex)) / 2
    moves[vertex, 0], moves[vertex, 1] = reach * x, reach * y
