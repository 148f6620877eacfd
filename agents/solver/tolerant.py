"""A beam search for pieces that fit only roughly, or of which some are lost.

It fills corners as the exact search does, but measures how much outline touches, on a grid of
distances, instead of asking for equal edges.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import shapely

from shape_assembly_env.arrays import Floats, Ints
from shape_assembly_env.geometry import Shape, longer_side

from .fields import Field, corners_of, field_of, points_along, remove
from .fitting import Probes, fits_at, fits_in_corners
from .problem import Layout, Problem, segments_of

# Lengths, in sizes of a typical piece.
_CELL = 1 / 45
_MARGIN = 0.15
_WALL_SPACING = 0.025
_SAME_PLACE = 0.12

_MOST_CELLS = 700
_CORNERS = 20
_CHILDREN = 12
_FINALISTS = 4
_MEMORY = 300 * 2**20
# Any piece touches something. This share of its outline is what it must beat to count as progress.
_PAR = 0.15


class _Position(NamedTuple):
    free: Field
    layout: Layout
    walls: tuple[Floats, ...]
    score: float
    key: int


class TolerantSearch:
    """Prepares its grids once, for many runs. It sees corners from `radius` piece sizes away."""

    def __init__(self, problem: Problem, radius: float) -> None:
        self._problem = problem
        self._size = math.sqrt(problem.area / len(problem.pieces))
        self._radius = radius * self._size
        self._cell = max(_CELL * self._size, longer_side(problem.target) / _MOST_CELLS)
        self._fields: list[Field] = []
        self._walls: list[Floats] = []
        self._probes: Probes | None = None
        self.layouts: list[Layout] = []  # the last run's best; with pieces unplaced until it ends

    def steps(self, width: int, tolerance: float, opening: int) -> Iterator[int]:
        """One run. `tolerance` is in piece sizes, and `opening` chooses the first corner."""
        if self._probes is None:
            yield from self._prepare()
        assert self._probes is not None
        probes = self._probes._replace(tolerance=tolerance * self._size)
        free, walls = self._described(self._problem.target)
        width = max(1, min(width, _MEMORY // (2 * free.values.nbytes)))
        beam = [_Position(free, self._problem.empty_layout(), (walls,), 0.0, 0)]
        for placed in range(len(self._problem.pieces)):
            children = []
            for position in beam:
                fits = self._fits(probes, position, None if placed else opening)
                children += [(position.score + fit[4], position, fit) for fit in fits]
                yield 1
            children.sort(key=lambda child: -child[0])
            beam, seen = [], set()
            for _, position, fit in children:
                key = position.key + self._key(fit)
                if key not in seen and len(beam) < width:
                    seen.add(key)
                    beam.append(self._after(position, fit, key))
                    yield 0
            self.layouts = [position.layout for position in beam[: min(_FINALISTS, 1 + width // 4)]]

    def _prepare(self) -> Iterator[int]:
        problem, corners, points = self._problem, [], []
        outlines = problem.outlines()
        lengths, areas = shapely.length(outlines), shapely.area(outlines)
        count = int(np.clip(np.median(lengths) / self._size * 13, 48, 128))
        spread = (np.arange(count) * 0.618034 % 1).argsort().argsort()
        self._fields, self._walls = [], []
        for outline in outlines:
            field, walls = self._described(outline)
            self._fields.append(field)
            self._walls.append(walls)
            corners.append(corners_of(field, walls, self._radius, 12))
            points.append(points_along(segments_of(outline), count)[spread])
            yield 0
        self._probes = Probes(
            np.array(points),
            lengths,
            np.clip(0.5 * areas / lengths, self._cell / 2, 0.06 * self._size),
            np.concatenate(corners),
            np.arange(len(outlines)).repeat([len(each) for each in corners]),
            problem.step,
            self._size,
            0.0,
        )

    def _described(self, shape: Shape) -> tuple[Field, Floats]:
        """Its field, and (P, 2) points on its outline, the vertices among them."""
        segments = segments_of(shapely.simplify(shape, self._cell / 10))
        count = 8 + int(shape.length / max(_WALL_SPACING * self._size, self._cell))
        walls = np.concatenate([segments[:, :2], points_along(segments, count)[:, :2]])
        return field_of(segments, self._cell, _MARGIN * self._size), walls

    def _fits(self, probes: Probes, position: _Position, opening: int | None) -> list[Floats]:
        """The position's best few distinct placements."""
        free, loose = position.free, np.isnan(position.layout[:, 0]).repeat(self._problem.sides)
        # Beside what is placed, more of a fit is evidence than in the target's far corners.
        walls = np.concatenate(position.walls[1:] or position.walls)
        corners = corners_of(free, walls, self._radius, _CORNERS)
        if len(corners) < 2:
            corners = corners_of(free, np.concatenate(position.walls), self._radius, _CORNERS)
        if opening is not None and len(corners):
            # A symmetric target's other corners would fill the beam with copies.
            corners = corners[[opening % len(corners)]]
        fits = fits_in_corners(probes, free, corners, loose)
        fits[:, 4] -= _PAR * probes.lengths[fits[:, 0].astype(int)]
        if not len(fits) or (opening is None and fits[:, 4].max() < 0):
            central = self._central_fits(probes, free, np.flatnonzero(loose))
            central[:, 4] -= _PAR * probes.lengths[central[:, 0].astype(int)]
            fits = np.concatenate([fits, central])
        best: dict[int, Floats] = {}
        for fit in fits[np.argsort(-fits[:, 4])]:
            best.setdefault(self._key(fit), fit)
            if len(best) == _CHILDREN * (1 if opening is None else 8):
                break
        return list(best.values())

    def _central_fits(self, probes: Probes, free: Field, outlines: Ints) -> Floats:
        """For gaps with no corners: the middle of the widest, in a dozen turns."""
        row, column = np.unravel_index(free.values.argmax(), free.values.shape)
        turns = np.arange(12) * math.pi / 6
        if probes.step:
            turns = np.unique(np.rint(turns / probes.step)) * probes.step
        x, y = free.left + column * free.cell, free.bottom + row * free.cell
        return fits_at(probes, free, x, y, outlines, turns)

    def _after(self, position: _Position, fit: Floats, key: int) -> _Position:
        outline, (x, y, turn, score) = int(fit[0]), fit[1:]
        free, layout = (
            position.free._replace(values=position.free.values.copy()),
            position.layout.copy(),
        )
        remove(free, self._fields[outline], x, y, turn)
        piece, flip = divmod(outline, self._problem.sides)
        layout[piece] = x, y, turn, flip
        cos, sin = math.cos(turn), math.sin(turn)
        walls = self._walls[outline] @ np.array([[cos, sin], [-sin, cos]]) + (x, y)
        return _Position(free, layout, (*position.walls, walls), position.score + score, key)

    def _key(self, fit: Floats) -> int:
        outline, x, y, turn, _ = fit.tolist()
        grid = _SAME_PLACE * self._size
        place = (outline, x // grid, y // grid, round(turn * 8 / math.pi) % 16)
        return hash(place) ** 2 % (2**61 - 1)  # Squared, or sums of hashes would collide.
