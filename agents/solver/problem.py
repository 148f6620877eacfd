"""A puzzle as the searches see it: each shape centred, and the target one unit in area."""

import math
from dataclasses import dataclass

import numpy as np
import shapely

from shape_assembly_env import Assembly, Pose, Puzzle
from shape_assembly_env.arrays import Floats
from shape_assembly_env.geometry import Shape, box_centre

# A layout is (pieces, 4): x, y, radians and flip of each centred piece; NaN if it is not placed.
Layout = Floats


@dataclass(frozen=True)
class Problem:
    target: Shape
    pieces: list[Shape]
    step: float  # between the allowed angles, in radians; 0 if any is allowed
    sides: int  # 2 if pieces may be mirrored, else 1

    @property
    def area(self) -> float:
        """The pieces' area, as a share of the target's."""
        return float(shapely.area(self.pieces).sum())

    def outlines(self) -> list[Shape]:
        """Outline `piece * sides + flip` is that piece, mirrored or not."""
        if self.sides == 1:
            return self.pieces
        return [side for piece in self.pieces for side in (piece, Pose(0, 0, 0, True).apply(piece))]

    def empty_layout(self) -> Layout:
        return np.full((len(self.pieces), 4), np.nan)


def as_problem(puzzle: Puzzle) -> Problem:
    assert puzzle.target is not None
    unit = math.sqrt(puzzle.target.area)

    def normalised(shape: Shape) -> Shape:
        centre = box_centre(shape)
        return shapely.transform(shape, lambda points: (points - centre) / unit)

    step = 0.0 if puzzle.rotations == "free" else 2 * math.pi / puzzle.rotations
    pieces = [normalised(fragment) for fragment in puzzle.fragments]
    return Problem(normalised(puzzle.target), pieces, step, 1 + puzzle.flips)


def as_assembly(puzzle: Puzzle, layout: Layout) -> Assembly:
    assert puzzle.target is not None
    unit, centre = math.sqrt(puzzle.target.area), box_centre(puzzle.target)
    poses: list[Pose | None] = [None] * len(layout)
    for index in np.flatnonzero(~np.isnan(layout[:, 0])).tolist():
        angle = math.degrees(layout[index, 2]) % 360
        if puzzle.rotations != "free":
            angle = (
                round(angle / 360 * puzzle.rotations) % puzzle.rotations * 360 / puzzle.rotations
            )
        (x, y), (from_x, from_y) = (
            centre + unit * layout[index, :2],
            box_centre(puzzle.fragments[index]),
        )
        poses[index] = Pose(-from_x, -from_y).followed_by(Pose(x, y, angle, bool(layout[index, 3])))
    return Assembly(puzzle, poses)


def segments_of(shape: Shape) -> Floats:
    """(E, 4) the start and end of each edge, with the inside on its left."""
    rings = shapely.get_rings(shapely.get_parts(shapely.orient_polygons(shape)))
    points, ring = shapely.get_coordinates(rings, return_index=True)
    segments = np.hstack([points[:-1], points[1:]])[ring[:-1] == ring[1:]]
    return segments[(segments[:, :2] != segments[:, 2:]).any(1)]  # type: ignore[no-any-return]
