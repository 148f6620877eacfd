"""Which candidates are right: any fragment in its true place, in any order."""

from collections.abc import Sequence

import numpy as np

from shape_assembly_env import Assembly, Canvas, Pose
from shape_assembly_env.arrays import Flags, Floats, Ints
from shape_assembly_env.canvas import exact_pixel
from shape_assembly_env.fit.maps import Stamp
from shape_assembly_env.puzzle import move_points, then

from .features import REACH


class Teacher:
    """Follows an episode. A symmetric target has several solutions, until a move picks one."""

    def __init__(self, solution: Assembly, canvas: Canvas, stamps: Sequence[Stamp]) -> None:
        images = _symmetric_images(solution, canvas)
        # (solutions, stamps, 2) where each stamp belongs; infinite if it is turned wrongly.
        self._pixels = np.full((len(images), len(stamps), 2), np.inf)
        self._agreement = np.zeros(len(images))
        for image, poses in enumerate(images):
            for fragment, pose in enumerate(poses):
                picture = canvas.picture(fragment, int(canvas.action(fragment, pose)[3:].sum()))
                for index, stamp in enumerate(stamps):
                    if stamp.fragment == fragment and np.array_equal(stamp.picture, picture):
                        self._pixels[image, index] = exact_pixel(canvas, fragment, pose)

    def judge(self, stamps: Ints, pixels: Ints) -> tuple[Flags, Floats]:
        """Whether each candidate is within reach of its true place, and the way there."""
        ways = self._pixels[self._agreement == self._agreement.max()][:, stamps] - pixels
        distances = np.abs(ways).max(-1)
        right = distances.min(0) <= REACH + 0.5
        nearest = ways[distances.argmin(0), np.arange(len(stamps))]
        return right, np.where(right[:, None], nearest, 0.0)

    def note(self, stamp: int, pixel: Ints) -> None:
        self._agreement += np.abs(self._pixels[:, stamp] - pixel).max(-1) <= 2 * REACH


def _symmetric_images(solution: Assembly, canvas: Canvas) -> list[list[Pose]]:
    """The solution under each allowed orientation that leaves the target as it is."""
    target = solution.puzzle.target
    centre = np.array(target.centroid.coords[0])
    images = []
    for orientation in range(canvas.orientations):
        flip, steps = divmod(orientation, canvas.rotations)
        angle = steps * 360 / canvas.rotations
        x, y = centre - move_points(centre, Pose(0, 0, angle, bool(flip)))
        symmetry = Pose(x, y, angle, bool(flip))
        if symmetry.apply(target).hausdorff_distance(target) < 1e-4 * canvas.side:
            images.append([then(pose, symmetry) for pose in solution.poses if pose])
    return images
