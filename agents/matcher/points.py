"""Outlines as the matcher sees them: points at even steps, each described in its own frame.

Points are complex numbers, and lengths are in sizes of a typical fragment: the root of an area.
"""

from collections.abc import Sequence

import numpy as np

from shape_assembly_env.internal.arrays import Array, Ints

STEP = 1 / 20
# On one ring. Only a hair would reach the most.
_LEAST_POINTS, _MOST_POINTS = 12, 16_384
# A point is described by where the points so many steps away lie, either way.
_REACHES = np.array([1, 2, 3, 5, 7, 10, 14, 19, 26])
FEATURES = 4 * len(_REACHES) + 2


def point_count(length: float, step: float = STEP) -> int:
    return min(max(_LEAST_POINTS, round(length / step)), _MOST_POINTS)


def resampled(ring: Array, step: float = STEP, phase: float = 0.5) -> Array:
    """Points about `step` apart on a closed line, whose first point is not repeated."""
    closed = np.append(ring, ring[0])
    along = np.append(0, np.abs(np.diff(closed)).cumsum())
    count = point_count(along[-1], step)
    return np.asarray(np.interp((np.arange(count) + phase) * along[-1] / count, along, closed))


class Points:
    """The points of many rings in one array. Each ring has its inside on its left."""

    def __init__(self, rings: Sequence[Array]) -> None:
        self.places = np.concatenate(rings)
        self.counts = np.array([len(ring) for ring in rings])
        self.ring = np.arange(len(rings)).repeat(self.counts)
        self._first = (self.counts.cumsum() - self.counts)[self.ring]
        self._count = self.counts[self.ring]
        self._number = np.arange(len(self.places)) - self._first

    def __len__(self) -> int:
        return len(self.places)

    def ahead(self, steps: int | Ints) -> Ints:
        """The index of the point so many steps on from each: (P,), or (K, P) for K steps."""
        return np.asarray(self._first + np.add.outer(steps, self._number) % self._count)

    def reversed(self) -> Ints:
        """The index that each point would have if every ring ran the other way."""
        return np.asarray(self._first + self._count - 1 - self._number)

    def tangents(self, reach: int = 2) -> Array:
        chords = self.places[self.ahead(reach)] - self.places[self.ahead(-reach)]
        return np.asarray(np.exp(1j * np.angle(chords)))

    def features(self) -> Array:
        """(P, FEATURES) float32, which no turn or shift changes."""
        steps = np.concatenate([_REACHES, -_REACHES])
        offsets = (self.places[self.ahead(steps)] - self.places) * self.tangents().conj()
        # Each is 0 on a straight line.
        bends = 2 * (offsets / (STEP * steps[:, None]) - 1)
        turning = (self.places.conj() * self.places[self.ahead(1)]).imag
        is_hole = np.bincount(self.ring, turning) < 0
        shortness = 4 / (STEP * self._count)
        columns = [*bends.real, *bends.imag, is_hole[self.ring], np.log(shortness)]
        return np.stack(columns, axis=1, dtype=np.float32)
