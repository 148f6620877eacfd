"""An assembly in progress: fragments joined into groups, and taken apart again."""

import copy
from collections.abc import Callable

import numpy as np
import scipy

from shape_assembly_env.internal.arrays import Array, Flags, Floats, Ints

from ...graphs import Strengths, components, strengths_of
from ...pose_graph import improve_poses
from ...transforms import apply_all, compose_all, identities, invert_all
from ..geometry.icp import add_seams
from ..geometry.noise import Noise
from ..matching.candidates import CANDIDATE
from ..matching.problem import LEAST_GAIN, Problem
from ..scoring.contact import CONTACT_COST, join_cost
from . import joins
from .joins import IMPOSSIBLE, SEAM, Groups, pairs_of, touching
from .staleness import SMALL_GROUP, around, outdated

# Straight edges fit in many loose ways, but a true assembly leaves little outline open. So each
# unit of its seams' length is worth this much evidence,
_CONTACT_BONUS = 1.5
_WORN_CONTACT_BONUS = 5.0  # and this much between worn curves.
_SAME_JOIN = 0.3  # Two joins are one if their shifts and rotations differ by less than this in all.
_TARGET_SHARE = 0.5  # Other joins come first, unless inset edges keep their exact directions.
_LOOSE_COST = 3.0  # For each fragment that is not in the target.
_REQUIRED_GAIN = 1e6  # Added to the joins that constraints require, so that they come first.
_LATER_REACH = 3.0  # After its first step, pose-graph optimisation reaches so many tolerances.
_OPTIMISED_GROWTH = 1.15  # A large group is optimised whole each time it grows by this factor.
_AT_ONCE = 100  # Joins that are scored between two readings of the clock.


class SearchState:
    """By default every body is a group of one. Each group has a frame of its own."""

    def __init__(
        self, problem: Problem, noise: Noise, labels: Ints | None = None, poses: Array | None = None
    ) -> None:
        self.problem, self.noise, self.outlines = problem, noise, problem.outlines
        self.model, self.bodies = problem.model(noise), len(problem.outlines.bodies)
        self.join_cost, self.seams = join_cost(self.model), np.zeros(0, SEAM)
        self._optimised_at = np.ones(self.bodies, np.int64)  # each group's size then
        labels = np.arange(self.bodies) if labels is None else labels
        self._arrange(labels, identities(self.bodies) if poses is None else poses)
        self.rated = np.zeros(0, CANDIDATE)  # With the join network's logits for their evidence.
        self.use(self.rated)

    @property
    def evidence(self) -> float:
        """That of all seams, less the cost of all joins. It means the same under any noise."""
        return float(self.seams["evidence"].sum() - self.join_cost * (self.bodies - self.count))

    @property
    def objective(self) -> float:
        """What the search maximises, among the states that meet the most constraints."""
        bonus = _CONTACT_BONUS * self.noise.straight_weight
        bonus = _WORN_CONTACT_BONUS if self.noise.has_worn_curves else bonus
        loose = 0 if self.outlines.target < 0 else np.count_nonzero(~self.main)
        return float(self.evidence + bonus * self.seams["length"].sum() - _LOOSE_COST * loose)

    @property
    def unmet(self) -> int:
        """How many constraints it breaks."""
        touching = pairs_of(self.seams)[self.seams["length"] > 0]
        return len(self.problem.assumptions.constraints.unmet(touching))

    @property
    def count(self) -> int:
        """Of the groups."""
        return int(np.count_nonzero(self.groups.sizes))

    @property
    def main(self) -> Flags:
        """The bodies of the target's group, or else of the largest."""
        labels, target = self.groups.label, self.outlines.target
        return np.asarray(labels == (labels[target] if target >= 0 else self.groups.sizes.argmax()))

    def beats(self, other: "SearchState", by: float = 0.0) -> bool:
        return (-self.unmet, self.objective) > (-other.unmet, other.objective + by)

    def strengths(self, weights: Floats | None = None) -> Strengths:
        """Of the graph of its seams, weighted by their evidence unless by these."""
        weights = self.seams["evidence"].copy() if weights is None else weights
        return strengths_of(pairs_of(self.seams), weights, self.bodies)

    def are_required(self, pairs: Array) -> Flags:
        """Which of these seams or candidates are those of must-link constraints."""
        together = self.problem.assumptions.constraints.together
        keys = [first * self.bodies + second for first, second in together]
        return np.isin(pairs["first"] * self.bodies + pairs["second"], keys)

    def agree(self, candidates: Array) -> Flags:
        """Which join two fragments as they lie."""
        first, second = candidates["first"], candidates["second"]
        poses, centres = self.groups.poses, self.groups.poses[first, 0]
        moves = compose_all(invert_all(poses[first]), candidates["transform"])
        moves = compose_all(moves, poses[second])
        apart = np.abs(apply_all(moves, centres) - centres) + np.abs(moves[:, 1:] - 1).sum(1)
        is_one_group = self.groups.label[first] == self.groups.label[second]
        return np.asarray(is_one_group & (apart <= _SAME_JOIN))

    def rivals(self) -> Array:
        """The candidates that do not agree. The target's symmetries are no rivals."""
        found = self.candidates
        return np.asarray(found[~self.agree(found) & (found["second"] != self.outlines.target)])

    def copy(self) -> "SearchState":
        other = copy.copy(self)
        other.seams, other._optimised_at = self.seams.copy(), self._optimised_at.copy()
        other.scores, other.stale = self.scores.copy(), self.stale.copy()
        other.groups = copy.deepcopy(self.groups)
        return other

    def remeasured(self, noise: Noise) -> "SearchState":
        """The same arrangement, scored and optimised under other noise. It has no candidates."""
        labels, poses, keys = self.groups.label, self.groups.poses.copy(), (self.bodies, 1)
        near, other = self._near_pairs(max(0.0, noise.gap)), SearchState(self.problem, noise)
        near = near[~np.isin(near @ keys, pairs_of(self.seams) @ keys, assume_unique=True)]
        possible = np.zeros(len(near), SEAM)
        possible["first"], possible["second"] = near.T
        seams = np.concatenate([self.seams, possible])
        joins.measure_seams(other.model, poses, seams)
        other.seams = seams[(seams["length"] > 0) | (seams["evidence"] < 0)]
        other._arrange(labels, poses)
        other.optimise(np.ones(self.bodies, bool))
        other._arrange(labels, poses)  # Optimising changes the sectors that are used.
        other._optimised_at, other.rated = other.groups.sizes.clip(1), self.rated
        return other

    def use(self, candidates: Array) -> None:
        """From now on, join by these. Their own evidence knows nothing of any neighbours."""
        self.candidates = candidates
        self.scores = candidates["evidence"].copy()  # As `try_join` gives them, unless stale.
        self.stale = touching(candidates, self.groups.sizes[self.groups.label] > 1)

    def grow(
        self,
        penalties: Floats | float = 0.0,
        *,
        threshold: float | None = None,
        main_only: bool = False,
        on_join: Callable[[], object] = lambda: None,
    ) -> None:
        """Make the joins that constraints require, and then the best while any gains something.

        `penalties` are taken off the candidates' scores. A join must then reach the `threshold`,
        which by default is its cost, or 0 to enter the target. `on_join` is called after each.
        """
        threshold = self.join_cost if threshold is None else threshold
        to_main = threshold if self.outlines.target < 0 else min(threshold, 0.0)
        required, others = self.are_required(self.candidates), self.candidates["second"]
        priorities = np.where((others != self.outlines.target) | self.noise.inset, 1, _TARGET_SHARE)
        while True:
            self._score_stale()
            is_to_main = touching(self.candidates, self.main)
            thresholds = np.where(is_to_main, to_main, np.inf if main_only else threshold)
            gains = self.scores - penalties - np.where(required, -_REQUIRED_GAIN, thresholds)
            if gains.max(initial=0) <= 0:
                return
            if self._join(int((gains * priorities).argmax())):
                on_join()

    def cut(self, seams: Flags) -> Array:
        """Cut these seams, and part the groups that only they held. Returns the seams lost."""
        whole, pairs = self.groups, pairs_of(self.seams)
        labels = components(pairs[~seams & (self.seams["length"] > 0)], self.bodies)
        parted = labels[pairs[:, 0]] != labels[pairs[:, 1]]
        lost, self.seams, ends = self.seams[parted], self.seams[~parted], pairs[parted].ravel()
        self._arrange(labels, whole.poses)
        self._optimised_at = self.groups.sizes.clip(1)
        was_cut = np.bincount(whole.label[ends], minlength=self.bodies)[whole.label] > 0
        changed = was_cut & (self.groups.sizes[labels] <= SMALL_GROUP)
        self.stale |= touching(self.candidates, changed | around(self.outlines, whole, ends))
        return np.asarray(lost)

    def optimise(self, bodies: Flags, steps: int = 2) -> None:
        """Let these bodies move against all their seams, and score those again."""
        own, poses, noise = touching(self.seams, bodies), self.groups.poses, self.noise
        seams, free = self.seams[own], np.flatnonzero(bodies[: self.outlines.fragments])
        for step in range(steps if len(free) else 0):
            self.problem.budget.spend(len(seams) * CONTACT_COST)
            reach = noise.tolerance * (_LATER_REACH if step else joins.JOIN_REACH)
            pairs, equations = pairs_of(seams), np.zeros((len(seams), 3, 4))
            add_seams(self.outlines, noise, poses, pairs, reach, equations)
            improve_poses(poses, pairs, equations, free, self.outlines.turn_step == 0)
        joins.measure_seams(self.model, poses, seams)
        self.seams[own] = seams

    def _arrange(self, labels: Ints, poses: Array) -> None:
        used = np.zeros(self.bodies, np.int64)
        for end in ("first", "second"):
            np.bitwise_or.at(used, self.seams[end], self.seams[f"{end}_sectors"])
        sizes = np.bincount(labels, minlength=self.bodies)
        self.groups = Groups(labels, poses, used, sizes, self.outlines.target)

    def _score_stale(self) -> None:
        chosen, budget = np.flatnonzero(self.stale), self.problem.budget

        def score(part: slice) -> None:
            own, work = chosen[part], joins.new_workspace(self.bodies)  # One for each thread.
            joins.score_joins(self.model, self.groups, self.candidates, own, self.scores, work)

        budget.in_parts(score, len(chosen), _AT_ONCE)
        self.stale[chosen] = False
        budget.spend(np.isfinite(self.scores[chosen]).sum() * CONTACT_COST)

    def _join(self, index: int) -> bool:
        """Join by a candidate, unless something far away has lowered its score since."""
        candidate, expected = self.candidates[index], self.scores[index]
        work, (labels, poses) = joins.new_workspace(self.bodies), self.groups[:2]
        self.scores[index], moving, move, made = joins.try_join(
            self.model, self.groups, candidate, work
        )
        if self.scores[index] <= expected - LEAST_GAIN:
            return False
        seams, moved = work.seams[:made], np.flatnonzero(labels == moving)
        fixed = labels[candidate["first"]] + labels[candidate["second"]] - moving
        poses[moved] = compose_all(poses[moved], np.array([move]))
        self.seams = np.concatenate([self.seams, seams], dtype=SEAM)
        self._arrange(np.where(labels == moving, fixed, labels), poses)
        changed = outdated(self.outlines, self.groups, self.candidates, moved, pairs_of(seams))
        self.stale |= changed & (self.scores > IMPOSSIBLE)
        if made > 1:  # It closed a loop.
            size = self.groups.sizes[fixed]
            if size <= SMALL_GROUP or size > _OPTIMISED_GROWTH * self._optimised_at[fixed]:
                self.optimise(self.groups.label == fixed)
                self._optimised_at[fixed] = size
            else:
                self.optimise(np.isin(np.arange(self.bodies), pairs_of(seams)), steps=1)
        return True

    def _near_pairs(self, gap: float) -> Ints:
        """(K, 2) the bodies of one group that may lie within the gap of each other, in order."""
        centres, target = self.groups.poses[:, 0], self.outlines.target
        radii = self.outlines.bodies["radius"] + gap
        reach = 2 * radii[: self.outlines.fragments].max()
        # Each group lies on a plane of its own.
        points = np.column_stack([centres.real, centres.imag, 2 * reach * self.groups.label])
        tree = scipy.spatial.KDTree(points[: self.outlines.fragments])
        held = np.flatnonzero(self.main[: max(target, 0)])
        on_target = np.column_stack([held, np.full_like(held, target)])
        pairs = np.vstack([tree.query_pairs(reach, output_type="ndarray"), on_target])
        pairs = pairs[np.abs(centres[pairs] @ (1, -1)) < radii[pairs].sum(1)]
        return np.asarray(pairs[np.lexsort(pairs.T[::-1])])
