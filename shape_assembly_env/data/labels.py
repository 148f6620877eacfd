"""One example's arrays, from its fragments' rings. `starts` divides `points` among the rings."""

import math

import numpy as np

from ..generation.compiled.outlines import (
    after,
    distance,
    distances_along,
    place_at,
    point_at,
    vertex_at,
)
from ..internal.arrays import Array, Flags, Floats, Ints
from ..internal.compiling import kernel, tight_kernel
from ..kernels.rings import bounds, box_middle, orient_ring, ring_area, shift, turn
from ..kernels.transforms import apply, placement_map, rigid

# Areas and lengths that differ by less than this share are equal.
_ROUNDING = 1e-9
NO_MATE = -1
# The product of two mates' normals is below this. Rough edges do not face each other squarely.
_OPPOSED = -0.2
# A mate lies to one side by at most so many steps, and this share of the gap.
_ASIDE_STEPS, _ASIDE_GAPS = 0.75, 0.5
# Lying to one side counts for less than a gap, so that a mate is not sought beyond a sliver.
_ASIDE_WEIGHT = 0.25
# Traced outlines overlap a little. A point further behind is seen through a thin fragment.
_OVERLAP_STEPS = 0.5


@kernel
def ring_areas(points: Floats, starts: Ints) -> Floats:
    return np.array([ring_area(points[starts[i] : starts[i + 1]]) for i in range(len(starts) - 1)])


def anchor_of(points: Floats, starts: Ints) -> int:
    """The first of the largest fragments."""
    areas = ring_areas(points, starts)
    return int(np.argmax(areas * (1 + _ROUNDING) >= areas.max()))


@kernel
def place_rings(points: Floats, starts: Ints, placements: Floats, poses: Array) -> Floats:
    """Return the rings' points in their placements, and write each one's row of `poses`."""
    laid = np.empty_like(points)
    for i in range(len(placements)):
        row, ring, pose = placements[i], laid[starts[i] : starts[i + 1]], poses[i]
        cos, sin = turn(row[2])
        pose[0], pose[1], pose[2], pose[3], pose[4] = row[0], row[1], cos, sin, row[3]
        orient_ring(points[starts[i] : starts[i + 1]], cos, sin, row[3] != 0, ring)
        x, y = box_middle(ring)
        shift(ring, row[0] - x, row[1] - y)
    return laid


@kernel
def anchored_on(anchor: int, laid: Floats, starts: Ints, placements: Floats) -> Floats:
    """The placements of the same assembly, moved so that the anchor lies as it was given."""
    degrees, flip = placements[anchor, 2], placements[anchor, 3] != 0
    cos, sin = turn(degrees)
    turned, seen = np.empty_like(laid), np.empty_like(placements)
    for i in range(len(placements)):
        ring = turned[starts[i] : starts[i + 1]]
        orient_ring(laid[starts[i] : starts[i + 1]], cos, sin if flip else -sin, flip, ring)
        seen[i, 0], seen[i, 1] = box_middle(ring)
        seen[i, 2] = (placements[i, 2] - degrees) * (-1 if flip else 1)
        seen[i, 3] = (placements[i, 3] != 0) != flip
    shift(seen, -seen[anchor, 0], -seen[anchor, 1])
    return seen


@kernel
def resampled(points: Floats, starts: Ints, step: float) -> tuple[Floats, Ints]:
    """(N, P, 4) points with outward normals, and how many each ring has, at about that step.

    They begin half a step from the ring's first vertex, which its outline alone decides.
    """
    rings = [points[starts[i] : starts[i + 1]] for i in range(len(starts) - 1)]
    counts = [max(3, int(distances_along(ring)[-1] / step + 0.5 + _ROUNDING)) for ring in rings]
    samples = np.zeros((len(counts), max(counts), 4))
    for own, ring in enumerate(rings):
        along = distances_along(ring)
        for i in range(counts[own]):
            row, length = samples[own, i], (i + 0.5) * along[-1] / counts[own]
            edge = int(place_at(along, length + _ROUNDING * step))  # At a vertex, the next one.
            start, end = vertex_at(ring, edge), vertex_at(ring, after(ring, edge))
            x, y = end[0] - start[0], end[1] - start[1]
            row[0], row[1] = point_at(ring, place_at(along, length))
            row[2], row[3] = y / distance(start, end), -x / distance(start, end)
    return samples, np.array(counts)


@kernel
def place_samples(samples: Floats, points: Floats, starts: Ints, placements: Floats) -> Floats:
    """Transform (N, P, 4) points with normals by their rings' placements."""
    laid = np.empty_like(samples)
    for own, (x, y, degrees, flip) in enumerate(placements):
        pose = placement_map(points[starts[own] : starts[own + 1]], x, y, degrees, flip != 0)
        turning = rigid(degrees, flip != 0, 0.0, 0.0)
        for i, sample in enumerate(samples[own]):
            laid[own, i, 0], laid[own, i, 1] = apply(pose, sample[0], sample[1])
            laid[own, i, 2], laid[own, i, 3] = apply(turning, sample[2], sample[3])
    return laid


@kernel
def nearest_mates(laid: Floats, counts: Ints, neighbours: Flags, step: float, reach: float) -> Ints:
    """(N, P, 2) the fragment and the point across the seam from each point, or NO_MATE."""
    mates = np.full((*laid.shape[:2], 2), NO_MATE)
    boxes = np.array([bounds(laid[own, : counts[own]]) for own in range(len(laid))])
    for own in range(len(laid)):
        costs = np.full(counts[own], reach)
        for other in np.flatnonzero(neighbours[own]):
            ring, (left, bottom, right, top) = laid[other, : counts[other]], boxes[other]
            for i in range(counts[own]):
                x, y = laid[own, i, 0], laid[own, i, 1]
                if max(left - x, x - right, bottom - y, y - top) < _furthest(costs[i], step):
                    mate, costs[i] = _facing(laid[own, i], ring, step, costs[i])
                    if mate != NO_MATE:
                        mates[own, i, 0], mates[own, i, 1] = other, mate
    return mates


@tight_kernel
def _furthest(cost: float, step: float) -> float:
    """How far away a mate of that cost can be."""
    return (1 + _ASIDE_GAPS) * cost + _ASIDE_STEPS * step


@tight_kernel
def _facing(point: Floats, ring: Floats, step: float, least: float) -> tuple[int, float]:
    """The ring's point that faces this one at a cost below `least`, and the least cost."""
    mate, i = NO_MATE, 0
    while i < len(ring):
        x, y = ring[i, 0] - point[0], ring[i, 1] - point[1]
        beyond = math.sqrt(x * x + y * y) - _furthest(least, step)
        if beyond < 0 and ring[i, 2] * point[2] + ring[i, 3] * point[3] < _OPPOSED:
            out_x, out_y = point[2] - ring[i, 2], point[3] - ring[i, 3]
            length = math.sqrt(out_x * out_x + out_y * out_y)
            ahead, aside = (x * out_x + y * out_y) / length, abs(x * out_y - y * out_x) / length
            gap = abs(ahead) if ahead > -_OVERLAP_STEPS * step else math.inf
            cost = gap + _ASIDE_WEIGHT * aside
            if cost < least and aside <= _ASIDE_STEPS * step + _ASIDE_GAPS * gap:
                mate, least = i, cost
        i += max(1, int(beyond / (1.2 * step)))  # No ring's own step is longer than that.
    return mate, least
