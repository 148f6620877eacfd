"""`solve` chooses among the searches, and holds the best answer that they have reported."""

import os
import warnings
from collections.abc import Callable, Iterable
from dataclasses import replace
from itertools import chain
from threading import Event

import numpy as np
import shapely
from threadpoolctl import threadpool_limits

from shape_assembly_env import Answer, Pose, Puzzle
from shape_assembly_env.answer import EXACT_IOU, SURE_CONFIDENCE, default_time_limit
from shape_assembly_env.internal.checks import check_count, check_positive
from shape_assembly_env.internal.compiling import plain_interrupts
from shape_assembly_env.internal.launch import safe_interrupts
from shape_assembly_env.matching import MatchFunction

from ..colour.inference import load_colour_model
from ..matcher.inference import Matcher, load_matcher
from .ambiguity import SHAPES_REPEAT, doubt_ambiguous_shapes, has_ambiguous_shapes
from .budget import Budget, OutOfTime
from .constraints import Constraints, checked_constraints, note_unmet
from .exact.tolerances import ToleranceSweep
from .face_down import note_face_down
from .freeform.assembling import assemble, tighten
from .grid.search import GridSearch
from .grid.tiling import tiling_of
from .holes import fill_holes
from .layout import Layout, groups_of, side_by_side
from .packing import pack_loose
from .searching import Assumptions, Draft

MAX_SECONDS = 1e7
_MOST_THREADS = 4  # More gain little, since joins are made one after another.
_MOST = 0.94  # This share of the pieces or of the seams counts as nearly all.
_TRUSTED = 0.25  # The grid search is trusted if this share of its seams are sure.
_MANY_LOOK_ALIKES = 150  # pieces in one doubtful group
_HULL_SLACK = 0.05  # as a share of its area
_NEARLY = 0.995  # With this share of the IoU that the fragments' area allows, nothing is left over.
_TIGHT = 0.9999  # A tiling with this IoU has no misfit worth sharing out.
_SAME_AREA = 1e-6  # Fragments whose area is the target's to within this share were cut from it.
_SECONDS_PER_POSE = 3e-4  # Making an answer cannot stop halfway, so time is set aside for it,
_SECONDS_PER_VERTEX = 5e-6  # and likewise for measuring its IoU.


def solve(
    puzzle: Puzzle,
    time_limit: float | None = None,
    *,
    evaluations: int | None = None,
    progress: Callable[[int], None] | None = None,
    matcher: Matcher | str | os.PathLike[str] | None = None,
    precision: float = 0.0,
    threads: int | None = None,
    together: Iterable[tuple[int, int]] = (),
    apart: Iterable[tuple[int, int]] = (),
    colour: str | os.PathLike[str] | None = None,
    matches: MatchFunction | None = None,
    least_confidence: float = 0.5,
    picture: str | os.PathLike[str] | None = None,
    stop: Event | None = None,
) -> Answer:
    """Put the fragments together, by their outlines and any faces. There need be no target.

    It returns when it is done, or with its best so far after `time_limit` seconds or on Ctrl-C.
    The default is 10, but with no target or over 100 fragments, 60 for each 1,000 or part.
    With a target, a fragment's pose is `None` if it is surplus, or if time ran out first. A budget
    of `evaluations` replaces the clock, so that the answer depends neither on the machine's speed
    nor on `threads`, which by default are its cores, up to 4. The clock stands still while kernels
    are compiled. `progress` is called now and then with the size of the largest group so far.
    Another thread may set `stop`, which ends the time at once.

    `matcher` is a `Matcher`, or a file from `shape-assembly train matcher`, to use in place of the
    shipped one. `precision` says, in the puzzle's units, that closer fits than this prove nothing.
    Give it if the coordinates were snapped to a coarse grid. `colour` is a file from
    `shape-assembly train colour`, to read the faces with.

    `matches` is a function in place of `matches`. Fragments are then joined only by its candidates,
    which the free-form search aligns and judges. Tiles, and an exact fit in a target, need no
    `matcher`, so a given one draws a warning there.

    With no target, the free-form search leaves two groups apart unless a seam between them has
    `least_confidence`. At 0 it guesses every join that it can.

    `together` and `apart` are a person's corrections: pairs of fragments, counted from 0, that do
    and do not lie side by side. If they contradict each other, it raises `Contradiction`. One that
    no fit allows is named in the answer's notes.
    `picture` is a file of the box's picture. It is further evidence, and turns the answer upright.
    """
    if not isinstance(puzzle, Puzzle):
        raise ValueError(f"solve takes one Puzzle, not a {type(puzzle).__name__}. Index it.")
    if time_limit is None:
        time_limit = default_time_limit(puzzle)
    check_positive("time_limit", time_limit, MAX_SECONDS)
    if evaluations is not None:
        check_count("evaluations", evaluations, 1)
    if precision != 0:
        check_positive("precision, unless 0,", precision)
    if least_confidence != 0:
        check_positive("least_confidence, unless 0,", least_confidence, 1)
    if isinstance(matcher, str | os.PathLike):
        matcher = load_matcher(matcher)
    elif not (matcher is None or callable(matcher)):
        raise ValueError(f"matcher must be a function or a file of weights, not {matcher!r}.")
    constraints = checked_constraints(puzzle, together, apart)
    network = None if colour is None else load_colour_model(colour)
    if threads is None:
        threads = min(os.cpu_count() or 1, _MOST_THREADS)
    to_answer = min(time_limit / 2, _SECONDS_PER_POSE * len(puzzle.fragments))
    budget = Budget(time_limit - to_answer, evaluations, check_count("threads", threads, 1))
    budget.stop = stop or budget.stop
    assumptions = Assumptions(matcher, network, precision, constraints, matches, least_confidence)
    if picture is not None:
        from .locating import solving  # OpenCV is slow to import.

        laid = solving.lay_by_picture(puzzle, picture, budget, reserve=time_limit / 3)
        if solving.needs_no_search(laid, constraints):
            return laid
        assumptions = replace(assumptions, neighbours=[seam.fragments for seam in laid.seams])
    attempt = _Attempt(puzzle, assumptions, budget, progress)
    try:
        # The search has threads of its own, and a product's rounding could depend on BLAS's.
        with (
            safe_interrupts(),
            plain_interrupts(),
            budget.excusing_compilation(),
            threadpool_limits(1, "blas"),
        ):
            answer = note_face_down(fill_holes(attempt.run(), constraints), budget)
    except OutOfTime:
        answer = replace(attempt.best_so_far(), out_of_time=True)
    except KeyboardInterrupt:
        answer = replace(attempt.best_so_far(), interrupted=True)
    if matcher and not attempt.tried_freeform:
        warnings.warn("The matcher was not used: this puzzle's search needs none.", stacklevel=2)
    answer = answer if picture is None else solving.combine_answers(answer, laid, constraints)
    return note_unmet(answer, constraints)


class _Attempt:
    """The searches of one puzzle. `run` may be stopped anywhere, and `best_so_far` then answers."""

    def __init__(
        self,
        puzzle: Puzzle,
        assumptions: Assumptions,
        budget: Budget,
        progress: Callable[[int], None] | None,
    ) -> None:
        self._puzzle, self._assumptions = puzzle, assumptions
        self._budget, self._progress = budget, progress
        self._exact = ToleranceSweep(puzzle, budget)
        self._draft: Draft | None = None  # of the search that is running
        self._on_grid: Answer | None = None  # while the free-form search tries to better it
        self._finished: Answer | None = None
        self.tried_freeform = False

    def run(self) -> Answer:
        """The exact search briefly, then a search by seams, then the exact one again if need be."""
        puzzle = self._puzzle
        grid = GridSearch(self._assumptions, self._budget, self._offer_draft)
        if not self._assumptions.matches and (tiling := tiling_of(puzzle)):
            return grid.assemble_tiles(tiling)
        if puzzle.target is None:
            return self._by_seams(grid)
        area = shapely.area(puzzle.fragments).sum() / puzzle.target.area
        may_be_exact = not (self._assumptions.precision or self._assumptions.matches)
        # The exact search is blind to faces, so it comes second where only they can decide.
        by_colour = puzzle.faces is not None and has_ambiguous_shapes(puzzle)
        brief = self._exact.try_briefly()
        if may_be_exact and not by_colour and any(map(self._offer_tiling, brief)):
            return self.best_so_far()
        joined = self._by_seams(grid)
        answer = self._offer(joined)
        if joined.grids and _is_whole(joined):
            is_loose = abs(area - 1) < _SAME_AREA and not joined.fills_target
            return self._offer(tighten(joined, self._budget)) if is_loose else joined
        if answer.iou < _NEARLY * min(1.0, area):
            answer = self._offer(pack_loose(joined, self._budget))
        may_be_exact &= abs(area - 1) < _SAME_AREA or (area > EXACT_IOU and answer.iou < _NEARLY)
        if may_be_exact and not answer.fills_target:
            any(map(self._offer_tiling, chain(brief, self._exact.go_on())))
        return self.best_so_far()

    def best_so_far(self) -> Answer:
        """The best finished answer, or else the unfinished one that has placed most."""
        if self._finished:
            return self._finished
        drafted = self._draft.answer() if self._draft else _unassembled(self._puzzle)
        drafted = _better(self._on_grid, drafted, self._assumptions.constraints)
        return max([drafted, *map(doubt_ambiguous_shapes, self._exact.deepest())], key=_placed_area)

    def _by_seams(self, grid: GridSearch) -> Answer:
        """The free-form search takes what is no grid, and what the grid search leaves in parts."""
        # A given matcher or matches are meant to be used, and the grid search has no use for them.
        is_given = self._assumptions.matcher or self._assumptions.matches
        on_grid = None if is_given else grid.assemble_jigsaw(self._puzzle)
        if on_grid and _is_whole(on_grid):
            return on_grid
        self._on_grid, self._draft, self.tried_freeform = on_grid, None, True
        freeform = assemble(self._puzzle, self._assumptions, self._budget, self._offer_draft)
        return _better(on_grid, freeform, self._assumptions.constraints)

    def _offer_draft(self, draft: Draft) -> Draft:
        if self._draft is None or draft.rank >= self._draft.rank:
            self._draft = draft
            if self._progress:
                self._progress(draft.largest_group)
        return self._draft

    def _offer(self, answer: Answer) -> Answer:
        """Keep a finished answer in a target if its IoU is the best so far, and return the best."""
        self._finished = self._finished or answer
        vertices = shapely.get_num_coordinates(self._puzzle.fragments).sum()
        self._budget.check(ahead=_SECONDS_PER_VERTEX * vertices)
        if answer.iou > self._finished.iou:
            self._finished = answer
        return self._finished

    def _offer_tiling(self, tiling: Answer) -> bool:
        """Whether the best now fills it. Under a loose tolerance, a tiling needs tightening."""
        if self._assumptions.constraints.unmet(seam.fragments for seam in tiling.seams):
            return False
        tiling = doubt_ambiguous_shapes(tiling)
        if self._offer(tiling).iou > _TIGHT:
            return True
        return self._offer(tighten(tiling, self._budget)).fills_target


def _is_whole(answer: Answer) -> bool:
    """Whether the grid search has left nothing that the free-form search could do better."""
    count, largest = len(answer.poses), len(answer.groups[0])
    if count <= _MANY_LOOK_ALIKES and any(each.get("built") for each in answer.puzzle.properties):
        return False  # A built part has no place on a grid.
    is_sure = 2 * len(_seams_from(SURE_CONFIDENCE, answer)) > len(answer.seams)
    boxes = [grid for grid in answer.grids if grid.is_closed and (is_sure or not grid.empty)]
    if sum(grid.rows * grid.columns - len(grid.empty) for grid in boxes) > _MOST * count:
        return True
    if any(grid.is_closed is None and grid.rows * grid.columns == count for grid in answer.grids):
        # Cut rectangles show no border, but pieces of other shapes would not fill their hull.
        hull = shapely.GeometryCollection(list(filter(None, answer.placed))).convex_hull
        return bool(abs(shapely.area(answer.puzzle.fragments).sum() / hull.area - 1) < _HULL_SLACK)
    if answer.puzzle.target is not None:
        return False
    # Among so many look-alikes, the free-form search would give a tangle and call it sure.
    return largest > (_MOST * count if is_sure else max(_MANY_LOOK_ALIKES, count / 2))


def _better(on_grid: Answer | None, freeform: Answer, constraints: Constraints) -> Answer:
    """The one with more likely seams, unless the grid's is fairly sure and is contradicted."""
    if on_grid is None:
        return freeform
    if SHAPES_REPEAT in freeform.notes and SHAPES_REPEAT not in on_grid.notes:
        on_grid = replace(on_grid, notes=(*on_grid.notes, SHAPES_REPEAT))
    sure = _seams_from(SURE_CONFIDENCE, on_grid)
    is_trusted = len(sure) > _TRUSTED * len(on_grid.seams)
    if is_trusted and len(sure & _seams_from(0, freeform)) < _MOST * len(sure):
        return on_grid
    # Against a grid that is mostly sure, only further sure seams count.
    is_settled = 2 * len(sure) > len(on_grid.seams)
    known, least = (_seams_from(0, on_grid), SURE_CONFIDENCE) if is_settled else (set(), 0.5)

    def rank(answer: Answer) -> tuple[int, int, bool]:
        seams = _seams_from(0, answer)
        return -len(constraints.unmet(seams)), len(_seams_from(least, answer) - known), bool(seams)

    return max([on_grid, freeform] if is_trusted else [freeform, on_grid], key=rank)


def _seams_from(confidence: float, answer: Answer) -> set[tuple[int, int]]:
    return {seam.fragments for seam in answer.seams if seam.confidence >= confidence}


def _unassembled(puzzle: Puzzle) -> Answer:
    count, no_pairs = len(puzzle.fragments), np.zeros((0, 2), np.int64)
    if puzzle.target is not None:
        return Answer(puzzle, [None] * count, groups=groups_of(no_pairs, count))
    return side_by_side(puzzle, Layout([Pose(0, 0)] * count, no_pairs, np.zeros(0)))


def _placed_area(answer: Answer) -> float:
    pairs = zip(answer.puzzle.fragments, answer.poses, strict=True)
    return sum(fragment.area for fragment, pose in pairs if pose)
