"""Pieces have thickness: they cast shadows, show their side walls, and are rounded at the edge."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.random import Generator

from shape_assembly_env.arrays import Array, Floats

from .textures import (
    any_colour,
    blurred,
    brown,
    coverage,
    filled,
    heading,
    in_colour,
    log_uniform,
    noise,
    over,
)


@dataclass(frozen=True)
class Shadow:
    reach: Floats  # (2,)
    softness: float
    depth: float | Floats  # For each colour, since what light remains has its own.
    taper: float = 0  # How much narrower than the piece it is, as a domed sherd's is.


@dataclass(frozen=True)
class Relief:
    lean: Floats  # (2,) from a piece's top to its foot, as the camera sees them
    wall: Array  # (3,) the colour of the sides
    shadows: Sequence[Shadow]
    light: Floats  # (2,) towards the lamp, and as long as the edge's shading is strong
    bevel: float  # The width of the rounded edge.
    rim: float  # What that edge adds to the brightness all round.
    shine: float  # The highlight on the side of the lamp.


def random_relief(rng: Generator, size: float, is_scan: bool) -> Relief:
    thickness = size * log_uniform(rng, 0.03, 0.14)
    lean = heading(rng) * thickness * rng.uniform(0, 0.12 if is_scan else 0.6)
    away = heading(rng)
    shadows = [Shadow(0 * away, thickness * rng.uniform(0.1, 0.6), 0.6 * rng.random() ** 1.5)]
    for way in [away, heading(rng)][: rng.choice([0, 1, 1, 1, 2])]:
        reach = thickness * log_uniform(rng, 0.15, 0.7 if is_scan else 2.2)
        softness = reach * log_uniform(rng, 0.08, 0.7)
        shadows.append(Shadow(way * reach, softness, _depths(rng, 0.8)))
    if rng.random() < 0.25:
        reach, softness = size * rng.uniform(0.1, 0.6), size * log_uniform(rng, 0.015, 0.08)
        taper = reach * rng.uniform(-0.1, 0.3)
        shadows.append(Shadow(away * reach, softness, _depths(rng, 0.55), max(0, taper)))
    wall = rng.choice([brown(rng), any_colour(rng), rng.normal(0.55, 0.05, 3)])
    wall = (wall * rng.uniform(0.3, 1.2)).clip(0, 1)
    bevel = max(0.5, size * log_uniform(rng, 0.003, 0.02))
    rim, shine = rng.normal(0, 0.25), rng.uniform(-0.5, 0.9)
    return Relief(lean, wall, shadows, -away * rng.uniform(0, 0.6), bevel, rim, max(0, shine))


def _depths(rng: Generator, most: float) -> Floats:
    return np.asarray(rng.uniform(0.1, most) + rng.normal(0, 0.025) * np.array([-1, 0, 1]))


def raised(
    rng: Generator, ground: Array, tops: Array, rings: Sequence[Floats], relief: Relief
) -> Array:
    """The ground with the pieces on it."""
    extent = ground.shape[:2]
    top = coverage(extent, rings)
    foot = _shifted(top, relief.lean)
    light = filled(extent, np.ones(3))
    for shadow in relief.shadows:
        caster = cv2.erode(foot, np.ones((2 * round(shadow.taper) + 1,) * 2))
        shade = blurred(_swept(caster, shadow.reach), shadow.softness)
        light *= cv2.merge([1 - float(depth) * shade for depth in np.ones(3) * shadow.depth])
    layer, lit = ground * light, light[..., 1]

    body = _swept(top, relief.lean)
    fibres = noise(rng, extent, 1 + 2 * relief.bevel)
    wall_light = 1 + _facing(blurred(body, 2 + 2 * relief.bevel), relief.light, 3) + 0.08 * fibres
    walls = over(0 * layer, relief.wall, wall_light * (0.5 + 0.5 * lit))
    layer = over(layer, walls, ((body - top) / (1.001 - top)).clip(0, 1))

    height = blurred(top, relief.bevel)
    facing, edge = _facing(height, relief.light, relief.bevel), (2 - 2 * height).clip(0, 1)
    patchy = (1 + 0.5 * noise(rng, extent, 12 * relief.bevel) + 0.2 * fibres).clip(0)
    gleam = (2 * relief.shine * facing.clip(0) + max(0, relief.rim) * edge) * patchy
    tops = tops * in_colour((1 + facing + 2 * min(0, relief.rim) * edge).clip(0.1))
    return over(layer, over(tops, np.ones(3), gleam.clip(0, 1)), top)


def _facing(height: Array, light: Floats, width: float) -> Array:
    """How far a slope of about this width is turned to the light."""
    across, down = (cv2.Sobel(height, -1, *order) for order in ((1, 0), (0, 1)))
    return np.asarray((across * float(light[0]) + down * float(light[1])) * -0.45 * width)


def _shifted(layer: Array, move: Floats) -> Array:
    matrix = np.column_stack([np.eye(2), move])
    return cv2.warpAffine(layer, matrix, layer.shape[::-1], borderMode=cv2.BORDER_REPLICATE)


def _swept(layer: Array, move: Floats) -> Array:
    """All that it passes over on the way."""
    steps = 1 + min(5, int(np.hypot(*move) / 2))
    moves = (move * step / steps for step in range(1, steps + 1))
    return np.asarray(np.maximum.reduce([layer, *(_shifted(layer, each) for each in moves)]))
