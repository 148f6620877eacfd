"""Where a fragment overlaps others or overhangs the target. Gaps are what is left showing."""

from collections.abc import Sequence

import numpy as np
import shapely
from shapely import Polygon

from ..geometry import Shape, polygons_of

# Thinner than this share of the target's size, a region is only rounding.
_HAIRLINE = 1e-4


def faults_of(
    shape: Shape, earlier: Sequence[Shape], target: Shape | None
) -> dict[str, list[Polygon]]:
    """The regions of "overlap" and of "overhang", in the order to draw them."""
    near = np.array(earlier, object)[shapely.STRtree(earlier).query(shape)]
    # Moving a shape that touches itself can make it cross itself, by a rounding error.
    mended, least = shapely.make_valid(shape), _HAIRLINE * (target or shape).area ** 0.5
    found = {
        "overlap": polygons_of(shapely.intersection(mended, shapely.make_valid(near))),
        "overhang": [] if target is None else polygons_of(mended.difference(target)),
    }
    return {
        name: [p for p in parts if 2 * p.area > least * p.length] for name, parts in found.items()
    }
