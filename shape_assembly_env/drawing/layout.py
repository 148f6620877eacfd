"""Loose fragments, or whole pictures, side by side in rows."""

import math
from collections.abc import Sequence

import numpy as np
import shapely

from ..arrays import Array
from ..geometry import Shape, box_centre, longer_side
from ..puzzle import Pose

# Fragments in rows are this share of their size apart.
_SPACING = 0.15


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
