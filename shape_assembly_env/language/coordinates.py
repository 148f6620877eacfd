"""The coordinates that a model reads and writes: the canvas runs from 0 to 100, with y up.

Each fragment is turned about its dot, and placed by it. The environment places the middle of the
turned bounding box instead, which nobody can judge from a picture.
"""

import numpy as np
import shapely

from ..arrays import Floats
from ..canvas import Canvas
from ..geometry import Shape
from ..puzzle import Pose

SIDE = 100


def on_board(canvas: Canvas, shape: Shape) -> Shape:
    return shapely.transform(shape, lambda p: ((p - canvas.centre) / canvas.side + 0.5) * SIDE)


def about_its_dot(canvas: Canvas, fragment: int) -> Shape:
    """A loose fragment at the board's scale, with its dot at the origin."""
    shape, dot = canvas.puzzle.fragments[fragment], _dot(canvas, fragment)
    return shapely.transform(shape, lambda points: (points - dot) / canvas.side * SIDE)


def pose_for(canvas: Canvas, fragment: int, wanted: Pose) -> Pose:
    """The pose, in the puzzle's units, that turns as `wanted` does and puts the dot at its x, y."""
    turning = Pose(0, 0, wanted.angle, wanted.flip)
    place = canvas.centre + (np.array([wanted.x, wanted.y]) / SIDE - 0.5) * canvas.side
    return turning.followed_by(Pose(*(place - turning.move(_dot(canvas, fragment)))))


def _dot(canvas: Canvas, fragment: int) -> Floats:
    return shapely.get_coordinates(canvas.puzzle.fragments[fragment].centroid)[0]  # type: ignore[no-any-return]
