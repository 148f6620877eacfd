"""A batch of episodes: the kernels' arrays, and the puzzles that they stand for."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..arrays import Array, Floats, Ints, Observation
from ..canvas import Canvas, action_sizes, checked_actions, pose_of_placement
from ..continuous_canvas import (
    ContinuousCanvas,
    checked_continuous,
    continuous_size,
    decode_continuous,
)
from ..generation.settings import Counts
from ..geometry import box_centre, ring_of
from ..kernels import resetting, rules
from ..kernels.actions import play_actions
from ..kernels.rings import write_padded
from ..limits import MAX_BATCH_BYTES, MAX_OBSERVATION_BYTES
from ..puzzle import Assembly, Pose, kernel_shapes, shapes_of
from ..puzzle_set import PuzzleEntry
from .source import PuzzleSource, counts_of


@dataclass(frozen=True)
class State:
    """An episode so far: its puzzle and the placements played. Opaque, immutable and picklable."""

    _origin: Floats | PuzzleEntry
    _placements: Floats
    _scenario: str
    _count: int | None = None


class Episodes:
    """`count` boards. Polygons are made only when asked for, which keeps resets cheap."""

    def __init__(self, source: PuzzleSource, count: int, continuous: bool = False) -> None:
        settings = source.settings
        if settings.rotations == "free" and not continuous:
            raise ValueError(
                'rotations="free" needs continuous actions. Use ShapeAssemblyContinuous-v0, or '
                "--continuous, or give a number of rotations."
            )
        self.source, self.continuous = source, continuous
        self.rules = rules.Rules(
            int(settings.resolution),
            source.rotations,
            source.flips,
            settings.reward_type == "sparse",
            float(settings.success_iou),
            settings.obs_type == "pixels",
        )
        self.action_sizes = action_sizes(
            source.num_fragments, settings.resolution, source.orientations
        )
        self.continuous_size = continuous_size(source.num_fragments, source.rotations, source.flips)
        self.boards = _new_boards(source, count)
        self.draws = np.zeros((count, source.draw_size))
        self.counts = np.full(count, source.num_fragments)
        self.ranges: list[Counts] = [counts_of(source)] * count
        self._entries: list[PuzzleEntry | None] = [None] * count
        self._canvases: list[Canvas | None] = [None] * count

    def set_counts(self, boards: Sequence[int], options: dict[str, Any] | None) -> None:
        """Keep a reset's `num_fragments` for later ones too, or drop it if there is none."""
        counts = counts_of(self.source, (options or {}).get("num_fragments"))
        for board in boards:
            self.ranges[board] = counts

    def draw(self, board: int, rng: np.random.Generator) -> None:
        """Choose the board's next puzzle. `start` must follow."""
        rng.random(out=self.draws[board])
        self.counts[board] = self.ranges[board].drawn(self.draws[board, 0])
        self._entries[board] = self._canvases[board] = None

    def start(self, chosen: Ints) -> None:
        """Begin the drawn puzzles. With a recipe, threads may share out the boards."""
        if (
            self.source.recipe is not None
            and (self.counts[chosen] == self.source.num_fragments).all()
        ):
            resetting.reset_boards(self.boards, self.rules, self.source.recipe, chosen, self.draws)
        else:
            for board in chosen.tolist():
                self.load(board, self.entry(board))

    def load(self, board: int, entry: PuzzleEntry) -> None:
        """Begin a puzzle that fits the spaces."""
        if entry is not self._entries[board]:
            self._entries[board], self._canvases[board] = entry, None
        puzzle, side = entry.puzzle, self.canvas(board).side
        shapes = kernel_shapes(puzzle, side)
        self._make_room(len(shapes.points), len(shapes.part_starts) - 1)
        boards = self.boards
        boards.points[board, : len(shapes.points)] = shapes.points
        boards.part_starts[board, : len(shapes.part_starts)] = shapes.part_starts
        boards.shape_starts[board, : len(shapes.shape_starts)] = shapes.shape_starts
        if not self.rules.pixels:
            boards.outlines[board] = 0
            for index, shape in enumerate(shapes_of(puzzle)):
                ring = (ring_of(shape) - box_centre(shape)) / side
                write_padded(ring, boards.outlines[board, index])
        rules.begin(boards, self.rules, board, len(puzzle.fragments))
        self.draws[board] = np.nan

    def checked(self, actions: ArrayLike, count: int) -> Array:
        """The actions of `count` boards, or an error that says which is outside the space."""
        if self.continuous:
            return checked_continuous(actions, self.continuous_size, count)
        return checked_actions(actions, self.action_sizes, count)

    def step(self, chosen: Ints, actions: Array) -> None:
        if self.continuous:
            source, available = self.source, self.boards.available[chosen] != 0
            placements = decode_continuous(
                actions[chosen], available, source.rotations, source.flips, source.free
            )
            rules.step(self.boards, self.rules, chosen, placements)
        else:
            play_actions(self.boards, self.rules, chosen, actions)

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

    def action_masks(self, index: int | slice) -> np.typing.NDArray[np.bool_]:
        """(..., sum of the action's sizes): one mask per axis, joined, of one board or several."""
        available = self.boards.available[index]
        if self.continuous:
            return available.astype(bool)
        masks = np.ones((*available.shape[:-1], sum(self.action_sizes)), bool)
        masks[..., : available.shape[-1]] = available
        return masks

    def entry(self, board: int) -> PuzzleEntry:
        entry = self._entries[board] = self._entries[board] or self.source.entry_for(
            self.draws[board], int(self.counts[board])
        )
        return entry

    def canvas(self, board: int) -> Canvas:
        canvas = self._canvases[board] = self._canvases[board] or self._new_canvas(board)
        return canvas

    def assembly(self, board: int) -> Assembly:
        canvas = self.canvas(board)
        poses: list[Pose | None] = [None] * len(canvas.puzzle.fragments)
        for placement in self._played(board):
            fragment = int(placement[0])
            if fragment < len(poses) and poses[fragment] is None:
                poses[fragment] = pose_of_placement(canvas, placement)
        return Assembly(canvas.puzzle, poses)

    def state(self, board: int) -> State:
        loaded = np.isnan(self.draws[board, 0])
        origin = self.entry(board) if loaded else self.draws[board].copy()
        return State(origin, self._played(board).copy(), self._scenario(), int(self.counts[board]))

    def restore(self, board: int, state: State) -> None:
        """Replay a state. That keeps states small, and costs a few microseconds a placement."""
        if not isinstance(state, State) or state._scenario != self._scenario():
            raise ValueError(
                "set_state takes what get_state gave, in an environment with the same arguments."
            )
        chosen = np.array([board])
        if isinstance(state._origin, PuzzleEntry):
            self.load(board, state._origin)
        else:
            count = state._count or self.source.num_fragments
            if count != self.counts[board] or not np.array_equal(self.draws[board], state._origin):
                self.draws[board], self.counts[board] = state._origin, count
                self._entries[board] = self._canvases[board] = None
            self.start(chosen)
        repeated = chosen.repeat(len(state._placements))
        rules.step(self.boards, self.rules, repeated, state._placements)

    def _new_canvas(self, board: int) -> Canvas:
        source = self.source
        square = (self.entry(board).puzzle, source.resolution, source.rotations, source.flips)
        if self.continuous:
            return ContinuousCanvas(*square, free=source.free, slots=source.num_fragments)
        return Canvas(*square)

    def _scenario(self) -> str:
        """What must agree for a replay to give the same episode."""
        recipe = self.source.recipe
        cutting = recipe and (recipe.targets.tobytes().hex(), recipe.mondrian, recipe.missing)
        vertices = self.boards.outlines.shape
        return str((self.action_sizes, self.rules[:3], vertices[1:], cutting))

    def _played(self, board: int) -> Floats:
        steps = self.boards.tally[board]["steps"]
        return self.boards.history[board, :steps]

    def _make_room(self, points: int, parts: int) -> None:
        needed = {"points": points, "laid": points, "part_starts": parts + 1, "part_boxes": parts}
        for name, length in needed.items():
            array = getattr(self.boards, name)
            if array.shape[1] < length:
                padding = [(0, 0), (0, 2 * length - array.shape[1])] + [(0, 0)] * (array.ndim - 2)
                self.boards = self.boards._replace(**{name: np.pad(array, padding)})


def _new_boards(source: PuzzleSource, count: int) -> rules.Boards:
    fragments, shapes = source.num_fragments, source.num_fragments + 1
    pixels = source.settings.obs_type == "pixels"
    side, vertices = (source.settings.resolution, 0) if pixels else (0, source.max_vertices)
    size = shapes * (side * side + vertices * 8)
    if size > MAX_OBSERVATION_BYTES or size * count > MAX_BATCH_BYTES:
        raise ValueError(
            f"Observations would take {size * count / 2**20:,.0f} MiB a step; the limit is "
            f"{MAX_OBSERVATION_BYTES // 2**20} MiB for one environment and "
            f"{MAX_BATCH_BYTES // 2**20:,} MiB for a batch. "
            "Lower the resolution, or the number of fragments or environments."
        )
    points = shapes * source.max_vertices if source.recipe else 0
    return rules.Boards(
        points=np.zeros((count, points, 2)),
        laid=np.zeros((count, points, 2)),
        part_starts=np.zeros((count, shapes + 1), np.int64),
        shape_starts=np.zeros((count, shapes + 1), np.int64),
        shape_boxes=np.zeros((count, shapes, 4)),
        part_boxes=np.zeros((count, shapes, 4)),
        placed=np.zeros((count, shapes), bool),
        history=np.zeros((count, 2 * fragments, rules.PLACEMENT_FIELDS)),
        tally=np.zeros(count, rules.TALLY),
        available=np.zeros((count, fragments), np.int8),
        pictures=np.zeros((count, shapes, side, side), np.uint8),
        outlines=np.zeros((count, shapes, vertices, 2), np.float32),
        poses=np.zeros((count, fragments, 0 if pixels else 5), np.float32),
    )
