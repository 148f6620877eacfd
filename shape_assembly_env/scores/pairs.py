"""Which fragments lie side by side, and which of those pairs are right."""

from collections import defaultdict
from functools import cache
from typing import NamedTuple

import numpy as np
import shapely

from ..arrays import Array, Flags, Floats, Ints
from ..geometry import edges_of, points_along
from ..puzzle import Pose
from .arrangement import Arrangement, exact_iou, least_iou, moved_centroids
from .congruence import Form
from .measures import facing_outlines

RIGHT_PAIR_IOU = 0.8
# In sizes of a typical fragment: neighbours are at most this far apart, or three times as far as is
# usual in the truth, whose fragments may be worn.
_LEAST_REACH, _MOST_REACH = 0.15, 0.5
# Neighbours face each other along this share of the smaller one's size. Less is only a corner.
_LEAST_CONTACT = 0.1
_SAMPLES = 96
# Outlines are simplified by this share of their size, which is far below the reach.
_COARSENESS = 0.01
# The true pairs of the same kinds that are tried for one pair, nearest first.
_TRIES = 4

Pair = tuple[int, int]


class _Contacts(NamedTuple):
    near: Ints  # (P, 2) the ordered pairs whose boxes come within reach
    others: Ints  # (K, samples) what faces each sample of each outline, or -1
    gaps: Floats  # (K, samples)
    spacings: Floats  # (K,) between samples


class _Ways(NamedTuple):
    """The true pairs of two kinds, each seen from its fragment of the first kind."""

    numbers: Ints
    poses: list[Pose]  # of the other fragment
    centroids: Array


def pair_scores(found: Arrangement, truth: Arrangement) -> tuple[float, float]:
    """Precision and recall."""
    size = _typical_size(truth)
    outlines = {form: _outline(form) for form in {*truth.forms, *found.forms}}
    true_contacts = _contacts(truth, outlines, _MOST_REACH * size)
    reach = _reach(true_contacts, size)
    true_pairs = _side_by_side(truth, true_contacts, reach)
    right: set[Pair] = set()
    wrong: set[Pair] = set()
    if found.poses:
        contacts = _contacts(found, outlines, _MOST_REACH * size)
        nearby = {(first, second) for first, second in contacts.near.tolist() if first < second}
        right = _matched(found, nearby, truth, true_pairs)
        wrong = _side_by_side(found, contacts, reach) - right
        # Fragments that barely touch in the truth may touch a little more here, and are not wrong.
        barely = {(a, b) for a, b in true_contacts.near.tolist() if a < b} - true_pairs
        wrong -= _matched(found, wrong, truth, barely)
    if not true_pairs:
        return float(not wrong), 1.0
    return len(right) / max(1, len(right) + len(wrong)), len(right) / len(true_pairs)


def neighbouring_pairs(arrangement: Arrangement) -> set[Pair]:
    size, outlines = (
        _typical_size(arrangement),
        {form: _outline(form) for form in arrangement.forms},
    )
    contacts = _contacts(arrangement, outlines, _MOST_REACH * size)
    return _side_by_side(arrangement, contacts, _reach(contacts, size))


def _typical_size(arrangement: Arrangement) -> float:
    return float(np.median([form.area for form in arrangement.forms]) ** 0.5)


def _reach(contacts: _Contacts, size: float) -> float:
    gaps = contacts.gaps[contacts.others >= 0]
    return max(_LEAST_REACH * size, 3 * float(np.median(gaps)) if len(gaps) else 0)


def _outline(form: Form) -> tuple[Floats, Floats]:
    """Its edges, and (samples, 4) points with normals."""
    coarse = shapely.simplify(form.shape, _COARSENESS * form.area**0.5, preserve_topology=False)
    edges = edges_of(coarse if coarse.area else form.shape)
    return edges, points_along(edges, _SAMPLES)


def _contacts(
    arrangement: Arrangement, outlines: dict[Form, tuple[Floats, Floats]], reach: float
) -> _Contacts:
    edges, samples, boxes = [], [], []
    for form, pose in zip(arrangement.forms, arrangement.poses, strict=True):
        own_edges, own_samples = outlines[form]
        ends = pose.move(own_edges.reshape(-1, 2, 2))
        edges.append((ends[:, ::-1] if pose.flip else ends).reshape(-1, 4))
        points, tips = pose.move(np.stack([own_samples[:, :2], own_samples[:, 2:]]))
        samples.append(np.hstack([points, tips - (pose.x, pose.y)]))
        boxes.append((*ends[:, 0].min(0) - reach / 2, *ends[:, 0].max(0) + reach / 2))
    grown = shapely.box(*np.transpose(boxes))
    near = shapely.STRtree(grown).query(grown).T
    near = np.ascontiguousarray(near[near[:, 0] != near[:, 1]])
    starts = np.cumsum([0, *map(len, edges)])
    others, gaps = facing_outlines(np.array(samples), np.concatenate(edges), starts, near, reach)
    lengths = np.array([form.shape.length for form in arrangement.forms])
    return _Contacts(near, others, gaps, lengths / _SAMPLES)


def _side_by_side(arrangement: Arrangement, contacts: _Contacts, reach: float) -> set[Pair]:
    count = len(arrangement.poses)
    own, sample = np.nonzero((contacts.others >= 0) & (contacts.gaps < reach))
    other = contacts.others[own, sample]
    keys = np.minimum(own, other) * count + np.maximum(own, other)
    pairs, which = np.unique(keys, return_inverse=True)
    lengths = np.bincount(which, contacts.spacings[own] / 2, len(pairs))  # Both sides measure it.
    first, second = np.divmod(pairs, count)
    sizes = np.sqrt([form.area for form in arrangement.forms])
    touching = lengths >= _LEAST_CONTACT * np.minimum(sizes[first], sizes[second])
    return set(zip(first[touching].tolist(), second[touching].tolist(), strict=True))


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
