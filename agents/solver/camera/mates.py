"""Points on the fragments' outlines, and those that face each other across a seam."""

from typing import NamedTuple

import numpy as np
import scipy

from shape_assembly_env.arrays import Array, Floats, Ints
from shape_assembly_env.geometry import edges_of, points_along

from ..seams.motions import moved_all, undone_all
from . import tuning
from .photos import Photos


class Mates(NamedTuple):
    seam: Ints  # (M,)
    samples: Ints  # (2, M) on the seam's first fragment, and on its second
    places: Array  # (M,) in the assembly
    normals: Array  # (M,) from the second towards the first
    gaps: Floats  # (M,)


class Samples:
    """Evenly spaced on the outlines as they were photographed. `unit` is a typical size."""

    def __init__(self, photos: Photos, unit: float) -> None:
        self.photos, self.unit = photos, unit
        rings = [
            points_along(edges_of(shape), 1 + int(shape.length / unit / tuning.SPACING))
            for shape in photos.puzzle.fragments
        ]
        self.fragment = np.repeat(np.arange(len(rings)), list(map(len, rings)))
        self._points, self._normals = np.concatenate(rings).view(complex).T
        self._starts = np.searchsorted(self.fragment, np.arange(len(rings) + 1))

    def tops(self, cameras: Floats, samples: Ints | slice, ahead: float = 0.0) -> Array:
        """On the corrected outlines, or a little `ahead` along them, from each one's centre."""
        fragments, normals = self.fragment[samples], self._normals[samples]
        points = self._points[samples]
        walls = (self.photos.walls(cameras, points, fragments) * normals.conj()).real.clip(0)
        points = points + normals * (1j * ahead * self.unit - walls)
        return self.photos.flattened(cameras, points, fragments) / self.unit

    def mates(self, cameras: Floats, pairs: Ints, motions: Array) -> Mates:
        """For (S, 2) pairs of fragments that lie as `motions` say."""
        tops = self.tops(cameras, slice(None))
        tangents = self.tops(cameras, slice(None), tuning.SPACING / 100) - tops
        normals = -1j * tangents / np.abs(tangents)
        starts = self._starts
        asking = [np.arange(starts[i], starts[i + 1], tuning.STRIDE) for i in pairs[:, 0]]
        seam, own = np.repeat(np.arange(len(pairs)), list(map(len, asking))), np.concatenate(asking)
        places = moved_all(motions[pairs[seam, 0]], tops[own])
        # One tree serves all fragments, with each in a layer of its own.
        tree = scipy.spatial.KDTree(_layered(tops, self.fragment), balanced_tree=False)
        there = _layered(moved_all(undone_all(motions)[pairs[seam, 1]], places), pairs[seam, 1])
        distances, found = tree.query(there, distance_upper_bound=tuning.REACH)
        near = np.isfinite(distances)
        seam, own, other, places = seam[near], own[near], np.asarray(found)[near], places[near]
        outwards, back = (
            moved_all(motions[self.fragment[each]] * (0, 1, 1), normals[each])
            for each in (own, other)
        )
        # Along the mean of the two normals, a curve's bend does not show as a gap.
        between = np.exp(1j * np.angle(back - outwards))
        apart = (places - moved_all(motions[pairs[seam, 1]], tops[other])) / between
        kept = ((outwards / back).real < -tuning.FACING) & (np.abs(apart.imag) < tuning.SPACING)
        samples = np.array([own[kept], other[kept]])
        return Mates(seam[kept], samples, places[kept], between[kept], apart.real[kept])


def _layered(points: Array, layers: Ints) -> Floats:
    return np.column_stack([points.real, points.imag, layers])
