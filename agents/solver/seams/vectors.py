"""The matcher's vectors for the points of every outline, and the evidence that they give."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from shape_assembly_env.arrays import Array
from shape_assembly_env.compiling import tight_kernel

from ...matcher.inference import Matcher
from ...matcher.points import Points
from ..budget import Budget
from . import tuning

# Rows of scores that are held at once.
_AT_ONCE = 1024


class Vectors(NamedTuple):
    """`asking[mirrored, i] @ answering[j]` is the log-odds of j as i's mate, against any point."""

    asking: Array  # (1 or 2, P, D) float32
    answering: Array  # (P, D) float32

    def beside(self, other: "Vectors") -> "Vectors":
        """Whose log-odds are the sum of both. The other may lack the last points."""
        lacking = (0, len(self.answering) - len(other.answering))
        asking = np.dstack([self.asking, np.pad(other.asking, ((0, 0), lacking, (0, 0)))])
        return Vectors(
            asking, np.hstack([self.answering, np.pad(other.answering, (lacking, (0, 0)))])
        )


def vectors_of(
    rings: Sequence[Array], matcher: Matcher | None, flips: bool, budget: Budget
) -> Vectors:
    """With no matcher, the vectors have no length, and all log-odds are 0."""
    if matcher is None:
        nothing = np.empty((2, sum(map(len, rings)), 0), np.float32)
        return Vectors(nothing, nothing[0])
    vectors, alone = _in_batches(matcher, rings, budget)
    sides = [vectors]
    if flips:
        mirrored = _in_batches(matcher, [-ring[::-1].conj() for ring in rings], budget)[0]
        sides.append(mirrored[Points(rings).reversed()])
    swapped = np.roll(sides, vectors.shape[1] // 2, axis=2)
    others = np.concatenate(swapped)
    halves = [-_log_mean_odds(side, others, alone, budget)[:, None] / 2 for side in sides]
    ones = np.ones_like(halves[0])
    asking = np.stack([np.hstack([*parts, ones]) for parts in zip(sides, halves, strict=True)])
    return Vectors(asking, np.hstack([swapped[0], ones, halves[0]]))


@tight_kernel
def log_odds(vectors: Vectors, mirrored: int, point: int, other: int) -> float:
    own, theirs = vectors.asking[mirrored, point], vectors.answering[other]
    even = odd = np.float32(0)  # Two sums, so that neither waits for the other.
    for i in range(0, len(own), 2):
        even += own[i] * theirs[i]
        odd += own[i + 1] * theirs[i + 1]
    return float(even + odd)


def _in_batches(matcher: Matcher, rings: Sequence[Array], budget: Budget) -> tuple[Array, Array]:
    count = sum(map(len, rings))
    at_once = math.ceil(len(rings) / math.ceil(count / tuning.MATCHED_AT_ONCE))
    cost = tuning.POINT_COST * count / len(rings)
    batches = budget.in_parts(lambda part: _asked(matcher, rings[part]), len(rings), at_once, cost)
    vectors, alone = zip(*batches, strict=True)
    return np.concatenate(vectors), np.concatenate(alone)


def _asked(matcher: Matcher, rings: Sequence[Array]) -> tuple[Array, Array]:
    count = sum(map(len, rings))
    outlines = [np.column_stack([ring.real, ring.imag]) for ring in rings]
    vectors, alone = (np.asarray(each, np.float32) for each in matcher(outlines))
    fits = vectors.ndim == 2 and vectors.shape[1] % 2 == 0 and len(vectors) == count
    if not fits or alone.shape != (count,) or not np.isfinite(vectors.sum() + alone.sum()):
        raise ValueError(
            f"For these {count} points, a matcher must return finite arrays of the shapes "
            f"({count}, 2 D) and ({count},), not {vectors.shape} and {alone.shape}."
        )
    return vectors, alone


def _log_mean_odds(vectors: Array, others: Array, alone: Array, budget: Budget) -> Array:
    """The softmax's divisor, for each of the others. In a large puzzle, a sample estimates it."""
    wanted = max(tuning.LEAST_RIVALS, tuning.RIVAL_PAIRS // len(vectors))
    sample = np.ascontiguousarray(others[:: 1 + len(others) // wanted].T)

    def log_means(rows: slice) -> Array:
        scores = vectors[rows] @ sample
        most = scores.max(1)
        scores -= most[:, None]
        # Denormal numbers, which lower scores would give, are slow.
        return np.asarray(most + np.log(np.exp(scores.clip(min=-30), out=scores).mean(1)))

    means = np.concatenate(budget.in_parts(log_means, len(vectors), _AT_ONCE))
    return np.asarray(np.logaddexp(means, alone - np.log(len(others))), np.float32)
