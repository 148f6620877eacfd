"""What the networks are shown of a picture."""

import cv2
import numpy as np

from shape_assembly_env.arrays import Array, Picture

FEATURES = 6
# A difference from the surroundings of this many levels gives half of the greatest response.
_FAINT = 10.0


def features_of(picture: Picture) -> Array:
    """(H, W, FEATURES): the colours, and their contrast, compressed so that faint edges show."""
    colours = picture.astype(np.float32)
    contrast = colours - cv2.blur(colours, (7, 7))
    contrast /= 0.5 * (np.abs(contrast) + _FAINT)
    return cv2.merge([colours / 64 - 2, contrast])
