"""Solved puzzles as the matcher's training samples: points, and the true mates of some."""

from typing import NamedTuple

import numpy as np
import shapely
from scipy.spatial import KDTree

from shape_assembly_env import Assembly
from shape_assembly_env.geometry import polygons_of, ring_of
from shape_assembly_env.internal.arrays import Ints

from .augmentation import augmented_rings, has_wear, sometimes, viewed
from .points import STEP, Points, resampled

# Shares of the puzzles:
_WITH_TARGET = 0.2
_INCOMPLETE = 0.3  # These also stand for strangers, which have no mates either.
# A mate is the nearest point that faces a point, across a gap of up to this width.
_WIDEST_GAP = 0.25
_NEAREST_TRIED = 14


class MateSample(NamedTuple):
    points: Points
    queries: Ints  # (Q,) some of the points
    mates: Ints  # (Q,) of those, or -1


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
    queries = rng.permutation(len(in_place))[:count]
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
