"""Where things go in a picture: the view from units to pixels, and rows of fragments or images."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import shapely
from numpy.typing import ArrayLike

from ..geometry import Shape, box_centre, longer_side
from ..internal.arrays import Array, Floats
from ..puzzle import Pose

# Fragments in rows are this share of their size apart.
_SPACING = 0.15


class View(NamedTuple):
    """Between a puzzle's units, y up, and an image's pixels, y down."""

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


def typical_size(shapes: Sequence[Shape]) -> float:
    return float(np.median(shapely.area(shapes)) ** 0.5)


def in_rows(
    fragments: Sequence[Shape], left: float = 0, top: float = 0, width: float = 0
) -> list[Pose]:
    """Poses that lay the fragments in equal cells below `top`, in rows of at least `width`."""
    cell = max(map(longer_side, fragments)) + _SPACING * typical_size(fragments)
    columns = max(int(width / cell), math.ceil(len(fragments) ** 0.5))
    rows, places = np.divmod(range(len(fragments)), columns)
    centres = np.column_stack([left + (places + 0.5) * cell, top - (rows + 0.5) * cell])
    return [Pose(*shift) for shift in centres - [*map(box_centre, fragments)]]


def shelved(sizes: Array, width: float) -> Array:
    """The top-left corners of boxes of these (N, 2) sizes, by shelf packing in the order given."""
    corners, x, y, bottom = np.zeros_like(sizes), 0, 0, 0
    for index, (across, down) in enumerate(sizes):
        if x + across > width:
            x, y = 0, bottom
        corners[index] = x, y
        x, bottom = x + across, max(bottom, y + down)
    return corners
