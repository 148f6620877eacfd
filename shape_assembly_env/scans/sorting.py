"""Which finds are pieces, which of those are doubtful, and the order to number them in."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from shapely import Polygon

from ..arrays import Floats
from ..limits import MAX_FRAGMENTS
from ..wording import listed
from .find import Find
from .scan import Findings

CUT_OFF = "crosses the edge"
DUST = "dust"
MARK = "does not look like the pieces"

# Something of this many times a typical piece's area may be several pieces.
_SUSPECT = 1.6
# Of a typical piece's area, and of its thickness: less is dust, and thinner is a mark.
_LEAST_AREA = 0.03
_LEAST_THICKNESS = 0.2
# Among jigsaw pieces, anything with less than this share of their area is no piece.
_LEAST_IN_JIGSAW = 0.38
# A piece of which more than this share of the outline is the picture's edge is cut off.
_GRAZING = 0.06
# With more than this share, it is the scanner's rim or the table.
_RIM = 0.48
# The norms come from the finds this near the best certainty. If theirs is less, none is a piece.
_LEAST_CERTAINTY = 0.75
_NEARLY_BEST = 0.09
# A piece is less certain than the others by this at most.
_LEEWAY, _LEEWAY_IN_JIGSAW, _LEEWAY_AT_THEIR_SIZE = 0.15, 0.07, 0.3
# Pieces are of one size, so that an odd one stands out, if this many have quartiles this close.
_CROWD = 6
_ALIKE = 1.5
# A jigsaw piece's outline is so many times as long as its hull's. Among such, something smooth
# is a label or a button, if the pieces are alike or it is a little less certain.
_KNOBBLY, _SMOOTH = 1.13, 1.03
_A_LITTLE = 0.03


@dataclass(frozen=True)
class Norms:
    """What this puzzle's pieces are like."""

    area: float
    thickness: float
    certainty: float
    alike: bool
    knobbly: bool


def typical(areas: Sequence[float] | Floats) -> float:
    """The median, not counting the specks, which may outnumber the pieces."""
    sizes = np.asarray(areas, float)
    by_weight = np.quantile(sizes, 0.5, weights=sizes, method="inverted_cdf")
    return float(np.median(sizes[sizes > _LEAST_AREA * by_weight]))


def norms_so_far(pages: Sequence[Sequence[Find]]) -> Iterator[Norms]:
    """From each page and those before it, so that a further page changes no earlier number."""
    measures = np.empty((0, 5))
    for finds in pages:
        rows = [
            (f.outline.area, _thickness(f.outline), _winding(f.outline), f.certainty, f.on_border)
            for f in finds
        ]
        measures = np.vstack([measures, *rows])
        yield _norms(*measures.T) if len(measures) else Norms(1, 1, 0, False, False)


def _norms(
    areas: Floats, thicknesses: Floats, windings: Floats, certainties: Floats, on_border: Floats
) -> Norms:
    kept = on_border <= max(_GRAZING, on_border.min())
    kept &= certainties >= certainties[kept].max() - _NEARLY_BEST
    area = typical(areas[kept])
    kept &= areas > _LEAST_AREA * area
    areas, certainties = areas[kept], certainties[kept]
    low, high = np.quantile(areas, (0.25, 0.75))
    # One sure piece outweighs a few things that only might be.
    weights = areas * certainties**20
    return Norms(
        area,
        thickness=float(np.median(thicknesses[kept])),
        certainty=float(np.average(certainties, weights=weights)),
        alike=bool(len(areas) >= _CROWD and high < _ALIKE * low),
        knobbly=bool(np.average(windings[kept] > _KNOBBLY, weights=weights) > 0.6),
    )


def objection_to(find: Find, norms: Norms) -> str | None:
    """Why it is no piece."""
    outline, share = find.outline, find.outline.area / norms.area
    if share < _LEAST_AREA:
        return DUST
    is_their_size = norms.alike and 1 / _SUSPECT < share < _SUSPECT and not find.on_border
    leeway = _LEEWAY_IN_JIGSAW if norms.knobbly else _LEEWAY
    leeway = _LEEWAY_AT_THEIR_SIZE if is_their_size else leeway
    if (
        _thickness(outline) < _LEAST_THICKNESS * norms.thickness
        or find.on_border > _RIM
        or norms.certainty < _LEAST_CERTAINTY
        or find.certainty < norms.certainty - leeway
    ):
        return MARK
    if find.on_border > _GRAZING:
        return CUT_OFF
    is_crumb = norms.alike and share < _LEAST_IN_JIGSAW
    stands_out = norms.alike or find.certainty < norms.certainty - _A_LITTLE
    is_label = stands_out and _winding(outline) < _SMOOTH
    return MARK if norms.knobbly and (is_crumb or is_label) else None


def doubt_about(find: Find, norms: Norms) -> str | None:
    """Why its outline may be wrong."""
    if find.on_border:
        return "touches the edge"
    if find.flaw:
        return find.flaw
    if norms.alike and find.outline.area > _SUSPECT * norms.area:
        return "unusually large"
    if norms.alike and find.outline.area < norms.area / 2:
        return "unusually small"
    return None


def reading_order(outlines: Mapping[int, Polygon]) -> list[int]:
    """Row by row. A row is the highest piece, and those whose centres are level with it."""
    centres = {index: outline.centroid.coords[0] for index, outline in outlines.items()}
    left = sorted(outlines, key=lambda index: -centres[index][1])
    ordered: list[int] = []
    while left:
        floor = outlines[left[0]].bounds[1]
        count = sum(centres[index][1] >= floor for index in left)
        ordered += sorted(left[:count], key=centres.__getitem__)
        del left[:count]
    return ordered


def check_piece_count(count: int, pages: Sequence[Findings]) -> None:
    names = listed(page.name for page in pages)
    if not any(page.finds for page in pages):
        raise ValueError(
            f"No pieces were found in {names}. Lay them apart, on a surface of another colour."
        )
    if not count:
        raise ValueError(
            f"No whole piece was found in {names}. Lay the pieces apart, and leave a margin "
            "all round them."
        )
    if count > MAX_FRAGMENTS:
        raise ValueError(
            f"There are {count:,} pieces in {names}; the limit is {MAX_FRAGMENTS:,}. "
            "Give fewer sheets."
        )


def _thickness(outline: Polygon) -> float:
    """The width, if it is a strip."""
    return 2 * outline.area / outline.length


def _winding(outline: Polygon) -> float:
    return outline.length / outline.convex_hull.length
