"""What a pixel action means. Nothing else in the project decodes one.

An action is fragment, row, column and, where there are several, an orientation. The rules know only
placements: rows of fragment, x, y, degrees and flip.
"""

import numpy as np

from ..arrays import Floats, Ints
from ..compiling import kernel, tight_kernel
from .rules import PLACEMENT_FIELDS, Boards, Rules, step


@tight_kernel
def decode_orientation(orientation: int, rotations: int) -> tuple[float, bool]:
    """The counter-clockwise angle in degrees, and whether the fragment is mirrored before that."""
    return orientation % rotations * 360 / rotations, orientation >= rotations


def encode_orientation(degrees: float, flip: bool, rotations: int) -> int:
    """The orientation whose angle is nearest."""
    return round(degrees / 360 * rotations) % rotations + rotations * flip


@kernel
def decode_actions(actions: Ints, chosen: Ints, resolution: int, rotations: int) -> Floats:
    """The placements of the chosen rows of `actions`."""
    placements = np.empty((len(chosen), PLACEMENT_FIELDS))
    for i in range(len(chosen)):
        action, placement = actions[chosen[i]], placements[i]
        degrees, flip = decode_orientation(action[3] if len(action) > 3 else 0, rotations)
        placement[0] = action[0]
        placement[1], placement[2] = action[2] / resolution - 0.5, 0.5 - action[1] / resolution
        placement[3], placement[4] = degrees, flip
    return placements


@kernel
def play_actions(boards: Boards, rules: Rules, chosen: Ints, actions: Ints) -> None:
    """Play `actions[board]`, which must lie in the action space, on each chosen board."""
    step(boards, rules, chosen, decode_actions(actions, chosen, rules.resolution, rules.rotations))
