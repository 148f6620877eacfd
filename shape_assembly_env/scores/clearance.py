"""Which fragments lie clear of the others, and inside the target."""

from collections.abc import Sequence

import numpy as np
import shapely

from ..arrays import Flags
from ..geometry import Shape, polygonal
from ..puzzle import Assembly

_ENOUGH = 0.8 - 1e-6  # Four fifths, whatever the rounding.
# Vertices snap to this share of a fragment's size, since shapely loses area between edges that
# nearly coincide.
_GRID = 1e-9


def lie_clear(assembly: Assembly) -> Flags:
    """For each placed fragment, whether four fifths of it are clear, and four fifths inside."""
    placed, target = [shape for shape in assembly.placed if shape], assembly.puzzle.target
    # Moving a shape that touches itself can make it cross itself.
    shapes = [shape if shape.is_valid else polygonal(shapely.make_valid(shape)) for shape in placed]
    tree, clear = shapely.STRtree(shapes), np.zeros(len(shapes), bool)
    for own, shape in enumerate(shapes):
        others = [shapes[other] for other in tree.query(shape) if other != own]
        inside = target is None or 1 - _uncovered(shape, [target]) >= _ENOUGH
        clear[own] = inside and _uncovered(shape, others) >= _ENOUGH
    return clear


def _uncovered(shape: Shape, covers: Sequence[Shape]) -> float:
    """The share of the shape that nothing covers. It stops once too little is left."""
    left = shape
    for cover in covers:
        left = polygonal(shapely.difference(left, cover, grid_size=_GRID * shape.area**0.5))
        if left.area < _ENOUGH * shape.area:
            break
    return left.area / shape.area
