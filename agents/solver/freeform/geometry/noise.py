"""How closely true seams fit."""

import math
from typing import NamedTuple

from shape_assembly_env.internal.compiling import tight_kernel

from .outlines import Outlines

# The tolerances that are tried, from a float's rounding to heavy wear.
TOLERANCES = (1e-7, 1e-5, 1e-4, 4e-4, 1e-3, 2e-3, 3.5e-3, 6e-3, 0.01, 0.016, 0.025, 0.04, 0.06)
UNWORN = 1e-4  # Polygons that fit to within this tolerance have no wear.
COARSE = 0.012  # Curves that fit worse than this are worn, and are measured at every other sample.
TOUCHING = 4  # Outlines touch where their gap is within so many tolerances of the usual one.
LEAST_STRAIGHT_WEIGHT = 0.1  # Among curves, straight edges are a rim, and fit each other by chance.
MOST_WEAR = 0.25  # A seam's gap is at most this share of its fragments' thickness,
LEAST_WEAR = 0.1  # but at least this share of the usual gap.


class Junctions(NamedTuple):
    """The probabilities of what happens at the end of a straight seam."""

    corners_meet: float
    runs_straight: float  # given that they do: that the outline runs straight on past the seam


ANY_CUTS = Junctions(0.5, 0.5)
ENDING_CUTS = Junctions(0.5, 0.98)  # Each ends on an older one.
CROSSING_CUTS = Junctions(0.98, 0.98)


class Noise(NamedTuple):
    tolerance: float
    gap: float  # the usual width of a true seam: negative where outlines are fat
    straight_weight: float  # from 0 to 1: how far straight edges count as evidence
    junctions: Junctions = ANY_CUTS
    inset: bool = False  # whether wear has moved whole edges inwards, which keeps the angles
    first_share: float = 0.5  # of the gap, that the first of two bodies has lost

    @property
    def has_curves(self) -> bool:
        return self.straight_weight < 1

    @property
    def has_worn_curves(self) -> bool:
        return self.has_curves and self.tolerance > COARSE


@tight_kernel
def noise_between(outlines: Outlines, noise: Noise, first: int, second: int) -> Noise:
    """The noise of two bodies' seam. A thin fragment has lost less, and the target nothing."""
    own = _wear_share(outlines.bodies[first]["thickness"], noise)
    other = _wear_share(outlines.bodies[second]["thickness"], noise)
    tolerance = noise.tolerance * math.sqrt((own * own + other * other) / 2)
    if second == outlines.target:
        tolerance, other = noise.tolerance * own, 0.0
    gap, share = noise.gap * (own + other) / 2, own / (own + other)
    return Noise(tolerance, gap, noise.straight_weight, noise.junctions, noise.inset, share)


@tight_kernel
def _wear_share(thickness: float, noise: Noise) -> float:
    """How much of the usual wear a fragment of this thickness has had."""
    most = MOST_WEAR * thickness
    return 1.0 if noise.gap <= most or noise.inset else max(LEAST_WEAR, most / noise.gap)


@tight_kernel
def sample_stride(noise: Noise) -> int:
    return 2 if noise.straight_weight <= LEAST_STRAIGHT_WEIGHT and noise.tolerance > COARSE else 1


@tight_kernel
def with_tolerance(noise: Noise, tolerance: float) -> Noise:
    _, gap, straight_weight, junctions, inset, first_share = noise
    return Noise(tolerance, gap, straight_weight, junctions, inset, first_share)


@tight_kernel
def fit_evidence(miss: float, tolerance: float, random_miss: float) -> float:
    """The evidence of one number, under Student's heavy-tailed noise of 3 degrees of freedom."""
    return math.log((1 + random_miss / tolerance) / (1 + (miss / tolerance) ** 2 / 3) ** 2)
