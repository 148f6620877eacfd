"""The evidence that two bodies, lying as they do, share a seam: log-odds, as a sum of terms.

It takes some parameters to describe an outline: two for a straight edge, about one for each bend of
a curve, and a position and an angle for a corner. Each one that the other outline repeats is
evidence, and the more so the smaller the noise is against a random miss. That decides between
clean seams. Wear drowns it, and then the matcher's term decides.

`transform` takes the first body into the frame of the second, which alone may be the target.
"""

import math
from typing import NamedTuple

import numpy as np

from shape_assembly_env.internal.arrays import Ints
from shape_assembly_env.internal.compiling import tight_kernel

from ....matcher.points import STEP
from ...transforms import Transform, apply, dot, invert, rotate, squared
from ..geometry.corners import CORNER_WEAR, corner_miss, shared_edge
from ..geometry.distance import SIGHT, gap_at
from ..geometry.noise import TOUCHING, UNWORN, Noise, fit_evidence, noise_between, sample_stride
from ..geometry.outlines import Outlines, corners_of
from ..geometry.rings import ALL_SECTORS, CURVES_FACING, MOST_RANDOM_MISS
from .networks import LEAST_ODDS, Descriptors, Embeddings, log_odds, stretch_odds

# Bends that are lost in the noise count together, as one that misses by so many tolerances.
_LEAST_RANDOM_MISS = 2.0
SELECTION_COST = 1.0  # A join is the best of very many, so it needs this much more evidence,
_MATCHER_COST = 5.0  # and this much more again if the matcher chose it among all pairs of points.
# Small worn polygons have little evidence to give, and would otherwise never take part in the
# repair. Joins that are left unfounded are cut at the end.
_WORN_POLYGON_REBATE = 3.0
_ENOUGH_SAMPLES = 5000  # For a mean over all outlines.
CONTACT_COST = 0.02  # The evaluations that it counts to align and score one pair of outlines.
_NARROW_GAP = 0.1  # No fragment could fill a gap narrower than this, in own sizes,
_NARROW_GAP_COST = 2.0  # so each bend of a curve that leaves one costs this much evidence.
_FREE_DEPTH = 2.0  # A gap may be so many tolerances less than usual before it is overlap.
_OVERLAP_COST = 10.0  # For each unit of length, and more the deeper it is.
_STRAIGHT_NORMAL = 0.995  # A contact is straight if its mean normal is this long.
_COLOUR_WEIGHT = 1.5
_MOST_COLOUR_COST = 15.0  # For each unit of length, since a print may be scuffed or in shadow.
RANDOM_CORNER_MISS = 0.6  # By chance, a corner misses another by this share of the longer edge,
RANDOM_ANGLE_MISS = 0.7  # and two angles miss a straight line by so many radians.
_INSET_TOLERANCE = 1e-4  # Edges that have moved inwards whole keep their directions this well.


class Model(NamedTuple):
    """All that is assumed when a contact is scored."""

    outlines: Outlines
    noise: Noise
    embeddings: Embeddings
    colours: Descriptors
    apart: Ints  # (A, 2) the cannot-link constraints


def join_cost(model: Model) -> float:
    """The evidence that a join must bring. Its pose is chosen to fit, so that proves nothing."""
    outlines, noise = model.outlines, model.noise
    samples = outlines.samples[:: 1 + len(outlines.samples) // _ENOUGH_SAMPLES]
    least = np.where(samples["straight"], 0.0, _LEAST_RANDOM_MISS)
    each = np.log1p(np.maximum(samples["random_miss"] / noise.tolerance, least))
    are_worn_polygons = not noise.has_curves and noise.tolerance > UNWORN
    selection = SELECTION_COST - _WORN_POLYGON_REBATE * are_worn_polygons
    selection += _MATCHER_COST * (model.embeddings.keys.size > 0)
    pose_parameters = 2 if outlines.turn_step else 3
    return pose_parameters * float(np.average(each, weights=samples["parameters"])) + selection


class Terms(NamedTuple):
    shape: float  # how exactly the outlines follow each other
    junctions: float  # how their corners meet at the seam's ends
    matcher: float  # what the network says of the points that face each other
    colour: float  # how the print goes on from one to the other
    overlap: float  # never positive


class Contact(NamedTuple):
    evidence: float
    length: float
    first_sectors: int  # those that touch
    second_sectors: int
    middle: complex  # in the second body's frame
    on_line: float  # the part of the evidence that is only that of lying along one straight line
    normal: complex  # the mean, which is shorter than 1 unless the contact is straight
    terms: Terms  # of the evidence


class _Sums(NamedTuple):
    """Over the samples of one of the two outlines."""

    matcher: float
    colour: float
    curved: float
    straight: float
    overlap: float
    length: float
    sectors: int
    middle: complex
    normal: complex


@tight_kernel
def contact_of(model: Model, first: int, second: int, transform: Transform) -> Contact:
    outlines = model.outlines
    noise = noise_between(outlines, model.noise, first, second)
    stride = sample_stride(noise)
    has_colour = len(model.colours.baseline) > 0 and second != outlines.target
    own = _sums(model, noise, first, second, transform, stride, has_colour)
    is_straight = squared(own.normal) > _STRAIGHT_NORMAL**2
    if second == outlines.target:
        terms = Terms(own.curved + own.straight, 0.0, own.matcher, 0.0, -2 * own.overlap)
        on_line = own.straight if is_straight else 0.0
        return Contact(
            sum(terms), own.length, own.sectors, 0, own.middle, on_line, own.normal, terms
        )
    other = _sums(model, noise, second, first, invert(transform), stride, False)
    straight, ends = (own.straight + other.straight) / 2, 0.0
    on_line = straight if is_straight else 0.0
    weight = noise.straight_weight if on_line > max(0.0, own.curved) else 1.0
    if own.length:
        shorter = min(own.length, other.length)
        ends = _junction_evidence(outlines, noise, first, second, transform, shorter)
    terms = Terms(
        (own.curved + other.curved) / 2 + weight * straight,
        weight * ends,
        (own.matcher + other.matcher) / 2,
        weight * _COLOUR_WEIGHT * max(own.colour, -_MOST_COLOUR_COST * own.length),
        -own.overlap - other.overlap,
    )
    length, on_line = (own.length + other.length) / 2, weight * on_line
    return Contact(
        sum(terms), length, own.sectors, other.sectors, own.middle, on_line, own.normal, terms
    )


@tight_kernel
def coarse_score(
    model: Model, noise: Noise, first: int, second: int, transform: Transform
) -> float:
    """A rough evidence under this noise, from every other sample of the first body."""
    noise = noise_between(model.outlines, noise, first, second)
    own = _sums(model, noise, first, second, transform, 2 * sample_stride(noise), False)
    return own.matcher + own.curved + own.straight - 2 * own.overlap


@tight_kernel
def colour_score(model: Model, first: int, second: int, transform: Transform) -> float:
    """The log-odds of the two prints alone."""
    noise = noise_between(model.outlines, model.noise, first, second)
    return _sums(model, noise, first, second, transform, sample_stride(noise), True).colour


@tight_kernel
def _sums(
    model: Model,
    noise: Noise,
    first: int,
    second: int,
    transform: Transform,
    stride: int,
    has_colour: bool,
) -> _Sums:
    outlines, tolerance, mirrored = model.outlines, noise.tolerance, int(transform[2] < 0)
    body = outlines.bodies[first]
    narrow = _NARROW_GAP * min(1.0, body["size"], outlines.bodies[second]["size"])
    sight = min(SIGHT, max(narrow, (TOUCHING + 1) * tolerance) + abs(noise.gap))
    matcher = colour = curved = straight = overlap = length = 0.0
    sectors, middle, normals = 0, 0j, 0j
    for index in range(body["first_sample"], body["first_sample"] + body["samples"], stride):
        sample = outlines.samples[index]
        point, own = apply(transform, sample["point"]), sample["position"]
        gap, normal, other = gap_at(outlines.distances, second, point, sight)
        if gap > sight:
            continue
        miss, facing = gap - noise.gap, -dot(rotate(transform, sample["normal"]), normal)
        depth = (min(0.0, noise.gap - _FREE_DEPTH * tolerance) - gap) / tolerance
        if depth > 0:
            overlap += _OVERLAP_COST * sample["length"] * math.log(1 + (depth / _FREE_DEPTH) ** 2)
        elif facing < -CURVES_FACING and gap < tolerance:  # One lies on top of the other.
            overlap += _OVERLAP_COST * sample["length"]
        if facing < sample["least_facing"]:
            continue
        if abs(miss) < TOUCHING * tolerance:
            length, middle = length + sample["length"], middle + point * sample["length"]
            normals += normal * sample["length"]
            sectors |= 1 << sample["sector"]
            odds = log_odds(model.embeddings, mirrored, int(own), int(other))
            matcher += sample["matcher_weight"] * max(odds, LEAST_ODDS)
            if has_colour:
                steps = stride * sample["length"] / STEP
                colour += stretch_odds(model.colours, outlines.points, mirrored, own, other, steps)
        if sample["straight"]:  # Thin wedges between straight edges are common, and cost nothing.
            fit = fit_evidence(miss, tolerance, sample["random_miss"])
            straight += sample["parameters"] * max(fit, 0.0)
        else:
            random_miss = max(sample["random_miss"], _LEAST_RANDOM_MISS * tolerance)
            least = -_NARROW_GAP_COST * min(1, 2 - 2 * gap / sight)
            fit = max(fit_evidence(miss, tolerance, random_miss), least)
            curved += sample["parameters"] * sample["random_miss"] / random_miss * fit
    if stride > 1:  # The samples that were passed over lie in the next sectors.
        sectors |= sectors << 1 & ALL_SECTORS
    each = 1 / max(length, 1e-12)
    return _Sums(
        stride * matcher,
        colour,
        stride * curved,
        stride * straight,
        stride * overlap,
        stride * length,
        sectors,
        middle * each,
        normals * each,
    )


@tight_kernel
def _junction_evidence(
    outlines: Outlines, noise: Noise, first: int, second: int, transform: Transform, contact: float
) -> float:
    """Of corners that meet at a seam's end, and of their angles if the outline runs straight on."""
    evidence, ends, (meet, straight) = 0.0, 0, noise.junctions
    tolerance = CORNER_WEAR * noise.tolerance
    for i in range(*corners_of(outlines.bodies[first])):
        own = outlines.corners[i]
        point = apply(transform, own["point"])
        for j in range(*corners_of(outlines.bodies[second])):
            other = outlines.corners[j]
            if squared(point - other["point"]) > (SIGHT + TOUCHING * tolerance) ** 2:
                continue
            seam, length = shared_edge(own, other, transform, noise)
            if length == 0:
                continue
            # One end can always be made to meet. That the other does too says that lengths agree.
            random_miss = RANDOM_CORNER_MISS * length
            random_miss = random_miss if ends else min(random_miss, MOST_RANDOM_MISS)
            miss = corner_miss(own, other, point - other["point"], seam, noise)
            of_place = fit_evidence(miss, tolerance, random_miss)
            if of_place > math.log(1 - meet):
                leverage = own["ahead_length"] ** -2 + own["behind_length"] ** -2
                leverage += other["ahead_length"] ** -2 + other["behind_length"] ** -2
                slack = (_INSET_TOLERANCE if noise.inset else noise.tolerance) * math.sqrt(leverage)
                bend = own["angle"] + other["angle"] - math.pi
                of_angle = fit_evidence(bend, slack, RANDOM_ANGLE_MISS)
                odds = math.exp(of_place) * (straight * math.exp(of_angle) + 1 - straight)
                evidence, ends = evidence + math.log(meet * odds + 1 - meet), ends + 1
    # A contact not much longer than the noise may be only a corner's, and has no ends to speak of.
    has_ends = min(1.0, contact / (2 * TOUCHING * tolerance))
    return evidence + max(0, 2 - ends) * math.log(1 - meet) * has_ends
