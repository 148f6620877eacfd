"""A batch of episodes: the kernels' arrays, and the puzzles that they stand for."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from gymnasium.error import ResetNeeded
from numpy.typing import ArrayLike

from ..arrays import Flags, Floats, Ints, Observation, Record
from ..canvas import Canvas, action_sizes, checked_actions, pose_of_placement
from ..compiling import plain_interrupts, specialised
from ..continuous_canvas import ContinuousCanvas, checked_continuous, continuous_size
from ..generation.compiled.scrambling import write_shapes
from ..generation.settings import Counts
from ..kernels.boards import NO_STEP_LIMIT, Rules
from ..kernels.commands import BEGIN, CUT, STEP, WAIT, Inputs, draw_next, execute, plan_step
from ..kernels.coverage import FIRST_ROOM
from ..kernels.resetting import Recipe
from ..kernels.streams import STREAM_WORDS
from ..puzzle import Assembly, Pose
from ..puzzle_set import PuzzleEntry
from .allocation import PackedPuzzle, new_boards, packed, unpack, with_room
from .copying import Recycler, copy_rows
from .pool import Pool
from .source import PuzzleSource, counts_of, given_index, ring_puzzle

_NO_RECIPE = Recipe(np.zeros((0, 0, 2)), np.zeros(0, np.int64), False, 0)
# Observations up to this size are copied in less time than it takes to plan a better way.
_SMALL_BYTES = 2**19
_NOT_BEGUN = "No episode has begun. Call reset() first."
_OTHER_STATE = "set_state takes what get_state gave, in an environment with the same arguments."
_CUT_SHORT = "The last step or reset was interrupted, or failed half-way. Call reset()."


@dataclass(frozen=True)
class State:
    """An episode so far: its puzzle and the placements played. Opaque, immutable and picklable."""

    _origin: Floats | PuzzleEntry
    _placements: Floats
    _scenario: str
    _count: int | None = None


@dataclass
class _Polygons:
    """A board's puzzle, for as long as it is the `drawn`-th."""

    drawn: int
    entry: PuzzleEntry
    canvas: Canvas | None = None


class Episodes:
    """`count` boards. Polygons are made only when asked for, which keeps resets cheap.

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
        self.rules = Rules(
            resolution=int(settings.resolution),
            rotations=source.rotations,
            flips=source.flips,
            continuous=continuous,
            free=continuous and source.free,
            pixels=settings.obs_type == "pixels",
            sparse=settings.reward_type == "sparse",
            success_iou=float(settings.success_iou),
            step_limit=step_limit,
        )
        slots = source.num_fragments
        self.action_sizes = action_sizes(slots, settings.resolution, source.orientations)
        self.action_length = len(self.action_sizes)
        if continuous:
            self.action_length = continuous_size(slots, source.rotations, source.flips)
        self.boards = new_boards(source, count)
        self.streams = np.zeros((count, STREAM_WORDS), np.uint64)
        self.over = np.zeros(count, bool)  # As `accept` last found it.
        self._inputs = Inputs(
            np.zeros(count, np.int8),
            np.zeros((count, self.action_length)),
            np.zeros((count, source.draw_size)),
        )
        self._recipe, self._room = source.recipe, FIRST_ROOM
        self._polygons_by_board: list[_Polygons | None] = [None] * count
        self._given_packed: dict[int, PackedPuzzle] = {}
        self._pool, self._recycler = Pool(count, threads), Recycler()
        self._large = sum(view.nbytes for view in self._views.values()) > _SMALL_BYTES
        self._not_ready = _NOT_BEGUN
        self.set_counts(range(count), None)

    def __enter__(self) -> None:
        if self._not_ready:  # Threads may still be at the work that was cut short.
            self._pool.join()
        self._not_ready = _CUT_SHORT

    def __exit__(self, _kind: object, error: BaseException | None, _traceback: object) -> None:
        if error is None:
            self._not_ready = ""
        elif isinstance(error, SystemError):
            with plain_interrupts():
                raise error

    def check_ready(self, advice: str = "") -> None:
        if self._not_ready:
            raise ResetNeeded(self._not_ready + advice)

    def set_counts(self, boards: Sequence[int], options: dict[str, Any] | None) -> None:
        """Keep a reset's `num_fragments` for later ones too, or drop it if there is none."""
        least, most = counts_of(self.source, (options or {}).get("num_fragments"))
        self.boards.tally["least"][boards], self.boards.tally["most"][boards] = least, most

    def restart(self, chosen: Flags) -> None:
        """Begin the next puzzle of each chosen board's stream."""
        self._inputs.commands.fill(WAIT)
        self.plan_restart(chosen)
        self._pool.run("restart", self.execute)

    def restart_from(self, board: int, rng: np.random.Generator) -> None:
        """Begin the next puzzle of another stream than the board's own."""
        tally = self._unload(board)
        draw = rng.random(out=self._inputs.draws[board])
        tally["cut_into"] = Counts(tally["least"], tally["most"]).drawn(draw[0])
        self._command(board, self._load_drawn(board))

    def load(self, boards: Sequence[int], entry: PuzzleEntry) -> None:
        """Begin a puzzle that fits the spaces, on each of the boards."""
        puzzle = None
        for board in boards:
            known = self._known_polygons(board)
            canvas = known.canvas if known and known.entry is entry else None
            self._polygons_by_board[board] = _Polygons(self._unload(board)["drawn"], entry, canvas)
            self._inputs.draws[board] = np.nan  # It has none, and so its states keep the polygons.
            puzzle = puzzle or self._packed(board)
            self._unpack(puzzle, board)
            self._command(board, BEGIN)

    def accept(self, actions: ArrayLike) -> int:
        """Take the actions for the next `step`, and count the boards that are `over` and take none.

        An action outside the space raises ValueError, and no board is changed.
        """
        self.check_ready()
        batch, inputs, slots = np.asarray(actions), self._inputs, self.action_sizes[0]
        if batch.shape == inputs.actions.shape and batch.dtype.kind in "iuf":
            inputs.actions[:] = batch
            if (count := self._plan(inputs, self.boards.tally, self.rules, slots, self.over)) >= 0:
                return count
            batch = np.where(self.over[:, None], 0, batch)
        if self.continuous:
            checked_continuous(batch, self.action_length, len(self.over))
        else:
            checked_actions(batch, self.action_sizes, len(self.over))
        raise AssertionError("The kernel refused actions that lie in the space.")

    def plan_restart(self, chosen: Flags) -> None:
        """Have the next `step` begin the next puzzle of each chosen board's stream."""
        command = CUT if self._recipe else BEGIN
        draw_next(self._inputs, self.boards.tally, self.streams, chosen, command)
        if command == BEGIN:
            for board in np.flatnonzero(chosen).tolist():
                self._load_drawn(board)

    def step(self, observe: bool = False) -> Observation | None:
        """Do what was planned. A large observation is copied by the same threads, if wanted."""
        if observe and self._large:
            return self._copies("step")
        self._pool.run("step", self.execute)
        return None

    def execute(self, first: int, stop: int) -> None:
        """Do what was planned for these boards, on this thread."""
        recipe, room = self._recipe or _NO_RECIPE, self._room
        self._room = self._kernel(self.boards, self.rules, recipe, self._inputs, first, stop, room)

    def step_only(self, actions: Ints, chosen: Flags) -> None:
        """Play on the chosen boards alone. All the actions must lie in the space."""
        self._inputs.actions[:] = actions
        self._inputs.commands[:] = np.where(chosen, STEP, WAIT)
        self.step()

    def views(self, index: int | slice) -> Observation:
        """The observation of one board or of several, sharing the boards' memory."""
        return {name: view[index] for name, view in self._views.items()}

    def observation(self, index: int | slice) -> Observation:
        """A copy of the views, of one board or of all."""
        if self._large and (isinstance(index, slice) or len(self.over) == 1):
            return {name: copy[index] for name, copy in self._copies("copy").items()}
        return {name: view[index].copy() for name, view in self._views.items()}

    def action_masks(self, index: int | slice) -> Flags:
        """(..., sum of the action's sizes): one mask per axis, joined, of one board or several."""
        available = self.boards.available[index]
        if self.continuous:
            return available.astype(bool)
        masks = np.ones((*available.shape[:-1], sum(self.action_sizes)), bool)
        masks[..., : available.shape[-1]] = available
        return masks

    def entry(self, board: int) -> PuzzleEntry:
        return self._polygons(board).entry

    def canvas(self, board: int) -> Canvas:
        known, source = self._polygons(board), self.source
        if known.canvas is None:
            square = (known.entry.puzzle, source.resolution, source.rotations, source.flips)
            if self.continuous:
                slots = source.num_fragments
                known.canvas = ContinuousCanvas(*square, free=source.free, slots=slots)
            else:
                known.canvas = Canvas(*square)
        return known.canvas

    def assembly(self, board: int) -> Assembly:
        canvas = self.canvas(board)
        poses: list[Pose | None] = [None] * len(canvas.puzzle.fragments)
        for placement in self._played(board):
            fragment = int(placement[0])
            if fragment < len(poses) and poses[fragment] is None:
                poses[fragment] = pose_of_placement(canvas, placement)
        return Assembly(canvas.puzzle, poses)

    def state(self, board: int) -> State:
        draw = self._inputs.draws[board]
        origin = self.entry(board) if np.isnan(draw[0]) else draw.copy()
        count = int(self.boards.tally["cut_into"][board])
        return State(origin, self._played(board).copy(), self._scenario, count)

    def check_state(self, state: State) -> None:
        if not isinstance(state, State) or state._scenario != self._scenario:
            raise ValueError(_OTHER_STATE)

    def restore(self, board: int, state: State) -> None:
        """Replay a state. That keeps states small, and costs about a microsecond a placement."""
        tally, draw, origin = self.boards.tally[board], self._inputs.draws[board], state._origin
        count, command = state._count or self.source.num_fragments, BEGIN
        if isinstance(origin, PuzzleEntry):
            self.load([board], origin)
        elif not (tally["loaded"] and count == tally["cut_into"] and np.array_equal(draw, origin)):
            fits = self.source.settings.missing < count <= self.source.num_fragments
            if not (fits and origin.shape == draw.shape and 0 <= origin.min() <= origin.max() < 1):
                raise ValueError(_OTHER_STATE)
            self._unload(board)
            draw[:], tally["cut_into"] = origin, count
            command = self._load_drawn(board)
        self.boards.history[board, : len(state._placements)] = state._placements
        tally["recorded"] = len(state._placements)
        self._command(board, command)

    def __getstate__(self) -> dict[str, Any]:
        """Compiled code cannot be pickled, and views would become copies."""
        dropped = ("_kernel", "_plan", "_views")
        return {name: kept for name, kept in vars(self).items() if name not in dropped}

    @cached_property
    def _views(self) -> Observation:
        boards, flat = self.boards, (len(self.over), -1)
        if self.rules.pixels:
            shown = {"fragments": boards.pictures[:, 1:], "remaining": boards.pictures[:, :1]}
        else:
            shown = {
                "poses": boards.poses.reshape(flat),
                "target": boards.outlines[:, 0].reshape(flat),
                "vertices": boards.outlines[:, 1:].reshape(flat),
            }
        return {"available": boards.available, **shown}

    @cached_property
    def _kernel(self) -> Callable[..., int]:
        recipe = self._recipe or _NO_RECIPE
        return specialised(execute, self.boards, self.rules, recipe, self._inputs, 0, 0, 0)

    @cached_property
    def _plan(self) -> Callable[..., int]:
        return specialised(plan_step, self._inputs, self.boards.tally, self.rules, 0, self.over)

    def _copies(self, work: str) -> Observation:
        """Of all the boards, by the pool, which first steps them if that is the `work`."""
        views = self._views
        copies = {name: self._recycler.empty_like(view) for name, view in views.items()}

        def fill(first: int, stop: int) -> None:
            if work == "step":
                self.execute(first, stop)
            for name, view in views.items():
                inked = self.boards.inked[first:stop, 1:] if name == "fragments" else None
                copy_rows(view[first:stop], copies[name][first:stop], inked)

        self._pool.run(work, fill)
        return copies

    def _command(self, board: int, command: int) -> None:
        self._inputs.commands[board] = command
        self.execute(board, board + 1)

    def _unload(self, board: int) -> Record:
        """The board's tally. The kernels leave the board alone until it has begun again."""
        tally = self.boards.tally[board]
        tally["loaded"], tally["recorded"] = False, 0
        tally["drawn"] += 1
        return tally

    def _load_drawn(self, board: int) -> int:
        """Put the shapes of the board's draw on it, and return the command that begins it."""
        if self._recipe:
            return CUT
        index = given_index(self.source, self._inputs.draws[board])
        if index is not None:
            if index not in self._given_packed:
                self._given_packed[index] = self._packed(board)
            self._unpack(self._given_packed[index], board)
        elif not self._loaded_by_kernels(board):
            self._unpack(self._packed(board), board)
        return BEGIN

    def _loaded_by_kernels(self, board: int) -> bool:
        tally = self.boards.tally
        puzzle = ring_puzzle(self.source, self._inputs.draws[board], int(tally["cut_into"][board]))
        if puzzle is None:
            return False
        points = len(puzzle.rings.points)
        boards = self.boards = with_room(self.boards, 3 * points, points)
        tally["fragments"][board] = len(puzzle.placements)
        arrays = (boards.points, boards.part_starts, boards.shape_starts, boards.outlines)
        return write_shapes(puzzle.rings, board, *arrays)

    def _packed(self, board: int) -> PackedPuzzle:
        return packed(self.entry(board).puzzle, self.canvas(board).side, self.boards)

    def _unpack(self, puzzle: PackedPuzzle, board: int) -> None:
        points, part_starts, _ = puzzle.shapes
        self.boards = with_room(self.boards, len(points), len(part_starts) - 1)
        unpack(puzzle, self.boards, board)

    def _known_polygons(self, board: int) -> _Polygons | None:
        known = self._polygons_by_board[board]
        return known if known and known.drawn == self.boards.tally["drawn"][board] else None

    def _polygons(self, board: int) -> _Polygons:
        known = self._known_polygons(board)
        if known is None:
            tally = self.boards.tally[board]
            entry = self.source.entry_for(self._inputs.draws[board], int(tally["cut_into"]))
            known = self._polygons_by_board[board] = _Polygons(tally["drawn"], entry)
        return known

    @cached_property
    def _scenario(self) -> str:
        """What must agree for a replay to give the same episode."""
        recipe = self.source.recipe
        cutting = recipe and (recipe.targets.tobytes().hex(), recipe.mondrian, recipe.missing)
        vertices = self.boards.outlines.shape
        return str((self.action_sizes, self.rules[:3], vertices[1:], cutting))

    def _played(self, board: int) -> Floats:
        steps = self.boards.tally[board]["steps"]
        return self.boards.history[board, :steps]
