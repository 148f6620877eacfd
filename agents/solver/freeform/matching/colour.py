"""Reading the print along outlines, and measuring whether it says anything about their seams.

Nothing is assumed of the faces. A permutation test scores each candidate with its partner's print,
and with another fragment's. Plain backs, a white jigsaw and uneven light do as well either way.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from shape_assembly_env.internal.arrays import Array, Floats
from shape_assembly_env.internal.compiling import kernel

from ....colour.inference import shipped_colour_model
from ....colour.strips import DEPTH, OFFSETS, TAIL
from ....matcher.points import STEP
from ...faces import POINT_COST, describe_points, pixel_size, run_score, sample_strip
from ...transforms import load
from ..geometry.noise import Noise
from ..scoring.contact import CONTACT_COST, Model, colour_score
from ..scoring.networks import FINENESS, Descriptors, Embeddings
from .problem import Problem

# The ways in which edges may be worn: the network's kind of wear, and the outer colours to skip.
_READINGS = ((0, 0), (1, 0), (1, 1), (2, 2), (3, 1))
_BEST_READINGS = 3  # So many are averaged, since they err in different ways.
_MOST_PROBES = 4000  # The test scores up to so many candidates,
_CLEAR_SCORE = 3.0  # counts those with more evidence than this,
_SIGNIFICANT = 3.0  # and wants so many standard deviations more of them than after shuffling.
_BASELINE_POINTS = 32  # A stretch of so many points gets its baseline
_BASELINE_RIVALS = 48  # from so many others, all over the puzzle.
_BIN_POINTS = 6  # Colour proposes by its means over three stretches of so many points,
_PERFECT_ODDS = 4.0  # and a perfect match of those has these log-odds.


def with_colour(problem: Problem, noise: Noise, candidates: Array) -> Problem | None:
    """The problem with colour as evidence, or `None` if it tells nothing of these candidates."""
    model, outlines = problem.model(noise), problem.outlines
    probes = candidates[candidates["second"] != outlines.target][:_MOST_PROBES]
    passed: list[tuple[int, Descriptors]] = []
    for colours in _readings(problem):
        shift = len(colours.baseline) // (len(outlines.bodies) - 1) * 3 // 2
        problem.budget.spend(2 * CONTACT_COST * len(probes))
        real, shuffled = (
            (_colour_scores(model._replace(colours=each), probes) > _CLEAR_SCORE).sum()
            for each in (colours, colours._replace(shuffle=shift))
        )
        if real - shuffled > _SIGNIFICANT * np.sqrt(real + shuffled):
            passed = sorted([*passed, (real - shuffled, colours)], key=lambda each: -each[0])
            del passed[_BEST_READINGS:]
    if not passed:
        return None
    features = np.concatenate([each.features for _, each in passed], 2)
    colours = _descriptors(features, float(np.mean([each.weight for _, each in passed])))
    by_shape = problem.embeddings[0]
    by_both = (by_shape.beside(_embeddings(colours)),) if by_shape.keys.size else ()
    return replace(problem, embeddings=(by_shape, *by_both), colours=colours)


def _readings(problem: Problem) -> Iterator[Descriptors]:
    scaling, budget, strips, taps, count = problem.scaling, problem.budget, [], [], 0
    faces, depth = scaling.puzzle.faces or (), DEPTH + max(skipped for _, skipped in _READINGS)
    for face, centre, rings in zip(faces, scaling.centres, problem.rings, strict=False):
        budget.check()
        spacing = max(pixel_size(face), scaling.unit * STEP / FINENESS)
        for ring in rings:
            points, tangents = ring.even_points(FINENESS * ring.steps)[1:]
            normals = -1j * np.exp(1j * np.angle(tangents))
            strips.append(
                sample_strip(face, scaling.unit * points + centre, normals, spacing, depth)
            )
            taps.append(count + (np.arange(len(points))[:, None] + OFFSETS) % len(points))
            count += len(points)
    columns, around = np.concatenate(strips), np.concatenate(taps)
    network = problem.assumptions.colour or shipped_colour_model()
    for wear, skipped in _READINGS:
        inner = columns[:, skipped : skipped + DEPTH]
        features = describe_points(network, inner, around, wear, scaling.puzzle.flips, budget)
        budget.spend(POINT_COST * count)
        yield _descriptors(features, network.point_weights[wear])


def _descriptors(features: Array, weight: float) -> Descriptors:
    return Descriptors(features, weight, _baseline(features, weight))


def _embeddings(colours: Descriptors) -> Embeddings:
    """For the matcher's points: a dot product that stands in for a short stretch's log-odds."""
    offsets, count = np.arange(_BIN_POINTS) - _BIN_POINTS // 2, len(colours.baseline)
    means = np.mean([np.roll(colours.features[..., :3], -offset, 1) for offset in offsets], 0)
    bins = (np.arange(1, count, FINENESS)[:, None] + np.array([-1, 0, 1]) * _BIN_POINTS) % count
    values = (means[0, :, 0] - means[0, :, 0].mean(0))[bins]
    weights = (colours.weight * TAIL * _BIN_POINTS / 2 / means[0, :, 1])[bins]
    queries = []
    for order in (-1, 1)[: len(means)]:
        own, weight = (each[:, ::order].reshape(len(bins), -1) for each in (values, weights))
        constant = _PERFECT_ODDS - (weight * own**2).sum(1, keepdims=True)
        queries.append(np.hstack([-weight, 2 * weight * own, constant]))
    facing = values.reshape(len(bins), -1)
    keys = np.hstack([facing**2, facing, np.ones((len(bins), 1))])
    return Embeddings(np.array(queries, np.float32), keys.astype(np.float32))


@kernel
def _baseline(features: Array, weight: float) -> Floats:
    """Each stretch against others: the logarithm of their mean odds, shared among its points."""
    count = features.shape[1]
    baseline, length = np.empty(count), min(_BASELINE_POINTS, count // 2)
    for start in range(0, count, length):
        own, total = min(start, count - length), -np.inf
        for rival in range(_BASELINE_RIVALS):
            other = (own + (rival + 1) * count // (_BASELINE_RIVALS + 1)) % (count - length)
            total = np.logaddexp(total, weight * run_score(features, 0, own, other, length))
        for point in range(own, own + length):
            baseline[point] = (total - np.log(_BASELINE_RIVALS)) / length
    return baseline


@kernel
def _colour_scores(model: Model, candidates: Array) -> Floats:
    scores = np.empty(len(candidates))
    for index, each in enumerate(candidates):
        scores[index] = colour_score(model, each["first"], each["second"], load(each["transform"]))
    return scores
