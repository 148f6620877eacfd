"""Correcting traced edges: exact where a picture is crisp, and smooth."""

from collections.abc import Sequence

import cv2
import numpy as np

from shape_assembly_env.geometry import ring_of
from shape_assembly_env.internal.arrays import Floats, Picture

from .strips import OFFSETS, evenly_spaced, normals_of, smoothed, strip_of
from .tracing import Trace, largest_part

# In pixels: the step at which colours are sampled across an edge, and how far the edge may move.
_STEP = 0.4
_REACH = 1.3
# An outline has up to so many points to a piece's size.
_POINTS = 100
# Smoothing across the outline, and what survives which is a shadow's slope.
_ACROSS, _SHADOW = 0.6, 2.5
# Edges are crisp if the steepest slope is mostly within this of the network's edge.
_AGREEMENT = 0.4
# An outline is smoothed over these shares of its size in turn, except where that would move it
# by `_FEATURE` times its noise: there it has a corner or a dent.
_SMOOTHINGS = (0.012, 0.03)
_FEATURE = 4.0


def blur_of(picture: Picture, rings: Sequence[Floats]) -> float:
    """Of the sharper edges, as a Gaussian's sigma: a step's height over its slope."""
    sample = [evenly_spaced(ring, 2.0) for ring in rings]
    strip = np.vstack([strip_of(picture, ring, normals_of(ring)) for ring in sample])
    changes = np.diff(cv2.blur(strip.astype(np.float32), (1, 3)), axis=1)
    steepest = changes[np.arange(len(changes)), (changes**2).sum(axis=2).argmax(axis=1)]
    heights = np.einsum("vwc,vc->v", changes, steepest)
    squares = (steepest**2).sum(axis=1) + 1e-6
    is_clear = squares >= np.median(squares)
    return float(np.median(heights[is_clear] / squares[is_clear]) / (2 * np.pi) ** 0.5)


def are_crisp(picture: Picture, traces: Sequence[Trace], size: float) -> bool:
    """Whether edges are plain steps in colour, as in scans and drawings. Few photos' are."""
    shifts = (np.nan_to_num(_steepest(picture, each.ring, size)[1], nan=_REACH) for each in traces)
    spreads = [np.quantile(np.abs(each - np.median(each)), 0.75) for each in shifts]
    return bool(np.median(spreads) < _AGREEMENT)


def snapped(picture: Picture, trace: Trace, size: float) -> Floats:
    """To where the colour changes most steeply, which is exact for a plain step."""
    ring, shifts, normals = _steepest(picture, trace.ring, size)
    return np.asarray(ring + smoothed(np.nan_to_num(shifts)[:, None], 0.7) * normals)


def denoised(rough: Floats, size: float) -> Floats:
    spacing = max(0.5, size / _POINTS)
    result = ring = evenly_spaced(ring_of(largest_part(rough)), spacing)
    for share in _SMOOTHINGS:
        sigma = max(1.0, share * size) / spacing
        smooth = smoothed(ring, sigma)
        smooth += smoothed(ring - smooth, sigma)  # Gives back what curves lost: Tukey's twicing.
        moves = np.abs(((smooth - ring) * normals_of(smooth)).sum(axis=1, keepdims=True))
        nearby = smoothed(cv2.dilate(moves, np.ones((2 * round(sigma) + 1, 1))), sigma / 2)
        kept = (nearby / (_FEATURE * np.median(moves) + 1e-9) - 1).clip(0, 1)
        result = kept * result + (1 - kept) * smooth
    return result


def _steepest(picture: Picture, rough: Floats, size: float) -> tuple[Floats, Floats, Floats]:
    """A ring, how far out the steepest slope is (NaN if not within reach), and the normals."""
    ring = evenly_spaced(rough, max(1.0, size / _POINTS))
    normals = normals_of(smoothed(ring, 1.5))
    strip = strip_of(picture, ring, normals * _STEP).astype(np.float32)
    blurred = cv2.GaussianBlur(strip, (0, 5), _ACROSS / _STEP, sigmaY=1)
    slopes = cv2.Sobel(blurred, -1, 1, 0, ksize=1)
    abrupt = slopes - cv2.GaussianBlur(slopes, (0, 1), _SHADOW / _STEP)
    squares = (cv2.transform(each * each, np.ones((1, 3))) for each in (slopes, abrupt))
    steepness = np.sqrt(np.minimum(*squares))
    best = np.where(np.abs(OFFSETS) * _STEP < _REACH, steepness, -1).argmax(axis=1)
    before, at, after = (steepness[np.arange(len(best)), best + step] for step in (-1, 0, 1))
    between = (after - before) / (2 * (2 * at - before - after).clip(1e-6))  # A parabola's peak.
    is_edge = (at >= steepness.max(axis=1)) & (at > np.median(at) / 10)
    return ring, np.where(is_edge, (OFFSETS[best] + between) * _STEP, np.nan), normals
