"""Where a die repeats, how likely each candidate is among its rivals, and among the loops.

Many partners then fit a stretch of outline, and a seam proves only as much as it leads them by.
This is to any outlines what `beliefs` is to tiles.
"""

import numpy as np
import scipy

from shape_assembly_env.arrays import Array, Floats, Ints

from . import tuning
from .motions import chained_all, undone_all
from .rings import SECTORS


def balanced(candidates: Array, bodies: int, supports: Floats | float = 0.0) -> tuple[Floats, Floats]:
    """The evidence per length that twins reach in each sector, and each candidate's lead over it.

    Sinkhorn's method makes each sector's chances add up to 1, but for a rim's, which has no mate.
    """
    bits = np.array([candidates["first_sectors"], candidates["second_sectors"]])
    end, row, sector = np.nonzero(bits[..., None] >> np.arange(SECTORS) & 1)
    cell = np.array([candidates["first"], candidates["second"]])[end, row] * SECTORS + sector
    covers = scipy.sparse.csr_array((np.ones(len(row)), (row, cell)), (len(candidates), bodies * SECTORS))
    evidence, lengths = candidates["evidence"] + supports, candidates["length"].clip(tuning.SHORTEST_SIDE)
    shares, rates = lengths / covers.sum(1).clip(1), np.zeros(bodies * SECTORS)
    np.maximum.at(rates, cell, (evidence / lengths)[row])
    least = tuning.LEAST_REPEATED * np.median(rates)
    step = 1 / tuning.TWIN_TRUST / np.quantile(lengths, 0.9)
    rates = rates.clip(least)
    for _ in range(tuning.TWIN_BALANCINGS):
        chances = np.exp(tuning.TWIN_TRUST * (evidence - shares * (covers @ rates)))
        rates = (rates + step * np.log(chances @ covers + tuning.NO_MATE)).clip(least)
    return rates.reshape(bodies, SECTORS), evidence - shares * (covers @ rates)


def believed(candidates: Array, bodies: int) -> Floats:
    """Each one's lead, once the loops of three or four likely seams that it closes count too."""
    supports = np.zeros(len(candidates))
    for _ in range(tuning.TWIN_ROUNDS):
        chances = np.exp(tuning.TWIN_TRUST * balanced(candidates, bodies, supports)[1].clip(max=0))
        loops = _closings(candidates, chances, bodies)
        supports += np.log1p(loops / tuning.OPEN_TWIN_LOOP).sum(0) / tuning.TWIN_TRUST
        supports /= 2
    return balanced(candidates, bodies, supports)[1]


def _closings(candidates: Array, chances: Floats, bodies: int) -> Floats:
    """(2, candidates) the chance of a path of likely seams to the same pose, on either hand."""
    likely = np.flatnonzero(chances > tuning.LIKELY_TWIN)
    own = candidates[likely]
    starts, stops = (np.append(own[a], own[b]) for a, b in (("first", "second"), ("second", "first")))
    order = starts.argsort(kind="stable")
    starts, stops, odds = starts[order], stops[order], np.tile(chances[likely], 2)[order]
    steps = np.concatenate([own["motion"], undone_all(own["motion"])])[order]
    firsts = np.searchsorted(starts, np.arange(bodies + 1))
    tree = scipy.spatial.KDTree(_as_points(candidates["first"], candidates["second"], candidates["motion"]))
    # Paths: where each began, where it was last and is now, its motion, its chance, and its first stop.
    begin, last, end, motion, chance, towards = starts, starts, stops, steps, odds, undone_all(steps)[:, 0]
    loops = np.zeros((2, len(candidates)))
    for _ in range(2):
        counts = firsts[end + 1] - firsts[end]
        path = np.repeat(np.arange(len(end)), counts)
        step = firsts[end[path]] + np.arange(len(path)) - (counts.cumsum() - counts)[path]
        kept = (stops[step] != last[path]) & (stops[step] != begin[path])
        kept &= chance[path] * odds[step] > tuning.LIKELY_TWIN / 10
        path, step = path[kept], step[kept]
        begin, last, end, towards = begin[path], end[path], stops[step], towards[path]
        motion, chance = chained_all(motion[path], steps[step]), chance[path] * odds[step]
        ahead = np.flatnonzero(begin < end)
        distances, closed = tree.query(_as_points(begin, end, motion)[ahead], distance_upper_bound=tuning.SAME_LOOP)
        ahead, closed = ahead[np.isfinite(distances)], closed[np.isfinite(distances)]
        hand = (towards[ahead] * undone_all(motion[ahead])[:, 0].conj()).imag > 0
        np.add.at(loops, (hand.astype(int), closed), chance[ahead])
    return loops.clip(max=1)


def _as_points(first: Ints, second: Ints, motions: Array) -> Floats:
    return np.column_stack([first, second, motions.real, motions.imag[:, :2]])
