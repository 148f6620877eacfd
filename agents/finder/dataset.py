"""Generated photos, and the crops and strips that the finder learns from."""

from typing import NamedTuple

import cv2
import numpy as np
from numpy.random import Generator

from shape_assembly_env import Puzzle
from shape_assembly_env.internal.arrays import Array, Floats, Picture

from .inference import features_of, ground_of, strip_features
from .photos.camera import photograph
from .photos.pieces import Piece, built_part, moved, pieces_of, scattered
from .photos.textures import any_colour, blurred, coverage, fixed_point, log_uniform, noise, over
from .strips import OFFSETS, STRIDE, WIDTH, evenly_spaced, normals_of, smoothed, strip_of

_CROP = 112
_OVERVIEW = (144, 144)
_STRIP_ROWS = 64
# Two pieces are told apart by leaving out what lies within this share of their size from both.
_PARTING = 0.06


class Overview(NamedTuple):
    """`truth` (H, W, 3) is what pieces cover, the same but for where they meet, and a weight."""

    picture: Picture
    truth: Array


class CloseUp(NamedTuple):
    picture: Picture
    lean: Floats
    ring: Floats
    size: float


def overview_of(rng: Generator, puzzle: Puzzle) -> Overview:
    size = log_uniform(rng, 30, 60) if rng.random() < 0.7 else log_uniform(rng, 14, 90)
    built = built_part(rng, puzzle, _OVERVIEW, size) if rng.random() < 0.1 else []
    pieces = scattered(rng, puzzle, _OVERVIEW, size, built) if rng.random() < 0.94 else built
    picture = photograph(rng, pieces, _OVERVIEW, size, blur=0.7).picture
    return Overview(picture, _truth(pieces, size))


def _truth(pieces: list[Piece], size: float) -> Array:
    labels = np.zeros(_OVERVIEW, np.uint8)
    for label, piece in enumerate(reversed(pieces), 2):
        cv2.fillPoly(labels, [fixed_point(piece.ring)], (1 if piece.joined else label,), shift=4)
    disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * round(_PARTING * size + 0.3) + 1,) * 2)
    highest, lowest = cv2.dilate(labels, disc), cv2.erode(labels - 1, disc)  # 0 wraps round to 255.
    between = (highest > 0) & (highest - 1 != lowest)
    covered = coverage(_OVERVIEW, [piece.ring for piece in pieces])
    covered[cv2.erode((labels == 1).view(np.uint8), np.ones((3, 3))) > 0] = 1  # Seams are covered.
    # Sockets and narrow gaps count for more too, since they are small and easily filled in.
    narrow = cv2.morphologyEx(covered, cv2.MORPH_BLACKHAT, np.ones((2 * round(size / 8) + 1,) * 2))
    # So do pieces and their shadows, since a false find on its own can be set aside.
    near = cv2.dilate(covered, np.ones((2 * round(size / 2.5) + 1,) * 2))
    weights = 0.6 + near + narrow + 5 * cv2.dilate(between.view(np.uint8), disc)
    return cv2.merge([covered, covered * ~between, weights])


def close_up_of(rng: Generator, puzzle: Puzzle) -> CloseUp:
    """Most of one piece, and at times a neighbour that touches it."""
    size = log_uniform(rng, 110, 210) if rng.random() < 0.6 else log_uniform(rng, 35, 130)
    extent = (round(50 + 0.75 * size),) * 2
    middle = extent[0] / 2
    [first] = pieces_of(rng, puzzle, size, 1)
    first = moved(first, middle - 0.6 * first.ring[rng.integers(len(first.ring))])
    pieces = scattered(rng, puzzle, extent, size, [first]) if rng.random() < 0.4 else [first]
    return CloseUp(*photograph(rng, pieces, extent, size, blur=0.7 + size / 130), first.ring, size)


def crop_sample(rng: Generator, overview: Overview) -> tuple[Array, Array]:
    """Features and truth, of a random part, turned and tinted."""
    top, left = rng.integers(np.subtract(_OVERVIEW, _CROP) + 1)
    turns, way = int(rng.integers(4)), rng.choice([-1, 1])
    picture, truth = (
        np.rot90(layer[top : top + _CROP, left : left + _CROP], turns)[::way] for layer in overview
    )
    picture, extent = _tinted(rng, picture), (_CROP, _CROP)
    # Where the ground is bare, with the mistakes of a first look. That look takes it all for bare.
    mistakes = noise(rng, extent, log_uniform(rng, 8, 60)) * rng.uniform(0.1, 0.8)
    bare = blurred(truth[..., 0] + mistakes, 1.5) < rng.uniform(0.2, 0.5)
    ground = ground_of(picture, bare | (rng.random() < 0.3))
    if rng.random() < 0.15:  # It may have taken a sheet of paper for a piece.
        misled = (noise(rng, extent, 100) + rng.uniform(0, 2)).clip(0, 1)
        ground = over(ground, 255 * any_colour(rng), misled * rng.uniform(0.3, 1))
    return features_of(picture, ground), truth


def strip_sample(rng: Generator, close_up: CloseUp) -> tuple[Array, Array]:
    """Features along a rough ring, and (rows, WIDTH, 2) where the top ends, and where the wall."""
    picture, lean, ring, size = close_up
    step = np.clip(size / log_uniform(rng, 75, 240), 0.45, 2)
    rough = _roughened(rng, evenly_spaced(ring, STRIDE * step), step)
    is_seen: Array = np.asarray(((rough > 0) & (rough < len(picture))).all(axis=1))
    middle = (smoothed(is_seen[:, None] * 1.0, 20)[:, 0] + rng.random(len(rough)) / 8).argmax()
    rows = (middle + rng.choice([-1, 1]) * (np.arange(_STRIP_ROWS) - _STRIP_ROWS // 2)) % len(rough)
    points, steps = rough[rows], normals_of(rough)[rows] * step
    top = _crossings(ring, points, steps)
    edges = np.column_stack([top, top + (steps @ lean).clip(0) / step**2])
    shares = (1 - np.abs(edges.clip(OFFSETS[0], OFFSETS[-1])[:, None] - OFFSETS[:, None])).clip(0)
    shares *= (is_seen[rows] & (np.abs(top) < WIDTH))[:, None, None]
    return strip_features(_tinted(rng, strip_of(picture, points, steps))), shares.astype(np.float32)


def _roughened(rng: Generator, ring: Floats, step: float) -> Floats:
    """As a mask gives it: with blunt corners, a little off, and at times far off in places."""
    ring = smoothed(ring, log_uniform(rng, 0.4, 3.5))
    error = smoothed(rng.standard_normal((len(ring), 1)), log_uniform(rng, 2, 12))
    error = (error / error.std() + rng.normal(0, 0.6)) * log_uniform(rng, 0.3, 3) * step
    if rng.random() < 0.35:
        bumps = smoothed(rng.standard_normal((len(ring), 1)), rng.uniform(3, 8))
        bumps /= bumps.std()
        error += (bumps - bumps.clip(-1, 1)).clip(-1.2, 1.2) * rng.uniform(5, 12) * step
    return evenly_spaced(smoothed(ring + error * normals_of(ring), 0.7), STRIDE * step)


def _crossings(ring: Floats, points: Floats, steps: Floats) -> Floats:
    """How many steps from each point the ring is left, at the nearest place. Infinite if never."""
    corners, origins, units = (each @ (1, 1j) for each in (ring, points, steps))
    if (corners.conj() * np.roll(corners, -1)).imag.sum() < 0:
        corners = corners[::-1]
    local = (np.append(corners, corners[0]) - origins[:, None]) / units[:, None]
    rows, edges = np.nonzero((local.imag[:, :-1] <= 0) & (local.imag[:, 1:] > 0))
    start, end = local[rows, edges], local[rows, edges + 1]
    found = (start + (end - start) * start.imag / (start.imag - end.imag)).real
    offsets, order = np.full(len(points), np.inf), np.argsort(-np.abs(found))
    offsets[rows[order]] = found[order]
    return offsets


def _tinted(rng: Generator, picture: Picture) -> Picture:
    """Another exposure, white balance and saturation, so that a photo can be used many times."""
    curve = np.linspace(0, 1, 256)[:, None] ** rng.lognormal(0, 0.2)
    table = (255 * curve * rng.lognormal(rng.normal(-0.03, 0.12), 0.05, 3) + 0.5).clip(0, 255)
    vividness = max(1, rng.uniform(-1, 2.2))
    mixing = np.eye(3)[rng.permutation(3) if rng.random() < 0.3 else ...] * vividness
    mixed = cv2.transform(np.ascontiguousarray(picture), mixing + (1 - vividness) / 3)
    return np.asarray(cv2.LUT(mixed, table.astype(np.uint8)[None]), np.uint8)
