"""The search from start to end: `first_assembly`, and then `refine`.

Both pass states to `report` as they go. A state is not changed once it has been reported.
"""

from collections.abc import Callable
from functools import cache

import numpy as np

from shape_assembly_env.answer import SURE_CONFIDENCE

from ...ambiguity import has_ambiguous_shapes
from ..geometry.noise import ANY_CUTS, COARSE, UNWORN, Noise
from ..matching.candidates import as_proposals
from ..matching.colour import with_colour
from ..matching.problem import FEW_PROPOSALS, Problem, hill_climb
from .confidence import are_knobbed, are_twinned, confidences, is_complete, pruned, right_seams
from .learned import MOST_FRAGMENTS, LearnedSearch
from .repair import improvements, least_gain
from .starts import grown, other_starts
from .state import SearchState

Reporter = Callable[[SearchState], None]

LOOSE_TOLERANCE = 2e-3  # What is left over is tried under at least this tolerance,
_LOOSENING = 2.5  # which widens by this factor
_LOOSEST = 0.1  # up to this.
_MOST_LOSS = 0.1  # With no target, taking that in may cost at most this share of the objective.
_VAGUE = 0.5  # a mean confidence
_ROUNDS = 3  # Of fitting the noise again and proposing more. Later ones seldom gain.
_REPORTED_GROWTH = 1.3  # A report takes longer than a join, so a group must grow by this factor.


def first_assembly(problem: Problem, report: Reporter, report_half_grown: Reporter) -> SearchState:
    """The best of several greedy growths, with its wrong joins still in it."""
    noise = problem.noise
    report(best := _grow_from_nothing(problem, noise, report_half_grown))
    if _wants_colour(best) and (coloured := with_colour(problem, noise, best.candidates)):
        report(best := grown(coloured, noise, coloured.candidates(coloured.proposals, noise)))
    for state in other_starts(best):
        if state.beats(best):
            report(best := state)
    return best


def refine(state: SearchState, report: Reporter) -> SearchState:
    """The better of it and the join network's assembly, repaired, with what is left taken in."""
    has_target = state.outlines.target >= 0
    if not _wants_network(state):
        return _take_in_the_rest(_polished(state, report), report)
    learned = LearnedSearch(state.problem).improvements()
    report(first := next(learned))
    best = _likelier(state, first)
    # Chart parsing does better than more of the network, and so does repair with a target.
    if best.noise.junctions == ANY_CUTS and not (has_target or is_complete(best)):
        for each in learned:
            report(each)
            best = _likelier(best, each)
    # With so little evidence, repair by the objective undoes more than it mends.
    is_vague = best.noise.has_worn_curves and confidences(best).sum() < _VAGUE * len(best.seams)
    if has_target or not is_vague:
        best = _likelier(best, _polished(best, report))
    return _take_in_the_rest(best, report)


def _wants_network(state: SearchState) -> bool:
    """It adds nothing to exact fits, cannot tell twins apart, and loses to repair on worn knobs."""
    puzzle = state.problem.scaling.puzzle
    if state.noise.tolerance <= UNWORN or len(puzzle.fragments) > MOST_FRAGMENTS:
        return False
    has_worn_knobs = state.noise.has_worn_curves and are_knobbed(state).mean() > 0.5
    if has_worn_knobs or has_ambiguous_shapes(puzzle):
        return False
    is_sure = state.count == 1 and right_seams(state) > SURE_CONFIDENCE * len(state.seams)
    return not (is_sure or is_complete(state))


def _likelier(old: SearchState, new: SearchState) -> SearchState:
    """Both are judged with the network's latest ratings. The objective overrates tight fits."""
    if old.noise.junctions != ANY_CUTS:  # But it judges chart parsing's assemblies better.
        return new if new.beats(old) else old
    old = old.copy()
    old.rated = new.rated
    return max(new, old, key=lambda each: (-each.unmet, right_seams(pruned(each))))


def _polished(state: SearchState, report: Reporter) -> SearchState:
    """Repaired, under noise that is fitted to its seams."""
    rng = np.random.Generator(np.random.PCG64(0))
    state = _repair(state, rng, report)
    for done in range(_ROUNDS):
        # A wide gap shows only in closed loops, and a wrong one distorts every pose.
        if is_complete(state) and (done or state.noise.tolerance < COARSE):
            break
        refitted = _refit(state)
        state = refitted.copy()
        state.grow()
        report(state)
        state = _repair(state, rng, report)
        if not state.beats(refitted, least_gain(state)):
            break
    return state


def _grow_from_nothing(problem: Problem, noise: Noise, report: Reporter) -> SearchState:
    state, reported_size = SearchState(problem, noise), 0

    def report_growth() -> None:
        nonlocal reported_size
        if (size := state.groups.sizes.max()) > _REPORTED_GROWTH * reported_size:
            reported_size = size
            report(state.copy())

    state.use(problem.candidates(problem.proposals, noise))
    try:
        state.grow(on_join=report_growth)
    finally:  # If time runs out, the joins since the last report are not lost.
        report(state)
    return state


def _wants_colour(state: SearchState) -> bool:
    """Reading the faces takes time, and adds nothing where shape has settled every seam."""
    puzzle = state.problem.scaling.puzzle
    if puzzle.faces is None:
        return False
    return not is_complete(state) or bool(are_twinned(state).any()) or has_ambiguous_shapes(puzzle)


def _repair(start: SearchState, rng: np.random.Generator, report: Reporter) -> SearchState:
    state = reported = start
    for state in improvements(start, rng):
        if state.beats(reported, least_gain(state)):  # A report takes longer than a try.
            report(reported := state)
    return state


def _refit(state: SearchState) -> SearchState:
    """The seams so far tell the noise better, and what is still free now has fewer rivals."""
    problem, remeasured = state.problem, cache(state.remeasured)
    noise = hill_climb(
        state.noise, lambda each: remeasured(each).objective, problem.least_tolerance
    )
    refitted, proposals = remeasured(noise), problem.proposals
    if noise.has_curves or len(proposals) > FEW_PROPOSALS:
        fresh = problem.propose(refitted.groups.used)
        proposals = np.concatenate([as_proposals(state.candidates), fresh])
    refitted.use(problem.candidates(proposals, noise))
    return refitted


def _take_in_the_rest(state: SearchState, report: Reporter) -> SearchState:
    """Join what is left by weak seams, and then under ever more noise, as damage calls for."""
    problem, noise, has_target = state.problem, state.noise, state.outlines.target >= 0
    if not has_target:
        state = state.copy()
        state.grow(threshold=0.0)
        state = pruned(state)
    tolerance = max(LOOSE_TOLERANCE, _LOOSENING * noise.tolerance)
    proposals = cache(lambda held: problem.propose(held.groups.used))
    while state.count > 1 and tolerance < _LOOSEST:
        report(state)
        looser = state.remeasured(Noise(tolerance, noise.gap, noise.straight_weight))
        looser.use(problem.candidates(proposals(state), looser.noise))
        looser.grow()
        if looser.count < state.count:
            joined, before = looser.remeasured(noise), state.groups.label
            joined.use(state.candidates)
            if not has_target:  # Then nothing says that the rest belongs here at all.
                is_new = before[joined.seams["first"]] != before[joined.seams["second"]]
                joined.cut(is_new & (confidences(joined) < SURE_CONFIDENCE))
            is_cheap = joined.beats(state, -_MOST_LOSS * abs(state.objective))
            if joined.count < state.count and (has_target or is_cheap):
                state = joined
        tolerance *= _LOOSENING
    return state
