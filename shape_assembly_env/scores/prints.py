"""Whether two faces show the same thing."""

import numpy as np
import shapely

from ..arrays import Flags, Floats, Ints
from ..face import Face
from ..geometry import Shape
from ..puzzle import Pose

# Faces agree if their colours differ by no more than this root mean square, in levels out of 255.
SAME_COLOUR = 2.0


class Print:
    """The pixels of a face whose centres lie inside its shape."""

    def __init__(self, shape: Shape, face: Face) -> None:
        self._face, linear = face, face.transform[:, :2]
        rows, columns = np.indices(face.image.shape[:2]) + 0.5
        pixels = np.stack([columns, rows], axis=-1) - face.transform[:, 2]
        centres = pixels @ np.linalg.inv(linear).T
        self._inside: Flags = shapely.contains_xy(shape, centres[..., 0], centres[..., 1])
        if not self._inside.any():  # The shape is smaller than a pixel.
            centres[:] = shapely.get_coordinates(shape.representative_point())
            self._inside[self._pixels_at(centres[0, :1])] = True
        self._points, self._colours = centres[self._inside], face.image[self._inside].astype(float)
        self.mean: Floats = self._colours.mean(0)

    def agrees_with(self, other: "Print", motion: Pose) -> bool:
        """Whether it looks like the other, once `motion` has laid it there."""
        return self._is_seen_in(other, motion) and other._is_seen_in(self, motion.inverse())

    def _is_seen_in(self, other: "Print", motion: Pose) -> bool:
        pixels = other._pixels_at(motion.move(self._points))
        differences = (other._face.image[pixels] - self._colours)[other._inside[pixels]]
        return bool(np.square(differences).sum() <= SAME_COLOUR**2 * differences.size)

    def _pixels_at(self, points: Floats) -> tuple[Ints, Ints]:
        (height, width), transform = self._inside.shape, self._face.transform
        columns, rows = (points @ transform[:, :2].T + transform[:, 2]).astype(np.int64).T
        return rows.clip(0, height - 1), columns.clip(0, width - 1)
