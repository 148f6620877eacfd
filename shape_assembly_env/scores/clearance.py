"""Which fragments lie clear of the others, and inside the target."""

from collections.abc import Sequence

import numpy as np
import shapely

from ..arrays import Flags, Floats
from ..geometry import Shape, polygonal
from ..puzzle import Assembly

_ENOUGH = 0.8 - 1e-6  # Four fifths, whatever the rounding.
# Vertices snap to this share of a fragment's size, since shapely loses area between edges that
# nearly coincide.
_GRID = 1e-9
# Simplifying a shape moves at most this share of its area.
_COARSENESS = 0.008


def lie_clear(assembly: Assembly) -> Flags:
    """For each placed fragment, whether four fifths of it are clear, and four fifths inside."""
    placed, target = [shape for shape in assembly.placed if shape], assembly.puzzle.target
    # Moving a shape that touches itself can make it cross itself.
    shapes = [shape if shape.is_valid else polygonal(shapely.make_valid(shape)) for shape in placed]
    tree, clear = shapely.STRtree(shapes), np.zeros(len(shapes), bool)
    surely_clear = _most_covered(tree) < 1 - _ENOUGH
    for own, shape in enumerate(shapes):
        others = [shapes[other] for other in tree.query(shape) if other != own]
        inside = target is None or 1 - _uncovered(shape, [target]) >= _ENOUGH
        clear[own] = inside and (surely_clear[own] or _uncovered(shape, others) >= _ENOUGH)
    return clear


def _most_covered(tree: shapely.STRtree) -> Floats:
    """A quick upper bound on the share of each shape that others cover, from coarse outlines."""
    areas, lengths = shapely.area(tree.geometries), shapely.length(tree.geometries)
    coarse = shapely.simplify(tree.geometries, _COARSENESS * areas / lengths)
    own, other = tree.query(tree.geometries)
    own, other = own[own < other], other[own < other]
    shared = shapely.area(shapely.intersection(coarse[own], coarse[other]))
    shared += _COARSENESS * (areas[own] + areas[other])
    covered = np.bincount(np.append(own, other), np.tile(shared, 2), len(areas))
    return np.asarray(covered / areas)


def _uncovered(shape: Shape, covers: Sequence[Shape]) -> float:
    """The share of the shape that nothing covers. It stops once too little is left."""
    left = shape
    for cover in covers:
        left = polygonal(shapely.difference(left, cover, grid_size=_GRID * shape.area**0.5))
        if left.area < _ENOUGH * shape.area:
            break
    return left.area / shape.area
