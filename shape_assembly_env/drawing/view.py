"""Between a puzzle's units, y up, and an image's pixels, y down."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import shapely
from numpy.typing import ArrayLike

from ..arrays import Floats
from ..geometry import Shape, box_centre, longer_side


class View(NamedTuple):
    point: Floats  # in the puzzle,
    pixel: Floats | tuple[float, float]  # and where that is in the image
    zoom: float  # pixels per unit

    def to_pixels(self, points: Floats) -> Floats:
        return (points - self.point) * (self.zoom, -self.zoom) + self.pixel

    def to_puzzle(self, pixels: ArrayLike) -> Floats:
        return np.asarray(np.subtract(pixels, self.pixel) / (self.zoom, -self.zoom) + self.point)

    def shape(self, shape: Shape) -> Shape:
        return shapely.transform(shape, self.to_pixels)


def square_view(shapes: Sequence[Shape], side: int, margin: float) -> View:
    """The shapes in the middle of a square image, with `margin` of their size around them."""
    box = shapely.box(*shapely.total_bounds(shapes))
    return View(box_centre(box), (side / 2, side / 2), side / longer_side(box) / (1 + 2 * margin))
