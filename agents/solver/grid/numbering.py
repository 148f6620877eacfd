"""How sides are numbered, for kernels and for arrays alike.

Piece p has sides 4p to 4p + 3, counter-clockwise. Where N pieces may be mirrored, the mirror image
of piece p counts as piece N + p. Directions are 0 for down, 1 for right, 2 for up and 3 for left.
"""

import numpy as np

from shape_assembly_env.internal.arrays import Array, Ints
from shape_assembly_env.internal.compiling import tight_kernel

TAB, PLAIN, SOCKET, BORDER = range(4)  # The kinds of a jigsaw's sides. A tile's is its direction.
NONE = -1
# Along x and y, to the next cell in each direction.
STEPS = ((0, -1), (1, 0), (0, 1), (-1, 0))


def next_side(side: Ints, steps: int | Ints = 1) -> Ints:
    """The side of the same piece that is so many further counter-clockwise."""
    return (side & ~3) | ((side + steps) & 3)


@tight_kernel
def turned(side: int, steps: int) -> int:
    """`next_side` in a kernel."""
    return (side & ~3) | ((side + steps) & 3)


def mirror_image(sides: Ints, pieces: int) -> Ints:
    """The same sides on the pieces' mirror images. A mirror swaps right and left."""
    return (sides // 4 + pieces) % (2 * pieces) * 4 + -sides % 4


def pairs_of(mates: Ints) -> Ints:
    """(S, 2) with the lower side first, from each side's mate or NONE."""
    lower = np.flatnonzero(mates > np.arange(len(mates)))
    return np.column_stack([lower, mates[lower]])


def distinct_pairs(pairs: Ints) -> Ints:
    """Each once, with its lower side first."""
    return np.column_stack(np.divmod(np.unique(keys_of(pairs)), 2**32))


def keys_of(pairs: Ints) -> Ints:
    """One number for each pair, whichever side comes first."""
    first, second = pairs.T
    return np.asarray(np.minimum(first, second) << 32 | np.maximum(first, second))


def with_mirror_images(values: Array, flips: bool, order: tuple[int, ...] = (0, 3, 2, 1)) -> Array:
    """(N, 4, S, ...) along each side, followed by the same for the pieces' mirror images."""
    return np.concatenate([values, values[:, order, ::-1]]) if flips else values
