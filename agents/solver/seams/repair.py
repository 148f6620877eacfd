"""Large neighbourhood search: cut where the assembly is doubtful, regrow, keep what is better."""

from collections.abc import Iterator

import numpy as np

from shape_assembly_env.arrays import Flags, Floats

from ..budget import Budget
from . import tuning
from .confidence import is_complete
from .groups import Groups
from .loops import loop_strengths


def improvements(groups: Groups, rng: np.random.Generator, budget: Budget) -> Iterator[Groups]:
    """Ever better assemblies, until many tries in a row have found none."""
    improved_at, failures = budget.spent, 0
    complete, has_twins = is_complete(groups), groups.outlines.shapes_repeat
    patience = tuning.TWIN_PATIENCE if has_twins else tuning.PATIENCE
    if complete and groups.noise.straight_trust < 1 and groups.noise.tolerance < tuning.COARSE:
        return  # Clean curves do not all fit surely in a second way.
    while len(groups.seams) and failures < (
        tuning.LEAST_FAILURES if complete else tuning.MOST_FAILURES
    ):
        if failures >= tuning.LEAST_FAILURES and budget.spent - improved_at > patience:
            return
        swaps = has_twins and rng.random() < tuning.TWIN_SWAPS
        trial = (_swapped if swaps else _regrown)(groups, rng)
        budget.spend(tuning.TRIAL_COST)
        failures += 1
        if trial.worth > groups.worth + least_progress(groups):
            improved_at, failures = budget.spent, 0
        if trial.worth > groups.worth:
            groups, complete = trial, is_complete(trial)
            yield groups


def least_progress(groups: Groups) -> float:
    """Among many fragments, mere relaxing would go on gaining a little for ever."""
    least = tuning.TWIN_PROGRESS if groups.outlines.shapes_repeat else tuning.LEAST_PROGRESS
    return least * max(1, groups.fragments / tuning.FEW_FRAGMENTS)


def _regrown(groups: Groups, rng: np.random.Generator) -> Groups:
    candidates, trial = groups.candidates, groups.copy()
    outside_main = ~groups.main[groups.seams["first"]]
    dissolving = bool(outside_main.any()) and rng.random() < tuning.DISSOLVINGS
    if dissolving:  # A group with one wrong join in it may fit nowhere, though its fragments do.
        cut = outside_main
    else:
        cut = (weakly_held if rng.random() < tuning.WEAK_CUTS else _around_trouble)(groups, rng)
    parted = trial.cut(cut)
    handicaps = tuning.SHAKE * rng.random() * groups.cost * rng.gumbel(size=len(candidates))
    if len(parted) and not dissolving:  # Or it would go straight back to where it was.
        weakest_first = parted[parted["evidence"].argsort()]
        banned = weakest_first[int(rng.random() ** 2 * len(parted))]
        again = (candidates["first"] == banned["first"]) & (
            candidates["second"] == banned["second"]
        )
        handicaps[again] = np.inf
    trial.grow(handicaps, main_only=dissolving)
    trial.grow()
    return trial


def _swapped(groups: Groups, rng: np.random.Generator) -> Groups:
    """Twins take each other's places, however far apart, so several are lifted at once."""
    trial, lifted, chances = groups.copy(), ~groups.main, _trouble(groups) ** 2
    count = min(int(rng.integers(2, tuning.MOST_SWAPPED)), len(chances))
    lifted[rng.choice(len(chances), count, replace=False, p=chances / chances.sum())] = True
    trial.cut(lifted[groups.seams["first"]] | lifted[groups.seams["second"]])
    shakes = tuning.TWIN_SHAKE * rng.random() * rng.gumbel(size=len(groups.candidates))
    trial.grow(shakes, main_only=True)
    trial.grow()
    return trial


def weakly_held(groups: Groups, rng: np.random.Generator) -> Flags:
    """The seams on no loop, and a random share of those on the weakest."""
    strengths = loop_strengths(groups.seams, len(groups.table.group))
    most = tuning.MOST_TILE_CUT if groups.outlines.tiles.pitch else tuning.MOST_CUT
    share = rng.random() ** 2 * min(1.0, most / len(strengths))
    return np.asarray(
        strengths <= np.quantile(strengths[strengths > 0] if strengths.any() else 0, share)
    )


def around_worst_seam(groups: Groups, rng: np.random.Generator) -> Flags:
    """Among tiles: the seams of a patch around a bad one, and at times all bad ones."""
    seams, places = groups.seams, groups.table.poses[:, 0]
    chances = (tuning.TILE_LEAD - seams["evidence"]).clip(0.01) ** 2
    middle = places[seams["first"][rng.choice(len(seams), p=chances / chances.sum())]]
    lifted = np.abs(places - middle) < 1.1 + rng.random() ** 2 * tuning.WIDEST_PATCH
    are_bad = (seams["evidence"] < 0) & (rng.random() < tuning.BAD_TILE_CUTS)
    return np.asarray(lifted[seams["first"]] | lifted[seams["second"]] | are_bad)


def _around_trouble(groups: Groups, rng: np.random.Generator) -> Flags:
    """All the seams of a fragment that fits badly, and of some of its nearest neighbours."""
    chances = _trouble(groups) ** 2
    body = rng.choice(len(chances), p=chances / chances.sum())
    group, centres = groups.table.group[: len(chances)], groups.table.poses[: len(chances), 0]
    distances = np.where(group == group[body], np.abs(centres - centres[body]), np.inf)
    nearest = distances.argsort()[: rng.integers(1, 1 + tuning.MOST_LIFTED)]
    lifted = np.isin(np.arange(len(groups.table.group)), nearest[np.isfinite(distances[nearest])])
    ends = lifted[groups.seams["first"]], lifted[groups.seams["second"]]
    return np.asarray(ends[0] ^ ends[1] if rng.random() < tuning.KEPT_WHOLE else ends[0] | ends[1])


def _trouble(groups: Groups) -> Floats:
    """For each fragment, how much less evidence its outline has than most fragments' do."""
    seams, bodies = groups.seams, groups.outlines.bodies
    evidence = sum(
        np.bincount(seams[end], seams["evidence"], len(bodies)) for end in ("first", "second")
    )
    samples = groups.outlines.samples
    trusted = samples["weight"] * np.where(samples["straight"], groups.noise.straight_trust, 1)
    rates = (evidence / np.add.reduceat(trusted, bodies["first_sample"]))[: groups.fragments]
    usual = max(np.quantile(rates, tuning.USUAL_QUANTILE), 1e-9)
    return np.asarray(np.clip(1 - rates / usual, tuning.LEAST_TROUBLE, 1))
