"""How soft a picture's edges are."""

import cv2
import numpy as np

from ...arrays import Picture
from ..masks import blurred, greatest_near, steepness

# The variances, in pixels squared, of two blurs that are compared, and of the slope's own filter.
_FINE, _WIDE, _FILTER = 1.0, 9.0, 0.4
# The edges that are studied have this share of the strongest ones' slope, and more than noise,
_STRONG = 0.4
_STRONGEST = 0.9995
_LEAST_SLOPE = 1.0
# and among them this quantile of sharpness, since the softer ones may be shadows.
_SHARPEST = 0.8
# Edges softer than about 6 pixels cannot be told apart this way.
_LEAST_RATIO = 1.1


def blur_of(picture: Picture) -> float:
    """In pixels, as a Gaussian's sigma. The sharper an edge, the more that a blur flattens it."""
    grey = cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY).astype(np.float32)
    fine, wide = (steepness(blurred(grey, variance**0.5)) for variance in (_FINE, _WIDE))
    strong = wide > _STRONG * np.quantile(wide[::3, ::3], _STRONGEST)
    crests = strong & (wide > _LEAST_SLOPE) & (fine >= greatest_near(fine, 1) * 0.95)
    if not crests.any():
        return 0.0
    ratio = max(_LEAST_RATIO, float(np.quantile(fine[crests] / wide[crests], _SHARPEST))) ** 2
    return float(max(0, (_WIDE - ratio * _FINE) / (ratio - 1) - _FILTER) ** 0.5)
