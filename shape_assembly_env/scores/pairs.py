"""Which pairs of neighbours are right."""

from collections import defaultdict
from functools import cache
from typing import NamedTuple

import numpy as np

from ..arrays import Array, Flags, Ints
from ..puzzle import Pose
from .arrangement import Arrangement, exact_iou, least_iou, moved_centroids
from .contacts import MOST_REACH, SAMPLES, facing, reach_of, side_by_side, typical_size

RIGHT_PAIR_IOU = 0.8
# The true pairs of the same kinds that are tried for one pair, nearest first.
_TRIES = 4

Pair = tuple[int, int]


class _Ways(NamedTuple):
    """The true pairs of two kinds, each seen from its fragment of the first kind."""

    numbers: Ints
    poses: list[Pose]  # of the other fragment
    centroids: Array


class PairScores(NamedTuple):
    precision: float
    recall: float
    assembled: float
    neighbour_f1: float


def pair_scores(found: Arrangement, truth: Arrangement, clear: Flags) -> PairScores:
    """`clear` says which of the found fragments count towards `assembled`."""
    size = typical_size(truth.outlines)
    true_contacts = facing(truth.outlines, SAMPLES, MOST_REACH * size)
    reach = reach_of(true_contacts, size)
    true_pairs = pairs_in(side_by_side(truth.outlines, true_contacts, reach))
    near: set[Pair] = set()
    pairs: set[Pair] = set()
    if found.poses:
        contacts = facing(found.outlines, SAMPLES, MOST_REACH * size)
        near = pairs_in(contacts.near)
        pairs = pairs_in(side_by_side(found.outlines, contacts, reach))
    right = _matched(found, near, truth, true_pairs)
    # Fragments that barely touch in the truth may touch a little more here, and are not wrong.
    barely = pairs_in(true_contacts.near) - true_pairs
    wrong = pairs - right - _matched(found, pairs - right, truth, barely)
    if not true_pairs:
        all_clear = clear.sum() >= len(truth.poses)
        return PairScores(float(not wrong), 1.0, float(all_clear), float(not pairs))
    # Matched again, since a twin in a heap may have taken the true pair of one that lies clear.
    in_the_clear = {pair for pair in near if clear[pair[0]] and clear[pair[1]]}
    assembled = right if clear.all() else _matched(found, in_the_clear, truth, true_pairs)
    ours, true = _weights(found, pairs), _weights(truth, true_pairs)
    shared = sum(min(weight, ours[kinds]) for kinds, weight in true.items() if kinds in ours)
    return PairScores(
        len(right) / max(1, len(right) + len(wrong)),
        len(right) / len(true_pairs),
        min(len(assembled), len(right)) / len(true_pairs),
        2 * shared / (sum(ours.values()) + sum(true.values())),
    )


def _weights(arrangement: Arrangement, pairs: set[Pair]) -> dict[frozenset[int], float]:
    """The area of both fragments of the pairs, summed by their two kinds."""
    weights: dict[frozenset[int], float] = defaultdict(float)
    for pair in map(list, sorted(pairs)):
        weights[frozenset(arrangement.kinds[pair])] += float(arrangement.outlines.areas[pair].sum())
    return weights


def pairs_in(symmetric: Flags) -> set[Pair]:
    return {(first, second) for first, second in np.argwhere(symmetric).tolist() if first < second}


def _matched(
    found: Arrangement, pairs: set[Pair], truth: Arrangement, true_pairs: set[Pair]
) -> set[Pair]:
    """Those of the pairs that lie as some true pair does. Each true pair counts once."""
    by_kinds: dict[tuple[int, int], list[tuple[int, int, int]]] = defaultdict(list)
    for number, pair in enumerate(sorted(true_pairs)):
        for held, other in (pair, pair[::-1]):
            by_kinds[truth.kinds[held], truth.kinds[other]].append((number, held, other))

    @cache
    def true_ways(kinds: tuple[int, int]) -> _Ways:
        poses = [_seen_from(truth, held, other) for _, held, other in by_kinds[kinds]]
        numbers = np.array([number for number, _, _ in by_kinds[kinds]])
        return _Ways(numbers, poses, np.array([complex(pose.x, pose.y) for pose in poses]))

    unused, matched = np.ones(len(true_pairs), bool), set()
    for pair in sorted(pairs):
        for held, other in (pair, pair[::-1]):
            if (
                pair not in matched
                and (kinds := (found.kinds[held], found.kinds[other])) in by_kinds
            ):
                same = _true_pair(found, held, other, true_ways(kinds), unused)
                if same is not None:
                    unused[same] = False
                    matched.add(pair)
    return matched


def _true_pair(found: Arrangement, held: int, other: int, ways: _Ways, unused: Flags) -> int | None:
    """The unused true pair, if any, whose other fragment lies as this one does."""
    form, pose = found.forms[other], _seen_from(found, held, other)
    symmetries = found.forms[held].symmetries
    images = [moved_centroids(np.array([complex(pose.x, pose.y)]), each) for each in symmetries]
    distances = np.where(unused[ways.numbers], np.abs(ways.centroids - np.array(images)), np.inf)
    for _ in range(_TRIES):
        symmetry, way = divmod(int(distances.argmin()), len(ways.numbers))
        if distances[symmetry, way] > (1 - RIGHT_PAIR_IOU) * 2 * form.radius:
            break
        distances[symmetry, way] = np.inf
        error = pose.followed_by(symmetries[symmetry]).followed_by(ways.poses[way].inverse())
        if least_iou(form, error) > RIGHT_PAIR_IOU or exact_iou(form, error) > RIGHT_PAIR_IOU:
            return int(ways.numbers[way])
    return None


def _seen_from(arrangement: Arrangement, held: int, other: int) -> Pose:
    return arrangement.poses[other].followed_by(arrangement.poses[held].inverse())
