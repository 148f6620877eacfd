"""How closely true seams fit, measured on the outlines themselves."""

from collections.abc import Callable

import numpy as np

from shape_assembly_env.arrays import Array

from ..budget import Budget
from . import tuning
from .candidates import shortlisted, weighed
from .contact import Noise
from .outlines import Outlines


def straight_trust(outlines: Outlines) -> float:
    samples = outlines.samples[
        : outlines.bodies["first_sample"][-1] if outlines.target >= 0 else None
    ]
    share = np.average(samples["straight"], weights=samples["length"])
    return float(np.interp(share, tuning.STRAIGHT_SHARES, (tuning.LEAST_STRAIGHT_TRUST, 1)))


def least_tolerance(outlines: Outlines) -> float:
    """Curves have lost their finest detail, so only polygons can fit more closely than that."""
    is_polygon = outlines.samples["straight"].all()
    return tuning.TOLERANCES[0] if is_polygon else tuning.DETAIL


def join_cost(outlines: Outlines, noise: Noise) -> float:
    """The evidence that a join must bring.

    Its pose is chosen to fit, so the numbers in a pose prove nothing; and it is the best of many.
    """
    samples = outlines.samples[:: 1 + len(outlines.samples) // 5000]
    levels = np.log1p(samples["chance"] / noise.tolerance)
    is_worn_polygon = noise.straight_trust == 1 and noise.tolerance > tuning.EXACT
    choice = tuning.CHOICE_COST - tuning.POLYGON_REBATE * is_worn_polygon
    numbers = 2 if outlines.step else 3
    return numbers * float(np.average(levels, weights=samples["weight"])) + choice


def likeliest_noise(outlines: Outlines, proposals: Array, trust: float, budget: Budget) -> Noise:
    """The noise under which the best seams of some fragments have the most evidence."""
    count = len(outlines.bodies) - (outlines.target >= 0)
    probed = np.unique(np.linspace(0, count - 1, tuning.PROBED_FRAGMENTS).astype(int))
    own = [np.flatnonzero((proposals["first"] == b) | (proposals["second"] == b)) for b in probed]
    probes = proposals[np.unique(np.concatenate([rows[: tuning.PROBES_EACH] for rows in own]))]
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

    least = least_tolerance(outlines)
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
            gap=tuning.WEAR_GAP * noise.tolerance * (noise.tolerance > tuning.EXACT)
        )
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


def worn_noises(likeliest: Noise, gap_from_area: float) -> list[Noise]:
    """Other noise to try on a few polygons, whose best seams may fit closely by chance.

    Wear may have pulled each corner in by itself, or moved whole edges inwards. The area that the
    fragments lack against their target, if there is one, says by how much.
    """
    least, most = tuning.WORN
    tolerances = [tolerance for tolerance in tuning.TOLERANCES if least <= tolerance <= most]
    gaps = [gap_from_area] if gap_from_area > 0 else [2 * each for each in tolerances[::2]]
    insets = [
        Noise(spread * gap, gap, 1.0, inset=True)
        for gap in gaps
        if gap < tuning.SIGHT / 2
        for spread in tuning.INSET_SPREADS
    ]
    return insets + [
        Noise(tolerance, tuning.WEAR_GAP * tolerance, 1.0, regularity)
        for tolerance in tolerances
        if tolerance >= likeliest.tolerance
        for regularity in (tuning.IRREGULAR, tuning.REGULAR)
    ]
