"""A puzzle as a row of supervised data: its padded outlines and true poses."""

import numpy as np

from ...arrays import Array, Ints
from ...compiling import kernel
from ...kernels.rings import centre, orient_ring, shift, turn
from .outlines import Rings, ring_at
from .scrambling import RingPuzzle, write_outlines


@kernel
def write_example(puzzle: RingPuzzle, outlines: Array, sizes: Ints, poses: Array) -> Rings:
    """Fill one example's rows, and return its fragments as they truly lie."""
    loose = puzzle.rings
    write_outlines(loose, outlines)
    for shape in range(len(loose.starts) - 1):
        sizes[shape] = loose.starts[shape + 1] - loose.starts[shape]
    placed = Rings(np.empty_like(loose.points), loose.starts[1:])
    for fragment in range(len(puzzle.placements)):
        row, ring, pose = puzzle.placements[fragment], ring_at(placed, fragment), poses[fragment]
        cos, sin = turn(row[2])
        pose[0], pose[1], pose[2], pose[3], pose[4] = row[0], row[1], cos, sin, row[3]
        orient_ring(ring_at(loose, fragment + 1), cos, sin, row[3] != 0, ring)
        centre(ring)
        shift(ring, row[0], row[1])
    return placed
