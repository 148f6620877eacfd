"""From a silhouette, good to a pixel or two, to an outline good to a fraction of one.

The edge is where the colour changes most abruptly across the outline. Unlike a threshold, that
does not move with the colours on either side, nor with a shadow.
"""

from typing import Any

import cv2
import numpy as np
import shapely
from scipy.ndimage import gaussian_filter1d, maximum_filter1d, median_filter
from shapely import Polygon

from ..arrays import Array, Flags, Floats, Ints, Picture
from ..geometry import polygons_of
from .masks import lengths

# All in pixels. The colour is sampled at steps of `_STEP` along each normal, to `_REACH` each way.
_STEP = 0.25
_REACH = 5.0
# How far the edge is looked for: first from the silhouette, then from the edge found before.
_SEARCHES = (1.5, 1.0)
# Smoothing across the outline, along it, and for its normals.
_ACROSS = 0.6
_ALONG = 1.0
_FOR_NORMALS = 2.0
# What survives this smoothing is a shadow's slope, and is taken away.
_SHADOW = 2.5
# With less than this share of its usual abruptness there is no edge, as where pieces touch.
_NO_EDGE = 0.05
# A shift this far from those of so many neighbours has jumped to another edge, or to a fibre.
_STRAY = 0.4
_NEIGHBOURS = 7
# An outline is smoothed over these shares of its size in turn, except where that would move it
# by `_FEATURE` times its noise, or by `_SURE_FEATURE` pixels: there it has a corner or a dent.
_SMOOTHINGS = (0.008, 0.016, 0.03)
_FEATURE = 4.0
_SURE_FEATURE = 0.6
# Vertices go that move the outline by less than this share of the piece's size, or these pixels.
_SLACK = 0.0005
_LEAST_SLACK = 0.05
# What OpenCV can sample in one call.
_MOST_ROWS = 30_000


def rough_ring(mask: Flags, left: int, top: int) -> Ints:
    """(V, 2): the centres of the mask's outermost pixels."""
    contours, _ = cv2.findContours(mask.view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)
    return np.asarray(max(contours, key=len)[:, 0] + (left, top), np.int64)


def traced(picture: Picture, rough: Ints) -> Polygon:
    """In pixels from the picture's upper left corner, y down."""
    ring = rough.astype(float)
    offsets = np.arange(-_REACH, _REACH + _STEP, _STEP)
    for search in _SEARCHES:
        ring = _evenly_spaced(_smoothed(ring, _ALONG))
        normals = _normals(ring)
        profiles = _sampled(picture, ring[:, None] + offsets[:, None] * normals[:, None])
        shifts = _peaks(_abruptness(_smoothed(profiles, _ALONG)), offsets, search)
        usual = median_filter(shifts, _NEIGHBOURS, mode="wrap")
        ring = ring + np.where(np.abs(shifts - usual) > _STRAY, usual, shifts)[:, None] * normals
    size = Polygon(ring).area ** 0.5
    return _simplified(_denoised(ring, size) + 0.5, max(_LEAST_SLACK, _SLACK * size))


def _smoothed(values: Array, sigma: float) -> Floats:
    return np.asarray(gaussian_filter1d(values, sigma, axis=0, mode="wrap"))


def _evenly_spaced(ring: Floats) -> Floats:
    closed = np.vstack([ring, ring[:1]])
    travelled = np.concatenate([[0], np.linalg.norm(np.diff(closed, axis=0), axis=1).cumsum()])
    stops = np.linspace(0, travelled[-1], max(8, round(travelled[-1])), endpoint=False)
    return np.column_stack([np.interp(stops, travelled, values) for values in closed.T])


def _normals(ring: Floats) -> Floats:
    tangents = gaussian_filter1d(ring, _FOR_NORMALS, axis=0, order=1, mode="wrap")
    sizes = np.linalg.norm(tangents, axis=1, keepdims=True).clip(1e-9)
    return np.asarray(tangents[:, ::-1] * (1, -1) / sizes)


def _sampled(picture: Picture, points: Floats) -> Array:
    """(V, K, 2) -> (V, K, 3)."""
    left, top = np.floor(points.min(axis=(0, 1))).astype(int).clip(0)
    right, bottom = np.ceil(points.max(axis=(0, 1))).astype(int) + 1
    crop = picture[top:bottom, left:right].astype(np.float32)
    maps = np.array_split((points - (left, top)).astype(np.float32), 1 + len(points) // _MOST_ROWS)
    options: dict[str, Any] = {
        "interpolation": cv2.INTER_LINEAR,
        "borderMode": cv2.BORDER_REPLICATE,
    }
    return np.vstack([cv2.remap(crop, each[..., 0], each[..., 1], **options) for each in maps])


def _abruptness(profiles: Array) -> Array:
    """(V, K, 3) -> (V, K)."""
    changes = np.gradient(_blurred_across(profiles, _ACROSS), axis=1)
    return np.minimum(lengths(changes), lengths(changes - _blurred_across(changes, _SHADOW)))


def _blurred_across(profiles: Array, sigma: float) -> Array:
    return cv2.GaussianBlur(profiles, (0, 1), sigma / _STEP)


def _peaks(values: Array, offsets: Floats, search: float) -> Floats:
    """Where each row of `values` is greatest within `search`, by a parabola through three."""
    best = np.where(np.abs(offsets) <= search, values, -1).argmax(axis=1)
    before, at, after = (values[np.arange(len(best)), best + step] for step in (-1, 0, 1))
    between = (after - before) / (2 * (2 * at - before - after).clip(1e-9))
    seen = at > _NO_EDGE * np.median(at)
    return np.asarray(np.where(seen, offsets[best] + _STEP * between.clip(-0.5, 0.5), 0))


def _denoised(ring: Floats, size: float) -> Floats:
    result = ring
    for share in _SMOOTHINGS:
        sigma = max(_ALONG, share * size)
        smooth = _smoothed(ring, sigma)
        smooth += _smoothed(ring - smooth, sigma)  # Gives back what curves lost: Tukey's twicing.
        moves = np.abs(np.einsum("vc,vc->v", smooth - ring, _normals(smooth)))
        nearby = _smoothed(maximum_filter1d(moves, round(2 * sigma), mode="wrap"), sigma / 2)
        feature = np.clip(_FEATURE * np.median(moves), 1e-9, _SURE_FEATURE)
        kept = (nearby / feature - 1).clip(0, 1)[:, None]
        result = kept * result + (1 - kept) * smooth
    return result


def _simplified(ring: Floats, slack: float) -> Polygon:
    # At a sharp corner the shifted points may cross, and leave a tiny loop.
    parts = polygons_of(shapely.make_valid(Polygon(ring), method="structure"))
    whole = Polygon(max(parts, key=lambda part: part.area).exterior)
    return polygons_of(whole.simplify(slack))[0]
