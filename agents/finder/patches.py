"""From the first network's chances to one patch for each piece."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from shape_assembly_env.arrays import Array, Flags, Floats

# In pixels of the chances. Less than this is a speck, of which the network can tell nothing.
_LEAST_AREA = 30
# A part of a patch is a piece of its own from this share of the largest part. A knob has less.
_LEAST_PART = 0.12
# The network is shown pieces of about 2,000 pixels. What has this many may be a built part, and a
# hole in that is a gap if it has the second number.
_BUILT_AREA = 6000
_LEAST_GAP = 500
# A pixel is covered from the first chance. From the second, it may hold a piece together.
_COVERED, _BRIDGED = 0.5, 0.12
# Pieces are of one size if this many have quartiles this close. Then one piece has less than
# `_MOST_ONE` of their area, and more than `_LEAST_ONE`.
_CROWD, _ALIKE = 3, 1.5
_LEAST_ONE, _MOST_ONE = 0.5, 1.45
# The widest contact between two pieces, as a share of their size; and one that no piece has.
_WIDEST_CONTACT, _HAIRLINE = 0.4, 0.05
# More pieces than this are parted only where the network sees them meet.
_MOST_JOINED = 4.5
_MARGIN = 3

Window = tuple[slice, slice]


@dataclass(frozen=True)
class Patch:
    """`ring`, the `gaps` in it, and `size`, the root of the area, are in the picture's pixels.

    `certainty` is the soft IoU of the network's chances with the patch itself.
    """

    ring: Floats
    size: float
    certainty: float
    on_border: float
    touches: bool
    gaps: tuple[Floats, ...] = ()


def patches_of(chances: Array, scale: float) -> list[Patch]:
    """From `chances_in`. `scale` is their size over the whole picture's."""
    covered, apart = cv2.split(chances)
    usual, patches = _usual_area(covered > _COVERED), []
    for window, region in _parts_of(covered > _BRIDGED):
        for inner, own, touches in _pieces(covered[window] * region, apart[window], usual):
            rings, area, certainty = _outlined(own)
            corner = (window[1].start + inner[1].start, window[0].start + inner[0].start)
            ring = rings[0] + corner
            on_border = ((ring < 1) | (ring > np.subtract(covered.shape[::-1], 1))).any(axis=1)
            size, gaps = area**0.5 / scale, tuple((gap + corner) / scale for gap in rings[1:])
            patches.append(Patch(ring / scale, size, certainty, on_border.mean(), touches, gaps))
    return patches


def _usual_area(mask: Flags) -> float:
    """A piece's, or 0 if they differ."""
    areas = cv2.connectedComponentsWithStats(mask.view(np.uint8))[2][1:, cv2.CC_STAT_AREA]
    areas = areas[areas > _LEAST_AREA]
    if len(areas) < _CROWD:
        return 0
    weights = areas.clip(max=np.sort(areas)[-_CROWD])  # Neither specks nor one heap decide.
    low, usual, high = np.quantile(areas, (0.25, 0.5, 0.65), weights=weights, method="inverted_cdf")
    return float(usual) if high < _ALIKE * low else 0


def _parts_of(mask: Flags) -> list[tuple[Window, Flags]]:
    """Each connected part but for specks, as a box with a margin and its own pixels within that."""
    _, labels, boxes, _ = cv2.connectedComponentsWithStats(mask.view(np.uint8), connectivity=4)
    parts = []
    for label, (left, top, width, height, area) in enumerate(boxes.tolist()):
        if label and area >= _LEAST_AREA:
            rows = slice(max(0, top - _MARGIN), top + height + _MARGIN)
            columns = slice(max(0, left - _MARGIN), left + width + _MARGIN)
            parts.append(((rows, columns), labels[rows, columns] == label))
    return parts


def _pieces(covered: Array, apart: Array, usual: float) -> Iterator[tuple[Window, Array, bool]]:
    """Those in one region: a box, the piece's own chances in it, and whether it touches another."""
    strong = covered > _COVERED
    parts = _parts_of(strong)
    areas = sorted(part.sum() for _, part in parts)
    if len(parts) > 1 and (sum(areas) < _MOST_ONE * usual or sum(areas[:-1]) < _least_part(areas)):
        # One piece, which print in the ground's colour nearly cuts through.
        yield np.s_[0:, 0:], np.where(covered > 0, covered.clip(_COVERED + 0.01), 0), False
        return
    for window, part in parts:
        masks = _parted(part, apart[window], usual)
        for mask in masks:
            near = cv2.dilate(mask.view(np.uint8), np.ones((5, 5))) > 0
            yield window, covered[window] * (mask | near & ~strong[window]), len(masks) > 1


def _least_part(areas: Sequence[int] | Array) -> float:
    """Beside a built part, a whole piece has a small share of the area."""
    return _LEAST_PART * min(max(areas, default=0), _BUILT_AREA / 2)


def _parted(mask: Flags, apart: Array, usual: float) -> list[Flags]:
    """Where the network sees pieces meet or, if it is too large for one, where it is narrow."""
    if (area := np.count_nonzero(mask)) < _MOST_ONE * usual:
        return [mask]
    depth = cv2.distanceTransform((mask & (apart > _COVERED)).view(np.uint8), cv2.DIST_L2, 3)
    # An arm of a built part is narrow between two sockets.
    widest = _WIDEST_CONTACT * usual**0.5 * (area < _MOST_JOINED * usual)
    widest = widest or _HAIRLINE * min(area, _BUILT_AREA) ** 0.5
    for least in np.arange(0, widest / 2):
        masks = _shared_out(mask, depth > least)
        smallest = min(masks, key=np.count_nonzero)
        grown = cv2.dilate(smallest.view(np.uint8), np.ones((3, 3))) > 0
        contact = np.sum(grown & mask & ~smallest)
        # A line of the print may look like a long contact.
        is_piece = smallest.sum() > (_LEAST_ONE * usual or (contact / _WIDEST_CONTACT) ** 2)
        if len(masks) > 1 and is_piece:
            return [piece for each in masks for piece in _parted(each, apart, usual)]
    return [mask]


def _shared_out(mask: Flags, cores: Flags) -> list[Flags]:
    """Each pixel goes to the large core that reaches it first without leaving the mask."""
    _, labels = cv2.connectedComponents(cores.view(np.uint8), connectivity=4, ltype=cv2.CV_16U)
    areas = np.bincount(labels.ravel())[1:]
    kept = 1 + np.flatnonzero(areas > max(_LEAST_AREA, _least_part(areas)))
    if len(kept) < 2:
        return [mask]
    owners = labels * np.isin(labels, kept)
    while True:
        beside = cv2.dilate(owners, cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3)))
        reached = mask & (owners == 0) & (beside > 0)
        if not reached.any():
            return [owners == core for core in kept]
        owners[reached] = beside[reached]


def _outlined(chances: Array) -> tuple[list[Floats], float, float]:
    """The largest part's outer edge and then its gaps, its area, and its certainty.

    The first pixel spans 0 to 1.
    """
    fine = cv2.resize(chances, None, fx=2, fy=2)
    # A contour runs through the outermost pixels, so it is drawn a little further out.
    mask = (fine > 0.7 * _COVERED).view(np.uint8)
    contours, [links] = cv2.findContours(mask, cv2.RETR_CCOMP, cv2.CHAIN_APPROX_NONE)
    areas = np.array([cv2.contourArea(contour) for contour in contours]) / 4
    outer = areas.argmax()
    is_gap = (links[:, 3] == outer) & (areas > _LEAST_GAP) & (areas[outer] > _BUILT_AREA)
    rings = [contours[index] for index in (outer, *np.flatnonzero(is_gap))]
    filled = cv2.fillPoly(np.zeros_like(mask), rings, (1,))
    inside = (filled[::2, ::2] > 0) & (chances > _COVERED)
    inside |= cv2.erode(filled, np.ones((5, 5)))[::2, ::2] > 0
    area, held = max(1, np.count_nonzero(inside)), chances.sum(where=inside)
    certainty = held / (area + chances.sum() - held)
    return [(ring[:, 0] + 0.5) / 2 for ring in rings], float(area), float(certainty)
