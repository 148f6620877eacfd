"""The candidates between fragments, as the join network judges them."""

import numpy as np

from shape_assembly_env import Puzzle
from shape_assembly_env.internal.arrays import Array

from ...budget import Budget
from ...searching import Assumptions, Joins
from ...transforms import invert_all
from ..geometry.noise import COARSE, UNWORN, Noise
from ..scoring.contact import join_cost
from .colour import with_colour
from .problem import Problem, problem_of

_WIDENING = 1.25  # In tolerances. A seam by itself fits best with less than its true gap.
_LOOSENING = 1.6  # Among worn polygons, the best of very many fits understates the noise.


def freeform_joins(puzzle: Puzzle, budget: Budget) -> Joins:
    problem = problem_of(puzzle, Assumptions(), budget)
    noise = widened(problem.noise)
    found = problem.candidates(problem.proposals, noise)
    if puzzle.faces and len(found) and (coloured := with_colour(problem, noise, found)):
        problem, found = coloured, coloured.candidates(coloured.proposals, noise)
    return as_joins(problem, noise, found)


def widened(likeliest: Noise) -> Noise:
    """The noise of whole assemblies, from that which single seams show."""
    tolerance, gap = likeliest[:2]
    if likeliest.has_worn_curves:
        return likeliest._replace(gap=gap + _WIDENING * tolerance)
    if likeliest.has_curves or tolerance <= UNWORN:
        return likeliest
    return likeliest._replace(tolerance=_LOOSENING * tolerance, gap=_LOOSENING * gap)


def as_joins(problem: Problem, noise: Noise, candidates: Array) -> Joins:
    """In their order, with the scores that the network reads. They have no confidences yet."""
    evidence = candidates["evidence"] - join_cost(problem.model(noise))
    pairs = np.column_stack([candidates["first"], candidates["second"]])
    tolerance = np.full(len(candidates), np.log(noise.tolerance / COARSE))
    scores = np.column_stack([evidence, candidates["terms"], candidates["length"], tolerance])
    return Joins(problem.scaling, pairs, invert_all(candidates["transform"]), 0 * evidence, scores)
