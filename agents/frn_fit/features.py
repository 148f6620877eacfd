"""What the network sees of a position: its most promising placements, each at full resolution.

Running a network over every pixel of every fragment in every orientation would cost far too much
on a CPU, and nearly all of those placements are hopeless. So the peaks of the maps are the
candidates, and the network judges each by the maps around it and by what lies along its outline.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.ndimage import distance_transform_edt

from shape_assembly_baselines.fit.beam import BeamState
from shape_assembly_baselines.fit.maps import Footprint, Surface
from shape_assembly_env.internal.arrays import Array, Ints, Picture
from shape_assembly_env.internal.compiling import tight_kernel

CANDIDATES = 32
REACH = 3  # The network may move a candidate by this many pixels.
WINDOW = 2 * REACH + 1
SECTORS = 32
# The edges of the bands along an outline, in pixels outside it.
_BAND_EDGES = np.array([-5.5, -2.5, -1.2, 0, 1.2, 2.3, 3.7, 6.2, 10.2])
BANDS = len(_BAND_EDGES) - 1
SCALARS = 8
_PEAKS_EACH = 5


class FitInputs(NamedTuple):
    """K candidates, with a leading axis for positions once they are stacked."""

    footprints: Array  # (K,)
    pixels: Array  # (K, 2)
    maps: Array  # (K, 2, WINDOW, WINDOW) overlap and contact around the pixel
    outlines: Array  # (K, SECTORS, BANDS + 1) the blocked share of each band, and the length
    scalars: Array  # (K, SCALARS)
    present: Array  # (K,) false for padding


class _Bands(NamedTuple):
    pixels: Ints  # (P, 3) row and column from the centre, and sector * BANDS + band
    sizes: Array  # (SECTORS, BANDS) pixels in each, at least 1


class FeatureExtractor:
    """Finds the candidates in any position of one puzzle, and their features."""

    def __init__(self, footprints: Sequence[Footprint]) -> None:
        self.footprints = footprints
        self._outlines: dict[int, _Bands] = {}
        self._fragments = np.array([footprint.fragment for footprint in footprints])
        self._areas = np.array([footprint.area for footprint in footprints])
        self._fragment_areas = np.zeros(self._fragments.max() + 1)
        self._fragment_areas[self._fragments] = self._areas

    def extract(self, position: BeamState) -> FitInputs:
        surface = Surface(position.free)
        places = surface.best_places(self.footprints, position.available, _PEAKS_EACH, CANDIDATES)
        count = len(places.footprints)
        maps = np.empty((count, 2, WINDOW, WINDOW), np.float32)
        outlines = np.zeros((count, SECTORS, BANDS + 1), np.float32)
        for k, index in enumerate(places.footprints):
            footprint, (row, column) = self.footprints[index], places.pixels[k]
            maps[k] = surface.maps(footprint, row - REACH, column - REACH, WINDOW, WINDOW)
            if index not in self._outlines:
                self._outlines[index] = _outline_bands(footprint.picture)
            _blocked_shares(position.free, self._outlines[index], row, column, outlines[k])
        scalars = self._scalars(position, places.footprints, places.scores)
        padded = np.arange(CANDIDATES).clip(max=count - 1)
        return FitInputs(
            places.footprints[padded],
            places.pixels[padded],
            maps[padded],
            outlines[padded],
            scalars[padded],
            np.arange(CANDIDATES) < count,
        )

    def _scalars(self, position: BeamState, footprints: Ints, scores: Array) -> Array:
        fragments, areas = self._fragments[footprints], self._areas[footprints]
        left = self._fragment_areas[position.available[: len(self._fragment_areas)]]
        free = max(1, int(np.count_nonzero(position.free)))
        same_fragment = (fragments[:, None] == fragments) & ~np.eye(len(footprints), dtype=bool)
        scalars = np.empty((len(footprints), SCALARS), np.float32)
        scalars[:, 0] = 2 * np.maximum(scores, -2) + 1
        scalars[:, 1] = 4 * np.maximum(scores - scores[0], -1)
        # How much better this place is than the same fragment's best other one.
        margins = scores - np.where(same_fragment, scores, -np.inf).max(1)
        scalars[:, 2] = 4 * margins.clip(-0.5, 0.5)
        scalars[:, 3] = np.log(areas / 1000)
        scalars[:, 4] = np.log(areas / left.max())
        scalars[:, 5] = np.log(len(left)) - 1.5
        scalars[:, 6] = 5 * np.clip(np.log(left.sum() / free), -0.5, 0.5)
        scalars[:, 7] = np.log(free / self._fragment_areas.sum()).clip(-4, 1)
        return scalars


def _outline_bands(picture: Picture) -> _Bands:
    rows, columns = np.nonzero(picture)
    if not len(rows):
        return _Bands(np.empty((0, 3), np.int64), np.ones((SECTORS, BANDS)))
    margin = int(_BAND_EDGES[-1])
    top, left = rows.min(), columns.min()
    inside = np.pad(picture[top : rows.max() + 1, left : columns.max() + 1] > 0, margin)
    depth = np.where(inside, -distance_transform_edt(inside), distance_transform_edt(~inside))
    near = (depth > _BAND_EDGES[0]) & (depth < _BAND_EDGES[-1])
    down, across = np.nonzero(near) + np.array([[top - margin], [left - margin]])
    turn = np.arctan2(down - rows.mean(), across - columns.mean()) / (2 * np.pi)
    sectors = np.floor(turn * SECTORS).astype(int) % SECTORS
    cells = sectors * BANDS + np.searchsorted(_BAND_EDGES, depth[near]) - 1
    sizes = np.bincount(cells, minlength=SECTORS * BANDS).reshape(SECTORS, BANDS).clip(min=1)
    middle = len(picture) // 2
    return _Bands(np.column_stack([down - middle, across - middle, cells]), sizes.astype(float))


@tight_kernel
def _blocked_shares(free: Picture, outline: _Bands, row: int, column: int, out: Array) -> None:
    for k in range(len(outline.pixels)):
        i, j = row + outline.pixels[k, 0], column + outline.pixels[k, 1]
        if not (0 <= i < len(free) and 0 <= j < len(free) and free[i, j]):
            out[outline.pixels[k, 2] // BANDS, outline.pixels[k, 2] % BANDS] += 1
    for sector in range(SECTORS):
        for band in range(BANDS):
            out[sector, band] /= outline.sizes[sector, band]
        # A sector is long where the outline is far from the centre, as at a corner.
        out[sector, BANDS] = np.log(outline.sizes[sector, BANDS - 1] / 25)
