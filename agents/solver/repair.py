"""The part of a layout that went wrong, as a smaller problem of its own."""

from dataclasses import replace

import numpy as np
import shapely

from shape_assembly_env import Pose
from shape_assembly_env.arrays import Ints
from shape_assembly_env.geometry import polygonal, united

from .problem import Layout, Problem

# A piece is a misfit if more than this share of it is buried, and more than is usual.
_BURIED = 0.015
_SEAM = 0.02  # in piece sizes: gaps this narrow are no place for a piece


def misfit_problem(
    problem: Problem, layout: Layout, neighbours: bool
) -> tuple[Problem, Ints] | None:
    """The misfits, perhaps with their neighbours, and the room that the other pieces leave."""
    size = len(problem.pieces) ** -0.5
    poses = [Pose(x, y, np.degrees(turn), bool(flip)) for x, y, turn, flip in layout]
    simple = shapely.simplify(problem.pieces, 2e-3 * size)
    placed = shapely.make_valid(
        [pose.apply(piece) for pose, piece in zip(poses, simple, strict=True)]
    )
    first, second = shapely.STRtree(placed).query(placed, "dwithin", _SEAM * size)
    shared = shapely.area(shapely.intersection(placed[first], placed[second])) * (first != second)
    buried = np.bincount(first, shared) + shapely.area(shapely.difference(placed, problem.target))
    shares = buried / shapely.area(placed)
    loose = shares > max(_BURIED, 3 * np.quantile(shares, 0.3))
    if neighbours:
        loose[second[loose[first]]] = True
    if loose.all() or not loose.any():
        return None
    room = problem.target.difference(united(list(placed[~loose])))
    room = polygonal(room.buffer(-_SEAM * size / 2).buffer(_SEAM * size / 2, join_style="mitre"))
    indices = np.flatnonzero(loose)
    pieces = [problem.pieces[index] for index in indices]
    return None if room.is_empty else (replace(problem, target=room, pieces=pieces), indices)
