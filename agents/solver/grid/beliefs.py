"""How probable each candidate seam is, given that a side has one mate and four seams make a loop.

This is loopy belief propagation. A seam that is only a third choice, but closes two loops of likely
seams, comes out first. Loops also suggest seams that were on no shortlist.
"""

import math
from typing import NamedTuple

import numpy as np
import scipy

from shape_assembly_env.internal.arrays import Flags, Floats, Ints

from .icp import fit_sides
from .metric import Compatibility
from .numbering import NONE, distinct_pairs, keys_of, mirror_image, next_side, pairs_of

_SINKHORN_STEPS = 15
_ROUNDS = 10
_LEAST_FOLLOWED = 0.005  # Only seams with this probability are followed round a loop.
_LEAST_SUGGESTING = 0.01  # A loop with this probability makes its fourth seam a candidate.
# A seam that closes no loop fares as if it closed one this many times as likely as a random seam.
_OPEN_LOOP = 0.5
_LEAST_LOG_PROBABILITY = -12.0  # A candidate below this, with its loops and without, is dropped.
_ROUND_COST = 1e-3  # evaluations for each candidate in a round
_CONFIRMING_PROBABILITY = 0.8  # A seam is confirmed if it has this probability,
_CONFIRMING_LOOP = 0.3  # and closes a loop that has this one.
_FALLBACK_CANDIDATES = 32  # for each side
_FALLBACK_TEMPERATURE = 2.0  # The metric, learned on good outlines, is too sure of bad ones.
_WORST_LINK = 0.03  # Sides with a larger misfit, in sizes of a piece, cannot be linked.


class SeamBeliefs(NamedTuple):
    pairs: Ints  # (E, 2) sides, the lower first
    unary: Floats  # (E,) the log-probability of each by its own score,
    with_loops: Floats  # (E,) and once its loops count too
    best_loop: Floats  # (E,) the probability of the likelier loop that it closes

    def probabilities(self, pairs: Ints) -> Floats:
        """(2, P) of any distinct pairs: by their own scores, and with their loops."""
        _, given, own = np.intersect1d(keys_of(pairs), keys_of(self.pairs), True, True)
        found = np.zeros((2, len(pairs)))
        found[:, given] = np.exp([self.unary[own], self.with_loops[own]]).clip(max=1)
        return found

    @property
    def are_confirmed(self) -> Flags:
        is_likely = self.with_loops > math.log(_CONFIRMING_PROBABILITY)
        return is_likely & (self.best_loop > _CONFIRMING_LOOP)


def sinkhorn(pairs: Ints, scores: Floats, no_mate: Floats) -> Floats:
    """What to take off each side's scores, so that its probabilities add up to 1.

    A pair is as probable as no seam at all if its score is the sum of its two sides' `no_mate`.
    """
    first, second = pairs.T.copy()
    offsets = no_mate.copy()
    for end in (first, second):
        np.maximum.at(offsets, end, scores / 2)
    odds = np.exp(scores - offsets[first] - offsets[second])
    matrix = scipy.sparse.coo_array((odds, (first, second)), 2 * no_mate.shape)
    mirror = matrix.T
    unmatched = np.exp((no_mate - offsets).clip(-30))
    factors = np.ones(len(no_mate))
    for _ in range(_SINKHORN_STEPS):
        factors = np.sqrt(factors / (matrix @ factors + mirror @ factors + unmatched))
    return np.asarray(offsets - np.log(factors))


def propagate(
    compatibility: Compatibility, pairs: Ints, scores: Floats, no_mate: Floats
) -> SeamBeliefs:
    """The beliefs in these pairs, and in those that their loops suggest."""
    sides, budget = len(no_mate), compatibility.budget
    open_loop = _OPEN_LOOP / compatibility.sides.partners
    own_offsets = sinkhorn(pairs, scores, no_mate)
    # From the loop at either end of each seam, as log-odds.
    messages = np.zeros((2, len(pairs)))
    for done in range(_ROUNDS + 1):
        budget.spend(_ROUND_COST * len(pairs))
        totals = scores + messages.sum(0)
        first, second = pairs.T
        offsets = sinkhorn(pairs, totals, no_mate) if done else own_offsets
        unary = scores - own_offsets[first] - own_offsets[second]
        with_loops = totals - offsets[first] - offsets[second]
        kept = np.maximum(unary, with_loops) > _LEAST_LOG_PROBABILITY
        if done == _ROUNDS or not kept.any():
            break
        pairs, scores, messages = pairs[kept], scores[kept], messages[:, kept]
        loops = _loops(pairs, np.exp(with_loops[kept]), sides)
        entries = loops.tocoo()
        suggested = np.transpose(entries.coords)[entries.data > _LEAST_SUGGESTING]
        new = distinct_pairs(suggested.astype(int))
        is_known = np.isin(keys_of(new), keys_of(pairs), assume_unique=True)
        new = new[~is_known & (new[:, 0] != new[:, 1])]
        pairs, scores = np.vstack([pairs, new]), np.append(scores, compatibility.scores(new))
        closed = np.array([loops[*pairs.T], loops[*pairs.T[::-1]]])
        messages = (np.pad(messages, ((0, 0), (0, len(new)))) + np.log1p(closed / open_loop)) / 2
    best_loop = open_loop * np.expm1(messages.max(0))
    return SeamBeliefs(pairs[kept], unary[kept], with_loops[kept], best_loop[kept])


def fallback_beliefs(compatibility: Compatibility, queries: Ints, targets: Ints) -> SeamBeliefs:
    """Among a few sides that are all taken to have a mate, however badly they score."""
    pairs = compatibility.shortlist(queries, targets, _FALLBACK_CANDIDATES)
    scores = compatibility.scores(pairs) / _FALLBACK_TEMPERATURE
    pairs, scores = pairs[np.isfinite(scores)], scores[np.isfinite(scores)]
    no_mate = np.full(len(compatibility.sides.kinds), scores.min(initial=0) / 2)
    offsets = sinkhorn(pairs, scores, no_mate)
    logs = scores - offsets[pairs].sum(1)
    return SeamBeliefs(pairs, logs, logs, np.zeros(len(pairs)))


def linked_sides(compatibility: Compatibility, beliefs: SeamBeliefs) -> Ints:
    """(L, 2) for each two pieces that must join, the likeliest of their free sides that fit."""
    sides = compatibility.sides
    pairs = sides.between(compatibility.constraints.together)
    pairs = pairs[compatibility.allows(pairs)]
    if sides.curves is not None:
        pairs = pairs[fit_sides(sides.curves, pairs).misfits < _WORST_LINK]
    likeliest = np.lexsort([compatibility.scores(pairs), beliefs.probabilities(pairs)[1]])[::-1]
    mates, done = np.full(len(sides.kinds), NONE), set()
    for pair in pairs[likeliest]:
        if (pieces := tuple(sides.piece_of(pair))) not in done and (mates[pair] == NONE).all():
            done.add(pieces)
            mates[pair] = pair[::-1]
            if len(mates) > 4 * sides.pieces:
                mates[mirror_image(pair, sides.pieces)] = mirror_image(pair[::-1], sides.pieces)
    return pairs_of(mates)


def _loops(pairs: Ints, probabilities: Floats, sides: int) -> "scipy.sparse.csr_array":
    """At [a, b], the probability of three seams that lead from b round one corner, back to a."""
    followed = probabilities > _LEAST_FOLLOWED
    starts, ends = pairs[followed].T.ravel(), pairs[followed].T[::-1].ravel()
    steps = np.tile(probabilities[followed], 2), (starts, next_side(ends))
    one = scipy.sparse.csr_array(steps, (sides, sides))
    two = one @ one
    two.data[two.data < _LEAST_FOLLOWED / 10] = 0
    two.eliminate_zeros()
    return (two @ one)[next_side(np.arange(sides))].T.tocsr()
