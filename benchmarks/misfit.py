"""How badly an assembly fits together, judged without the solution.

IoU cannot tell: worn fragments leave room, so every packing without overlap has the truth's IoU.
"""

import numpy as np
import shapely

from shape_assembly_env.geometry import edges_of
from shape_assembly_env.scores.contacts import Outlines, facing

SAMPLES = 256


def misfit(assembly, tolerance):
    """The share of the fragments' outlines that faces no other outline within `tolerance`.

    The target's outline counts as a neighbour, if there is one. A fragment that is not placed faces
    nothing.
    """
    puzzle, placed = assembly.puzzle, [shape for shape in assembly.placed if shape]
    if not placed:
        return 1.0
    edges = [edges_of(shape) for shape in placed]
    shapes = placed
    if puzzle.target is not None:
        edges.append(edges_of(puzzle.target)[:, [2, 3, 0, 1]])  # Turned inside out.
        shapes = [*placed, puzzle.target]
    starts = np.cumsum([0, *map(len, edges)])
    outlines = Outlines(np.concatenate(edges), starts, shapely.area(shapes), shapely.length(shapes))
    faced = facing(outlines, SAMPLES, tolerance).others[: len(placed)] >= 0
    return float(
        1 - faced.mean(1) @ shapely.length(placed) / shapely.length(puzzle.fragments).sum()
    )
