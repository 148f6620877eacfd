"""Decoding actions into placements. No other code decodes an action.

A pixel action is fragment, row, column and, where there are several, an orientation. A continuous
one is a score for each fragment, x, y and, where they are allowed, an angle and a mirroring. Both
are rows of floats here. The rules know only placements.
"""

import math

from ..internal.arrays import Array, Floats
from ..internal.compiling import tight_kernel
from .boards import RuleSet


@tight_kernel
def decode_orientation(orientation: int, rotations: int) -> tuple[float, bool]:
    """The counter-clockwise angle in degrees, and whether the fragment is mirrored before that."""
    flip = orientation >= rotations
    return (orientation - rotations * flip) * 360 / rotations, flip


@tight_kernel
def in_space(action: Floats, slots: int, rules: RuleSet) -> bool:
    inside, orientations = True, rules.rotations * (1 + rules.flips)
    for axis in range(len(action)):
        value = action[axis]
        if rules.continuous:
            inside &= abs(value) <= 1
        else:
            size = slots if axis == 0 else orientations if axis == 3 else rules.resolution
            inside &= 0 <= value < size and value == int(value)
    return inside


@tight_kernel
def decode(action: Floats, available: Array, rules: RuleSet, placement: Floats) -> None:
    """Write the placement of an action that lies in its space."""
    slots = len(available)
    if rules.continuous:
        placement[0] = _highest(action, available)
        placement[1], placement[2] = action[slots] / 2, action[slots + 1] / 2
        placement[3] = _degrees(action[slots + 2], rules) if rules.rotations > 1 else 0.0
        placement[4] = rules.flips and action[len(action) - 1] > 0
    else:
        placement[0] = action[0]
        placement[1] = action[2] / rules.resolution - 0.5
        placement[2] = 0.5 - action[1] / rules.resolution
        orientation = int(action[3]) if len(action) > 3 else 0
        placement[3], placement[4] = decode_orientation(orientation, rules.rotations)


@tight_kernel
def decode_each(actions: Floats, available: Array, rules: RuleSet, placements: Floats) -> int:
    """Decode every row. Return the index of the first that is outside the space, or else -1."""
    for row in range(len(actions)):
        if not in_space(actions[row], len(available), rules):
            return row
        decode(actions[row], available, rules, placements[row])
    return -1


@tight_kernel
def _highest(scores: Floats, available: Array) -> int:
    best, highest = 0, -math.inf
    for fragment in range(len(available)):
        score = scores[fragment] if available[fragment] else -math.inf
        best, highest = (fragment, score) if score > highest else (best, highest)
    return best


@tight_kernel
def _degrees(half_turns: float, rules: RuleSet) -> float:
    if rules.free:
        return 180 * half_turns + (360 if half_turns < 0 else 0)
    steps = round(half_turns / 2 * rules.rotations)
    return (steps + (rules.rotations if steps < 0 else 0)) * 360 / rules.rotations
