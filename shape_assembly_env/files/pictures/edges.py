"""From a silhouette, good to a pixel or two, to an outline good to a fraction of one.

The edge is where the colour changes fastest across the outline. Unlike a threshold, that does not
move with the colours on either side.
"""

from dataclasses import dataclass

import cv2
import numpy as np
import shapely
from scipy.ndimage import gaussian_filter1d, map_coordinates, median_filter
from shapely import Polygon

from ...arrays import Array, Flags, Floats, Picture
from ...geometry import polygons_of
from .masks import lengths

# All in pixels. The colour is sampled at steps of `_STEP` along each normal, to `_REACH` each way.
_STEP = 0.25
_REACH = 6.0
# How far the edge is looked for: first from the silhouette, then from the edge found before.
_SEARCHES = (2.0, 1.0)
# Smoothing across the outline, along it, and for its normals.
_ACROSS = 0.7
_ALONG = 1.0
_FOR_NORMALS = 2.0
# A shift must last for half of this many pixels, which those due to fibres and specks do not.
_FIBRE = 5
# Vertices go that move the outline by less than this share of the piece's size, or these pixels.
_SLACK = 0.0006
_LEAST_SLACK = 0.08


@dataclass(frozen=True)
class Trace:
    """An outline in pixels, y down, from the picture's corner; and the edge's slope along it.

    `slopes` are in levels per pixel, about one for each pixel of the outline.
    """

    outline: Polygon
    slopes: Floats


def rough_ring(mask: Flags, left: int, top: int) -> Floats:
    """(V, 2): the centres of the mask's outermost pixels."""
    contours, _ = cv2.findContours(mask.view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)
    return np.asarray(max(contours, key=len)[:, 0] + (left, top), float)


def traced(picture: Picture, ring: Floats) -> Trace:
    ring = _smoothed(ring, _ALONG)
    offsets = np.arange(-_REACH, _REACH + _STEP, _STEP)
    for search in _SEARCHES:
        ring = _evenly_spaced(ring)
        normals = _normals(ring)
        profiles = _sampled(picture, ring[:, None] + offsets[:, None] * normals[:, None])
        changes = gaussian_filter1d(profiles, _ACROSS / _STEP, axis=1, order=1) / _STEP
        slopes = _smoothed(lengths(changes), _ALONG)
        shifts = median_filter(_peaks(slopes, offsets, search), _FIBRE, mode="wrap")
        ring = _smoothed(ring + shifts[:, None] * normals, 0.7 * _ALONG)
    return Trace(_simplified(ring + 0.5), slopes[:, np.abs(offsets) <= search].max(axis=1))


def _smoothed(values: Array, sigma: float) -> Floats:
    return np.asarray(gaussian_filter1d(values, sigma, axis=0, mode="wrap"), float)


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
    coordinates = [points[..., 1], points[..., 0]]
    channels = [
        map_coordinates(picture[..., channel], coordinates, np.float32, order=1, mode="nearest")
        for channel in range(3)
    ]
    return np.dstack(channels)


def _peaks(slopes: Floats, offsets: Floats, search: float) -> Floats:
    """Where each row of `slopes` is greatest within `search`, by a parabola through three."""
    best = np.where(np.abs(offsets) <= search, slopes, -1).argmax(axis=1)
    before, at, after = (slopes[np.arange(len(best)), best + step] for step in (-1, 0, 1))
    between = (after - before) / (2 * (2 * at - before - after).clip(1e-9))
    return np.asarray(np.where(at > 0, offsets[best] + _STEP * between.clip(-0.5, 0.5), 0))


def _simplified(ring: Floats) -> Polygon:
    # At a sharp corner the shifted points may cross, and leave a tiny loop.
    parts = polygons_of(shapely.make_valid(Polygon(ring), method="structure"))
    whole = Polygon(max(parts, key=lambda part: part.area).exterior)
    return polygons_of(whole.simplify(max(_LEAST_SLACK, _SLACK * whole.area**0.5)))[0]
