"""Wear as on real sherds: the edge recedes, bites come out of it, and corners are rounded.

The outline is sampled finely and each point moves inwards. Where the edge then passes through
itself, as at a sharp tip or a thin neck, the smaller loop breaks off.
"""

import math

import numpy as np

from ...internal.arrays import Array, Floats
from ...internal.compiling import kernel, tight_kernel
from ...kernels.rings import ring_area
from ...kernels.streams import between, fill_uniforms, uniform
from .noise import KNOTS, blend, safe_depth
from .outlines import (
    Point,
    Rings,
    after,
    before,
    cross,
    crosses_ring,
    distance,
    distance_to_edge,
    distances_along,
    edges_cross,
    from_lowest,
    packed,
    point_at,
    ring_at,
    sub_ring,
    sub_ring_area,
    vertex_at,
)

# The most vertices that chipping adds to a fragment's.
CHIPPED_VERTICES = 96
# The following are multiples of the depth. The inset varies along the outline within this range.
_MIN_LOSS, _MAX_LOSS = 0.15, 0.85
_BITE_DEPTHS = (0.4, 1.6)
# The standard deviation, along the outline, of the smoothing that rounds corners.
_MIN_ROUNDING, _MAX_ROUNDING = 1.0, 3.0
# The inward normal is estimated over this length of outline on each side.
_SMOOTHING = 1.5
_STEP = 0.75
# The tolerance for simplifying. It is below the least inset, so no area is added back.
_FLAT = 0.08
# These are in sizes of a typical fragment. A bite is wider by twice its depth.
_BITE_WIDTHS, _BITE_SPACING = (0.02, 0.16), 0.45
_MIN_STEP = 1 / 64
# A result that leaves the fragment is retried less deep, and one with too many vertices coarser.
_TRIES, _BACKOFF = 60, 0.7
# The largest fraction along an edge. At 1, the position would belong to the next edge.
_NEARLY_ALL = 1 - 1e-9
# A point that juts out by less is on a straight edge, whichever way it was rounded.
_STRAIGHT = 1e-15


@kernel
def chipped(rings: Rings, share: float, size: float, stream: Array) -> Rings:
    """Chip each ring, staying inside it. The depth is `share` times a typical fragment's `size`."""
    result = []
    for index in range(len(rings.starts) - 1):
        result.append(_chipped(from_lowest(ring_at(rings, index)), share * size, size, stream))
    return packed(result)


@kernel
def _chipped(ring: Floats, depth: float, size: float, stream: Array) -> Floats:
    depth = safe_depth(ring, 2 * depth) / 2  # A bite goes twice as deep.
    step = max(_STEP * depth, _MIN_STEP * size)
    for _ in range(_TRIES):
        fine = _subdivided(ring, step, stream)
        _round_corners(fine, depth / step, stream)
        fine = _without_loops(_inset(fine, depth, size, stream))
        _round_corners(fine, depth / step / 2, stream)  # Those that the bites have made.
        result = _without_loops(_simplified(fine, _FLAT * depth))
        if len(result) > len(ring) + CHIPPED_VERTICES:
            step /= _BACKOFF
        elif _lies_within(result, ring):
            return result
        else:
            depth *= _BACKOFF
    return ring


@kernel
def _subdivided(ring: Floats, step: float, stream: Array) -> Floats:
    """The same outline, with a point at every step between its vertices."""
    along = distances_along(ring)
    fine = np.empty((len(ring) + int(along[-1] / step) + 1, 2))
    count, walked = 0, step * uniform(stream)
    for edge in range(len(ring)):
        fine[count, 0], fine[count, 1] = vertex_at(ring, edge)
        count += 1
        while walked < along[edge + 1]:
            share = (walked - along[edge]) / (along[edge + 1] - along[edge])
            fine[count, 0], fine[count, 1] = point_at(ring, edge + min(share, _NEARLY_ALL))
            count, walked = count + 1, walked + step
    return fine[:count]


@kernel
def _inset(ring: Floats, depth: float, size: float, stream: Array) -> Floats:
    along, knots, moved = distances_along(ring), np.empty(KNOTS), np.empty((len(ring), 2))
    fill_uniforms(stream, knots)
    bites = _bites(along, depth, size, stream)
    for i in range(len(ring)):
        drift = blend(knots, along[i] / along[-1] * KNOTS)
        loss = depth * (_MIN_LOSS + drift * (_MAX_LOSS - _MIN_LOSS)) + bites[i]
        behind = _point_beside(ring, along, i, -_SMOOTHING * depth)
        ahead = _point_beside(ring, along, i, _SMOOTHING * depth)
        loss /= distance(behind, ahead)
        moved[i, 0] = ring[i, 0] - loss * (ahead[1] - behind[1])
        moved[i, 1] = ring[i, 1] + loss * (ahead[0] - behind[0])
    return moved


@kernel
def _bites(along: Floats, depth: float, size: float, stream: Array) -> Floats:
    """How deep each point is bitten. Bites are lopsided arcs, and most are shallow."""
    bitten, length = np.zeros(len(along) - 1), along[-1]
    for _ in range(int(length / (_BITE_SPACING * size) + uniform(stream))):
        middle, skew, weight = uniform(stream) * length, between(stream, 0.2, 0.8), uniform(stream)
        deepest = depth * (_BITE_DEPTHS[0] + weight * weight * (_BITE_DEPTHS[1] - _BITE_DEPTHS[0]))
        width = size * between(stream, _BITE_WIDTHS[0], _BITE_WIDTHS[1]) + 2 * deepest
        for i in range(len(bitten)):
            away = along[i] - middle
            away -= length * math.floor(away / length + 0.5)
            if abs(away) < width:
                away /= width * (skew if away < 0 else 1 - skew)
                bitten[i] = max(bitten[i], deepest * (1 - away * away))
    return bitten


@tight_kernel
def _point_beside(ring: Floats, along: Floats, vertex: int, way: float) -> Point:
    """The point so far along the ring from a vertex; backwards if `way` is negative."""
    edge = vertex
    while way < 0:
        edge = before(ring, edge)
        way += along[edge + 1] - along[edge]
    while way >= along[edge + 1] - along[edge]:
        way, edge = way - (along[edge + 1] - along[edge]), after(ring, edge)
    return point_at(ring, edge + min(way / (along[edge + 1] - along[edge]), _NEARLY_ALL))


@kernel
def _round_corners(ring: Floats, depth_in_steps: float, stream: Array) -> None:
    """Curve-shortening flow, of the convex points alone, so that nothing is added."""
    knots, rates = np.empty(KNOTS), np.empty(len(ring))
    fill_uniforms(stream, knots)
    passes = math.ceil(2 * (_MAX_ROUNDING * depth_in_steps) ** 2)
    for i in range(len(ring)):
        drift = blend(knots, i / len(ring) * KNOTS)
        spread = (_MIN_ROUNDING + drift * (_MAX_ROUNDING - _MIN_ROUNDING)) * depth_in_steps
        rates[i] = spread * spread / (2 * passes)
    for _ in range(passes):
        last = vertex_at(ring, len(ring) - 1)
        for i in range(len(ring)):
            here, following = vertex_at(ring, i), vertex_at(ring, after(ring, i))
            rate = rates[i] if cross(last, here, following) > _STRAIGHT else 0.0
            ring[i, 0] += rate * (last[0] + following[0] - 2 * here[0])
            ring[i, 1] += rate * (last[1] + following[1] - 2 * here[1])
            last = here


@kernel
def _without_loops(ring: Floats) -> Floats:
    """Remove self-intersections, keeping the larger loop at each."""
    one, other = _first_crossing(ring)
    while one != other:
        if sub_ring_area(ring, one, other) < sub_ring_area(ring, other, one):
            one, other = other, one
        ring = sub_ring(ring, one, other, ring[:0])[1:]
        one, other = _first_crossing(ring)
    return ring


@kernel
def _first_crossing(ring: Floats) -> tuple[float, float]:
    """The two positions at which the ring first crosses itself, or (0, 0) if it does not."""
    longest = 0.0
    for edge in range(len(ring)):
        longest = max(longest, distance(vertex_at(ring, edge), vertex_at(ring, after(ring, edge))))
    for edge in range(len(ring) - 2):
        start, end, other = vertex_at(ring, edge), vertex_at(ring, edge + 1), edge + 2
        while other < len(ring):
            near, far = vertex_at(ring, other), vertex_at(ring, after(ring, other))
            if edges_cross(start, end, near, far):
                return edge + _share(start, end, near, far), other + _share(near, far, start, end)
            # The outline needs at least so many edges to come back.
            other += max(1, int(distance(start, near) / longest) - 1)
    return 0.0, 0.0


@tight_kernel
def _share(start: Point, end: Point, near: Point, far: Point) -> float:
    """How far from `start` to `end` the other edge crosses."""
    first, second = cross(near, far, start), cross(near, far, end)
    return min(first / (first - second), _NEARLY_ALL)


@kernel
def _simplified(ring: Floats, tolerance: float) -> Floats:
    """Simplify the ring by the Douglas-Peucker algorithm."""
    kept, ends = np.empty((len(ring), 2)), [len(ring), len(ring) // 2]
    count = first = 0
    while ends:
        start, end = vertex_at(ring, first), vertex_at(ring, ends[-1] % len(ring))
        furthest, most = first, tolerance
        for i in range(first + 1, ends[-1]):
            away = distance_to_edge(vertex_at(ring, i), start, end)
            if away > most:
                furthest, most = i, away
        if furthest == first:
            kept[count, 0], kept[count, 1] = start
            count, first = count + 1, ends.pop()
        else:
            ends.append(furthest)
    return kept[:count]


@tight_kernel
def _lies_within(inner: Floats, outer: Floats) -> bool:
    for edge in range(len(inner)):
        start, end = vertex_at(inner, edge), vertex_at(inner, after(inner, edge))
        if crosses_ring(start, end, outer, 0) >= 0:
            return False
    # What remains must be more than a loop that broke off.
    return ring_area(outer) / 4 < ring_area(inner) < ring_area(outer)
