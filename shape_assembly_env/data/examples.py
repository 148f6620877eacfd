"""A puzzle as a network is shown it: centred rings, in a unit that the network can know."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import shapely

from ..arrays import Floats, Ints
from ..canvas import Canvas
from ..episodes.source import PuzzleSource, counts_of, given_index, ring_faces, ring_puzzle
from ..face import Face
from ..geometry import box_centre, ring_of
from ..puzzle import Assembly, Puzzle, shapes_of
from ..tracing import traced_puzzle
from .labelling import ring_areas


class Frame(NamedTuple):
    """Where an example's origin lies in its puzzle, and how long its unit is there."""

    centre: Floats
    unit: float


class Example(NamedTuple):
    points: Floats  # (P, 2) the target's ring, which is empty if it is hidden, then each fragment's
    starts: Ints  # (N + 2,) into points
    placements: Floats | None  # (N, 4) as in a `RingPuzzle`, if the solution is known
    faces: Sequence[Face] | None  # of the rings


class Examples:
    """Those of one source. Generated faces take time, so they are made only if `printed`."""

    def __init__(self, source: PuzzleSource, hides: bool, traces: bool, printed: bool) -> None:
        self._source, self._hides, self._traces = source, hides, traces
        self._printed = printed and source.settings.picture is not None
        self._given: dict[int, Example] = {}

    def of_draw(self, draw: Floats) -> Example:
        index = given_index(self._source, draw)
        if index is None:
            example = self._from_rings(draw) or self._from_polygons(draw)
        elif index in self._given:
            example = self._given[index]
        else:
            example = self._given[index] = self._from_polygons(draw)
        return _without_target(example) if self._hides else example

    def of_puzzle(self, puzzle: Puzzle) -> Example:
        frame = self.frame(puzzle)
        return _example_of(self._shown(puzzle), frame, None)

    def frame(self, puzzle: Puzzle) -> Frame:
        """Where the target is hidden, not even its size is told."""
        if self._hides:
            return Frame(np.zeros(2), math.sqrt(shapely.area(puzzle.fragments).sum()))
        if puzzle.target is None:
            raise ValueError("This puzzle has no target. Make the data with hide_outline=True.")
        return self._canvas_frame(puzzle)

    def _from_rings(self, draw: Floats) -> Example | None:
        source = self._source
        rings = (
            None if self._traces else ring_puzzle(source, draw, counts_of(source).drawn(draw[0]))
        )
        if rings is None:
            return None
        faces = list(map(Face, *ring_faces(source, draw, rings))) if self._printed else None
        return Example(*rings.rings, rings.placements, faces)

    def _from_polygons(self, draw: Floats) -> Example:
        entry = self._source.entry_for(draw)
        puzzle, solution = entry.puzzle, entry.solution
        if solution is None or None in solution.poses:
            raise ValueError(
                f"The puzzle {puzzle.name or given_index(self._source, draw)!r} has no whole "
                "solution to learn from. Give solved assemblies, or a file that holds solutions."
            )
        if self._traces:
            puzzle = self._shown(traced_puzzle(self._canvas(puzzle)))
            solution = Assembly(puzzle, solution.poses)
        frame = self._canvas_frame(puzzle)
        placements = [
            (*(box_centre(shape) - frame.centre) / frame.unit, pose.angle % 360, pose.flip)
            for shape, pose in zip(solution.placed, solution.poses, strict=True)
            if shape and pose
        ]
        if self._source.settings.obs_type != "vertices":  # Its shapes may be no rings.
            return Example(np.empty((0, 2)), np.zeros(1, np.int64), np.array(placements), None)
        return _example_of(puzzle, frame, np.array(placements))

    def _shown(self, puzzle: Puzzle) -> Puzzle:
        """What the conditions leave of the puzzle, if that fits the batches."""
        if self._traces:  # A crack that is narrower than a pixel can close round a hole.
            shapes = list(map(shapely.Polygon, shapely.get_exterior_ring(shapes_of(puzzle))))
            puzzle = replace(puzzle, target=shapes[0], fragments=shapes[1:])
        # The source checks a puzzle for an environment, which needs some target.
        checked = replace(puzzle, target=puzzle.fragments[0]) if self._hides else puzzle
        self._source.chosen({"puzzle": checked})
        return replace(puzzle, target=None) if self._hides else puzzle

    def _canvas_frame(self, puzzle: Puzzle) -> Frame:
        canvas = self._canvas(puzzle)
        return Frame(canvas.centre, canvas.side)

    def _canvas(self, puzzle: Puzzle) -> Canvas:
        return Canvas(puzzle, self._source.resolution, self._source.rotations, self._source.flips)


def _example_of(puzzle: Puzzle, frame: Frame, placements: Floats | None) -> Example:
    shapes = [puzzle.target, *puzzle.fragments]
    rings = [ring_of(each) - box_centre(each) if each else np.empty((0, 2)) for each in shapes]
    faces = puzzle.faces and [
        _reframed(face, Frame(box_centre(fragment), frame.unit))
        for face, fragment in zip(puzzle.faces, puzzle.fragments, strict=True)
    ]
    points, starts = np.concatenate(rings) / frame.unit, np.cumsum([0, *map(len, rings)])
    return Example(points, starts, placements, faces)


def _without_target(example: Example) -> Example:
    points, starts, placements, faces = example
    unit = math.sqrt(ring_areas(points, starts[1:]).sum())
    return Example(
        points[starts[1] :] / unit,
        np.maximum(starts - starts[1], 0),
        None if placements is None else placements / (unit, unit, 1, 1),
        faces and [_reframed(face, Frame(np.zeros(2), unit)) for face in faces],
    )


def _reframed(face: Face, frame: Frame) -> Face:
    (x, y), unit = frame
    return Face(face.image, face.transform @ [[unit, 0, x], [0, unit, y], [0, 0, 1]])
