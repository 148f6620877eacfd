"""A puzzle as the seam search sees it, and the candidates that can be drawn from it."""

import numpy as np
import shapely

from shape_assembly_env import Puzzle
from shape_assembly_env.arrays import Array, Floats, Ints

from ...colour.inference import ColourModel
from ...matcher.inference import Matcher
from ..budget import Budget
from ..guillotine.chart import Cutting
from ..scaling import Scaling, turn_step
from . import tuning
from .balancing import balanced, believed
from .candidates import shortlisted, weighed
from .colouring import colour_vectors, readings_of, trusted_prints
from .corners import from_corners
from .corrections import NO_CORRECTIONS
from .dies import does_die_repeat
from .estimation import join_cost, straight_trust
from .noise import Noise
from .outlines import outlines_of
from .proposals import PROPOSAL, distinct
from .rings import ALL_SECTORS, SECTORS
from .runs import from_runs


def scaling_of(puzzle: Puzzle) -> Scaling:
    """The unit is the size of a typical fragment."""
    return Scaling(puzzle, float(np.sqrt(shapely.area(puzzle.fragments)).mean()))


class Problem:
    """The outlines are known no better than to `precision`, in the puzzle's units."""

    def __init__(
        self,
        scaling: Scaling,
        matcher: Matcher | None,
        precision: float,
        budget: Budget,
        corrections: Array = NO_CORRECTIONS,
    ) -> None:
        puzzle, fragments = scaling.puzzle, []
        for fragment in puzzle.fragments:
            budget.check()
            fragments.append(scaling.centred(fragment))
        target = None if puzzle.target is None else scaling.centred(puzzle.target)
        self.outlines, rings = outlines_of(
            fragments, target, turn_step(puzzle), puzzle.flips, matcher, budget
        )
        self.outlines = self.outlines._replace(corrections=corrections)
        self._scaling, self._rings, self._vectors = scaling, rings, [self.outlines.vectors]
        corners = [own[0].points[:-1] for own in rings]
        outline = None if target is None else corners.pop()[::-1]
        self.cutting = Cutting(corners, outline, self.outlines.step, puzzle.flips)
        self.flips, self.budget = puzzle.flips, budget
        self.trust, self.precision = straight_trust(self.outlines), precision / scaling.unit
        # Curves have lost their finest detail, so only polygons can fit more closely than that.
        is_straight = self.outlines.samples["straight"].all()
        finest = tuning.TOLERANCES[0] if is_straight else tuning.DETAIL
        self.least_tolerance = max(finest, self.precision)
        self.mean_gap: float | None = None  # as the area that the fragments lack implies
        if target is not None:
            lack = max(0.0, target.area - shapely.area(fragments).sum())
            self.mean_gap = 2 * lack / shapely.length(fragments).sum()
        self._told = [
            self._between(pair) for pair in corrections["pair"][corrections["evidence"] > 0]
        ]

    def take_colour(self, model: ColourModel, noise: Noise, candidates: Array) -> Noise | None:
        """Use the faces from now on, if they tell something about these candidates.

        Returns the noise to go on with, or None if they do not.
        """
        outlines, budget = self.outlines, self.budget
        readings = readings_of(outlines, self._rings, self._scaling, model, budget)
        if (prints := trusted_prints(outlines, readings, noise, candidates, budget)) is None:
            return None
        self.outlines = outlines._replace(prints=prints)
        if self.trust < 1 and does_die_repeat(outlines, noise, candidates, budget):
            samples, rates = outlines.samples.copy(), np.zeros((len(outlines.bodies), SECTORS))
            samples["say"] *= tuning.TWIN_MATCHER_SAY
            self.outlines = self.outlines._replace(samples=samples, repeated=rates)
            self.least_tolerance = max(self.least_tolerance, tuning.TWIN_TOLERANCE)
        if outlines.vectors.answering.size:
            self._vectors.append(outlines.vectors.beside(colour_vectors(prints)))
        return noise._replace(tolerance=max(noise.tolerance, self.least_tolerance))

    def balance(self, candidates: Array) -> Floats:
        """From now on, let seams count only by their lead over these twins.

        Returns by how much loops of likely seams would lower each candidate's evidence.
        """
        bodies = len(self.outlines.bodies)
        self.budget.spend(tuning.BALANCE_COST * len(candidates))
        among = candidates["second"] != self.outlines.target
        rates, before = balanced(candidates[among], bodies)
        self.outlines, handicaps = self.outlines._replace(repeated=rates), np.zeros(len(candidates))
        handicaps[among] = before - believed(candidates[among], bodies)
        return handicaps

    def proposals(self, used: Ints | None = None) -> Array:
        """For all of every outline, or for the sectors that are not among each body's `used`."""
        outlines, found = self.outlines, [np.empty(0, PROPOSAL)]
        # Among curves, the matcher finds nearly every seam, and corners are left for the rest.
        by_corners = used is not None or self.trust > tuning.LEAST_STRAIGHT_TRUST
        used = np.zeros(len(outlines.bodies), np.int64) if used is None else used
        for side in (1, -1) if self.flips else (1,):
            for vectors in self._vectors:
                found += from_runs(outlines, vectors, used, side, self.budget)
            if by_corners or outlines.target >= 0:
                found += from_corners(outlines, used, side, self.budget)
        self.budget.check()
        return distinct(np.concatenate(found), outlines)

    def candidates(self, proposals: Array, noise: Noise) -> Array:
        """The proposals, settled and weighed, that are among the best for their stretches."""
        outlines = self.outlines
        candidates = weighed(outlines, noise, proposals, self.budget)
        if noise.tolerance < tuning.EXACT:  # Then a true seam repeats more than its pose explains.
            least = join_cost(outlines, noise) - tuning.CHOICE_COST
            candidates = candidates[candidates["evidence"] > least]
        each = np.clip(tuning.CANDIDATES // len(outlines.bodies), *tuning.CANDIDATES_EACH)
        told = [weighed(outlines, noise, own, self.budget)[:1] for own in self._told]
        return np.concatenate([shortlisted(outlines, candidates, int(each)), *told])

    def _between(self, pair: Ints) -> Array:
        used = np.full(len(self.outlines.bodies), ALL_SECTORS)
        used[pair] = 0
        return self.proposals(used)
