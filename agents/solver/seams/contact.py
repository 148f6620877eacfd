"""The evidence that two bodies, lying as they do, share a seam.

It takes some numbers to describe an outline: two for a straight edge, about one for each bend of a
curve, and a position and an angle for a corner. Each number that the other outline repeats is
evidence, and the more so the smaller the noise is against a chance miss.
"""

import math
from typing import NamedTuple

from shape_assembly_env.arrays import Record
from shape_assembly_env.compiling import tight_kernel

from . import tuning
from .distance import gap_at
from .motions import Motion, cross, dot, moved, squared, turned, undone
from .outlines import Outlines


class Noise(NamedTuple):
    tolerance: float  # by how much the gap of a true seam varies
    gap: float  # its usual width: negative where outlines are fat
    straight_trust: float  # from 0 to 1: how far straight edges count as evidence
    regularity: float = tuning.IRREGULAR  # how often a straight seam ends where two cuts cross
    inset: bool = False  # whether wear has moved whole edges inwards, which keeps the angles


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
    own = _side(outlines, noise, first, second, motion, 1)
    if second == outlines.target:
        evidence = own.curved + own.straight - 2 * own.overlap
        return Contact(
            evidence,
            own.length,
            own.sectors,
            0,
            own.middle,
            _if_straight(own, own.straight),
            own.normal,
        )
    other = _side(outlines, noise, second, first, undone(motion), 1)
    straight = (own.straight + other.straight) / 2
    on_line = _if_straight(own, straight)
    trust = noise.straight_trust if on_line > max(0.0, own.curved) else 1.0
    if own.length > 0:
        straight += _corner_evidence(
            outlines, noise, first, second, motion, min(own.length, other.length)
        )
    evidence = (own.curved + other.curved) / 2 - own.overlap - other.overlap
    evidence += straight * trust
    length = (own.length + other.length) / 2
    return Contact(
        evidence, length, own.sectors, other.sectors, own.middle, on_line * trust, own.normal
    )


@tight_kernel
def glance(outlines: Outlines, noise: Noise, first: int, second: int, motion: Motion) -> float:
    """A rough evidence, from every other sample of the first body."""
    own = _side(outlines, noise, first, second, motion, 2)
    return 2 * (own.curved + own.straight - 2 * own.overlap)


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
def usual_gap(outlines: Outlines, noise: Noise, second: int) -> float:
    """The target has lost nothing, so the gap against it is half as wide."""
    return noise.gap / 2 if second == outlines.target else noise.gap


@tight_kernel
def meeting_edge(own: Record, other: Record, motion: Motion, noise: Noise) -> tuple[complex, float]:
    """If two convex corners start a seam together: its way, and the longer of its two edges.

    `motion` takes `own` into the frame of `other`. The way is 0 if they do not.
    """
    if max(own["angle"], other["angle"]) < math.pi:
        for ahead in (True, False):
            way = turned(motion, own["ahead"] if ahead else own["behind"])
            length = own["ahead_length"] if ahead else own["behind_length"]
            opposite = ahead == (motion[2] < 0)
            other_way = other["ahead"] if opposite else other["behind"]
            other_length = other["ahead_length"] if opposite else other["behind_length"]
            slack = min(
                tuning.MOST_SKEW,
                tuning.TOUCHING * noise.tolerance * (1 / length + 1 / other_length),
            )
            if dot(way, other_way) > 0 and abs(cross(way, other_way)) < slack:
                beside = cross(other_way, moved(motion, own["point"]) - other["point"])
                if abs(beside) < abs(noise.gap) + tuning.TOUCHING * noise.tolerance:
                    return other_way, max(length, other_length)
    return 0j, 0.0


@tight_kernel
def corner_miss(own: Record, other: Record, apart: complex, way: complex, noise: Noise) -> float:
    """How much further along their seam one corner lies than the other, wear apart."""
    if not noise.inset:
        return dot(apart, way)
    # The sharper a corner, the further an inset draws it back.
    retreats = 1 / math.tan(own["angle"] / 2) - 1 / math.tan(other["angle"] / 2)
    return dot(apart, way) - noise.gap / 2 * retreats


@tight_kernel
def with_tolerance(noise: Noise, tolerance: float) -> Noise:
    return Noise(tolerance, noise.gap, noise.straight_trust, noise.regularity, noise.inset)


@tight_kernel
def _if_straight(side: _Side, evidence: float) -> float:
    return evidence if squared(side.normal) > tuning.ONE_LINE**2 else 0.0


@tight_kernel
def _fit(miss: float, tolerance: float, chance: float) -> float:
    """The evidence of one number, under Student's heavy-tailed noise of 3 degrees of freedom."""
    return math.log((1 + chance / tolerance) / (1 + (miss / tolerance) ** 2 / 3) ** 2)


@tight_kernel
def _side(
    outlines: Outlines, noise: Noise, first: int, second: int, motion: Motion, stride: int
) -> _Side:
    body, tolerance = outlines.bodies[first], noise.tolerance
    usual = usual_gap(outlines, noise, second)
    narrow = tuning.NARROW * min(1.0, body["size"], outlines.bodies[second]["size"])
    sight = min(tuning.SIGHT, max(narrow, (tuning.TOUCHING + 1) * tolerance) + abs(usual))
    curved = straight = overlap = length = 0.0
    sectors, middle, normals = 0, 0j, 0j
    for index in range(body["first_sample"], body["first_sample"] + body["samples"], stride):
        sample = outlines.samples[index]
        point = moved(motion, sample["point"])
        gap, normal = gap_at(outlines.distances, second, point, sight)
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
        fit = _fit(miss, tolerance, sample["chance"])
        if abs(miss) < tuning.TOUCHING * tolerance:
            length, middle = length + sample["length"], middle + point * sample["length"]
            normals += normal * sample["length"]
            sectors |= 1 << sample["sector"]
        if sample["straight"]:  # Thin wedges between straight edges are common.
            straight += sample["weight"] * max(fit, 0.0)
        else:
            curved += sample["weight"] * max(fit, -tuning.NEAR_MISS * min(1, 2 - 2 * gap / sight))
    each = 1 / max(length, 1e-12)
    return _Side(curved, straight, overlap, length, sectors, middle * each, normals * each)


@tight_kernel
def _corner_evidence(
    outlines: Outlines, noise: Noise, first: int, second: int, motion: Motion, contact: float
) -> float:
    """Of corners that meet at a seam's end, and of their angles if the outline runs straight on."""
    body, other_body, evidence = outlines.bodies[first], outlines.bodies[second], 0.0
    tolerance, often, ends = tuning.CORNER_WEAR * noise.tolerance, noise.regularity, 0
    for i in range(body["first_corner"], body["first_corner"] + body["corners"]):
        own = outlines.corners[i]
        point = moved(motion, own["point"])
        for j in range(
            other_body["first_corner"], other_body["first_corner"] + other_body["corners"]
        ):
            other = outlines.corners[j]
            if squared(point - other["point"]) > (tuning.SIGHT + tuning.TOUCHING * tolerance) ** 2:
                continue
            way, length = meeting_edge(own, other, motion, noise)
            if length == 0:
                continue
            # One end can always be made to meet. That the other does too says that lengths agree.
            chance = tuning.CORNER_CHANCE * length
            chance = chance if ends else min(chance, tuning.MOST_CHANCE)
            position = _fit(
                corner_miss(own, other, point - other["point"], way, noise), tolerance, chance
            )
            if position > math.log(1 - often):
                leverage = own["ahead_length"] ** -2 + own["behind_length"] ** -2
                leverage += other["ahead_length"] ** -2 + other["behind_length"] ** -2
                slack = (tuning.INSET_TOLERANCE if noise.inset else noise.tolerance) * math.sqrt(
                    leverage
                )
                bend = own["angle"] + other["angle"] - math.pi
                angle = _fit(bend, slack, tuning.ANGLE_CHANCE)
                crossing = math.exp(position) * (often * math.exp(angle) + 1 - often)
                evidence, ends = evidence + math.log(often * crossing + 1 - often), ends + 1
    # A contact not much longer than the noise may be only a corner's, and has no ends to speak of.
    return evidence + max(0, 2 - ends) * math.log(1 - often) * min(
        1.0, contact / (2 * tuning.TOUCHING * tolerance)
    )
