"""One puzzle in play: what is placed, what is in hand, and what can be undone. No pygame."""

import time
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import shapely

from ..evaluation.games import Action, Game, as_played, as_recorded
from ..internal.arrays import Floats
from ..puzzle import Pose
from ..scores import score
from .snapping import Proposal, Snapper, moved_to, playable


class GameState:
    """Every score comes from replaying `game.actions` through the environment.

    `held` is where the fragment in hand would land. The player's own aim is kept apart from it, so
    that neither rounding nor snapping adds up from one move to the next.
    """

    def __init__(self, game: Game) -> None:
        self.game = game
        self.held: Proposal | None = None
        self._past: list[tuple[Action, ...]] = []
        self._future: list[tuple[Action, ...]] = []
        self._began = time.monotonic()
        self._env, _, _ = replace(game, actions=()).replay()
        self._empty = self._env.get_state()
        self.puzzle, self.canvas = self._env.puzzle, self._env.canvas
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
        lying = self.assembly.poses[fragment]
        if lying:
            self._show(tuple(action for action in self.shown if action[0] != fragment))
            self.take(Proposal(fragment, lying))
        else:
            middle = np.full(2, self.canvas.resolution // 2)
            self.take(moved_to(self.canvas, Proposal(fragment, Pose(0, 0)), middle))

    def take(self, aim: Proposal, snap: bool = False) -> None:
        """Hold a loose fragment in a pose."""
        self._aim = aim
        self.held = self._snapper.snapped(aim) if snap else playable(self.canvas, aim)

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
        """Return the held fragment to the tray."""
        if self.held:
            self._commit(self.shown)

    def move_to(self, place: Floats, snap: bool = False) -> None:
        """`place` is a row and a column."""
        if self.held:
            self.take(moved_to(self.canvas, self._aim, place.clip(0, self.canvas.resolution)), snap)

    def nudge(self, down: float, right: float) -> None:
        """Move from the snapped pose, not the aim, so that a key press always has an effect."""
        if self.held:
            self._aim = self.held
            self.move_to(self.canvas.exact_pixel(*self.held) + np.array([down, right]))

    def turn(self, degrees: float = 0, mirror: bool = False) -> None:
        """Counter-clockwise, or a mirroring left to right, as the player sees it."""
        if self.held:
            canvas, aim = self.canvas, self._aim
            change = Pose(0, 0, degrees, mirror and canvas.flips)
            turned = aim._replace(pose=aim.pose.followed_by(change))
            self.take(moved_to(canvas, turned, canvas.exact_pixel(*aim)))

    def place(self) -> None:
        if self.held:
            self._commit((*self.shown, as_recorded(self.canvas, *self.held)))

    def restart(self) -> None:
        self._commit(())

    def undo(self) -> None:
        self._travel(self._past, self._future)

    def redo(self) -> None:
        self._travel(self._future, self._past)

    def iou_if_placed(self, held: Proposal) -> float:
        return float(self._snapper.ious_with(held)[0])

    def fragment_at(self, x: float, y: float) -> int | None:
        """The topmost placed fragment at a point, in the puzzle's units."""
        under = np.flatnonzero(shapely.intersects_xy(np.array(self.assembly.placed), x, y))
        return int(under[-1]) if len(under) else None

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
        """`shown` is the game's actions, less a lifted fragment's."""
        self._env.set_state(self._empty)
        self.iou = 0.0
        for action in actions:
            self.iou = self._env.step(as_played(self.canvas, action))[4]["iou"]
        self.shown, self.assembly = actions, self._env.assembly
        self._snapper = Snapper(self.canvas, self.assembly)
        # The share in their true places, once a picture is restored whose solution is known.
        self.in_place, solution = None, self.game.entry.solution
        if self.finished and self.puzzle.faces and solution and any(solution.poses):
            self.in_place = score(self.assembly, solution).in_place
