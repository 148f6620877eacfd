"""Which detections are pieces, which of those are doubtful, and the order to number them in."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from shapely import Polygon

from ..internal.arrays import Floats
from ..internal.limits import MAX_FRAGMENTS
from ..internal.wording import listed
from .scan import Detection, Findings

CUT_OFF = "crosses the edge"
DUST = "dust"
MARK = "does not look like the pieces"
PICTURE = "part of a picture"
DUPLICATE = "photographed before"

# Something of this many times a typical piece's area may be several pieces.
_SUSPECT = 1.6
# With this many times its area, and with knobs, it is a part that has been built.
_BUILT = 2.5
# Of a typical piece's area: less than this is no norm, but may be a scrap. Less again is dust.
_SMALL = 0.03
_LEAST_AREA = 0.005
# Of its thickness. Thinner is a mark.
_LEAST_THICKNESS = 0.2
# Among jigsaw pieces, anything with less than this share of their area is no piece.
_LEAST_IN_JIGSAW = 0.38
# A piece of which more than this share of the outline is the picture's edge is cut off.
_GRAZING = 0.06
# With more than this share, it is the scanner's rim or the table.
_RIM = 0.48
# Norms come from detections this near the best certainty. If theirs is less, none is a piece.
_LEAST_CERTAINTY = 0.75
_NEARLY_BEST = 0.09
# A piece is less certain than the others by this at most.
_LEEWAY, _LEEWAY_IN_JIGSAW, _WIDE_LEEWAY = 0.15, 0.07, 0.3
# Pieces are of one size, so that an odd one stands out, if this many have quartiles this close.
_CROWD = 6
_ALIKE = 1.5
# A jigsaw piece's outline is so many times as long as its hull's. Among such, something smooth
# is a label or a button, if the pieces are alike or it is a little less certain.
KNOBBLY, _SMOOTH = 1.13, 1.03
_A_LITTLE = 0.03
# In levels. A surface's colour varies less than this, and a picture's more.
_MOST_SPREAD = 25
# A finished picture fills this share of its hull.
_CONVEX = 0.995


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
    return float(np.median(sizes[sizes > _SMALL * by_weight]))


def norms_so_far(pages: Sequence[Sequence[Detection]]) -> Iterator[Norms]:
    """From each page and those before it, so that a further page changes no earlier number."""
    measures = np.empty((0, 5))
    for detections in pages:
        rows = [
            (d.outline.area, _thickness(d.outline), winding(d.outline), d.certainty, d.on_border)
            for d in detections
        ]
        measures = np.vstack([measures, *rows])
        yield _norms(*measures.T) if len(measures) else Norms(1, 1, 0, False, False)


def _norms(
    areas: Floats, thicknesses: Floats, windings: Floats, certainties: Floats, on_border: Floats
) -> Norms:
    kept = on_border <= max(_GRAZING, on_border.min())
    kept &= certainties >= certainties[kept].max() - _NEARLY_BEST
    are_knobbly = kept & (windings > KNOBBLY)
    if 2 * are_knobbly.sum() >= kept.sum():  # A built part may outweigh all the loose pieces.
        kept &= areas < _BUILT * np.quantile(areas[are_knobbly], 0.25)
    area = typical(areas[kept])
    kept &= areas > _SMALL * area
    areas, certainties = areas[kept], certainties[kept]
    low, high = np.quantile(areas, (0.25, 0.75))
    # One sure piece outweighs a few things that only might be.
    weights = areas * certainties**20
    return Norms(
        area,
        thickness=float(np.median(thicknesses[kept])),
        certainty=float(np.average(certainties, weights=weights)),
        alike=bool(len(areas) >= _CROWD and high < _ALIKE * low),
        knobbly=bool(np.average(windings[kept] > KNOBBLY, weights=weights) > 0.6),
    )


def objection_to(detection: Detection, norms: Norms) -> str | None:
    """Why it is no piece."""
    outline, share = detection.outline, detection.outline.area / norms.area
    if share < (_SMALL if norms.knobbly else _LEAST_AREA):
        return DUST
    is_their_size = norms.alike and 1 / _SUSPECT < share < _SUSPECT
    # The finder sees least well what is far from the usual size.
    is_odd_size = is_built(outline, norms) or (share < 3 * _SMALL and not norms.knobbly)
    leeway = _LEEWAY_IN_JIGSAW if norms.knobbly else _LEEWAY
    leeway = _WIDE_LEEWAY if (is_their_size or is_odd_size) and not detection.on_border else leeway
    if (
        _thickness(outline) < min(_LEAST_THICKNESS, share**0.5 / 2) * norms.thickness
        or (is_odd_size and detection.certainty < _LEAST_CERTAINTY)
        or detection.on_border > _RIM
        or norms.certainty < _LEAST_CERTAINTY
        or detection.certainty < norms.certainty - leeway
    ):
        return MARK
    if detection.on_border > _GRAZING:
        return CUT_OFF
    is_crumb = norms.alike and share < _LEAST_IN_JIGSAW
    stands_out = norms.alike or detection.certainty < norms.certainty - _A_LITTLE
    is_label = stands_out and winding(outline) < _SMOOTH and not is_built(outline, norms)
    return MARK if norms.knobbly and (is_crumb or is_label) else None


def is_built(outline: Polygon, norms: Norms) -> bool:
    """Whether it is several jigsaw pieces that are joined. Their open sides make it longer."""
    has_knobs = outline.length - outline.convex_hull.length > norms.area**0.5
    return norms.knobbly and has_knobs and outline.area > _BUILT * norms.area


def are_pictures(pages: Sequence[Findings]) -> Iterator[bool]:
    """Whether each shows the finished puzzle or its lid. Only the other pages can tell."""
    norms = [next(norms_so_far([page.detections])) for page in pages]
    best = max((each.certainty for each in norms), default=0)
    jigsaws = [n for n in norms if n.knobbly and (n.alike or n.certainty > best - _A_LITTLE)]
    is_jigsaw = any(each.alike for each in jigsaws) or 2 * len(jigsaws) >= len(pages)
    most_spread = max(_MOST_SPREAD, _ALIKE * min((page.spread for page in pages), default=0))
    scraps = [own.area for page, own in zip(pages, norms, strict=True) if len(page.detections) > 2]
    for page, own in zip(pages, norms, strict=True):
        shapes = [each.outline for each in page.detections if not objection_to(each, own)]
        if is_jigsaw:
            is_intact = all(winding(s) < _SMOOTH and not is_built(s, jigsaws[0]) for s in shapes)
        else:
            is_large = len(shapes) == 1 and own.area > _SUSPECT * max(scraps, default=np.inf)
            is_intact = is_large and own.area > _CONVEX * shapes[0].convex_hull.area
        is_vague = own.certainty < best - (_LEEWAY_IN_JIGSAW if is_jigsaw else _LEEWAY)
        is_print = is_vague and len(page.detections) >= _CROWD and not own.alike
        is_sheet = own in jigsaws or (own.knobbly and len(page.detections) <= 2)
        yield not is_sheet and (is_intact or is_print or page.spread > most_spread)


def doubt_about(detection: Detection, norms: Norms) -> str | None:
    """Why its outline may be wrong."""
    if detection.on_border:
        return "touches the edge"
    if detection.flaw:
        return detection.flaw
    if norms.alike and _SUSPECT < detection.outline.area / norms.area < _BUILT:
        return "unusually large"
    if detection.outline.area < norms.area * (1 / 2 if norms.alike else _SMALL):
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
    if not count:
        raise ValueError(
            f"No pieces were found in {names}. Lay them apart and wholly in the picture, on a "
            "surface of another colour."
        )
    if count > MAX_FRAGMENTS:
        raise ValueError(
            f"There are {count:,} pieces in {names}; the limit is {MAX_FRAGMENTS:,}. "
            "Give fewer sheets."
        )


def _thickness(outline: Polygon) -> float:
    """The width, if it is a strip."""
    return 2 * outline.area / outline.length


def winding(outline: Polygon) -> float:
    return outline.length / outline.convex_hull.length
