"""The one rule for which fragments are neighbours, for scores, seams and training data.

Evenly spaced samples on each outline cast a ray along their normal, both ways, to the nearest
outline that faces them. Two fragments are neighbours if enough rays hit within the `reach`.

These kernels do without numba's `median` and `nonzero`. Loading those imports SciPy, which takes
far longer than a small puzzle's contacts do.
"""

import math
from typing import NamedTuple

import numpy as np

from ..internal.arrays import Flags, Floats, Ints
from ..internal.compiling import kernel, tight_kernel
from ..kernels.rings import bounds, ring_area

SAMPLES = 96
# Neighbours are at most this far apart, in sizes of a typical fragment, or this many times the
# median gap, since fragments may be worn.
_MIN_REACH, _MEDIAN_GAPS = 0.15, 3
# The length of a ray, in the same sizes. If even the closest two fragments are beyond _MIN_REACH,
# as eroded tiles are, their gap is added.
_HORIZON = 0.5
# Fragments that all lie further apart than this are scattered, and have no neighbours.
_WIDEST_GAP = 1.25
# Neighbours face each other along this share of the smaller one's size. Less is only a corner.
_MIN_CONTACT = 0.1
# Two edges face each other if they are within 45 degrees of running side by side.
_FACING = math.cos(math.pi / 4)


class Contours(NamedTuple):
    """The outlines of K placed fragments."""

    edges: Floats  # (E, 4) starts and ends, with the inside on the left
    starts: Ints  # (K + 1,) divides the edges among the fragments
    areas: Floats  # (K,)
    lengths: Floats  # (K,)


class RayHits(NamedTuple):
    near: Flags  # (K, K) whose bounding boxes are within a ray's length of each other
    others: Ints  # (K, samples) the fragment that each ray hits, or -1
    gaps: Floats  # (K, samples) the distance to it, or else the ray's length


@kernel
def ring_neighbours(points: Floats, starts: Ints) -> tuple[Flags, float]:
    """The adjacency and reach of counter-clockwise rings. `starts` divides the `points`."""
    count, edges = len(starts) - 1, np.zeros((len(points), 4))
    areas, lengths = np.empty(count), np.empty(count)
    for own in range(count):
        first, stop = starts[own], starts[own + 1]
        for i in range(first, stop):
            after = i + 1 if i + 1 < stop else first
            edges[i, 0], edges[i, 1] = points[i, 0], points[i, 1]
            edges[i, 2], edges[i, 3] = points[after, 0], points[after, 1]
        areas[own], lengths[own] = ring_area(points[first:stop]), _length(edges[first:stop])
    return neighbours_among(Contours(edges, starts, areas, lengths))[:2]


@kernel
def neighbours_among(outlines: Contours) -> tuple[Flags, float, RayHits, float, float]:
    """Return the (K, K) adjacency, the reach, the hits, the ray length and the typical size."""
    size = math.sqrt(_median(outlines.areas))
    horizon = _HORIZON * size
    contacts = facing(outlines, SAMPLES, horizon)
    if contacts.gaps.min() > _MIN_REACH * size:
        gap = facing(outlines, SAMPLES, _WIDEST_GAP * size).gaps.min()
        if gap < _WIDEST_GAP * size:
            horizon += gap
            contacts = facing(outlines, SAMPLES, horizon)
    reach = _reach_of(contacts, size)
    return side_by_side(outlines, contacts, reach), reach, contacts, horizon, size


@kernel
def _reach_of(contacts: RayHits, size: float) -> float:
    """How far apart neighbours may be."""
    gaps, seen, wide = np.empty(contacts.gaps.size), 0, 0
    for own in range(len(contacts.gaps)):
        for sample, gap in enumerate(contacts.gaps[own]):
            gaps[seen] = gap
            if contacts.others[own, sample] >= 0:
                seen, wide = seen + 1, wide + (_MEDIAN_GAPS * gap > _MIN_REACH * size)
    if not seen or 2 * wide < seen:  # The common case needs no median.
        return _MIN_REACH * size
    return max(_MIN_REACH * size, _MEDIAN_GAPS * _median(gaps[:seen]))


@kernel
def _median(values: Floats) -> float:
    ordered = np.sort(values)
    return float(ordered[(len(values) - 1) // 2] + ordered[len(values) // 2]) / 2


@kernel
def side_by_side(outlines: Contours, contacts: RayHits, reach: float) -> Flags:
    """The symmetric (K, K) adjacency: which pairs face each other along enough outline."""
    (count, samples), lengths = contacts.others.shape, outlines.lengths
    seen, neighbours = np.zeros((count, count), np.uint16), np.zeros((count, count), np.bool_)
    for (own, sample), faced in np.ndenumerate(contacts.others):
        if faced >= 0 and contacts.gaps[own, sample] < reach:
            seen[own, faced] += 1
    for own in range(count):
        for other in range(own):
            both = seen[own, other] * lengths[own] + seen[other, own] * lengths[other]
            least = _MIN_CONTACT * math.sqrt(min(outlines.areas[own], outlines.areas[other]))
            neighbours[own, other] = neighbours[other, own] = both / samples / 2 >= least
    return neighbours


@kernel
def facing(outlines: Contours, samples: int, horizon: float) -> RayHits:
    """Cast `samples` rays from each outline, up to `horizon` long, and return what they hit."""
    count, edges, starts = len(outlines.areas), outlines.edges, outlines.starts
    boxes, near = np.empty((count, 4)), np.zeros((count, count), np.bool_)
    for own in range(count):
        box = boxes[own]
        box[0], box[1], box[2], box[3] = bounds(edges[starts[own] : starts[own + 1]])
        for other in range(own):
            apart = _beyond(boxes[other], box[0], box[1], box[2], box[3])
            near[own, other] = near[other, own] = apart <= horizon
    contacts = RayHits(near, np.full((count, samples), -1), np.full((count, samples), horizon))
    for own in range(count):
        nearby = np.array([other for other in range(count) if near[own, other]])
        _cast_rays(outlines, boxes, nearby, own, contacts)
    return contacts


@tight_kernel
def _cast_rays(
    outlines: Contours, boxes: Floats, nearby: Ints, own: int, contacts: RayHits
) -> None:
    edges, starts, samples = outlines.edges, outlines.starts, contacts.gaps.shape[1]
    spacing = _length(edges[starts[own] : starts[own + 1]]) / samples
    first, walked = 0, 0.0
    for edge in range(starts[own], starts[own + 1]):
        length = _length(edges[edge : edge + 1])
        way_x = (edges[edge, 2] - edges[edge, 0]) / length
        way_y = (edges[edge, 3] - edges[edge, 1]) / length
        stop = min(samples, int((walked + length) / spacing + 0.5))
        for sample in range(first, stop):
            along = (sample + 0.5) * spacing - walked
            x, y = edges[edge, 0] + along * way_x, edges[edge, 1] + along * way_y
            for i in range(len(nearby)):
                other, nearest = nearby[i], contacts.gaps[own, sample]
                if _beyond(boxes[other], x, y, x, y) < nearest:
                    gap = nearest
                    for each in range(np.uint64(starts[other]), np.uint64(starts[other + 1])):
                        gap = min(gap, _gap(edges[each], x, y, way_x, way_y))
                    if gap < nearest:
                        contacts.others[own, sample], contacts.gaps[own, sample] = other, gap
                        # The next sample likely sees the same one, which then rules out the rest.
                        nearby[0], nearby[i] = other, nearby[0]
        first, walked = stop, walked + length


@tight_kernel
def _gap(edge: Floats, x: float, y: float, way_x: float, way_y: float) -> float:
    """The distance along a point's normal to an edge, or infinity unless the edge faces it."""
    here = x * way_x + y * way_y
    ahead = edge[0] * way_x + edge[1] * way_y - here
    behind = edge[2] * way_x + edge[3] * way_y - here
    if max(behind, -ahead) > 0:
        return math.inf
    if ahead - behind <= _FACING * math.sqrt((edge[2] - edge[0]) ** 2 + (edge[3] - edge[1]) ** 2):
        return math.inf
    start = (edge[0] - x) * way_y - (edge[1] - y) * way_x
    end = (edge[2] - x) * way_y - (edge[3] - y) * way_x
    return float(abs(start + (end - start) * ahead / (ahead - behind)))


@tight_kernel
def _beyond(box: Floats, left: float, bottom: float, right: float, top: float) -> float:
    """How far apart two boxes are along x or y, whichever is more. Negative if they overlap."""
    return float(max(box[0] - right, left - box[2], box[1] - top, bottom - box[3]))


@tight_kernel
def _length(edges: Floats) -> float:
    length = 0.0
    for i in range(len(edges)):
        length += math.sqrt((edges[i, 2] - edges[i, 0]) ** 2 + (edges[i, 3] - edges[i, 1]) ** 2)
    return length
