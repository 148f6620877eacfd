"""Refines traced edges: snaps them to the gradient where a picture is crisp, and smooths them."""

from collections.abc import Sequence

import cv2
import numpy as np

from shape_assembly_env.geometry import ring_of
from shape_assembly_env.internal.arrays import Floats, Picture

from .strips import OFFSETS, normals_of, resample, smooth_ring, unroll
from .tracing import Trace, largest_part

_STEP = 0.4  # pixels between the colours that are sampled across an edge
_MOST_SHIFT = 1.3  # pixels by which an edge may move
_POINTS_PER_SIZE = 100  # the most points of an outline, in a length of one piece's size
_EDGE_SIGMA = 0.6  # pixels of blur across the edge, before its gradient is taken
_SHADOW_SIGMA = 2.5  # A gradient that survives this much more blur is a shadow's.
_CRISP_SPREAD = 0.4  # pixels by which a crisp edge's gradient peak varies about the traced edge
_SMOOTHING_SIGMAS = (0.012, 0.03)  # as shares of a piece's size, applied in turn
_CORNER_RATIO = 4.0  # Where smoothing would move it by so many times its noise, an outline stays.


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
