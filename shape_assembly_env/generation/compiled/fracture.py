"""Fracture: the largest fragment cracks in two, again and again.

A crack takes a short way across, wanders at every scale, and tends to branch off where an older one
has a kink.
"""

import math

import numpy as np

from ...internal.arrays import Array, Floats
from ...internal.compiling import kernel, tight_kernel
from ...kernels.rings import copy_points, ring_area
from ...kernels.streams import between, uniform
from .outlines import (
    Point,
    Rings,
    after,
    cross,
    distance,
    distance_to_edge,
    distances_along,
    edges_cross,
    place_at,
    point_at,
    sub_ring,
    sub_ring_area,
    vertex_at,
)
from .tracing import MARK, traced

# Lengths are in sizes: the square root of a fragment's mean area.
_FINE_STEP = 1 / 64
# The shortest of a crack's waves, in fine steps. Tracing would lose shorter ones.
_SHORTEST_WAVE = 4.0
# A wave's height, against its length. Waves longer than a size are no higher than those.
_ROUGHNESS = 0.32
# A crack keeps this share of its distance from its nearer end away from the outline, up to so many
# sizes. That rules out needles and thin necks.
_CLEARANCE, _MAX_CLEARANCE = 0.35, 0.1
# A crack follows the shortest of this many random chords. More would give only round fragments.
_WAYS = 5
_MIN_SHARE = 0.2
# A crack starts at the sharpest kink within this many fine steps, measured over as many.
_KINK_REACH = 10
_TRIES = 400


@kernel
def cut_fracture(target: Floats, count: int, stream: Array) -> Rings | None:
    size = math.sqrt(ring_area(target) / count)
    whole = np.ones((len(target), MARK + 1))
    copy_points(target, whole)
    fragments, areas = [whole], [ring_area(whole)]
    while len(fragments) < count:
        largest = areas.index(max(areas))
        first, second = _cracked(fragments[largest], size, stream)
        if not len(first):
            return None
        fragments[largest], areas[largest] = first, ring_area(first)
        fragments.append(second)
        areas.append(ring_area(second))
    return traced(fragments, len(target), stream)


@kernel
def _cracked(ring: Floats, size: float, stream: Array) -> tuple[Floats, Floats]:
    """The two sides of a crack, which are empty if none was found."""
    along, area = distances_along(ring), ring_area(ring)
    ways, shortest, start, end = 0, math.inf, 0.0, 0.0
    for _ in range(_TRIES):
        one = _nearby_kink(ring, place_at(along, uniform(stream) * along[-1]))
        other = _nearby_kink(ring, place_at(along, uniform(stream) * along[-1]))
        if int(one) == int(other):
            continue
        if abs(sub_ring_area(ring, one, other) / area - 0.5) > 0.5 - _MIN_SHARE:
            continue
        length = distance(point_at(ring, one), point_at(ring, other))
        if length < shortest:
            shortest, start, end = length, one, other
        ways += 1
        if ways % _WAYS == 0:
            crack = _crack(point_at(ring, start), point_at(ring, end), size, stream)
            if _keeps_clear(crack, ring, int(start), int(end), size):
                first = sub_ring(ring, start, end, crack[-2:0:-1].copy())
                second = sub_ring(ring, end, start, crack[1:-1])
                if min(ring_area(first), ring_area(second)) > _MIN_SHARE * area / 2:
                    return first, second
            shortest = math.inf
    return ring[:0], ring[:0]


@kernel
def _nearby_kink(ring: Floats, place: float) -> float:
    """Where the ring juts furthest inwards near `place`, so that three cracks meet as a fork."""
    edge, deepest = int(place), 0.0
    if ring[edge, MARK] or ring[after(ring, edge), MARK]:
        return place
    for vertex in range(max(0, edge - _KINK_REACH), min(len(ring), edge + _KINK_REACH)):
        first, last = vertex - _KINK_REACH // 2, vertex + _KINK_REACH // 2
        if first >= 0 and last < len(ring):
            depth = cross(vertex_at(ring, first), vertex_at(ring, last), vertex_at(ring, vertex))
            if depth > deepest and not ring[first : last + 1, MARK].any():
                deepest, place = depth, vertex + 0.5
    return place


@kernel
def _crack(start: Point, end: Point, size: float, stream: Array) -> Floats:
    """A rough line from `start` to `end`, as fine-ring rows: a sum of octaves of zigzags."""
    steps = max(2, int(distance(start, end) / (size * _FINE_STEP)))
    heights, wave = np.zeros(steps + 1), steps / between(stream, 1.5, 2.5)
    while wave >= _SHORTEST_WAVE:
        _add_zigzag(heights, wave, _ROUGHNESS * min(wave, 1 / _FINE_STEP), stream)
        wave /= 2
    crack, x, y = np.zeros((steps + 1, MARK + 1)), end[0] - start[0], end[1] - start[1]
    for i in range(steps + 1):
        share = i / steps
        aside = (heights[i] - (1 - share) * heights[0] - share * heights[steps]) / steps
        crack[i, 0] = start[0] + share * x - aside * y
        crack[i, 1] = start[1] + share * y + aside * x
    return crack


@tight_kernel
def _add_zigzag(heights: Floats, wave: float, amplitude: float, stream: Array) -> None:
    share = uniform(stream)
    last, following = between(stream, -1.0, 1.0), between(stream, -1.0, 1.0)
    for i in range(len(heights)):
        if share >= 1:
            share, last, following = share - 1, following, between(stream, -1.0, 1.0)
        heights[i] += amplitude * (last + share * (following - last))
        share += 1 / wave


@tight_kernel
def _keeps_clear(crack: Floats, ring: Floats, first_edge: int, last_edge: int, size: float) -> bool:
    """Whether the crack, which joins those two edges of the ring, keeps away from all of it."""
    steps, most = len(crack) - 1, _MAX_CLEARANCE * size
    start, end = vertex_at(crack, 0), vertex_at(crack, steps)
    length = distance(start, end)
    x, y = (end[0] - start[0]) / length, (end[1] - start[1]) / length
    for edge in range(len(ring)):
        near, far = vertex_at(ring, edge), vertex_at(ring, after(ring, edge))
        # The crack's points are evenly spaced from end to end, so only a run of them can be near.
        one = (near[0] - start[0]) * x + (near[1] - start[1]) * y
        other = (far[0] - start[0]) * x + (far[1] - start[1]) * y
        low = max(0, int((min(one, other) - most) / length * steps))
        for i in range(low, min(steps, int((max(one, other) + most) / length * steps) + 1)):
            point = vertex_at(crack, i)
            clearance = min(most, _CLEARANCE * min(i, steps - i) * length / steps)
            if distance_to_edge(point, near, far) < clearance:
                return False
            joins = (i == 0 and edge == first_edge) or (i == steps - 1 and edge == last_edge)
            if not joins and edges_cross(point, vertex_at(crack, i + 1), near, far):
                return False
    return True
