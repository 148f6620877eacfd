"""The exact search at each tolerance in turn, since nobody says how precise a file is."""

from collections.abc import Iterator

import shapely

from shape_assembly_env import Answer, Assembly, Puzzle

from ..budget import Budget
from . import tuning
from .answers import answer_of
from .problem import as_problem
from .search import ExactSearch


class ToleranceSweep:
    """The searches of one puzzle with a target."""

    def __init__(self, puzzle: Puzzle, budget: Budget) -> None:
        self._puzzle, self._budget = puzzle, budget
        self._searches: list[ExactSearch] = []
        self._undecided: list[tuple[ExactSearch, Iterator[float]]] = []

    def try_briefly(self) -> Iterator[Answer]:
        """Each solution that some tolerance finds while it goes on placing more fragments."""
        problem = as_problem(self._puzzle)
        # Areas that differ by this much cannot come from outlines that agree more closely.
        least = max(0.0, 1 - problem.area) / shapely.length(problem.fragments).sum()
        vertices = shapely.get_num_coordinates([problem.target, *problem.fragments])
        one_pass = len(vertices) * vertices.max() * vertices.sum() / tuning.EVALUATION_WORK
        until = self._budget.spent + tuning.ALL_FIRST_TRIES
        for eps in (eps for eps in tuning.TOLERANCES if eps > tuning.AREA_MARGIN * least):
            search, is_tightest = ExactSearch(problem, eps, self._budget), not self._searches
            self._searches.append(search)
            steps, depth, ended = search.steps(), -1, False
            in_time = is_tightest or self._budget.spent < until
            if one_pass < tuning.SHORT_PASS:
                allowance = tuning.FIRST_TRY_TIGHTEST if is_tightest else tuning.FIRST_TRY
                while in_time and not ended and search.deepest > depth:
                    depth, ended = search.deepest, self._advance(steps, allowance)
            elif one_pass < tuning.LONG_PASS and in_time and eps <= tuning.ROUNDING:
                while not ended and not search.failed_passes:
                    ended = self._advance(steps, tuning.FIRST_TRY)
            if not ended:
                self._undecided.append((search, steps))
            elif search.solved:
                yield self._answer(search)

    def go_on(self) -> Iterator[Answer]:
        """Each solution of the searches that have not ended, the tightest getting half the work."""
        while self._undecided:
            for search, steps in list(self._undecided):
                shares = len(self._undecided) if search is self._undecided[0][0] else 1
                if self._advance(steps, shares * tuning.FIRST_TRY):
                    self._undecided.remove((search, steps))
                    if search.solved:
                        yield self._answer(search)

    def deepest(self) -> Iterator[Answer]:
        """The unfinished assembly with the most fragments, if a search has begun."""
        if self._searches:
            yield self._answer(max(self._searches, key=lambda search: search.deepest))

    def _answer(self, search: ExactSearch) -> Answer:
        return answer_of(Assembly(self._puzzle, search.poses()), search.solved)

    def _advance(self, steps: Iterator[float], allowance: float) -> bool:
        """Whether the search came to its end. Preparing it takes nothing from the allowance."""
        for evaluations in steps:
            self._budget.spend(evaluations)
            allowance -= evaluations
            if allowance <= 0:
                return False
        return True
