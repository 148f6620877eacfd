"""The coordinates that a model reads and writes: the canvas runs from 0 to 100, with y up.

A fragment is turned and placed by its centroid, the dot. The environment places the middle of the
turned bounding box instead, which nobody can judge from a picture. In a puzzle of tiles, a model
may name a row and a column instead.
"""

from typing import NamedTuple

import numpy as np
import shapely

from ..canvas import Canvas
from ..geometry import Shape
from ..internal.arrays import Floats
from ..puzzle import Pose

SIDE = 100
_ROUNDING = 1e-4
# Even a worn tile covers this share of its cell.
_MIN_FILL = 0.7


def on_board(canvas: Canvas, shape: Shape) -> Shape:
    return shapely.transform(shape, lambda p: ((p - canvas.centre) / canvas.side + 0.5) * SIDE)


def about_centroid(canvas: Canvas, fragment: int) -> Shape:
    """A loose fragment at the board's scale, with its centroid at the origin."""
    shape, dot = canvas.puzzle.fragments[fragment], _centroid(canvas, fragment)
    return shapely.transform(shape, lambda points: (points - dot) / canvas.side * SIDE)


def pose_for(canvas: Canvas, fragment: int, wanted: Pose) -> Pose:
    """The pose, in the puzzle's units, that turns as `wanted` does and puts the dot at its x, y."""
    turning = Pose(0, 0, wanted.angle, wanted.flip)
    place = canvas.centre + (np.array([wanted.x, wanted.y]) / SIDE - 0.5) * canvas.side
    return turning.followed_by(Pose(*(place - turning.move(_centroid(canvas, fragment)))))


def _centroid(canvas: Canvas, fragment: int) -> Floats:
    return shapely.get_coordinates(canvas.puzzle.fragments[fragment].centroid)[0]  # type: ignore[no-any-return]


class TileGrid(NamedTuple):
    """The cells of a tile puzzle, in board coordinates. Row 1 is the top, and column 1 the left."""

    rows: int
    columns: int
    left: float
    top: float
    cell_width: float
    cell_height: float

    def middle(self, row: float, column: float) -> tuple[float, float]:
        x, y = (column - 0.5) * self.cell_width, (row - 0.5) * self.cell_height
        return self.left + x, self.top - y


def grid_of(canvas: Canvas) -> TileGrid | None:
    """The grid of a puzzle of tiles in an upright rectangle, or None if there is no unique one."""
    target, fragments = canvas.target, canvas.puzzle.fragments
    if 4 % canvas.rotations or target.area < (1 - _ROUNDING) * target.envelope.area:
        return None
    boxes = shapely.bounds([target, *fragments])
    whole, *sides = boxes[:, 2:] - boxes[:, :2]
    turns = canvas.rotations == 4
    tile = np.max(np.sort(sides) if turns else sides, axis=0)
    least_area, shapes = shapely.area(fragments).min(), set()
    for size in (tile, tile[::-1]) if turns else (tile,):
        columns, rows = counts = (whole / size + _ROUNDING).astype(int)
        # Tiles that divide the target exactly show the grid even if some of them are missing.
        exact = np.allclose(counts * size, whole, _ROUNDING)
        fits = rows * columns >= len(fragments) if exact else rows * columns == len(fragments)
        if fits and rows * columns * least_area >= _MIN_FILL * target.area:
            shapes.add((int(rows), int(columns)))
    if len(shapes) != 1:
        return None
    (rows, columns), (left, bottom, right, top) = shapes.pop(), on_board(canvas, target).bounds
    return TileGrid(rows, columns, left, top, (right - left) / columns, (top - bottom) / rows)
