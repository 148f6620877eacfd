"""The seam search from start to end."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache, partial

import numpy as np

from shape_assembly_env import Answer, Puzzle
from shape_assembly_env.answer import SURE_CONFIDENCE
from shape_assembly_env.arrays import Array

from ...colour.inference import ColourModel
from ...matcher.inference import Matcher
from ..ambiguity import has_ambiguous_shapes, with_ambiguous_shapes_doubted
from ..budget import Budget
from . import tuning
from .answers import answer_of
from .candidates import as_proposals, ranked, shortlisted
from .confidence import confidences, is_complete, pruned
from .estimation import hill_climb, likeliest_noise
from .groups import Groups
from .motions import still
from .noise import Noise
from .problem import Problem, scaling_of
from .repair import improvements, least_progress
from .sheets import with_turned_sheets_noted
from .starts import other_starts
from .twins import are_twinned


class SeamSearch:
    """`draft`, then `finish`. Either may be stopped, and `answer` then gives the best so far."""

    def __init__(
        self,
        puzzle: Puzzle,
        budget: Budget,
        progress: Callable[[int], None],
        colour: Callable[[], ColourModel],
        corrections: Array,
    ) -> None:
        self._colour, self._corrections = colour, corrections
        self._puzzle, self._budget, self._progress = puzzle, budget, progress
        self._scaling, self._rng = scaling_of(puzzle), np.random.Generator(np.random.PCG64(0))
        self._best: Groups | None = None
        self._reported_size = 0
        self._is_pruned = self._finished = False

    @property
    def best(self) -> Groups:
        """Once there is a draft."""
        return self._best or self._draft

    def draft(self, matcher: Matcher, precision: float, earlier: Groups | None = None) -> Groups:
        """A first assembly, with its wrong joins still in it. An `earlier` one may save time."""
        self._matcher, self._precision = matcher, precision
        self._problem = Problem(self._scaling, matcher, precision, self._budget, self._corrections)
        self._proposals = self._problem.proposals()
        self._draft = self._first_assembly(earlier)
        return self._draft

    def finish(self) -> Answer:
        matcher, precision, proposals = self._matcher, self._precision, self._proposals
        # Twins are repaired only with the fresh candidates of the first round.
        has_twins = self._draft.outlines.shapes_repeat
        groups = self._keep(self._draft) if has_twins else self._repaired(self._draft)
        for done in range(tuning.ROUNDS):
            # A wide gap shows only in closed loops, and a wrong one distorts every pose.
            if is_complete(groups) and (done or groups.noise.tolerance < tuning.COARSE):
                break
            groups = self._refitted(groups, proposals)
            before = groups.worth
            groups.grow()
            groups = self._repaired(groups)
            if groups.worth < before + least_progress(groups):
                break
        self._take_in_the_rest(groups)
        self._finished = True
        best_fits = partial(self._best_fits_with_flips, matcher, precision, groups.noise)
        return with_turned_sheets_noted(self.answer(), best_fits)

    def answer(self) -> Answer:
        groups = self._presentable()
        answer = answer_of(groups, self._scaling, self._finished)
        has_colour = groups is not None and groups.outlines.has_colour
        return answer if has_colour else with_ambiguous_shapes_doubted(answer)

    def tightened(self, answer: Answer) -> Answer:
        """Another search's answer in a target, relaxed so that its seams share out their misfit."""
        problem = Problem(self._scaling, None, 0.0, self._budget)
        motions = still(len(problem.outlines.bodies))
        group = np.full(len(motions), problem.outlines.target)
        for fragment, pose in enumerate(answer.poses):
            if pose is None:
                group[fragment] = fragment
            else:
                motions[fragment] = self._scaling.motion(fragment, pose)
        noise = Noise(tuning.FIRST_LOOSE, 0.0, problem.trust)
        groups = Groups(problem.outlines, noise, self._budget)
        groups.arrange(group, motions)
        return replace(answer, poses=answer_of(groups.remeasured(noise), self._scaling, True).poses)

    def _first_assembly(self, earlier: Groups | None) -> Groups:
        problem, proposals = self._problem, self._proposals
        if earlier and earlier.outlines.shapes_repeat:  # Then shape alone is not worth a try.
            # Twins are weighed against each other, and a wrong gap favours wrong ones.
            noise = self._refitted_noise(earlier).noise
            best = self._grown(
                self._with_colour(noise, problem.candidates(proposals, noise)) or noise
            )
        else:
            noise = likeliest_noise(
                problem.outlines, proposals, problem.trust, problem.least_tolerance, self._budget
            )
            best = self._grown(noise)
            if self._wants_colour(best) and (coloured := self._with_colour(noise, best.candidates)):
                best = self._grown(coloured)
        for groups in other_starts(problem, self._proposals, best):
            if groups.worth > best.worth:
                best = self._keep(groups)
        return best

    def _with_colour(self, noise: Noise, candidates: Array) -> Noise | None:
        """As `Problem.take_colour`. Colour then makes proposals too."""
        if with_colour := self._problem.take_colour(self._colour(), noise, candidates):
            self._proposals = self._problem.proposals()
        return with_colour

    def _grown(self, noise: Noise) -> Groups:
        problem = self._problem
        candidates = problem.candidates(self._proposals, noise)
        handicaps = problem.balance(candidates) if problem.outlines.shapes_repeat else None
        groups = Groups(problem.outlines, noise, self._budget)
        groups.use(candidates)
        if handicaps is not None:
            groups.grow(handicaps, joined=self._keep_growing)
        groups.grow(joined=self._keep_growing)
        return self._keep(groups)

    def _wants_colour(self, groups: Groups) -> bool:
        """Reading the faces takes time, and adds nothing where shape has settled every seam."""
        if self._puzzle.faces is None:
            return False
        is_settled = is_complete(groups) and not are_twinned(groups).any()
        return not is_settled or has_ambiguous_shapes(self._puzzle)

    def _repaired(self, groups: Groups) -> Groups:
        self._keep(groups)
        for better in improvements(groups, self._rng, self._budget):
            if better.count != groups.count:  # A report takes longer than a try.
                self._keep(better)
            groups = self._best = better
        return self._keep(groups)

    def _refitted(self, groups: Groups, proposals: Array) -> Groups:
        """The seams so far tell the noise better, and what is still free now has fewer rivals."""
        problem, refitted = self._problem, self._refitted_noise(groups)
        noise = refitted.noise
        if problem.outlines.shapes_repeat:
            # A twin may hold a place whose true piece, under other light, was not shortlisted.
            is_sure = confidences(refitted) >= SURE_CONFIDENCE
            fresh = problem.proposals(refitted.sectors_of(refitted.seams[is_sure]))
            known = problem.candidates(as_proposals(groups.candidates), noise)
            both = np.concatenate([known, problem.candidates(fresh, noise)])
            refitted.use(ranked(problem.outlines, both))
            return refitted
        if problem.trust < 1 or len(proposals) > tuning.FEW_PROPOSALS:
            fresh = problem.proposals(refitted.table.used)
            proposals = np.concatenate([as_proposals(groups.candidates), fresh])
        refitted.use(problem.candidates(proposals, noise))
        return refitted

    def _refitted_noise(self, groups: Groups) -> Groups:
        remeasured, least = cache(groups.remeasured), self._problem.least_tolerance
        if groups.outlines.shapes_repeat:
            least = max(least, tuning.TWIN_TOLERANCE)
        return remeasured(hill_climb(groups.noise, lambda each: remeasured(each).worth, least))

    def _take_in_the_rest(self, groups: Groups) -> None:
        """Join what is left by weak seams, and then under ever more noise, as damage calls for."""
        problem, has_target = self._problem, self._puzzle.target is not None
        if not has_target:
            groups.grow(least=0.0)
            groups = self._keep(pruned(groups))
            self._is_pruned = True
        tolerance = max(tuning.FIRST_LOOSE, tuning.LOOSENING * groups.noise.tolerance)
        proposals = cache(lambda held: problem.proposals(held.table.used))
        while groups.count > 1 and tolerance < tuning.LOOSEST:
            looser = groups.remeasured(Noise(tolerance, groups.noise.gap, problem.trust))
            looser.use(problem.candidates(proposals(groups), looser.noise))
            looser.grow()
            if looser.count < groups.count:
                joined = looser.remeasured(groups.noise)
                joined.use(groups.candidates)
                if not has_target:  # With none, nothing says that the rest belongs here at all.
                    before = groups.table.group
                    is_new = before[joined.seams["first"]] != before[joined.seams["second"]]
                    joined.cut(is_new & (confidences(joined) < SURE_CONFIDENCE))
                earned = abs(groups.worth - groups.seams["told"].sum())
                is_cheap = groups.worth - joined.worth < tuning.MOST_LOSS * earned
                if joined.count < groups.count and (has_target or is_cheap):
                    groups = self._keep(joined)
            tolerance *= tuning.LOOSENING

    def _best_fits_with_flips(self, matcher: Matcher, precision: float, noise: Noise) -> Array:
        scaling = replace(self._scaling, puzzle=replace(self._puzzle, flips=True))
        problem = Problem(scaling, matcher, precision, self._budget)
        return shortlisted(problem.outlines, problem.candidates(problem.proposals(), noise), 1)

    def _presentable(self) -> Groups | None:
        if self._best is None or self._puzzle.target is not None or self._is_pruned:
            return self._best
        return pruned(self._best)

    def _keep(self, groups: Groups) -> Groups:
        """Progress is the largest group of the answer that stopping now would give."""
        self._best = groups
        shown = self._presentable() or groups
        self._progress(int(np.bincount(shown.table.group[: shown.fragments]).max()))
        return groups

    def _keep_growing(self, groups: Groups) -> None:
        """After every join of the first growth. Reporting each would take longer than the joins."""
        self._best, size = groups, int(groups.sizes.max())
        if size > tuning.REPORT_GROWTH * self._reported_size:
            self._reported_size = size
            self._keep(groups)
