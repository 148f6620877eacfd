"""Noise: every vertex moves inwards, by a depth that varies along the outline."""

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
    cross,
    crosses_ring,
    distance,
    distances_along,
    from_lowest,
    place_at,
    point_at,
    ring_at,
    vertex_at,
)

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
