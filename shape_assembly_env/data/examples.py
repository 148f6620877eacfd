"""Training examples: a puzzle's centred rings, in a unit that does not reveal the solution."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import shapely

from ..episodes.loading import centred_faces, centred_rings, placements_on
from ..episodes.source import PuzzleSource, canvas_for, given_index
from ..face import Face
from ..generation.generator import PuzzleGenerator
from ..internal.arrays import Floats, Ints
from ..puzzle import Assembly, Puzzle, shapes_of
from ..tracing import traced_puzzle
from .labels import ring_areas


class Example(NamedTuple):
    points: Floats  # (P, 2) the target's ring, which is empty if it is hidden, then each fragment's
    starts: Ints  # (N + 2,) into points
    placements: Floats | None  # (N, 4) as in a `RingPuzzle`, if the solution is known
    faces: Sequence[Face]  # of the rings, if they have any


class Examples:
    """Makes a source's examples. Generated faces are slow, so only `with_faces` renders them."""

    def __init__(
        self, source: PuzzleSource, no_outline: bool, traced: bool, with_faces: bool
    ) -> None:
        self._source, self._no_outline, self._traced = source, no_outline, traced
        self._with_faces = with_faces
        self._given: dict[int, Example] = {}

    def of_draw(self, draw: Floats) -> Example:
        if self._source.generator:
            example = self._from_rings(self._source.generator, draw) or self._from_polygons(draw)
        elif (index := given_index(self._source, draw)) in self._given:
            example = self._given[index]
        else:
            example = self._given[index] = self._from_polygons(draw)
        return _without_target(example) if self._no_outline else example

    def of_puzzle(self, puzzle: Puzzle) -> Example:
        (_, unit), shown = self.frame(puzzle), self._shown(puzzle)
        return Example(*centred_rings(shown, unit), None, centred_faces(shown, unit))

    def frame(self, puzzle: Puzzle) -> tuple[Floats, float]:
        """An example's origin and unit. With the target hidden, the fragments give the unit."""
        if self._no_outline:
            return np.zeros(2), math.sqrt(shapely.area(puzzle.fragments).sum())
        if puzzle.target is None:
            raise ValueError("This puzzle has no target. Make the data with hide_outline=True.")
        canvas = canvas_for(self._source, puzzle)
        return canvas.centre, canvas.side

    def _from_rings(self, generator: PuzzleGenerator, draw: Floats) -> Example | None:
        count = generator.counts.drawn(draw[0])
        puzzle = None if self._traced else generator.ring_puzzle(draw, count)
        if puzzle is None:
            return None
        faces = puzzle.print_faces() if self._with_faces and puzzle.print_faces else []
        return Example(*puzzle.rings, puzzle.placements, faces)

    def _from_polygons(self, draw: Floats) -> Example:
        entry = self._source.entry_for(draw)
        puzzle, solution = entry.puzzle, entry.solution
        if solution is None or None in solution.poses:
            raise ValueError(
                f"The puzzle {puzzle.name or given_index(self._source, draw)!r} has no whole "
                "solution to learn from. Give solved assemblies, or a file that holds solutions."
            )
        if self._traced:
            puzzle = self._shown(traced_puzzle(canvas_for(self._source, puzzle)))
            solution = Assembly(puzzle, solution.poses)
        canvas = canvas_for(self._source, puzzle)
        unit, placements = canvas.side, placements_on(canvas, solution)
        if self._source.settings.obs_type != "vertices":  # Its shapes may be no rings.
            return Example(np.empty((0, 2)), np.zeros(1, np.int64), placements, [])
        return Example(*centred_rings(puzzle, unit), placements, centred_faces(puzzle, unit))

    def _shown(self, puzzle: Puzzle) -> Puzzle:
        """The puzzle as the conditions show it. One that does not fit the batches is an error."""
        if self._traced:  # A crack that is narrower than a pixel can close round a hole.
            shapes = list(map(shapely.Polygon, shapely.get_exterior_ring(shapes_of(puzzle))))
            puzzle = replace(puzzle, target=shapes[0], fragments=shapes[1:])
        # The source checks a puzzle for an environment, which needs some target.
        checked = replace(puzzle, target=puzzle.fragments[0]) if self._no_outline else puzzle
        self._source.chosen({"puzzle": checked})
        return replace(puzzle, target=None) if self._no_outline else puzzle


def _without_target(example: Example) -> Example:
    points, starts, placements, faces = example
    unit = math.sqrt(ring_areas(points, starts[1:]).sum())
    return Example(
        points[starts[1] :] / unit,
        np.maximum(starts - starts[1], 0),
        None if placements is None else placements / (unit, unit, 1, 1),
        [Face(face.image, face.transform * (unit, unit, 1)) for face in faces],
    )
