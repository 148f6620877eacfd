"""`solve`: the exact search where it can work, and otherwise the seam search."""

from collections.abc import Callable
from dataclasses import replace

import shapely

from shape_assembly_env import Answer, Assembly, Puzzle
from shape_assembly_env.answer import EXACT_IOU
from shape_assembly_env.checks import check_count, check_positive
from shape_assembly_env.compiling import plain_interrupts

from .ambiguity import with_standard_shapes_doubted
from .budget import Budget, OutOfTime
from .exact.tolerances import ToleranceSweep
from .packing import packed
from .seams.search import SeamSearch
from .warm_up import compile_exact_search, compile_packing, compile_seam_search

MAX_SECONDS = 1e7
# An assembly with this share of the IoU that the fragments' area allows has nothing left over.
_NEARLY = 0.995
# Fragments whose area is the target's to within this share were surely cut from it.
_SAME_AREA = 1e-6
# Neither making an answer nor measuring its IoU can stop halfway, so time is set aside for them.
_SECONDS_PER_POSE, _SECONDS_PER_VERTEX = 1e-4, 5e-6


def solve(
    puzzle: Puzzle,
    time_limit: float = 10.0,
    *,
    evaluations: int | None = None,
    progress: Callable[[int], None] | None = None,
) -> Answer:
    """Put the fragments together, from their outlines alone. The puzzle need not have a target.

    It returns when it is done, or with its best so far after `time_limit` seconds or on Ctrl-C.
    With a target, a fragment's pose is `None` if it is surplus, or if time ran out first. A budget
    of `evaluations` replaces the clock, so that the answer is the same on any machine. `progress`
    is called now and then with the number of fragments joined so far. The clock stands still while
    a search is compiled, which happens the first time that it is needed.
    """
    if not isinstance(puzzle, Puzzle):
        raise ValueError(f"solve takes one Puzzle, not a {type(puzzle).__name__}. Index it.")
    check_positive("time_limit", time_limit, MAX_SECONDS)
    if evaluations is not None:
        check_count("evaluations", evaluations, 1)
    to_answer = min(time_limit / 2, _SECONDS_PER_POSE * len(puzzle.fragments))
    budget = Budget(time_limit - to_answer, evaluations)
    attempt = _Attempt(puzzle, budget, progress or (lambda _: None))
    try:
        with plain_interrupts():
            attempt.run()
        answer = attempt.answer()
    except OutOfTime:
        answer = replace(attempt.answer(), out_of_time=True)
    except KeyboardInterrupt:
        answer = replace(attempt.answer(), interrupted=True)
    return with_standard_shapes_doubted(answer)


class _Attempt:
    def __init__(self, puzzle: Puzzle, budget: Budget, progress: Callable[[int], None]) -> None:
        self._puzzle, self._budget = puzzle, budget
        self._exact, self._seams = (
            ToleranceSweep(puzzle, budget),
            SeamSearch(puzzle, budget, progress),
        )
        self._best: Answer | None = None

    def run(self) -> None:
        """The exact search briefly, then the seam search, then the exact one again if need be."""
        if self._puzzle.target is None:
            self._search_seams()
            return
        area = shapely.area(self._puzzle.fragments).sum() / self._puzzle.target.area
        with self._budget.paused():
            compile_exact_search()
        if any(map(self._is_exact, self._exact.try_briefly())):
            return
        self._search_seams()
        answer = self._offer(self._seams.answer())
        if answer.iou < _NEARLY * min(1.0, area):
            with self._budget.paused():
                compile_packing()
            answer = self._offer(packed(self._seams.answer(), self._budget))
        could_be_exact = abs(area - 1) < _SAME_AREA or (area > EXACT_IOU and answer.iou < _NEARLY)
        if could_be_exact and not answer.exact:
            for later in self._exact.go_on():
                if self._is_exact(later):
                    return

    def answer(self) -> Answer:
        """The best that was finished, or else the unfinished one that has placed most."""
        return self._best or max([self._seams.answer(), *self._exact.deepest()], key=_covered_area)

    def _is_exact(self, tiling: Answer) -> bool:
        """Under a loose tolerance, small errors add up along a tiling, until it is tightened."""
        if self._offer(tiling).exact:
            return True
        with self._budget.paused():
            compile_seam_search()
        return self._offer(self._seams.tightened(tiling)).exact

    def _search_seams(self) -> None:
        with self._budget.paused():
            compile_seam_search()
        self._seams.run()

    def _offer(self, answer: Answer) -> Answer:
        """Keep the answer if its IoU is the best so far, and return the best."""
        self._best = self._best or answer
        vertices = shapely.get_num_coordinates(self._puzzle.fragments).sum()
        self._budget.check(ahead=_SECONDS_PER_VERTEX * vertices)
        if answer.iou > self._best.iou:
            self._best = answer
        return self._best


def _covered_area(assembly: Assembly) -> float:
    pairs = zip(assembly.puzzle.fragments, assembly.poses, strict=True)
    return sum(fragment.area for fragment, pose in pairs if pose)
