"""The IoU of whole assemblies, and of candidates for their next placement.

A placement is a row of five: fragment, x, y, degrees, flip. It mirrors and turns the centred
fragment about the origin, then moves it.
"""

import numpy as np

from ..internal.arrays import Floats
from ..internal.compiling import kernel, tight_kernel
from .coverage import (
    PlacedShapes,
    Workspace,
    measure_shape,
    new_table,
    new_workspace,
    newly_covered,
    overlap_ratio,
)
from .rings import centre, shift
from .shapes import TARGET, Shapes, orient, shape_area, shape_points


@kernel
def measure(shapes: Shapes, placements: Floats, candidates: Floats) -> tuple[float, float, Floats]:
    """The placements' IoU and coverage, and the IoU with each candidate added alone.

    A candidate's x and y say where the middle of its turned bounding box goes, as in an action.
    One whose fragment is placed already changes nothing.
    """
    rows, placed = np.concatenate((placements, candidates)), len(placements)
    table = new_table(Shapes(shapes.points.copy(), shapes.part_starts, shapes.shape_starts))
    work, scores = new_workspace(len(shapes.points)), np.empty(len(rows))
    iou, coverage = _measure(shapes, rows, placed, table, work, scores)
    return iou, coverage, scores[placed:]


@tight_kernel
def _measure(
    shapes: Shapes, rows: Floats, placed: int, table: PlacedShapes, work: Workspace, scores: Floats
) -> tuple[float, float]:
    """The first `placed` rows are placements, and the rest candidates."""
    measure_shape(table, TARGET)
    target, inside, covered = shape_area(shapes, TARGET), 0.0, 0.0
    for row in range(len(rows)):
        shape, more_inside, more_covered = int(rows[row, 0]) + 1, 0.0, 0.0
        if not table.placed[shape]:
            orient(shapes, shape, rows[row, 3], rows[row, 4] != 0, table.shapes)
            points = shape_points(table.shapes, shape)
            if row >= placed:
                centre(points)
            shift(points, rows[row, 1], rows[row, 2])
            measure_shape(table, shape)
            more_inside, more_covered = newly_covered(table, shape, work)
        scores[row] = overlap_ratio(target, inside + more_inside, covered + more_covered)
        if row < placed:
            table.placed[shape] = True
            inside, covered = inside + more_inside, covered + more_covered
    return overlap_ratio(target, inside, covered), min(1.0, inside / target)
