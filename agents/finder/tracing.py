"""Traces the edge of a piece's top face near a rough ring, to a fraction of a pixel.

The network finds it. Where the picture is crisp it is snapped to the gradient, and then smoothed.
"""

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
_STEP = 0.4  # pixels between the colours that are sampled across an edge
_MOST_SHIFT = 1.3  # pixels by which an edge may move
_POINTS_PER_SIZE = 100  # the most points of an outline, in a length of one piece's size
_EDGE_SIGMA = 0.6  # pixels of blur across the edge, before its gradient is taken
_SHADOW_SIGMA = 2.5  # A gradient that survives this much more blur is a shadow's.
_CRISP_SPREAD = 0.4  # pixels by which a crisp edge's gradient peak varies about the traced edge
_SMOOTHING_SIGMAS = (0.012, 0.03)  # as shares of a piece's size, applied in turn
_CORNER_RATIO = 4.0  # Where smoothing would move it by so many times its noise, an outline stays.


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


def estimate_blur(picture: Picture, rings: Sequence[Floats]) -> float:
    """The Gaussian sigma of the sharper edges, from each step's height over its steepest slope."""
    sample = [resample(ring, 2.0) for ring in rings]
    strip = np.vstack([unroll(picture, ring, normals_of(ring)) for ring in sample])
    changes = np.diff(cv2.blur(strip.astype(np.float32), (1, 3)), axis=1)
    steepest = changes[np.arange(len(changes)), (changes**2).sum(axis=2).argmax(axis=1)]
    heights = np.einsum("vwc,vc->v", changes, steepest)
    squares = (steepest**2).sum(axis=1) + 1e-6
    is_clear = squares >= np.median(squares)
    return float(np.median(heights[is_clear] / squares[is_clear]) / (2 * np.pi) ** 0.5)


def are_crisp(picture: Picture, traces: Sequence[Trace], size: float) -> bool:
    """Whether edges are plain steps in colour, as in scans and drawings. Few photos' are."""
    peaks = (_gradient_peaks(picture, each.ring, size)[1] for each in traces)
    shifts = (np.nan_to_num(each, nan=_MOST_SHIFT) for each in peaks)
    spreads = [np.quantile(np.abs(each - np.median(each)), 0.75) for each in shifts]
    return bool(np.median(spreads) < _CRISP_SPREAD)


def snap_to_gradient(picture: Picture, trace: Trace, size: float) -> Floats:
    """Move the ring to where the colour changes most steeply, which is exact for a plain step."""
    ring, shifts, normals = _gradient_peaks(picture, trace.ring, size)
    return np.asarray(ring + smooth_ring(np.nan_to_num(shifts)[:, None], 0.7) * normals)


def denoise(rough: Floats, size: float) -> Floats:
    """Smooth a ring, but keep its corners and dents."""
    spacing = max(0.5, size / _POINTS_PER_SIZE)
    result = ring = resample(ring_of(largest_part(rough)), spacing)
    for share in _SMOOTHING_SIGMAS:
        sigma = max(1.0, share * size) / spacing
        smooth = smooth_ring(ring, sigma)
        smooth += smooth_ring(ring - smooth, sigma)  # Gives back what curves lost: Tukey's twicing.
        moves = np.abs(((smooth - ring) * normals_of(smooth)).sum(axis=1, keepdims=True))
        nearby = smooth_ring(cv2.dilate(moves, np.ones((2 * round(sigma) + 1, 1))), sigma / 2)
        kept = (nearby / (_CORNER_RATIO * np.median(moves) + 1e-9) - 1).clip(0, 1)
        result = kept * result + (1 - kept) * smooth
    return result


def _gradient_peaks(picture: Picture, rough: Floats, size: float) -> tuple[Floats, Floats, Floats]:
    """A ring, how far out the steepest slope is (NaN if not within reach), and the normals."""
    ring = resample(rough, max(1.0, size / _POINTS_PER_SIZE))
    normals = normals_of(smooth_ring(ring, 1.5))
    strip = unroll(picture, ring, normals * _STEP).astype(np.float32)
    blurred = cv2.GaussianBlur(strip, (0, 5), _EDGE_SIGMA / _STEP, sigmaY=1)
    slopes = cv2.Sobel(blurred, -1, 1, 0, ksize=1)
    abrupt = slopes - cv2.GaussianBlur(slopes, (0, 1), _SHADOW_SIGMA / _STEP)
    squares = (cv2.transform(each * each, np.ones((1, 3))) for each in (slopes, abrupt))
    steepness = np.sqrt(np.minimum(*squares))
    best = np.where(np.abs(OFFSETS) * _STEP < _MOST_SHIFT, steepness, -1).argmax(axis=1)
    before, at, after = (steepness[np.arange(len(best)), best + step] for step in (-1, 0, 1))
    between = (after - before) / (2 * (2 * at - before - after).clip(1e-6))  # A parabola's peak.
    is_edge = (at >= steepness.max(axis=1)) & (at > np.median(at) / 10)
    return ring, np.where(is_edge, (OFFSETS[best] + between) * _STEP, np.nan), normals
