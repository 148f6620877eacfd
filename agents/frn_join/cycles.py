"""Candidates that confirm each other: loops of three fragments, and allies between two groups."""

import math
from typing import NamedTuple

import numpy as np

from shape_assembly_env.internal.arrays import Array, Floats, Ints
from shape_assembly_env.internal.compiling import kernel
from shape_assembly_env.joining.fitting import Motion, apply, dot, inverse, load, product

from .contacts import SeamEnds

ERRORS = 3
MOST_MISFIT = 0.45
_MOST_LOOPS_EACH = 12  # Regular shapes close loops without end.
_LEVER = 0.7  # An error of one radian counts as this distance.
_IDENTITY = (1 + 0j, 1j, 0j)


class Loops(NamedTuple):
    members: Ints  # (T, 3) candidates
    ends: Ints  # (T, 3) the end of each one's seam at which they meet
    errors: Floats  # (T, ERRORS) of place and of angle, and how far apart those ends lie


@kernel
def loops_of(pairs: Ints, motions: Floats, contacts: SeamEnds, points: int) -> Loops:
    """Each of the `pairs` must have its lower fragment first. An outline has so many `points`."""
    bodies, room = pairs.max() + 1, _MOST_LOOPS_EACH * len(pairs)
    keys = pairs[:, 0] * bodies + pairs[:, 1]
    order, starts = np.argsort(keys), np.bincount(keys + 1, minlength=bodies**2 + 1).cumsum()
    members, ends = np.empty((room, 3), np.int64), np.empty((room, 3), np.int64)
    errors, count, spans, tips = np.empty((room, ERRORS)), 0, contacts.spans, contacts.ends
    for a in range(len(pairs)):
        low, middle = pairs[a]
        for b in order[starts[middle * bodies] : starts[(middle + 1) * bodies]]:
            if _contend(spans, (a, 1), (b, 0), points):
                continue
            around, key = product(load(motions, a), load(motions, b)), low * bodies + pairs[b, 1]
            for index in range(starts[key], starts[key + 1]):
                c = order[index]
                place, angle = _errors(around, load(motions, c), tips[c, 1, 0], tips[c, 1, 1])
                if count == room or place + _LEVER * angle > MOST_MISFIT:
                    continue
                if _contend(spans, (a, 0), (c, 0), points) or _contend(
                    spans, (b, 1), (c, 1), points
                ):
                    continue
                sides = (tips[a, 0], tips[c, 0]), (tips[b, 0], tips[a, 1]), (tips[c, 1], tips[b, 1])
                members[count], errors[count] = (a, b, c), (place, angle, 0.0)
                for member, (own, other) in enumerate(sides):
                    first, second = _distance(own[0], other), _distance(own[1], other)
                    ends[count, member] = second < first
                    errors[count, 2] += min(first, second) / 3
                count += 1
    return Loops(members[:count], ends[:count], errors[:count])


@kernel
def misfits_of(pairs: Ints, motions: Floats, ends: Array, poses: Floats) -> Floats:
    """How far each candidate is from how its fragments lie. `ends` (K, 2) are in the second's."""
    misfits = np.empty(len(pairs))
    for join, (first, second) in enumerate(pairs):
        lying = product(inverse(load(poses, first)), load(poses, second))
        place, angle = _errors(lying, load(motions, join), ends[join, 0], ends[join, 1])
        misfits[join] = place + _LEVER * angle
    return misfits


@kernel
def allies_of(
    pairs: Ints, motions: Floats, ends: Array, groups: Ints, poses: Floats
) -> tuple[Ints, Floats]:
    """(A, 2) candidates of other fragments that would join two groups alike, and their misfits."""
    moves, anchors, keys = [_IDENTITY] * len(pairs), ends[:, 0].copy(), pairs[:, 0].copy()
    for join, (first, second) in enumerate(pairs):
        move = product(load(poses, first), load(motions, join))
        move = product(move, inverse(load(poses, second)))
        anchor = apply(load(poses, second), (ends[join, 0] + ends[join, 1]) / 2)
        low, high = groups[first], groups[second]
        if low > high:
            low, high, move, anchor = high, low, inverse(move), apply(move, anchor)
        moves[join], anchors[join], keys[join] = move, anchor, low * len(groups) + high
    order, room = np.argsort(keys), _MOST_LOOPS_EACH * len(pairs)
    allies, misfits, count = np.empty((room, 2), np.int64), np.empty(room), 0
    for index, a in enumerate(order):
        for b in order[index + 1 :]:
            if keys[a] != keys[b] or count == room:
                break
            between = (anchors[a] + anchors[b]) / 2
            place, angle = _errors(moves[a], moves[b], between, between)
            is_same_pair = pairs[a, 0] == pairs[b, 0] and pairs[a, 1] == pairs[b, 1]
            if place + _LEVER * angle < MOST_MISFIT and not is_same_pair:
                allies[count], misfits[count], count = (a, b), place + _LEVER * angle, count + 1
    return allies[:count], misfits[:count]


@kernel
def _errors(own: Motion, other: Motion, start: complex, end: complex) -> tuple[float, float]:
    """How far two motions differ at the better of two points, and in angle."""
    change = own[0] - other[0], own[1] - other[1], own[2] - other[2]
    first, second = apply(change, start), apply(change, end)
    angle = max(dot(change[0], change[0]), dot(change[1], change[1]))
    return math.sqrt(min(dot(first, first), dot(second, second))), math.sqrt(angle)


@kernel
def _contend(spans: Ints, own: tuple[int, int], other: tuple[int, int], points: int) -> bool:
    """Whether the middle of either span lies in the other. Each is a candidate and its side."""
    length, other_length = spans[own[0], own[1], 1], spans[other[0], other[1], 1]
    apart = 2 * (spans[own[0], own[1], 0] - spans[other[0], other[1], 0]) + length - other_length
    return bool(abs((apart + points) % (2 * points) - points) < max(length, other_length))


@kernel
def _distance(point: complex, ends: Array) -> float:
    return float(min(abs(point - ends[0]), abs(point - ends[1])))
