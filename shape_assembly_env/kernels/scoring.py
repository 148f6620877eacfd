"""The IoU of whole assemblies, and of candidates for their next placement.

A placement is a row of five: fragment, x, y, degrees, flip. It mirrors and turns the centred
fragment about the origin, then moves it.
"""

import numpy as np

from ..arrays import Floats
from ..compiling import kernel
from .coverage import (
    FIRST_ROOM,
    OUT_OF_ROOM,
    PlacedShapes,
    Workspace,
    new_workspace,
    newly_covered,
    overlap_ratio,
    update_boxes,
)
from .rings import centre, shift, turn
from .shapes import TARGET, Shapes, orient, shape_area, shape_points


@kernel
def measure(shapes: Shapes, placements: Floats, candidates: Floats) -> tuple[float, float, Floats]:
    """The placements' IoU and coverage, and the IoU with each candidate added alone.

    A candidate's x and y say where the middle of its turned bounding box goes, as in an action.
    One whose fragment is placed already changes nothing.
    """
    table = _nothing_placed(shapes)
    work = new_workspace(FIRST_ROOM)
    target = shape_area(shapes, TARGET)
    inside = covered = 0.0
    for placement in placements:
        more_inside, more_covered, work = _try(shapes, placement, False, table, work)
        inside, covered = inside + more_inside, covered + more_covered
        table.placed[int(placement[0]) + 1] = True
    iou = overlap_ratio(target, inside, covered)
    scores = np.full(len(candidates), iou)
    for i in range(len(candidates)):
        if not table.placed[int(candidates[i, 0]) + 1]:
            more_inside, more_covered, work = _try(shapes, candidates[i], True, table, work)
            scores[i] = overlap_ratio(target, inside + more_inside, covered + more_covered)
    return iou, min(1.0, inside / target), scores


@kernel
def _nothing_placed(shapes: Shapes) -> PlacedShapes:
    count = len(shapes.shape_starts) - 1
    table = PlacedShapes(
        Shapes(shapes.points.copy(), shapes.part_starts, shapes.shape_starts),
        np.empty((count, 4)),
        np.empty((len(shapes.part_starts) - 1, 4)),
        np.zeros(count, np.bool_),
    )
    update_boxes(table, TARGET)
    return table


@kernel
def _try(
    shapes: Shapes, placement: Floats, recentre: bool, table: PlacedShapes, work: Workspace
) -> tuple[float, float, Workspace]:
    shape = int(placement[0]) + 1
    cos, sin = turn(placement[3])
    orient(shapes, shape, cos, sin, placement[4] != 0, table.shapes)
    if recentre:
        centre(shape_points(table.shapes, shape))
    shift(shape_points(table.shapes, shape), placement[1], placement[2])
    update_boxes(table, shape)
    inside, covered = newly_covered(table, shape, work)
    while covered == OUT_OF_ROOM:
        work = new_workspace(4 * len(work.stack))
        inside, covered = newly_covered(table, shape, work)
    return inside, covered, work
