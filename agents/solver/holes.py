"""A small scrap has too little outline for a seam to prove its place, but a hole's shape does."""

from dataclasses import replace

import numpy as np
import shapely

from shape_assembly_env import Answer, Pose, Seam, neighbours
from shape_assembly_env.geometry import polygons_of

from .constraints import Constraints

_CRACK = 0.08  # What is narrower than twice this share of a loose piece's size is no hole.
_LEAST_IOU = 0.88
_CONFIDENCE = 0.5  # Nothing but the shape is checked, so a person should try it.


def fill_holes(answer: Answer, constraints: Constraints) -> Answer:
    """Those of the largest group, with photographed pieces that have joined nothing."""
    puzzle, main, poses = answer.puzzle, answer.groups[0], list(answer.poses)
    loose = {group[0] for group in answer.groups[1:] if len(group) == 1}
    loose = {i for i in loose.difference(*constraints.apart) if "sheet" in puzzle.properties[i + 1]}
    if puzzle.target or puzzle.rotations != "free" or answer.grids or not loose:
        return answer
    shapes = puzzle.fragments
    centred = {i: Pose(-shapes[i].centroid.x, -shapes[i].centroid.y) for i in loose}
    whole = shapely.union_all([answer.placed[fragment] for fragment in main])
    crack, filled = _CRACK * min(shapes[fragment].area for fragment in loose) ** 0.5, set[int]()
    for hole in polygons_of((whole.convex_hull - whole).buffer(-crack).buffer(crack)):
        tries = [
            (i, centred[i].followed_by(Pose(hole.centroid.x, hole.centroid.y, angle)))
            for i in sorted(loose - filled)
            if _LEAST_IOU < shapes[i].area / hole.area < 1 / _LEAST_IOU
            for angle in range(0, 360, 2)
        ]
        laid = [pose.apply(shapes[fragment]) for fragment, pose in tries]
        ious = [(shape & hole).area / (shape | hole).area for shape in laid]
        if max(ious, default=0) > _LEAST_IOU:
            fragment, poses[fragment] = tries[np.argmax(ious)]
            filled.add(fragment)
    answer = replace(answer, poses=poses)
    seams = [Seam(pair, _CONFIDENCE) for pair in neighbours(answer) if filled & {*pair}]
    groups = (*sorted({*main, *filled}),), *(g for g in answer.groups[1:] if g[0] not in filled)
    return replace(answer, groups=groups, seams=tuple(sorted([*answer.seams, *seams])))
