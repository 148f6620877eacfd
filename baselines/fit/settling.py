"""Nudging a finished plan, a fragment at a time, until no nudge covers more."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from shape_assembly_env.arrays import Array, Ints, Picture
from shape_assembly_env.compiling import tight_kernel

from .maps import RING_PIXELS, Footprint

_NUDGE = 2


class Move(NamedTuple):
    footprint: int
    row: int
    column: int


def settle(
    free: Picture, footprints: Sequence[Footprint], moves: Sequence[Move]
) -> tuple[list[Move], int]:
    """The nudged moves, and the free pixels that they cover less the other pixels that they do."""
    side, margin = len(free), len(free) // 2 + RING_PIXELS
    worth = np.pad(np.where(free, 1, -1).astype(np.int16), margin, constant_values=-1)
    layers = np.zeros_like(worth)
    pixels = np.array([move[1:] for move in moves]) + margin
    bodies = [footprints[move.footprint].body for move in moves]
    for body, pixel in zip(bodies, pixels, strict=True):
        _add(layers, body, pixel, 1)
    moved = True
    while moved:
        moved = False
        for body, pixel in zip(bodies, pixels, strict=True):
            moved |= _nudge(worth, layers, body, pixel, (margin, margin + side))
    settled = [
        Move(m.footprint, *p) for m, p in zip(moves, (pixels - margin).tolist(), strict=True)
    ]
    return settled, int(worth[layers > 0].sum())


@tight_kernel
def _nudge(worth: Array, layers: Array, runs: Ints, pixel: Ints, span: tuple[int, int]) -> bool:
    _add(layers, runs, pixel, -1)
    row, column = pixel[0], pixel[1]
    before = best = _gain(worth, layers, runs, row, column)
    for i in range(max(span[0], row - _NUDGE), min(span[1], row + _NUDGE + 1)):
        for j in range(max(span[0], column - _NUDGE), min(span[1], column + _NUDGE + 1)):
            gain = _gain(worth, layers, runs, i, j)
            if gain > best:
                best, pixel[0], pixel[1] = gain, i, j
    _add(layers, runs, pixel, 1)
    return best > before


@tight_kernel
def _gain(worth: Array, layers: Array, runs: Ints, row: int, column: int) -> int:
    gain = 0
    for run in range(len(runs)):
        start, stop = column + runs[run, 1], column + runs[run, 2]
        values = worth[row + runs[run, 0], start:stop]
        covered = layers[row + runs[run, 0], start:stop]
        for j in range(len(values)):
            gain += values[j] * (covered[j] == 0)
    return gain


@tight_kernel
def _add(layers: Array, runs: Ints, pixel: Ints, amount: int) -> None:
    for run in range(len(runs)):
        for column in range(pixel[1] + runs[run, 1], pixel[1] + runs[run, 2]):
            layers[pixel[0] + runs[run, 0], column] += amount
