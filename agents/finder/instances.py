"""From the mask network's probability maps to one instance mask for each piece.

Areas are in pixels of the maps. A built part is a group of pieces that are already joined.
"""

from dataclasses import dataclass

import cv2
import numpy as np

from shape_assembly_env.internal.arrays import Array, Flags, Floats

_LEAST_AREA = 30  # Anything smaller is a speck, of which the network can tell nothing.
_BUILT_PART_AREA = 6000  # The network is shown single pieces of about 2,000 pixels.
_LEAST_HOLE_AREA = 500  # in a built part
_CONTOUR_THRESHOLD = 0.35  # Below a half, since a contour runs through the outermost pixels.
_CONNECTING_THRESHOLD = 0.12  # A pixel with this probability may hold two parts of a mask together.
_FEWEST_FOR_COMMON_AREA = 3  # pieces
_MOST_AREA_RATIO = 1.5  # between a high and a low quantile, if pieces are of one size
# A seed with less than this share of the common area, or else of the largest seed's, is a knob.
_SEED_SHARE_OF_COMMON = 0.35
_SEED_SHARE_OF_LARGEST = 0.12
_WIDEST_CONTACT = 0.4  # between two pieces, as a share of their size
_MARGIN = 3


@dataclass(frozen=True)
class Instance:
    """The mask of one piece. Lengths are in the whole picture's pixels."""

    ring: Floats
    holes: list[Floats]
    size: float  # the square root of its area
    confidence: float  # its soft IoU with the probability map
    scale: float  # of the copy in which it was found
    on_border: float  # the share of its ring that lies on the picture's border
    touches: bool  # whether it was split from a mask that held several pieces


def find_instances(probabilities: Array, scale: float) -> list[Instance]:
    """From the maps that `segment` gives for a copy of this `scale`."""
    covered, interior = cv2.split(probabilities)
    # The network may miss a contact that is a hairline.
    seeds = cv2.erode((interior > 0.5).view(np.uint8), np.ones((3, 3)))
    common_area = _common_area(covered > 0.5)
    foreground = (covered > _CONNECTING_THRESHOLD).view(np.uint8)
    _, labels, boxes, _ = cv2.connectedComponentsWithStats(foreground)
    instances = []
    for label in 1 + np.flatnonzero(boxes[1:, cv2.CC_STAT_AREA] >= _LEAST_AREA):
        left, top = corner = np.maximum(boxes[label, :2] - _MARGIN, 0)
        right, bottom = boxes[label, :2] + boxes[label, 2:4] + _MARGIN
        window = np.s_[top:bottom, left:right]
        parts = _split(covered[window] * (labels[window] == label), seeds[window], common_area)
        touches = len(parts) > 1
        for part in parts:
            if np.count_nonzero(part > 0.5) >= _LEAST_AREA:
                rings, size, confidence = _find_contours(part)
                margins = np.minimum(rings[0] + corner, covered.shape[::-1] - corner - rings[0])
                on_border = (margins < 0.5).any(axis=1).mean()
                ring, *holes = ((each + corner) / scale for each in rings)
                size /= scale
                instances.append(Instance(ring, holes, size, confidence, scale, on_border, touches))
    return instances


def _common_area(mask: Flags) -> float:
    """The area of a piece if they are all of about one size, or else 0."""
    areas = cv2.connectedComponentsWithStats(mask.view(np.uint8))[2][1:, cv2.CC_STAT_AREA]
    areas = areas[areas > _LEAST_AREA]
    if len(areas) < _FEWEST_FOR_COMMON_AREA:
        return 0
    # Neither specks nor one heap should decide.
    weights = areas.clip(max=np.sort(areas)[-_FEWEST_FOR_COMMON_AREA])
    low, mid, high = np.quantile(areas, (0.25, 0.5, 0.65), weights=weights, method="inverted_cdf")
    return float(mid) if high < _MOST_AREA_RATIO * low else 0


def _split(region: Array, seeds: Array, common_area: float) -> list[Array]:
    """A watershed by distance: each pixel goes to the nearest seed that is as large as a piece."""
    labels = cv2.connectedComponents(seeds * (region > 0))[1]
    areas = np.bincount(labels.ravel())[1:]
    largest = min(areas.max(initial=0), _BUILT_PART_AREA)
    least = _SEED_SHARE_OF_COMMON * common_area or _SEED_SHARE_OF_LARGEST * largest
    kept = 1 + np.flatnonzero(areas > max(_LEAST_AREA, least))
    if len(kept) < 2 or areas.sum() < (1 + _SEED_SHARE_OF_COMMON) * common_area:
        return [region]
    others = np.isin(labels, kept, invert=True).view(np.uint8)
    owners = cv2.distanceTransformWithLabels(others, cv2.DIST_L2, cv2.DIST_MASK_5)[1]
    parts = [region * (owners == seed) for seed in np.unique(owners[region > 0])]
    smallest = min(parts, key=np.sum)
    contact = np.sum((cv2.dilate(smallest, np.ones((3, 3))) > 0.5) & (region - smallest > 0.5))
    # A line of the print may look like a long contact.
    return parts if common_area or contact < _WIDEST_CONTACT * smallest.sum() ** 0.5 else [region]


def _find_contours(probabilities: Array) -> tuple[list[Floats], float, float]:
    """The outer ring and the holes, where the first pixel spans 0 to 1; the size and confidence."""
    fine = cv2.resize(probabilities, None, fx=2, fy=2)
    # Print in the background's colour may nearly cut a piece through.
    for level in (_CONTOUR_THRESHOLD, _CONNECTING_THRESHOLD):
        mask = (fine > level).view(np.uint8)
        contours, [links] = cv2.findContours(mask, cv2.RETR_CCOMP, cv2.CHAIN_APPROX_NONE)
        areas = np.array([cv2.contourArea(contour) for contour in contours]) / 4
        if np.count_nonzero((links[:, 3] < 0) & (areas > _LEAST_AREA)) < 2:
            break
    outer = areas.argmax()
    is_hole = (links[:, 3] == outer) & (areas > _LEAST_HOLE_AREA)
    holes = np.flatnonzero(is_hole & (areas[outer] > _BUILT_PART_AREA))
    rings = [contours[index] for index in (outer, *holes)]
    filled = cv2.fillPoly(np.zeros_like(mask), rings, (1,))
    inside = (filled[::2, ::2] > 0) & (probabilities > 0.5)
    inside |= cv2.erode(filled, np.ones((5, 5)))[::2, ::2] > 0
    area = max(1, int(np.count_nonzero(inside)))
    intersection = probabilities[inside].sum()
    confidence = float(intersection / (area + probabilities.sum() - intersection))
    return [(ring[:, 0] + 0.5) / 2 for ring in rings], area**0.5, confidence
