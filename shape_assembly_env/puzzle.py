"""Puzzles, poses and assemblies: frozen data in the user's own units."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal

import numpy as np
import shapely

from .arrays import Floats
from .geometry import (
    Shape,
    box_centre,
    check_vertex_count,
    checked_shape,
    convex_parts,
    longer_side,
)
from .kernels.rings import turn
from .kernels.scoring import measure
from .kernels.shapes import Shapes
from .limits import MAX_COORDINATE, MAX_FRAGMENTS, MAX_ROTATIONS, check_choice, check_count

Rotations = int | Literal["free"]
Properties = Mapping[str, Any]


@dataclass(frozen=True)
class Pose:
    """Mirror x, turn counter-clockwise by `angle` degrees, both about the origin; then move."""

    x: float
    y: float
    angle: float = 0.0
    flip: bool = False

    def __post_init__(self) -> None:
        for name in ("x", "y", "angle"):
            value = getattr(self, name)
            number = isinstance(value, int | float | np.integer | np.floating)
            if not number or not abs(value) <= MAX_COORDINATE:
                raise ValueError(f"A pose's {name} must be a finite number, not {value!r}.")
            object.__setattr__(self, name, float(value))
        check_choice("flip", self.flip, (False, True))
        object.__setattr__(self, "flip", bool(self.flip))

    def apply(self, shape: Shape) -> Shape:
        """A copy of `shape` in this pose."""
        return shapely.transform(shape, lambda points: move_points(points, self))


def move_points(points: Floats, pose: Pose) -> Floats:
    cos, sin = turn(pose.angle)
    mirror = -1.0 if pose.flip else 1.0
    matrix: Floats = np.array([[mirror * cos, mirror * sin], [-sin, cos]])
    return np.add(points @ matrix, (pose.x, pose.y))


def then(first: Pose, second: Pose) -> Pose:
    """The one pose that does `first` and then `second`."""
    x, y = move_points(np.array([first.x, first.y]), second)
    angle = second.angle + (-first.angle if second.flip else first.angle)
    return Pose(x, y, angle % 360, first.flip != second.flip)


def inverse(pose: Pose) -> Pose:
    back = Pose(0, 0, (pose.angle if pose.flip else -pose.angle) % 360, pose.flip)
    return then(Pose(-pose.x, -pose.y), back)


@dataclass(frozen=True)
class Puzzle:
    """A target, and the fragments to cover it with. It holds no trace of the solution.

    Fragments may turn by multiples of 360° / `rotations`, or by any angle if that is "free", and
    be mirrored if `flips`. `properties` holds what a file said of the target, then of each
    fragment, so that it can be written again.
    """

    target: Shape
    fragments: Sequence[Shape]
    rotations: Rotations = 1
    flips: bool = False
    name: str = ""
    properties: Sequence[Properties] = field(default=(), kw_only=True, compare=False, repr=False)

    def __post_init__(self) -> None:
        if not isinstance(self.fragments, Sequence | np.ndarray):
            raise ValueError("fragments must be a list of polygons.")
        check_count("The number of fragments", len(self.fragments), 1, MAX_FRAGMENTS)
        if self.rotations != "free":
            steps = check_count('rotations, unless "free",', self.rotations, 1, MAX_ROTATIONS)
            object.__setattr__(self, "rotations", steps)
        check_choice("flips", self.flips, (False, True))
        blank: list[Properties] = [{} for _ in range(len(self.fragments) + 1)]
        properties = tuple(self.properties if any(self.properties) else blank)
        if len(properties) != len(self.fragments) + 1:
            raise ValueError("properties needs one entry for the target, then one per fragment.")
        target = checked_shape(self.target, "The target")
        fragments = tuple(
            checked_shape(fragment, _label(index, properties[index + 1]))
            for index, fragment in enumerate(self.fragments)
        )
        vertices = shapely.get_num_coordinates([target, *fragments]).sum()
        check_vertex_count(int(vertices), "The puzzle")
        object.__setattr__(self, "target", target)
        object.__setattr__(self, "fragments", fragments)
        object.__setattr__(self, "flips", bool(self.flips))
        object.__setattr__(self, "properties", properties)

    def _repr_png_(self) -> bytes:
        """For notebooks."""
        return Assembly(self, [None] * len(self.fragments))._repr_png_()

    @cached_property
    def _centres(self) -> Floats:
        return np.array([box_centre(shape) for shape in (self.target, *self.fragments)])

    @cached_property
    def _parts(self) -> Shapes:
        return convex_parts([self.target, *self.fragments], longer_side(self.target))


def _label(index: int, properties: Properties) -> str:
    name = properties.get("id", properties.get("name"))
    return f"Fragment {index}" if name is None else f"Fragment {index} ({name!r})"


def kernel_shapes(puzzle: Puzzle, unit: float) -> Shapes:
    """The puzzle's convex parts, each shape centred, measured in `unit`."""
    parts = puzzle._parts
    return parts._replace(points=parts.points * (longer_side(puzzle.target) / unit))


@dataclass(frozen=True)
class Assembly:
    """A puzzle with one pose per fragment, `None` where the fragment is not placed."""

    puzzle: Puzzle
    poses: Sequence[Pose | None]

    def __post_init__(self) -> None:
        object.__setattr__(self, "poses", tuple(self.poses))
        count = len(self.puzzle.fragments)
        if len(self.poses) != count or not all(isinstance(p, Pose | None) for p in self.poses):
            raise ValueError(f"An assembly needs a Pose or None for each of its {count} fragments.")

    @cached_property
    def placed(self) -> tuple[Shape | None, ...]:
        """Each fragment where it lies."""
        pairs = zip(self.puzzle.fragments, self.poses, strict=True)
        return tuple(None if pose is None else pose.apply(fragment) for fragment, pose in pairs)

    @property
    def iou(self) -> float:
        """area(placed ∩ target) / area(their union), from the exact polygons."""
        return self._scores[0]

    @property
    def coverage(self) -> float:
        """area(placed ∩ target) / area(target)."""
        return self._scores[1]

    def _repr_png_(self) -> bytes:
        """For notebooks."""
        from .display.frame import assembly_png

        return assembly_png(self)

    @cached_property
    def _scores(self) -> tuple[float, float]:
        unit = longer_side(self.puzzle.target)
        placements = kernel_placements(self, unit)
        return measure(self.puzzle._parts, placements, np.empty((0, 5)))[:2]


def kernel_placements(assembly: Assembly, unit: float) -> Floats:
    """The poses as rows for `kernels.scoring`, which move centred shapes, measured in `unit`."""
    centres = assembly.puzzle._centres
    rows = []
    for fragment, pose in enumerate(assembly.poses):
        if pose is not None:
            x, y = (move_points(centres[fragment + 1], pose) - centres[0]) / unit
            rows.append((fragment, x, y, math.fmod(pose.angle, 360), pose.flip))
    return np.array(rows, float).reshape(-1, 5)
