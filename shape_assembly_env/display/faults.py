"""Where an assembly overlaps itself or overhangs the target. Gaps are what is left showing."""

from typing import NamedTuple

import shapely
from shapely import Polygon

from ..geometry import polygons_of
from ..puzzle import Assembly

# Thinner than this share of the target's size, a region is only rounding.
_HAIRLINE = 1e-4


class Faults(NamedTuple):
    overlap: list[Polygon]
    overhang: list[Polygon]


def find_faults(assembly: Assembly) -> Faults:
    target = assembly.puzzle.target
    # Moving a shape that touches itself can make it cross itself, by a rounding error.
    tree = shapely.STRtree(shapely.make_valid([shape for shape in assembly.placed if shape]))
    placed, least = tree.geometries, _HAIRLINE * target.area**0.5
    first, second = tree.query(placed)
    overlaps = shapely.intersection(placed[first[first < second]], placed[second[first < second]])
    overhangs = shapely.difference(placed, target)
    return Faults(
        *(
            [part for part in polygons_of(regions) if 2 * part.area > least * part.length]
            for regions in (overlaps, overhangs)
        )
    )
