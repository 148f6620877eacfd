"""The sides of equal rectangles, which are numbered 4 to a tile: bottom, right, top and left."""

from typing import NamedTuple

import numpy as np

from shape_assembly_env.arrays import Floats
from shape_assembly_env.compiling import tight_kernel

from . import tuning
from .prints import Prints, run_score

NO_FRAME = complex(np.inf, np.inf)
NORMALS = np.array([-1j, 1, 1j, -1])
SIDE_SECTORS = np.array([2**15 - 1 << 15 * side for side in range(4)])


class Tiles(NamedTuple):
    pitch: complex  # a tile's width and height, or 0 if the fragments are no tiles
    frame: complex  # how far apart the tiles of one group may lie, across and up
    turns: bool  # whether a group may also lie in the frame on its side
    starts: tuple[int, ...]  # (5,) of each side, among a tile's points
    usual: Floats  # (tiles, 4) each side's share in the score of a sure seam


NO_TILES = Tiles(0j, 0j, False, (0,) * 5, np.zeros((0, 4)))


@tight_kernel
def side_towards(tiles: Tiles, place: complex) -> int:
    """The side along which a tile at this place would touch, or -1."""
    across, up = abs(place.real) / tiles.pitch.real, abs(place.imag) / tiles.pitch.imag
    if abs(across + up - 1) + min(across, up) > tuning.SAME_PLACE:
        return -1
    if across > up:
        return 1 if place.real > 0 else 3
    return 2 if place.imag > 0 else 0


@tight_kernel
def side_score(prints: Prints, tiles: Tiles, own: int, other: int, mirrored: int) -> float:
    starts = tiles.starts
    first, second = (
        own // 4 * starts[4] + starts[own % 4],
        other // 4 * starts[4] + starts[other % 4],
    )
    return run_score(prints, mirrored, first, second, starts[own % 4 + 1] - starts[own % 4])


@tight_kernel
def fits_frame(tiles: Tiles, extent: complex) -> bool:
    frame, across, up = (
        tiles.frame,
        extent.real - tuning.SAME_PLACE,
        extent.imag - tuning.SAME_PLACE,
    )
    is_upright = across < frame.real and up < frame.imag
    return is_upright or (tiles.turns and up < frame.real and across < frame.imag)
