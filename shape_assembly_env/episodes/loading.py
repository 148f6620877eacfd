"""Loading puzzles onto a batch's boards, with shapely only where the kernels cannot do it."""

from collections.abc import Callable, Sequence
from copy import copy
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import shapely

from ..canvas import Canvas
from ..continuous_canvas import ContinuousCanvas
from ..face import Face
from ..generation.compiled.loading import write_outlines, write_shapes
from ..generation.compiled.outlines import Rings
from ..generation.generator import PuzzleGenerator
from ..geometry import box_centre, ring_of
from ..internal.arrays import Array, Floats, Record
from ..kernels.boards import new_boards, with_capacity
from ..kernels.colours import Faces, mark_inside, white_faces
from ..kernels.commands import BEGIN, CUT
from ..kernels.shapes import Parts
from ..puzzle import Assembly, Puzzle, Rotations, kernel_shapes
from ..puzzle_set import PuzzleEntry
from ..scores.in_place import InPlaceReward
from .settings import check_observation_size
from .source import PuzzleSource, given_index


class _Packed(NamedTuple):
    """A puzzle as the kernels take it."""

    shapes: Parts
    outlines: Array  # (N + 1, V, 2) float32
    faces: Faces | None
    reward: InPlaceReward | None


@dataclass
class _Polygons:
    """A puzzle as shapely polygons, and what is derived from them on first use."""

    entry: PuzzleEntry
    canvas: Canvas | None = None
    packed: _Packed | None = None


class Loader:
    """Loads each board's puzzle from its draw, and builds shapely polygons only on request.

    Faces and `rewards` are built only if the observation or the reward needs them. `spec` is set if
    the step kernel can cut the puzzles by itself.
    """

    def __init__(self, source: PuzzleSource, count: int, continuous: bool) -> None:
        self._source, self._continuous = source, continuous
        self._needs_solution = source.settings.reward_type == "in_place"
        self._needs_faces = self._needs_solution or source.settings.obs_type == "colour"
        self.spec = source.generator.spec if source.generator and not self._needs_faces else None
        shapes, obs_type = source.num_fragments + 1, source.settings.obs_type
        side = 0 if obs_type == "vertices" else source.resolution
        vertices = 0 if side else source.max_vertices
        channels = 3 if obs_type == "colour" else 1
        check_observation_size(shapes * (channels * side * side + vertices * 8), count)
        points = shapes * self.spec.targets.shape[1] if self.spec else 0
        self.boards = new_boards(count, source.num_fragments, points, side, vertices)
        self.draws = np.zeros((count, source.draw_size))
        self._faces: list[Faces | Callable[[], list[Face]] | None] = [None] * count
        self.rewards: list[InPlaceReward | None] = [None] * count
        self._polygons: dict[int, tuple[int, _Polygons]] = {}  # by board, with its stats["serial"]
        self._given: dict[int, _Packed] = {}
        if self._needs_solution and source.given:
            self.check(source.given.entry(0))  # The others are checked when they are drawn.

    def check(self, entry: PuzzleEntry) -> None:
        if self._needs_solution and not (entry.solution and any(entry.solution.poses)):
            name = f"the puzzle {entry.puzzle.name!r}" if entry.puzzle.name else "this puzzle"
            raise ValueError(
                f'reward_type="in_place" needs the solution, and {name} has none. Give solved '
                "assemblies, or a file that holds solutions."
            )

    def unload(self, board: int) -> Record:
        """Mark the board as empty, so that kernels skip it, and return its stats."""
        stats = self.boards.stats[board]
        stats["loaded"], stats["recorded"] = False, 0
        stats["serial"] += 1
        return stats

    def load_entry(self, boards: Sequence[int], entry: PuzzleEntry) -> None:
        _, known = self._polygons.get(boards[0], (0, None))
        if known is None or known.entry is not entry:
            known = _Polygons(entry)
        for board in boards:
            self._polygons[board] = self.unload(board)["serial"], known
            self.draws[board] = np.nan  # With no draw, a snapshot stores the polygons.
            self._unpack(self._packed(board), board)

    def load_drawn(self, board: int) -> int:
        """Put the puzzle of its draw on an unloaded board. Return the command that begins it."""
        if self.spec:
            return CUT
        if (generator := self._source.generator) is None:
            index = given_index(self._source, self.draws[board])
            if index not in self._given:
                self._given[index] = self._packed(board)
            self._unpack(self._given[index], board)
        elif not self._load_rings(generator, board):
            self._unpack(self._packed(board), board)
        return BEGIN

    def shapes(self, board: int) -> Parts:
        boards = self.boards
        return Parts(boards.points[board], boards.part_starts[board], boards.shape_starts[board])

    def faces(self, board: int) -> Faces:
        """The board's faces. Generated ones are rendered here, so that threads share the work."""
        faces = self._faces[board]
        if callable(faces):
            faces = self._faces[board] = _packed_faces(faces(), self.shapes(board))
        return faces or white_faces(0)

    def entry(self, board: int) -> PuzzleEntry:
        return self._polygons_on(board).entry

    def canvas(self, board: int) -> Canvas:
        known, source = self._polygons_on(board), self._source
        if known.canvas is None:
            square = (known.entry.puzzle, source.resolution, source.rotations, source.flips)
            if self._continuous:
                slots = source.num_fragments
                known.canvas = ContinuousCanvas(*square, free=source.free, slots=slots)
            else:
                known.canvas = Canvas(*square)
        return known.canvas

    def _load_rings(self, generator: PuzzleGenerator, board: int) -> bool:
        """Generate and load the puzzle with kernels alone. False if they cannot make it."""
        source, draw, stats = self._source, self.draws[board], self.boards.stats
        puzzle = generator.ring_puzzle(draw, int(stats["cut_into"][board]))
        if puzzle is None:
            return False
        points = len(puzzle.rings.points)
        boards = self.boards = with_capacity(self.boards, 3 * points, points)
        stats["fragments"][board] = len(puzzle.placements)
        if not write_shapes(puzzle.rings, self.shapes(board), boards.outlines[board]):
            return False
        self._faces[board] = puzzle.print_faces if self._needs_faces else None
        if callable(source.settings.picture):  # The user's function may not be thread-safe.
            self.faces(board)
        if self._needs_solution:
            target: Any = shapely.polygons(puzzle.rings.points[: puzzle.rings.starts[1]])
            turns: Rotations = "free" if source.free else source.rotations
            self.rewards[board] = InPlaceReward(target, puzzle.placements, turns, source.flips)
        return True

    def _packed(self, board: int) -> _Packed:
        known, canvas = self._polygons_on(board), self.canvas(board)
        if known.packed is None:
            self.check(known.entry)
            puzzle, solution = known.entry.puzzle, known.entry.solution
            centre, side = canvas.centre, canvas.side
            outlines = np.zeros_like(self.boards.outlines[0])
            if outlines.size:
                write_outlines(*centred_rings(puzzle, side), outlines)
            shapes, faces, reward = kernel_shapes(puzzle, side), None, None
            if self._needs_faces and puzzle.faces:
                faces = _packed_faces(centred_faces(puzzle, side), shapes)
            if self._needs_solution and solution:
                target = shapely.transform(canvas.target, lambda xy: (xy - centre) / side)
                places = placements_on(canvas, solution)
                reward = InPlaceReward(target, places, puzzle.rotations, puzzle.flips)
            known.packed = _Packed(shapes, outlines, faces, reward)
        return known.packed

    def _unpack(self, puzzle: _Packed, board: int) -> None:
        (points, part_starts, shape_starts), reward = puzzle.shapes, puzzle.reward
        boards = self.boards = with_capacity(self.boards, len(points), len(part_starts) - 1)
        boards.points[board, : len(points)] = points
        boards.part_starts[board, : len(part_starts)] = part_starts
        boards.shape_starts[board, : len(shape_starts)] = shape_starts
        boards.outlines[board] = puzzle.outlines
        boards.stats["fragments"][board] = len(shape_starts) - 2
        self._faces[board] = puzzle.faces
        self.rewards[board] = copy(reward)

    def _polygons_on(self, board: int) -> _Polygons:
        stats = self.boards.stats[board]
        if board not in self._polygons or self._polygons[board][0] != stats["serial"]:
            entry = self._source.entry_for(self.draws[board], int(stats["cut_into"]))
            self._polygons[board] = stats["serial"], _Polygons(entry)
        return self._polygons[board][1]


def _packed_faces(faces: Sequence[Face], shapes: Parts) -> Faces:
    pixels = np.concatenate([face.image.reshape(-1, 3) for face in faces])
    starts = np.cumsum([0, *(face.image.size // 3 for face in faces)])
    widths = np.array([face.image.shape[1] for face in faces])
    transforms = np.array([face.transform for face in faces])
    packed = Faces(pixels, np.zeros(len(pixels), bool), starts, widths, transforms)
    mark_inside(packed, shapes)
    return packed


def centred_rings(puzzle: Puzzle, unit: float) -> Rings:
    """The shapes as a `RingPuzzle` has them, in `unit`. A missing target is an empty ring."""
    shapes = [puzzle.target, *puzzle.fragments]
    rings = [ring_of(each) - box_centre(each) if each else np.empty((0, 2)) for each in shapes]
    return Rings(np.concatenate(rings) / unit, np.cumsum([0, *map(len, rings)]))


def centred_faces(puzzle: Puzzle, unit: float) -> list[Face]:
    """The puzzle's faces, if it has any, in the coordinates of `centred_rings`."""
    return [
        Face(face.image, face.transform @ [[unit, 0, x], [0, unit, y], [0, 0, 1]])
        for face, (x, y) in zip(puzzle.faces or (), map(box_centre, puzzle.fragments), strict=False)
    ]


def placements_on(canvas: Canvas, solution: Assembly) -> Floats:
    """The solution as (N, 4) rows of x, y, degrees and flip; NaN for a fragment with no place."""
    rows = np.full((len(solution.poses), 4), np.nan)
    for row, shape, pose in zip(rows, solution.placed, solution.poses, strict=True):
        if shape and pose:
            row[:] = *(box_centre(shape) - canvas.centre) / canvas.side, pose.angle % 360, pose.flip
    return rows
