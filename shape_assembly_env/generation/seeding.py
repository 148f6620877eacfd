"""The random streams from which puzzles are made."""

import numpy as np

from ..arrays import Floats


def seeded_rng(seed: int | np.random.SeedSequence) -> np.random.Generator:
    """PCG64 by name, since NumPy may change its default, and a seed's puzzles must not change."""
    return np.random.Generator(np.random.PCG64(seed))


def seed_of(draw: Floats) -> int:
    """A draw's last uniform seeds whatever needs an open-ended number of them."""
    return int(draw[-1] * 2**53)
