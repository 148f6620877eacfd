"""How well two sides go together, as a weighted sum of log-likelihoods.

The terms are each feature of the sides, the gaps that ICP leaves, and the colour network's score.
Features are cheap enough to compare among all sides, so they draw up the shortlist for the rest.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np

from shape_assembly_env.internal.arrays import Array, Flags, Floats, Ints
from shape_assembly_env.internal.compiling import kernel

from ..budget import Budget
from ..constraints import Constraints, Pair
from ..faces import point_score
from .icp import fit_sides
from .numbering import BORDER, PLAIN, distinct_pairs, keys_of, next_side
from .sides import Sides

# In squared distances of a typical true seam. Closer fits than this gain little more.
_CORE = 0.2
_FIRST_RADIUS = 0.15  # At first, true seams are taken to differ by this share of all sides' spread,
_FIRST_GAP = 0.04  # and to leave gaps of this norm.
_GAP_WEIGHT = 2.0
_SHORTLIST_POINTS = 100_000  # The shortlist compares the network's colours at so many in all,
_FEWEST_POINTS = 24  # or at so many of each side,
_SHORTLIST_NETWORK = 8.0  # with so many times its weight.
_FINALISTS = 8  # A first choice is the best of so many from a shortlist.
# A border runs on across a seam. It costs this much to break it, as a bad outline can hide one.
_BROKEN_BORDER_COST = 8.0
_PICTURE_BONUS = 6.0  # the log-odds that two pieces gain by lying side by side on the box's picture
_MOST_ASKEW = 0.15  # In radians, from a turn that the puzzle allows.

_COMPARED_AT_ONCE = 2**19
_SCORED_AT_ONCE = 2048
_COMPARISON_COST = 1e-5  # Evaluations for one pair in a shortlist,
_POINT_COST = 4e-5  # and for one point of a pair in ICP or in the network's score.


class Gaussian(NamedTuple):
    """How the two sides of a true seam differ. `log_density` gives it heavy tails."""

    mean: Array  # (D,) float32
    whitening: Array  # (D, D) float32, which gives a typical true seam a length of 1


def log_density(squared_distances: Array) -> Array:
    """Student's t, up to a factor and a constant. It overwrites its argument."""
    squared_distances += _CORE
    return np.negative(np.log(squared_distances, out=squared_distances), out=squared_distances)


def spherical(mean: Array, radius: float) -> Gaussian:
    return Gaussian(mean.astype(np.float32), (np.eye(len(mean)) / radius).astype(np.float32))


class Metric(NamedTuple):
    gaussians: tuple[Gaussian, ...]  # of each feature's differences, and then of any gaps
    weights: Floats  # of those, and then of any colour network


def first_metric(sides: Sides) -> Metric:
    """Until seams are known. Tabs may differ from sockets on the whole, as outlines are fat."""
    lowest, highest = (sides.kinds == end(sides.kinds[~sides.borders]) for end in (np.min, np.max))
    gaussians, weights = [], []
    for own, facing, least_noise, weight in sides.features:
        mean = (own[lowest].mean(0) - facing[highest].mean(0)) * (sides.curves is not None)
        radius = _FIRST_RADIUS * np.linalg.norm(own[lowest].std(0))
        gaussians.append(spherical(mean, max(radius, least_noise * len(mean) ** 0.5)))
        weights.append(weight)
    if sides.curves is not None:
        gaussians.append(spherical(np.zeros(sides.curves.shape[1]), _FIRST_GAP))
        weights.append(_GAP_WEIGHT)
    if sides.colours is not None:
        weights.append(sides.colours.weight)
    return Metric(tuple(gaussians), np.array(weights))


@dataclass(frozen=True)
class Compatibility:
    """Pairs are (E, 2) sides."""

    sides: Sides
    metric: Metric
    budget: Budget
    constraints: Constraints = field(default_factory=Constraints)
    neighbours: Sequence[Pair] = ()

    def scores(self, pairs: Ints) -> Floats:
        """-inf for a pair that is forbidden."""
        allowed, scores = self.allows(pairs), np.full(len(pairs), -np.inf)
        scores[allowed] = self.terms(pairs[allowed]) @ self.metric.weights
        near = keys_of(np.array(self.neighbours, int).reshape(-1, 2))
        scores += _PICTURE_BONUS * np.isin(keys_of(self.sides.piece_of(pairs)), near)
        if self.sides.curves is not None:
            for ways in ([1, -1], [-1, 1]):
                beside = self.sides.kinds[next_side(pairs, np.array(ways))]
                is_broken = ((beside == BORDER).sum(1) == 1) & (beside != PLAIN).all(1)
                scores -= _BROKEN_BORDER_COST * is_broken
        return scores

    def allows(self, pairs: Ints) -> Flags:
        sides, pieces = self.sides, self.sides.piece_of(pairs)
        allowed = sides.may_face[*sides.kinds[pairs.T]] & (pieces[:, 0] != pieces[:, 1])
        if apart := self.constraints.apart:
            allowed &= ~np.isin(keys_of(pieces), keys_of(np.array(list(apart))))
        if sides.curves is not None and (step := sides.turn_step):
            chords = sides.curves[pairs, -1] - sides.curves[pairs, 0]
            turns = np.angle(-chords[:, 0] * chords[:, 1].conj())
            allowed &= np.abs((turns + step / 2) % step - step / 2) < _MOST_ASKEW
        return np.asarray(allowed)

    def terms(self, pairs: Ints) -> Floats:
        """(E, terms) before they are weighted."""
        sides = self.sides

        def of_part(part: slice) -> Floats:
            ordered, differences, facing = self.differences(pairs[part])
            both = zip(self.metric.gaussians, differences, strict=True)
            whitened = ((each - gaussian.mean) @ gaussian.whitening for gaussian, each in both)
            terms = [log_density(np.square(each).sum(1)) for each in whitened]
            if sides.colours is not None:
                scores = _network_scores(sides.colours.descriptors, ordered, facing)
                shortfalls = self._perfect_scores[ordered].mean(1) - scores
                terms.append(-shortfalls * sides.colours.shares[ordered[:, 0]])
            return np.column_stack(terms)

        cost = 0 if sides.curves is None else _POINT_COST * sides.curves.shape[1]
        cost += 0 if sides.colours is None else _POINT_COST * sides.colours.descriptors.shape[1]
        parts = self.budget.in_parts(of_part, len(pairs), _SCORED_AT_ONCE, cost)
        return np.vstack([np.empty((0, len(self.metric.weights))), *parts])

    def differences(self, pairs: Ints) -> tuple[Ints, list[Array], Array]:
        """The pairs in their order, what each Gaussian judges, and which points face which."""
        sides, kinds = self.sides, self.sides.kinds[pairs]
        pairs = np.where(kinds[:, :1] <= kinds[:, 1:], pairs, pairs[:, ::-1])
        differences = [each.own[pairs[:, 0]] - each.facing[pairs[:, 1]] for each in sides.features]
        if sides.curves is None:
            return pairs, differences, np.zeros((0, 0), np.float32)
        fits = fit_sides(sides.curves, np.ascontiguousarray(pairs))
        return pairs, [*differences, fits.gaps], fits.facing

    def shortlist(self, queries: Ints, targets: Ints, count: int) -> Ints:
        """Pairs of each query side with its best few among the targets."""
        near = self.sides.between(self.neighbours)
        near = near[np.isin(near, queries).any(1) & np.isin(near, targets).all(1)]
        return distinct_pairs(np.vstack([self._best(queries, targets, count), near]))

    def first_choices(self, queries: Ints) -> Ints:
        chosen = np.arange(len(self.sides.kinds))
        pairs = self._best(queries, chosen, _FINALISTS)
        pairs = pairs[self.scores(pairs).argsort(kind="stable")]
        chosen[pairs[:, 0]] = pairs[:, 1]
        return chosen[queries]

    def _best(self, queries: Ints, targets: Ints, count: int) -> Ints:
        kinds = self.sides.kinds
        may_face = self.sides.may_face
        found = [np.empty((0, 2), int)]
        for kind in np.unique(kinds[queries]):
            own, others = queries[kinds[queries] == kind], targets[may_face[kind, kinds[targets]]]
            if len(others):
                found += self._best_of_kind(own, others, min(count, len(others)))
        return np.vstack(found)

    def _best_of_kind(self, own: Ints, others: Ints, count: int) -> list[Ints]:
        products = list(self._products(own, others))

        def best(part: slice) -> Ints:
            scores = np.zeros((len(own[part]), len(others)), np.float32)
            for weight, queries, keys in products:
                scores += np.float32(weight) * log_density((queries[part] @ keys.T).clip(0))
            chosen = others[_highest(scores, count)]
            return np.column_stack([own[part].repeat(count), chosen.ravel()])

        at_once = 1 + _COMPARED_AT_ONCE // len(others)
        cost = _COMPARISON_COST * len(others)
        return self.budget.in_parts(best, len(own), at_once, cost)

    def _products(self, own: Ints, others: Ints) -> Iterator[tuple[float, Array, Array]]:
        """Each term's weight, and two sets of vectors whose dot products are squared distances."""
        sides, (gaussians, weights) = self.sides, self.metric
        if sides.curves is not None:  # The shape stands in for the gaps.
            weights = np.append(weights[0] + weights[len(sides.features)], weights[1:])
        is_first = sides.kinds[own[0]] <= np.median(sides.kinds[others])
        for feature, gaussian, weight in zip(sides.features, gaussians, weights, strict=False):
            first, second = feature.own - gaussian.mean, feature.facing
            ends = (first[own], second[others]) if is_first else (second[own], first[others])
            middle = ends[1].mean(0)  # Or single precision would lose the differences.
            queries, keys = ((end - middle) @ gaussian.whitening for end in ends)
            squares = [np.square(each).sum(1, keepdims=True) for each in (queries, keys)]
            queries = np.hstack([-2 * queries, squares[0], np.ones_like(squares[0])])
            yield weight, queries, np.hstack([keys, np.ones_like(squares[1]), squares[1]])
        if sides.colours is not None:
            descriptors = sides.colours.descriptors
            last = descriptors.shape[1] - 1
            count = min(max(_FEWEST_POINTS, _SHORTLIST_POINTS // len(descriptors)), last + 1)
            points = np.linspace(0, last, count).round().astype(int)
            colours, variances = np.moveaxis(descriptors[own[:, None], points, :2, :3], 2, 0)
            facing = descriptors[others[:, None], last - points, 0, :3]
            colours, facing = (each - facing.mean((0, 1)) for each in (colours, facing))
            precisions = 1 / (variances * variances[0].size)
            queries = np.dstack([precisions, -2 * precisions * colours]).reshape(len(own), -1)
            queries = np.column_stack([queries, (precisions * colours**2).sum((1, 2))])
            keys = np.dstack([facing**2, facing]).reshape(len(others), -1)
            keys = np.pad(keys, ((0, 0), (0, 1)), constant_values=1)
            yield _SHORTLIST_NETWORK * weights[-1], queries, keys

    @cached_property
    def _perfect_scores(self) -> Floats:
        """Of each side against a mate that agrees with it exactly. Plain sides would score more."""
        assert self.sides.colours is not None
        variances = self.sides.colours.descriptors[:, :, 1::2]
        return np.asarray(-np.log(2 * variances).mean(2).sum((1, 2)) / 2, float)


@kernel
def _network_scores(descriptors: Array, pairs: Ints, facing: Array) -> Floats:
    """With no `facing`, the two sides' points face each other in reverse order."""
    scores, last = np.zeros(len(pairs)), descriptors.shape[1] - 1
    for pair in range(len(pairs)):
        own, other = descriptors[pairs[pair, 0]], descriptors[pairs[pair, 1]]
        for point in range(last + 1):
            place = min(max(facing[pair, point], 0), last) if len(facing) else last - point
            near, far = other[int(place)], other[min(int(place) + 1, last)]
            scores[pair] += point_score(own[point], near, far, place - int(place))
    return scores


@kernel
def _highest(scores: Array, count: int) -> Ints:
    """Each row's highest columns. Each row starts its search elsewhere, so ties go to all."""
    best = np.zeros((len(scores), count), np.int64)
    kept = np.empty(count)
    width = scores.shape[1]
    for row in range(len(scores)):
        kept[:], lowest, start = -np.inf, 0, row * count % width
        for first, stop in ((start, width), (0, start)):
            for column in range(first, stop):
                if scores[row, column] > kept[lowest]:
                    best[row, lowest], kept[lowest] = column, scores[row, column]
                    for place in range(count):
                        lowest = place if kept[place] < kept[lowest] else lowest
    return best
