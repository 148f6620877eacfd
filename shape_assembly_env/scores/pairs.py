"""Which neighbouring pairs are correct, and which fragments are free of overlap."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from typing import NamedTuple

import numpy as np
import shapely

from ..geometry import Shape, polygonal
from ..internal.arrays import Array, Flags, Ints
from ..puzzle import Assembly, Pose
from .arrangement import Arrangement, exact_iou, iou_lower_bound, moved_centroids
from .contacts import SAMPLES, facing, side_by_side
from .gaps import GapClosure, Gaps, Pair, closings_of, gaps_of, pairs_in

RIGHT_PAIR_IOU = 0.8
# The true pairs of the same kinds and their closings that are tried for one pair, nearest first.
_TRIES = 8
_TINY = np.finfo(float).tiny
_MIN_CLEAR = 0.8 - 1e-6  # Four fifths, whatever the rounding.
# Vertices snap to this share of a fragment's size, since shapely loses area between edges that
# nearly coincide.
_GRID = 1e-9


class _TruePairs(NamedTuple):
    """The true pairs of two kinds, each seen from its fragment of the first kind."""

    numbers: Ints
    poses: list[Pose]  # of the other fragment
    centroids: Array
    closings: Array  # (ways, 2) complex moves of it, any part of which is right too


class PairScores(NamedTuple):
    precision: float
    recall: float
    assembled: float
    neighbour_f1: float


def pair_scores(
    found: Arrangement, truth: Arrangement, clear: Flags
) -> tuple[PairScores, list[GapClosure]]:
    """The scores, and each correct pair's gap closure. `assembled` counts only `clear` ones."""
    gaps = gaps_of(truth)
    near: set[Pair] = set()
    pairs: set[Pair] = set()
    if found.poses:
        contacts = facing(found.outlines, SAMPLES, gaps.horizon)
        near = pairs_in(contacts.near)
        pairs = pairs_in(side_by_side(found.outlines, contacts, gaps.reach))
    right = right_pairs(found, near, truth, gaps, gaps.pairs)
    # Fragments that barely touch in the truth may touch a little more here, and are not wrong.
    wrong = pairs - right.keys()
    wrong -= right_pairs(found, wrong, truth, gaps, gaps.near - gaps.pairs).keys()
    # Matched again, since a twin in a heap may have taken the true pair of one that lies clear.
    in_the_clear = {pair for pair in near if clear[pair[0]] and clear[pair[1]]}
    assembled = right if clear.all() else right_pairs(found, in_the_clear, truth, gaps, gaps.pairs)
    ours, true = _weights(found, pairs), _weights(truth, gaps.pairs)
    shared = sum(min(weight, ours[kinds]) for kinds, weight in true.items() if kinds in ours)
    scores = PairScores(
        _share(len(right), len(right) + len(wrong)),
        _share(len(right), len(gaps.pairs)),
        _share(min(len(assembled), len(right)), len(gaps.pairs)),
        _share(2 * shared, sum(ours.values()) + sum(true.values())),
    )
    return scores, list(right.values())


def _share(part: float, whole: float) -> float:
    return part / whole if whole else math.nan


def _weights(arrangement: Arrangement, pairs: set[Pair]) -> dict[frozenset[int], float]:
    """The area of both fragments of the pairs, summed by their two kinds."""
    weights: dict[frozenset[int], float] = defaultdict(float)
    for pair in map(list, sorted(pairs)):
        weights[frozenset(arrangement.kinds[pair])] += float(arrangement.outlines.areas[pair].sum())
    return weights


def right_pairs(
    found: Arrangement, pairs: set[Pair], truth: Arrangement, gaps: Gaps, true_pairs: set[Pair]
) -> dict[Pair, GapClosure]:
    """Those of the pairs that lie as some true pair does. Each true pair counts once."""
    by_kinds: dict[tuple[int, int], list[tuple[int, int, int]]] = defaultdict(list)
    for number, pair in enumerate(sorted(true_pairs)):
        for fixed, other in (pair, pair[::-1]):
            by_kinds[truth.kinds[fixed], truth.kinds[other]].append((number, fixed, other))

    @cache
    def ways(kinds: tuple[int, int]) -> _TruePairs:
        poses = [_relative_pose(truth, fixed, other) for _, fixed, other in by_kinds[kinds]]
        numbers = np.array([number for number, _, _ in by_kinds[kinds]])
        closings = [
            _turned(closings_of(truth, gaps, fixed, other), truth.poses[fixed].inverse())
            for _, fixed, other in by_kinds[kinds]
        ]
        centroids = np.array([complex(pose.x, pose.y) for pose in poses])
        return _TruePairs(numbers, poses, centroids, np.array(closings))

    unused, matched = np.ones(len(true_pairs), bool), dict[Pair, GapClosure]()
    for pair in sorted(pairs):
        for fixed, other in (pair, pair[::-1]):
            kinds = found.kinds[fixed], found.kinds[other]
            if kinds in by_kinds and (same := _true_pair(found, fixed, other, ways(kinds), unused)):
                number, first, second = by_kinds[kinds][same[0]]
                apart = truth.centroids[second] - truth.centroids[first]
                matched[pair] = GapClosure(apart, complex(_turned(same[1], truth.poses[first])))
                unused[number] = False
                break
    return matched


def _true_pair(
    found: Arrangement, fixed: int, other: int, ways: _TruePairs, unused: Flags
) -> tuple[int, Array] | None:
    """The index of an unused true pair that this pair matches, if any, and the gap it closes."""
    form, pose = found.forms[other], _relative_pose(found, fixed, other)
    symmetries = found.forms[fixed].symmetries
    images = [moved_centroids(np.array([complex(pose.x, pose.y)]), each) for each in symmetries]
    # (symmetries, ways, closings): the nearest point of each closing, and how far off that is.
    offsets, closings = (np.array(images) - ways.centroids)[..., None], ways.closings
    shares = (offsets * closings.conj()).real / np.maximum(np.abs(closings) ** 2, _TINY)
    moves = shares.clip(0, 1) * closings
    distances = np.where(unused[ways.numbers, None], np.abs(offsets - moves), np.inf)
    for _ in range(_TRIES):
        nearest = symmetry, way, _ = np.unravel_index(distances.argmin(), distances.shape)
        if distances[nearest] > (1 - RIGHT_PAIR_IOU) * 2 * form.radius:
            break
        distances[nearest] = np.inf
        true = ways.poses[way].followed_by(Pose(moves[nearest].real, moves[nearest].imag))
        error = pose.followed_by(symmetries[symmetry]).followed_by(true.inverse())
        if iou_lower_bound(form, error) > RIGHT_PAIR_IOU or exact_iou(form, error) > RIGHT_PAIR_IOU:
            return int(way), moves[nearest]
    return None


def _turned(moves: Array, pose: Pose) -> Array:
    return moved_centroids(moves, replace(pose, x=0, y=0))


def _relative_pose(arrangement: Arrangement, fixed: int, other: int) -> Pose:
    return arrangement.poses[other].followed_by(arrangement.poses[fixed].inverse())


def clear_flags(assembly: Assembly) -> Flags:
    """For each placed fragment, whether 80% of it is free of overlap, and 80% is on the target."""
    placed, target = [shape for shape in assembly.placed if shape], assembly.puzzle.target
    # Moving a shape that touches itself can make it cross itself.
    shapes = [shape if shape.is_valid else polygonal(shapely.make_valid(shape)) for shape in placed]
    tree, clear = shapely.STRtree(shapes), np.zeros(len(shapes), bool)
    for own, shape in enumerate(shapes):
        others = [shapes[other] for other in tree.query(shape) if other != own]
        inside = target is None or 1 - _uncovered(shape, [target]) >= _MIN_CLEAR
        clear[own] = inside and _uncovered(shape, others) >= _MIN_CLEAR
    return clear


def _uncovered(shape: Shape, covers: Sequence[Shape]) -> float:
    """The share of the shape that nothing covers. It stops once too little is left."""
    left = shape
    for cover in covers:
        left = polygonal(shapely.difference(left, cover, grid_size=_GRID * shape.area**0.5))
        if left.area < _MIN_CLEAR * shape.area:
            break
    return left.area / shape.area
