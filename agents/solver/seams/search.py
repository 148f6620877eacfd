"""The seam search from start to end."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache

import numpy as np
import shapely

from shape_assembly_env import Answer, Puzzle
from shape_assembly_env.arrays import Array

from ..budget import Budget
from ..scaling import Scaling, turn_step
from . import tuning
from .answers import answer_of
from .arcs import from_arcs
from .candidates import ranked, shortlisted, weighed
from .confidence import confidences, is_complete, pruned
from .contact import Noise
from .corners import from_corners
from .groups import Groups
from .motions import still
from .noise import (
    hill_climb,
    join_cost,
    least_tolerance,
    likeliest_noise,
    straight_trust,
    worn_noises,
)
from .outlines import outlines_of
from .proposals import PROPOSAL, distinct
from .repair import improvements


class SeamSearch:
    """`run` may be stopped at any point, and `answer` then gives the best so far."""

    def __init__(self, puzzle: Puzzle, budget: Budget, progress: Callable[[int], None]) -> None:
        self._puzzle, self._budget, self._progress = puzzle, budget, progress
        self._scaling = Scaling(puzzle, float(np.sqrt(shapely.area(puzzle.fragments)).mean()))
        self._rng = np.random.default_rng(0)
        self._best: Groups | None = None
        self._finished = False

    def run(self) -> None:
        self._prepare()
        proposals = self._proposals()
        groups = self._repaired(self._first_assembly(proposals))
        for _ in range(tuning.ROUNDS):
            if is_complete(groups):
                break
            groups = self._refitted(groups, proposals)
            before = groups.worth
            groups.grow()
            groups = self._repaired(groups)
            if groups.worth < before + tuning.LEAST_PROGRESS:
                break
        self._take_in_the_rest(groups)
        self._finished = True

    def answer(self) -> Answer:
        best = self._best
        if best is not None and self._puzzle.target is None:
            best = pruned(best)
        return answer_of(best, self._scaling, self._finished)

    def tightened(self, answer: Answer) -> Answer:
        """Another search's answer in a target, relaxed so that its seams share out their misfit."""
        self._prepare()
        motions = still(len(self._outlines.bodies))
        group = np.full(len(motions), self._outlines.target)
        for fragment, pose in enumerate(answer.poses):
            if pose is None:
                group[fragment] = fragment
            else:
                motions[fragment] = self._scaling.motion(fragment, pose)
        groups = Groups(self._outlines, Noise(tuning.FIRST_LOOSE, 0.0, self._trust), self._budget)
        groups.arrange(group, motions)
        groups = groups.remeasured(groups.noise)
        return replace(answer, poses=answer_of(groups, self._scaling, True).poses)

    def _prepare(self) -> None:
        puzzle, budget, fragments = self._puzzle, self._budget, []
        for fragment in puzzle.fragments:
            budget.check()
            fragments.append(self._scaling.centred(fragment))
        target = None if puzzle.target is None else self._scaling.centred(puzzle.target)
        self._outlines, self._rings = outlines_of(fragments, target, turn_step(puzzle), budget)
        self._trust = straight_trust(self._outlines)
        lack = 0.0 if target is None else target.area - shapely.area(fragments).sum()
        self._gap_from_area = 2 * lack / shapely.length(fragments).sum()

    def _first_assembly(self, proposals: Array) -> Groups:
        noise = likeliest_noise(self._outlines, proposals, self._trust, self._budget)
        if len(proposals) > tuning.DRAFT_PROPOSALS:  # Something to show, should time run out.
            self._grown(proposals[: int(tuning.DRAFT_SHARE * len(proposals))], noise)
        best = self._keep(self._grown(proposals, noise))
        fits_closely = noise.tolerance <= tuning.CLOSE and is_complete(best)
        if self._trust == 1 and len(proposals) < tuning.FEW_PROPOSALS and not fits_closely:
            for other in worn_noises(noise, self._gap_from_area):
                groups = self._grown(proposals, other)
                if groups.worth > best.worth:
                    best = self._keep(groups)
        return best

    def _grown(self, proposals: Array, noise: Noise) -> Groups:
        groups = Groups(self._outlines, noise, self._budget)
        groups.use(self._candidates(proposals, noise))
        groups.grow(joined=self._keep if self._best is None else None)
        return groups

    def _repaired(self, groups: Groups) -> Groups:
        self._keep(groups)
        for better in improvements(groups, self._rng, self._budget):
            groups = self._keep(better)
        return groups

    def _refitted(self, groups: Groups, proposals: Array) -> Groups:
        """The seams so far tell the noise better, and what is still free now has fewer rivals."""
        remeasured, least = cache(groups.remeasured), least_tolerance(self._outlines)
        refitted = remeasured(
            hill_climb(groups.noise, lambda noise: remeasured(noise).worth, least)
        )
        if len(proposals) < tuning.FEW_PROPOSALS:
            refitted.use(self._candidates(proposals, refitted.noise))
        else:
            fresh = self._candidates(self._proposals(refitted), refitted.noise)
            refitted.use(ranked(self._outlines, np.concatenate([fresh, groups.candidates])))
        return refitted

    def _take_in_the_rest(self, groups: Groups) -> None:
        """Join what is left by weak seams, and then under ever more noise, as damage calls for."""
        has_target = self._puzzle.target is not None
        if not has_target:
            groups.grow(weak=True)
            groups = self._keep(pruned(groups))
        tolerance = max(tuning.FIRST_LOOSE, tuning.LOOSENING * groups.noise.tolerance)
        while groups.count > 1 and tolerance < tuning.LOOSEST:
            looser = groups.remeasured(Noise(tolerance, groups.noise.gap, self._trust))
            looser.use(self._candidates(self._proposals(groups), looser.noise))
            looser.grow()
            if looser.count < groups.count:
                joined = looser.remeasured(groups.noise)
                joined.use(groups.candidates)
                if not has_target:  # With none, nothing says that the rest belongs here at all.
                    before = groups.table.group
                    is_new = before[joined.seams["first"]] != before[joined.seams["second"]]
                    joined.cut(is_new & (confidences(joined) < tuning.SURE))
                if joined.count < groups.count:
                    groups = self._keep(joined)
            tolerance *= tuning.LOOSENING

    def _proposals(self, groups: Groups | None = None) -> Array:
        """For all of every outline, or for what the groups leave free."""
        used = np.zeros(len(self._rings), np.int64) if groups is None else groups.table.used
        # Among curves, arcs find nearly every seam, and corners are left for those that remain.
        by_corners = groups is not None or self._trust > tuning.LEAST_STRAIGHT_TRUST
        found = [np.empty(0, PROPOSAL)]
        for side in (1, -1) if self._puzzle.flips else (1,):
            found += from_arcs(self._outlines, self._rings, used, side, self._budget)
            if by_corners or self._puzzle.target is not None:
                found += from_corners(self._outlines, used, side, self._budget)
        self._budget.check()
        return distinct(np.concatenate(found), self._outlines)

    def _candidates(self, proposals: Array, noise: Noise) -> Array:
        outlines = self._outlines
        candidates = weighed(outlines, noise, proposals, self._budget)
        if noise.tolerance < tuning.EXACT:  # Then a true seam repeats more than its pose explains.
            least = join_cost(outlines, noise) - tuning.CHOICE_COST
            candidates = candidates[candidates["evidence"] > least]
        each = np.clip(tuning.CANDIDATES // len(outlines.bodies), *tuning.CANDIDATES_EACH)
        return shortlisted(outlines, candidates, int(each))

    def _keep(self, groups: Groups) -> Groups:
        self._best = groups
        sizes = np.bincount(groups.table.group[: groups.fragments])
        self._progress(int(sizes[sizes > 1].sum()))
        return groups
