"""Random numbers, colours and noise, and the ways to put one layer on another."""

import colorsys
from collections.abc import Sequence
from functools import cache

import cv2
import numpy as np
from numpy.random import Generator

from shape_assembly_env.arrays import Array, Floats

Extent = tuple[int, int]  # Rows and columns.
_SUPERSAMPLING = 4
_NOISE_CELL = 3.0


def log_uniform(rng: Generator, low: float, high: float) -> float:
    return float(low * (high / low) ** rng.random())


def heading(rng: Generator) -> Floats:
    angle = rng.uniform(0, 2 * np.pi)
    return np.array([np.cos(angle), np.sin(angle)])


def turned(points: Floats, way: Floats) -> Floats:
    """With the x axis taken to `way`, which also scales."""
    return np.asarray(points @ np.array([way, (-way[1], way[0])]))


def any_colour(rng: Generator) -> Array:
    """Most things in a home are nearly black, nearly white or brown."""
    hue, saturation, value = rng.random(), rng.random(), rng.uniform(0.2, 1)
    kind = rng.random()
    if kind < 0.25:
        saturation, value = 0.3 * saturation**2, rng.uniform(0, 0.25)
    elif kind < 0.5:
        saturation, value = 0.15 * saturation**2, rng.uniform(0.65, 1)
    elif kind < 0.62:
        return brown(rng)
    return np.array(colorsys.hsv_to_rgb(hue, saturation, value), np.float32)


def brown(rng: Generator) -> Array:
    """Of wood, cardboard or clay."""
    shade = rng.uniform((0.04, 0.05, 0.25), (0.13, 0.6, 0.9))
    return np.array(colorsys.hsv_to_rgb(*shade), np.float32)


@cache
def _noise_tile() -> Array:
    white = np.random.default_rng(0).standard_normal((768, 768), np.float32)
    smooth = cv2.GaussianBlur(white, (0, 0), _NOISE_CELL / 2)
    return np.asarray(smooth / smooth.std())


def noise(rng: Generator, extent: Extent, cell: float, stretch: float = 1.0) -> Array:
    """(H, W) of spread 1, in blotches `cell` wide and `stretch` times as long."""
    axes = turned(np.eye(2), heading(rng)) * [[1 / stretch], [1]] * _NOISE_CELL / cell
    to_tile = np.column_stack([axes, rng.uniform(0, 768, 2)])
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return cv2.warpAffine(_noise_tile(), to_tile, extent[::-1], None, flags, cv2.BORDER_REFLECT)


def ramp(extent: Extent, slope: Floats) -> Array:
    """(H, W): each pixel's (x, y) times `slope`."""
    rows, columns = (np.arange(count, dtype=np.float32) for count in extent)
    return np.asarray(columns * float(slope[0]) + rows[:, None] * float(slope[1]))


def coverage(extent: Extent, rings: Sequence[Floats]) -> Array:
    """(H, W): how much of each pixel the rings cover. The first pixel spans 0 to 1."""
    fine: Array = np.zeros(np.multiply(extent, _SUPERSAMPLING), np.uint8)
    for ring in rings:
        path = [fixed_point(ring * _SUPERSAMPLING)]
        cv2.fillPoly(fine, path, (255,), shift=4)
        cv2.polylines(fine, path, True, (128,), shift=4)  # The ring halves the pixels on it.
    for _ in range(2):  # Halving is OpenCV's fast path.
        fine = cv2.resize(fine, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    return fine * np.float32(1 / 255)


def fixed_point(ring: Floats) -> Array:
    """As OpenCV draws with `shift=4`: in 16ths, from the first pixel's centre."""
    return np.asarray(np.rint(16 * (ring - 0.5)), np.int32)


def blurred(layer: Array, sigma: float) -> Array:
    if sigma < 3:
        return cv2.GaussianBlur(layer, (0, 0), max(sigma, 0.1))
    box = (2 * round(sigma * 1.2) + 1,) * 2
    return cv2.blur(cv2.blur(layer, box), box)


def in_colour(layer: Array) -> Array:
    """(H, W) -> (H, W, 3). NumPy is slow to broadcast along so short an axis."""
    return cv2.cvtColor(layer.astype(np.float32, copy=False), cv2.COLOR_GRAY2RGB)


def filled(extent: Extent, colour: Array) -> Array:
    return cv2.merge([np.full(extent, level, np.float32) for level in colour])


def over(below: Array, above: Array, share: Array) -> Array:
    """`above` is a layer or a colour, and `share` (H, W) says how much of it shows."""
    if above.ndim == 1:
        above = filled(share.shape, above)
    return np.asarray(below + (above - below) * in_colour(share))
