"""Learning the metric from the puzzle itself: its cutter, its camera, its light and its print.

Seams that close loops are nearly always right, even where first choices are not. So they train the
metric, which then finds more of them.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from shape_assembly_env.internal.arrays import Array, Flags, Floats, Ints

from .beliefs import SeamBeliefs, propagate
from .metric import Compatibility, Gaussian, Metric, spherical
from .numbering import distinct_pairs, keys_of
from .sides import Sides

_SHORTLIST = 24
_LIKELY = 1e-3  # A pair with this probability stays a candidate in the next round.
_MOST_ROUNDS = 8
_LEAST_GAIN = 0.02  # Learning ends when a round confirms no more than this share more seams.
_ENOUGH = 0.85  # Tiles get a second round only if less than this share of their sides have a mate.
_FEWEST_CONFIRMED = 4
_DEGREES_OF_FREEDOM = 5
_REWEIGHTINGS = 4
# The covariance is shrunk towards a sphere as if there were so many more seams for each dimension,
_PRIOR_SEAMS = 0.5
_LEAST_SHRINKAGE = 0.01  # and by this share however many there are.
_FEWEST_EXAMPLES = 30  # Fewer seams show only how large the differences are.
_LEAST_GAP_NOISE = 3e-4
_MOST_EXAMPLES = 600  # seams from which the weights are fitted
_WEIGHT_SPREAD = 1.0  # how far a weight is expected to lie from the one before
_NEWTON_STEPS = 8
# A side is as likely to have no mate as to have its candidate of this rank, counted from 0,
_NO_MATE_RANK = 4
# or one that scores as the worst confirmed seams do, if that is higher.
_TRUE_QUANTILE = 0.01
_TRUE_SLACK = 0.4  # Unconfirmed ones may be worse, by this share of their gap to the median,
_LEAST_SLACK = 4.0  # and by this much at least.
_BLANK = 0.5  # A blank side's colours vary by less than this, in levels of 255.


def learn(compatibility: Compatibility) -> Iterator[tuple[Compatibility, SeamBeliefs]]:
    """Each round's metric and beliefs. It ends when a round adds little."""
    sides, every = compatibility.sides, np.arange(len(compatibility.sides.kinds))
    pairs = compatibility.shortlist(every, every, _SHORTLIST)
    confirmed = np.empty((0, 2), int)
    for _ in range(_MOST_ROUNDS):
        scores = compatibility.scores(pairs)
        pairs, scores = pairs[np.isfinite(scores)], scores[np.isfinite(scores)]
        ranks = _ranks(pairs, scores)
        no_mate = _no_mate_scores(sides, pairs, scores, ranks, confirmed)
        beliefs = propagate(compatibility, pairs, scores, no_mate)
        yield compatibility, beliefs
        before, confirmed = len(confirmed), beliefs.pairs[beliefs.are_confirmed]
        if len(confirmed) < max(_FEWEST_CONFIRMED, (1 + _LEAST_GAIN) * before):
            return
        if sides.curves is None and (before or 2 * len(confirmed) > _ENOUGH * len(every)):
            return
        negatives = pairs[ranks.min(1) <= 2 * _NO_MATE_RANK]
        metric = _fit_metric(compatibility, confirmed, negatives)
        compatibility = replace(compatibility, metric=metric)
        unmated = np.setdiff1d(every, confirmed)
        fresh = [compatibility.shortlist(unmated, each, _SHORTLIST) for each in (every, unmated)]
        likely = beliefs.pairs[np.maximum(beliefs.unary, beliefs.with_loops) > np.log(_LIKELY)]
        pairs = distinct_pairs(np.vstack([negatives, likely, *fresh]))


def _ranks(pairs: Ints, scores: Floats) -> Ints:
    """(E, 2) of each pair among those of either of its sides."""
    ends = pairs.ravel()
    order = np.lexsort((-scores.repeat(2), ends))
    ranks = np.arange(len(ends)) - np.searchsorted(ends[order], ends[order])
    return np.reshape(ranks[order.argsort()], pairs.shape)


def _no_mate_scores(sides: Sides, pairs: Ints, scores: Floats, ranks: Ints, seams: Ints) -> Floats:
    """Half the score of a pair that is as likely as no mate, since a pair has two sides."""
    levels = np.full(len(sides.kinds), scores.max(initial=0))
    pair, end = np.nonzero(ranks <= _NO_MATE_RANK)
    np.minimum.at(levels, pairs[pair, end], scores[pair])
    if sides.curves is not None and len(seams):
        true = scores[np.isin(keys_of(pairs), keys_of(seams))]
        worst, median = np.quantile(true, [_TRUE_QUANTILE, 0.5])
        levels = levels.clip(worst - max(_LEAST_SLACK, _TRUE_SLACK * (median - worst)))
    elif sides.curves is None and sides.colours is not None:
        # Two blank sides agree perfectly, but so do the two margins of a page.
        is_blank = np.ptp(sides.colours.descriptors[:, :, 0, :3], axis=1).max(1) < _BLANK
        pair, end = np.nonzero(is_blank[pairs] & (ranks == 0))
        levels[pairs[pair, end]] = scores[pair] + 1
    return np.asarray(levels / 2)


def _fit_metric(compatibility: Compatibility, seams: Ints, negatives: Ints) -> Metric:
    sides, old = compatibility.sides, compatibility.metric
    noises = [*(feature.least_noise for feature in sides.features), _LEAST_GAP_NOISE]
    differences = compatibility.differences(seams)[1]
    if len(seams) < _FEWEST_EXAMPLES:
        return Metric(tuple(map(_rescale, old.gaussians, differences, noises)), old.weights)
    gaussians = tuple(map(_fit_gaussian, differences, noises))
    if sides.curves is None:
        # Among worn tiles too many loops are false, and the weights would learn to repeat them.
        return Metric(gaussians, old.weights)
    examples = seams[:: 1 + len(seams) // _MOST_EXAMPLES]
    pairs = distinct_pairs(np.vstack([examples, negatives[np.isin(negatives, examples).any(1)]]))
    terms = replace(compatibility, metric=Metric(gaussians, old.weights)).terms(pairs)
    is_true = np.isin(keys_of(pairs), keys_of(examples))
    return Metric(gaussians, _conditional_logit(pairs, terms, is_true, old.weights))


def _conditional_logit(pairs: Ints, terms: Floats, is_true: Flags, start: Floats) -> Floats:
    """The weights, none negative, under which each true seam's sides most surely choose it."""
    pair, end = np.nonzero(np.isin(pairs, pairs[is_true]))
    side = np.unique(pairs[pair, end], return_inverse=True)[1]
    truths = np.zeros((side.max() + 1, terms.shape[1]))
    truths[side[is_true[pair]]] = terms[pair[is_true[pair]]]
    margins, weights = terms[pair] - truths[side], start.copy()
    for _ in range(_NEWTON_STEPS):
        odds = np.exp((margins @ weights).clip(max=50))
        shares = margins * (odds / np.bincount(side, odds)[side])[:, None]
        means = np.array([np.bincount(side, each) for each in shares.T])
        gradient = means.sum(1) + (weights - start) / _WEIGHT_SPREAD**2
        hessian = shares.T @ margins - means @ means.T + np.eye(len(start)) / _WEIGHT_SPREAD**2
        step = np.linalg.solve(hessian, gradient)
        # Newton's method overshoots where nearly every choice is certain.
        weights = (weights - step / max(1.0, 2 * np.abs(step).max())).clip(0)
    return weights


def _rescale(sphere: Gaussian, differences: Array, least_noise: float) -> Gaussian:
    radius = np.median(np.linalg.norm(differences - sphere.mean, axis=1))
    return spherical(sphere.mean, max(float(radius), least_noise * len(sphere.mean) ** 0.5))


def _fit_gaussian(differences: Array, least_noise: float) -> Gaussian:
    """By iteratively reweighted least squares, so that a few wrong seams do no harm."""
    count, size = differences.shape
    shrinkage = _LEAST_SHRINKAGE + _PRIOR_SEAMS * size / (count + size)
    weights = np.ones(count)
    for _ in range(_REWEIGHTINGS):
        mean = weights @ differences / weights.sum()
        centred = differences - mean
        covariance = (centred.T * weights) @ centred / weights.sum()
        sphere = shrinkage * np.trace(covariance) / size + least_noise**2
        covariance = (1 - shrinkage) * covariance + sphere * np.eye(size)
        whitening = np.linalg.inv(np.linalg.cholesky(covariance)).T
        squares = np.square(centred @ whitening).sum(1)
        weights = (_DEGREES_OF_FREEDOM + size) / (_DEGREES_OF_FREEDOM + squares)
    whitening /= np.sqrt(max(np.median(squares), size / 4))
    return Gaussian(mean.astype(np.float32), whitening.astype(np.float32))
