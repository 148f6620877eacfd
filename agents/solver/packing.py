"""Fragments that no seam holds, laid where they cover most of what is left of the target."""

import math
from dataclasses import replace

import numpy as np
import shapely

from shape_assembly_baselines.fit.maps import Footprint, Surface
from shape_assembly_baselines.fit.pictures import erased
from shape_assembly_env import Answer, Assembly, Canvas
from shape_assembly_env.arrays import Picture

from .budget import Budget

# The picture of the target has about this many pixels across a fragment, within these bounds.
_FRAGMENT_PIXELS, _RESOLUTIONS = 24, (128, 512)
_MOST_TURNS = 24


def packed(assembly: Answer, budget: Budget) -> Answer:
    """The largest loose fragment first. One that would lower the IoU is surplus, and stays out."""
    puzzle, poses = assembly.puzzle, list(assembly.poses)
    resolution = 2 * int(np.clip(_FRAGMENT_PIXELS * len(poses) ** 0.5, *_RESOLUTIONS) / 2)
    turns = _MOST_TURNS if puzzle.rotations == "free" else puzzle.rotations
    canvas = Canvas(
        puzzle, resolution, turns if turns <= _MOST_TURNS else math.gcd(turns, _MOST_TURNS)
    )
    free = _free_pixels(assembly, canvas, budget)
    loose = [index for index, pose in enumerate(poses) if pose is None]
    for fragment in sorted(loose, key=lambda index: -puzzle.fragments[index].area):
        budget.check()
        pictures = [canvas.picture(fragment, each) for each in range(canvas.orientations)]
        footprints = [Footprint(picture) for picture in pictures]
        places = Surface(free).best_places(footprints, np.ones(1, bool), 1, 1)
        orientation, (row, column) = places.footprints[0], places.pixels[0]
        action = canvas.pack(fragment, row, column, orientation)
        if canvas.score(assembly, [action])[0] > assembly.iou:
            poses[fragment] = canvas.pose(action)
            assembly, free = (
                replace(assembly, poses=poses),
                erased(free, pictures[orientation], row, column),
            )
    return assembly


def _free_pixels(assembly: Assembly, canvas: Canvas, budget: Budget) -> Picture:
    centres = ((np.arange(canvas.resolution) + 0.5) / canvas.resolution - 0.5) * canvas.side
    x, y, free = canvas.centre[0] + centres, canvas.centre[1] - centres, canvas.target_picture()
    for shape in filter(None, assembly.placed):
        budget.check()
        left, bottom, right, top = shape.bounds
        rows, columns = np.ix_((bottom <= y) & (y <= top), (left <= x) & (x <= right))
        free[rows, columns] *= ~shapely.contains_xy(shape, x[columns], y[rows])
    return free
