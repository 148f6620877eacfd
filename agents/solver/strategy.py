"""`solve`: which searches to run, with what tolerances, and for how long."""

from collections.abc import Iterator
from functools import cache
from itertools import count
from typing import NamedTuple

import numpy as np
import shapely

from shape_assembly_env import Answer, Puzzle
from shape_assembly_env.checks import check_count, check_positive
from shape_assembly_env.compiling import plain_interrupts

from .best import Best
from .budget import Budget
from .exact import ExactSearch
from .problem import Layout, as_assembly, as_problem
from .refinement import refined
from .repair import misfit_problem
from .tolerant import TolerantSearch
from .wear import regrown

EXACT_IOU = 0.999
MAX_SECONDS = 1e7
# The exact search's tolerances, where the target's area is 1.
_LADDER = (1e-9, 1e-8, 1e-7, 1e-6, 1e-5, 5e-5, 2e-4, 1e-3, 4e-3, 1e-2)
# Pieces that lack more of the target's area than this are not just worn.
_MOST_WEAR = 0.35


class _Run(NamedTuple):
    """Settings of the tolerant search. Lengths are in piece sizes."""

    growth: float  # the share of the missing area to grow back
    radius: float  # from which corners are seen: a large one overlooks a jigsaw's knobs
    tolerance: float


_RUNS = (_Run(0, 0.3, 0.015), _Run(1, 0.18, 0.015), _Run(0.5, 0.18, 0.03))


def solve(puzzle: Puzzle, time_limit: float = 10.0, *, evaluations: int | None = None) -> Answer:
    """The best assembly that `time_limit` seconds can find, or the best so far on Ctrl-C.

    It returns as soon as no assembly could be better. A fragment's pose is `None` if it is surplus,
    or if time ran out first. A budget of `evaluations` replaces the clock, so that the answer is
    the same on any machine. The first call compiles the searches before it starts the clock.
    """
    if not isinstance(puzzle, Puzzle):
        raise ValueError(f"solve takes one Puzzle, not a {type(puzzle).__name__}. Index it.")
    check_positive("time_limit", time_limit, MAX_SECONDS)
    if evaluations is not None:
        check_count("evaluations", evaluations, 1)
    compile_searches()
    attempt = _Attempt(puzzle, Budget(time_limit, evaluations))
    interrupted = False
    try:
        with plain_interrupts():
            attempt.run()
    except KeyboardInterrupt:
        interrupted = True
    return Answer(puzzle, as_assembly(puzzle, attempt.layout()).poses, interrupted)


@cache
def compile_searches() -> None:
    """Run each kernel once, which compiles it or loads it from the disk."""
    puzzle = Puzzle(shapely.box(0, 0, 2, 1), [shapely.box(0, 0, 1, 1), shapely.box(0, 0, 1, 1.5)])
    attempt = _Attempt(puzzle, Budget(0, 1000))
    list(ExactSearch(attempt.problem, _LADDER[0]).steps())
    search = TolerantSearch(attempt.problem, 0.3)
    list(search.steps(1, 0.02, 0))
    attempt.consider(search.layouts[0])


class _Attempt:
    def __init__(self, puzzle: Puzzle, budget: Budget) -> None:
        self.problem, self._budget = as_problem(puzzle), budget
        self._best = Best(self.problem, budget)
        self._worn = 1e-3 < 1 - self.problem.area < _MOST_WEAR
        self._exact: list[ExactSearch] = []
        self._tolerant: dict[_Run, TolerantSearch] = {}

    def run(self) -> None:
        """The exact searches briefly; then ever wider tolerant runs, with more of those between."""
        undecided = self._try_exact_searches()
        mismatch = abs(1 - self.problem.area)
        patience = 4 if mismatch < 1e-5 else 1 if mismatch < 3e-3 else 0.2
        first_width = 1 if len(self.problem.pieces) > 40 else 2
        for number in count():
            if self._is_over():
                return
            before, (rounds, index) = self._budget.used, divmod(number, len(_RUNS))
            width = first_width * 3 ** min(rounds, 12)
            self._run_tolerant(_RUNS[index], width, number)
            self._repair(_RUNS[index], width, number)
            if undecided and not self._is_over():
                search, steps = undecided.pop(0)
                if not self._advance(search, steps, patience * (self._budget.used - before)):
                    # Where the areas agree, the tightest tolerance is the quickest to the answer.
                    undecided.insert(0 if mismatch < 1e-9 else len(undecided), (search, steps))

    def layout(self) -> Layout:
        """The best finished one, or else the unfinished one that covers most."""
        self._best.drop_surplus()
        if self._best.layout is not None:
            return self._best.layout
        layouts = [self.problem.empty_layout(), *(search.layout() for search in self._exact)]
        layouts += [layout for search in self._tolerant.values() for layout in search.layouts[:1]]
        areas = shapely.area(self.problem.pieces)
        return max(layouts, key=lambda layout: areas @ ~np.isnan(layout[:, 0]))

    def consider(self, layout: Layout) -> None:
        self._best.offer(layout)
        if not self._is_over():
            self._best.offer(refined(self.problem, layout, self._budget))

    def _is_over(self) -> bool:
        ceiling = min(1.0, self.problem.area)
        return self._budget.used >= 1 or self._best.iou >= ceiling * (1 + EXACT_IOU) / 2

    def _try_exact_searches(self) -> list[tuple[ExactSearch, Iterator[int]]]:
        """Each goes on while it places more pieces. Returns those that have not ended."""
        undecided = []
        for search in self._exact_searches():
            steps, depth, ended = search.steps(), -1, False
            while not ended and search.deepest > depth:
                depth = search.deepest
                ended = self._advance(search, steps, 0.1 if len(self._exact) == 1 else 0.02)
            if not ended:
                undecided.append((search, steps))
            if self._is_over() or self._budget.used > 0.4:
                break
        return undecided

    def _exact_searches(self) -> Iterator[ExactSearch]:
        for evenly in (None, False, True) if self._worn else (None,):
            problem = self.problem if evenly is None else regrown(self.problem, evenly)
            # Areas that differ by this much cannot come from outlines that agree more closely.
            least = max(0.0, 1 - problem.area) / shapely.length(problem.pieces).sum()
            for eps in _LADDER:
                if eps > 10 * least:
                    self._exact.append(ExactSearch(problem, eps))
                    yield self._exact[-1]

    def _advance(self, search: ExactSearch, steps: Iterator[int], share: float) -> bool:
        ended = self._budget.run(steps, share)
        tight = search.eps < 1e-5 and abs(1 - self.problem.area) < 1e-5
        if search.solved and tight:  # It needs no scoring, which can take longer than the search.
            self._best.layout, self._best.iou = search.layout(), 1.0
        elif search.solved:
            self.consider(search.layout())
        return ended

    def _run_tolerant(self, run: _Run, width: int, opening: int) -> None:
        if run not in self._tolerant:
            grows = self._worn and run.growth
            problem = regrown(self.problem, False, run.growth) if grows else self.problem
            self._tolerant[run] = TolerantSearch(problem, run.radius)
        search = self._tolerant[run]
        if self._budget.run(search.steps(width, run.tolerance, opening)):
            for layout in search.layouts:
                if not self._is_over():
                    self.consider(layout)

    def _repair(self, run: _Run, width: int, opening: int) -> None:
        """Search again among the best layout's misfits, for as long as that helps."""
        best, neighbours = self._best, False
        while best.layout is not None and not np.isnan(best.layout).any() and not self._is_over():
            before, layout = best.iou, best.layout.copy()
            if part := misfit_problem(self.problem, layout, neighbours):
                search = TolerantSearch(part[0], run.radius)
                if self._budget.run(search.steps(2 * width, run.tolerance, opening)):
                    layout[part[1]] = search.layouts[0]
                    self.consider(layout)
            if best.iou < before + 1e-3:
                if neighbours:
                    return
                neighbours = True
            opening += 1
