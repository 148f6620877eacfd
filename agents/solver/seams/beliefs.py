"""How likely each pair of tiles' sides is, given that each has one mate and four seams make a loop.

This is relaxation labelling. A seam that is only a third choice, but closes two loops of likely
seams, comes out first. Loops also suggest seams that colour alone did not.
"""

from collections.abc import Callable

import numpy as np
import scipy

from shape_assembly_env.arrays import Floats, Ints

from ..budget import Budget
from . import tuning
from .pairing import distinct_pairs, keys_of


def usual_scores(pairs: Ints, scores: Floats, alone: Floats) -> Floats:
    """What to take off each side's scores so that its chances add up to 1 (Sinkhorn).

    `alone` is each side's score for having no mate.
    """
    first, second, usual = pairs[:, 0].copy(), pairs[:, 1].copy(), alone.copy()
    for end in (first, second):
        np.maximum.at(usual, end, scores / 2)
    odds, factors = np.exp(scores - usual[first] - usual[second]), np.ones(len(alone))
    matrix = scipy.sparse.coo_array((odds, (first, second)), 2 * alone.shape).tocsr()
    matrix, unmatched = matrix + matrix.T, np.exp((alone - usual).clip(-30))
    for _ in range(tuning.BALANCINGS):
        factors = np.sqrt(factors / (matrix @ factors + unmatched))
    return np.asarray(usual - np.log(factors))


def believed(
    pairs: Ints, score: Callable[[Ints], Floats], alone: Floats, budget: Budget
) -> tuple[Ints, Floats]:
    """These pairs and those that their loops suggest, with the logarithms of their chances."""
    given, sides = len(pairs), len(alone)
    scores, supports = score(pairs), np.zeros(given)
    for done in range(tuning.BELIEF_ROUNDS + 1):
        budget.spend(tuning.BELIEF_COST * len(pairs))
        usual = usual_scores(pairs, scores + supports, alone)
        beliefs = scores + supports - usual[pairs[:, 0]] - usual[pairs[:, 1]]
        kept = (beliefs > tuning.LEAST_BELIEF) | (np.arange(len(pairs)) < given)
        pairs, scores, supports, beliefs = pairs[kept], scores[kept], supports[kept], beliefs[kept]
        if done == tuning.BELIEF_ROUNDS:
            break
        closings = _closings(pairs, np.exp(beliefs), sides)
        suggested = _suggested(closings, sides)
        suggested = suggested[~np.isin(keys_of(suggested), keys_of(pairs), assume_unique=True)]
        pairs, scores = np.vstack([pairs, suggested]), np.append(scores, score(suggested))
        supports = np.append(supports, np.full(len(suggested), supports.min()))
        own, other = pairs[:, 0], pairs[:, 1] + sides * pairs[:, 2]
        loops = [closings[_round(a, sides), b] for a, b in ((own, other), (other, own))]
        supports = (supports + np.log1p(np.array(loops) / tuning.OPEN_LOOP).sum(0)) / 2
    return pairs, beliefs


# In these matrices, the sides of mirrored tiles follow the plain ones.


def _closings(pairs: Ints, chances: Floats, sides: int) -> "scipy.sparse.csr_array":
    """The chance of getting from one side to another over three seams, round one corner."""
    likely = chances > tuning.LIKELY
    own, other, mirrored = pairs[likely].T
    ends = np.array([own, other + sides * mirrored])
    if mirrored.any():  # The same seams, with both tiles turned over.
        ends = np.hstack([ends, (ends + sides) % (2 * sides)])
    starts, stops = ends.ravel(), _round(ends[::-1].ravel(), sides)
    chances = np.resize(chances[likely], len(starts))
    one = scipy.sparse.csr_array((chances, (starts, stops)), (2 * sides, 2 * sides))
    two = one @ one
    two.data[two.data < tuning.LIKELY / 10] = 0
    two.eliminate_zeros()
    return (two @ one).sorted_indices()


def _suggested(closings: "scipy.sparse.csr_array", sides: int) -> Ints:
    found = closings.tocoo()
    start, stop = (each[found.data > tuning.SUGGESTING].astype(np.int64) for each in found.coords)
    before = _round(start, sides, -1)
    return distinct_pairs(
        np.column_stack([before % sides, stop % sides, before // sides ^ stop // sides])
    )


def _round(side: Ints, sides: int, steps: int = 1) -> Ints:
    """The next side of the same tile, counter-clockwise as it lies."""
    return side // 4 * 4 + (side + np.where(side < sides, steps, -steps)) % 4
