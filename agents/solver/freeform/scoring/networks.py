"""What the networks say of points that face each other: by their shape, and by their print."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from shape_assembly_env.internal.arrays import Array, Floats
from shape_assembly_env.internal.compiling import tight_kernel

from ....colour.strips import FEATURES
from ....matcher.inference import Matcher
from ....matcher.points import Points
from ...budget import Budget
from ...faces import point_score
from ..geometry.rings import on_ring

LEAST_ODDS = -2.0  # A point may be chipped, so its log-odds never count as less than this.
_POINTS_AT_ONCE = 3200  # The matcher is shown about so many, as in training.
_POINT_COST = 0.01  # The evaluations that each counts.
_FEWEST_RIVALS = 256  # Odds are against a sample of at least so many of the puzzle's points,
_RIVAL_PAIRS = 2_000_000  # and of as many as make this number of pairs.
_ROWS_AT_ONCE = 1024
FINENESS = 2  # An outline has so many colour descriptors for each of the matcher's points.


class Embeddings(NamedTuple):
    """`queries[mirrored, i] @ keys[j]` is the log-odds of j as i's mate, against any point."""

    queries: Array  # (1 or 2, P, D) float32
    keys: Array  # (P, D) float32

    def beside(self, other: "Embeddings") -> "Embeddings":
        """Whose log-odds are the sum of both. The other may lack the last points."""
        lacking = (0, len(self.keys) - len(other.keys))
        queries = np.dstack([self.queries, np.pad(other.queries, ((0, 0), lacking, (0, 0)))])
        keys = np.hstack([self.keys, np.pad(other.keys, (lacking, (0, 0)))])
        return Embeddings(queries, keys)


def embed(points: Array, matcher: Matcher | None, flips: bool, budget: Budget) -> Embeddings:
    """Of `Outlines.points`. With no matcher, they have no dimensions, and all log-odds are 0."""
    if matcher is None:
        nothing = np.empty((2, len(points), 0), np.float32)
        return Embeddings(nothing, nothing[0])
    rings = np.split(points["place"], np.unique(points["first"])[1:])
    vectors, no_match = _in_batches(matcher, rings, budget)
    versions = [vectors]
    if flips:
        mirrored = _in_batches(matcher, [-ring[::-1].conj() for ring in rings], budget)[0]
        versions.append(mirrored[Points(rings).reversed()])
    swapped = np.roll(versions, vectors.shape[1] // 2, axis=2)
    others = np.concatenate(swapped)
    halves = [-_log_mean_odds(each, others, no_match, budget)[:, None] / 2 for each in versions]
    ones = np.ones_like(halves[0])
    queries = np.stack([np.hstack([*parts, ones]) for parts in zip(versions, halves, strict=True)])
    return Embeddings(queries, np.hstack([swapped[0], ones, halves[0]]))


@tight_kernel
def log_odds(embeddings: Embeddings, mirrored: int, point: int, other: int) -> float:
    own, theirs = embeddings.queries[mirrored, point], embeddings.keys[other]
    even = odd = np.float32(0)  # Two sums, so that neither waits for the other.
    for i in range(0, len(own), 2):
        even += own[i] * theirs[i]
        odd += own[i + 1] * theirs[i + 1]
    return float(even + odd)


def _in_batches(matcher: Matcher, rings: Sequence[Array], budget: Budget) -> tuple[Array, Array]:
    count = sum(map(len, rings))
    at_once = math.ceil(len(rings) / math.ceil(count / _POINTS_AT_ONCE))
    cost = _POINT_COST * count / len(rings)
    batches = budget.in_parts(
        lambda part: _checked_output(matcher, rings[part]), len(rings), at_once, cost
    )
    vectors, no_match = zip(*batches, strict=True)
    return np.concatenate(vectors), np.concatenate(no_match)


def _checked_output(matcher: Matcher, rings: Sequence[Array]) -> tuple[Array, Array]:
    count = sum(map(len, rings))
    outlines = [np.column_stack([ring.real, ring.imag]) for ring in rings]
    vectors, no_match = (np.asarray(each, np.float32) for each in matcher(outlines))
    fits = vectors.ndim == 2 and vectors.shape[1] % 2 == 0 and len(vectors) == count
    if not fits or no_match.shape != (count,) or not np.isfinite(vectors.sum() + no_match.sum()):
        raise ValueError(
            f"For these {count} points, a matcher must return finite arrays of the shapes "
            f"({count}, 2 D) and ({count},), not {vectors.shape} and {no_match.shape}."
        )
    return vectors, no_match


def _log_mean_odds(vectors: Array, others: Array, no_match: Array, budget: Budget) -> Array:
    """The softmax's divisor, for each of the others. In a large puzzle, a sample estimates it."""
    wanted = max(_FEWEST_RIVALS, _RIVAL_PAIRS // len(vectors))
    sample = np.ascontiguousarray(others[:: 1 + len(others) // wanted].T)

    def log_means(rows: slice) -> Array:
        scores = vectors[rows] @ sample
        most = scores.max(1)
        scores -= most[:, None]
        # Denormal numbers, which lower scores would give, are slow.
        return np.asarray(most + np.log(np.exp(scores.clip(min=-30), out=scores).mean(1)))

    means = np.concatenate(budget.in_parts(log_means, len(vectors), _ROWS_AT_ONCE))
    return np.asarray(np.logaddexp(means, no_match - np.log(len(others))), np.float32)


class Descriptors(NamedTuple):
    """What the colour network makes of the print at P points along the outlines."""

    features: Array  # (1 or 2, P, 2 R, FEATURES) plain and mirrored, as `point_score` takes them
    weight: float  # near points say much the same, so each is this share of one measurement
    baseline: Floats  # (P,) each point's score against wrong partners
    shuffle: int = 0  # for a permutation test: how far from its own print a partner's is read


NO_COLOURS = Descriptors(np.zeros((1, 0, 2, FEATURES), np.float32), 0.0, np.zeros(0))


@tight_kernel
def stretch_odds(
    colours: Descriptors, points: Array, mirrored: int, own: float, other: float, length: float
) -> float:
    """The log-odds of two stretches that face each other, given their middles and length.

    All three are counted in the matcher's `points`.
    """
    odds, middle, half = 0.0, FINENESS * own, FINENESS * length / 2
    features, weight, baseline, shuffle = colours
    for place in range(math.floor(middle - half + 0.5), math.floor(middle + half + 0.5)):
        facing = FINENESS * other - 0.5 + (place + 0.5 - middle) * (2 * mirrored - 1)
        mine, low = on_ring(points[int(own)], place, FINENESS), math.floor(facing)
        near = (on_ring(points[int(other)], low, FINENESS) + shuffle) % len(baseline)
        far = (on_ring(points[int(other)], low + 1, FINENESS) + shuffle) % len(baseline)
        theirs, beyond = features[0, near], features[0, far]
        score = point_score(features[mirrored, mine], theirs, beyond, facing - low)
        odds += weight * score - (baseline[mine] + baseline[near]) / 2
    return odds
