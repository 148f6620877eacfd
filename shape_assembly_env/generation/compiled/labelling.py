"""A puzzle as a row of supervised data: its padded outlines, true poses and neighbours."""

import math
from typing import NamedTuple

import numpy as np

from ...arrays import Array, Flags, Floats, Ints
from ...compiling import kernel, tight_kernel
from ...kernels.rings import bounds, centre, orient_ring, ring_area, shift, turn
from .outlines import Rings, after, distance, distances_along, ranking, ring_at, vertex_at
from .scrambling import RingPuzzle, write_outlines

# Neighbours are found as `scores.pairs` finds them, and by its numbers, but without polygons.
# In sizes of a typical fragment, they are at most this far apart, or so many times the usual gap.
_LEAST_REACH, _MOST_REACH, _USUAL_GAPS = 0.15, 0.5, 3
# They face each other along this share of the smaller one's size.
_LEAST_CONTACT = 0.1
# Points on each outline, from which it looks straight out for another outline that faces it.
_SAMPLES = 96
# Two edges face each other if they are within 45 degrees of running side by side.
_FACING = math.cos(math.pi / 4)
# The reach is found to within 2 ** -so many of the furthest.
_BISECTIONS = 12


class Sightings(NamedTuple):
    """What faces each sample of one outline most nearly."""

    others: Ints  # -1 where nothing does
    gaps: Floats


@kernel
def write_example(
    puzzle: RingPuzzle, outlines: Array, sizes: Ints, poses: Array, neighbours: Flags
) -> None:
    """Fill one example's rows, which must be blank. Shape 0 of `outlines` is the target."""
    loose = puzzle.rings
    write_outlines(loose, outlines)
    for shape in range(len(loose.starts) - 1):
        sizes[shape] = loose.starts[shape + 1] - loose.starts[shape]
    placed = Rings(np.empty_like(loose.points), loose.starts[1:])
    for fragment in range(len(puzzle.placements)):
        row, ring, pose = puzzle.placements[fragment], ring_at(placed, fragment), poses[fragment]
        cos, sin = turn(row[2])
        pose[0], pose[1], pose[2], pose[3], pose[4] = row[0], row[1], cos, sin, row[3]
        orient_ring(ring_at(loose, fragment + 1), cos, sin, row[3] != 0, ring)
        centre(ring)
        shift(ring, row[0], row[1])
    _mark_neighbours(placed, neighbours)


@kernel
def _mark_neighbours(placed: Rings, neighbours: Flags) -> None:
    count = len(placed.starts) - 1
    sizes, spacings, boxes = np.empty(count), np.empty(count), np.empty((count, 4))
    for i in range(count):
        sizes[i] = math.sqrt(ring_area(ring_at(placed, i)))
        spacings[i] = distances_along(ring_at(placed, i))[-1] / _SAMPLES
        boxes[i, 0], boxes[i, 1], boxes[i, 2], boxes[i, 3] = bounds(ring_at(placed, i))
    order = ranking(sizes)
    typical = math.sqrt((sizes[order[count // 2]] ** 2 + sizes[order[(count - 1) // 2]] ** 2) / 2)
    furthest = _MOST_REACH * typical
    others, gaps = np.full((count, _SAMPLES), -1), np.full((count, _SAMPLES), furthest)
    for own in range(count):
        seen = Sightings(others[own], gaps[own])
        _look_round(placed, own, boxes, spacings[own], furthest, seen)
    reach = _USUAL_GAPS * _median_gap(gaps, _LEAST_REACH * typical / _USUAL_GAPS, furthest)
    contact = np.zeros((count, count))
    for own in range(count):
        for sample in range(_SAMPLES):
            if others[own, sample] >= 0 and gaps[own, sample] < reach:
                contact[own, others[own, sample]] += spacings[own] / 2  # Both sides measure it.
    for own in range(count):
        for other in range(count):
            least = _LEAST_CONTACT * min(sizes[own], sizes[other])
            neighbours[own, other] = contact[own, other] + contact[other, own] >= least


@tight_kernel
def _look_round(
    placed: Rings, own: int, boxes: Floats, spacing: float, furthest: float, seen: Sightings
) -> None:
    ring, walked = ring_at(placed, own), 0.0
    for edge in range(len(ring)):
        start, end = vertex_at(ring, edge), vertex_at(ring, after(ring, edge))
        left, right = min(start[0], end[0]) - furthest, max(start[0], end[0]) + furthest
        bottom, top = min(start[1], end[1]) - furthest, max(start[1], end[1]) + furthest
        for other in range(len(boxes)):
            across = boxes[other, 0] < right and boxes[other, 2] > left
            if other != own and across and boxes[other, 1] < top and boxes[other, 3] > bottom:
                _look_at(ring_at(placed, other), other, start, end, walked, spacing, seen)
        walked += distance(start, end)


@tight_kernel
def _look_at(
    ring: Floats,
    other: int,
    start: tuple[float, float],
    end: tuple[float, float],
    walked: float,
    spacing: float,
    seen: Sightings,
) -> None:
    """From the samples on one edge, which begins so far along its own outline."""
    length = distance(start, end)
    x, y = (end[0] - start[0]) / length, (end[1] - start[1]) / length
    for edge in range(len(ring)):
        (near_x, near_y), (far_x, far_y) = vertex_at(ring, after(ring, edge)), vertex_at(ring, edge)
        run, rise = (
            (far_x - near_x) * x + (far_y - near_y) * y,
            (far_x - near_x) * y - (far_y - near_y) * x,
        )
        if run <= _FACING * math.sqrt(run * run + rise * rise):
            continue
        along = (near_x - start[0]) * x + (near_y - start[1]) * y
        out = (near_x - start[0]) * y - (near_y - start[1]) * x
        first = math.ceil((walked + max(0.0, along)) / spacing - 0.5)
        stop = math.ceil((walked + min(length, along + run)) / spacing - 0.5)
        slope = rise / run
        for sample in range(first, min(stop, _SAMPLES)):
            gap = abs(out + slope * ((sample + 0.5) * spacing - walked - along))
            if gap < seen.gaps[sample]:
                seen.others[sample], seen.gaps[sample] = other, gap


@tight_kernel
def _median_gap(gaps: Floats, low: float, furthest: float) -> float:
    """Of the gaps below `furthest`, or `low` if it is less."""
    half, high = _count_below(gaps, furthest) / 2, furthest
    if _count_below(gaps, low) >= half:
        return low
    for _ in range(_BISECTIONS):
        middle = (low + high) / 2
        low, high = (middle, high) if _count_below(gaps, middle) < half else (low, middle)
    return high


@tight_kernel
def _count_below(gaps: Floats, limit: float) -> int:
    count = 0
    for own in range(len(gaps)):
        for sample in range(_SAMPLES):
            count += gaps[own, sample] < limit
    return count
