"""Which candidates are right: any fragment in its true place, in any order."""

from collections.abc import Sequence

import numpy as np

from shape_assembly_baselines.fit.maps import Footprint
from shape_assembly_env import Assembly, Canvas, Pose
from shape_assembly_env.arrays import Flags, Floats, Ints

from .features import REACH


class Teacher:
    """Follows an episode. A symmetric target has several solutions, until a move picks one."""

    def __init__(self, solution: Assembly, canvas: Canvas, footprints: Sequence[Footprint]) -> None:
        images = _symmetric_images(solution, canvas)
        # (solutions, footprints, 2) where each footprint belongs; infinite if it is turned wrongly.
        self._pixels = np.full((len(images), len(footprints), 2), np.inf)
        self._agreement = np.zeros(len(images))
        for image, poses in enumerate(images):
            for fragment, pose in enumerate(poses):
                picture = canvas.picture(fragment, canvas.orientation(pose))
                for index, footprint in enumerate(footprints):
                    if footprint.fragment == fragment and np.array_equal(
                        footprint.picture, picture
                    ):
                        self._pixels[image, index] = canvas.exact_pixel(fragment, pose)

    def judge(self, footprints: Ints, pixels: Ints) -> tuple[Flags, Floats]:
        """Whether each candidate is within reach of its true place, and the shift to it."""
        shifts = self._pixels[self._agreement == self._agreement.max()][:, footprints] - pixels
        distances = np.abs(shifts).max(-1)
        right = distances.min(0) <= REACH + 0.5
        nearest = shifts[distances.argmin(0), np.arange(len(footprints))]
        return right, np.where(right[:, None], nearest, 0.0)

    def note(self, footprint: int, pixel: Ints) -> None:
        self._agreement += np.abs(self._pixels[:, footprint] - pixel).max(-1) <= 2 * REACH


def _symmetric_images(solution: Assembly, canvas: Canvas) -> list[list[Pose]]:
    """The solution under each allowed orientation that leaves the target as it is."""
    target = canvas.target
    centre = np.array(target.centroid.coords[0])
    images = []
    for orientation in range(canvas.orientations):
        turning = canvas.turning(orientation)
        x, y = centre - turning.move(centre)
        symmetry = Pose(x, y, turning.angle, turning.flip)
        if symmetry.apply(target).hausdorff_distance(target) < 1e-4 * canvas.side:
            images.append([pose.followed_by(symmetry) for pose in solution.poses if pose])
    return images
