"""Guesses at what worn pieces looked like when they were whole."""

from dataclasses import replace

import numpy as np
import shapely

from shape_assembly_env.arrays import Floats
from shape_assembly_env.geometry import polygonal

from .problem import Problem


def regrown(problem: Problem, evenly: bool, amount: float = 1.0) -> Problem:
    """Move every side outwards, to make up `amount` of the missing area.

    Each piece grows by the same distance if `evenly`, as a kerf takes it, or else by the same
    share of its area. Pieces keep their own coordinates, so a layout of these serves for those.
    """
    areas = shapely.area(problem.pieces)
    wanted = areas * (1 + amount * (1 / areas.sum() - 1))
    distances: Floats = np.zeros(len(areas))
    grown = np.array(problem.pieces)
    for _ in range(8):  # Newton's method: area grows at the rate of the outline's length.
        lack, lengths = wanted - shapely.area(grown), shapely.length(grown)
        if abs(lack.sum() if evenly else abs(lack).max()) < 1e-13:
            break
        distances = distances + (lack.sum() / lengths.sum() if evenly else lack / lengths)
        grown = shapely.buffer(problem.pieces, distances, join_style="mitre", mitre_limit=20)
    return replace(problem, pieces=[polygonal(piece) for piece in grown])
