"""A person's corrections, as evidence that outweighs any other."""

from collections.abc import Iterable

import numpy as np

from shape_assembly_env.arrays import Array
from shape_assembly_env.compiling import tight_kernel

CORRECTION = np.dtype([("pair", np.int64, 2), ("evidence", float)])
NO_CORRECTIONS = np.zeros(0, CORRECTION)
TOGETHER, APART = 1e4, -1e6

Pair = tuple[int, int]


def corrections_of(together: Iterable[Pair], apart: Iterable[Pair]) -> Array:
    """From pairs that have the lower fragment first."""
    rows = [(pair, TOGETHER) for pair in together] + [(pair, APART) for pair in apart]
    return np.array(sorted(rows), CORRECTION)


@tight_kernel
def told(corrections: Array, first: int, second: int) -> float:
    """The evidence for a seam of these two, found by bisection."""
    low, high = 0, len(corrections)
    while low < high:
        middle = (low + high) // 2
        pair = corrections[middle]["pair"][0], corrections[middle]["pair"][1]
        if pair == (first, second):
            return float(corrections[middle]["evidence"])
        low, high = (middle + 1, high) if pair < (first, second) else (low, middle)
    return 0.0
