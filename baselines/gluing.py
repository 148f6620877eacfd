"""Glue edges of the same length, and never look for overlap: what recall alone would reward."""

import math

import numpy as np
import shapely

from shape_assembly_env import Pose, Puzzle
from shape_assembly_env.arrays import Array
from shape_assembly_env.geometry import box_centre, edges_of

# In sizes of a typical fragment: smaller bends are no corners, and shorter edges say too little.
_BEND, _SHORTEST = 0.05, 0.2
# Each edge is tried against so many of the next longer ones.
_RIVALS = 8
# In radians: edges this near to opposite can be glued where fragments may not turn.
_OPPOSITE = 0.1


class Gluing:
    """Joins groups edge to edge, the most alike in length first, and heaps them on the target."""

    reads = "polygons"
    aids = "none"

    def assemble(self, puzzle: Puzzle, rng: np.random.Generator) -> list[Pose]:
        owners, starts, ends = _long_edges(puzzle)
        count, used = len(puzzle.fragments), np.zeros(len(owners), bool)
        # A fragment's point z lies at turn * z + shift.
        groups, turns, shifts = np.arange(count), np.ones(count, complex), np.zeros(count, complex)
        for pair in _alike_in_length(np.abs(ends - starts)):
            (held, moved), owner = groups[owners[pair]], owners[pair]
            ways = turns[owner] * (ends - starts)[pair]
            angle = np.angle(-ways[0] / ways[1])
            if (
                held == moved
                or used[pair].any()
                or (puzzle.rotations == 1 and abs(angle) > _OPPOSITE)
            ):
                continue
            turn = 1 if puzzle.rotations == 1 else np.exp(1j * angle)
            middles, group = (
                turns[owner] * (starts + ends)[pair] / 2 + shifts[owner],
                groups == moved,
            )
            turns[group] *= turn
            shifts[group] = (shifts[group] - middles[1]) * turn + middles[0]
            groups[group], used[pair] = held, True
        centres = turns * [complex(*box_centre(each)) for each in puzzle.fragments] + shifts
        goal = 0 if puzzle.target is None else complex(*box_centre(puzzle.target))
        shifts += [goal - centres[groups == group].mean() for group in groups]
        angles = np.degrees(np.angle(turns))
        return list(map(Pose, shifts.real, shifts.imag, angles))


def _long_edges(puzzle: Puzzle) -> tuple[Array, Array, Array]:
    """Each one's fragment, start and end, as complex numbers."""
    size = math.sqrt(np.median(shapely.area(puzzle.fragments)))
    edges = [edges_of(each) for each in shapely.simplify(puzzle.fragments, _BEND * size)]
    owners = np.repeat(np.arange(len(edges)), list(map(len, edges)))
    starts, ends = np.concatenate(edges).view(complex).T
    long = np.abs(ends - starts) > _SHORTEST * size
    return owners[long], starts[long], ends[long]


def _alike_in_length(lengths: Array) -> Array:
    """(P, 2) pairs of edges, the most alike first."""
    order = lengths.argsort(kind="stable")
    pairs = np.vstack([np.column_stack([order[:-k], order[k:]]) for k in range(1, _RIVALS + 1)])
    ranked: Array = pairs[(lengths[pairs[:, 1]] / lengths[pairs[:, 0]]).argsort(kind="stable")]
    return ranked
