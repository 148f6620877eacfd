"""Drafting an assembly and fitting the cameras to it, in turns, until they settle."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import shapely

from shape_assembly_env import Answer, Puzzle
from shape_assembly_env.arrays import Floats

from ...matcher.inference import Matcher
from ..budget import Budget
from ..seams.confidence import is_complete, pruned
from ..seams.groups import Groups
from ..seams.motions import moved_all
from ..seams.problem import scaling_of
from ..seams.search import SeamSearch
from . import tuning
from .fitting import Fit, fitted
from .guessing import guessed
from .mates import Samples
from .notes import note_on
from .photos import Photos


class _Draft(NamedTuple):
    cameras: Floats
    puzzle: Puzzle  # as they correct it
    groups: Groups

    @property
    def evidence(self) -> float:
        """Unlike the groups' worth, it means the same under any noise."""
        joins = len(self.groups.table.group) - self.groups.count
        seams = self.groups.seams
        return float(seams["evidence"].sum() + seams["repeated"].sum() - self.groups.cost * joins)


class CameraSearch:
    """The seam search, on fragments that are corrected first if each names its "sheet".

    `run` may be stopped at any point, and `answer` then gives the best so far.
    """

    def __init__(
        self, puzzle: Puzzle, search_of: Callable[[Puzzle], SeamSearch], budget: Budget
    ) -> None:
        self._puzzle, self._search_of, self._budget = puzzle, search_of, budget
        self._search, self._notes = search_of(puzzle), tuple[str, ...]()
        self.tightened = self._search.tightened

    def run(self, matcher: Matcher, precision: float) -> Answer:
        groups = self._search.draft(matcher, precision)
        has_sheets = all("sheet" in properties for properties in self._puzzle.properties[1:])
        if has_sheets and not _is_flawless(groups):
            self._settle(Photos(self._puzzle), groups, matcher, precision)
        return self._noted(self._search.finish())

    def answer(self) -> Answer:
        return self._noted(self._search.answer())

    def _settle(self, photos: Photos, first: Groups, matcher: Matcher, precision: float) -> None:
        best = _Draft(photos.upright(), self._puzzle, first)

        def adopt(cameras: Floats, least_gain: float) -> bool:
            """Draft under these cameras, and go on from there if that gains enough."""
            nonlocal best
            puzzle = photos.corrected(cameras)
            search = self._search_of(puzzle)
            draft = _Draft(cameras, puzzle, search.draft(matcher, precision))
            gains = draft.evidence > best.evidence + least_gain * abs(best.evidence)
            # A draft that is complete by shape has read no colour, and so has less evidence.
            spares_colour = _has_colour(best) and not _has_colour(draft)
            if not (gains or (spares_colour and is_complete(draft.groups))):
                return False
            best, self._search, self._notes = draft, search, (note_on(photos, cameras),)
            return True

        is_poor = photos.means(pruned(first).main[: first.fragments]).min() < tuning.GOOD_DRAFT
        may_slant = first.noise.tolerance > tuning.TIGHT
        if is_poor and (guess := guessed(photos, may_slant)) is not None:
            adopt(guess, tuning.LUCK)
        samples = Samples(photos, scaling_of(self._puzzle).unit)
        for _ in range(tuning.MOST_ROUNDS):
            fit = _fitted_to(best, samples, self._budget)
            least = tuning.LEAST_CHANGE if best.cameras.any() else tuning.FIRST_CHANGE
            has_settled = fit.change < max(least, tuning.LEAST_SHARE * fit.scatter)
            if has_settled or not adopt(fit.cameras, -tuning.LUCK):
                break

    def _noted(self, answer: Answer) -> Answer:
        return replace(answer, notes=self._notes + answer.notes)


def _has_colour(draft: _Draft) -> bool:
    return len(draft.groups.outlines.prints.usual) > 0


def _is_flawless(groups: Groups) -> bool:
    """Whether its seams are sure, and so tight that no camera could change them enough."""
    return groups.noise.tolerance < tuning.FIRST_CHANGE and is_complete(groups)


def _fitted_to(draft: _Draft, samples: Samples, budget: Budget) -> Fit:
    count, seams = len(draft.puzzle.fragments), draft.groups.seams
    seams = seams[(seams["second"] < count) & (seams["evidence"] > 0)]
    if not len(seams):
        return Fit(draft.cameras, 0.0, 0.0)
    # The seam search has each fragment about the middle of its box, and a unit of its own.
    bounds = shapely.bounds(draft.puzzle.fragments)
    middles = (bounds[:, :2] + bounds[:, 2:]) @ (0.5, 0.5j)
    motions = draft.groups.table.poses[:count].copy()
    motions[:, 0] *= scaling_of(draft.puzzle).unit
    motions[:, 0] = moved_all(motions, samples.photos.centres - middles) / samples.unit
    pairs = np.column_stack([seams["first"], seams["second"]])
    return fitted(samples, draft.cameras, pairs, motions, budget)
