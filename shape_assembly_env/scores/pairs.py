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


def pair_scores(found: Arrangement, truth: Arrangement) -> tuple[float, float]:
    """Precision and recall."""
    size = typical_size(truth.outlines)
    true_contacts = facing(truth.outlines, SAMPLES, MOST_REACH * size)
    reach = reach_of(true_contacts, size)
    true_pairs = pairs_in(side_by_side(truth.outlines, true_contacts, reach))
    right: set[Pair] = set()
    wrong: set[Pair] = set()
    if found.poses:
        contacts = facing(found.outlines, SAMPLES, MOST_REACH * size)
        right = _matched(found, pairs_in(contacts.near), truth, true_pairs)
        wrong = pairs_in(side_by_side(found.outlines, contacts, reach)) - right
        # Fragments that barely touch in the truth may touch a little more here, and are not wrong.
        wrong -= _matched(found, wrong, truth, pairs_in(true_contacts.near) - true_pairs)
    if not true_pairs:
        return float(not wrong), 1.0
    return len(right) / max(1, len(right) + len(wrong)), len(right) / len(true_pairs)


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
