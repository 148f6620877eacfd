"""Proposals from corners that go together: corner on corner, and edge along edge."""

from collections.abc import Iterator

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from shape_assembly_env.arrays import Array, Floats, Ints

from ..budget import Budget
from . import tuning
from .outlines import Outlines
from .proposals import is_free, laid_together, mirrored, off_step

# Pairs of corners between two readings of the clock.
_AT_ONCE = 2**17
# Which edge of a corner can lie along which of another's, by whether one body is mirrored.
_FACING_EDGES = {1: [("ahead", "behind")], -1: [("ahead", "ahead"), ("behind", "behind")]}


def from_corners(outlines: Outlines, used: Ints, side: int, budget: Budget) -> Iterator[Array]:
    """For the sectors that are not among each body's `used`. `side` is -1 to mirror one body."""
    corners, bodies = outlines.corners, np.arange(len(used)).repeat(outlines.bodies["corners"])
    for edges in _FACING_EDGES[side]:
        asking, offered = (
            np.flatnonzero(is_free(used, bodies, corners[f"{edge}_sector"])) for edge in edges
        )
        if not len(asking) or not len(offered):
            continue
        wanted = np.clip(tuning.CORNER_PAIRS // len(asking), *tuning.CORNER_PARTNERS)
        partners = min(len(offered), int(wanted))
        for some, others in _worth_comparing(corners, asking, offered, edges):
            budget.check()
            own, other = corners[some, None], np.take(corners, others)
            turns = other[edges[1]] * mirrored(own[edges[0]], side).conj()
            mismatch = _mismatch(own, other, edges)
            if outlines.step:
                off = np.abs(off_step(turns, outlines.step)) / tuning.OFF_STEP
                mismatch = np.where(off < 1, mismatch * _unlikeness(off), np.inf)
            mismatch[bodies[some, None] == bodies[others]] = np.inf
            row = np.arange(len(some)).repeat(partners)
            column = mismatch.argpartition(partners - 1, axis=1)[:, :partners].ravel()
            chosen = np.broadcast_to(others, mismatch.shape)[row, column]
            pairs = bodies[some[row]], bodies[chosen]
            points = mirrored(own["point"][row, 0], side), corners["point"][chosen]
            best = np.sqrt(mismatch[row, column])
            yield laid_together(outlines, pairs, points, turns[row, column], side, best, 0.0)


def _worth_comparing(
    corners: Array, asking: Ints, offered: Ints, edges: tuple[str, str]
) -> Iterator[tuple[Ints, Ints]]:
    """Some asking corners at a time, and the offered ones: all, or a row of likely ones each."""
    if len(offered) <= tuning.MANY_CORNERS:
        for some in np.array_split(asking, 1 + len(asking) * len(offered) // _AT_ONCE):
            yield some, offered
        return
    own, count, windows = corners[asking], tuning.LIKE_CORNERS, []
    for name, ideals in (
        (f"{edges[1]}_length", own[f"{edges[0]}_length"]),
        ("angle", np.pi - own["angle"]),
        ("angle", 2 * np.pi - own["angle"]),
    ):
        order = offered[corners[name][offered].argsort(kind="stable")]
        starts = np.searchsorted(corners[name][order], ideals) - count // 2
        windows.append((sliding_window_view(order, count), starts.clip(0, len(order) - count)))
    for rows in np.array_split(np.arange(len(asking)), 1 + 3 * count * len(asking) // _AT_ONCE):
        yield asking[rows], np.hstack([each[starts[rows]] for each, starts in windows])


def _mismatch(own: Array, other: Array, edges: tuple[str, str]) -> Floats:
    """Small if two angles make a straight line or a full turn, or their edges are as long."""
    angles = own["angle"] + other["angle"]
    closing = np.minimum(np.abs(angles - np.pi), np.abs(angles - 2 * np.pi))
    lengths = own[f"{edges[0]}_length"], other[f"{edges[1]}_length"]
    difference = np.abs(lengths[0] - lengths[1]) / (tuning.CORNER_CHANCE * np.maximum(*lengths))
    mismatch = _unlikeness(closing / tuning.ANGLE_CHANCE) * _unlikeness(difference)
    return np.where(angles > 2 * np.pi + tuning.ANGLE_CHANCE, np.inf, mismatch)


def _unlikeness(miss: Floats) -> Floats:
    """Never 0, or a product of these would lose its other factors."""
    return np.asarray(np.clip(miss, 1e-9, 1))
