"""Where a held fragment would land, aligned with what lies around it. No pygame.

It is aligned by point-to-line ICP (iterative closest points), in the canvas's pixels. A point is
matched by its normal as well as its place, so only outlines that face each other attract, and a
knob is not drawn to the back of a neighbour.
"""

import math
from functools import cached_property
from itertools import compress, product, takewhile
from typing import NamedTuple

import numpy as np
import shapely
from scipy.spatial import KDTree

from ..canvas import Canvas
from ..geometry import Shape, edges_of, points_along
from ..internal.arrays import Floats
from ..puzzle import Assembly, Pose

# Continuous actions are float32, whose rounding alone costs a perfect fit up to this much IoU.
_ROUNDING = 2e-7
# A fragment aligned with a curve may overlap it by a hair. It is eased back by these shares.
_BACKOFFS = (0, 0.01, 0.05)
# In degrees. Any more would take the fragment out of the player's hands.
_MAX_TURN = 10.0
# How far each round looks for a match. The last rounds ignore outlines that only come near.
_REACHES = (5, 5, 4, 3, 2, 1.5, 1, 1)
_SPACING = 0.4
_HELD_POINTS = 160
# For x, y and the normal: 30 degrees between two normals count as much as a distance of 2.
_WEIGHTS = np.array([1, 1, 4, 4])
# Keeps a fragment from moving in a direction that no match constrains.
_DAMPING = 1e-4
# Fewer matches than this are an accident of two corners.
_MIN_MATCHES = 6


class Proposal(NamedTuple):
    fragment: int
    pose: Pose


def moved_to(canvas: Canvas, held: Proposal, place: Floats) -> Proposal:
    """Move the centre of the fragment's bounding box to a fractional row and column."""
    down, right = (place - canvas.exact_pixel(*held)) * canvas.side / canvas.resolution
    return held._replace(pose=held.pose.followed_by(Pose(right, -down)))


def playable(canvas: Canvas, held: Proposal) -> Proposal:
    """Round the pose to the nearest one that an action can give."""
    return held._replace(pose=canvas.pose(canvas.action(*held)))


def _partway(canvas: Canvas, start: Proposal, end: Proposal, share: float) -> Proposal:
    turn = Pose(0, 0, share * ((end.pose.angle - start.pose.angle + 180) % 360 - 180))
    place = (1 - share) * canvas.exact_pixel(*start) + share * canvas.exact_pixel(*end)
    return moved_to(canvas, start._replace(pose=start.pose.followed_by(turn)), place)


class Snapper:
    """Snaps a held fragment to the target and to the placed fragments of one assembly."""

    def __init__(self, canvas: Canvas, assembly: Assembly) -> None:
        self._canvas, self._assembly = canvas, assembly
        self._centre, self._pixel = canvas.centre, canvas.side / canvas.resolution

    def ious_with(self, *choices: Proposal) -> Floats:
        """The IoU that each alone would give."""
        return self._canvas.score(self._assembly, [self._canvas.action(*each) for each in choices])

    def snapped(self, aim: Proposal) -> Proposal:
        """Align the fragment with its surroundings, unless that would lower the IoU."""
        as_aimed = playable(self._canvas, aim)
        poses = list(takewhile(as_aimed.__ne__, self._snapped_poses(aim)))
        ious = self.ious_with(as_aimed, *poses)
        return next(compress(poses, ious[1:] >= ious[0] - _ROUNDING), as_aimed)

    def _snapped_poses(self, aim: Proposal) -> list[Proposal]:
        """The playable poses around the aligned one, nearest first."""
        canvas, start = self._canvas, playable(self._canvas, aim)
        if 360 / canvas.rotations <= _MAX_TURN:
            aim = self._aligned(aim, may_turn=True)
        if not canvas.free:  # Its angle is rounded, which moves its outline.
            rounded = moved_to(canvas, playable(canvas, aim), canvas.exact_pixel(*aim))
            aim = self._aligned(rounded, may_turn=False)
        if canvas.continuous:
            return [playable(canvas, _partway(canvas, aim, start, share)) for share in _BACKOFFS]
        place = canvas.exact_pixel(*aim)
        around = np.floor(place) + list(product((0, 1), repeat=2))
        nearest_first = around[np.hypot(*(around - place).T).argsort(kind="stable")]
        return [playable(canvas, moved_to(canvas, aim, pixel)) for pixel in nearest_first]

    def _aligned(self, aim: Proposal, may_turn: bool) -> Proposal:
        """The placement after ICP has laid its fragment against the walls near it."""
        shape = aim.pose.apply(self._canvas.puzzle.fragments[aim.fragment])
        outline, total = self._outline(shape, _HELD_POINTS), Pose(0, 0)
        for reach in _REACHES:
            normals = Pose(0, 0, total.angle).move(outline[:, 2:])
            points = np.hstack([total.move(outline[:, :2]), normals])
            distances, nearest = self._walls.query(points * _WEIGHTS, distance_upper_bound=reach)
            matched = np.isfinite(distances)
            if matched.sum() < _MIN_MATCHES:
                break
            walls = self._walls.data[np.asarray(nearest)[matched]] / _WEIGHTS
            step = _least_squares(points[matched, :2], walls[:, :2], walls[:, 2:], may_turn)
            total = total.followed_by(step)
        if abs((total.angle + 180) % 360 - 180) > _MAX_TURN:
            return self._aligned(aim, may_turn=False)
        shift = self._pixel * np.array([total.x, total.y])
        pose = aim.pose.followed_by(_turn_about(self._centre, total.angle, shift))
        return aim._replace(pose=pose)

    @cached_property
    def _walls(self) -> KDTree:
        """Points on the target and placed fragments, with the normal that a mate there needs."""
        shapes = self._canvas.target, *filter(None, self._assembly.placed)
        target, *placed = map(self._outline, shapes)
        walls = np.concatenate([target, *(each * (1, 1, -1, -1) for each in placed)])
        return KDTree(walls * _WEIGHTS, balanced_tree=False)

    def _outline(self, shape: Shape, count: int | None = None) -> Floats:
        """(P, 4) points, with their outward normals."""
        scaled = shapely.transform(shape, lambda points: (points - self._centre) / self._pixel)
        return points_along(edges_of(scaled), count or math.ceil(scaled.length / _SPACING))


def _turn_about(pivot: Floats, degrees: float, shift: Floats) -> Pose:
    """A turn about `pivot`, and then a shift."""
    x, y = pivot + shift - Pose(0, 0, degrees).move(pivot)
    return Pose(x, y, degrees)


def _least_squares(own: Floats, goals: Floats, directions: Floats, may_turn: bool) -> Pose:
    """One linearised point-to-line ICP step: the transform that minimises the normal distances."""
    pivot = own.mean(0)
    arms = own - pivot
    torques = arms[:, 0] * directions[:, 1] - arms[:, 1] * directions[:, 0]
    rows = np.column_stack([directions, torques * may_turn])
    gaps = ((goals - own) * directions).sum(1)
    total = np.linalg.solve(rows.T @ rows + _DAMPING * np.eye(3), rows.T @ gaps)
    return _turn_about(pivot, math.degrees(total[2]), total[:2])
