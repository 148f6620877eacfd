"""The noise, and what a join must bring under it, estimated from the outlines themselves."""

from collections.abc import Callable

import numpy as np

from shape_assembly_env.arrays import Array

from ..budget import Budget
from . import tuning
from .candidates import as_proposals, shortlisted, weighed
from .noise import Noise
from .outlines import Outlines


def straight_trust(outlines: Outlines) -> float:
    samples = outlines.samples[
        : outlines.bodies["first_sample"][-1] if outlines.target >= 0 else None
    ]
    share = np.average(samples["straight"], weights=samples["length"])
    return float(np.interp(share, tuning.STRAIGHT_SHARES, (tuning.LEAST_STRAIGHT_TRUST, 1)))


def join_cost(outlines: Outlines, noise: Noise) -> float:
    """The evidence that a join must bring.

    Its pose is chosen to fit, so the numbers in a pose prove nothing; and it is the best of many.
    """
    if outlines.tiles.pitch:
        return tuning.TILE_JOIN_COST
    if len(outlines.repeated):  # Each seam has paid already for what chance would reach.
        return tuning.REPEATING_JOIN_COST
    samples = outlines.samples[:: 1 + len(outlines.samples) // 5000]
    least = np.where(samples["straight"], 0.0, tuning.LEAST_CHANCE)
    levels = np.log1p(np.maximum(samples["chance"] / noise.tolerance, least))
    is_worn_polygon = noise.straight_trust == 1 and noise.tolerance > tuning.EXACT
    choice = tuning.CHOICE_COST - tuning.POLYGON_REBATE * is_worn_polygon
    choice += tuning.MATCHER_COST * (outlines.vectors.answering.size > 0)
    numbers = 2 if outlines.step else 3
    return numbers * float(np.average(levels, weights=samples["weight"])) + choice


def likeliest_noise(
    outlines: Outlines, proposals: Array, trust: float, least: float, budget: Budget
) -> Noise:
    """The noise under which the best seams of some fragments have the most evidence."""
    count = len(outlines.bodies) - (outlines.target >= 0)
    probed = np.unique(np.linspace(0, count - 1, tuning.PROBED_FRAGMENTS).astype(int))
    own = [np.flatnonzero((proposals["first"] == b) | (proposals["second"] == b)) for b in probed]
    each = tuning.PROBES_EACH[trust == 1] if count <= tuning.WELL_RANKED else None
    probes = proposals[np.unique(np.concatenate([rows[:each] for rows in own]))]
    worths: dict[Noise, float] = {}

    def worth(noise: Noise) -> float:
        if noise not in worths:
            best = shortlisted(outlines, weighed(outlines, noise, probes, budget), 1)
            gains = best["evidence"] - join_cost(outlines, noise)
            mine = [
                gains[(best["first"] == b) | (best["second"] == b)][: tuning.PROBED_SEAMS]
                for b in probed
            ]
            worths[noise] = float(np.concatenate(mine).clip(0).sum())
        return worths[noise]

    noise = max(
        (
            Noise(tolerance, 0.0, trust)
            for tolerance in tuning.TOLERANCES[::-1]
            if tolerance >= least
        ),
        key=worth,
    )
    if trust == 1:
        return noise._replace(
            gap=tuning.FIRST_WEAR_GAP * noise.tolerance * (noise.tolerance > tuning.EXACT)
        )
    probes = as_proposals(shortlisted(outlines, weighed(outlines, noise, probes, budget), 1))
    worths.clear()
    return hill_climb(noise, worth, least)


def hill_climb(noise: Noise, worth: Callable[[Noise], float], least: float) -> Noise:
    """The noise that small steps in tolerance and gap lead to, while they raise its worth."""
    while True:
        tolerance, gap = noise[:2]
        near = [noise._replace(gap=gap + way * tolerance / 2) for way in (-1, 1)]
        near += [
            noise._replace(tolerance=max(least, tolerance * tuning.NOISE_FACTOR**way))
            for way in (-1, 1)
        ]
        better = max(near, key=worth)
        if worth(better) <= worth(noise) + tuning.LEAST_PROGRESS:
            return noise
        noise = better
