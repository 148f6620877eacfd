"""Painting a scene, lighting it and taking its picture.

Pieces have thickness: they cast shadows, show their side walls, and are rounded at the edge.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np
from numpy.random import Generator

from shape_assembly_env.internal.arrays import Array, Floats, Picture

from .pieces import Sprite, paint_prints
from .textures import (
    Extent,
    any_colour,
    artwork,
    blend,
    blurred,
    brown,
    coverage,
    fixed_point,
    heading,
    log_uniform,
    noise,
    solid,
    surface,
    table,
    to_rgb,
    writing,
)

_DRAWN_SHARE = 0.12  # of pictures that a program drew: flat colours, with no light and no camera
_SCANNED_SHARE = 0.25  # of the rest that are scans: a plain lid, evenly lit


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


class Shot(NamedTuple):
    picture: Picture
    lean: Floats  # (2,) from a piece's top to its foot


def photograph(
    rng: Generator, pieces: Sequence[Sprite], extent: Extent, size: float, blur: float
) -> Shot:
    """The pieces on a random table, in random light. `blur` is the most that the lens has."""
    colour, rings = any_colour(rng), [piece.ring for piece in pieces]
    faces = _paint_tops(rng, pieces, extent, size, colour)
    if joined := [piece.ring for piece in pieces if piece.joined]:
        seams = np.zeros(extent, np.uint8)
        paths = [fixed_point(ring) for ring in joined]
        cv2.polylines(seams, paths, True, (255,), 1, cv2.LINE_AA, 4)
        faces = faces * to_rgb(1 - seams * (rng.uniform(0.1, 0.6) / 255))
    if rng.random() >= _DRAWN_SHARE:
        is_scan = rng.random() < _SCANNED_SHARE
        backdrop = solid(extent, colour) if is_scan else table(rng, extent, size, colour)
        relief = random_relief(rng, size, is_scan or rng.random() < 0.1)
        scene = add_relief(rng, backdrop, faces, rings, relief)
        scene = scene if is_scan else relight(rng, scene, size)
        return Shot(expose(rng, scene, log_uniform(rng, 0.25 + blur / 10, blur)), relief.lean)
    top, backdrop = coverage(extent, rings), solid(extent, colour)
    if rng.random() < 0.2:
        top = top.round()
    if rng.random() < 0.3:
        backdrop = blend(backdrop, any_colour(rng), writing(rng, extent, size))
    if rng.random() < 0.3:
        faces = faces * to_rgb((2 * blurred(top, rng.uniform(0.4, 1)) - 1).clip(0))
    scene = blend(backdrop, faces, top)
    return Shot(_to_uint8(relight(rng, scene, size) if rng.random() < 0.3 else scene), np.zeros(2))


def _paint_tops(
    rng: Generator, pieces: Sequence[Sprite], extent: Extent, size: float, backdrop: Array
) -> Array:
    """A layer with what the pieces show: print, bare card, paint or clay."""
    kind = rng.random()
    if kind < 0.2:
        colour = brown(rng) if rng.random() < 0.4 else any_colour(rng)
        colour = (colour + 0.5 * (np.abs(colour - backdrop).max() < 0.1)) % 1
        layer = surface(rng, extent, size / 2, colour)
        ink = writing(rng, extent, size / 2) * (rng.random() < 0.2)
        return blend(layer, any_colour(rng), ink)
    if kind < 0.29:
        tints = [np.column_stack([np.zeros((3, 3)), any_colour(rng)]) for _ in pieces]
    elif kind < 0.52:
        tints = [_colour_matrix(rng, backdrop) for _ in pieces]
    else:
        image = artwork(rng, extent, size, _similar_colour(rng, backdrop))
        pieces = [Sprite(p.ring, image, _aligned_transform(rng, p.ring), p.joined) for p in pieces]
        tints = [np.eye(3, 4)] * len(pieces)
    # A built part comes first, and its print runs on across its seams.
    tints = [tints[0] if piece.joined else tint for piece, tint in zip(pieces, tints, strict=True)]
    pieces = [pieces[0]._replace(ring=piece.ring) if piece.joined else piece for piece in pieces]
    layer = paint_prints(pieces, extent, tints)
    if rng.random() < 0.25:  # Cartoons have black lines, and bold patches inside them.
        field = noise(rng, extent, size * rng.uniform(0.15, 0.5)) * size / 5 - size / 8
        layer = blend(layer, any_colour(rng), field.clip(0, 1))
        lines = (rng.uniform(0, 1.5 + size / 100) - np.abs(field)).clip(0, 1)
        layer = blend(layer, any_colour(rng) / 4, lines)
    if rng.random() < 0.1:  # A margin along one side, as a picture's frame leaves.
        rings = [piece.ring for piece in pieces]
        move = heading(rng) * size * rng.uniform(0.1, 0.25)
        margin = 1 - coverage(extent, [r * 1.2 - r.mean(0) / 5 + 1.6 * move for r in rings])
        colour = _similar_colour(rng, backdrop) if rng.random() < 0.7 else any_colour(rng)
        layer = blend(layer, colour, margin)
    grain = noise(rng, extent, log_uniform(rng, 0.8, 1 + size / 15), log_uniform(rng, 1, 4))
    return np.asarray(layer * to_rgb(1 + grain * log_uniform(rng, 0.002, 0.15)))


def _aligned_transform(rng: Generator, ring: Floats) -> Floats:
    """A `to_image` for any part of an image, whose rows run along the piece's sides."""
    angle = cv2.minAreaRect(ring.astype(np.float32))[2] + 90 * rng.integers(4) + rng.normal(0, 3)
    return np.column_stack([cv2.getRotationMatrix2D((0, 0), angle, 1)[:, :2], 500 * rng.random(2)])


def _similar_colour(rng: Generator, colour: Array) -> Array:
    change = rng.choice([-1, 1, 1]) * rng.uniform(0.02, 0.08) + rng.normal(0, 0.015, 3)
    return np.asarray((colour + change).clip(0, 1))


def _colour_matrix(rng: Generator, backdrop: Array) -> Floats:
    """(3, 4) that changes the saturation, and at times makes it dark, pale or like the table."""
    saturation, contrast = rng.uniform(0.5, 2.2), rng.uniform(0.7, 1.5)
    mixing = np.eye(3)[rng.permutation(3)] * saturation + (1 - saturation) / 3
    middle: float | Array = rng.normal(0.5, 0.12)
    if rng.random() < 0.25:
        like_backdrop = backdrop + rng.normal(0, 0.06)
        contrast, middle = rng.uniform(0.1, 0.6), (0.13, 0.87, like_backdrop)[rng.integers(3)]
    return np.column_stack([contrast * mixing, middle - contrast / 2 + rng.normal(0, 0.03, 3)])


def relight(rng: Generator, scene: Array, size: float) -> Array:
    """Add uneven light, and at times glare, or the shadow of a hand or a phone."""
    extent = scene.shape[:2]
    light = np.exp(noise(rng, extent, size * rng.uniform(2, 8)) * log_uniform(rng, 0.01, 0.25))
    if rng.random() < 0.2:
        blob = noise(rng, extent, size * rng.uniform(2.5, 7)) - rng.uniform(0, 0.8)
        penumbra = size * log_uniform(rng, 0.01, 0.3)
        light *= 1 - blurred((blob > 0).astype(np.float32), penumbra) * rng.uniform(0.15, 0.65)
    scene = scene * to_rgb(light)
    if rng.random() < 0.25:
        glare = (noise(rng, extent, size * rng.uniform(1, 5)) * rng.uniform(0.1, 0.4)).clip(0, 0.7)
        sparkle = noise(rng, extent, log_uniform(rng, 0.8, 3), log_uniform(rng, 1, 8))
        scene = blend(scene, np.ones(3), glare * (1 + sparkle * log_uniform(rng, 0.02, 0.4)))
    return scene


def expose(rng: Generator, scene: Array, blur: float) -> Picture:
    """Take the picture through a lens, a noisy sensor, a phone's sharpening and JPEG."""
    # A lens blurs light, not levels, which makes bright things look larger.
    scene = np.sqrt(blurred(scene * scene, blur)) if rng.random() < 0.4 else blurred(scene, blur)
    grain = cv2.merge([noise(rng, scene.shape[:2], 0.8)] * 3) * log_uniform(rng, 0.001, 0.02)
    scene = scene + grain
    if rng.random() < 0.45:
        scene += (scene - blurred(scene, blur + rng.uniform(0.3, 1.6))) * rng.uniform(0.2, 1.6)
    picture = _to_uint8(scene)
    if rng.random() < 0.55:
        quality = [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(55, 98))]
        decoded = cv2.imdecode(cv2.imencode(".jpg", picture, quality)[1], cv2.IMREAD_COLOR)
        picture = np.asarray(decoded, np.uint8)
    return picture


def _to_uint8(scene: Array) -> Picture:
    return np.asarray((scene * 255 + 0.5).clip(0, 255), np.uint8)


def random_relief(rng: Generator, size: float, is_scan: bool) -> Relief:
    is_paper = rng.random() < 0.12
    thickness = size * (log_uniform(rng, 0.003, 0.03) if is_paper else log_uniform(rng, 0.03, 0.14))
    lean = heading(rng) * thickness * rng.uniform(0, 0.12 if is_scan else 0.6)
    away = heading(rng)
    shadows = [Shadow(0 * away, thickness * rng.uniform(0.1, 0.6), 0.6 * rng.random() ** 1.5)]
    for way in [away, heading(rng)][: rng.choice([0, 1, 1, 1, 2])]:
        reach = thickness * log_uniform(rng, 0.15, 0.7 if is_scan else 2.2)
        softness = reach * log_uniform(rng, 0.08, 1)
        shadows.append(Shadow(way * reach, softness, _shadow_depths(rng, 0.92)))
    if rng.random() < 0.45:
        reach, softness = size * rng.uniform(0.15, 0.7), size * log_uniform(rng, 0.01, 0.06)
        taper = reach * rng.uniform(-0.1, 0.3)
        depths = _shadow_depths(rng, log_uniform(rng, 0.15, 0.7))
        shadows.append(Shadow(away * reach, softness, depths, max(0, taper)))
    wall = rng.choice([brown(rng), any_colour(rng), rng.normal(0.55, 0.05, 3)])
    wall = (wall * rng.uniform(0.3, 1.2)).clip(0, 1)
    bevel = max(0.5, size * log_uniform(rng, 0.003, 0.02))
    rim, shine = rng.normal(0, 0.25), rng.uniform(-0.5, 0.9)
    return Relief(lean, wall, shadows, -away * rng.uniform(0, 0.6), bevel, rim, max(0, shine))


def _shadow_depths(rng: Generator, most: float) -> Floats:
    return np.asarray(rng.uniform(0.1, most) + rng.normal(0, 0.025) * np.array([-1, 0, 1]))


def add_relief(
    rng: Generator, backdrop: Array, faces: Array, rings: Sequence[Floats], relief: Relief
) -> Array:
    """Paint the pieces on the background, with their shadows, side walls and rounded edges."""
    extent = backdrop.shape[:2]
    top = coverage(extent, rings)
    foot = _shift(top, relief.lean)
    light = solid(extent, np.ones(3))
    for shadow in relief.shadows:
        caster = cv2.erode(foot, np.ones((2 * round(shadow.taper) + 1,) * 2))
        shade = blurred(_sweep(caster, shadow.reach), shadow.softness)
        light *= cv2.merge([1 - float(depth) * shade for depth in np.ones(3) * shadow.depth])
    layer = backdrop * light

    body = _sweep(top, relief.lean)
    fibres = noise(rng, extent, 1 + 2 * relief.bevel)
    wall_light = 1 + _shading(blurred(body, 2 + 2 * relief.bevel), relief.light, 3) + 0.08 * fibres
    walls = blend(0 * layer, relief.wall, wall_light * (0.5 + 0.5 * light[..., 1]))
    layer = blend(layer, walls, ((body - top) / (1.001 - top)).clip(0, 1))

    height = blurred(top, relief.bevel)
    facing = _shading(height, relief.light, relief.bevel)
    edge = (2 - 2 * height).clip(0, 1)
    patchy = (1 + 0.5 * noise(rng, extent, 12 * relief.bevel) + 0.2 * fibres).clip(0)
    gleam = (2 * relief.shine * facing.clip(0) + max(0, relief.rim) * edge) * patchy
    faces = faces * to_rgb((1 + facing + 2 * min(0, relief.rim) * edge).clip(0.1))
    return blend(layer, blend(faces, np.ones(3), gleam.clip(0, 1)), top)


def _shading(height: Array, light: Floats, width: float) -> Array:
    """How far a slope of about this width is turned to the light."""
    across, down = (cv2.Sobel(height, -1, *order) for order in ((1, 0), (0, 1)))
    return np.asarray((across * float(light[0]) + down * float(light[1])) * -0.45 * width)


def _shift(layer: Array, move: Floats) -> Array:
    matrix = np.column_stack([np.eye(2), move])
    return cv2.warpAffine(layer, matrix, layer.shape[::-1], borderMode=cv2.BORDER_REPLICATE)


def _sweep(layer: Array, move: Floats) -> Array:
    """All that the layer covers as it slides by `move`."""
    steps = 1 + min(5, int(np.hypot(*move) / 2))
    moves = (move * step / steps for step in range(1, steps + 1))
    return np.asarray(np.maximum.reduce([layer, *(_shift(layer, each) for each in moves)]))
