"""Where the two outlines of each candidate touch, and how they part at the ends of that seam."""

import math
from typing import NamedTuple

import numpy as np

from shape_assembly_env.internal.arrays import Array, Floats, Ints
from shape_assembly_env.internal.compiling import kernel
from shape_assembly_env.joining.fitting import apply, dot, inverse, load, turn

FEATURES = 16
_WIDEST_GAP = 0.16
_FACING = 0.7  # The cosine from which two normals are opposed.
_SAME_EDGE = 0.95  # An edge goes on while its normal keeps this cosine with the seam's.
_SKIP = 4  # The nearest point is first sought among one in so many.
_FINE_LENGTH = 0.03  # Lengths and angles are scaled by the errors that still matter.
_FINE_ANGLE = 0.08


class SeamEnds(NamedTuple):
    spans: Ints  # (K, 2, 2) on either fragment, the first point that touches and how many follow
    ends: Array  # (K, 2, 2) complex: in either fragment's frame, the seam's two ends
    features: Floats  # (K, FEATURES)


@kernel
def contacts_of(outlines: Array, pairs: Ints, motions: Floats) -> SeamEnds:
    """`outlines` are (N, P, 2) complex: points and their normals."""
    count, points = len(pairs), outlines.shape[1]
    spans, ends = np.zeros((count, 2, 2), np.int64), np.zeros((count, 2, 2), np.complex128)
    features, moved = np.zeros((count, FEATURES)), np.empty_like(outlines[0])
    for join in range(count):
        own, other, motion = outlines[pairs[join, 0]], outlines[pairs[join, 1]], load(motions, join)
        for i in range(points):
            moved[i, 0], moved[i, 1] = apply(motion, other[i, 0]), turn(motion, other[i, 1])
        mine, gaps = _touching(own, moved)
        theirs, _ = _touching(moved, own)
        mean = (own[mine, 1].mean() - moved[theirs, 1].mean()) / 2
        normal, row = mean / (abs(mean) + 1e-9), features[join]
        tips, steps = np.zeros((2, 2), np.int64), np.zeros(2, np.int64)
        for end in range(2):
            way = 1j * normal * (2 * end - 1)
            tips[0, end], steps[0], here = _leaving(own, mine, normal, way)
            tips[1, end], steps[1], there = _leaving(moved, theirs, -normal, way)
            row[5 * end : 5 * end + 5] = _junction(here, there)
            middle = (own[tips[0, end], 0] + moved[tips[1, end], 0]) / 2
            ends[join, 0, end], ends[join, 1, end] = middle, apply(inverse(motion), middle)
        if row[0] > row[5]:  # The order of the ends means nothing.
            row[:5], row[5:10] = row[5:10].copy(), row[:5].copy()
        for side in range(2):
            first, last = tips[side, int(steps[side] < 0)], tips[side, int(steps[side] > 0)]
            spans[join, side, 0], spans[join, side, 1] = first, (last - first) % points + 1
        few, many = min(len(mine), len(theirs)), max(len(mine), len(theirs))
        chord = abs(ends[join, 0, 0] - ends[join, 0, 1])
        row[10:13] = math.log(8 * few / points), math.log(8 * many / points), chord
        row[13:] = 3 - 3 * abs(mean), gaps.mean() / _FINE_LENGTH, gaps.std() / _FINE_LENGTH
    return SeamEnds(spans, ends, features)


@kernel
def _touching(own: Array, other: Array) -> tuple[Ints, Floats]:
    """The points that face the other outline, or else the nearest one, and their gaps."""
    found, gaps = np.zeros(len(own), np.int64), np.zeros(len(own))
    count, least, spacing = 0, math.inf, abs(other[1, 0] - other[0, 0])
    for i in range(len(own)):
        point = own[i, 0]
        near = _nearest(other, point, 0, len(other), _SKIP)
        near = _nearest(other, point, near - _SKIP + 1, near + _SKIP, 1)
        offset = (point - other[near, 0]) * other[near, 1].conjugate()
        is_close = abs(offset.real) < _WIDEST_GAP and abs(offset.imag) < spacing + _FINE_LENGTH
        if is_close and dot(own[i, 1], other[near, 1]) < -_FACING:
            found[count], gaps[count], count = i, offset.real, count + 1
        elif not count and dot(offset, offset) < least:
            found[0], least = i, dot(offset, offset)
    return found[: max(1, count)], gaps[: max(1, count)]


@kernel
def _nearest(outline: Array, point: complex, start: int, stop: int, step: int) -> int:
    best, least = 0, math.inf
    for i in range(start, stop, step):
        apart = outline[i - len(outline) if i >= len(outline) else i, 0] - point
        if dot(apart, apart) < least:
            best, least = i, dot(apart, apart)
    return best % len(outline)


@kernel
def _leaving(
    outline: Array, touching: Ints, normal: complex, way: complex
) -> tuple[int, int, tuple[float, float, float]]:
    """The last touching point along `way`, the step onwards, and the corner that follows.

    That is how far along it lies, and how far the outline has turned near it and further on.
    """
    points, count = outline[:, 0], len(outline)
    tip = last = touching[(points[touching] * way.conjugate()).real.argmax()]
    step = 1 if dot(points[(tip + 1) % count] - points[tip - 1], way) > 0 else -1
    for _ in range(count // 2):
        if dot(outline[(last + step) % count, 1], normal) < _SAME_EDGE:
            break
        last = (last + step) % count
    beyond, facing = points[(last + step) % count], outline[(last + step) % count, 1]
    to_corner = dot(beyond - points[last], facing) / max(dot(way, facing), 1e-3)
    along = dot(points[last], way) + min(max(to_corner, 0.0), abs(beyond - points[last]))
    near, far = (
        points[(last + 2 * step) % count] - beyond,
        points[(last + 6 * step) % count] - beyond,
    )
    turns = [math.atan2(-dot(chord, normal), dot(chord, way)) for chord in (near, far)]
    return tip, step, (along, turns[0], turns[1])


@kernel
def _junction(
    here: tuple[float, float, float], there: tuple[float, float, float]
) -> tuple[float, float, float, float, float]:
    """How far two corners miss each other, their turns, and how far those miss a straight line."""
    short, long = (here, there) if here[0] < there[0] else (there, here)
    stagger = math.asinh((long[0] - short[0]) / _FINE_LENGTH)
    bend = math.asinh(abs(short[1] + long[1] - math.pi) / _FINE_ANGLE)
    return stagger - 2, short[1] - 1, long[1] - 1, bend - 2, short[2] + long[2] - 2.5
