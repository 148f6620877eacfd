"""Between a puzzle's units, y up, and an image's pixels, y down."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import shapely

from ..arrays import Floats
from ..geometry import Shape
from .panel import legible_scale, typical_size

# Around the fragments, as a share of a typical one's size.
_MARGIN = 0.2


class View(NamedTuple):
    corner: Floats  # the point at the image's upper left
    stretch: Floats  # pixels per unit across, and minus those down
    size: tuple[int, int]

    def to_pixels(self, points: Floats) -> Floats:
        return (points - self.corner) * self.stretch

    def from_pixels(self, pixels: Floats) -> Floats:
        return pixels / self.stretch + self.corner

    def shape(self, shape: Shape) -> Shape:
        return shapely.transform(shape, self.to_pixels)


def view_of(fragments: Sequence[Shape], target: Shape | None = None) -> View:
    """One that holds them all, large enough to number."""
    margin = _MARGIN * typical_size(fragments) * np.array([-1, -1, 1, 1])
    left, bottom, right, top = shapely.total_bounds([target, *fragments]) + margin
    scale = legible_scale(fragments, [(right - left, top - bottom)])
    size = max(1, round((right - left) * scale)), max(1, round((top - bottom) * scale))
    return View(np.array([left, top]), np.array([scale, -scale]), size)
