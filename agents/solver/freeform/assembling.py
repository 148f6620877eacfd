"""The free-form search as `solve` calls it. Photos are corrected between its drafts."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache, partial

import numpy as np

from shape_assembly_env import Answer, Pose, Puzzle
from shape_assembly_env.answer import SURE_CONFIDENCE

from ..budget import Budget
from ..camera import correction as camera
from ..camera.correction import Correction
from ..searching import Assumptions, Draft, Report
from ..transforms import identities
from .answers import answer_of, layout_of
from .geometry.noise import Noise
from .matching.problem import problem_of
from .search.confidence import confidences, is_complete, pruned, right_seams
from .search.stages import LOOSE_TOLERANCE, first_assembly, refine
from .search.state import SearchState

_FIRM = 0.7  # The confidence of the seams that hold a firm group together.
_GOOD_SHARE = 0.4  # Cameras are not guessed if one firm group has this share of each photo.
_TIGHT = 0.005  # A slant that shows in the pieces' sizes would loosen the tolerance beyond this.
_LUCK = 0.05  # Drafts vary. A guess must gain this share of the evidence; a fit may lose as much.
_MOST_FITS = 6  # In case cameras and drafts never agree.
_WELL_LIT = 0.95  # The light is left as it is if this share of the seams are sure.
_POLISH = 0.25  # In true seams: the last draft wins a tie, since its poses are the most exact.


@dataclass(frozen=True)
class _Stage:
    """The drafts of the puzzle under one correction. Those of a later stage rank higher."""

    report: Report
    number: int = 0
    notes: tuple[str, ...] = ()

    def followed_by(self, correction: Correction) -> "_Stage":
        return _Stage(self.report, self.number + 1, correction.notes)

    def report_half_grown(self, state: SearchState) -> None:
        self._offer(pruned(state), -np.inf)

    def report_grown(self, state: SearchState) -> None:
        shown = pruned(state)
        self._offer(shown, shown.objective if shown.outlines.target >= 0 else right_seams(shown))

    def finish(self, state: SearchState) -> Answer:
        """In a target, the last state has placed most, whatever that cost its objective."""
        quality = np.inf if state.outlines.target >= 0 else right_seams(state) + _POLISH
        return self._offer(state, quality, is_final=True).answer()

    def _offer(self, state: SearchState, quality: float, is_final: bool = False) -> Draft:
        answer = cache(partial(answer_of, state, self.notes, is_final))
        constraints = state.problem.assumptions.constraints
        # An answer also has seams that are too loose for the search to count.
        unmet = len(constraints.unmet(dict(answer().seams))) if constraints.apart else state.unmet
        rank = self.number, state.problem.has_colour, quality > -np.inf, -unmet, quality
        size = np.bincount(state.groups.label[: state.outlines.fragments]).max()
        return self.report(Draft(rank, int(size), answer))


def assemble(puzzle: Puzzle, assumptions: Assumptions, budget: Budget, report: Report) -> Answer:
    stage, problem = _Stage(report), problem_of(puzzle, assumptions, budget)
    state = first_assembly(problem, stage.report_grown, stage.report_half_grown)
    # No camera could change seams enough that are sure and this tight.
    is_flawless = state.noise.tolerance < camera.LEAST_FIRST_CHANGE and is_complete(state)
    if is_flawless or (correction := camera.uncorrected(puzzle)) is None:
        return stage.finish(refine(state, stage.report_grown))
    for better in _better_cameras(correction, state):
        correction, state = better
        stage = stage.followed_by(correction)
        stage.report_grown(state)
    state = refine(state, stage.report_grown)
    if _may_be_ill_lit(state):
        correction = camera.even_light(correction, layout_of(state))
        relit = refine(_redraft(correction, state), _ignore)
        if _gains(relit, state, _LUCK):
            return stage.followed_by(correction).finish(relit)
    return stage.finish(state)


def tighten(answer: Answer, budget: Budget) -> Answer:
    """Another search's answer in a target, with the misfit shared out among its seams."""
    problem = problem_of(answer.puzzle, Assumptions(), budget, by_matcher=False)
    target, noise = problem.outlines.target, Noise(LOOSE_TOLERANCE, 0.0, problem.straight_weight)
    transforms = problem.scaling.transforms([pose or Pose(0, 0) for pose in answer.poses])
    labels = np.array([target if pose else body for body, pose in enumerate([*answer.poses, None])])
    state = SearchState(problem, noise, labels, np.vstack([transforms, identities(1)])).remeasured(
        noise
    )
    poses = zip(answer.poses, problem.scaling.poses(state.groups.poses[:target]), strict=True)
    return replace(answer, poses=[old and new for old, new in poses])


def _better_cameras(
    correction: Correction, state: SearchState
) -> Iterator[tuple[Correction, SearchState]]:
    """Fit the cameras and draft again in turns, while that changes them and gains enough."""
    (firm := state.copy()).cut(confidences(state) < _FIRM)
    if correction.photos.means(firm.main[: state.outlines.fragments]).min() < _GOOD_SHARE:
        guess = camera.guess_cameras(correction, may_slant=state.noise.tolerance > _TIGHT)
        if guess and _gains(new := _redraft(guess, state), state, _LUCK):
            correction, state = guess, new
            yield correction, state
    for _ in range(_MOST_FITS):
        fit = camera.fit_cameras(correction, layout_of(state), state.problem.budget)
        if not (fit.matters and _gains(new := _redraft(fit.correction, state), state, -_LUCK)):
            return
        correction, state = fit.correction, new
        yield correction, state


def _redraft(correction: Correction, old: SearchState) -> SearchState:
    problem = problem_of(correction.puzzle, old.problem.assumptions, old.problem.budget)
    return first_assembly(problem, _ignore, _ignore)


def _ignore(state: SearchState) -> None:
    """Nothing is reported of a correction until it is adopted."""


def _gains(new: SearchState, old: SearchState, share: float) -> bool:
    # A draft that is complete by shape has read no colour, and so has less evidence.
    spares_colour = old.problem.has_colour and not new.problem.has_colour and is_complete(new)
    return spares_colour or new.evidence > old.evidence + share * abs(old.evidence)


def _may_be_ill_lit(state: SearchState) -> bool:
    seams = answer_of(state).seams if state.problem.has_colour else ()
    return sum(seam.confidence >= SURE_CONFIDENCE for seam in seams) < _WELL_LIT * len(seams)
