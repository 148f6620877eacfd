"""Reduced views of a puzzle: traced from its pictures, or with its target hidden."""

from dataclasses import replace

import numpy as np
import shapely
from shapely import Polygon

from .canvas import Canvas
from .geometry import box_centre, largest_patch
from .internal.arrays import Floats, Picture
from .puzzle import Puzzle

# In pixels. It removes the aliasing of straight edges, which would mislead a search for seams.
_STAIR = 0.7


class TracedCanvas(Canvas):
    """A canvas with the true puzzle's pictures, but with polygons traced from those."""

    traced = True

    def __init__(self, true: Canvas) -> None:
        super().__init__(traced_puzzle(true), true.resolution, true.rotations, true.flips)
        self._picture_centres = true.picture_centres()
        self._target_picture = true.target_picture()
        self._pictures = [
            [true.picture(fragment, orientation) for orientation in range(true.orientations)]
            for fragment in range(len(true.puzzle.fragments))
        ]

    def picture_centres(self) -> Floats:
        return self._picture_centres.copy()

    def picture(self, fragment: int, orientation: int = 0) -> Picture:
        self._check(fragment, orientation)
        return self._pictures[fragment][orientation].copy()

    def target_picture(self) -> Picture:
        return self._target_picture.copy()


def traced_puzzle(canvas: Canvas) -> Puzzle:
    """Trace a puzzle from its pictures, in the same coordinates, so that poses carry over."""
    puzzle, pixel = canvas.puzzle, canvas.side / canvas.resolution
    target = _traced(canvas.target_picture(), canvas.centre, pixel)
    fragments = [
        _traced(canvas.picture(index), box_centre(fragment), pixel)
        for index, fragment in enumerate(puzzle.fragments)
    ]
    return Puzzle(target, fragments, puzzle.rotations, puzzle.flips, faces=puzzle.faces)


def without_outline(puzzle: Puzzle) -> Puzzle:
    """Remove the target, and also the name and metadata that might describe it."""
    return replace(puzzle, target=None, name="", properties=[{}, *puzzle.properties[1:]])


def _traced(picture: Picture, centre: Floats, pixel: float) -> Polygon:
    """Trace the largest region of a centred mask, or one pixel if it is blank."""
    patch = largest_patch(picture)
    outer, *holes = (centre + pixel * _smoothed(ring) for ring in shapely.get_rings(patch))
    traced = Polygon(outer, holes)
    return traced if traced.is_valid else Polygon(outer)


def _smoothed(staircase: shapely.LinearRing) -> Floats:
    """The ring through the midpoints of the pixels' edges, as in marching squares, simplified."""
    corners = shapely.get_coordinates(shapely.segmentize(staircase, 1))
    middles = shapely.LinearRing(np.round(corners[:-1] + corners[1:]) / 2)
    return shapely.get_coordinates(shapely.simplify(middles, _STAIR))
