"""A batch of episodes: the Python side of the kernels that reset and step boards."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from gymnasium.error import ResetNeeded
from numpy.typing import ArrayLike

from ..canvas import action_error, action_length, action_sizes, pose_of_placement
from ..generation.settings import Counts
from ..internal.arrays import Flags, Floats, Ints
from ..internal.compiling import plain_interrupts
from ..kernels.boards import NO_STEP_LIMIT, NOT_PLACED, RuleSet
from ..kernels.colours import paint_colours, white_faces
from ..kernels.commands import BEGIN, CUT, STEP, WAIT, Inputs, draw_next, execute, plan_step
from ..kernels.resetting import CutSpec
from ..kernels.streams import STREAM_WORDS
from ..puzzle import Assembly, Pose
from ..puzzle_set import PuzzleEntry
from .loading import Loader
from .observing import BatchObserver
from .pool import Pool
from .source import PuzzleSource, counts_of

_NO_SPEC = CutSpec(np.zeros((0, 0, 2)), np.zeros(0, np.int64), False, 0)
_NOT_BEGUN = "No episode has begun. Call reset() first."
_OTHER_STATE = "set_state takes what get_state gave, in an environment with the same arguments."
_INTERRUPTED = "The last step or reset was interrupted, or failed half-way. Call reset()."


@dataclass(frozen=True)
class State:
    """A snapshot of an episode, from `get_state`. It is opaque, immutable and picklable."""

    _origin: Floats | PuzzleEntry
    _placements: Floats
    _scenario: str
    _count: int


class Episodes:
    """`count` boards, and the command that each will execute next.

    Each board of a vector environment has a random stream in `streams`. Make changes inside
    `with episodes:`, so that `check_ready` can tell if one did not run to its end.
    """

    def __init__(
        self,
        source: PuzzleSource,
        count: int,
        continuous: bool = False,
        threads: int = 1,
        step_limit: int = NO_STEP_LIMIT,
    ) -> None:
        settings = source.settings
        if settings.rotations == "free" and not continuous:
            raise ValueError(
                'rotations="free" needs continuous actions. Use ShapeAssemblyContinuous-v0, or '
                "--continuous, or give a number of rotations."
            )
        self.source, self.continuous = source, continuous
        self.rules = RuleSet(
            resolution=int(settings.resolution),
            rotations=source.rotations,
            flips=source.flips,
            continuous=continuous,
            free=continuous and source.free,
            pixels=settings.obs_type != "vertices",
            sparse=settings.reward_type == "sparse",
            success_iou=float(settings.success_iou),
            step_limit=step_limit,
        )
        slots = source.num_fragments
        self.action_sizes = action_sizes(slots, settings.resolution, source.orientations)
        self.action_length = action_length(slots, self.rules)
        self.loader = loader = Loader(source, count, continuous)
        self.stats = loader.boards.stats
        self.streams = np.zeros((count, STREAM_WORDS), np.uint64)
        self.over = np.zeros(count, bool)  # As `accept` last found it.
        actions = np.zeros((count, self.action_length))
        self._inputs = Inputs(np.zeros(count, np.int8), actions, loader.draws)
        self._pool = Pool(count, threads)
        self.observer = BatchObserver(loader.boards, settings.obs_type, self._pool)
        self._has_extras = settings.obs_type == "colour" or settings.reward_type == "in_place"
        self._not_ready = _NOT_BEGUN
        self.set_counts(range(count), None)

    def __enter__(self) -> None:
        if self._not_ready:  # Threads may still be running the interrupted work.
            self._pool.join()
        self._not_ready = _INTERRUPTED

    def __exit__(self, _kind: object, error: BaseException | None, _traceback: object) -> None:
        if error is None:
            self._not_ready = ""
        elif isinstance(error, SystemError):
            with plain_interrupts():
                raise error

    def check_ready(self, advice: str = "") -> None:
        if self._not_ready:
            raise ResetNeeded(self._not_ready + advice)

    def chosen(self, options: dict[str, Any] | None) -> PuzzleEntry | None:
        """The puzzle that a reset's options name, if any. One that does not fit is an error."""
        if entry := self.source.chosen(options):
            self.loader.check(entry)
        return entry

    def set_counts(self, boards: Sequence[int], options: dict[str, Any] | None) -> None:
        """Apply the option `num_fragments` to this and later resets, or restore the default."""
        least, most = counts_of(self.source, (options or {}).get("num_fragments"))
        self.stats["min_count"][boards], self.stats["max_count"][boards] = least, most

    def restart(self, chosen: Flags) -> None:
        """Begin the next puzzle of each chosen board's stream."""
        self._inputs.commands.fill(WAIT)
        self.plan_restart(chosen)
        self._pool.run("restart", self.execute)

    def restart_with(self, board: int, draw: Floats) -> None:
        """Begin the puzzle of a draw that is not from the board's own stream."""
        stats = self.loader.unload(board)
        self._inputs.draws[board] = draw
        stats["cut_into"] = Counts(stats["min_count"], stats["max_count"]).drawn(draw[0])
        self._command(board, self.loader.load_drawn(board))

    def load(self, boards: Sequence[int], entry: PuzzleEntry) -> None:
        """Begin a puzzle that fits the spaces, on each of the boards."""
        if boards:
            self.loader.load_entry(boards, entry)
        for board in boards:
            self._command(board, BEGIN)

    def accept(self, actions: ArrayLike) -> int:
        """Store the actions for the next `step`, and return how many boards have finished.

        An action outside the space raises ValueError, and no board is changed.
        """
        self.check_ready()
        batch, inputs, slots = np.asarray(actions), self._inputs, self.action_sizes[0]
        if batch.shape != inputs.actions.shape or batch.dtype.kind not in "iuf":
            raise action_error(batch, len(self.over), slots, self.rules)
        inputs.actions[:] = batch
        if (count := plan_step(inputs, self.stats, self.rules, slots, self.over)) < 0:
            raise action_error(batch[[-1 - count]], 1, slots, self.rules)
        return count

    def plan_restart(self, chosen: Flags) -> None:
        """Have the next `step` begin the next puzzle of each chosen board's stream."""
        command = CUT if self.loader.spec else BEGIN
        draw_next(self._inputs, self.stats, self.streams, chosen, command)
        if command == BEGIN:
            for board in np.flatnonzero(chosen).tolist():
                self.loader.load_drawn(board)

    def step(self) -> None:
        """Execute the pending commands of all boards."""
        self._pool.run("step", self.execute)

    def execute(self, first: int, stop: int) -> None:
        """Execute the pending commands of boards `first` to `stop`, on this thread."""
        boards, spec = self.loader.boards, self.loader.spec or _NO_SPEC
        execute(boards, self.rules, spec, self._inputs, first, stop)
        if self._has_extras:
            for board in range(first, stop):
                self._update_extras(board)

    def step_only(self, actions: Ints, chosen: Flags) -> None:
        """Play on the chosen boards alone. All the actions must lie in the space."""
        self._inputs.actions[:] = actions
        self._inputs.commands[:] = np.where(chosen, STEP, WAIT)
        self.step()

    def action_masks(self, index: int | slice) -> Flags:
        """(..., sum of the action's sizes): one mask per axis, joined, of one board or several."""
        available = self.loader.boards.available[index]
        if self.continuous:
            return available.astype(bool)
        masks = np.ones((*available.shape[:-1], sum(self.action_sizes)), bool)
        masks[..., : available.shape[-1]] = available
        return masks

    def assembly(self, board: int) -> Assembly:
        canvas = self.loader.canvas(board)
        poses: list[Pose | None] = [None] * len(canvas.puzzle.fragments)
        for placement in self._played(board):
            if placement[0] != NOT_PLACED:
                poses[int(placement[0])] = pose_of_placement(canvas, placement)
        return Assembly(canvas.puzzle, poses)

    def state(self, board: int) -> State:
        draw = self._inputs.draws[board]
        origin = self.loader.entry(board) if np.isnan(draw[0]) else draw.copy()
        count = int(self.stats["cut_into"][board])
        return State(origin, self._played(board).copy(), self._scenario, count)

    def check_state(self, state: State) -> None:
        if not isinstance(state, State) or state._scenario != self._scenario:
            raise ValueError(_OTHER_STATE)
        if isinstance(state._origin, PuzzleEntry):
            self.loader.check(state._origin)

    def restore(self, board: int, state: State) -> None:
        """Replay a state. That keeps states small, and costs about a microsecond a placement."""
        stats, draw, origin = self.stats[board], self._inputs.draws[board], state._origin
        count, command = state._count or self.source.num_fragments, BEGIN
        if isinstance(origin, PuzzleEntry):
            self.load([board], origin)
        elif not (stats["loaded"] and count == stats["cut_into"] and np.array_equal(draw, origin)):
            fits = self.source.settings.missing < count <= self.source.num_fragments
            if not (fits and origin.shape == draw.shape and 0 <= origin.min() <= origin.max() < 1):
                raise ValueError(_OTHER_STATE)
            self.loader.unload(board)
            draw[:], stats["cut_into"] = origin, count
            command = self.loader.load_drawn(board)
        self.loader.boards.history[board, : len(state._placements)] = state._placements
        stats["recorded"] = len(state._placements)
        self._command(board, command)

    def _command(self, board: int, command: int) -> None:
        self._inputs.commands[board] = command
        self.execute(board, board + 1)

    def _update_extras(self, board: int) -> None:
        """Bring the board's colours and its in_place reward up to date with its history."""
        boards, faces = self.loader.boards, self.loader.faces(board)
        if self.observer.colours is not None:
            shown = faces if len(faces.widths) else white_faces(int(self.stats["fragments"][board]))
            paint_colours(boards, board, shown, self.observer.colours[board])
        if (reward := self.loader.rewards[board]) and self.stats["loaded"][board]:
            reward.update(
                self.stats[board], boards.history[board], self.loader.shapes(board), faces
            )

    @cached_property
    def _scenario(self) -> str:
        """The settings that must be equal for a replay to give the same episode."""
        spec = self.source.generator and self.source.generator.spec
        cutting = spec and (spec.targets.tobytes().hex(), spec.mondrian, spec.missing)
        vertices = self.loader.boards.outlines.shape
        return str((self.action_sizes, self.rules[:3], vertices[1:], cutting))

    def _played(self, board: int) -> Floats:
        steps = self.stats[board]["steps"]
        return self.loader.boards.history[board, :steps]
