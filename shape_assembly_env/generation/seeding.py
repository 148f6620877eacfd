"""The random streams from which puzzles are made."""

import numpy as np

from ..internal.arrays import Floats

# Each has a stream of its own, so that adding one to a scenario leaves the others as they were.
FOR_CUTS, FOR_CHIPS, FOR_PICTURE, FOR_TARGET = range(4)


def seeded_rng(seed: int | np.random.SeedSequence) -> np.random.Generator:
    """PCG64 by name, since NumPy may change its default, and a seed's puzzles must not change."""
    return np.random.Generator(np.random.PCG64(seed))


def seed_of(draw: Floats, purpose: int = FOR_CUTS) -> int:
    """The seed of an extra random stream for `purpose`, from a draw's last uniform."""
    return int(draw[-1] * 2**53) + purpose * 2**53
