"""The evidence that two bodies, lying as they do, share a seam: log-odds, as a sum of terms.

It takes some numbers to describe an outline: two for a straight edge, about one for each bend of a
curve, and a position and an angle for a corner. Each number that the other outline repeats is
evidence, and the more so the smaller the noise is against a chance miss. That decides between
clean seams. Wear drowns it, and then the matcher's term decides.
"""

import math
from typing import NamedTuple

import numpy as np

from shape_assembly_env.arrays import Record
from shape_assembly_env.compiling import tight_kernel

from ...matcher.points import STEP
from . import tuning
from .distance import gap_at
from .junctions import junction_evidence
from .motions import Motion, dot, moved, squared, turned, undone
from .noise import Noise, between, fit_evidence, sample_stride
from .outlines import Outlines
from .prints import stretch_odds
from .rings import ALL_SECTORS
from .sides import SIDE_SECTORS, side_score, side_towards
from .vectors import log_odds


class Terms(NamedTuple):
    shape: float  # how exactly the outlines follow each other
    junctions: float  # how their corners meet at the seam's ends
    matcher: float  # what the network says of the points that face each other
    colour: float  # how the print goes on from one to the other
    overlap: float  # never positive


class Contact(NamedTuple):
    evidence: float
    length: float
    first_sectors: int  # the stretches of each outline that touch, as bits
    second_sectors: int
    middle: complex  # in the second body's frame
    on_line: float  # the part of the evidence that is only that of lying along one straight line
    normal: complex  # of that line


class _Side(NamedTuple):
    """What one outline's samples say."""

    matched: float
    colour: float
    curved: float
    straight: float
    overlap: float
    length: float
    sectors: int
    middle: complex
    normal: complex  # the mean, which is shorter than 1 unless the contact is straight


@tight_kernel
def contact_of(
    outlines: Outlines, noise: Noise, first: int, second: int, motion: Motion
) -> Contact:
    """`motion` takes the first body into the frame of the second, which alone may be the target."""
    if outlines.tiles.pitch:
        return _tile_contact(outlines, first, second, motion)
    noise = between(outlines, noise, first, second)
    stride = sample_stride(noise)
    has_colour = len(outlines.prints.usual) > 0 and second != outlines.target
    own = _side(outlines, noise, first, second, motion, stride, has_colour)
    if second == outlines.target:
        terms = Terms(own.curved + own.straight, 0.0, own.matched, 0.0, -2 * own.overlap)
        on_line = _if_straight(own, own.straight)
        return Contact(_total(terms), own.length, own.sectors, 0, own.middle, on_line, own.normal)
    other = _side(outlines, noise, second, first, undone(motion), stride, False)
    straight = (own.straight + other.straight) / 2
    on_line = _if_straight(own, straight)
    trust = noise.straight_trust if on_line > max(0.0, own.curved) else 1.0
    shorter = min(own.length, other.length)
    ends = junction_evidence(outlines, noise, first, second, motion, shorter) if own.length else 0.0
    has_twins = len(outlines.repeated) > 0
    most_cost = tuning.MOST_TWIN_COLOUR_COST if has_twins else tuning.MOST_COLOUR_COST
    terms = Terms(
        (own.curved + other.curved) / 2 + trust * straight,
        trust * ends,
        (own.matched + other.matched) / 2,
        trust * tuning.COLOUR_WEIGHT * max(own.colour, -most_cost * own.length),
        -own.overlap - other.overlap,
    )
    length = (own.length + other.length) / 2
    if has_twins and is_featureless(length, own.normal):
        terms, on_line = Terms(0.0, 0.0, 0.0, 0.0, terms.overlap), 0.0
    return Contact(
        _total(terms), length, own.sectors, other.sectors, own.middle, trust * on_line, own.normal
    )


@tight_kernel
def is_featureless(length: float, normal: complex) -> bool:
    """Whether a contact is such as two rims, or two corners, of a jigsaw would make."""
    return length < tuning.SHORT_CONTACT or squared(normal) > tuning.FLAT_CONTACT**2


@tight_kernel
def glance(outlines: Outlines, noise: Noise, first: int, second: int, motion: Motion) -> float:
    """A rough evidence, from every other sample of the first body."""
    noise = between(outlines, noise, first, second)
    own = _side(outlines, noise, first, second, motion, 2 * sample_stride(noise), False)
    return own.matched + own.curved + own.straight - 2 * own.overlap


@tight_kernel
def colour_of(outlines: Outlines, noise: Noise, first: int, second: int, motion: Motion) -> float:
    """The log-odds of the two prints alone."""
    noise = between(outlines, noise, first, second)
    return _side(outlines, noise, first, second, motion, sample_stride(noise), True).colour


@tight_kernel
def are_apart(own: Record, other: Record, motion: Motion, margin: float) -> bool:
    """Whether a side of either body's rectangle has the other more than `margin` beyond it."""
    sides = (
        turned(motion, own["along"]),
        turned(motion, own["across"]),
        other["along"],
        other["across"],
    )
    apart = moved(motion, own["middle"]) - other["middle"]
    for axis in sides:
        gap = abs(dot(apart, axis))
        for side in sides:
            gap -= abs(dot(side, axis))
        if gap > 0 and gap * gap > margin * margin * squared(axis):
            return True
    return False


@tight_kernel
def collides(outlines: Outlines, first: int, second: int, motion: Motion, depth: float) -> bool:
    """Whether a core of either body lies more than `depth` inside the other."""
    if outlines.tiles.pitch:
        return squared(motion[0]) < tuning.SAME_PLACE**2
    back = undone(motion)
    for core in range(tuning.CORES):
        point = moved(motion, outlines.cores[first, core])
        if gap_at(outlines.distances, second, point, 0.0)[0] < -depth:
            return True
        point = moved(back, outlines.cores[second, core])
        if second != outlines.target and gap_at(outlines.distances, first, point, 0.0)[0] < -depth:
            return True
    return False


@tight_kernel
def _tile_contact(outlines: Outlines, first: int, second: int, motion: Motion) -> Contact:
    """Any two sides of tiles fit exactly, so only their colour says anything."""
    tiles, mirrored = outlines.tiles, int(motion[2] < 0)
    own, other = side_towards(tiles, undone(motion)[0]), side_towards(tiles, motion[0])
    if own < 0 or other < 0:
        return Contact(0.0, 0.0, 0, 0, 0j, 0.0, 0j)
    odds = side_score(outlines.prints, tiles, 4 * first + own, 4 * second + other, mirrored)
    odds += tuning.TILE_LEAD - tiles.usual[first, own] - tiles.usual[second, other]
    evidence = float(np.logaddexp(odds, tuning.TILE_FLOOR))
    length = tiles.pitch.imag if own % 2 else tiles.pitch.real
    return Contact(evidence, length, SIDE_SECTORS[own], SIDE_SECTORS[other], motion[0] / 2, 0.0, 0j)


@tight_kernel
def _total(terms: Terms) -> float:
    return terms.shape + terms.junctions + terms.matcher + terms.colour + terms.overlap


@tight_kernel
def _if_straight(side: _Side, evidence: float) -> float:
    return evidence if squared(side.normal) > tuning.ONE_LINE**2 else 0.0


@tight_kernel
def _side(
    outlines: Outlines,
    noise: Noise,
    first: int,
    second: int,
    motion: Motion,
    stride: int,
    has_colour: bool,
) -> _Side:
    body, tolerance = outlines.bodies[first], noise.tolerance
    usual, mirrored = noise.gap, int(motion[2] < 0)
    narrow = tuning.NARROW * min(1.0, body["size"], outlines.bodies[second]["size"])
    sight = min(tuning.SIGHT, max(narrow, (tuning.TOUCHING + 1) * tolerance) + abs(usual))
    matched = colour = curved = straight = overlap = length = 0.0
    sectors, middle, normals = 0, 0j, 0j
    for index in range(body["first_sample"], body["first_sample"] + body["samples"], stride):
        sample = outlines.samples[index]
        point = moved(motion, sample["point"])
        gap, normal, step = gap_at(outlines.distances, second, point, sight)
        if gap > sight:
            continue
        miss, facing = gap - usual, -dot(turned(motion, sample["normal"]), normal)
        depth = (min(0.0, usual - tuning.FREE_DEPTH * tolerance) - gap) / tolerance
        if depth > 0:
            overlap += (
                tuning.OVERLAP_COST
                * sample["length"]
                * math.log(1 + (depth / tuning.FREE_DEPTH) ** 2)
            )
        elif facing < -tuning.FACING and gap < tolerance:  # One lies on top of the other.
            overlap += tuning.OVERLAP_COST * sample["length"]
        if facing < (tuning.PARALLEL if sample["straight"] else tuning.FACING):
            continue
        if abs(miss) < tuning.TOUCHING * tolerance:
            length, middle = length + sample["length"], middle + point * sample["length"]
            normals += normal * sample["length"]
            sectors |= 1 << sample["sector"]
            odds = log_odds(outlines.vectors, mirrored, int(sample["step"]), int(step))
            matched += sample["say"] * max(odds, tuning.LEAST_ODDS)
            if has_colour:
                steps = stride * sample["length"] / STEP
                colour += stretch_odds(
                    outlines.prints, outlines.points, mirrored, sample["step"], step, steps
                )
        if sample["straight"]:  # Thin wedges between straight edges are common.
            straight += sample["weight"] * max(fit_evidence(miss, tolerance, sample["chance"]), 0.0)
        else:
            chance = max(sample["chance"], tuning.LEAST_CHANCE * tolerance)
            least = -tuning.NEAR_MISS * min(1, 2 - 2 * gap / sight)
            fit = max(fit_evidence(miss, tolerance, chance), least)
            curved += sample["weight"] * sample["chance"] / chance * fit
    each = 1 / max(length, 1e-12)
    if stride > 1:  # The samples that were passed over lie in the next sectors.
        sectors |= sectors << 1 & ALL_SECTORS
    return _Side(
        stride * matched,
        colour,
        stride * curved,
        stride * straight,
        stride * overlap,
        stride * length,
        sectors,
        middle * each,
        normals * each,
    )
