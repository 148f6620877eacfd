"""The evidence of a straight seam's ends, where two corners may meet."""

import math

from shape_assembly_env.arrays import Record
from shape_assembly_env.compiling import tight_kernel

from . import tuning
from .motions import Motion, cross, dot, moved, squared, turned
from .noise import Noise, fit_evidence
from .outlines import Outlines


@tight_kernel
def junction_evidence(
    outlines: Outlines, noise: Noise, first: int, second: int, motion: Motion, contact: float
) -> float:
    """Of corners that meet at a seam's end, and of their angles if the outline runs straight on."""
    body, other_body, evidence = outlines.bodies[first], outlines.bodies[second], 0.0
    tolerance, (often, straight_on), ends = tuning.CORNER_WEAR * noise.tolerance, noise.junctions, 0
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
            position = fit_evidence(
                corner_miss(own, other, point - other["point"], way, noise), tolerance, chance
            )
            if position > math.log(1 - often):
                leverage = own["ahead_length"] ** -2 + own["behind_length"] ** -2
                leverage += other["ahead_length"] ** -2 + other["behind_length"] ** -2
                slack = (tuning.INSET_TOLERANCE if noise.inset else noise.tolerance) * math.sqrt(
                    leverage
                )
                bend = own["angle"] + other["angle"] - math.pi
                angle = fit_evidence(bend, slack, tuning.ANGLE_CHANCE)
                crossing = math.exp(position) * (straight_on * math.exp(angle) + 1 - straight_on)
                evidence, ends = evidence + math.log(often * crossing + 1 - often), ends + 1
    # A contact not much longer than the noise may be only a corner's, and has no ends to speak of.
    return evidence + max(0, 2 - ends) * math.log(1 - often) * min(
        1.0, contact / (2 * tuning.TOUCHING * tolerance)
    )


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
    own_loss, other_loss = noise.gap * noise.first_share, noise.gap * (1 - noise.first_share)
    retreats = own_loss * _retreat(own, noise) - other_loss * _retreat(other, noise)
    return dot(apart, way) - retreats


@tight_kernel
def _retreat(corner: Record, noise: Noise) -> float:
    """How far wear draws a corner back along its edges, against how far it draws back an edge."""
    half = corner["angle"] / 2
    return 1 / math.tan(half) if noise.inset else math.sqrt(2) * math.cos(half)
