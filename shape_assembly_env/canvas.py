"""The grid of pixels over a puzzle, which converts between actions and poses."""

import numpy as np
import shapely
from numpy.typing import ArrayLike

from .geometry import Shape, box_centre, longer_side
from .internal.arrays import Array, Floats, Picture
from .internal.checks import check_count
from .internal.limits import MAX_ROTATIONS, check_resolution
from .kernels.actions import decode_each, decode_orientation
from .kernels.boards import PLACEMENT_FIELDS, RuleSet
from .kernels.raster import draw_centred
from .kernels.scoring import measure_iou
from .kernels.shapes import TARGET, shape_points
from .puzzle import Assembly, Pose, Puzzle, kernel_placements, kernel_shapes, required_target

FREE_ROTATION_STEPS = 72
_AXES = ("fragment", "row", "column", "orientation")


class Canvas:
    """A square grid of pixels over a puzzle, which converts between actions and poses.

    It has `resolution` pixels a side, and is centred on the target's bounding box. An action is
    (fragment, row, column), plus `flip * rotations + steps` if there are several orientations. It
    mirrors and turns the fragment, then puts the middle of its bounding box on the pixel's top-left
    corner. Row 0 is the top. `rotations` and `flips` default to the puzzle's. `centre` and `side`
    are in the puzzle's units.
    """

    continuous = False
    """Whether actions are real numbers, as on a `ContinuousCanvas`."""
    traced = False
    """Whether the puzzle's polygons were traced from the pictures, and so are approximate."""

    def __init__(
        self,
        puzzle: Puzzle,
        resolution: int = 128,
        rotations: int | None = None,
        flips: bool | None = None,
    ) -> None:
        self.puzzle, self.target = puzzle, required_target(puzzle, "A canvas")
        self.resolution = check_resolution(resolution)
        steps = rotation_steps(puzzle) if rotations is None else rotations
        self.rotations = check_count("rotations", steps, 1, MAX_ROTATIONS)
        self.flips = puzzle.flips if flips is None else flips
        self.orientations = self.rotations * (2 if self.flips else 1)
        self.free, self.slots = False, len(puzzle.fragments)
        self.centre = box_centre(self.target)
        self.side = side_for(self.target, self.rotations)
        widest = max(side_for(fragment, self.rotations) for fragment in puzzle.fragments)
        if widest > self.side * (1 + 1e-6):  # More than a file's rounding.
            self.side = widest
        self._shapes = kernel_shapes(puzzle, self.side)

    def picture_centres(self) -> Floats:
        """The (1 + N, 2) points at the centre of the target's picture and of each fragment's."""
        return np.array([box_centre(shape) for shape in (self.target, *self.puzzle.fragments)])

    def pose(self, action: ArrayLike) -> Pose:
        """The pose that `action` gives its fragment."""
        return pose_of_placement(self, self._placements(np.asarray(action)[None])[0])

    def action(self, fragment: int, pose: Pose) -> Array:
        """The action that puts `fragment` nearest to `pose`.

        It has the nearest pixel of the canvas and the nearest allowed angle. A mirrored pose raises
        `ValueError` unless `flips` is set.
        """
        self._check_mirroring(pose)
        row, column = np.rint(self.exact_pixel(fragment, pose)).clip(0, self.resolution - 1)
        return self.pack(fragment, int(row), int(column), self.orientation(pose))

    def exact_pixel(self, fragment: int, pose: Pose) -> Floats:
        """The row and column that would put `fragment` in `pose`, before rounding."""
        self._check(fragment, 0)
        x, y = (self._turned_centre(fragment, pose) - self.centre) / self.side
        return np.multiply([0.5 - y, 0.5 + x], self.resolution)

    def orientation(self, pose: Pose) -> int:
        """The orientation that is nearest to the pose's angle and mirroring."""
        steps = round(pose.angle / 360 * self.rotations) % self.rotations
        return steps + self.rotations * (pose.flip and self.flips)

    def turning(self, orientation: int) -> Pose:
        """The mirroring and turn that an orientation stands for, with no move."""
        self._check(0, orientation)
        return Pose(0, 0, *decode_orientation(int(orientation), self.rotations))

    def pack(self, fragment: int, row: int, column: int, orientation: int = 0) -> Array:
        """Build an action from its parts. The orientation is left out if there is only one."""
        return np.array([fragment, row, column, orientation][: 3 + (self.orientations > 1)])

    def unpack(self, action: ArrayLike) -> tuple[int, int, int, int]:
        """An action's fragment, row, column and orientation, which is 0 where it is left out."""
        fragment, row, column, *orientation = np.asarray(action, int).tolist()
        return fragment, row, column, sum(orientation)

    def picture(self, fragment: int, orientation: int = 0) -> Picture:
        """A fragment's centred (R, R) uint8 mask. Actions shift it by (row - R/2, column - R/2)."""
        self._check(fragment, orientation)
        degrees, flip = decode_orientation(int(orientation), self.rotations)
        return self._drawn(int(fragment) + 1, degrees, flip)

    def target_picture(self) -> Picture:
        """The target's (R, R) uint8 mask, as `remaining` shows it before any placement."""
        return self._drawn(TARGET, 0.0, False)

    def score(self, assembly: Assembly, actions: ArrayLike) -> Floats:
        """The IoU that each row of `actions` alone would give `assembly`."""
        if assembly.puzzle is not self.puzzle and assembly.puzzle != self.puzzle:
            raise ValueError("The assembly is of another puzzle than this canvas's.")
        available = [pose is None for pose in assembly.poses]
        candidates = self._placements(np.atleast_2d(np.asarray(actions)), available)
        return measure_iou(self._shapes, kernel_placements(assembly, self.side), candidates)[2]

    def _check(self, fragment: int, orientation: int) -> None:
        check_count("fragment", fragment, 0, len(self.puzzle.fragments) - 1)
        check_count("orientation", orientation, 0, self.orientations - 1)

    def _check_mirroring(self, pose: Pose) -> None:
        if pose.flip and not self.flips:
            raise ValueError(
                "The pose is mirrored, and this canvas's actions cannot mirror. Give a pose with "
                "flip=False, or make the environment with flips=True."
            )

    def _turned_centre(self, fragment: int, pose: Pose) -> Floats:
        centred = shape_points(self._shapes, fragment + 1) * self.side
        points = pose.move(centred + self.puzzle._centres[fragment + 1])
        return np.asarray((points.min(axis=0) + points.max(axis=0)) / 2)

    def _placements(self, actions: Array, available: ArrayLike | None = None) -> Floats:
        """Decode actions into placement rows. Only continuous actions look at `available`."""
        rules = RuleSet(
            self.resolution, self.rotations, bool(self.flips), self.continuous, bool(self.free)
        )
        mask = (np.arange(self.slots) < len(self.puzzle.fragments)).astype(np.int8)
        if available is not None:
            given = np.asarray(available, bool)
            mask[: len(given)] &= given
        placements = np.empty((len(actions), PLACEMENT_FIELDS))
        length = action_length(self.slots, rules)
        if actions.shape[1:] != (length,) or actions.dtype.kind not in "iuf":
            raise action_error(actions, len(actions), self.slots, rules)
        if (bad := decode_each(actions.astype(float, "C"), mask, rules, placements)) >= 0:
            raise action_error(actions[[bad]], 1, self.slots, rules)
        return placements

    def _drawn(self, shape: int, degrees: float, flip: bool) -> Picture:
        picture = np.zeros((self.resolution, self.resolution), np.uint8)
        draw_centred(self._shapes, shape, degrees, flip, picture)
        return picture


def pose_of_placement(canvas: Canvas, placement: Floats) -> Pose:
    """Convert a kernel's placement row into a pose in the puzzle's units."""
    fragment, x, y, angle, flip = placement
    offset = canvas._turned_centre(int(fragment), Pose(0, 0, angle, bool(flip)))
    x, y = canvas.centre + canvas.side * np.array([x, y]) - offset
    return Pose(x, y, angle, bool(flip))


def rotation_steps(puzzle: Puzzle) -> int:
    return FREE_ROTATION_STEPS if puzzle.rotations == "free" else puzzle.rotations


def side_for(shape: Shape, rotations: int) -> float:
    """The side of a square that holds the shape, or any fragment of it, in every orientation."""
    return longer_side(shape) if 4 % rotations == 0 else diameter(shape)


def diameter(shape: Shape) -> float:
    hull = shapely.get_coordinates(shape.convex_hull)
    # One vertex at a time, since a curved outline's table of distances could fill the memory.
    return float(max(np.hypot(*(hull - vertex).T).max() for vertex in hull))


def action_sizes(fragments: int, resolution: int, orientations: int) -> tuple[int, ...]:
    return (fragments, resolution, resolution, orientations)[: 3 + (orientations > 1)]


def action_length(slots: int, rules: RuleSet) -> int:
    if rules.continuous:
        return slots + 2 + (rules.rotations > 1) + rules.flips
    return 3 + (rules.rotations > 1 or rules.flips)


def action_error(batch: Array, count: int, slots: int, rules: RuleSet) -> ValueError:
    """The error for a `batch` that should hold `count` actions. A single action is quoted."""
    found = f"a batch of shape {batch.shape}, where {count} actions are needed"
    if count == 1 and batch.ndim:
        found = repr(batch[0].tolist() if batch.dtype != object else batch[0])[:200]
    sizes = action_sizes(slots, rules.resolution, rules.rotations * (1 + rules.flips))
    ranges = ", ".join(f"{axis} 0-{size - 1}" for axis, size in zip(_AXES, sizes, strict=False))
    numbers = "numbers from -1 to 1" if rules.continuous else f"whole numbers ({ranges})"
    return ValueError(f"An action is {action_length(slots, rules)} {numbers}, not {found}.")
