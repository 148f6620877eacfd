"""`matches`: the candidate joins of whichever search suits the puzzle, before any is chosen."""

import math
from dataclasses import replace

import scipy
from threadpoolctl import threadpool_limits

from shape_assembly_env import Match, Puzzle
from shape_assembly_env.internal.compiling import plain_interrupts
from shape_assembly_env.joining import rules
from shape_assembly_env.joining.observing import Observer
from shape_assembly_env.joining.prepared import prepare

from ..frn_join.inference import JoinScorer, shipped_join_model
from .budget import Budget
from .freeform.matching.ranking import freeform_joins
from .grid.ranking import grid_joins


@plain_interrupts()
def matches(puzzle: Puzzle) -> list[Match]:
    """Candidate joins by outline and print, likeliest first. A pair of fragments may have several.

    The target plays no part, except that it tells worn tiles from other shapes. Each match is
    listed once, so look for a fragment among both `first` and `second`.
    """
    if not isinstance(puzzle, Puzzle):
        raise ValueError(f"matches takes one Puzzle, not a {type(puzzle).__name__}. Index it.")
    if len(puzzle.fragments) < 2:
        return []
    budget = Budget(math.inf)
    with threadpool_limits(1, "blas"):
        if on_grid := grid_joins(puzzle, budget):
            return on_grid.matches()
        found = freeform_joins(replace(puzzle, target=None), budget).matches()
        prepared = prepare(puzzle, found)
        scorer = JoinScorer(shipped_join_model(), Observer(prepared)(rules.start(prepared)))
    confidences = scipy.special.expit(scorer.first.right_logits).tolist()
    found = [Match(*m[:3], each, m.scores) for m, each in zip(found, confidences, strict=True)]
    return sorted(found, key=lambda match: -match.confidence)
