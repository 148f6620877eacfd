"""The exact search at each tolerance in turn, since nobody says how precise a file is."""

from collections.abc import Iterator

import numpy as np
import shapely

from shape_assembly_env import Answer, Assembly, Puzzle, neighbours

from ..budget import Budget
from ..confidence import probabilities
from ..layout import Layout, groups_of
from .anchors import EVALUATION_WORK, exact_problem_of
from .search import ExactSearch

# From a float's rounding to that of a file with three digits.
_TOLERANCES = (1e-9, 1e-8, 1e-7, 1e-6, 1e-5, 5e-5, 2e-4, 1e-3, 4e-3)
_AREA_MARGIN = 10  # A lack of area, spread along all outlines, must be so many times below eps.
_FIRST_TRY = 15  # A tolerance gets so many evaluations, and as many again while it places more.
_FIRST_TRY_TIGHTEST = 300  # Most puzzles that are exact at all are exact to the tightest.
_ALL_FIRST_TRIES = 1500  # No looser tolerance is tried once so many are spent.
_SHORT_PASS = 1000  # All that holds if placing each fragment once takes fewer evaluations.
_LONG_PASS = 20_000  # Up to this, one such pass is made. Then the free-form search is quicker.
_ROUNDING = 1e-6  # The loosest tolerance that gets such a pass.


class ToleranceSweep:
    """The searches of one puzzle with a target."""

    def __init__(self, puzzle: Puzzle, budget: Budget) -> None:
        self._puzzle, self._budget = puzzle, budget
        self._searches: list[ExactSearch] = []
        self._undecided: list[tuple[ExactSearch, Iterator[float]]] = []

    def try_briefly(self) -> Iterator[Answer]:
        """Each solution that some tolerance finds while it goes on placing more fragments."""
        problem = exact_problem_of(self._puzzle)
        # Areas that differ by this much cannot come from outlines that agree more closely.
        lack = 1 - shapely.area(problem.fragments).sum()
        least = max(0.0, lack) / shapely.length(problem.fragments).sum()
        vertices = shapely.get_num_coordinates([problem.target, *problem.fragments])
        one_pass = len(vertices) * vertices.max() * vertices.sum() / EVALUATION_WORK
        until = self._budget.spent + _ALL_FIRST_TRIES
        for eps in (eps for eps in _TOLERANCES if eps > _AREA_MARGIN * least):
            search, is_tightest = ExactSearch(problem, eps, self._budget), not self._searches
            self._searches.append(search)
            steps, depth, ended = search.steps(), -1, False
            in_time = is_tightest or self._budget.spent < until
            if one_pass < _SHORT_PASS:
                allowance = _FIRST_TRY_TIGHTEST if is_tightest else _FIRST_TRY
                while in_time and not ended and search.deepest > depth:
                    depth, ended = search.deepest, self._advance(steps, allowance)
            elif one_pass < _LONG_PASS and in_time and eps <= _ROUNDING:
                while not ended and not search.failed_passes:
                    ended = self._advance(steps, _FIRST_TRY)
            if not ended:
                self._undecided.append((search, steps))
            elif search.solved:
                yield self._answer(search)

    def go_on(self) -> Iterator[Answer]:
        """Each solution of the searches that have not ended, the tightest getting half the work."""
        while self._undecided:
            for search, steps in list(self._undecided):
                shares = len(self._undecided) if search is self._undecided[0][0] else 1
                if self._advance(steps, shares * _FIRST_TRY):
                    self._undecided.remove((search, steps))
                    if search.solved:
                        yield self._answer(search)

    def deepest(self) -> Iterator[Answer]:
        """The unfinished assembly with the most fragments, if a search has begun."""
        if self._searches:
            yield self._answer(max(self._searches, key=lambda search: search.deepest))

    def _answer(self, search: ExactSearch) -> Answer:
        poses, shapes = search.poses(), search.problem.fragments
        pairs = np.array(neighbours(Assembly(self._puzzle, poses)), np.int64).reshape(-1, 2)
        thicknesses = (2 * shapely.area(shapes) / shapely.length(shapes))[pairs].min(1)
        columns = np.log(thicknesses / search.eps), search.solved, search.deepest / len(poses)
        features = np.column_stack(np.broadcast_arrays(*columns))
        found = probabilities("exact", features, pairs, np.ones(len(pairs)))
        layout = Layout((), pairs, found.clip(0.99 * search.solved))  # A whole tiling is sure.
        return Answer(self._puzzle, poses, groups=groups_of(pairs, len(poses)), seams=layout.seams)

    def _advance(self, steps: Iterator[float], allowance: float) -> bool:
        """Whether the search came to its end. Preparing it takes nothing from the allowance."""
        for evaluations in steps:
            self._budget.spend(evaluations)
            allowance -= evaluations
            if allowance <= 0:
                return False
        return True
