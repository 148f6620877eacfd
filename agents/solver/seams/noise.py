"""How closely true seams fit."""

import math
from typing import NamedTuple

from shape_assembly_env.compiling import tight_kernel

from . import tuning
from .outlines import Outlines


class Noise(NamedTuple):
    tolerance: float  # by how much the gap of a true seam varies
    gap: float  # its usual width: negative where outlines are fat
    straight_trust: float  # from 0 to 1: how far straight edges count as evidence
    # How often two corners meet at a straight seam's end, and the outline then runs straight on.
    junctions: tuple[float, float] = tuning.ANY_CUTS
    inset: bool = False  # whether wear has moved whole edges inwards, which keeps the angles
    first_share: float = 0.5  # of the gap, that the first of two bodies has lost


def are_worn_curves(noise: Noise) -> bool:
    return noise.straight_trust < 1 and noise.tolerance > tuning.COARSE


@tight_kernel
def between(outlines: Outlines, noise: Noise, first: int, second: int) -> Noise:
    """The noise of two bodies' seam. A thin fragment has lost less, and the target nothing."""
    own, other = _wear_share(outlines, noise, first), _wear_share(outlines, noise, second)
    tolerance = noise.tolerance * math.sqrt((own * own + other * other) / 2)
    if second == outlines.target:
        tolerance, other = noise.tolerance * own, 0.0
    gap = noise.gap * (own + other) / 2
    share = own / (own + other)
    return Noise(tolerance, gap, noise.straight_trust, noise.junctions, noise.inset, share)


@tight_kernel
def _wear_share(outlines: Outlines, noise: Noise, body: int) -> float:
    most = tuning.MOST_WEAR * outlines.bodies[body]["thickness"]
    return 1.0 if noise.gap <= most or noise.inset else max(tuning.LEAST_WEAR, most / noise.gap)


@tight_kernel
def sample_stride(noise: Noise) -> int:
    is_curved = noise.straight_trust <= tuning.LEAST_STRAIGHT_TRUST
    return 2 if is_curved and noise.tolerance > tuning.COARSE else 1


@tight_kernel
def with_tolerance(noise: Noise, tolerance: float) -> Noise:
    _, gap, trust, junctions, inset, first_share = noise
    return Noise(tolerance, gap, trust, junctions, inset, first_share)


@tight_kernel
def fit_evidence(miss: float, tolerance: float, chance: float) -> float:
    """The evidence of one number, under Student's heavy-tailed noise of 3 degrees of freedom."""
    return math.log((1 + chance / tolerance) / (1 + (miss / tolerance) ** 2 / 3) ** 2)
