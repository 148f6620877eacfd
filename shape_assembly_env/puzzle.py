"""Puzzles, poses and assemblies: frozen data in the user's own units."""

import hashlib
import math
import pkgutil
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal

import numpy as np
import shapely

from .face import Face
from .geometry import (
    Shape,
    box_centre,
    check_vertex_count,
    checked_shape,
    convex_parts,
    longer_side,
    union_of,
)
from .internal.arrays import Floats
from .internal.checks import check_choice, check_count
from .internal.limits import MAX_COORDINATE, MAX_FRAGMENTS, MAX_ROTATIONS
from .kernels.rings import turn
from .kernels.scoring import measure_iou
from .kernels.shapes import Parts

Rotations = int | Literal["free"]
Properties = Mapping[str, Any]
# The kernel's time grows with the square of a shape's vertices. Past this many, shapely is quicker.
_MANY_VERTICES = 12_000


@dataclass(frozen=True)
class Pose:
    """A rigid transform that places a fragment.

    It mirrors x if `flip`, turns counter-clockwise by `angle` degrees about the origin, and then
    moves by (`x`, `y`).
    """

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
        return shapely.transform(shape, self.move)

    def move(self, points: Floats) -> Floats:
        """A copy of (..., 2) points in this pose."""
        cos, sin = turn(self.angle)
        mirror = -1.0 if self.flip else 1.0
        # A matrix product can round a ring's first and last points differently, which opens it.
        points = np.asarray(points, float)
        x, y = points[..., :1], points[..., 1:]
        moved: Floats = x * (mirror * cos, mirror * sin) + y * (-sin, cos) + (self.x, self.y)
        return moved

    def followed_by(self, second: "Pose") -> "Pose":
        """Compose two poses: the result applies this one, and then `second`."""
        x, y = second.move(np.array([self.x, self.y]))
        angle = second.angle + (-self.angle if second.flip else self.angle)
        return Pose(x, y, angle % 360, self.flip != second.flip)

    def inverse(self) -> "Pose":
        """The inverse transform."""
        turn_back = Pose(0, 0, (self.angle if self.flip else -self.angle) % 360, self.flip)
        return Pose(-self.x, -self.y).followed_by(turn_back)


@dataclass(frozen=True)
class Puzzle:
    """A target, and the fragments to cover it with. It holds no trace of the solution.

    `target` is `None` if nobody knows the outline. Fragments may turn by multiples of 360° /
    `rotations`, or by any angle if that is "free", and be mirrored if `flips`. `properties` holds
    the metadata from a file, first the target's and then each fragment's, for writing it back.
    `faces` has what is printed on each fragment, or is `None` if nothing is.
    """

    target: Shape | None
    fragments: Sequence[Shape]
    rotations: Rotations = 1
    flips: bool = False
    name: str = ""
    properties: Sequence[Properties] = field(default=(), kw_only=True, compare=False, repr=False)
    faces: Sequence[Face] | None = field(default=None, kw_only=True, repr=False)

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
        target = None if self.target is None else checked_shape(self.target, "The target")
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
        if self.faces is not None:
            object.__setattr__(self, "faces", _checked_faces(self.faces, len(fragments)))

    def _repr_png_(self) -> bytes:
        """For notebooks."""
        return Assembly(self, [None] * len(self.fragments))._repr_png_()

    @cached_property
    def _centres(self) -> Floats:
        return np.array([box_centre(shape) for shape in shapes_of(self)])

    @cached_property
    def _parts(self) -> Parts:
        return convex_parts(shapes_of(self), self._unit)

    @property
    def _unit(self) -> float:
        return longer_side(required_target(self, "Measuring coverage"))


def _checked_faces(faces: Sequence[Face], count: int) -> tuple[Face, ...]:
    if not isinstance(faces, Sequence) or not all(isinstance(face, Face) for face in faces):
        raise ValueError("faces must be a list with a Face for each fragment.")
    if len(faces) != count:
        raise ValueError(f"There are {count} fragments and {len(faces)} faces. Give one for each.")
    return tuple(faces)


def moved_face(face: Face, pose: Pose) -> Face:
    """The face of `pose.apply(fragment)`. Its pixel grid moves with it."""
    origin, *ends = pose.inverse().move(np.array([[0.0, 0], [1, 0], [0, 1]]))
    back = np.column_stack([ends[0] - origin, ends[1] - origin, origin])
    return Face(face.image, face.transform @ np.vstack([back, [0, 0, 1]]))


def _label(index: int, properties: Properties) -> str:
    name = properties.get("id", properties.get("name"))
    return f"Fragment {index}" if name is None else f"Fragment {index} ({name!r})"


def required_target(puzzle: Puzzle, user: str) -> Shape:
    """Return the puzzle's target, or raise an error saying that `user` needs one."""
    if puzzle.target is None:
        name = f"the puzzle {puzzle.name!r}" if puzzle.name else "this puzzle"
        raise ValueError(
            f"{user} needs a target, and {name} has none. Give it one, or use `solve`, which "
            "works without."
        )
    return puzzle.target


def shapes_of(puzzle: Puzzle) -> list[Shape]:
    """The target, if there is one, and then the fragments."""
    return [*([] if puzzle.target is None else [puzzle.target]), *puzzle.fragments]


def puzzle_digest(puzzle: Puzzle) -> bytes:
    """A hash of what an agent can see of the puzzle, ignoring rounding errors."""
    shapes = shapes_of(puzzle)
    points = shapely.get_coordinates(shapes) / shapes[0].length
    rules = f"{puzzle.rotations} {puzzle.flips}".encode()
    digest = hashlib.sha256((points.round(9) + 0.0).tobytes() + rules)
    for face in puzzle.faces or ():
        digest.update(face.image.tobytes())
    return digest.digest()


def kernel_shapes(puzzle: Puzzle, unit: float) -> Parts:
    """The puzzle's convex parts, each shape centred, measured in `unit`."""
    parts = puzzle._parts
    return parts._replace(points=parts.points * (puzzle._unit / unit))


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
        """Each fragment's polygon in its pose, or `None` if it is not placed."""
        pairs = zip(self.puzzle.fragments, self.poses, strict=True)
        return tuple(None if pose is None else pose.apply(fragment) for fragment, pose in pairs)

    @property
    def iou(self) -> float:
        """The exact intersection over union of the placed fragments and the target; NaN if none."""
        return self._scores[0]

    @property
    def coverage(self) -> float:
        """The share of the target's area that placed fragments cover; NaN with no target."""
        return self._scores[1]

    def _repr_png_(self) -> bytes:
        """For notebooks. The picture is found by name, since drawing depends on this module."""
        return bytes(pkgutil.resolve_name("shape_assembly_env.drawing.frame:frame_png")(self))

    @cached_property
    def _scores(self) -> tuple[float, float]:
        if self.puzzle.target is None:
            return math.nan, math.nan
        if shapely.get_num_coordinates(shapes_of(self.puzzle)).sum() > _MANY_VERTICES:
            return _scores_by_union(self.puzzle.target, [shape for shape in self.placed if shape])
        placements = kernel_placements(self, self.puzzle._unit)
        return measure_iou(self.puzzle._parts, placements, np.empty((0, 5)))[:2]


def _scores_by_union(target: Shape, placed: Sequence[Shape]) -> tuple[float, float]:
    if not placed:
        return 0.0, 0.0
    union = union_of(placed)
    covered, either = union.area, union_of([target, union]).area
    inside = max(0.0, target.area + covered - either)
    return min(1.0, inside / either), min(1.0, inside / target.area)


def current_shapes(assembly: Assembly) -> list[Shape]:
    """Each fragment in its pose, or as it was given if it is not placed."""
    pairs = zip(assembly.placed, assembly.puzzle.fragments, strict=True)
    return [moved or as_given for moved, as_given in pairs]


def kernel_placements(assembly: Assembly, unit: float) -> Floats:
    """The poses as rows for `kernels.scoring`, which move centred shapes, measured in `unit`."""
    centres = assembly.puzzle._centres
    rows = []
    for fragment, pose in enumerate(assembly.poses):
        if pose is not None:
            x, y = (pose.move(centres[fragment + 1]) - centres[0]) / unit
            rows.append((fragment, x, y, math.fmod(pose.angle, 360), pose.flip))
    return np.array(rows, float).reshape(-1, 5)
