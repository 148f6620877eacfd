"""Generated photos, and the crops and strips that the finder learns from."""

from typing import NamedTuple

import cv2
import numpy as np
from numpy.random import Generator

from shape_assembly_env import Puzzle
from shape_assembly_env.internal.arrays import Array, Floats, Picture

from .inference import estimate_background, pixel_features, strip_features
from .photos.camera import photograph
from .photos.pieces import Sprite, built_part, sample_pieces, scatter, translate
from .photos.textures import any_colour, blend, blurred, coverage, fixed_point, log_uniform, noise
from .strips import OFFSETS, STRIDE, WIDTH, normals_of, resample, smooth_ring, unroll

_CROP = 112
_OVERVIEW = (144, 144)
_STRIP_ROWS = 64
# A piece's interior leaves out what lies within this share of its size from another piece.
_SEPARATION = 0.06


class Overview(NamedTuple):
    """A photo for the mask network."""

    picture: Picture
    labels: Array  # (H, W, 3) what pieces cover, what their interiors cover, and the loss's weight


class CloseUp(NamedTuple):
    """A photo for the edge network."""

    picture: Picture
    lean: Floats  # (2,) from the piece's top to its foot
    ring: Floats  # the true edge of its top
    size: float


def render_overview(rng: Generator, puzzle: Puzzle) -> Overview:
    size = log_uniform(rng, 30, 60) if rng.random() < 0.7 else log_uniform(rng, 14, 90)
    built = built_part(rng, puzzle, _OVERVIEW, size) if rng.random() < 0.1 else []
    pieces = scatter(rng, puzzle, _OVERVIEW, size, built) if rng.random() < 0.94 else built
    picture = photograph(rng, pieces, _OVERVIEW, size, blur=0.7).picture
    return Overview(picture, _mask_labels(pieces, size))


def _mask_labels(pieces: list[Sprite], size: float) -> Array:
    ids = np.zeros(_OVERVIEW, np.uint8)
    for number, piece in enumerate(reversed(pieces), 2):
        cv2.fillPoly(ids, [fixed_point(piece.ring)], (1 if piece.joined else number,), shift=4)
    radius = round(_SEPARATION * size + 0.3)
    disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * radius + 1,) * 2)
    highest, lowest = cv2.dilate(ids, disc), cv2.erode(ids - 1, disc)  # 0 wraps round to 255.
    between = (highest > 0) & (highest - 1 != lowest)
    covered = coverage(_OVERVIEW, [piece.ring for piece in pieces])
    covered[cv2.erode((ids == 1).view(np.uint8), np.ones((3, 3))) > 0] = 1  # Seams are covered.
    # Sockets and narrow gaps count for more too, since they are small and easily filled in.
    narrow = cv2.morphologyEx(covered, cv2.MORPH_BLACKHAT, np.ones((2 * round(size / 8) + 1,) * 2))
    # So do pieces and their shadows, since a lone false detection can be set aside.
    near = cv2.dilate(covered, np.ones((2 * round(size / 2.5) + 1,) * 2))
    weights = 0.6 + near + narrow + 5 * cv2.dilate(between.view(np.uint8), disc)
    return cv2.merge([covered, covered * ~between, weights])


def render_close_up(rng: Generator, puzzle: Puzzle) -> CloseUp:
    """Most of one piece, and at times a neighbour that touches it."""
    size = log_uniform(rng, 110, 210) if rng.random() < 0.6 else log_uniform(rng, 35, 130)
    extent = (round(50 + 0.75 * size),) * 2
    middle = extent[0] / 2
    [first] = sample_pieces(rng, puzzle, size, 1)
    first = translate(first, middle - 0.6 * first.ring[rng.integers(len(first.ring))])
    pieces = scatter(rng, puzzle, extent, size, [first]) if rng.random() < 0.4 else [first]
    return CloseUp(*photograph(rng, pieces, extent, size, blur=0.7 + size / 130), first.ring, size)


def sample_crop(rng: Generator, overview: Overview) -> tuple[Array, Array]:
    """The features and labels of a random crop, turned and recoloured."""
    top, left = rng.integers(np.subtract(_OVERVIEW, _CROP) + 1)
    turns, way = int(rng.integers(4)), rng.choice([-1, 1])
    picture, labels = (
        np.rot90(layer[top : top + _CROP, left : left + _CROP], turns)[::way] for layer in overview
    )
    picture = _jitter_colours(rng, picture)
    extent = (_CROP, _CROP)
    # In use, the background comes from an earlier, faulty mask, or at first from all pixels.
    mistakes = noise(rng, extent, log_uniform(rng, 8, 60)) * rng.uniform(0.1, 0.8)
    is_background = blurred(labels[..., 0] + mistakes, 1.5) < rng.uniform(0.2, 0.5)
    background = estimate_background(picture, is_background | (rng.random() < 0.3))
    if rng.random() < 0.15:  # That mask may have taken a sheet of paper for a piece.
        misled = (noise(rng, extent, 100) + rng.uniform(0, 2)).clip(0, 1)
        background = blend(background, 255 * any_colour(rng), misled * rng.uniform(0.3, 1))
    return pixel_features(picture, background), labels


def sample_strip(rng: Generator, close_up: CloseUp) -> tuple[Array, Array]:
    """Features along a rough ring, and (rows, WIDTH, 2) labels of the top's and wall's edges."""
    picture, lean, ring, size = close_up
    step = np.clip(size / log_uniform(rng, 75, 240), 0.45, 2)
    rough = _perturb_ring(rng, resample(ring, STRIDE * step), step)
    is_seen: Array = np.asarray(((rough > 0) & (rough < len(picture))).all(axis=1))
    middle = (smooth_ring(is_seen[:, None] * 1.0, 20)[:, 0] + rng.random(len(rough)) / 8).argmax()
    rows = (middle + rng.choice([-1, 1]) * (np.arange(_STRIP_ROWS) - _STRIP_ROWS // 2)) % len(rough)
    points, steps = rough[rows], normals_of(rough)[rows] * step
    top = _edge_offsets(ring, points, steps)
    edges = np.column_stack([top, top + (steps @ lean).clip(0) / step**2])
    labels = (1 - np.abs(edges.clip(OFFSETS[0], OFFSETS[-1])[:, None] - OFFSETS[:, None])).clip(0)
    labels *= (is_seen[rows] & (np.abs(top) < WIDTH))[:, None, None]
    strip = _jitter_colours(rng, unroll(picture, points, steps))
    return strip_features(strip), labels.astype(np.float32)


def _perturb_ring(rng: Generator, ring: Floats, step: float) -> Floats:
    """Imitate a mask's ring: blunt corners, small errors all round, and at times large ones."""
    ring = smooth_ring(ring, log_uniform(rng, 0.4, 3.5))
    error = smooth_ring(rng.standard_normal((len(ring), 1)), log_uniform(rng, 2, 12))
    error = (error / error.std() + rng.normal(0, 0.6)) * log_uniform(rng, 0.3, 3) * step
    if rng.random() < 0.35:
        bumps = smooth_ring(rng.standard_normal((len(ring), 1)), rng.uniform(3, 8))
        bumps /= bumps.std()
        error += (bumps - bumps.clip(-1, 1)).clip(-1.2, 1.2) * rng.uniform(5, 12) * step
    return resample(smooth_ring(ring + error * normals_of(ring), 0.7), STRIDE * step)


def _edge_offsets(ring: Floats, points: Floats, steps: Floats) -> Floats:
    """The steps from each point to where its row leaves the ring nearest to it, or infinity."""
    corners, origins, units = (each @ (1, 1j) for each in (ring, points, steps))
    if (corners.conj() * np.roll(corners, -1)).imag.sum() < 0:
        corners = corners[::-1]
    local = (np.append(corners, corners[0]) - origins[:, None]) / units[:, None]
    rows, edges = np.nonzero((local.imag[:, :-1] <= 0) & (local.imag[:, 1:] > 0))
    start, end = local[rows, edges], local[rows, edges + 1]
    found = (start + (end - start) * start.imag / (start.imag - end.imag)).real
    offsets = np.full(len(points), np.inf)
    order = np.argsort(-np.abs(found))  # The nearest is written last.
    offsets[rows[order]] = found[order]
    return offsets


def _jitter_colours(rng: Generator, picture: Picture) -> Picture:
    """Another exposure, white balance and saturation, so that a photo can be used many times."""
    curve = np.linspace(0, 1, 256)[:, None] ** rng.lognormal(0, 0.2)
    table = (255 * curve * rng.lognormal(rng.normal(-0.03, 0.12), 0.05, 3) + 0.5).clip(0, 255)
    saturation = max(1, rng.uniform(-1, 2.2))
    mixing = np.eye(3)[rng.permutation(3) if rng.random() < 0.3 else ...] * saturation
    mixed = cv2.transform(np.ascontiguousarray(picture), mixing + (1 - saturation) / 3)
    return np.asarray(cv2.LUT(mixed, table.astype(np.uint8)[None]), np.uint8)
