"""The canvas of `ShapeAssemblyContinuous-v0`: actions of real numbers to poses and back."""

from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from .canvas import Canvas, pose_of_placement
from .internal.arrays import Array
from .puzzle import Pose, Puzzle


class ContinuousCanvas(Canvas):
    """A `Canvas` whose actions are real numbers, so that poses are not rounded to pixels.

    An action is float32 numbers from -1 to 1. First comes a score for each of `slots` fragments, of
    which the highest available one is placed. Then come x and y of the middle of its bounding box,
    in half sides from the canvas's centre. If fragments turn, the angle follows, in half turns. If
    they may be mirrored, a last number above 0 mirrors.

    Unless `free`, the angle is rounded to a multiple of 360° / `rotations`. `free` defaults to
    whether the puzzle's rotations are, and `slots` to its number of fragments.
    """

    continuous = True

    def __init__(
        self,
        puzzle: Puzzle,
        resolution: int = 128,
        rotations: int | None = None,
        flips: bool | None = None,
        *,
        free: bool | None = None,
        slots: int | None = None,
    ) -> None:
        super().__init__(puzzle, resolution, rotations, flips)
        self.free = (rotations is None and puzzle.rotations == "free") if free is None else free
        self.slots = len(puzzle.fragments) if slots is None else slots

    @cached_property
    def pixels(self) -> Canvas:
        """The `Canvas` of the same square, for agents that choose pixels."""
        return Canvas(self.puzzle, self.resolution, self.rotations, self.flips)

    def from_pixels(self, action: ArrayLike) -> Array:
        """The action that does what `action` does on `pixels`."""
        return self.pack(*self.pixels.unpack(action))

    def pose(self, action: ArrayLike, available: ArrayLike | None = None) -> Pose:
        """The pose that `action` gives its fragment, which is one of the `available`, if given."""
        return pose_of_placement(self, self._placements(np.asarray(action)[None], available)[0])

    def fragment(self, action: ArrayLike, available: ArrayLike | None = None) -> int:
        """The fragment that `action` places, which is one of the `available`, if given."""
        return int(self._placements(np.asarray(action)[None], available)[0, 0])

    def action(self, fragment: int, pose: Pose) -> Array:
        """The action that puts `fragment` in `pose`, or at the nearest allowed angle and place.

        A mirrored pose raises `ValueError`, unless `flips` allows one.
        """
        self._check(fragment, 0)
        self._check_mirroring(pose)
        x, y = (self._turned_centre(fragment, pose) - self.centre) / self.side
        angle = pose.angle if self.free else self.turning(self.orientation(pose)).angle
        return self._encoded(fragment, x, y, angle, pose.flip)

    def pack(self, fragment: int, row: int, column: int, orientation: int = 0) -> Array:
        """The action that puts `fragment` on a pixel's top-left corner, in that orientation."""
        self._check(fragment, orientation)
        turning = self.turning(orientation)
        x, y = column / self.resolution - 0.5, 0.5 - row / self.resolution
        return self._encoded(fragment, x, y, turning.angle, turning.flip)

    def unpack(self, action: ArrayLike) -> tuple[int, int, int, int]:
        """The fragment, and the row, column and orientation that are nearest to an action."""
        return self.pixels.unpack(self.pixels.action(self.fragment(action), self.pose(action)))

    def _encoded(self, fragment: int, x: float, y: float, degrees: float, flip: bool) -> Array:
        scores = np.where(np.arange(self.slots) == fragment, 1.0, -1.0)
        angle = [(degrees / 180 + 1) % 2 - 1] if self.rotations > 1 else []
        mirroring = [1.0 if flip else -1.0] if self.flips else []
        return np.concatenate([scores, [2 * x, 2 * y], angle, mirroring]).clip(-1, 1).astype("f4")
