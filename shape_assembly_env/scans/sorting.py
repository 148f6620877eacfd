"""Which finds are pieces, which of those are doubtful, and the order to number them in."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import shapely
from shapely import Polygon

CUT_OFF = "crosses the edge"
DUST = "dust"
MARK = "writing, a label or the scanner's rim"

# Something of this many times a typical piece's area may be several pieces.
SUSPECT = 1.6
# Of a typical piece's area, and of its thickness: less is dust, and thinner is a mark.
_LEAST_AREA = 0.03
_LEAST_THICKNESS = 0.2
# A piece of which more than this share of the outline is the picture's edge is cut off.
_GRAZING = 0.06
# With more than this share, it is the scanner's rim or the table.
_RIM = 0.48
# A piece is doubtful if more than this share of its outline is faint.
_MOST_FAINT = 0.02
# Pieces are of one size, so that an odd one stands out, if this many have quartiles this close.
_CROWD = 6
_ALIKE = 1.5
# A label fills this share of its rectangle, among pieces that fill less than `_KNOBBLY` of theirs.
_RECTANGULAR = 0.96
_KNOBBLY = 0.8


@dataclass(frozen=True)
class Find:
    """Something on a sheet. `on_border` and `faint` are shares of its outline."""

    outline: Polygon
    on_border: float
    faint: float
    touches: bool


@dataclass(frozen=True)
class Norms:
    """What this puzzle's pieces are like."""

    area: float
    thickness: float
    alike: bool
    knobbly: bool


def typical(areas: Sequence[float]) -> float:
    """The median, not counting the specks, which may outnumber the pieces."""
    sizes = np.asarray(areas, float)
    by_weight = np.quantile(sizes, 0.5, weights=sizes, method="inverted_cdf")
    return float(np.median(sizes[sizes > _LEAST_AREA * by_weight]))


def norms_of(finds: Sequence[Find]) -> Norms:
    whole = [find.outline for find in finds if find.on_border <= _GRAZING]
    outlines = whole or [find.outline for find in finds]
    area = typical([outline.area for outline in outlines])
    pieces = [outline for outline in outlines if outline.area > _LEAST_AREA * area]
    low, high = np.quantile(shapely.area(pieces), (0.25, 0.75))
    crowd = len(pieces) >= _CROWD
    return Norms(
        area,
        thickness=float(np.median([_thickness(piece) for piece in pieces])),
        alike=bool(crowd and high < _ALIKE * low),
        knobbly=bool(crowd and np.median([_fill(piece) for piece in pieces]) < _KNOBBLY),
    )


def objection_to(find: Find, norms: Norms) -> str | None:
    """Why it is no piece."""
    if _thickness(find.outline) < _LEAST_THICKNESS * norms.thickness:
        return DUST if find.outline.area < _LEAST_AREA * norms.area else MARK
    if find.on_border > _GRAZING:
        return MARK if find.on_border > _RIM else CUT_OFF
    if find.outline.area < _LEAST_AREA * norms.area:
        return DUST
    if norms.knobbly and _fill(find.outline) > _RECTANGULAR:
        return MARK
    return None


def doubt_about(find: Find, norms: Norms) -> str | None:
    """Why its outline may be wrong."""
    if find.touches:
        return "touches another"
    if find.on_border:
        return "touches the edge"
    if find.faint > _MOST_FAINT:
        return "faint edge"
    if norms.alike and find.outline.area > SUSPECT * norms.area:
        return "unusually large"
    if norms.alike and find.outline.area < norms.area / SUSPECT**2:
        return "unusually small"
    return None


def in_reading_order(finds: Sequence[Find]) -> list[Find]:
    """Row by row. A row is the highest piece, and those whose centres are level with it."""
    left = sorted(finds, key=lambda find: -find.outline.centroid.y)
    ordered: list[Find] = []
    while left:
        floor = left[0].outline.bounds[1]
        count = sum(find.outline.centroid.y >= floor for find in left)
        ordered += sorted(left[:count], key=lambda find: find.outline.centroid.x)
        del left[:count]
    return ordered


def _thickness(outline: Polygon) -> float:
    """The width, if it is a strip."""
    return 2 * outline.area / outline.length


def _fill(outline: Polygon) -> float:
    return outline.area / outline.minimum_rotated_rectangle.area
