"""From a rough ring to the edge of a piece's top, to a fraction of a pixel."""

from typing import NamedTuple

import cv2
import numpy as np
import shapely

from shape_assembly_env.arrays import Array, Floats, Picture
from shape_assembly_env.geometry import polygons_of, ring_of

from .inference import UNet, strip_features
from .strips import OFFSETS, STRIDE, evenly_spaced, normals_of, smoothed, strip_of

# A strip goes this many rows further at both ends, so that the network sees no ends.
_OVERLAP = 16
# The edge lies at the mean of the chances within so many steps of their peak.
_NEAR = 2.0
# If a ring moves by more than so many steps, the edge may lie beyond the strip.
_FAR = 7.0


class Trace(NamedTuple):
    ring: Floats  # (V, 2)
    normals: Floats  # (V, 2)
    sureness: Array  # (V,) the chance that the edge is near each point
    wall: Array  # (V,) how far the side wall shows outside it, in pixels
    moved: float  # The furthest that a point moved in one round, in pixels


def traced(network: UNet, picture: Picture, ring: Floats, step: float, rounds: int) -> Trace:
    """In so many rounds at most. `step` is a strip's pixel, and negative round a hole."""
    trace = retraced(network, picture, ring, step)
    if rounds == 1 or trace.moved < _FAR * abs(step):
        return trace
    again = traced(network, picture, trace.ring, step, rounds - 1)
    return again._replace(moved=max(trace.moved, again.moved))


def retraced(network: UNet, picture: Picture, rough: Floats, step: float) -> Trace:
    """The edge within half a strip's width of `rough`."""
    spacing = STRIDE * abs(step)
    ring = evenly_spaced(smoothed(evenly_spaced(untangled(rough), spacing), 0.7), spacing)
    normals = normals_of(ring)
    rows = np.arange(-_OVERLAP, len(ring) + _OVERLAP) % len(ring)
    strip = strip_of(picture, ring[rows], normals[rows] * step)
    logits = network(strip_features(strip))[_OVERLAP:-_OVERLAP]
    (top, sureness), (foot, _) = (_peaks(each) for each in cv2.split(logits))
    ring = ring + step * top[:, None] * normals
    return Trace(ring, normals, sureness, step * (foot - top), np.abs(step * top).max())


def untangled(ring: Floats) -> Floats:
    """At a sharp corner, points that move along their normals may cross, and leave a loop."""
    polygon = shapely.Polygon(ring)
    if polygon.is_valid:
        return ring
    parts = polygons_of(shapely.make_valid(polygon, method="structure"))
    return ring_of(max(parts, key=lambda part: part.area)) if parts else ring


def _peaks(logits: Array) -> tuple[Array, Array]:
    """(V, WIDTH) -> each row's edge in steps, and the chance of it."""
    chances = np.exp(logits - logits.max(axis=1, keepdims=True))
    chances /= chances.sum(axis=1, keepdims=True)
    # Neighbouring rows vote too, so that the edge does not hop between two rivals.
    votes = cv2.blur(smoothed(chances, 1.5) * chances**0.5, (3, 1))
    places = OFFSETS[votes.argmax(axis=1)]
    for _ in range(2):
        near = chances * (_NEAR + 0.5 - np.abs(OFFSETS - places[:, None])).clip(0, 1) + 1e-12
        places = near @ OFFSETS / near.sum(axis=1)
    return places, near.sum(axis=1)
