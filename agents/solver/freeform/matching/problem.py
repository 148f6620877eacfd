"""A puzzle as the free-form search sees it: its likeliest noise, and the candidates under that."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache, cached_property, partial

import numpy as np
import shapely

from shape_assembly_env import Puzzle
from shape_assembly_env.internal.arrays import Array, Ints
from shape_assembly_env.matching import ranked_matches

from ....matcher.inference import shipped_matcher
from ...budget import Budget
from ...scaling import Scaling, scaling_of, turn_step
from ...searching import Assumptions
from ..geometry.noise import LEAST_STRAIGHT_WEIGHT, TOLERANCES, UNWORN, Noise
from ..geometry.outlines import Outlines, outlines_of
from ..geometry.rings import ALL_SECTORS, DETAIL, Ring
from ..scoring.contact import SELECTION_COST, Model, join_cost
from ..scoring.networks import NO_COLOURS, Descriptors, Embeddings, embed
from .candidates import as_proposals, score_proposals, shortlist
from .proposals import PROPOSAL, distinct, from_corners, from_runs, point_on_point

FEW_PROPOSALS = 12_000  # Fewer can be scored again and again, under each noise that may apply.
# From the first to the second share of all outline, straight edges turn from a rim into seams.
_STRAIGHT_SHARES = (0.3, 0.6)
_CANDIDATES = 4000  # Each sector keeps its share of about so many,
_CANDIDATES_EACH = (8, 40)  # within these bounds.
_GIVEN_ERROR = 0.05  # How far the pose of a caller's own match may be off.
LEAST_GAIN = 0.5  # A change in evidence of less than this is no news.
_PROBED_FRAGMENTS = 24  # The noise is measured on so many fragments,
_PROBED_SEAMS = 3  # by so many of the best seams
_POLYGON_PROBES = 24  # among so many of each one's likeliest proposals.
_CURVE_PROBES = 8  # The matcher ranks its proposals well, so curves need fewer.
_MOST_WELL_RANKED = 300  # Among more fragments, look-alikes outrank true mates, so all are probed.
_TOLERANCE_STEP = 0.75  # The factor by which hill climbing changes the tolerance.
_WEAR_GAP = 1.5  # Wear only takes away, so worn straight edges lie about so many tolerances apart.


@dataclass(frozen=True)
class Problem:
    scaling: Scaling
    assumptions: Assumptions
    budget: Budget
    outlines: Outlines
    rings: list[list[Ring]]  # of each body
    mean_gap: float | None  # as the area that the fragments lack implies, if there is a target
    embeddings: tuple[Embeddings, ...]  # each makes proposals; the first is the matcher's alone
    colours: Descriptors = NO_COLOURS

    @property
    def has_colour(self) -> bool:
        return self.colours is not NO_COLOURS

    @cached_property
    def straight_weight(self) -> float:
        samples, target = self.outlines.samples, self.outlines.target
        samples = samples[: self.outlines.bodies["first_sample"][target] if target >= 0 else None]
        share = np.average(samples["straight"], weights=samples["length"])
        return float(np.interp(share, _STRAIGHT_SHARES, (LEAST_STRAIGHT_WEIGHT, 1)))

    @cached_property
    def least_tolerance(self) -> float:
        """Curves have lost their finest detail, so only polygons can fit more closely than that."""
        finest = TOLERANCES[0] if self.outlines.samples["straight"].all() else DETAIL
        return max(finest, self.assumptions.precision / self.scaling.unit)

    @cached_property
    def proposals(self) -> Array:
        """For all of every outline. Among curves, the matcher finds nearly every seam."""
        by_corners = self.straight_weight > LEAST_STRAIGHT_WEIGHT or self.outlines.target >= 0
        return self.propose(np.zeros(len(self.outlines.bodies), np.int64), by_corners)

    @cached_property
    def noise(self) -> Noise:
        """As single seams show it."""
        return _likeliest_noise(self)

    def model(self, noise: Noise) -> Model:
        apart = np.array(sorted(self.assumptions.constraints.apart), np.int64).reshape(-1, 2)
        return Model(self.outlines, noise, self.embeddings[0], self.colours, apart)

    def propose(self, used: Ints, by_corners: bool = True) -> Array:
        """For the sectors that are not among each body's `used`."""
        found = [np.empty(0, PROPOSAL)]
        for mirror in (1, -1) if self.scaling.puzzle.flips else (1,):
            for each in self.embeddings:
                found += from_runs(
                    self.outlines, each, self.embeddings[0], used, mirror, self.budget
                )
            if by_corners:
                found += from_corners(self.outlines, used, mirror, self.budget)
        self.budget.check()
        proposals = np.concatenate(found)
        if self.assumptions.matches:  # Only the target's seams are still ours to propose.
            given, is_open = self._given, used != ALL_SECTORS
            given = given[is_open[given["first"]] & is_open[given["second"]]]
            proposals = np.append(proposals[proposals["second"] == self.outlines.target], given)
        return distinct(proposals, self.outlines, proposals["mismatch"])

    def candidates(self, proposals: Array, noise: Noise) -> Array:
        """The best for each sector, and the best for each must-link constraint."""
        model = self.model(noise)
        candidates = score_proposals(model, proposals, self.budget)
        if noise.tolerance < UNWORN:  # Then a true seam repeats more than its pose explains.
            candidates = candidates[candidates["evidence"] > join_cost(model) - SELECTION_COST]
        each = int(np.clip(_CANDIDATES // len(self.outlines.bodies), *_CANDIDATES_EACH))
        required = [score_proposals(model, own, self.budget)[:1] for own in self._must_links]
        return np.concatenate([shortlist(candidates, each), *required])

    @cached_property
    def _given(self) -> Array:
        """The caller's own matches, as proposals."""
        scaling, centres = self.scaling, self.scaling.centres
        if not (matches := ranked_matches(scaling.puzzle, self.assumptions.matches)):
            return np.empty(0, PROPOSAL)
        first, second, poses, confidences, _ = map(list, zip(*matches, strict=True))
        shifts, turns, mirrors = replace(scaling, centres=centres[second]).transforms(poses).T
        # Each takes the second's centre to a point in the first's frame.
        points = 0 * shifts, shifts - (centres[first] - scaling.origin) / scaling.unit
        pairs, mismatch = (np.array(second), np.array(first)), 1 - np.array(confidences)
        return point_on_point(self.outlines, pairs, points, turns, mirrors, mismatch, _GIVEN_ERROR)

    @cached_property
    def _must_links(self) -> list[Array]:
        """The proposals between each such pair, which rivals cannot crowd out."""
        bodies = np.arange(len(self.outlines.bodies))
        pairs = sorted(self.assumptions.constraints.together)
        return [self.propose(np.where(np.isin(bodies, pair), 0, ALL_SECTORS)) for pair in pairs]


def problem_of(
    puzzle: Puzzle, assumptions: Assumptions, budget: Budget, by_matcher: bool = True
) -> Problem:
    """By shape alone. `with_colour` gives one that reads the faces too."""
    scaling, fragments, target, mean_gap = scaling_of(puzzle), [], None, None
    for fragment in puzzle.fragments:
        budget.check()
        fragments.append(scaling.centred(fragment))
    if puzzle.target is not None:
        target = scaling.centred(puzzle.target)
        lack = max(0.0, target.area - shapely.area(fragments).sum())
        mean_gap = 2 * lack / shapely.length(fragments).sum()
    outlines, rings = outlines_of(fragments, target, turn_step(puzzle), budget)
    # The corners of polygons say exactly all that our matcher could tell.
    by_matcher &= bool(assumptions.matcher) or not all(
        ring.is_polygon for own in rings for ring in own
    )
    matcher = (assumptions.matcher or shipped_matcher()) if by_matcher else None
    embeddings = embed(outlines.points, matcher, puzzle.flips, budget)
    return Problem(scaling, assumptions, budget, outlines, rings, mean_gap, (embeddings,))


def _likeliest_noise(problem: Problem) -> Noise:
    """The noise under which the best seams of some fragments have the most evidence."""
    count, proposals = problem.outlines.fragments, problem.proposals
    probed = np.unique(np.linspace(0, count - 1, _PROBED_FRAGMENTS).astype(int))
    among_curves = _CURVE_PROBES * _PROBED_FRAGMENTS // len(probed)  # Few fragments get more each.
    each = among_curves if problem.straight_weight < 1 else _POLYGON_PROBES

    def rows_of(joins: Array, most: int | None) -> Array:
        firsts, seconds = joins["first"], joins["second"]
        return np.hstack([np.flatnonzero((firsts == b) | (seconds == b))[:most] for b in probed])

    def best_of(probes: Array, noise: Noise) -> Array:
        return shortlist(score_proposals(problem.model(noise), probes, problem.budget), 1)

    def gain(probes: Array, noise: Noise) -> float:
        best = best_of(probes, noise)
        gains = best["evidence"][rows_of(best, _PROBED_SEAMS)] - join_cost(problem.model(noise))
        return float(gains.clip(0).sum())

    probes = proposals[np.unique(rows_of(proposals, each if count <= _MOST_WELL_RANKED else None))]
    tolerances = [each for each in TOLERANCES[::-1] if each >= problem.least_tolerance]
    noises = [Noise(tolerance, 0.0, problem.straight_weight) for tolerance in tolerances]
    noise = max(noises, key=partial(gain, probes))
    if not noise.has_curves:
        gap = _WEAR_GAP * noise.tolerance * (noise.tolerance > UNWORN)
        return noise._replace(gap=gap if problem.mean_gap is None else min(gap, problem.mean_gap))
    objective = cache(partial(gain, as_proposals(best_of(probes, noise))))
    return hill_climb(noise, objective, problem.least_tolerance)


def hill_climb(noise: Noise, objective: Callable[[Noise], float], least_tolerance: float) -> Noise:
    """The noise that small steps in gap and tolerance lead to, while they raise the objective."""
    while True:
        tolerance, gap = noise[:2]
        near = [noise._replace(gap=gap + sign * tolerance / 2) for sign in (-1, 1)]
        tolerances = (tolerance * _TOLERANCE_STEP**sign for sign in (-1, 1))
        near += [noise._replace(tolerance=max(least_tolerance, each)) for each in tolerances]
        better = max(near, key=objective)
        if objective(better) <= objective(noise) + LEAST_GAIN:
            return noise
        noise = better
