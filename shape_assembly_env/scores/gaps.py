"""The truth's neighbours, and how far an assembly may close the gaps between them.

Worn fragments do not tell how much they have lost. So laying them edge to edge is as right as
leaving the true gaps.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..geometry import points_along
from ..internal.arrays import Array, Flags
from ..puzzle import Pose
from .arrangement import Arrangement
from .contacts import SAMPLES, neighbours_among

Pair = tuple[int, int]
# Pairs that spread less than this across their main direction tell nothing of the other one.
_IN_A_ROW = 0.1
# In sizes of the puzzle.
_NO_SHIFT = 1e-6


class GapClosure(NamedTuple):
    """How an assembly closes the gap of a correct pair, in the solution's coordinates."""

    apart: complex  # from one's centroid to the other's
    move: complex  # of the other, to where the assembly has it


class Gaps(NamedTuple):
    pairs: set[Pair]  # that lie side by side
    near: set[Pair]  # whose bounding boxes are within a ray's length
    horizon: float
    reach: float
    across: Array  # (K, K) complex: the mean vector from one's outline to its neighbour's
    contraction: float  # the share by which the whole would shrink to close the median gap


def gaps_of(truth: Arrangement) -> Gaps:
    outlines, count = truth.outlines, len(truth.poses)
    neighbours, reach, contacts, horizon, size = neighbours_among(outlines)
    across, shares = np.zeros((count, count), complex), []
    for own, edges in enumerate(np.split(outlines.edges, outlines.starts[1:-1])):
        ways = contacts.gaps[own] * (points_along(edges, SAMPLES)[:, 2:] @ [1, 1j])
        for other in np.flatnonzero(neighbours[own]):
            facing = ways[(contacts.others[own] == other) & (contacts.gaps[own] < reach)]
            if len(facing):
                across[own, other] = facing.mean()
                distance = abs(truth.centroids[other] - truth.centroids[own])
                shares.append(np.abs(facing).mean() / max(distance, size))
    contraction = float(np.median(shares)) if shares else 0.0
    return Gaps(pairs_in(neighbours), pairs_in(contacts.near), horizon, reach, across, contraction)


def closings_of(truth: Arrangement, gaps: Gaps, fixed: int, other: int) -> Array:
    """Two moves of `other` that close its gap: straight across, and as the whole contracts."""
    apart = truth.centroids[other] - truth.centroids[fixed]
    return -np.array([gaps.across[fixed, other], gaps.contraction * apart])


def contracted(truth: Arrangement, closed: Sequence[GapClosure]) -> Arrangement:
    """Shrink the solution by the least-squares linear map that reproduces the gap closures."""
    ways = np.array(closed, complex).reshape(-1, 2)
    apart, moves, places = (
        np.column_stack([each.real, each.imag]) for each in (*ways.T, truth.centroids)
    )
    shifts = places @ np.linalg.lstsq(apart, moves, rcond=_IN_A_ROW)[0] @ [1, 1j]
    if np.abs(shifts).max() < _NO_SHIFT * truth.size:
        return truth
    poses = [
        pose.followed_by(Pose(s.real, s.imag)) for pose, s in zip(truth.poses, shifts, strict=True)
    ]
    return replace(truth, poses=poses, centroids=truth.centroids + shifts)


def pairs_in(symmetric: Flags) -> set[Pair]:
    return {(first, second) for first, second in np.argwhere(symmetric).tolist() if first < second}
