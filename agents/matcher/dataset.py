"""Solved puzzles as the matcher's training samples: points, and the true mates of some."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import shapely
from scipy.spatial import KDTree

from shape_assembly_env import Assembly
from shape_assembly_env.geometry import polygons_of, ring_of
from shape_assembly_env.internal.arrays import Array, Ints

from .augmentation import augmented_rings, has_wear, sometimes, viewed
from .points import STEP, Points, resampled

# Shares of the puzzles:
_WITH_TARGET = 0.2
_INCOMPLETE = 0.3  # These also stand for strangers, which have no mates either.
# A mate is the nearest point that faces a point, across a gap of up to this width.
_WIDEST_GAP = 0.25
_NEAREST_TRIED = 14
# Points are padded to a multiple of this, since the CPU's products are compiled for each new shape.
_PADDING = 128


class MateSample(NamedTuple):
    points: Points
    queries: Ints  # (Q,) some of the points
    mates: Ints  # (Q,) of those, or -1


class MateBatch(NamedTuple):
    """The P points of B puzzles, in one array. A puzzle has up to K."""

    features: Array  # (P, FEATURES)
    firsts: Ints  # (P,) the first point of each one's ring
    counts: Ints  # (P,) the points of that ring
    keys: Ints  # (B, K) each puzzle's points, and then -1
    queries: Ints  # (B, Q)
    answers: Ints  # (B, Q, 3) places in `keys` within a step of the mate, or -1 for no mate


def batch_of(samples: Sequence[MateSample]) -> MateBatch:
    points = Points([ring for sample in samples for ring in sample.points.rings])
    sizes = np.array([len(sample.points) for sample in samples])[:, None]
    starts, places = sizes.cumsum(0) - sizes, np.arange(sizes.max())
    answers = [
        np.where(mates[:, None] < 0, -1, own.ahead(np.array([-1, 0, 1])).T[mates])
        for own, _, mates in samples
    ]
    padding = (0, -len(points) % _PADDING)
    return MateBatch(
        np.pad(points.features(), (padding, (0, 0))),
        np.pad(points.first, padding),
        np.pad(points.count, padding, constant_values=1),
        np.where(places < sizes, starts + places, -1),
        starts + [sample.queries for sample in samples],
        np.array(answers),
    )


def sample_of(solution: Assembly, count: int, rng: np.random.Generator) -> MateSample:
    shapes = [part for shape in solution.placed if shape for part in polygons_of(shape)]
    unit = np.sqrt(shapely.area(shapes)).mean() * np.exp(rng.normal(0, 0.15))
    if rng.random() < _INCOMPLETE:
        kept = max(2, round(len(shapes) * rng.uniform(0.6, 1)))
        shapes = [shapes[index] for index in rng.permutation(len(shapes))[:kept]]
    outlines = [ring_of(shape) for shape in shapes]
    if solution.puzzle.target is not None and rng.random() < _WITH_TARGET:
        outlines += [ring_of(part, True) for part in polygons_of(solution.puzzle.target)]
    rings = [outline @ (1, 1j) / unit for outline in outlines]
    rings = augmented_rings(rings, len(shapes), has_wear(solution), rng)
    rings = [resampled(ring, STEP, rng.random()) for ring in rings]
    in_place, tilt = Points(rings), sometimes(rng, 0.2, 0.003, 0.02)
    queries = np.resize(rng.permutation(len(in_place)), count)
    seen = Points([viewed(ring, tilt, rng) for ring in rings])
    return MateSample(seen, queries, _mates(in_place, queries))


def _mates(points: Points, queries: Ints) -> Ints:
    places, tangents = points.places, points.tangents()
    # Clear of 0, where the tree recurses for ever if denormal numbers are flushed, as in training.
    flat = np.column_stack([places.real, places.imag]) + 1 + np.abs(places).max()
    near = np.asarray(KDTree(flat).query(flat[queries], _NEAREST_TRIED)[1])
    offsets = (places[near] - places[queries, None]) * tangents[queries, None].conj()
    faces = (tangents[near] * tangents[queries, None].conj()).real < -0.3
    faces &= points.ring[near] != points.ring[queries, None]
    # Beside a junction, the nearest point may lie diagonally across it.
    faces &= (np.abs(offsets) < _WIDEST_GAP) & (np.abs(offsets.real) < STEP + np.abs(offsets.imag))
    return np.where(faces.any(1), near[np.arange(len(queries)), faces.argmax(1)], -1)
