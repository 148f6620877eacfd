"""Traces the edge of a piece's top face near a rough ring, to a fraction of a pixel."""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np
import shapely

from shape_assembly_env.geometry import polygons_of, ring_of
from shape_assembly_env.internal.arrays import Array, Floats, Picture

from .inference import OnnxUNet, strip_features
from .strips import OFFSETS, ROW_BASIS, STRIDE, normals_of, resample, smooth_ring, unroll

_PADDING_ROWS = 16  # A strip wraps round so much further at both ends, to hide them.
_PEAK_RADIUS = 2.0  # The edge is the mean position within so many steps of the likeliest.
_RETRACE_STEPS = 7.0  # If a ring moves further, the edge may lie beyond the strip.
_MOST_ROUNDS = 3


class Trace(NamedTuple):
    ring: Floats  # (V, 2)
    normals: Floats  # (V, 2)
    confidences: Array  # (V,) the probability that the edge is near each point


def trace_edge(network: OnnxUNet, picture: Picture, ring: Floats, step: float) -> Trace:
    """The edge near a rough ring. `step` is in pixels, and negative round a hole."""
    spacing = STRIDE * abs(step)
    for _ in range(_MOST_ROUNDS):
        ring = resample(ring_of(largest_part(ring)), spacing)
        ring = resample(smooth_ring(ring, 0.7), spacing)
        normals = normals_of(ring)
        rows = np.arange(-_PADDING_ROWS, len(ring) + _PADDING_ROWS) % len(ring)
        strip = unroll(picture, ring[rows], normals[rows] * step)
        logits = network(strip_features(strip))[_PADDING_ROWS:-_PADDING_ROWS]
        top, confidences = _locate_peaks(logits[..., 0])  # The other output only aids training.
        ring = ring + step * top[:, None] * normals
        if np.abs(top).max() < _RETRACE_STEPS:
            break
    return Trace(ring, normals, confidences)


def largest_part(ring: Floats, holes: Sequence[Floats] = ()) -> shapely.Polygon:
    """At a sharp corner, points that move along their normals may cross, and leave a loop."""
    polygon = shapely.Polygon(ring, holes)
    if polygon.is_valid:
        return polygon
    parts = polygons_of(shapely.make_valid(polygon, method="structure"))
    return max(parts, key=lambda part: part.area, default=polygon)


def _locate_peaks(logits: Array) -> tuple[Array, Array]:
    """A local soft argmax of (V, WIDTH): each row's edge in steps, and its probability."""
    probabilities = np.exp(logits - cv2.reduce(logits, 1, cv2.REDUCE_MAX))
    probabilities /= cv2.reduce(probabilities, 1, cv2.REDUCE_SUM)
    # Neighbouring rows vote too, so that the edge does not hop between two peaks.
    votes = cv2.blur(cv2.GaussianBlur(probabilities, (1, 11), 1.5) * np.sqrt(probabilities), (3, 1))
    places = OFFSETS[votes.argmax(axis=1)]
    for _ in range(2):
        window = (_PEAK_RADIUS + 0.5 - np.abs(OFFSETS - places[:, None])).clip(0, 1)
        total, moment = ROW_BASIS @ (probabilities * window + 1e-12).T
        places = moment / total
    return places, total
