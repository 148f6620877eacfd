"""`solve`: which searches to run, with what tolerances, and for how long."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from itertools import count
from typing import NamedTuple

import numpy as np
import shapely

from shape_assembly_env import Assembly, Puzzle
from shape_assembly_env.limits import check_count, check_positive

from .budget import Budget
from .exact import ExactSearch
from .problem import Layout, Problem, as_assembly, as_problem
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


@dataclass(frozen=True)
class Answer(Assembly):
    """The best assembly found. `interrupted` says that Ctrl-C ended the search."""

    interrupted: bool = False

    @property
    def exact(self) -> bool:
        """Whether the pieces fill the target: an IoU of 0.999 or more."""
        return self.iou >= EXACT_IOU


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
    try:
        attempt.run()
    except KeyboardInterrupt:
        return Answer(puzzle, attempt.best().poses, interrupted=True)
    return Answer(puzzle, attempt.best().poses)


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
        self.puzzle, self.problem, self.budget = puzzle, as_problem(puzzle), budget
        self._finished: Assembly | None = None
        self._layout = self.problem.empty_layout()
        self._certain = False
        self._worn = 1e-3 < 1 - self.problem.area < _MOST_WEAR
        self._exact: list[ExactSearch] = []
        self._tolerant: dict[_Run, TolerantSearch] = {}

    def run(self) -> None:
        """The exact searches briefly; then ever wider tolerant runs, with more of those between."""
        undecided = []
        for search in self._exact_searches():
            steps = search.steps()
            if not self._advance(search, steps, 0.15 if len(self._exact) == 1 else 0.02):
                undecided.append((search, steps))

            if self._is_over():
                return
            if self.budget.used > 0.4:
                break
        mismatch = abs(1 - self.problem.area)
        patience = 4 if mismatch < 1e-5 else 1 if mismatch < 3e-3 else 0.2
        for number in count():
            before = self.budget.used
            run = _RUNS[number % len(_RUNS)]
            width = (1 if len(self.problem.pieces) > 40 else 2) * 3 ** min(number // len(_RUNS), 12)
            self._run_tolerant(run, width, number)
            self._repair(run, width, number)
            if undecided and not self._is_over():
                share = patience * (self.budget.used - before)
                if not self._advance(*(turn := undecided.pop(0)), share):
                    # Where the areas agree, the tightest tolerance is the quickest to the answer.
                    undecided.insert(0 if mismatch < 1e-9 else len(undecided), turn)
            if self._is_over():
                return

    def best(self) -> Assembly:
        """The best finished assembly, or else the unfinished one that covers most."""
        if self._finished:
            return self._without_surplus(self._finished)
        layouts = [self.problem.empty_layout(), *(search.layout() for search in self._exact)]
        layouts += [layout for search in self._tolerant.values() for layout in search.layouts[:1]]
        areas = shapely.area(self.problem.pieces)
        return as_assembly(
            self.puzzle, max(layouts, key=lambda each: areas @ ~np.isnan(each[:, 0]))
        )

    def consider(self, layout: Layout) -> None:
        self._keep_if_better(layout)
        if not self._is_over():
            self._keep_if_better(refined(self.problem, layout, self.budget))

    def _without_surplus(self, assembly: Assembly) -> Assembly:
        """Of more pieces than the target can hold, leave out those that only spoil it."""
        for index in range(len(assembly.poses) if self.problem.area > 1.01 else 0):
            fewer = Assembly(
                self.puzzle, [*assembly.poses[:index], None, *assembly.poses[index + 1 :]]
            )
            if self.budget.used < 1.05 and fewer.iou >= assembly.iou:
                assembly = fewer
        return assembly

    def _keep_if_better(self, layout: Layout) -> None:
        assembly = as_assembly(self.puzzle, layout)
        if not self._finished or (self.budget.used < 1 and assembly.iou > self._finished.iou):
            self._finished, self._layout = assembly, layout

    def _is_over(self) -> bool:
        if self._certain or self.budget.used >= 1:
            return True
        ceiling = min(1.0, self.problem.area)
        return bool(self._finished and self._finished.iou >= ceiling - (1 - EXACT_IOU) / 2)

    def _exact_searches(self) -> Iterator[ExactSearch]:
        for problem in self._readings():
            # Areas that differ by this much cannot come from outlines that agree more closely.
            least = max(0.0, 1 - problem.area) / shapely.length(problem.pieces).sum()
            for eps in _LADDER:
                if eps > 10 * least:
                    self._exact.append(ExactSearch(problem, eps))
                    yield self._exact[-1]

    def _readings(self) -> Iterator[Problem]:
        yield self.problem
        if self._worn:
            yield regrown(self.problem, evenly=False)
            yield regrown(self.problem, evenly=True)

    def _advance(self, search: ExactSearch, steps: Iterator[int], share: float) -> bool:
        ended = self.budget.run(steps, share)
        if search.solved and search.problem is self.problem and search.eps < 1e-4:
            self._finished, self._certain = as_assembly(self.puzzle, search.layout()), True
        elif search.solved:
            self.consider(search.layout())
        return ended

    def _repair(self, run: _Run, width: int, opening: int) -> None:
        """Search again among the best assembly's misfits, for as long as that helps."""
        neighbours = False
        while (before := self._finished) and not self._is_over() and None not in before.poses:
            if part := misfit_problem(self.problem, self._layout, neighbours):
                search, layout = TolerantSearch(part[0], run.radius), self._layout.copy()
                if self.budget.run(search.steps(2 * width, run.tolerance, opening)):
                    layout[part[1]] = search.layouts[0]
                    self.consider(layout)
            if self._finished.iou < before.iou + 1e-3:
                if neighbours:
                    return
                neighbours = True
            opening += 1

    def _run_tolerant(self, run: _Run, width: int, opening: int) -> None:
        if run not in self._tolerant:
            grows = self._worn and run.growth
            problem = regrown(self.problem, False, run.growth) if grows else self.problem
            self._tolerant[run] = TolerantSearch(problem, run.radius)
        search = self._tolerant[run]
        if self.budget.run(search.steps(width, run.tolerance, opening)):
            for layout in search.layouts:
                if not (self._finished and self._is_over()):
                    self.consider(layout)
