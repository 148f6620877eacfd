"""Fragments that no seam holds, laid where they cover most of what is left of the target."""

import math
from dataclasses import replace

import numpy as np
import shapely

from shape_assembly_baselines.fit.maps import Footprint, Surface
from shape_assembly_baselines.fit.pictures import erased
from shape_assembly_env import Answer, Assembly, Canvas, Puzzle
from shape_assembly_env.geometry import longer_side
from shape_assembly_env.internal.arrays import Picture

from .budget import Budget

_FRAGMENT_PIXELS = 24  # The picture of the target has about so many pixels across a fragment,
_RESOLUTIONS = (128, 512)  # within these bounds on its own width.
_MOST_TURNS = 24  # At that resolution, finer turns show little more.
_SURPLUS = 1.01  # Fragments with more than this share of the target's area cannot all belong to it.


def pack_loose(answer: Answer, budget: Budget) -> Answer:
    """The largest loose fragment first. Of a surplus, those that would lower the IoU stay out."""
    puzzle, poses = answer.puzzle, list(answer.poses)
    canvas = _coarse_canvas(puzzle)
    target, free = canvas.target_picture(), _free_pixels(answer, canvas, budget)
    has_surplus = shapely.area(puzzle.fragments).sum() > _SURPLUS * canvas.target.area
    loose = [index for index, pose in enumerate(poses) if pose is None]
    for fragment in sorted(loose, key=lambda index: -puzzle.fragments[index].area):
        budget.check()
        footprints = [Footprint(canvas.picture(fragment, k)) for k in range(canvas.orientations)]
        places = Surface(free).best_places(footprints, np.ones(1, bool), 1, 1)
        orientation, (row, column) = places.footprints[0], places.pixels[0]
        picture = footprints[orientation].picture
        gained, inside = (
            np.count_nonzero(each != erased(each, picture, row, column)) for each in (free, target)
        )
        if not has_surplus or gained > np.count_nonzero(picture) - inside:
            poses[fragment] = canvas.pose(canvas.pack(fragment, row, column, orientation))
            free = erased(free, picture, row, column)
    return replace(answer, poses=poses)


def _coarse_canvas(puzzle: Puzzle) -> Canvas:
    """Over outlines with no detail finer than the pixels show."""
    assert puzzle.target is not None
    wanted = np.clip(_FRAGMENT_PIXELS * len(puzzle.fragments) ** 0.5, *_RESOLUTIONS)
    resolution = 2 * int(wanted / 2)
    turns = _MOST_TURNS if puzzle.rotations == "free" else puzzle.rotations
    turns = turns if turns <= _MOST_TURNS else math.gcd(turns, _MOST_TURNS)
    quarter_pixel = longer_side(puzzle.target) / resolution / 4
    target, *fragments = shapely.simplify([puzzle.target, *puzzle.fragments], quarter_pixel)
    return Canvas(Puzzle(target, fragments, turns, puzzle.flips), resolution)


def _free_pixels(assembly: Assembly, canvas: Canvas, budget: Budget) -> Picture:
    centres = ((np.arange(canvas.resolution) + 0.5) / canvas.resolution - 0.5) * canvas.side
    x, y, free = canvas.centre[0] + centres, canvas.centre[1] - centres, canvas.target_picture()
    for shape in filter(None, assembly.placed):
        budget.check()
        left, bottom, right, top = shape.bounds
        rows, columns = np.ix_((bottom <= y) & (y <= top), (left <= x) & (x <= right))
        free[rows, columns] *= ~shapely.contains_xy(shape, x[columns], y[rows])
    return free
