"""Fragments joined into groups, and taken apart again."""

import copy
from collections.abc import Callable

import numpy as np
import scipy

from shape_assembly_env.arrays import Array, Flags, Floats, Ints

from ..budget import Budget
from . import tuning
from .candidates import CANDIDATE
from .estimation import join_cost
from .growth import Prices, make_joins, mark_around, options_of, queue_of
from .joining import SEAM, new_workspace, weigh_joins
from .loops import components
from .motions import chained_all, moved_all, still, undone_all
from .noise import Noise, are_worn_curves
from .outlines import Outlines
from .relaxation import measure_again, relax
from .table import refile, table_of

# Evaluations between two readings of the clock.
_AT_ONCE = 2


class Groups:
    """The state of the search. At first every body is a group of one."""

    def __init__(self, outlines: Outlines, noise: Noise, budget: Budget) -> None:
        self.outlines, self.noise, self._budget = outlines, noise, budget
        self.cost, count = join_cost(outlines, noise), len(outlines.bodies)
        self.fragments = count - (outlines.target >= 0)
        self.seams = np.zeros(0, SEAM)
        self._work = new_workspace(count)
        self._fit_cost = tuning.TILE_COST if outlines.tiles.pitch else tuning.FIT_COST
        self._relaxed_at = np.ones(count, np.int64)  # each group's size then
        radii = outlines.bodies["radius"][: self.fragments]
        self._reach = float(2 * radii.max() + max(0.0, noise.gap))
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
        return float(self.seams["evidence"].sum() + self.seams["told"].sum() + contact - costs)

    @property
    def candidates(self) -> Array:
        return self._options.candidates

    @property
    def loose(self) -> Flags:
        """The fragments that are not in the target. With no target, none is loose."""
        group, target = self.table.group, self.outlines.target
        return np.asarray((group[: self.fragments] != group[target]) & (target >= 0))

    @property
    def sizes(self) -> Ints:
        return self.table.sizes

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
        first, second = self.candidates["first"], self.candidates["second"]
        moves, places = self.moves(self.candidates), self.table.poses[first, 0]
        apart = np.abs(moved_all(moves, places) - places) + np.abs(moves[:, 1:] - 1).sum(1)
        differs = (self.table.group[first] != self.table.group[second]) | (apart > tuning.SAME_JOIN)
        # The target's symmetries are no rivals.
        return np.asarray(self.candidates[differs & (second != self.outlines.target)])

    def copy(self) -> "Groups":
        twin = copy.copy(self)
        twin.seams, twin._relaxed_at = self.seams.copy(), self._relaxed_at.copy()
        twin.table = copy.deepcopy(self.table)
        twin._options = self._options._replace(
            evidence=self._options.evidence.copy(), stale=self._options.stale.copy()
        )
        return twin

    def remeasured(self, noise: Noise) -> "Groups":
        """The same arrangement, measured and relaxed under other noise. It has no candidates."""
        other = Groups(self.outlines, noise, self._budget)
        group, poses = self.table.group, self.table.poses.copy()
        near = self._near_pairs(max(0.0, noise.gap))
        known = self.seams["first"] * len(group) + self.seams["second"]
        near = near[~np.isin(near @ (len(group), 1), known, assume_unique=True)]
        possible = np.zeros(len(near), SEAM)
        possible["first"], possible["second"] = near.T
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
        used = self.sectors_of(self.seams)
        self.table = table_of(group, poses, used, self._reach, self.outlines.target)

    def sectors_of(self, seams: Array) -> Ints:
        """For each body, the bits of those that these seams use."""
        used = np.zeros(len(self.outlines.bodies), np.int64)
        for end in ("first", "second"):
            np.bitwise_or.at(used, seams[end], seams[f"{end}_sectors"])
        return used

    def use(self, candidates: Array) -> None:
        """From now on, join by these candidates."""
        self._options = options_of(candidates, np.zeros(len(candidates), bool), len(self.sizes))
        # A candidate's own evidence knows nothing of neighbours, twins or corrections.
        changed = (self.sizes[self.table.group] > 1) | bool(len(self.outlines.repeated))
        changed[self.outlines.corrections["pair"].ravel()] = True
        self._options.stale[:] = self._concern(changed)

    def grow(
        self,
        handicaps: Floats | float = 0.0,
        *,
        least: float | None = None,
        main_only: bool = False,
        joined: Callable[["Groups"], object] | None = None,
    ) -> None:
        """Make the best join again and again, while any gains something.

        `handicaps` are taken off the candidates' gains. A join needs the `least` evidence, which by
        default is its cost, or none for entering the target. `main_only` lets only the main group
        grow. `joined` is told of the progress.
        """
        options, target = self._options, self.outlines.target
        usual = self.cost if least is None else least
        prices = Prices(
            np.full(len(self.candidates), handicaps),
            np.inf if main_only else usual,
            usual if target < 0 else min(usual, 0.0),
            int(self.main.argmax()) if target < 0 else target,
            self.cost,
        )
        self._weigh(np.flatnonzero(options.stale))
        queue = queue_of(self.table, options, prices, self.seams)
        state = self.outlines, self.noise, self.table, options, prices, queue, self._work
        while True:
            pause = make_joins(*state)
            self.seams = queue.seams[: pause.seams]
            if pause.loose:
                self._relax_loop(self.seams[-pause.loose :])
            if joined:
                joined(self)
            self._budget.spend(pause.fits * self._fit_cost)
            if pause.is_over:
                return

    def cut(self, seams: Flags) -> Array:
        """Cut these seams, and part the groups that only they held. Returns the seams lost."""
        count, whole, before = len(self.table.group), self.table, self.table.group
        holding = self.seams[~seams & (self.seams["length"] > 0)]
        group = components(holding, count)
        parted = group[self.seams["first"]] != group[self.seams["second"]]
        ends = np.concatenate([self.seams["first"][parted], self.seams["second"][parted]])
        lost, self.seams = self.seams[parted], self.seams[~parted]
        self.arrange(group, self.table.poses)
        self._relaxed_at = self.sizes.clip(1)
        changed = (self.sizes[group] <= tuning.SMALL_GROUP) & (
            np.bincount(before[ends], minlength=count)[before] > 0
        )
        mark_around(self.outlines, whole, ends, self._work.near, changed)
        self._options.stale[self._concern(changed)] = True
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
        refile(self.table, free)

    def _weigh(self, chosen: Ints) -> None:
        state, evidence = (self.outlines, self.noise, self.table), self._options.evidence

        def weigh(part: slice) -> None:
            work = new_workspace(len(self.table.group))  # Each thread needs its own.
            weigh_joins(*state, self.candidates, chosen[part], evidence, work)

        self._budget.in_parts(weigh, len(chosen), round(_AT_ONCE / self._fit_cost))
        self._options.stale[chosen] = False
        self._budget.spend(np.isfinite(evidence[chosen]).sum() * self._fit_cost)

    def _relax_loop(self, seams: Array) -> None:
        """After a join that made these seams. A large group is relaxed as a whole only at times."""
        group = self.table.group[seams["first"][0]]
        size = self.sizes[group]
        if size <= tuning.SMALL_GROUP or size > tuning.RELAX_GROWTH * self._relaxed_at[group]:
            self.relax(self.table.group == group)
            self._relaxed_at[group] = size
        else:
            ends = np.zeros(len(self.sizes), bool)
            ends[seams["first"]] = ends[seams["second"]] = True
            self.relax(ends, steps=1)

    def _concern(self, bodies: Flags) -> Flags:
        """Which candidates join one of these."""
        return np.asarray(bodies[self.candidates["first"]] | bodies[self.candidates["second"]])

    def _near_pairs(self, gap: float) -> Ints:
        """(K, 2) the bodies of one group that may lie within the gap of each other, in order."""
        group, places, target = self.table.group, self.table.poses[:, 0], self.outlines.target
        reach, radii = self._reach + 2 * gap, self.outlines.bodies["radius"] + gap
        # Each group lies on a plane of its own.
        points = np.column_stack([places.real, places.imag, 2 * reach * group])
        pairs = scipy.spatial.KDTree(points[: self.fragments]).query_pairs(
            reach, output_type="ndarray"
        )
        held = np.flatnonzero(~self.loose & (target >= 0))
        pairs = np.vstack([pairs, np.column_stack([held, np.full_like(held, target)])])
        pairs = pairs[np.abs(places[pairs] @ (1, -1)) < radii[pairs].sum(1)]
        return np.asarray(pairs[np.lexsort(pairs.T[::-1])])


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
