"""Overlap and contact maps, and the hand-made rule that weighs them.

Overlap is the share of a fragment that lies on free target. Contact is the share of a ring around
it that does not, and so lies against the border or a placed fragment.

A picture is a list of horizontal runs, and a run's count is the difference of two running sums
along a row. At 128 pixels that is several times quicker than an FFT, and exact.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from shape_assembly_env.canvas import Canvas
from shape_assembly_env.internal.arrays import Array, Floats, Ints, Picture
from shape_assembly_env.internal.compiling import tight_kernel

from .pictures import all_pictures

RING_PIXELS = 2
_RING_OFFSETS = np.arange(-RING_PIXELS, RING_PIXELS + 1)
_DISC = (np.hypot(_RING_OFFSETS[:, None], _RING_OFFSETS) < RING_PIXELS + 0.5).view(np.uint8)
OVERLAP_WEIGHT = 6
# How far a window of maps may reach beyond the canvas.
WINDOW_SLACK = 4
_PEAKS_APART = 3
_FIXED_POINT = 2**24
_LANES = 16  # Rows of a multiple of this many sums fill the processor's vector registers.
_LOWEST = np.iinfo(np.int32).min


class Footprint:
    """A fragment's picture in one orientation, ready to be laid on a `Surface`."""

    def __init__(self, picture: Picture, fragment: int = 0, orientation: int = 0) -> None:
        self.picture, self.fragment, self.orientation = picture, fragment, orientation
        grown = cv2.dilate(np.pad(picture, RING_PIXELS), _DISC)
        self.body, self.halo = runs_of(picture), runs_of(grown)
        body, halo = (int((runs[:, 2] - runs[:, 1]).sum()) for runs in (self.body, self.halo))
        # A fragment can be too thin to hold any pixel's centre.
        self.area, self.ring_area = max(1, body), max(1, halo - body)
        rows, starts, stops = self.body.T.tolist() if body else ([0], [0], [1])
        self.half_height = (rows[-1] - rows[0]) // 2
        self.half_width = (max(stops) - min(starts)) // 2


def footprints_of(canvas: Canvas) -> list[Footprint]:
    """One for each fragment and orientation, less those that repeat a fragment's picture."""
    footprints: dict[tuple[int, bytes], Footprint] = {}
    for index, picture in enumerate(all_pictures(canvas)):
        fragment, orientation = divmod(index, canvas.orientations)
        key = fragment, np.packbits(picture).tobytes()
        if key not in footprints:
            footprints[key] = Footprint(picture, fragment, orientation)
    return list(footprints.values())


class Places(NamedTuple):
    """K placements, best first."""

    footprints: Ints  # (K,) into the list of footprints
    pixels: Ints  # (K, 2) row and column
    scores: Floats  # (K,) 0 at best


class Surface:
    """The free part of the target, (R, R) uint8, ready for footprints."""

    def __init__(self, free: Picture) -> None:
        self.free, self.side = free, len(free)
        self._margin = self.side // 2 + RING_PIXELS + WINDOW_SLACK
        size = self.side + 2 * self._margin
        # Narrow sums double the speed, where a whole canvas's count fits them.
        self._sums = np.zeros((size, size + _LANES), np.int16 if free.size < 2**15 else np.int32)
        sums = self._sums[self._margin : -self._margin, self._margin + 1 :]
        sums[:, : self.side] = (free > 0).cumsum(1, sums.dtype)
        sums[:, self.side :] = sums[:, self.side - 1, None]

    def maps(self, footprint: Footprint, top: int, left: int, height: int, width: int) -> Array:
        """(2, height, width) float32 overlap and contact, for a window of pixels."""
        body, halo = self._counts(footprint, top, left, height, width)
        maps = np.empty((2, height, width), np.float32)
        np.multiply(body, np.float32(1 / footprint.area), out=maps[0])
        blocked = footprint.ring_area - (halo - body)
        np.multiply(blocked, np.float32(1 / footprint.ring_area), out=maps[1])
        return maps

    def best_places(
        self, footprints: Sequence[Footprint], available: Array, each: int, most: int
    ) -> Places:
        """The `most` best peaks of 6 x overlap + contact - 7, with up to `each` for a footprint."""
        spans = [_span(self.free.max(axis) > 0) for axis in (1, 0)]
        found = []
        for index, footprint in enumerate(footprints):
            if available[footprint.fragment]:
                top, height = self._window(spans[0], footprint.half_height)
                left, width = self._window(spans[1], footprint.half_width)
                whole_lanes = math.ceil(width / _LANES) * _LANES
                width = min(whole_lanes, self.side - left)
                ring_weight = _FIXED_POINT // footprint.ring_area
                body_weight = OVERLAP_WEIGHT * _FIXED_POINT // footprint.area + ring_weight
                body, halo = self._counts(footprint, top, left, height, width).astype(np.int32)
                values = body_weight * body - ring_weight * halo
                for row, column, value in peaks_of(values, each, _PEAKS_APART):
                    found.append((index, top + row, left + column, value))
        best = np.array(sorted(found, key=lambda peak: -peak[3])[:most])
        return Places(best[:, 0], best[:, 1:3], best[:, 3] / _FIXED_POINT - OVERLAP_WEIGHT)

    def _window(self, span: tuple[int, int], half: int) -> tuple[int, int]:
        """The first and the number of positions that keep a footprint near the free span."""
        reach = max(0, min(half - WINDOW_SLACK, (span[1] - span[0]) // 2 - WINDOW_SLACK))
        return span[0] + reach, span[1] - span[0] - 2 * reach

    def _counts(self, footprint: Footprint, top: int, left: int, height: int, width: int) -> Array:
        counts = np.empty((2, height, width), self._sums.dtype)
        count_under(self._sums, footprint.body, self._margin + top, self._margin + left, counts[0])
        count_under(self._sums, footprint.halo, self._margin + top, self._margin + left, counts[1])
        return counts


def _span(occupied: Array) -> tuple[int, int]:
    """From the first true entry to past the last; everything if there is none."""
    return int(occupied.argmax()), len(occupied) - int(occupied[::-1].argmax())


def runs_of(picture: Array) -> Ints:
    """(K, 3) row, start and stop from the picture's centre."""
    changes = np.flatnonzero(np.diff(picture > 0, axis=1, prepend=False, append=False))
    rows, columns = np.subtract(np.divmod(changes, len(picture) + 1), len(picture) // 2)
    return np.column_stack([rows[::2], columns[::2], columns[1::2]])


@tight_kernel
def count_under(sums: Array, runs: Ints, top: int, left: int, counts: Array) -> None:
    """counts[i, j]: the free pixels under the runs, centred at (top + i, left + j) of `sums`."""
    width = counts.shape[1]
    for i in range(len(counts)):
        line = counts[i]
        for j in range(width):
            line[j] = 0
        for run in range(len(runs)):
            row = sums[top + i + runs[run, 0]]
            starts, stops = row[left + runs[run, 1] :], row[left + runs[run, 2] :]
            for j in range(width):
                line[j] += stops[j] - starts[j]


def peaks_of(values: Array, count: int, apart: int) -> list[tuple[int, int, int]]:
    """Row, column and value of the highest, more than `apart` apart. It overwrites `values`."""
    peaks = []
    for _ in range(count):
        row, column = divmod(int(values.argmax()), values.shape[1])
        if (value := values.item(row, column)) == _LOWEST:
            break
        peaks.append((row, column, value))
        top, left = max(0, row - apart), max(0, column - apart)
        values[top : row + apart + 1, left : column + apart + 1] = _LOWEST
    return peaks
