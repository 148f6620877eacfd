"""Drafting an assembly and fitting the cameras to it, in turns, and then the light."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import shapely

from shape_assembly_env import Answer, Puzzle
from shape_assembly_env.answer import SURE_CONFIDENCE
from shape_assembly_env.arrays import Array, Flags, Floats, Ints

from ...matcher.inference import Matcher
from ..budget import Budget
from ..seams.confidence import confidences, is_complete, pruned
from ..seams.groups import Groups
from ..seams.motions import moved_all
from ..seams.problem import scaling_of
from ..seams.search import SeamSearch
from . import tuning
from .fitting import fitted
from .guessing import guessed
from .light import evenly_lit
from .mates import Samples
from .notes import RELIT, note_on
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

    def gains_on(self, other: "_Draft", share: float) -> bool:
        return self.evidence > other.evidence + share * abs(other.evidence)

    @property
    def holds(self) -> Flags:
        """The seams that join two fragments, and fit."""
        seams = self.groups.seams
        return np.asarray((seams["second"] < self.groups.fragments) & (seams["evidence"] > 0))

    def layout(self, samples: Samples) -> tuple[Ints, Array]:
        """The pairs that hold, and the motions that lay each fragment about its centre."""
        # The seam search has each fragment about the middle of its box, and a unit of its own.
        bounds, seams = shapely.bounds(self.puzzle.fragments), self.groups.seams[self.holds]
        middles = (bounds[:, :2] + bounds[:, 2:]) @ (0.5, 0.5j)
        motions = self.groups.table.poses[: self.groups.fragments].copy()
        motions[:, 0] *= scaling_of(self.puzzle).unit
        motions[:, 0] = moved_all(motions, samples.photos.centres - middles) / samples.unit
        return np.column_stack([seams["first"], seams["second"]]), motions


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
        if not has_sheets or _is_flawless(groups):
            return self._search.finish()
        samples = Samples(Photos(self._puzzle), scaling_of(self._puzzle).unit)
        draft = self._settled(samples, groups, matcher, precision)
        answer = self._search.finish()
        draft = draft._replace(groups=self._search.best)
        if _may_be_ill_lit(draft, answer):
            search = self._search_of(_relit(draft, samples))
            search.draft(matcher, precision, draft.groups)
            relit = search.finish()
            if draft._replace(groups=search.best).gains_on(draft, tuning.LUCK):
                answer, self._notes = relit, (*self._notes, RELIT)
        return self._noted(answer)

    def answer(self) -> Answer:
        return self._noted(self._search.answer())

    def _settled(
        self, samples: Samples, first: Groups, matcher: Matcher, precision: float
    ) -> _Draft:
        photos = samples.photos
        best = _Draft(photos.upright(), self._puzzle, first)

        def adopt(cameras: Floats, least_gain: float) -> bool:
            """Draft under these cameras, and go on from there if that gains enough."""
            nonlocal best
            puzzle = photos.corrected(cameras)
            search = self._search_of(puzzle)
            draft = _Draft(cameras, puzzle, search.draft(matcher, precision, best.groups))
            # A draft that is complete by shape has read no colour, and so has less evidence.
            spares_colour = best.groups.outlines.has_colour and not draft.groups.outlines.has_colour
            if not (
                draft.gains_on(best, least_gain) or (spares_colour and is_complete(draft.groups))
            ):
                return False
            best, self._search, self._notes = draft, search, (note_on(photos, cameras),)
            return True

        is_poor = photos.means(pruned(first).main[: first.fragments]).min() < tuning.GOOD_DRAFT
        may_slant = first.noise.tolerance > tuning.TIGHT
        if is_poor and (guess := guessed(photos, may_slant)) is not None:
            adopt(guess, tuning.LUCK)
        for _ in range(tuning.MOST_ROUNDS):
            if not best.holds.any():
                break
            fit = fitted(samples, best.cameras, *best.layout(samples), self._budget)
            least = tuning.LEAST_CHANGE if best.cameras.any() else tuning.FIRST_CHANGE
            has_settled = fit.change < max(least, tuning.LEAST_SHARE * fit.scatter)
            if has_settled or not adopt(fit.cameras, -tuning.LUCK):
                break
        return best

    def _noted(self, answer: Answer) -> Answer:
        return replace(answer, notes=self._notes + answer.notes)


def _may_be_ill_lit(draft: _Draft, answer: Answer) -> bool:
    sure = sum(seam.confidence >= SURE_CONFIDENCE for seam in answer.seams)
    has_doubts = sure < tuning.WELL_LIT * len(answer.seams)
    return has_doubts and draft.groups.outlines.has_colour and bool(draft.holds.any())


def _is_flawless(groups: Groups) -> bool:
    """Whether its seams are sure, and so tight that no camera could change them enough."""
    return groups.noise.tolerance < tuning.FIRST_CHANGE and is_complete(groups)


def _relit(draft: _Draft, samples: Samples) -> Puzzle:
    pairs, motions = draft.layout(samples)
    mates, chances = samples.mates(draft.cameras, pairs, motions), confidences(draft.groups)
    return evenly_lit(draft.puzzle, samples, mates, motions, chances[draft.holds])
