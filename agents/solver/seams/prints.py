"""What the colour network says of the print along each outline, and the evidence in it."""

import math
from typing import NamedTuple

import numpy as np

from shape_assembly_env.arrays import Array, Floats, Record
from shape_assembly_env.compiling import tight_kernel

from ...colour.strips import MATE_SIGNS, TAIL, TRAITS

# So many points of a print lie on an outline for each of the matcher's.
FINENESS = 2


class Prints(NamedTuple):
    # (1 or 2, P, 2 R, TRAITS) float32: plain and mirrored; values and variances of R readings,
    # whose scores are averaged.
    traits: Array
    say: float  # each point's share in one independent verdict
    usual: Floats  # (P,) each point's score against wrong partners
    decoy: int = 0  # how far from its own print a partner's is read


NO_PRINTS = Prints(np.zeros((1, 0, 2, TRAITS), np.float32), 0.0, np.zeros(0))


@tight_kernel
def point_score(own: Array, other: Array, beyond: Array, share: float) -> float:
    """Of a point against what lies this share of the way from another to the next `beyond` it."""
    score, far = 0.0, np.float32(share)
    for mean in range(0, len(own), 2):
        misses, volume, spread = np.float32(1), 1.0, mean + 1
        for trait in range(TRAITS):
            theirs = other[spread, trait] + far * (beyond[spread, trait] - other[spread, trait])
            facing = other[mean, trait] + far * (beyond[mean, trait] - other[mean, trait])
            miss, variance = (
                own[mean, trait] - MATE_SIGNS[trait] * facing,
                own[spread, trait] + theirs,
            )
            misses, volume = misses + miss * miss / variance, volume * variance
        score -= math.log(np.float64(misses) ** int(2 * TAIL) * volume)
    return score / len(own)


@tight_kernel
def stretch_odds(
    prints: Prints, points: Array, mirrored: int, own: float, other: float, length: float
) -> float:
    """The log-odds of two stretches that face each other, given their middles and length.

    All three are counted in the matcher's `points`.
    """
    odds, middle, half = 0.0, FINENESS * own, FINENESS * length / 2
    for place in range(math.floor(middle - half + 0.5), math.floor(middle + half + 0.5)):
        facing = FINENESS * other - 0.5 + (place + 0.5 - middle) * (2 * mirrored - 1)
        mine, low = _on_ring(points[int(own)], place), math.floor(facing)
        near = (_on_ring(points[int(other)], low) + prints.decoy) % len(prints.usual)
        far = (_on_ring(points[int(other)], low + 1) + prints.decoy) % len(prints.usual)
        theirs, beyond = prints.traits[0, near], prints.traits[0, far]
        score = point_score(prints.traits[mirrored, mine], theirs, beyond, facing - low)
        odds += prints.say * score - (prints.usual[mine] + prints.usual[near]) / 2
    return odds


@tight_kernel
def _on_ring(point: Record, place: int) -> int:
    first, count = FINENESS * point["first"], FINENESS * point["count"]
    return int(first + (place - first) % count)


@tight_kernel
def run_score(prints: Prints, mirrored: int, own: int, other: int, count: int) -> float:
    """Of so many points from `own` on, against as many from `other` on."""
    score = 0.0
    for step in range(count):
        # A neighbour runs along the same seam the other way, unless it is mirrored.
        facing = prints.traits[0, other + (step if mirrored else count - 1 - step)]
        score += point_score(prints.traits[mirrored, own + step], facing, facing, 0.0)
    return prints.say * score
