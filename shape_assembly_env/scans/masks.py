"""Operations on masks and colour fields, in OpenCV since scipy's take ten times as long."""

from collections.abc import Iterator

import cv2
import numpy as np

from ..arrays import Array, Flags

Window = tuple[slice, slice]


def blurred(values: Array, sigma: float) -> Array:
    return cv2.GaussianBlur(values, (0, 0), sigma, borderType=cv2.BORDER_REPLICATE)


def greatest_near(values: Array, reach: int) -> Array:
    return cv2.dilate(values, np.ones((2 * reach + 1, 2 * reach + 1), np.uint8))


def dots(first: Array, second: Array) -> Array:
    """(H, W, 3) twice -> (H, W): the mean of the channels' products."""
    return cv2.transform(first * second, np.full((1, 3), 1 / 3))


def lengths(colours: Array) -> Array:
    """(H, W, 3) -> (H, W): the root mean square of the channels, so grey keeps its levels."""
    return np.asarray(np.sqrt(dots(colours, colours)))


def steepness(colours: Array) -> Array:
    """(H, W) or (H, W, 3) float32 -> (H, W): levels per pixel."""
    across, down = (cv2.Sobel(colours, -1, *order, scale=1 / 8) for order in ((1, 0), (0, 1)))
    sizes = cv2.magnitude(across, down, across)
    return sizes if sizes.ndim == 2 else lengths(sizes)


def shrunk(mask: Flags, radius: int) -> Flags:
    return cv2.erode(mask.view(np.uint8), _disc(radius)) > 0


def grown(mask: Flags, radius: int) -> Flags:
    return cv2.dilate(mask.view(np.uint8), _disc(radius)) > 0


def opened(mask: Flags, radius: int) -> Flags:
    """Without the parts that are too thin to hold a disc."""
    return grown(shrunk(mask, radius), radius)


def depths(mask: Flags) -> Array:
    """Each pixel's distance from the outside, which includes all beyond the array."""
    padded = np.pad(mask, 1).view(np.uint8)
    return cv2.distanceTransform(padded, cv2.DIST_L2, cv2.DIST_MASK_5)[1:-1, 1:-1]


def filled(mask: Flags) -> Flags:
    """Without holes."""
    outside = np.pad(mask, 1).view(np.uint8)
    cv2.floodFill(outside, None, (0, 0), (2,))
    return np.asarray(outside[1:-1, 1:-1] != 2)


def labelled(mask: Flags) -> Array:
    """The connected parts numbered from 1, and 0 elsewhere."""
    return cv2.connectedComponents(mask.view(np.uint8), connectivity=4)[1]


def joined_to(mask: Flags, seeds: Flags) -> Flags:
    """The connected parts of `mask` that hold a seed."""
    labels = labelled(mask)
    kept = np.zeros(labels.max() + 1, bool)
    kept[labels[seeds & mask]] = True
    return np.asarray(kept[labels])


def parts_of(mask: Flags, least_area: float = 0, margin: int = 0) -> Iterator[tuple[Window, Flags]]:
    """Each connected part, as a box with `margin` around it and its own pixels within that."""
    _, labels, boxes, _ = cv2.connectedComponentsWithStats(mask.view(np.uint8), connectivity=4)
    for label, (left, top, width, height, area) in enumerate(boxes.tolist()):
        if label and area >= least_area:
            rows = slice(max(0, top - margin), top + height + margin)
            columns = slice(max(0, left - margin), left + width + margin)
            yield (rows, columns), labels[rows, columns] == label


def reaches_border(window: Window, shape: tuple[int, ...]) -> bool:
    return any(
        not span.start or span.stop >= side for span, side in zip(window, shape, strict=True)
    )


def _disc(radius: int) -> Array:
    return cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * radius + 1, 2 * radius + 1))
