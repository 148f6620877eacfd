"""Batches of solved puzzles, for supervised learning. docs/data.md lists their arrays."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .arrays import Array, Floats, Ints
from .canvas import Canvas, pose_of_placement
from .checks import check_count
from .episodes.batch import Episodes
from .episodes.source import PuzzleSource, counts_of, given_index, ring_puzzle
from .episodes.stocking import POSE_FIELDS, check_observation_size
from .generation.compiled.labelling import write_example
from .generation.compiled.outlines import Rings
from .generation.compiled.scrambling import RingPuzzle, write_outlines
from .geometry import box_centre, ring_of
from .puzzle import Pose, Puzzle, shapes_of
from .scores.contacts import ring_neighbours

Batch = dict[str, Array]
# The digits of a draw's last uniform after so many bits say how far the teacher has played.
_USED_BITS = 24
_NO_RINGS = Rings(np.empty((0, 2)), np.zeros(1, np.int64))


class PuzzleData:
    """A sequence of `batches` dicts of arrays, each of `batch_size` puzzles with their solutions.

    The other keywords are the environment's, but `obs_type` defaults to "vertices". The puzzles are
    those that the environment plays after `reset(seed=seed)`, in the same order. A batch is made
    when it is asked for, from its index alone, so `DataLoader(data, batch_size=None)` can share
    the work among any number of workers.
    """

    def __init__(
        self, batch_size: int = 256, batches: int = 1000, seed: int = 0, **arguments: Any
    ) -> None:
        self.batch_size = check_count("batch_size", batch_size, 1)
        self.batches = check_count("batches", batches, 1)
        self.seed = check_count("seed", seed, 0)
        self.source = source = PuzzleSource(**{"obs_type": "vertices", **arguments})
        self._given: dict[int, RingPuzzle] = {}
        self._episodes = None
        if source.settings.obs_type == "vertices":
            slots = source.num_fragments
            check_observation_size((slots + 1) * (9 * source.max_vertices + slots), batch_size)
        elif source.settings.rotations == "free":
            raise ValueError(
                'The teacher acts on pixels, so give a number of rotations, not "free".'
            )
        else:
            self._episodes = Episodes(source, self.batch_size)

    def __len__(self) -> int:
        return self.batches

    def __iter__(self) -> Iterator[Batch]:
        return map(self.__getitem__, range(self.batches))

    def __getitem__(self, index: int) -> Batch:
        index = range(self.batches)[index]
        draws = self._stream(index).random((self.batch_size, self.source.draw_size))
        if self._episodes is None:
            return self._vertex_batch(draws)
        return self._pixel_batch(self._episodes, draws, self._stream(index))

    def inputs(self, puzzle: Puzzle) -> Batch:
        """Any puzzle that fits, as a batch of one in vertices, without `poses` and `neighbours`."""
        if self._episodes is not None:
            raise ValueError('inputs needs obs_type="vertices". For pictures, use the environment.')
        self.source.chosen({"puzzle": puzzle})
        outlines, sizes = self._blank_outlines(1)
        rings = _rings_of(self._canvas(puzzle))
        write_outlines(rings, outlines[0])
        sizes[0, : len(rings.starts) - 1] = np.diff(rings.starts)
        return _with_masks(outlines, sizes)

    def poses(self, puzzle: Puzzle, rows: ArrayLike) -> list[Pose]:
        """The poses, in the puzzle's units, that (N, 5) rows like a batch's `poses` stand for.

        The cosine and sine may have any length. The angle is rounded to one that the puzzle allows,
        and a flip above 0.5 mirrors if it allows that. Rows past the last fragment are ignored.
        """
        table, count = np.asarray(rows, float), len(puzzle.fragments)
        if table.shape[1:] != (POSE_FIELDS,) or len(table) < count or not np.isfinite(table).all():
            raise ValueError(
                f"Give a row of {POSE_FIELDS} finite numbers for each of the {count} fragments; "
                f"these have the shape {table.shape}."
            )
        canvas, poses = self._canvas(puzzle), []
        for fragment, (x, y, cos, sin, flip) in enumerate(table[:count]):
            angle = math.degrees(math.atan2(sin, cos))
            if puzzle.rotations != "free":
                angle = round(angle / 360 * puzzle.rotations) * 360 / puzzle.rotations
            placement = [fragment, x, y, angle % 360, puzzle.flips and flip > 0.5]
            poses.append(pose_of_placement(canvas, np.array(placement)))
        return poses

    def _stream(self, index: int) -> np.random.Generator:
        rng = self.source.seeded(self.seed)
        skipped = index * self.batch_size * self.source.draw_size
        rng.bit_generator.advance(skipped)  # type: ignore[attr-defined]
        return rng

    def _vertex_batch(self, draws: Floats) -> Batch:
        slots = self.source.num_fragments
        outlines, sizes = self._blank_outlines(len(draws))
        poses = np.zeros((len(draws), slots, POSE_FIELDS), np.float32)
        neighbours = np.zeros((len(draws), slots, slots), bool)
        for i, draw in enumerate(draws):
            placed = write_example(self._rings(draw), outlines[i], sizes[i], poses[i])
            count = len(placed.starts) - 1
            neighbours[i, :count, :count] = ring_neighbours(*placed)
        return {**_with_masks(outlines, sizes), "poses": poses, "neighbours": neighbours}

    def _pixel_batch(self, episodes: Episodes, draws: Floats, rng: np.random.Generator) -> Batch:
        """Each episode stops at a random step. The teacher places the largest fragment first."""
        source, boards = self.source, np.arange(len(draws))
        placements = np.zeros((len(draws), source.num_fragments, 4))
        for board, draw in enumerate(draws):
            episodes.restart_from(board, rng)
            own = self._rings(draw).placements
            placements[board, : len(own)] = own
        views, actions = episodes.views(slice(None)), self._nearest_actions(placements)
        present = views["available"] != 0
        actions = actions[..., : episodes.action_length] * present[..., None]
        inked = np.array([[np.count_nonzero(each) for each in row] for row in views["fragments"]])
        order = np.argsort(np.where(present, -inked, 1), axis=1, kind="stable")
        played = (draws[:, -1] * 2**_USED_BITS % 1 * present.sum(1)).astype(int)
        for step in range(played.max()):
            episodes.step_only(actions[boards, order[:, step]], step < played)
        obs = episodes.observation(slice(None))
        return {**obs, "action": actions[boards, order[boards, played]], "actions": actions}

    def _nearest_actions(self, placements: Floats) -> Ints:
        x, y, degrees, flip = np.moveaxis(placements, -1, 0)
        side, rotations = self.source.resolution, self.source.rotations
        row, column = np.rint([(0.5 - y) * side, (0.5 + x) * side]).clip(0, side - 1)
        orientation = np.rint(degrees / 360 * rotations) % rotations + rotations * flip
        fragment = np.broadcast_to(np.arange(x.shape[1]), x.shape)
        return np.stack([fragment, row, column, orientation], axis=-1).astype(np.int64)

    def _rings(self, draw: Floats) -> RingPuzzle:
        index = given_index(self.source, draw)
        if index is None:
            count = counts_of(self.source).drawn(draw[0])
            return ring_puzzle(self.source, draw, count) or self._rings_from_polygons(draw)
        if index not in self._given:
            self._given[index] = self._rings_from_polygons(draw)
        return self._given[index]

    def _rings_from_polygons(self, draw: Floats) -> RingPuzzle:
        entry = self.source.entry_for(draw)
        canvas, solution = self._canvas(entry.puzzle), entry.solution
        if solution is None or None in solution.poses:
            raise ValueError(
                f"The puzzle {entry.puzzle.name or given_index(self.source, draw)!r} has no whole "
                "solution to learn from. Give solved assemblies, or a file that holds solutions."
            )
        placements = [
            (*(box_centre(shape) - canvas.centre) / canvas.side, pose.angle % 360, pose.flip)
            for shape, pose in zip(solution.placed, solution.poses, strict=True)
            if shape and pose
        ]
        rings = _rings_of(canvas) if self._episodes is None else _NO_RINGS
        return RingPuzzle(rings, np.array(placements))

    def _blank_outlines(self, count: int) -> tuple[Array, Ints]:
        shapes = (count, self.source.num_fragments + 1)
        return np.zeros((*shapes, self.source.max_vertices, 2), np.float32), np.zeros(shapes, int)

    def _canvas(self, puzzle: Puzzle) -> Canvas:
        return Canvas(puzzle, self.source.resolution, self.source.rotations, self.source.flips)


def _rings_of(canvas: Canvas) -> Rings:
    rings = [(ring_of(each) - box_centre(each)) / canvas.side for each in shapes_of(canvas.puzzle)]
    return Rings(np.concatenate(rings), np.cumsum([0, *map(len, rings)]))


def _with_masks(outlines: Array, sizes: Ints) -> Batch:
    masks = np.arange(outlines.shape[2]) < sizes[..., None]
    return {
        "vertices": outlines[:, 1:].copy(),
        "vertex_mask": masks[:, 1:].copy(),
        "fragment_mask": sizes[:, 1:] > 0,
        "target": outlines[:, 0].copy(),
        "target_mask": masks[:, 0].copy(),
    }
