"""Aligning an assembly with the solution, by the rigid transform that puts most in place."""

import math
from collections.abc import Iterator
from itertools import islice, product
from typing import NamedTuple

import numpy as np

from ..geometry import Shape
from ..internal.arrays import Array, Flags, Floats, Ints
from ..puzzle import Pose
from .arrangement import Arrangement, exact_iou, moved_centroids
from .congruence import Form, turn_between

IN_PLACE_IOU = 0.5
# Transforms are first ranked by how many centroids come this near a true one, in fragment sizes.
_NEAR = 0.3
_MAX_TRANSFORMS = 3000
# The best few are then scored exactly: as many as take about this many polygon intersections.
_INTERSECTIONS = 400
_MAX_SHORTLIST = 12
_REFITS = 4


class Errors(NamedTuple):
    """One entry for each fragment of the truth."""

    ious: Floats
    translations: Floats
    rotations: Floats

    def rank(self) -> tuple[int, float]:
        """Highest for the alignment that puts most fragments in place, and then most nearly."""
        return int((self.ious > IN_PLACE_IOU).sum()), float(self.ious.sum())


def best_alignment(found: Arrangement, truth: Arrangement, target: Shape | None) -> Errors:
    places = _CentroidIndex(found, truth)
    if target is None:
        transforms = list(islice(_candidates(found, truth, places), _MAX_TRANSFORMS))
    else:
        transforms = _target_symmetries(found, truth, target)
    shortlist = _shortlist_size(truth)
    transforms = sorted(transforms or [Pose(0, 0)], key=places.rank)[:shortlist]
    if target is None:
        refitted = [places.refitted(transform) for transform in transforms]
        transforms = sorted(dict.fromkeys(transforms + refitted), key=places.rank)[:shortlist]
    return max((_errors(found, truth, transform) for transform in transforms), key=Errors.rank)


def anchored_position(found: Arrangement, truth: Arrangement) -> float:
    """The share of the other fragments' area that lies in place, with the largest anchored."""
    areas = np.array([form.area for form in truth.forms])
    placed = np.isin(truth.kinds, found.kinds)
    if len(areas) == 1:
        return math.nan
    if not placed.any():
        return 0.0
    # Rounded, so that the last bits do not choose among equals.
    anchor = int((placed * areas / areas.max()).round(6).argmax())
    transforms = [
        found.poses[twin].inverse().followed_by(symmetry).followed_by(truth.poses[anchor])
        for twin in np.flatnonzero(found.kinds == truth.kinds[anchor])
        for symmetry in truth.forms[anchor].symmetries
    ]
    areas[anchor] = 0
    shortlist = sorted(transforms, key=_CentroidIndex(found, truth).rank)[: _shortlist_size(truth)]
    ious = np.array([_errors(found, truth, transform).ious for transform in shortlist])
    return float((2 * ious / (1 + ious) @ areas).max() / areas.sum())


def _shortlist_size(truth: Arrangement) -> int:
    return int(np.clip(_INTERSECTIONS // len(truth.poses), 1, _MAX_SHORTLIST))


class _CentroidIndex:
    """A k-d tree of the true centroids, to estimate which fragments a transform puts in place."""

    def __init__(self, found: Arrangement, truth: Arrangement) -> None:
        from scipy.spatial import KDTree  # Slow to import, and the environment does not need it.

        self._found, self._truth = found, truth
        self._near = _NEAR * np.sqrt([form.area for form in found.forms])
        self.of_kind: dict[int, list[int]] = {}
        for place, kind in enumerate(truth.kinds.tolist()):
            self.of_kind.setdefault(kind, []).append(place)
        self.choices = np.array([len(self.of_kind.get(kind, [])) for kind in found.kinds.tolist()])
        self._tree = KDTree(self._points(truth.centroids, truth.kinds))

    def nearest(self, transform: Pose) -> tuple[Ints, Floats, Flags]:
        """Each fragment's nearest true place of its kind, its distance, and whether it is near."""
        moved = self._points(moved_centroids(self._found.centroids, transform), self._found.kinds)
        distances, places = self._tree.query(moved, distance_upper_bound=self._truth.size)
        return np.asarray(places), np.asarray(distances), distances < self._near

    def rank(self, transform: Pose) -> tuple[int, float]:
        """A sort key: first by the most fragments near their places, then by total distance."""
        _, distances, near = self.nearest(transform)
        return -int(near.sum()), float(distances[near].sum())

    def refitted(self, transform: Pose) -> Pose:
        """Iterative closest points (ICP) on the centroids, since chains of seams drift."""
        for _ in range(_REFITS):
            places, _, near = self.nearest(transform)
            if near.sum() < 3:
                break
            moved = moved_centroids(self._found.centroids[near], transform)
            goal = self._truth.centroids[places[near]]
            if np.abs(moved - goal).max() < 1e-9 * self._truth.size:
                break
            angle = np.angle(np.vdot(moved - moved.mean(), goal - goal.mean()))
            shift = goal.mean() - moved.mean() * np.exp(1j * angle)
            transform = transform.followed_by(Pose(shift.real, shift.imag, np.degrees(angle)))
        return transform

    def _points(self, centroids: Array, kinds: Ints) -> Floats:
        """3D points in which each kind has its own plane, so that queries stay within a kind."""
        return np.column_stack([centroids.real, centroids.imag, kinds * self._truth.size])


def _candidates(found: Arrangement, truth: Arrangement, places: _CentroidIndex) -> Iterator[Pose]:
    """Yield each transform that puts some fragment exactly in place, the least ambiguous first."""
    settled = places.choices == 0
    for anchor in places.choices.argsort(kind="stable").tolist():
        if settled[anchor]:
            continue
        own_places, back = places.of_kind[found.kinds[anchor]], found.poses[anchor].inverse()
        # Among many twins, the place as far from the middle as the anchor is the likeliest.
        from_middle = np.abs(truth.centroids[own_places] - truth.centroids.mean())
        own_distance = abs(found.centroids[anchor] - found.centroids.mean())
        order = np.abs(from_middle - own_distance).argsort()
        for choice, symmetry in product(order, found.forms[anchor].symmetries):
            transform = back.followed_by(symmetry).followed_by(truth.poses[own_places[choice]])
            yield transform
            near = places.nearest(transform)[2]
            if near.all() and len(near) > 2 * _MAX_SHORTLIST and len(own_places) > 1:
                return
            # In a large assembly, skip the anchors that would give this transform again.
            settled |= near & (len(near) > _INTERSECTIONS // _MAX_SHORTLIST)


def _target_symmetries(found: Arrangement, truth: Arrangement, target: Shape) -> list[Pose]:
    """The target's symmetries that turn some fragment most nearly as the truth has it."""
    form, turns = Form(target, "free", True), {Pose(0, 0): None}
    true_poses = dict(zip(truth.kinds.tolist(), truth.poses, strict=True))
    for kind, own, pose in zip(found.kinds.tolist(), found.forms, found.poses, strict=True):
        if kind in true_poses:
            for symmetry in own.symmetries:
                transform = pose.inverse().followed_by(symmetry).followed_by(true_poses[kind])
                turns[form.nearest_symmetry(transform)] = None
    return [form.centring.followed_by(turn).followed_by(form.centring.inverse()) for turn in turns]


def _errors(found: Arrangement, truth: Arrangement, transform: Pose) -> Errors:
    """Each fragment is judged against the true place of its kind that it is assigned to."""
    from scipy.optimize import linear_sum_assignment  # Slow to import.

    count, moved = len(truth.poses), moved_centroids(found.centroids, transform)
    errors = Errors(np.zeros(count), np.ones(count), np.full(count, 180.0))
    for kind in np.intersect1d(found.kinds, truth.kinds):
        fragments, places = np.flatnonzero(found.kinds == kind), np.flatnonzero(truth.kinds == kind)
        distances = np.abs(moved[fragments, None] - truth.centroids[places])
        # A square root, so that one stray twin does not shift a whole row of them along.
        rows, columns = linear_sum_assignment(np.sqrt(distances))
        for fragment, place in zip(fragments[rows], places[columns], strict=True):
            form, pose = found.forms[fragment], found.poses[fragment].followed_by(transform)
            error = pose.followed_by(truth.poses[place].inverse())
            errors.ious[place] = exact_iou(form, error)
            errors.translations[place] = np.hypot(error.x, error.y) / truth.size
            errors.rotations[place] = turn_between(form.nearest_symmetry(error), error)
    return errors
