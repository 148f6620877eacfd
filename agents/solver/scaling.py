"""Between a puzzle's poses and a search's transforms, which move centred and scaled shapes."""

import cmath
import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import shapely

from shape_assembly_env import Pose, Puzzle
from shape_assembly_env.geometry import Shape, box_centre
from shape_assembly_env.internal.arrays import Array

from .transforms import apply_all


@dataclass(frozen=True)
class Scaling:
    """A transform's shift is where its fragment's centre lies, from the middle of any target."""

    puzzle: Puzzle
    unit: float  # the search's unit of length, in the puzzle's
    centres: Array  # (N,) complex, in the puzzle's units

    @cached_property
    def origin(self) -> complex:
        return 0j if self.puzzle.target is None else complex(*box_centre(self.puzzle.target))

    def centred(self, shape: Shape) -> Shape:
        centre = box_centre(shape)
        return shapely.transform(shape, lambda points: (points - centre) / self.unit)

    def poses(self, transforms: Array) -> list[Pose]:
        return [
            self.pose(fragment, shift, cmath.phase(rotation), mirror.real < 0)
            for fragment, (shift, rotation, mirror) in enumerate(transforms.tolist())
        ]

    def pose(self, fragment: int, shift: complex, radians: float, flip: bool) -> Pose:
        """With its angle rounded to the nearest that the puzzle allows."""
        rotations, angle = self.puzzle.rotations, math.degrees(radians) % 360
        if rotations != "free":
            angle = round(angle / 360 * rotations) % rotations * 360 / rotations
        start, end = self.centres[fragment], self.origin + self.unit * shift
        return Pose(-start.real, -start.imag).followed_by(Pose(end.real, end.imag, angle, flip))

    def transforms(self, poses: Sequence[Pose]) -> Array:
        x, y, angles, flips = np.array([(p.x, p.y, p.angle, p.flip) for p in poses]).T
        transforms = np.column_stack([x + 1j * y, np.exp(1j * np.radians(angles)), 1 - 2 * flips])
        transforms[:, 0] = (apply_all(transforms, self.centres) - self.origin) / self.unit
        return transforms


def scaling_of(puzzle: Puzzle, unit: float | None = None) -> Scaling:
    """About each fragment's box. The default unit is the mean root of a loose piece's area."""
    bounds = shapely.bounds(puzzle.fragments)
    is_loose = np.array([not each.get("built") for each in puzzle.properties[1:]])
    unit = unit or float(np.sqrt(shapely.area(puzzle.fragments))[is_loose | ~is_loose.any()].mean())
    return Scaling(puzzle, unit, (bounds[:, :2] + bounds[:, 2:]) @ (0.5, 0.5j))


def turn_step(puzzle: Puzzle) -> float:
    """Between the allowed angles, in radians; 0 if any is allowed."""
    return 0.0 if puzzle.rotations == "free" else 2 * math.pi / puzzle.rotations
