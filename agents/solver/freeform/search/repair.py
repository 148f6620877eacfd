"""Large neighbourhood search: cut where the assembly is doubtful, regrow, keep what is better."""

from collections.abc import Iterator

import numpy as np

from shape_assembly_env.internal.arrays import Flags, Floats

from ..matching.problem import LEAST_GAIN
from .confidence import is_complete
from .state import SearchState

_FEWEST_FAILURES = 12  # Repair ends after so many vain tries in a row if all seams are sure,
_PATIENCE = 400  # or if those have taken so many evaluations,
_MOST_FAILURES = 150  # and otherwise after so many.
_TRY_COST = 2.0  # The evaluations that it counts to begin one try.
_FRAGMENTS_PER_GAIN = 64  # Among more, mere optimising would go on gaining a little for ever.
_DISSOLVING_SHARE = 0.2  # Of the tries, which takes apart all groups but the main one.
_WEAK_CUT_SHARE = 0.35  # Of the other tries, which cuts the weakest seams everywhere,
_MOST_WEAK_CUTS = 200  # up to about so many.
_MOST_LIFTED = 8  # The rest lift up to so many fragments around one that fits badly,
_LIFTED_WHOLE_SHARE = 0.25  # and this share of them keeps those joined to each other.
_GOOD_QUANTILE = 0.75  # A fragment fits badly by how far it falls short of this quantile,
_LEAST_MISFIT = 0.03  # and by at least this, so that any may be lifted.
_MOST_NOISE = 0.2  # Regrowth adds Gumbel noise to the scores, of up to this share of a join's cost.


def improvements(state: SearchState, rng: np.random.Generator) -> Iterator[SearchState]:
    """Ever better states, until many tries in a row have found none."""
    budget, complete = state.problem.budget, is_complete(state)
    improved_at, failures = budget.spent, 0
    if complete and state.noise.has_curves and not state.noise.has_worn_curves:
        return  # Clean curves do not all fit surely in a second way.
    while len(state.seams) and failures < (_FEWEST_FAILURES if complete else _MOST_FAILURES):
        if failures >= _FEWEST_FAILURES and budget.spent - improved_at > _PATIENCE:
            return
        trial = _cut_and_regrow(state, rng)
        budget.spend(_TRY_COST)
        failures += 1
        if trial.beats(state):
            if trial.beats(state, least_gain(state)):
                improved_at, failures = budget.spent, 0
            state, complete = trial, is_complete(trial)
            yield state


def least_gain(state: SearchState) -> float:
    """The rise in the objective that counts as progress."""
    return LEAST_GAIN * max(1, state.outlines.fragments / _FRAGMENTS_PER_GAIN)


def _cut_and_regrow(state: SearchState, rng: np.random.Generator) -> SearchState:
    candidates, trial = state.candidates, state.copy()
    # A group with one wrong join in it may fit nowhere, though its fragments do.
    seams = ~state.main[state.seams["first"]]
    is_dissolving = bool(seams.any()) and rng.random() < _DISSOLVING_SHARE
    if not is_dissolving:
        seams = (_weakly_held if rng.random() < _WEAK_CUT_SHARE else _around_misfit)(state, rng)
    lost = trial.cut(seams)
    penalties = _MOST_NOISE * rng.random() * state.join_cost * rng.gumbel(size=len(candidates))
    if len(lost) and not is_dissolving:  # Or it would go straight back to where it was.
        tabu = lost[lost["evidence"].argsort()[int(rng.random() ** 2 * len(lost))]]
        is_tabu = (candidates["first"] == tabu["first"]) & (candidates["second"] == tabu["second"])
        penalties[is_tabu] = np.inf
    trial.grow(penalties, main_only=is_dissolving)
    trial.grow()
    return trial


def _weakly_held(state: SearchState, rng: np.random.Generator) -> Flags:
    """The seams on no loop, and a random share of those on the weakest."""
    loops = state.strengths().loop
    share = rng.random() ** 2 * min(1.0, _MOST_WEAK_CUTS / len(loops))
    return np.asarray(loops <= np.quantile(loops[loops > 0] if loops.any() else 0, share))


def _around_misfit(state: SearchState, rng: np.random.Generator) -> Flags:
    """All the seams of a fragment that fits badly, and of some of its nearest neighbours."""
    weights = _misfits(state) ** 2
    body = rng.choice(len(weights), p=weights / weights.sum())
    labels, centres = state.groups.label[: len(weights)], state.groups.poses[: len(weights), 0]
    distances = np.where(labels == labels[body], np.abs(centres - centres[body]), np.inf)
    nearest = distances.argsort()[: rng.integers(1, 1 + _MOST_LIFTED)]
    lifted = np.isin(np.arange(state.bodies), nearest[np.isfinite(distances[nearest])])
    first, second = lifted[state.seams["first"]], lifted[state.seams["second"]]
    return np.asarray(first ^ second if rng.random() < _LIFTED_WHOLE_SHARE else first | second)


def _misfits(state: SearchState) -> Floats:
    """For each fragment, how much less evidence its outline has than most fragments' do."""
    seams, outlines, samples = state.seams, state.outlines, state.outlines.samples
    ends = (np.bincount(seams[end], seams["evidence"], state.bodies) for end in ("first", "second"))
    weights = samples["parameters"] * np.where(samples["straight"], state.noise.straight_weight, 1)
    rates = sum(ends) / np.add.reduceat(weights, outlines.bodies["first_sample"])
    rates = rates[: outlines.fragments]
    good = max(np.quantile(rates, _GOOD_QUANTILE), 1e-9)
    return np.asarray(np.clip(1 - rates / good, _LEAST_MISFIT, 1))
