"""What the networks are shown of a picture."""

import cv2
import numpy as np

from shape_assembly_env.arrays import Array, Picture

FEATURES = 9
# A difference of this many levels gives half of the greatest response.
_FAINT = 10.0
# The ground's colour is averaged in cells of this many pixels, and then over about two cells.
_CELL = 8


def overview_features(picture: Picture, bare: Array | None = None) -> Array:
    """`bare` (H, W) is 1 where an earlier look saw no piece, which tells the ground's colour."""
    weights = np.ones(picture.shape[:2], np.float32) if bare is None else bare + np.float32(1e-6)
    weighted = cv2.merge([*(channel * weights for channel in cv2.split(picture)), weights])
    cells = [-(-side // _CELL) for side in picture.shape[1::-1]]
    sums: Array = cv2.resize(weighted, cells, interpolation=cv2.INTER_AREA)
    sums = cv2.GaussianBlur(sums, (0, 0), 2) + 0.03 * cv2.GaussianBlur(sums, (0, 0), 6)
    return _features(picture, cv2.resize(sums[..., :3] / sums[..., 3:], picture.shape[1::-1]))


def strip_features(strip: Picture) -> Array:
    """The ground's colour is that along the strip's outer side."""
    ground = cv2.blur(strip[:, -3:].mean(axis=1, keepdims=True, dtype=np.float32), (1, 21))
    return _features(strip, cv2.repeat(ground, 1, strip.shape[1]))


def _features(picture: Picture, ground: Array) -> Array:
    """(H, W, FEATURES): the colours, and how they differ from those nearby and from the ground's.

    Differences are compressed, so that faint edges show.
    """
    colours = picture.astype(np.float32)
    differences = [colours - other for other in (cv2.blur(colours, (7, 7)), ground)]
    for each in differences:
        each /= 0.5 * (np.abs(each) + _FAINT)
    return cv2.merge([colours / 64 - 2, *differences])
