"""Showing the first network a small copy of a picture."""

import cv2
import numpy as np

from shape_assembly_env.arrays import Array, Picture

from .features import overview_features
from .ground import bare_in, with_light_parts
from .inference import UNet
from .patches import Patch, patches_of

# If a patch is less certain than this, the copy is turned and looked at again, as far as so
# many pixels allow. The network errs in other places each time.
_BEYOND_DOUBT = 0.94
_MOST_PIXELS = 900_000


def resized(picture: Picture, scale: float) -> Picture:
    """By just this scale about the upper left corner, so the last row or column may be lost."""
    while scale <= 0.5 and min(picture.shape[:2]) > 1:  # Halving is OpenCV's fast path.
        picture, scale = _scaled(picture, 0.5), 2 * scale
    return picture if scale == 1 else _scaled(picture, max(scale, 1 / min(picture.shape[:2])))


def _scaled(picture: Picture, scale: float) -> Picture:
    way = cv2.INTER_AREA if scale < 1 else cv2.INTER_CUBIC
    return np.asarray(cv2.resize(picture, None, fx=scale, fy=scale, interpolation=way), np.uint8)


def chances_in(network: UNet, copy: Picture, earlier: Array | None = None, turns: int = 0) -> Array:
    """(H, W, 2): that a piece covers each pixel, and that it does so away from any other.

    `earlier` chances, of any size, tell the network where to see the ground's colour.
    """
    bare = None if earlier is None else bare_in(copy, earlier).astype(np.float32)
    features = np.ascontiguousarray(np.rot90(overview_features(copy, bare), turns))
    return np.ascontiguousarray(np.rot90(0.5 + 0.5 * np.tanh(network(features) / 2), -turns))


def patches_in(network: UNet, copy: Picture, scale: float, earlier: Array) -> list[Patch]:
    """By a careful look. `scale` is the copy's."""
    total = chances_in(network, copy, earlier)
    patches = patches_of(with_light_parts(copy, total), scale)
    looks = min(4, _MOST_PIXELS // total[..., 0].size)
    if looks < 2 or all(patch.certainty > _BEYOND_DOUBT for patch in patches):
        return patches
    for turns in range(1, looks):
        total += chances_in(network, copy, total / turns, turns)
    return patches_of(with_light_parts(copy, total / looks), scale)
