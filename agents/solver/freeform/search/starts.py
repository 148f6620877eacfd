"""Other first assemblies of worn polygons.

A straight seam shows nothing of how the puzzle was cut or worn, and may fit closely by chance. So
each way is tried, and judged by the whole assembly.
"""

from collections.abc import Iterator
from functools import cache, partial

import numpy as np

from shape_assembly_env.internal.arrays import Array

from ...transforms import identities
from ..geometry.distance import SIGHT
from ..geometry.noise import CROSSING_CUTS, ENDING_CUTS, Noise
from ..matching.problem import FEW_PROPOSALS, Problem
from .guillotine.chart import Cutting, Parse, parses
from .state import SearchState

_CLOSE_FIT = 1e-3  # If all polygons fit to this tolerance, no wear is tried.
_INSET_GAPS = (0.007, 0.02, 0.05)  # are tried where no target shows the gap.
_GAP_PER_DEPTH = 0.7  # Where corners are worn by up to some depth, the gap is this share of it,
_TOLERANCE_PER_DEPTH = 0.27  # and the tolerance this share.
_GAP_PER_MEAN = 1.15  # Thin fragments lose less, so the others' gap is wider than the mean.
# The gaps of inset edges vary by one of these shares: little if all are inset, much if some are.
_INSET_SPREADS = (0.25, 0.7)


def other_starts(first: SearchState) -> Iterator[SearchState]:
    problem, noise = first.problem, first.noise
    fits_closely = noise.tolerance <= _CLOSE_FIT and first.count == 1
    if noise.has_curves or fits_closely or problem.assumptions.matches:
        return
    corners = [rings[0].points[:-1] for rings in problem.rings]
    target = None if problem.outlines.target < 0 else corners.pop()[::-1]
    cutting = Cutting(corners, target, problem.outlines.turn_step, problem.scaling.puzzle.flips)
    candidates = cache(partial(problem.candidates, problem.proposals))
    noises = _inset_noises(problem)
    for parse in parses(cutting, problem.mean_gap, problem.budget):
        noise = _noise_of(problem, parse)
        yield _completed(problem, parse, noise, candidates(noise))
        noises = list(dict.fromkeys([noise, *noises]))
    for noise in noises if len(problem.proposals) < FEW_PROPOSALS else ():
        yield grown(problem, noise, candidates(noise))


def grown(problem: Problem, noise: Noise, candidates: Array) -> SearchState:
    state = SearchState(problem, noise)
    state.use(candidates)
    state.grow()
    return state


def _completed(problem: Problem, parse: Parse, noise: Noise, candidates: Array) -> SearchState:
    bodies, count = len(problem.outlines.bodies), len(parse.labels)
    labels, poses = np.arange(bodies), identities(bodies)
    labels[:count], poses[:count] = parse.labels, parse.transforms
    if parse.in_target:
        labels[:] = problem.outlines.target
    state = SearchState(problem, noise, labels, poses).remeasured(noise)
    state.use(candidates)
    state.grow()
    state.optimise(np.ones(bodies, bool))
    return state


def _noise_of(problem: Problem, parse: Parse) -> Noise:
    gap = _GAP_PER_DEPTH * parse.wear.lost
    if problem.mean_gap is not None:  # It is more exact, unless fragments are missing.
        gap = min(problem.mean_gap * _GAP_PER_MEAN, 2 * gap)
    tolerance = max(problem.least_tolerance, _TOLERANCE_PER_DEPTH * parse.wear.depth)
    return Noise(tolerance, gap, 1.0, CROSSING_CUTS if parse.crossing else ENDING_CUTS)


def _inset_noises(problem: Problem) -> list[Noise]:
    """For edges that have moved inwards whole. Only exact outlines keep their directions so."""
    gaps = [problem.mean_gap] if problem.mean_gap else _INSET_GAPS
    return [
        Noise(spread * gap, gap, 1.0, inset=True)
        for gap in gaps
        if gap < SIGHT / 2 and not problem.assumptions.precision
        for spread in _INSET_SPREADS
    ]
