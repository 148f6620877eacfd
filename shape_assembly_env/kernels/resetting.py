"""Whole resets in compiled code, for the puzzles that the paper's rule can cut.

`generation.generator` makes the same puzzles as polygons, from the same draw. A draw is a row of
uniforms: one for the target, N to shuffle, N to orient, then those of the cuts.
"""

from typing import NamedTuple

import numpy as np

from ..arrays import Floats, Ints
from ..compiling import kernel, tight_kernel, view_kernel
from .actions import decode_orientation
from .cutting import CutRings, cut_target, new_cut_rings, shuffle
from .rings import centre, copy_points, orient_ring, turn, write_padded
from .rules import Boards, Rules, begin, loose_shapes
from .shapes import part_ring


class Recipe(NamedTuple):
    targets: Floats  # (T, V, 2) centred rings
    sizes: Ints  # (T,)
    mondrian: bool
    missing: int


@view_kernel
def read_draw(draw: Floats, fragments: int) -> tuple[float, Floats, Floats]:
    """The draw's uniforms for the target, for scrambling, and for the cuts."""
    return draw[0], draw[1 : 1 + 2 * fragments], draw[1 + 2 * fragments :]


@kernel
def reset_boards(boards: Boards, rules: Rules, recipe: Recipe, chosen: Ints, draws: Floats) -> None:
    """Begin a new puzzle on each chosen board, from its row of `draws`."""
    count = boards.available.shape[1]
    cut, order = new_cut_rings(count, recipe.targets.shape[1]), np.zeros(count, np.int64)
    _reset_each(boards, rules, recipe, chosen, draws, cut, order)


@tight_kernel
def _reset_each(
    boards: Boards,
    rules: Rules,
    recipe: Recipe,
    chosen: Ints,
    draws: Floats,
    cut: CutRings,
    order: Ints,
) -> None:
    count = len(order)
    kept = count - recipe.missing
    orientations = rules.rotations * (2 if rules.flips else 1)
    for board in chosen:
        for_target, for_scrambling, for_cuts = read_draw(draws[board], count)
        index = int(for_target * len(recipe.sizes))
        target = recipe.targets[index, : recipe.sizes[index]]
        cut_target(target, recipe.mondrian, for_cuts, cut)
        shuffle(for_scrambling, order)

        copy_points(target, _add_ring(boards, board, 0, len(target)))
        for fragment in range(kept):
            in_place = cut.rings[order[fragment], : cut.sizes[order[fragment]]]
            orientation = int(for_scrambling[count + fragment] * orientations)
            degrees, flip = decode_orientation(orientation, rules.rotations)
            cos, sin = turn(degrees)
            ring = _add_ring(boards, board, fragment + 1, len(in_place))
            # The inverse of the orientation; a mirroring with a turn is its own.
            orient_ring(in_place, cos, sin if flip else -sin, flip, ring)
            centre(ring)
        if not rules.pixels:
            _write_outlines(boards, board, kept)
        begin(boards, rules, board, kept)


@view_kernel
def _add_ring(boards: Boards, board: int, shape: int, size: int) -> Floats:
    """Make room for a shape of one part, after the shapes before it."""
    boards.shape_starts[board, shape + 1] = shape + 1
    boards.part_starts[board, shape + 1] = boards.part_starts[board, shape] + size
    return part_ring(loose_shapes(boards, board), shape)


@tight_kernel
def _write_outlines(boards: Boards, board: int, fragments: int) -> None:
    outlines = boards.outlines[board]
    for shape in range(len(outlines)):
        if shape <= fragments:
            write_padded(part_ring(loose_shapes(boards, board), shape), outlines[shape])
        else:
            for vertex in range(outlines.shape[1]):
                outlines[shape, vertex, 0] = outlines[shape, vertex, 1] = 0
