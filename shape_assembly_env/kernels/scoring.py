"""The IoU of whole assemblies, and of candidates for their next placement.

A placement is a row of five: fragment, x, y, degrees, flip. It mirrors and turns the centred
fragment about the origin, then moves it.
"""

import numpy as np

from ..internal.arrays import Floats
from ..internal.compiling import kernel
from .coverage import index_shape, iou_from_areas, new_buffers, new_scene, newly_covered
from .rings import centre, shift
from .shapes import TARGET, Parts, orient, shape_area, shape_points


@kernel
def measure_iou(
    shapes: Parts, placements: Floats, candidates: Floats
) -> tuple[float, float, Floats]:
    """The placements' IoU and coverage, and the IoU with each candidate added alone.

    A candidate's x and y say where the middle of its turned bounding box goes, as in an action.
    One whose fragment is placed already changes nothing.
    """
    rows, placed = np.concatenate((placements, candidates)), len(placements)
    scene = new_scene(Parts(shapes.points.copy(), shapes.part_starts, shapes.shape_starts))
    work, scores = new_buffers(len(shapes.points)), np.empty(len(rows))
    index_shape(scene, TARGET)
    target, inside, covered = shape_area(shapes, TARGET), 0.0, 0.0
    for row in range(len(rows)):
        shape, more_inside, more_covered = int(rows[row, 0]) + 1, 0.0, 0.0
        if not scene.placed[shape]:
            orient(shapes, shape, rows[row, 3], rows[row, 4] != 0, scene.shapes)
            points = shape_points(scene.shapes, shape)
            if row >= placed:
                centre(points)
            shift(points, rows[row, 1], rows[row, 2])
            index_shape(scene, shape)
            more_inside, more_covered = newly_covered(scene, shape, work)
        scores[row] = iou_from_areas(target, inside + more_inside, covered + more_covered)
        if row < placed:
            scene.placed[shape] = True
            inside, covered = inside + more_inside, covered + more_covered
    return iou_from_areas(target, inside, covered), min(1.0, inside / target), scores[placed:]
