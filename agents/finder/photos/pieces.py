"""A puzzle's fragments as pieces on a table: varied in shape and print, and laid out."""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np
import shapely
from numpy.random import Generator

from shape_assembly_env import Puzzle
from shape_assembly_env.geometry import polygons_of, ring_of
from shape_assembly_env.internal.arrays import Array, Floats, Picture

from ..strips import points_of, resample, smooth_ring
from .textures import SQUARE, Extent, fixed_point, heading, noise, rotate, solid, square_heading

_MOST_PIECES = 40
_PLACES_TRIED = 20


class Sprite(NamedTuple):
    ring: Floats  # (V, 2) round its top
    image: Picture
    to_image: Floats  # (2, 3) from the photo's pixels, as a face's transform is
    joined: bool = False  # Whether it belongs to the photo's built part.


def sample_pieces(rng: Generator, puzzle: Puzzle, size: float, count: int) -> list[Sprite]:
    """Random fragments, turned and bent, each round (0, 0)."""
    shapes = [polygons_of(fragment)[0] for fragment in puzzle.fragments]
    unit = float(np.sqrt(shapely.area(shapes)).mean())
    spread = 0.3 if rng.random() < 0.25 else 0.03
    turning = 0.06 if rng.random() < 0.3 else 10
    die, print_scale = _random_die(rng), max(1, rng.uniform(-2, 4))
    varied: dict[int, tuple[Floats, Picture]] = {}
    pieces = []
    for index in rng.integers(len(shapes), size=count).tolist():
        if index not in varied:
            ring = _reshape(rng, shapes[index], unit, die)
            image = puzzle.faces[index].image if puzzle.faces else np.ones((1, 1, 3), np.uint8)
            rows, columns = (slice(side // 4, side - side // 4) for side in image.shape[:2])
            varied[index] = ring, image[rows, columns]  # A face is black outside its outline.
        ring, image = varied[index]
        way = square_heading(rng, turning) * size / unit * rng.lognormal(0, spread)
        axes = rotate(np.diag(rng.lognormal((die.stretch, -die.stretch), 0.08)), way)
        # The print lies at random, so that it tells nothing of the outline.
        zoom = rotate(np.eye(2), heading(rng)) * print_scale * max(image.shape[:2]) / size
        middle = rng.uniform(0.3, 0.7, 2) * image.shape[1::-1]
        pieces.append(Sprite(ring @ axes, image, np.column_stack([zoom, middle])))
    return pieces


def built_part(rng: Generator, puzzle: Puzzle, extent: Extent, size: float) -> list[Sprite]:
    """Joined jigsaw pieces that bear one print, with a ragged edge, gaps, and at times a border."""
    count, radius = int(1.4 * max(extent) / size) + 2, rng.uniform(0.1, 0.17)
    sides = np.array([_jigsaw_side(rng, radius, way) for way in (0, 1, -1, 1, -1)])
    across, down = sides[rng.integers(1, len(sides), (2, count + 1, count + 1))]
    is_laid = noise(rng, (count, count), rng.uniform(2, 7)) > rng.uniform(-1.3, 0.4)
    is_laid &= rng.random(is_laid.shape) > rng.uniform(-0.1, 0.15)
    top, left = rng.integers(-count // 2, count // 2 + 1, 2).clip(0)
    across[top], down[:, left] = sides[0], sides[0]
    [piece] = sample_pieces(rng, puzzle, size * rng.uniform(1, 3), 1)
    way, pieces = complex(*heading(rng)) * size, []
    for row, column in np.add(np.argwhere(is_laid[top:, left:]), (top, left)):
        upper, lower = across[row : row + 2, column] + [[-0.5j], [0.5j]]
        near, far = 1j * down[row, column : column + 2] + [[-0.5], [0.5]]
        ring = np.concatenate([upper, far, lower[::-1], near[::-1]]) + complex(column, row)
        ring = points_of((ring - (count - 1) * (0.5 + 0.5j)) * way) + np.divide(extent[::-1], 2)
        pieces.append(piece._replace(ring=ring, joined=True))
    return pieces


def translate(piece: Sprite, place: Floats) -> Sprite:
    to_image = piece.to_image.copy()
    to_image[:, 2] -= to_image[:, :2] @ place
    return Sprite(piece.ring + place, piece.image, to_image)


def scatter(
    rng: Generator, puzzle: Puzzle, extent: Extent, size: float, first: Sequence[Sprite] = ()
) -> list[Sprite]:
    """The `first` pieces and more. None overlap, some touch, and some cross the picture's edge."""
    room = np.prod(np.add(extent, size / 2)) / size**2
    count = min(_MOST_PIECES, rng.poisson(room * rng.uniform(0.05, 1)) + 1)
    touching = 1 if len(first) == 1 else rng.choice([0, 0.5, 0.9])
    margin = round(2 * size)
    taken = np.zeros(np.add(extent, 2 * margin), np.uint8)
    laid = list(first)
    for piece in first:
        cv2.fillPoly(taken, [fixed_point(piece.ring + margin)], (1,), shift=4)
    for piece in sample_pieces(rng, puzzle, size, count):
        places = rng.uniform(-size / 4, np.add(extent[::-1], size / 4), (_PLACES_TRIED, 2))
        places = places[_is_free(taken, piece.ring + margin, places)]
        if not len(places):
            continue
        place = places[0]
        if rng.random() < touching:
            path = place + np.arange(0, size, max(0.7, size / 80))[:, None] * heading(rng)
            place = path[max(0, _is_free(taken, piece.ring + margin, path).argmin() - 1)]
        laid.append(translate(piece, place))
        cv2.fillPoly(taken, [fixed_point(laid[-1].ring + margin)], (1,), shift=4)
    return laid


def _is_free(taken: Array, ring: Floats, places: Floats) -> Array:
    probes = np.vstack([ring, (ring[::4] + ring.mean(0)) / 2])
    x, y = ((probes[:, axis] + places[:, axis, None]).astype(int) for axis in (0, 1))
    return np.asarray(~taken.take(y * taken.shape[1] + x, mode="clip").any(1))


def paint_prints(pieces: Sequence[Sprite], extent: Extent, tints: Sequence[Floats]) -> Array:
    """Each piece's image, a little past its ring, through a (3, 4) matrix of colours."""
    layer = solid(extent, np.zeros(3))
    for (ring, image, to_image, _), tint in zip(pieces, tints, strict=True):
        corner = np.floor(ring.min(0) - 2).astype(int).clip(0)
        right, bottom = np.ceil(ring.max(0) + 2).astype(int).clip(0)
        window = layer[corner[1] : bottom, corner[0] : right]
        if not window.size:
            continue
        matrix = to_image.copy()
        matrix[:, 2] += matrix[:, :2] @ (corner + 0.5) - 0.5
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        face = cv2.warpAffine(image, matrix, window.shape[1::-1], None, flags, cv2.BORDER_REFLECT)
        mask = np.zeros(window.shape[:2], np.uint8)
        cv2.fillPoly(mask, [fixed_point(ring - corner)], (1,), shift=4)
        face = cv2.transform(face * np.float32(1 / 255), tint)
        window[:] = cv2.copyTo(face, cv2.dilate(mask, np.ones((3, 3))), window.copy())
    return layer.clip(0, 1)


class _Die(NamedTuple):
    """Real dies have fatter knobs, deeper sockets, blunter corners and wavier sides than our cuts.

    One puzzle's pieces have these in common. Each does nothing unless it is above 0. Scissors leave
    plain rectangles and strips.
    """

    knobs: float  # The radius of those that a rectangle is given, as a share of its side.
    rounding: float
    bending: float
    swelling: float
    stretch: float = 0  # The logarithm of the factor on a piece's length.


def _random_die(rng: Generator) -> _Die:
    if rng.random() < 0.22:
        return _Die(0, 0, rng.uniform(-0.02, 0.01), 0, max(0, rng.uniform(-0.2, 1.15)))
    knobs = rng.uniform(0.1, 0.19)
    return _Die(knobs, rng.uniform(-0.03, 0.03), rng.uniform(-0.02, 0.04), rng.uniform(-0.4, 0.5))


def _reshape(rng: Generator, shape: shapely.Polygon, unit: float, die: _Die) -> Floats:
    """(V, 2) round (0, 0). `unit` is a typical fragment's size."""
    middle = shape.centroid.coords[0]
    if not die.knobs:
        corners = unit * (SQUARE / 2 + rng.normal(0, 0.015, (4, 2)))
        ring = ring_of(shapely.segmentize(shapely.Polygon(corners), unit / 30))
    elif shape.area > 0.999 * shape.minimum_rotated_rectangle.area:
        ways = rng.choice([-1, 1, 0], 4, p=(0.48, 0.42, 0.1))
        sides = [(_jigsaw_side(rng, die.knobs, way) - 0.5j) * 1j**n for n, way in enumerate(ways)]
        ring = unit * points_of(np.concatenate(sides))
    else:
        if die.rounding > 0:
            shape = polygons_of(shape.buffer(die.rounding * unit, quad_segs=2))[0]
        ring = ring_of(shapely.segmentize(shape, unit / 15)) - middle
    if die.bending > 0:
        waves = np.sin(ring @ rng.normal(0, 3.5 / unit, (2, 3)) + rng.uniform(0, 7, 3))
        ring = ring + waves @ rng.normal(0, die.bending * unit, (3, 2))
    radii = np.hypot(*ring.T)[:, None]
    return np.asarray(ring * (radii / radii.mean()) ** max(0, die.swelling))


def _jigsaw_side(rng: Generator, radius: float, way: int) -> Array:
    """Complex points from -0.5 to 0.5. By its `way`, it has a knob, a socket or neither."""
    neck, height = rng.uniform(0.35, 0.85), radius * rng.uniform(0.65, 1.05)
    angles = np.linspace(np.arcsin(neck), 2 * np.pi - np.arcsin(neck), 16)
    head = -radius * np.sin(angles) + 1j * height * (1 - np.cos(angles))
    middle, shoulder = rng.normal(0, 0.035), rng.uniform(-0.07, 0.03)
    knob = np.array([head[0].real, *(head + 1j * rng.uniform(0, 0.06)), head[-1].real])
    path = points_of(np.array([-0.5, *(knob + middle + 1j * shoulder), 0.5]))
    # There and back, which keeps the corners sharp.
    path = np.vstack([path, path[-2:0:-1]])
    path = smooth_ring(resample(path, shapely.LinearRing(path).length / 128), 1.2)
    return np.asarray(path[:65] @ (1, -1j * way))
