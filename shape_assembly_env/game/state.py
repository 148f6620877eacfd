"""One puzzle in play: what is placed, what is in hand, and what can be undone. No pygame."""

import time
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import shapely

from ..arrays import Floats
from ..evaluation.games import Action, Game
from ..geometry import Shape
from ..puzzle import Assembly, Pose

# Vertices that stand out from an outline by less than this many pixels are not worth snapping to.
_CORNER_PIXELS = 1.5
_SNAP_PIXELS = 4
_MOST_SNAP_MOVES = 64  # Each is compared with every other, in every frame.


class Held(NamedTuple):
    fragment: int
    row: int
    column: int
    orientation: int = 0


class Board:
    """Every score comes from replaying `game.actions` through the environment."""

    def __init__(self, game: Game) -> None:
        self.game = game
        self.held: Held | None = None
        self._past: list[tuple[Action, ...]] = []
        self._future: list[tuple[Action, ...]] = []
        self._began = time.monotonic()
        self._env = replace(game, actions=()).replay()[0]
        self._empty = self._env.get_state()
        self.puzzle, self.canvas = self._env.puzzle, self._env.canvas
        self._landed = lru_cache(2 * len(self.puzzle.fragments))(self._pose_and_shape)
        self.shown: tuple[Action, ...] = ()
        self.iou = 0.0
        self._show(game.actions)

    @property
    def loose(self) -> list[int]:
        return [index for index, pose in enumerate(self.assembly.poses) if pose is None]

    @property
    def finished(self) -> bool:
        return not self.loose

    def hold(self, fragment: int) -> None:
        """Take a fragment from the tray, or lift it from where it lies."""
        self.let_go()
        middle = self.canvas.resolution // 2
        lying = [action for action in self.game.actions if action[0] == fragment]
        self.held = Held(*lying[0]) if lying else Held(fragment, middle, middle)
        if lying:
            self._show(self._without(fragment))

    def hold_next(self, fragments: Sequence[int], direction: int) -> None:
        """Among `fragments`, the one after the held one, or before it if `direction` is -1."""
        ordered = sorted(fragments, reverse=direction < 0)
        if self.held:
            current = self.held.fragment
            further = [fragment for fragment in ordered if direction * (fragment - current) > 0]
            ordered = further or ordered  # Round to the first again.
        if ordered:
            self.hold(ordered[0])

    def let_go(self) -> None:
        """A lifted fragment goes back to where it lay."""
        self.held = None
        if self.shown != self.game.actions:
            self._show(self.game.actions)

    def put_away(self) -> None:
        """Back to the tray."""
        if self.held:
            self._commit(self.shown)

    def move_to(self, row: float, column: float, snap: bool = False) -> None:
        if self.held:
            place = np.array([row, column])
            place = np.rint(place + (self._snapping(place) if snap else 0))
            row, column = place.clip(0, self.canvas.resolution - 1).astype(int).tolist()
            self.held = self.held._replace(row=int(row), column=int(column))

    def turn(self, steps: int = 0, mirror: bool = False) -> None:
        """Counter-clockwise steps, or a mirroring left to right, as the player sees it."""
        if self.held:
            turning = self.canvas.turning(self.held.orientation)
            change = Pose(0, 0, steps * 360 / self.canvas.rotations, mirror and self.canvas.flips)
            orientation = self.canvas.orientation(turning.followed_by(change))
            self.held = self.held._replace(orientation=orientation)

    def place(self) -> None:
        if self.held:
            self._commit((*self.shown, tuple(self.canvas.pack(*self.held).tolist())))

    def restart(self) -> None:
        self._commit(())

    def undo(self) -> None:
        self._travel(self._past, self._future)

    def redo(self) -> None:
        self._travel(self._future, self._past)

    def mark_hinted(self) -> None:
        self.game = replace(self.game, hinted=True)

    def landing(self, held: Held) -> Shape:
        """Where the fragment would lie."""
        return self._pose_and_shape(tuple(self.canvas.pack(*held)))[1]

    def iou_if_placed(self, held: Held) -> float:
        return float(self.canvas.score(self.assembly, self.canvas.pack(*held))[0])

    def fragment_at(self, x: float, y: float) -> int | None:
        """The topmost placed fragment at a point, in the puzzle's units."""
        pairs = zip(self.shown, self.shapes, strict=True)
        under = [action[0] for action, shape in pairs if shapely.intersects_xy(shape, x, y)]
        return under[-1] if under else None

    def _without(self, fragment: int) -> tuple[Action, ...]:
        return tuple(action for action in self.game.actions if action[0] != fragment)

    def _commit(self, actions: tuple[Action, ...]) -> None:
        if sorted(actions) != sorted(self.game.actions):
            self._past.append(self.game.actions)
            self._future.clear()
            self.game = replace(self.game, actions=actions, seconds=time.monotonic() - self._began)
        self.let_go()

    def _travel(self, source: list[tuple[Action, ...]], sink: list[tuple[Action, ...]]) -> None:
        if source:
            sink.append(self.game.actions)
            self.game = replace(self.game, actions=source.pop())
        self.let_go()

    def _show(self, actions: tuple[Action, ...]) -> None:
        """`shown` is the game's actions, less a lifted fragment's. `shapes` goes with it."""
        if actions[: len(self.shown)] != self.shown:
            self._env.set_state(self._empty)
            self.shown, self.iou = (), 0.0
        for action in actions[len(self.shown) :]:
            self.iou = self._env.step(action)[4]["iou"]
        landed = [self._landed(action) for action in actions]
        poses = {action[0]: pose for action, (pose, _) in zip(actions, landed, strict=True)}
        self.shown, self.shapes = actions, [shape for _, shape in landed]
        self.assembly = Assembly(
            self.puzzle, [poses.get(i) for i in range(len(self.puzzle.fragments))]
        )
        self._anchors = self._corners([self.canvas.target, *self.shapes])

    def _pose_and_shape(self, action: Action) -> tuple[Pose, Shape]:
        pose = self.canvas.pose(action)
        return pose, pose.apply(self.puzzle.fragments[action[0]])

    def _corners(self, shapes: Sequence[Shape]) -> Floats:
        """(K, 2) rows and columns."""
        pixel = self.canvas.side / self.canvas.resolution
        points = shapely.get_coordinates(shapely.simplify(shapes, _CORNER_PIXELS * pixel))
        x, y = ((points - self.canvas.centre) / pixel).T
        return np.asarray(np.column_stack([-y, x]) + self.canvas.resolution / 2)

    def _snapping(self, place: Floats) -> Floats:
        """The short move that brings the most corners of the held fragment onto other corners."""
        assert self.held is not None
        corners = self._corners([self.landing(self.held)]) + place - self.held[1:3]
        moves = (self._anchors[:, None] - corners[1:]).reshape(-1, 2)  # A ring repeats its first.
        lengths = np.hypot(*moves.T)
        short = min(_MOST_SNAP_MOVES, int((lengths < _SNAP_PIXELS).sum()))
        if not short:
            return np.zeros(2)
        moves = moves[lengths.argsort()[:short]]
        within_a_pixel = np.abs(moves[:, None] - moves).max(-1) < 1
        most_agreed = within_a_pixel.sum(1).argmax()
        return np.asarray(moves[within_a_pixel[most_agreed]].mean(0))
