"""From fragments that lie assembled to ones that tell nothing of where they were."""

from ..arrays import Floats, Ints
from ..compiling import tight_kernel
from .actions import decode_orientation
from .rings import orient_ring, turn


@tight_kernel
def shuffle(uniforms: Floats, order: Ints) -> None:
    """Fisher and Yates's permutation."""
    for i in range(len(order)):
        other = int(uniforms[i] * (i + 1))
        order[i] = order[other]
        order[other] = i


@tight_kernel
def drawn_turning(uniform: float, rotations: int, flips: bool, free: bool) -> tuple[float, bool]:
    """The angle and the mirroring that put a scrambled fragment back."""
    sides = 1 + flips
    if free:
        degrees = uniform * (360 * sides)
        return (degrees - 360, True) if degrees >= 360 else (degrees, False)
    return decode_orientation(int(uniform * rotations * sides), rotations)


@tight_kernel
def turn_back(ring: Floats, degrees: float, flip: bool, out: Floats) -> None:
    """Write the ring with a turning undone. A mirroring with a turn is its own inverse."""
    cos, sin = turn(degrees)
    orient_ring(ring, cos, sin if flip else -sin, flip, out)
