"""From the first network's chances to one patch for each piece."""

from dataclasses import dataclass

import cv2
import numpy as np

from shape_assembly_env.internal.arrays import Array, Flags, Floats

# In pixels of the chances. Less than this is a speck, of which the network can tell nothing.
_LEAST_AREA = 30
# The network is shown pieces of about 2,000 pixels, so what is this large may be a built part.
_BUILT_AREA = 6000
# A hole in a built part is a gap from this area.
_LEAST_GAP = 500
_CONTOUR = 0.35  # Below a half, since a contour runs through the outermost pixels.
# From this chance, a pixel may hold a piece together.
_BRIDGED = 0.12
# Pieces are of one size if this many have quartiles this close.
_CROWD, _ALIKE = 3, 1.5
# A core is a piece's from this share of their area, or else of the largest core. A knob has less.
_LEAST_OF_USUAL, _LEAST_OF_LARGEST = 0.35, 0.12
# The widest contact between two pieces, as a share of their size.
_WIDEST_CONTACT = 0.4
_MARGIN = 3


@dataclass(frozen=True)
class Patch:
    """`ring`, the `gaps` in it, and `size`, the root of the area, are in the picture's pixels.

    `certainty` is the soft IoU with the network's chances, in a copy of this `scale`.
    """

    ring: Floats
    gaps: list[Floats]
    size: float
    certainty: float
    scale: float
    on_border: float
    touches: bool


def patches_of(chances: Array, scale: float) -> list[Patch]:
    """From `chances_in`. `scale` is their size over the whole picture's."""
    covered, apart = cv2.split(chances)
    # The network may miss a contact that is a hairline.
    cores = cv2.erode((apart > 0.5).view(np.uint8), np.ones((3, 3)))
    usual, patches = _usual_area(covered > 0.5), []
    _, labels, boxes, _ = cv2.connectedComponentsWithStats((covered > _BRIDGED).view(np.uint8))
    for label in 1 + np.flatnonzero(boxes[1:, cv2.CC_STAT_AREA] >= _LEAST_AREA):
        left, top = corner = np.maximum(boxes[label, :2] - _MARGIN, 0)
        right, bottom = boxes[label, :2] + boxes[label, 2:4] + _MARGIN
        window = np.s_[top:bottom, left:right]
        parts = _parted(covered[window] * (labels[window] == label), cores[window], usual)
        for own in parts:
            if np.count_nonzero(own > 0.5) >= _LEAST_AREA:
                rings, size, certainty = _outlined(own)
                margins = np.minimum(rings[0] + corner, covered.shape[::-1] - corner - rings[0])
                on_border, touches = (margins < 0.5).any(axis=1).mean(), len(parts) > 1
                ring, *gaps = ((each + corner) / scale for each in rings)
                patches.append(
                    Patch(ring, gaps, size / scale, certainty, scale, on_border, touches)
                )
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


def _parted(region: Array, cores: Array, usual: float) -> list[Array]:
    """Each of a region's chances goes to the nearest core that is large enough for a piece."""
    labels = cv2.connectedComponents(cores * (region > 0))[1]
    areas = np.bincount(labels.ravel())[1:]
    least = _LEAST_OF_USUAL * usual or _LEAST_OF_LARGEST * min(areas.max(initial=0), _BUILT_AREA)
    kept = 1 + np.flatnonzero(areas > max(_LEAST_AREA, least))
    if len(kept) < 2 or areas.sum() < (1 + _LEAST_OF_USUAL) * usual:
        return [region]
    others = np.isin(labels, kept, invert=True).view(np.uint8)
    owners = cv2.distanceTransformWithLabels(others, cv2.DIST_L2, cv2.DIST_MASK_5)[1]
    parts = [region * (owners == core) for core in np.unique(owners[region > 0])]
    smallest = min(parts, key=np.sum)
    contact = np.sum((cv2.dilate(smallest, np.ones((3, 3))) > 0.5) & (region - smallest > 0.5))
    # A line of the print may look like a long contact.
    return parts if usual or contact < _WIDEST_CONTACT * smallest.sum() ** 0.5 else [region]


def _outlined(chances: Array) -> tuple[list[Floats], float, float]:
    """The outer edge and the gaps, where the first pixel spans 0 to 1; the size and certainty."""
    fine = cv2.resize(chances, None, fx=2, fy=2)
    for level in (_CONTOUR, _BRIDGED):  # Print in the ground's colour may nearly cut it through.
        mask = (fine > level).view(np.uint8)
        contours, [links] = cv2.findContours(mask, cv2.RETR_CCOMP, cv2.CHAIN_APPROX_NONE)
        areas = np.array([cv2.contourArea(contour) for contour in contours]) / 4
        if np.count_nonzero((links[:, 3] < 0) & (areas > _LEAST_AREA)) < 2:
            break
    outer = areas.argmax()
    is_gap = (links[:, 3] == outer) & (areas > _LEAST_GAP) & (areas[outer] > _BUILT_AREA)
    rings = [contours[index] for index in (outer, *np.flatnonzero(is_gap))]
    filled = cv2.fillPoly(np.zeros_like(mask), rings, (1,))
    inside = (filled[::2, ::2] > 0) & (chances > 0.5)
    inside |= cv2.erode(filled, np.ones((5, 5)))[::2, ::2] > 0
    area, held = max(1, int(np.count_nonzero(inside))), chances[inside].sum()
    certainty = float(held / (area + chances.sum() - held))
    return [(ring[:, 0] + 0.5) / 2 for ring in rings], area**0.5, certainty
