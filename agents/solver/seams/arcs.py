"""Proposals from arcs of the same shape."""

from collections.abc import Iterator

import numpy as np
from scipy.spatial import KDTree

from shape_assembly_env.arrays import Array, Floats, Ints

from ..budget import Budget
from . import tuning
from .outlines import Outlines
from .proposals import distinct, is_free, laid_together, mirrored
from .rings import Ring

# Pairs of arcs between two readings of the clock.
_AT_ONCE = 4096


def from_arcs(
    outlines: Outlines, rings: list[list[Ring]], used: Ints, side: int, budget: Budget
) -> Iterator[Array]:
    """For the sectors that are not among each body's `used`. `side` is -1 to mirror one body."""
    left = tuning.ARC_BUDGET
    for length in tuning.ARC_LENGTHS:
        if left <= 0:
            return
        arcs, bodies = _bent_arcs(rings, used, length, budget)
        left -= len(arcs)
        if len(arcs) < 2:
            continue
        # A neighbour runs along the same seam the other way, unless it is mirrored.
        asking, askers = mirrored(arcs[::2, ::-side], side), bodies[::2]
        bends, reach = _bend(_in_own_frame(asking)), tuning.FIRST_REACH * min(1.0, length)
        found = []
        for own, other in _likest_arcs(asking, arcs, budget):
            middles, turns, misses = _best_fits(asking[own], arcs[other])
            pairs, mismatch = (askers[own], bodies[other]), misses / bends[own]
            found.append(laid_together(outlines, pairs, middles, turns, side, mismatch, reach))
        yield distinct(np.concatenate(found), outlines)


def _likest_arcs(asking: Array, arcs: Array, budget: Budget) -> Iterator[tuple[Ints, Ints]]:
    """Indices into the two, by a k-d tree over the main ways in which the arcs' shapes vary."""
    known, sought = _in_own_frame(arcs), _in_own_frame(asking)
    sample = known[:: 1 + len(known) // _AT_ONCE]
    _, _, ways = np.linalg.svd(sample - sample.mean(0), full_matrices=False)
    axes = ways[: tuning.ARC_DIMENSIONS].T
    tree = KDTree(known @ axes, balanced_tree=False)
    partners = min(len(arcs), int(np.clip(tuning.ARC_PAIRS // len(arcs), *tuning.ARC_PARTNERS)))
    for start in range(0, len(asking), _AT_ONCE // partners):
        budget.check()
        own = np.arange(start, min(start + _AT_ONCE // partners, len(asking)))
        _, nearest = tree.query(sought[own] @ axes, partners, eps=tuning.NEAREST_SLACK)
        yield own.repeat(partners), nearest.ravel()


def _best_fits(own: Array, other: Array) -> tuple[tuple[Array, Array], Array, Floats]:
    """The arcs' middles, the turn that lays each on its partner, and the mean distance left."""
    middles = own.mean(1), other.mean(1)
    own, other = own - middles[0][:, None], other - middles[1][:, None]
    turns = np.exp(1j * np.angle((other * own.conj()).sum(1)))
    return middles, turns, np.abs(own * turns[:, None] - other).mean(1)


def _bent_arcs(
    rings: list[list[Ring]], used: Ints, length: float, budget: Budget
) -> tuple[Array, Ints]:
    """(A, ARC_POINTS) points of the free arcs that are not straight, and the body of each."""
    arcs, bodies = [np.empty((0, tuning.ARC_POINTS), complex)], [np.empty(0, np.int64)]
    step = min(tuning.ARC_STEP, length / tuning.LEAST_ARC_STEPS)
    offsets = np.linspace(0, length, tuning.ARC_POINTS)
    for body, own in enumerate(rings):
        budget.check()
        for ring in own:
            if ring.along[-1] > length and not ring.is_polygon:
                along = np.arange(0, ring.along[-1], step)[:, None] + offsets
                free = is_free(used, body, ring.sector_at(along[:, 2:-2])).all(1)
                points = ring.at(along[free])
                arcs.append(points[_bend(_in_own_frame(points)) > tuning.LEAST_BEND * length])
                bodies.append(np.full(len(arcs[-1]), body))
    return np.concatenate(arcs), np.concatenate(bodies)


def _in_own_frame(arcs: Array) -> Floats:
    """(A, 2 ARC_POINTS) x and y by turns, about the arc's middle and along its general way."""
    centred = arcs - arcs.mean(1, keepdims=True)
    way = centred @ np.linspace(-1, 1, tuning.ARC_POINTS)
    return np.ascontiguousarray(centred * np.exp(-1j * np.angle(way))[:, None]).view(float)


def _bend(described: Floats) -> Floats:
    return np.asarray(np.abs(described[:, 1::2]).mean(1))
