"""Lighting a scene and taking its picture."""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np
from numpy.random import Generator

from shape_assembly_env.arrays import Array, Floats, Picture

from .pieces import Piece, tops
from .relief import raised, random_relief
from .table import table, writing
from .textures import (
    Extent,
    any_colour,
    blurred,
    coverage,
    filled,
    in_colour,
    log_uniform,
    noise,
    over,
)

# The share of pictures that a program drew: flat colours, with no light and no camera.
_DRAWN = 0.12
# The share of the rest that are scans: a plain lid, evenly lit.
_SCANNED = 0.18


class Photo(NamedTuple):
    picture: Picture
    lean: Floats  # (2,) from a piece's top to its foot


def photograph(
    rng: Generator, pieces: Sequence[Piece], extent: Extent, size: float, blur: float
) -> Photo:
    """The pieces on a random table, in random light. `blur` is the most that the lens has."""
    colour, rings = any_colour(rng), [piece.ring for piece in pieces]
    faces = tops(rng, pieces, extent, size, colour)
    if rng.random() >= _DRAWN:
        is_scan = rng.random() < _SCANNED
        ground = filled(extent, colour) if is_scan else table(rng, extent, size, colour)
        relief = random_relief(rng, size, is_scan or rng.random() < 0.1)
        scene = raised(rng, ground, faces, rings, relief)
        scene = scene if is_scan else lit(rng, scene, size)
        return Photo(exposed(rng, scene, log_uniform(rng, 0.25 + blur / 10, blur)), relief.lean)
    top, ground = coverage(extent, rings), filled(extent, colour)
    if rng.random() < 0.2:
        top = top.round()
    if rng.random() < 0.4:
        ground = over(ground, any_colour(rng), writing(rng, extent, size))
    if rng.random() < 0.3:
        faces = faces * in_colour((2 * blurred(top, rng.uniform(0.4, 1)) - 1).clip(0))
    scene = over(ground, faces, top)
    return Photo(_bytes(lit(rng, scene, size) if rng.random() < 0.3 else scene), np.zeros(2))


def lit(rng: Generator, scene: Array, size: float) -> Array:
    """With uneven light, and at times glare, or the shadow of a hand or a phone."""
    extent = scene.shape[:2]
    light = np.exp(noise(rng, extent, size * rng.uniform(2, 8)) * log_uniform(rng, 0.01, 0.25))
    if rng.random() < 0.2:
        blob = noise(rng, extent, size * rng.uniform(2.5, 7)) - rng.uniform(0, 0.8)
        penumbra = size * log_uniform(rng, 0.01, 0.3)
        light *= 1 - blurred((blob > 0).astype(np.float32), penumbra) * rng.uniform(0.15, 0.65)
    scene = scene * in_colour(light)
    if rng.random() < 0.25:
        glare = (noise(rng, extent, size * rng.uniform(1, 5)) * rng.uniform(0.1, 0.4)).clip(0, 0.7)
        sparkle = noise(rng, extent, log_uniform(rng, 0.8, 3), log_uniform(rng, 1, 8))
        scene = over(scene, np.ones(3), glare * (1 + sparkle * log_uniform(rng, 0.02, 0.4)))
    return scene


def exposed(rng: Generator, scene: Array, blur: float) -> Picture:
    """Through a lens, a noisy sensor, a phone's sharpening and JPEG."""
    # A lens blurs light, not levels, which makes bright things look larger.
    scene = np.sqrt(blurred(scene * scene, blur)) if rng.random() < 0.4 else blurred(scene, blur)
    grain = cv2.merge([noise(rng, scene.shape[:2], 0.8)] * 3) * log_uniform(rng, 0.001, 0.02)
    scene = scene + grain
    if rng.random() < 0.45:
        scene += (scene - blurred(scene, blur + rng.uniform(0.3, 1.6))) * rng.uniform(0.2, 1.6)
    picture = _bytes(scene)
    if rng.random() < 0.55:
        quality = [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(55, 98))]
        decoded = cv2.imdecode(cv2.imencode(".jpg", picture, quality)[1], cv2.IMREAD_COLOR)
        picture = np.asarray(decoded, np.uint8)
    return picture


def _bytes(scene: Array) -> Picture:
    return np.asarray((scene * 255 + 0.5).clip(0, 255), np.uint8)
