"""What the solver returns, and how long it may take."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import shapely

from .geometry import Shape, edges_of
from .internal.wording import counted, listed
from .puzzle import Assembly, Puzzle

EXACT_IOU = 0.999
"""The IoU from which an answer fills its target."""
SURE_CONFIDENCE = 0.9
"""The confidence from which a seam is sure. Below it, a seam is shown as doubtful."""

# Seconds: for a small puzzle with a target, and for each 1,000 fragments of any other.
_SHORT_LIMIT = 10.0
_LONG_LIMIT = 60.0
_MANY_FRAGMENTS = 100
_MOST_DESCRIBED = 3  # grids
# Lengths and areas count as equal if they agree to this share.
_ALIKE = 1e-5
# The corners of tiles, tangrams and polyominoes are all multiples of this angle.
_STANDARD_ANGLE = np.radians(15)
# A file's rounding, in radians or as a share of a length.
_ROUNDING = 1e-3


class Seam(NamedTuple):
    """Two fragments that lie side by side, and a confidence from 0 to 1 that they belong so."""

    fragments: tuple[int, int]
    confidence: float


@dataclass(frozen=True)
class Grid:
    """A group of a jigsaw's pieces or of tiles, as it lies in an answer.

    `cells[row][column]` is a fragment or `None`, with row 0 at the top. `is_closed` says that
    border pieces run along all four edges, so that the group is the whole of its puzzle. It is
    `None` for pieces that show no border, such as tiles. `str` describes it in a sentence.
    """

    cells: tuple[tuple[int | None, ...], ...]
    is_closed: bool | None

    @property
    def rows(self) -> int:
        """The number of rows in the grid."""
        return len(self.cells)

    @property
    def columns(self) -> int:
        """The number of columns in the grid."""
        return len(self.cells[0])

    @property
    def empty(self) -> list[tuple[int, int]]:
        """The row and the column of each cell that has no fragment."""
        places = np.ndindex(self.rows, self.columns)
        return [(row, column) for row, column in places if self.cells[row][column] is None]

    def __str__(self) -> str:
        size = f"{counted(self.rows, 'row')} and {counted(self.columns, 'column')}"
        if self.is_closed is False:
            return f"{size} so far. The border is not closed, so this is part of a larger puzzle."
        if not self.empty:
            return f"{size}, {'complete' if self.is_closed else 'with no empty place'}."
        places = (f"row {row + 1} column {column + 1}" for row, column in self.empty)
        empty = counted(len(self.empty), "empty place")
        return f"{size}, with {empty}. From the top left: {listed(places)}."


@dataclass(frozen=True)
class Answer(Assembly):
    """The best assembly that `solve` found.

    `groups` are the tuples of fragments that hold together, largest first, and `seams` are the
    joins within them. With no target, the groups lie side by side. `interrupted` says that Ctrl-C
    ended the search, and `out_of_time` that its time limit did, so that more time may help.
    `notes` are sentences for a person, on what was corrected and why the answer may be wrong.
    If the pieces form a grid, `grids` has a `Grid` for each group of four or more, in their order.

    If the camera was corrected, `puzzle` has the corrected outlines and faces, in the same order.
    Each keeps its place and its turn on its sheet, so the poses roughly fit the given ones too.
    A corrected face has the given one's grid of pixels, in which the print has moved only a little.
    """

    interrupted: bool = False
    groups: tuple[tuple[int, ...], ...] = ()
    seams: tuple[Seam, ...] = ()
    out_of_time: bool = False
    notes: tuple[str, ...] = ()
    grids: tuple[Grid, ...] = ()

    @property
    def fills_target(self) -> bool:
        """Whether there is a target, and the fragments fill it to an IoU of 0.999 or more."""
        return self.iou >= EXACT_IOU

    @property
    def exact(self) -> bool:
        """Whether the fit proves the answer.

        Blank fragments need only fill the target. Printed ones must also have no doubtful seam,
        and shapes that could not be swapped or turned, since that would make another picture.
        """
        if not self.fills_target or self.puzzle.faces is None:
            return self.fills_target
        is_sure = all(seam.confidence >= SURE_CONFIDENCE for seam in self.seams)
        return is_sure and not _may_fill_otherwise(self)


def remarks_on(answer: Answer) -> list[str]:
    """For a person: the size of its largest grids, and then its notes."""
    grids = answer.grids[:_MOST_DESCRIBED]
    sizes = [f"Group {number} has {grid}" for number, grid in enumerate(grids, 1)]
    return [*([f"The puzzle has {grids[0]}"] if len(grids) == 1 else sizes), *answer.notes]


def default_time_limit(puzzle: Puzzle) -> float:
    """In seconds: 10, but with no target or over 100 fragments, 60 for each 1,000 or part."""
    count = len(puzzle.fragments)
    hard = puzzle.target is None or count > _MANY_FRAGMENTS
    return _LONG_LIMIT * math.ceil(count / 1000) if hard else _SHORT_LIMIT


def joins_of(answer: Answer) -> dict[str, Any]:
    """The groups and seams as JSON, by the fragments' places in the file, from 0."""
    return {
        "groups": [list(map(int, group)) for group in answer.groups],
        "seams": [
            {"fragments": list(map(int, seam.fragments)), "confidence": float(seam.confidence)}
            for seam in answer.seams
        ],
    }


def _may_fill_otherwise(assembly: Assembly) -> bool:
    """Whether the shapes show a sign of a second tiling. It errs towards yes."""
    puzzle = assembly.puzzle
    may_turn = puzzle.rotations != 1 or puzzle.flips
    return (
        bool(twins_among(puzzle.fragments))
        or sum(map(has_standard_angles, puzzle.fragments)) > 1
        or (may_turn and any(map(_may_be_symmetric, puzzle.fragments)))
        or _has_bands(assembly)
    )


def twins_among(shapes: Sequence[Shape]) -> set[int]:
    """Those whose area and perimeter are another's too."""
    measures = np.log([shapely.area(shapes), shapely.length(shapes)]).T
    order = (measures @ (1, np.pi)).argsort()  # Any odd mix of the two puts twins side by side.
    alike = np.hypot(*np.diff(measures[order], axis=0).T) < _ALIKE
    return set(np.append(order[:-1][alike], order[1:][alike]).tolist())


def has_standard_angles(shape: Shape) -> bool:
    """Whether all its angles are multiples of 15 degrees."""
    across, up = np.diff(edges_of(shape).reshape(-1, 2, 2), axis=1)[:, 0].T
    steps = np.diff(np.arctan2(up, across)) / _STANDARD_ANGLE
    return bool(np.abs(steps - steps.round()).max() * _STANDARD_ANGLE < _ROUNDING)


def _may_be_symmetric(shape: Shape) -> bool:
    """A mirror's axis holds at most two corners, so any symmetry pairs two of the four farthest."""
    corners = shapely.get_coordinates(shape.convex_hull)[1:]
    radii = np.sort(np.hypot(*(corners - shapely.get_coordinates(shape.centroid)).T))[-4:]
    return bool(np.diff(radii).min() < _ALIKE * radii[-1])


def _has_bands(assembly: Assembly) -> bool:
    """Whether a straight cut runs right across, parallel to a side, so that its halves can swap."""
    placed = [shapely.get_coordinates(shape) for shape in assembly.placed if shape]
    frame = shapely.get_coordinates(shapely.oriented_envelope(assembly.puzzle.target))
    for side in np.diff(frame[:3], axis=0):
        starts, ends = np.array(sorted((min(p @ side), max(p @ side)) for p in placed)).T
        reached = np.maximum.accumulate(ends)
        if (starts[1:] > reached[:-1] - _ROUNDING * np.median(ends - starts)).any():
            return True
    return False
