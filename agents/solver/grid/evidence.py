"""The evidence for seams: what the placement goes by, and how sure it makes a board's seams."""

import numpy as np
import scipy

from shape_assembly_env.internal.arrays import Flags, Floats, Ints

from ..confidence import probabilities
from ..graphs import components
from .beliefs import SeamBeliefs
from .board import MateLists, Seams
from .icp import fit_sides
from .numbering import NONE, keys_of, next_side, pairs_of
from .sides import Sides

SEAM_COST = 3.5  # However bad a seam looks, it counts no more against a piece, in nats.
_FEWEST_PARTNERS = 30  # Among fewer, a likely seam would hardly stand out from a random one.
_LEAST_LISTED = 0.7  # evidence
_MOST_LOGIT = 12.0
_FLAW_COST = 1.5  # One flaw spoils several seams of a boundary, so each counts only this much.
_MISFIT_RATIO = 2.5  # A seam fits well within so many median misfits,
_LEAST_MISFIT = 1e-3  # and this share of a piece, by which resampled outlines differ.


def full_evidence(sides: Sides) -> float:
    """That of a certain seam. One that is no likelier than any other has `SEAM_COST`."""
    return float(np.log(max(sides.partners, _FEWEST_PARTNERS))) + SEAM_COST


def candidates_of(beliefs: SeamBeliefs, sides: Sides, forced: Ints, forbidden: Ints) -> MateLists:
    """Pairs of sides that are `forced` are listed whatever they score."""
    full = full_evidence(sides)
    values = np.logaddexp(np.array([beliefs.unary.clip(max=0), beliefs.with_loops]).T + full, 0)
    kept = (values.max(1) > _LEAST_LISTED) & ~np.isin(keys_of(beliefs.pairs), keys_of(forced))
    pairs = np.vstack([beliefs.pairs[kept], forced, forbidden])
    extras = np.repeat([[full, full], [-np.inf, -np.inf]], [len(forced), len(forbidden)], 0)
    values = np.tile(np.vstack([values[kept], extras]), (2, 1))
    owners, mates = pairs.T.ravel(), pairs.T[::-1].ravel()
    order = np.lexsort((-values.sum(1), owners))
    starts = np.searchsorted(owners[order], np.arange(len(sides.kinds) + 1))
    return MateLists(starts, mates[order], values[order, 0], values[order, 1])


def confidences(sides: Sides, beliefs: SeamBeliefs, candidates: MateLists, seams: Seams) -> Floats:
    """For each pair of mates: by its own and its loops' odds, and by what a swap would lose."""
    pairs, of_sides = pairs_of(seams.mates), np.zeros(len(seams.mates))
    pieces = sides.piece_of(pairs)
    unary, with_loops = beliefs.probabilities(pairs)
    of_sides[pairs] = with_loops[:, None]
    weakest = _weakest_of_loop(seams.mates, of_sides)[pairs[:, 0]]
    likelihoods = np.array([unary, with_loops, weakest])
    is_open = (seams.mates == NONE) & ~sides.borders
    columns = [
        *likelihoods,
        *bounded_logits(likelihoods),
        *np.arcsinh(np.sort(_swap_losses(sides, candidates, seams)[pieces]).T / 2),
        *np.sort(is_open.reshape(-1, 4).sum(1)[pairs // 4]).T,
        *np.sort(np.bincount(pieces.ravel())[pieces]).T,
        np.full(len(pairs), sides.borders.any()),
        np.full(len(pairs), np.log(sides.pieces)),
    ]
    return probabilities("grid", np.column_stack(columns), pieces, np.ones(len(pairs)))


def bounded_logits(shares: Floats) -> Floats:
    return np.asarray(scipy.special.logit(shares).clip(-_MOST_LOGIT, _MOST_LOGIT))


def sure_groups(sides: Sides, seams: Seams, links: Ints) -> Ints:
    """A label for each piece. Groups begin as closed loops, and join if that is probably right."""
    pairs = pairs_of(seams.mates)
    pieces, odds = sides.piece_of(pairs), seams.evidence[pairs[:, 0]] - SEAM_COST
    holds = np.zeros(len(seams.mates))
    holds[pairs] = ((odds > 0) & fit_well(sides, pairs))[:, None]
    in_loop = (holds * _weakest_of_loop(seams.mates, holds))[pairs[:, 0]] > 0
    labels = components(pieces[in_loop | (links[pairs[:, 0]] == pairs[:, 1])], sides.pieces)
    prior = full_evidence(sides) - SEAM_COST - np.log(2)
    while (parted := labels[pieces[:, 0]] != labels[pieces[:, 1]]).any():
        pieces, odds = pieces[parted], odds[parted]
        keys, boundary = np.unique(np.sort(labels[pieces]) @ (sides.pieces, 1), return_inverse=True)
        totals = np.bincount(boundary, odds.clip(-_FLAW_COST))
        if totals.max() < prior:
            break
        kept, merged = divmod(keys[totals.argmax()], sides.pieces)
        labels[labels == merged] = kept
    return labels


def fit_well(sides: Sides, pairs: Ints) -> Flags:
    """Whether each pair's outlines fit about as well as most of these do."""
    assert sides.curves is not None
    misfits = fit_sides(sides.curves, pairs).misfits
    return misfits < _MISFIT_RATIO * np.median(misfits if len(pairs) else [0]) + _LEAST_MISFIT


def _weakest_of_loop(mates: Ints, values: Floats) -> Floats:
    """For each side's seam, the least value of the other three in its better loop, or 0."""
    best = np.zeros(len(mates))
    for way in (1, -1):
        side, least = np.arange(len(mates)), np.where(mates == NONE, 0, np.inf)
        for _ in range(3):
            side = next_side(mates[side].clip(0), way)
            least = np.minimum(least, np.where(mates[side] == NONE, 0, values[side]))
        best = np.maximum(best, least)
    return best


def _swap_losses(sides: Sides, candidates: MateLists, seams: Seams) -> Floats:
    """For each piece, the least evidence that is lost by turning it or swapping it."""
    count, evidence = len(seams.mates), candidates.evidence.clip(0)
    table = scipy.sparse.csr_array((evidence, candidates.mates, candidates.starts), (count, count))
    joined = np.flatnonzero(seams.mates != NONE)
    offers = table[seams.mates[joined]].tocoo()
    side = joined[offers.row]
    # A way to fill a cell is named by the side that would replace the first of the piece there.
    own, ways = side // 4 * 4, next_side(offers.col.astype(int), -side)
    entries = offers.data[ways != own], (own[ways != own], ways[ways != own])
    sums = scipy.sparse.csr_array(entries, (count, count)).tocoo()
    cell, rival = sides.piece_of(np.array(sums.coords, int))
    order = np.argsort(-sums.data, kind="stable")
    best = order[np.unique((cell * count + rival)[order], return_index=True)[1]]
    cell, rival, gains = cell[best], rival[best], sums.data[best]
    by_pieces = scipy.sparse.csr_array((gains, (cell, rival)), (count, count))
    returns = by_pieces[rival, cell] if len(best) else 0
    held = np.bincount(sides.piece_of(np.arange(count)), seams.evidence)
    losses = held.astype(float)
    np.minimum.at(losses, cell, held[cell] - gains + (held[rival] - returns) * (cell != rival))
    return losses
