"""From a rough ring to the edge of a piece's top, to a fraction of a pixel."""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np
import shapely

from shape_assembly_env.geometry import polygons_of, ring_of
from shape_assembly_env.internal.arrays import Array, Floats, Picture

from .inference import UNet, strip_features
from .strips import ALONG_STEPS, OFFSETS, STRIDE, evenly_spaced, normals_of, smoothed, strip_of

# A strip goes this many rows further at both ends, so that the network sees no ends.
_OVERLAP = 16
# The edge lies at the mean of the chances within so many steps of their peak.
_NEAR = 2.0
# If a ring moves by more than so many steps, the edge may lie beyond the strip. It is traced again.
_FAR = 7.0
_ROUNDS = 3


class Trace(NamedTuple):
    ring: Floats  # (V, 2)
    normals: Floats  # (V, 2)
    sureness: Array  # (V,) the chance that the edge is near each point


def traced(network: UNet, picture: Picture, ring: Floats, step: float) -> Trace:
    """The edge near a rough ring. `step` is a strip's pixel, and negative round a hole."""
    spacing = STRIDE * abs(step)
    for _ in range(_ROUNDS):
        ring = evenly_spaced(
            smoothed(evenly_spaced(ring_of(largest_part(ring)), spacing), 0.7), spacing
        )
        normals = normals_of(ring)
        rows = np.arange(-_OVERLAP, len(ring) + _OVERLAP) % len(ring)
        strip = strip_of(picture, ring[rows], normals[rows] * step)
        logits = network(strip_features(strip))[_OVERLAP:-_OVERLAP]
        top, sureness = _peaks(logits[..., 0])  # The wall's foot only helps it to learn.
        ring = ring + step * top[:, None] * normals
        if np.abs(top).max() < _FAR:
            break
    return Trace(ring, normals, sureness)


def largest_part(ring: Floats, holes: Sequence[Floats] = ()) -> shapely.Polygon:
    """At a sharp corner, points that move along their normals may cross, and leave a loop."""
    polygon = shapely.Polygon(ring, holes)
    if polygon.is_valid:
        return polygon
    parts = polygons_of(shapely.make_valid(polygon, method="structure"))
    return max(parts, key=lambda part: part.area, default=polygon)


def _peaks(logits: Array) -> tuple[Array, Array]:
    """(V, WIDTH) -> each row's edge in steps, and the chance of it."""
    chances = np.exp(logits - cv2.reduce(logits, 1, cv2.REDUCE_MAX))
    chances /= cv2.reduce(chances, 1, cv2.REDUCE_SUM)
    # Neighbouring rows vote too, so that the edge does not hop between two rivals.
    votes = cv2.blur(cv2.GaussianBlur(chances, (1, 11), 1.5) * np.sqrt(chances), (3, 1))
    places = OFFSETS[votes.argmax(axis=1)]
    for _ in range(2):
        near = chances * (_NEAR + 0.5 - np.abs(OFFSETS - places[:, None])).clip(0, 1) + 1e-12
        total, moment = ALONG_STEPS @ near.T
        places = moment / total
    return places, total
