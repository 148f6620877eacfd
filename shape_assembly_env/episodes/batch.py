"""A batch of episodes: the kernels' arrays, and the puzzles that they stand for."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NoReturn

import numpy as np
from numpy.typing import ArrayLike

from ..arrays import Flags, Floats, Ints, Observation
from ..canvas import Canvas, action_sizes, checked_actions, pose_of_placement
from ..continuous_canvas import ContinuousCanvas, checked_continuous, continuous_size
from ..generation.compiled.dealing import stock_board
from ..generation.settings import Counts
from ..kernels.boards import Rules
from ..kernels.orders import BEGIN, DEAL, DRAW, PLAY, RECORD, Job
from ..kernels.resetting import Recipe
from ..kernels.streams import STREAM_WORDS
from ..puzzle import Assembly, Pose
from ..puzzle_set import PuzzleEntry
from .copying import Copier
from .crew import Crew
from .handover import Handover
from .source import PuzzleSource, counts_of, dealt_rings, given_index
from .stocking import Stock, new_boards, put_stock, stock_of, with_room

_NO_RECIPE = Recipe(np.zeros((0, 0, 2)), np.zeros(0, np.int64), False, 0)
_STEP = RECORD | PLAY
_RESULTS = ("reward", "terminated", "truncated", "iou", "coverage", "is_success", "invalid_action")


@dataclass(frozen=True)
class State:
    """An episode so far: its puzzle and the placements played. Opaque, immutable and picklable."""

    _origin: Floats | PuzzleEntry
    _placements: Floats
    _scenario: str
    _count: int | None = None


@dataclass
class _Known:
    """The polygons of a board's puzzle, which hold for as long as it is the `drawn`-th."""

    drawn: int
    entry: PuzzleEntry
    canvas: Canvas | None = None


class Episodes:
    """`count` boards. Polygons are made only when asked for, which keeps resets cheap.

    Each board of a vector environment has a random stream in `streams`.
    """

    def __init__(
        self, source: PuzzleSource, count: int, continuous: bool = False, threads: int = 1
    ) -> None:
        settings = source.settings
        if settings.rotations == "free" and not continuous:
            raise ValueError(
                'rotations="free" needs continuous actions. Use ShapeAssemblyContinuous-v0, or '
                "--continuous, or give a number of rotations."
            )
        self.source, self.continuous, self._threads = source, continuous, threads
        self.rules = Rules(
            int(settings.resolution),
            source.rotations,
            source.flips,
            settings.reward_type == "sparse",
            float(settings.success_iou),
            settings.obs_type == "pixels",
            continuous,
            continuous and source.free,
        )
        slots = source.num_fragments
        self.action_sizes = action_sizes(slots, settings.resolution, source.orientations)
        self.action_length = len(self.action_sizes)
        if continuous:
            self.action_length = continuous_size(slots, source.rotations, source.flips)
        self.boards = new_boards(source, count)
        self.streams = np.zeros((count, STREAM_WORDS), np.uint64)
        self._orders = np.zeros(count, np.int8)
        self._actions = np.zeros((count, self.action_length))
        self._draws = np.zeros((count, source.draw_size))
        self._known: list[_Known | None] = [None] * count
        self._given_stocks: dict[int, Stock] = {}
        self._copy = Copier(threads)
        self._equip()
        # Indexed by whether a board restarts.
        self._step_orders = np.array(
            [_STEP, DRAW | (DEAL | BEGIN if source.recipe else 0)], np.int8
        )
        self.set_counts(range(count), None)

    def set_counts(self, boards: Sequence[int], options: dict[str, Any] | None) -> None:
        """Keep a reset's `num_fragments` for later ones too, or drop it if there is none."""
        least, most = counts_of(self.source, (options or {}).get("num_fragments"))
        self.boards.tally["least"][boards], self.boards.tally["most"][boards] = least, most

    def restart(self, chosen: Flags) -> None:
        """Begin the next puzzle of each chosen board's stream."""
        np.multiply(chosen, self._step_orders[1], out=self._orders)
        self._crew.carry_out()
        self._begin_drawn(chosen)

    def restart_from(self, board: int, rng: np.random.Generator) -> None:
        """Begin the next puzzle of another stream than the board's own."""
        draw, tally = rng.random(out=self._draws[board]), self.boards.tally[board]
        tally["cut_into"] = Counts(tally["least"], tally["most"]).drawn(draw[0])
        tally["drawn"] += 1
        self._begin(board)

    def load(self, boards: Sequence[int], entry: PuzzleEntry) -> None:
        """Begin a puzzle that fits the spaces, on each of the boards."""
        drawn, stock = self.boards.tally["drawn"], None
        for board in boards:
            known = self._known_now(board)
            if known is None or known.entry is not entry:
                drawn[board] += 1
                self._known[board] = _Known(drawn[board], entry)
            self._draws[board] = np.nan  # It has none, and so its states keep the polygons.
            stock = stock or self._stock_of_polygons(board)
            self._put(stock, board)
        self._orders[boards] = BEGIN
        self._crew.carry_out()

    def step(self, actions: ArrayLike, restarting: Flags | None = None) -> None:
        """Play each board's action, or restart it. An action outside the space changes nothing."""
        batch = np.asarray(actions)
        if batch.shape != self._actions.shape or batch.dtype.kind not in "iuf":
            self._refuse(batch)
        self._actions[:] = batch
        if restarting is None:
            self._orders.fill(_STEP)
        else:
            self._step_orders.take(restarting, out=self._orders)
        if not self._crew.carry_out():
            self._refuse(batch)
        if restarting is not None:
            self._begin_drawn(restarting)

    def step_and_copy(self, actions: ArrayLike, restarting: Flags) -> list[Observation]:
        """Step, and return copies of the tally's results and then, if it is vertices, the views."""
        self._handover.open()
        try:
            self.step(actions, restarting)
        finally:
            copies = self._handover.close()
        return copies

    def step_only(self, actions: Ints, chosen: Flags) -> None:
        """Play on the chosen boards alone. All the actions must lie in the space."""
        self._actions[:] = actions
        np.multiply(chosen, np.int8(_STEP), out=self._orders)
        self._crew.carry_out()

    def views(self, index: int | slice) -> Observation:
        """The observation of one board or of several, sharing the boards' memory."""
        boards = self.boards
        if self.rules.pixels:
            return {
                "available": boards.available[index],
                "fragments": boards.pictures[index, 1:],
                "remaining": boards.pictures[index, :1],
            }
        flat = (*boards.available[index].shape[:-1], -1)
        return {
            "available": boards.available[index],
            "poses": boards.poses[index].reshape(flat),
            "target": boards.outlines[index, 0].reshape(flat),
            "vertices": boards.outlines[index, 1:].reshape(flat),
        }

    def observation(self, index: int | slice) -> Observation:
        """A copy of the views."""
        obs = self.views(index)
        for name, view in obs.items():
            inked = self.boards.inked[index, 1:] if name == "fragments" else None
            obs[name] = self._copy(view, inked)
        return obs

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
        loaded = np.isnan(self._draws[board, 0])
        origin = self.entry(board) if loaded else self._draws[board].copy()
        count = int(self.boards.tally["cut_into"][board])
        return State(origin, self._played(board).copy(), self._scenario(), count)

    def restore(self, board: int, state: State) -> None:
        """Replay a state. That keeps states small, and costs about a microsecond a placement."""
        if not isinstance(state, State) or state._scenario != self._scenario():
            raise ValueError(
                "set_state takes what get_state gave, in an environment with the same arguments."
            )
        tally, count = self.boards.tally[board], state._count or self.source.num_fragments
        if isinstance(state._origin, PuzzleEntry):
            self.load([board], state._origin)
        elif count == tally["cut_into"] and np.array_equal(self._draws[board], state._origin):
            self._order(board, BEGIN)
        else:
            self._draws[board], tally["cut_into"] = state._origin, count
            tally["drawn"] += 1
            self._begin(board)
        self.boards.history[board, : len(state._placements)] = state._placements
        tally["recorded"] = len(state._placements)
        self._order(board, PLAY)

    def _begin(self, board: int) -> None:
        if self.source.recipe:
            self._order(board, DEAL | BEGIN)
        else:
            self._stock(board)
            self._order(board, BEGIN)

    def _begin_drawn(self, chosen: Flags) -> None:
        """Where there is no recipe, the kernel has only drawn the boards' uniforms."""
        if self.source.recipe is None and chosen.any():
            for board in np.flatnonzero(chosen).tolist():
                self._stock(board)
            np.multiply(chosen, np.int8(BEGIN), out=self._orders)
            self._crew.carry_out()

    def _order(self, board: int, order: int) -> None:
        self._orders[board] = order
        self._crew.carry_out()

    def _stock(self, board: int) -> None:
        """Put the shapes of the board's puzzle on it, by the quickest way that there is."""
        index = given_index(self.source, self._draws[board])
        if index is not None:
            if index not in self._given_stocks:
                self._given_stocks[index] = self._stock_of_polygons(board)
            self._put(self._given_stocks[index], board)
        elif not self._stocked_by_kernels(board):
            self._put(self._stock_of_polygons(board), board)

    def _put(self, stock: Stock, board: int) -> None:
        self._make_room(len(stock.shapes.points), len(stock.shapes.part_starts) - 1)
        put_stock(stock, self.boards, board)

    def _stocked_by_kernels(self, board: int) -> bool:
        tally = self.boards.tally
        dealt = dealt_rings(self.source, self._draws[board], int(tally["cut_into"][board]))
        if dealt is None:
            return False
        self._make_room(3 * len(dealt.rings.points), len(dealt.rings.points))
        tally["fragments"][board], boards = len(dealt.placements), self.boards
        arrays = (boards.points, boards.part_starts, boards.shape_starts, boards.outlines)
        return stock_board(dealt.rings, board, *arrays)

    def _stock_of_polygons(self, board: int) -> Stock:
        return stock_of(self.entry(board).puzzle, self.canvas(board).side, self.boards)

    def _make_room(self, points: int, parts: int) -> None:
        roomy = with_room(self.boards, points, parts)
        if roomy is not self.boards:
            self.boards = roomy
            self._crew = self._new_crew()

    def _new_crew(self) -> Crew:
        arrays = (self._orders, self._actions, self.streams, self._draws)
        copies, blocks = self._handover.copies, self._handover.addresses
        job = Job(*arrays, copies, blocks, counters=np.empty(0, np.int64), threads=1, chunks=1)
        return Crew(self.boards, self.rules, self.source.recipe or _NO_RECIPE, job, self._threads)

    def _equip(self) -> None:
        groups = [{name: self.boards.tally[name] for name in _RESULTS}]
        if not self.rules.pixels:  # Pictures are large enough to need the copier's care.
            groups.append(self.views(slice(None)))
        self._handover = Handover(groups)
        self._crew = self._new_crew()

    def __getstate__(self) -> dict[str, Any]:
        """These two hold threads, and addresses that mean nothing in a copy."""
        return {**self.__dict__, "_crew": None, "_handover": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(state)
        self._equip()

    def _refuse(self, batch: ArrayLike) -> NoReturn:
        self._actions.fill(0)
        self._orders.fill(0)
        if self.continuous:
            checked_continuous(batch, self.action_length, len(self._actions))
        else:
            checked_actions(batch, self.action_sizes, len(self._actions))
        raise AssertionError("The kernel refused actions that lie in the space.")

    def _known_now(self, board: int) -> _Known | None:
        known = self._known[board]
        return known if known and known.drawn == self.boards.tally["drawn"][board] else None

    def _polygons(self, board: int) -> _Known:
        known = self._known_now(board)
        if known is None:
            tally = self.boards.tally[board]
            entry = self.source.entry_for(self._draws[board], int(tally["cut_into"]))
            known = self._known[board] = _Known(tally["drawn"], entry)
        return known

    def _scenario(self) -> str:
        """What must agree for a replay to give the same episode."""
        recipe = self.source.recipe
        cutting = recipe and (recipe.targets.tobytes().hex(), recipe.mondrian, recipe.missing)
        vertices = self.boards.outlines.shape
        return str((self.action_sizes, self.rules[:3], vertices[1:], cutting))

    def _played(self, board: int) -> Floats:
        steps = self.boards.tally[board]["steps"]
        return self.boards.history[board, :steps]
