"""Fragments joined into groups, and taken apart again."""

import copy
from collections.abc import Callable

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from shape_assembly_env.arrays import Array, Flags, Floats, Ints

from ..budget import Budget
from . import tuning
from .candidates import CANDIDATE
from .estimation import join_cost
from .joining import (
    IMPOSSIBLE,
    SEAM,
    Table,
    best_join,
    move_group,
    new_workspace,
    try_join,
    weigh_joins,
)
from .motions import Motion, chained_all, moved_all, still, undone_all
from .noise import Noise, are_worn_curves
from .outlines import Outlines
from .relaxation import measure_again, relax

# Joins that are weighed between two readings of the clock.
_AT_ONCE = 100


class Groups:
    """The state of the search. At first every body is a group of one."""

    def __init__(self, outlines: Outlines, noise: Noise, budget: Budget) -> None:
        self.outlines, self.noise, self._budget = outlines, noise, budget
        self.cost, count = join_cost(outlines, noise), len(outlines.bodies)
        self.fragments = count - (outlines.target >= 0)
        self.seams = np.zeros(0, SEAM)
        self._work = new_workspace(count)
        self._relaxed_at = np.ones(count, np.int64)  # each group's size then
        self.arrange(np.arange(count), still(count))
        self.use(np.zeros(0, CANDIDATE))

    @property
    def worth(self) -> float:
        """The evidence of all seams, less the cost of all joins: what the search maximises."""
        joins = len(self.table.group) - self.count
        costs = self.cost * joins + tuning.LOOSE_COST * self.loose.sum()
        each = tuning.CONTACT_WORTH * self.noise.straight_trust
        each = tuning.WORN_CONTACT_WORTH if are_worn_curves(self.noise) else each
        contact = each * self.seams["length"].sum()
        return float(self.seams["evidence"].sum() + contact - costs)

    @property
    def loose(self) -> Flags:
        """The fragments that are not in the target. With no target, none is loose."""
        group, target = self.table.group, self.outlines.target
        return np.asarray((group[: self.fragments] != group[target]) & (target >= 0))

    @property
    def sizes(self) -> Ints:
        return np.diff(self.table.starts)

    @property
    def count(self) -> int:
        return int(np.count_nonzero(self.sizes))

    @property
    def main(self) -> Flags:
        """The bodies of the target's group, or else of the largest."""
        group, target = self.table.group, self.outlines.target
        return np.asarray(group == (group[target] if target >= 0 else self.sizes.argmax()))

    def moves(self, candidates: Array) -> Array:
        """The motions that would bring each one's first body's group to its second's."""
        first, second = (self.table.poses[candidates[end]] for end in ("first", "second"))
        return chained_all(chained_all(undone_all(first), candidates["motion"]), second)

    def rivals(self) -> Array:
        """The candidates that join two fragments otherwise than as they lie."""
        first, second = self._ends
        moves, places = self.moves(self.candidates), self.table.poses[first, 0]
        apart = np.abs(moved_all(moves, places) - places) + np.abs(moves[:, 1:] - 1).sum(1)
        differs = (self.table.group[first] != self.table.group[second]) | (apart > tuning.SAME_JOIN)
        # The target's symmetries are no rivals.
        return np.asarray(self.candidates[differs & (second != self.outlines.target)])

    def copy(self) -> "Groups":
        twin = copy.copy(self)
        twin.table = self.table._replace(poses=self.table.poses.copy())
        for name in ("seams", "_evidence", "_stale", "_relaxed_at"):
            setattr(twin, name, getattr(self, name).copy())
        return twin

    def remeasured(self, noise: Noise) -> "Groups":
        """The same arrangement, measured and relaxed under other noise. It has no candidates."""
        other = Groups(self.outlines, noise, self._budget)
        group, poses = self.table.group, self.table.poses.copy()
        radii = self.outlines.bodies["radius"] + max(0.0, noise.gap)
        near = np.abs(poses[:, None, 0] - poses[:, 0]) < radii[:, None] + radii
        unknown = np.triu(near & (group[:, None] == group), 1)
        unknown[self.seams["first"], self.seams["second"]] = False
        possible = np.zeros(unknown.sum(), SEAM)
        possible["first"], possible["second"] = np.nonzero(unknown)
        seams = np.concatenate([self.seams, possible])
        measure_again(self.outlines, noise, poses, seams)
        counts = (seams["length"] > 0) | (seams["evidence"] < 0)
        other.seams = seams[counts]
        other.arrange(group, poses)
        other.relax(np.ones(len(group), bool))
        other.arrange(group, poses)  # Relaxing changes the sectors that are used.
        other._relaxed_at = other.sizes.clip(1)
        return other

    def arrange(self, group: Ints, poses: Array) -> None:
        """Put each body in a group and a pose."""
        used = np.zeros(len(group), np.int64)
        for end in ("first", "second"):
            np.bitwise_or.at(used, self.seams[end], self.seams[f"{end}_sectors"])
        starts = np.append(0, np.bincount(group, minlength=len(group)).cumsum())
        self.table = Table(group, poses, used, group.argsort(kind="stable"), starts)

    def use(self, candidates: Array) -> None:
        """From now on, join by these candidates."""
        self.candidates = candidates
        self._ends = np.array([candidates["first"], candidates["second"]])
        order = self._ends.ravel().argsort(kind="stable")
        starts = np.searchsorted(self._ends.ravel()[order], np.arange(len(self.table.group) + 1))
        self._of_body = order % max(1, len(candidates)), starts
        self._evidence = candidates["evidence"].copy()
        self._stale = (self.sizes[self.table.group[self._ends]] > 1).any(0)

    def grow(
        self,
        handicaps: Floats | float = 0.0,
        *,
        weak: bool = False,
        main_only: bool = False,
        joined: Callable[["Groups"], object] | None = None,
    ) -> None:
        """Make the best join again and again, while any gains something.

        `handicaps` are taken off the candidates' gains. With `weak`, any evidence is gain enough,
        as it always is for entering the target. `main_only` lets only the main group grow. `joined`
        is told of each join.
        """
        while self._join_best(handicaps, weak, main_only):
            if joined:
                joined(self)

    def _join_best(self, handicaps: Floats | float, weak: bool, main_only: bool) -> bool:
        """Whether there was a join to make."""
        while True:
            self._weigh(np.flatnonzero(self._stale))
            gains = self._gains(handicaps, weak, main_only)
            shortlist = _strongest(gains)
            if not len(shortlist):
                return False
            index, lead = best_join(
                self.outlines, self.table, self.candidates, self._of_body, gains, shortlist
            )
            self._budget.spend(tuning.FIT_COST)
            evidence, moving, motion, count = try_join(
                self.outlines, self.noise, self.table, self.candidates[index], self._work
            )
            # Something far away may have changed it since it was weighed.
            as_expected = evidence > self._evidence[index] - tuning.LEAST_PROGRESS
            self._evidence[index] = evidence
            if as_expected:
                seams = self._work.seams[:count].copy()
                seams["join"] = 1 + self.seams["join"].max(initial=0)
                seams["lead"] = min(lead, evidence - self.cost)
                self._join(int(index), moving, motion, seams)
                return True

    def cut(self, seams: Flags) -> Array:
        """Cut these seams, and part the groups that only they held. Returns the seams lost."""
        count, before = len(self.table.group), self.table.group
        holding = self.seams[~seams & (self.seams["length"] > 0)]
        links = sparse.coo_array(
            (np.ones(len(holding)), (holding["first"], holding["second"])), (count, count)
        )
        group = connected_components(links, directed=False)[1].astype(np.int64)
        parted = group[self.seams["first"]] != group[self.seams["second"]]
        ends = np.concatenate([self.seams["first"][parted], self.seams["second"][parted]])
        lost, self.seams = self.seams[parted], self.seams[~parted]
        self.arrange(group, self.table.poses)
        self._relaxed_at = self.sizes.clip(1)
        in_small_part = (self.sizes[group] <= tuning.SMALL_GROUP) & np.isin(before, before[ends])
        changed = self._around(ends, before) | in_small_part
        self._stale |= changed[self._ends].any(0)
        return lost  # type: ignore[no-any-return]

    def relax(self, bodies: Flags, steps: int = 2) -> None:
        """Let these bodies move against all their seams, and measure those again."""
        own = bodies[self.seams["first"]] | bodies[self.seams["second"]]
        seams, free = self.seams[own], np.flatnonzero(bodies)
        free = free[free != self.outlines.target]
        for step in range(steps if len(free) else 0):
            self._budget.spend(len(seams) * tuning.FIT_COST)
            reach = self.noise.tolerance * (tuning.JOIN_REACH if step == 0 else tuning.RELAX_REACH)
            relax(self.outlines, self.noise, self.table.poses, seams, free, reach)
        measure_again(self.outlines, self.noise, self.table.poses, seams)
        self.seams[own] = seams

    def _weigh(self, chosen: Ints) -> None:
        state = self.outlines, self.noise, self.table, self.candidates

        def weigh(part: slice) -> None:
            work = new_workspace(len(self.table.group))  # Each thread needs its own.
            weigh_joins(*state, chosen[part], self._evidence, work)

        self._budget.in_parts(weigh, len(chosen), _AT_ONCE)
        self._stale[chosen] = False
        self._budget.spend(np.isfinite(self._evidence[chosen]).sum() * tuning.FIT_COST)

    def _gains(self, handicaps: Floats | float, weak: bool, main_only: bool) -> Floats:
        gains = self._evidence - handicaps - (0.0 if weak else self.cost)
        has_target = self.outlines.target >= 0
        if main_only or has_target:
            to_main = self.main[self._ends].any(0)
            if has_target and not weak:
                gains[to_main] += self.cost
            if main_only:
                gains[~to_main] = IMPOSSIBLE
        return np.asarray(gains)

    def _join(self, index: int, moving: int, motion: Motion, seams: Array) -> None:
        group = self.table.group
        fixed = int(group[self._ends[:, index]].sum() - moving)
        movers = group == moving
        move_group(self.table, moving, motion)
        self.seams = np.concatenate([self.seams, seams])
        self.arrange(np.where(movers, fixed, group), self.table.poses)
        members, size = self.table.group == fixed, self.sizes[fixed]
        ends = np.concatenate([seams["first"], seams["second"]])
        is_small = size <= tuning.SMALL_GROUP
        changed = members if is_small else movers | self._around(ends, self.table.group)
        closes_a_loop = len(seams) > 1
        if closes_a_loop and (is_small or size > tuning.RELAX_GROWTH * self._relaxed_at[fixed]):
            self.relax(members)
            self._relaxed_at[fixed] = size
        elif closes_a_loop:
            self.relax(np.isin(np.arange(len(members)), ends), steps=1)
        first_group, second_group = self.table.group[self._ends]
        self._evidence[first_group == second_group] = IMPOSSIBLE
        self._stale |= changed[self._ends].any(0) & (self._evidence > IMPOSSIBLE)

    def _around(self, bodies: Ints, group: Ints) -> Flags:
        """The fragments of the same group that one new neighbour could touch with one of these."""
        bodies = np.unique(bodies[bodies != self.outlines.target])
        centres, radii = self.table.poses[:, 0], self.outlines.bodies["radius"]
        near = np.abs(centres[bodies, None] - centres) < radii[bodies, None] + radii
        around = (near & (group[bodies, None] == group)).any(0)
        if self.outlines.target >= 0:
            around[self.outlines.target] = (group[bodies] == group[self.outlines.target]).any()
        return np.asarray(around)


def grown(
    outlines: Outlines,
    noise: Noise,
    candidates: Array,
    budget: Budget,
    joined: Callable[[Groups], object] | None = None,
) -> Groups:
    """From nothing, by the best joins first."""
    groups = Groups(outlines, noise, budget)
    groups.use(candidates)
    groups.grow(joined=joined)
    return groups


def _strongest(gains: Floats) -> Ints:
    """The shortlist of the candidates that gain something, strongest first."""
    gaining = np.flatnonzero(gains > 0)
    if len(gaining) > tuning.SHORTLIST:
        gaining = gaining[np.argpartition(-gains[gaining], tuning.SHORTLIST)[: tuning.SHORTLIST]]
    return gaining[np.argsort(-gains[gaining], kind="stable")]
