"""Other first assemblies for worn fragments.

A single seam does not show how wide its gap is, and a straight one shows nothing of how the puzzle
was cut, and may fit closely by chance. So each way is tried, and judged by the whole assembly.
"""

from collections.abc import Iterator

import numpy as np

from shape_assembly_env.arrays import Array

from ..guillotine.chart import Parse, best_parse
from . import tuning
from .candidates import as_proposals
from .confidence import is_complete
from .groups import Groups, grown
from .motions import still
from .noise import Noise, are_worn_curves
from .problem import Problem

_WORN_TOLERANCES = [each for each in tuning.TOLERANCES if tuning.WORN[0] <= each <= tuning.WORN[1]]


def other_starts(problem: Problem, proposals: Array, first: Groups) -> Iterator[Groups]:
    noise = first.noise
    if problem.trust == 1:
        fits_closely = noise.tolerance <= tuning.CLOSE and is_complete(first)
        if len(proposals) < tuning.FEW_PROPOSALS and not fits_closely:
            yield from _of_polygons(problem, proposals, noise)
    elif are_worn_curves(noise):
        for widening in tuning.WIDENINGS:
            wider = noise._replace(gap=noise.gap + widening * noise.tolerance)
            candidates = problem.candidates(as_proposals(first.candidates), wider)
            yield grown(problem.outlines, wider, candidates, problem.budget)


def _of_polygons(problem: Problem, proposals: Array, likeliest: Noise) -> Iterator[Groups]:
    budget = problem.budget
    parse = best_parse(problem.cutting, problem.mean_gap, budget)
    if parse is None:
        noises = _corner_noises(problem, likeliest)
    else:
        noise, noises = _noise_of(problem, parse), []
        candidates = problem.candidates(proposals, noise)
        yield _completed(problem, parse, noise, candidates)
        yield grown(problem.outlines, noise, candidates, budget)
    for noise in noises + _inset_noises(problem):
        yield grown(problem.outlines, noise, problem.candidates(proposals, noise), budget)


def _completed(problem: Problem, parse: Parse, noise: Noise, candidates: Array) -> Groups:
    outlines, count = problem.outlines, len(parse.group)
    group, motions = np.arange(len(outlines.bodies)), still(len(outlines.bodies))
    group[:count], motions[:count] = parse.group, parse.motions
    if parse.in_target:
        group[:] = outlines.target
    groups = Groups(outlines, noise, problem.budget)
    groups.arrange(group, motions)
    groups = groups.remeasured(noise)
    groups.use(candidates)
    groups.grow()
    groups.relax(np.ones(len(group), bool))
    return groups


def _noise_of(problem: Problem, parse: Parse) -> Noise:
    gap = tuning.GAP_OF_DEPTH * parse.wear.lost
    if problem.mean_gap is not None:  # It is more exact, unless fragments are missing.
        gap = min(problem.mean_gap * tuning.GAP_OF_MEAN, 2 * gap)
    junctions = tuning.CROSSING_CUTS if parse.crossing else tuning.ENDING_CUTS
    tolerance = max(problem.least_tolerance, tuning.TOLERANCE_OF_DEPTH * parse.wear.depth)
    return Noise(tolerance, gap, 1.0, junctions)


def _corner_noises(problem: Problem, likeliest: Noise) -> list[Noise]:
    """For corners that are worn one by one."""
    widest = np.inf if problem.mean_gap is None else problem.mean_gap
    return [
        Noise(tolerance, min(widest, tuning.WEAR_GAP * tolerance), 1.0, junctions)
        for tolerance in _WORN_TOLERANCES
        if tolerance >= likeliest.tolerance
        for junctions in (tuning.FORKING_CUTS, tuning.CROSSING_CUTS)
    ]


def _inset_noises(problem: Problem) -> list[Noise]:
    """For edges that have moved inwards whole. Only exact outlines keep their directions so."""
    gaps = [problem.mean_gap] if problem.mean_gap else [2 * each for each in _WORN_TOLERANCES[::2]]
    return [
        Noise(spread * gap, gap, 1.0, inset=True)
        for gap in gaps
        if gap < tuning.SIGHT / 2 and not problem.precision
        for spread in tuning.INSET_SPREADS
    ]
