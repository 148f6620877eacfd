"""The fragments that lie on the board, and what placing one more would do. No pygame."""

from collections.abc import Sequence
from functools import cached_property
from itertools import product, takewhile
from typing import NamedTuple

import numpy as np
import shapely

from ..arrays import Floats
from ..canvas import Canvas
from ..geometry import united
from ..puzzle import Pose
from .snapping import MOST_TURN, Outline, Surroundings

# Continuous actions are float32, whose rounding alone costs a perfect fit up to this much IoU.
_ROUNDING = 2e-7
# The share of its outline by which a fragment must touch more, to be moved to another pixel.
_CLEAR_GAIN = 0.05
# A fragment aligned with a curve may overlap it by a hair. It is eased back by these shares.
_EASINGS = (0, 0.01, 0.05)
# A fragment that tapers is thinner than its mean, so the reach keeps to a share of that.
_SHARE_OF_THICKNESS, _LEAST_REACH = 0.6, 2.0


class Placement(NamedTuple):
    fragment: int
    pose: Pose


class PlacedFragment:
    """A fragment where an action puts it."""

    def __init__(self, canvas: Canvas, held: Placement) -> None:
        self._canvas, self.held = canvas, held
        self.shape = held.pose.apply(canvas.puzzle.fragments[held.fragment])

    @cached_property
    def outline(self) -> Outline:
        return Outline(self.shape, self._canvas)


def moved_to(canvas: Canvas, held: Placement, place: Floats) -> Placement:
    """With the middle of its bounding box at a row and column, which need not be whole."""
    down, right = (place - canvas.exact_pixel(*held)) * canvas.side / canvas.resolution
    return held._replace(pose=held.pose.followed_by(Pose(right, -down)))


def playable(canvas: Canvas, held: Placement) -> Placement:
    """As near as the canvas's actions allow."""
    return held._replace(pose=canvas.pose(canvas.action(*held)))


def _partway(canvas: Canvas, start: Placement, end: Placement, share: float) -> Placement:
    turn = Pose(0, 0, share * ((end.pose.angle - start.pose.angle + 180) % 360 - 180))
    place = (1 - share) * canvas.exact_pixel(*start) + share * canvas.exact_pixel(*end)
    return moved_to(canvas, start._replace(pose=start.pose.followed_by(turn)), place)


class Position:
    """`iou` and `coverage` are the environment's for the `landed` fragments."""

    def __init__(
        self, canvas: Canvas, landed: Sequence[PlacedFragment], iou: float, coverage: float
    ) -> None:
        self._canvas, self._landed, self.iou = canvas, landed, iou
        self._shapes = shapely.STRtree([each.shape for each in landed])
        self._inside = coverage * canvas.target.area
        # With nothing inside the target, the IoU is 0 and no longer tells the union's area.
        self._union = self._inside / iou if iou else self._area_of_union()

    def iou_with(self, held: Placement) -> float:
        """From its neighbours alone. `Canvas.score` lays all fragments anew, too slowly to drag."""
        new = shapely.make_valid(PlacedFragment(self._canvas, held).shape)
        for neighbour in self._shapes.geometries[self._shapes.query(new)]:
            new = new.difference(shapely.make_valid(neighbour))
        inside = new.intersection(self._canvas.target).area
        return float((self._inside + inside) / (self._union + new.area - inside))

    def snapped(self, aim: Placement) -> Placement:
        """Aligned with its surroundings, unless that would score less than it does as aimed."""
        as_aimed = playable(self._canvas, aim)
        poses = list(takewhile(as_aimed.__ne__, self._snapped_poses(aim)))
        if not poses or not (self._canvas.continuous or self._touches_more(poses[0], as_aimed)):
            return as_aimed
        least = self.iou_with(as_aimed) - _ROUNDING
        return next((each for each in poses if self.iou_with(each) >= least), as_aimed)

    def _touches_more(self, snapped: Placement, as_aimed: Placement) -> bool:
        """To follow neighbours for less would only add up the errors of their rounding."""
        shapes = (PlacedFragment(self._canvas, each).shape for each in (snapped, as_aimed))
        after, before = map(self._surroundings.contact, shapes)
        return after > before + _CLEAR_GAIN

    def _snapped_poses(self, aim: Placement) -> list[Placement]:
        """The playable poses around the aligned one, nearest first."""
        canvas, start = self._canvas, playable(self._canvas, aim)
        if 360 / canvas.rotations <= MOST_TURN:
            aim = self._aligned(aim, may_turn=True)
        if not getattr(canvas, "free", False):  # Its angle is rounded, which moves its outline.
            rounded = moved_to(canvas, playable(canvas, aim), canvas.exact_pixel(*aim))
            aim = self._aligned(rounded, may_turn=False)
        if canvas.continuous:
            return [playable(canvas, _partway(canvas, aim, start, share)) for share in _EASINGS]
        place = canvas.exact_pixel(*aim)
        around = np.floor(place) + list(product((0, 1), repeat=2))
        nearest_first = around[np.hypot(*(around - place).T).argsort(kind="stable")]
        return [playable(canvas, moved_to(canvas, aim, pixel)) for pixel in nearest_first]

    def _aligned(self, aim: Placement, may_turn: bool) -> Placement:
        shape = PlacedFragment(self._canvas, aim).shape
        motion = self._surroundings.alignment(shape, self._reach(aim.fragment), may_turn)
        return aim._replace(pose=aim.pose.followed_by(motion))

    def _reach(self, held: int) -> float:
        """In pixels. A gap in which another loose fragment could lie may be meant for it."""
        canvas = self._canvas
        loose = np.delete(self._thicknesses, [held, *(each.held.fragment for each in self._landed)])
        thinnest = loose.min(initial=canvas.side) * canvas.resolution / canvas.side
        return max(_LEAST_REACH, float(_SHARE_OF_THICKNESS * thinnest))

    @cached_property
    def _thicknesses(self) -> Floats:
        fragments = self._canvas.puzzle.fragments
        return 2 * shapely.area(fragments) / shapely.length(fragments)

    @cached_property
    def _surroundings(self) -> Surroundings:
        target = Outline(self._canvas.target, self._canvas)
        return Surroundings(self._canvas, target, [each.outline for each in self._landed])

    def _area_of_union(self) -> float:
        return united([self._canvas.target, *self._shapes.geometries]).area
