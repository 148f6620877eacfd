"""Proposals from the matcher: runs of points that it takes for each other's mates."""

import math

import numpy as np

from shape_assembly_env.arrays import Array, Ints
from shape_assembly_env.compiling import kernel, tight_kernel

from ..budget import Budget
from . import tuning
from .outlines import Outlines
from .proposals import is_free, laid_together, mirrored
from .vectors import Vectors, log_odds

_RUN = np.dtype([("own", complex), ("other", complex), ("turn", complex), ("score", float)])
# Scores that are held at once, and their rows.
_AT_ONCE, _MOST_ROWS = 2**23, 256


def from_runs(
    outlines: Outlines, vectors: Vectors, used: Ints, side: int, budget: Budget
) -> list[Array]:
    """For the sectors that are not among each body's `used`. `side` is -1 to mirror one body."""
    points = outlines.points
    if not vectors.answering.size:
        return []
    free = np.flatnonzero(is_free(used, points["body"], points["sector"]))
    stride = int(np.clip(len(free) // tuning.ASKING_POINTS, *tuning.ASKING_STRIDES))
    offered, asking = free[:: 1 + (len(free) > tuning.MANY_POINTS)], free[::stride]
    answers, known = np.ascontiguousarray(vectors.answering[offered].T), points[offered]
    partners = int(np.clip(tuning.RUN_PAIRS // max(1, len(asking)), *tuning.RUN_PARTNERS))
    questions, are_many = vectors.asking[int(side < 0)], len(offered) > 2 * tuning.MOST_ANSWERS
    rows = min(_MOST_ROWS, 1 + _AT_ONCE // max(1, len(offered)))
    if are_many:
        asking, rows = _in_like_batches(asking, questions), tuning.LIKE_POINTS

    def proposals(part: slice) -> Array:
        asked = questions[asking[part]]
        if are_many:  # Like points have like mates, so their mean rules out most.
            ranked = (-asked.mean(0) @ answers).argpartition(tuning.MOST_ANSWERS)
            near = np.sort(ranked[: tuning.MOST_ANSWERS])
            columns, heard = offered[near], known[near]
            scores = asked @ vectors.answering[columns].T
        else:
            columns, heard, scores = offered, known, asked @ answers
        best = _best_columns(scores, points[asking[part]], heard, side, outlines.step, partners)
        row, column = np.nonzero(best >= 0)
        own, other = asking[part][row], columns[best[row, column]]
        runs = _runs(outlines, own, other, side)
        pairs = points["body"][own], points["body"][other]
        middles = mirrored(runs["own"], side), runs["other"]
        mismatch = 1 / (1 + np.exp(runs["score"] / 4))
        return laid_together(
            outlines, pairs, middles, runs["turn"], side, mismatch, tuning.FIRST_REACH
        )

    return budget.in_parts(proposals, len(asking), rows)


def _in_like_batches(points: Ints, vectors: Array) -> Ints:
    """In the order of a tree that halves them along their vectors' first principal axis."""
    batches = math.ceil(len(points) / tuning.LIKE_POINTS)
    if batches < 2:
        return points
    spread = vectors[points] - vectors[points].mean(0)
    points = points[(spread @ np.linalg.eigh(spread.T @ spread)[1][:, -1]).argsort(kind="stable")]
    halves = np.split(points, [batches // 2 * tuning.LIKE_POINTS])
    return np.concatenate([_in_like_batches(half, vectors) for half in halves])


@kernel
def _best_columns(
    scores: Array, rows: Array, columns: Array, side: int, step: float, count: int
) -> Ints:
    """For each row, the `count` highest peaks on other bodies, or -1 where there are fewer."""
    best, kept = np.full((len(rows), count), -1), np.empty(count)
    for row in range(len(rows)):
        own, lowest, least = scores[row], 0, tuning.LEAST_ODDS
        for place in range(count):
            kept[place] = least
        for column in range(len(columns)):
            score = own[column]
            if score <= least or columns[column]["body"] == rows[row]["body"]:
                continue
            if score < own[column - 1] or score < own[min(column + 1, len(columns) - 1)]:
                continue
            if step and _is_off_step(rows[row]["tangent"], columns[column]["tangent"], side, step):
                continue
            best[row, lowest], kept[lowest] = column, score
            for place in range(count):
                lowest = place if kept[place] < kept[lowest] else lowest
            least = kept[lowest]
    return best


@tight_kernel
def _is_off_step(own: complex, other: complex, side: int, step: float) -> bool:
    turn = -other * (own.conjugate() if side > 0 else own)
    angle = math.atan2(turn.imag, turn.real)
    return abs((angle + step / 2) % step - step / 2) > 3 * tuning.OFF_STEP


@kernel
def _runs(outlines: Outlines, own: Ints, other: Ints, side: int) -> Array:
    """Each pair's run, and the turn about its middles that fits it best (Procrustes)."""
    points, runs = outlines.points, np.zeros(len(own), _RUN)
    for index in range(len(own)):
        run, weights, score, product = runs[index], 0.0, 0.0, 0j
        for offset in range(-tuning.RUN_REACH, tuning.RUN_REACH + 1):
            # A neighbour runs along the same seam the other way, unless it is mirrored.
            mine = _ahead(points, own[index], offset)
            theirs = _ahead(points, other[index], -side * offset)
            odds = log_odds(outlines.vectors, int(side < 0), mine, theirs)
            weight = 1e-3 + 1 / (1 + math.exp(2 - odds))
            place, opposite = points[mine]["place"], points[theirs]["place"]
            run["own"] += weight * place
            run["other"] += weight * opposite
            product += weight * opposite * (place.conjugate() if side > 0 else -place)
            weights, score = weights + weight, score + max(odds, 0.0)
        run["own"] *= 1 / weights
        run["other"] *= 1 / weights
        product -= weights * run["other"] * (run["own"].conjugate() if side > 0 else -run["own"])
        run["turn"] = product * (1 / abs(product)) if product else 1
        run["score"] = score / (2 * tuning.RUN_REACH + 1)
    return runs


@tight_kernel
def _ahead(points: Array, point: int, steps: int) -> int:
    first, count = points[point]["first"], points[point]["count"]
    return int(first + (point - first + steps) % count)
