"""From fragments that lie assembled to ones that tell nothing of where they were."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..arrays import Floats
from ..geometry import Shape, box_centre, in_standard_order
from ..kernels.scrambling import drawn_turning, shuffle
from ..puzzle import Assembly, Pose, Puzzle, Rotations
from .seeding import seeded_rng


class Scrambled(NamedTuple):
    origin: int  # its index before the shuffle
    shape: Shape
    pose: Pose  # that puts it back


def scramble(
    in_place: Sequence[Shape], rotations: Rotations, flips: bool, uniforms: Floats
) -> list[Scrambled]:
    """Shuffle, turn and centre N fragments by 2 N uniforms."""
    order = np.zeros(len(in_place), np.int64)
    shuffle(uniforms, order)
    scrambled, steps = [], 1 if rotations == "free" else int(rotations)
    for origin, uniform in zip(order.tolist(), uniforms[len(in_place) :], strict=True):
        angle, flip = drawn_turning(uniform, steps, bool(flips), rotations == "free")
        # The inverse of the orientation; a mirroring with a turn is its own.
        turned = Pose(0, 0, angle if flip else -angle, flip).apply(in_place[origin])
        middle = box_centre(turned)
        x, y = Pose(0, 0, angle, flip).move(middle)
        shape = in_standard_order(Pose(-middle[0], -middle[1]).apply(turned))
        scrambled.append(Scrambled(origin, shape, Pose(x, y, angle, flip)))
    return scrambled


def scramble_puzzle(assembled: Puzzle, rotations: Rotations, seed: int) -> Assembly:
    """The solution of a puzzle whose fragments lie in place, once `rotations` have turned them."""
    uniforms = seeded_rng(seed).random(2 * len(assembled.fragments))
    scrambled = scramble(assembled.fragments, rotations, assembled.flips, uniforms)
    of_target, *of_fragments = assembled.properties
    puzzle = replace(
        assembled,
        fragments=[each.shape for each in scrambled],
        properties=[of_target, *(of_fragments[each.origin] for each in scrambled)],
    )
    return Assembly(puzzle, [each.pose for each in scrambled])
