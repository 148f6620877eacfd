"""Glue similar edges, and never look for overlap: what recall alone would reward."""

import math
from typing import NamedTuple

import numpy as np
import shapely

from shape_assembly_env import Pose, Puzzle
from shape_assembly_env.geometry import box_centre, polygons_of, ring_of
from shape_assembly_env.internal.arrays import Array, Floats, Ints

_LEAST_BEND = 0.02  # In sizes of a typical fragment. Smaller bends are no corners,
_SHORTEST_EDGE = 0.2  # and shorter edges say too little.
_LENGTH_NEIGHBOURS = 32  # Each edge is tried against so many of the next longer ones.
_KINK_COST = 0.5  # of a radian of kink beside a seam, where a factor of e in length costs 1
_MOST_TURN = 0.1  # In radians, between two edges that are glued where fragments may not turn.


class _Edges(NamedTuple):
    owners: Ints
    middles: Array  # complex
    ways: Array  # complex, from start to end
    bends: Floats  # (E, 2) how far the outline turns at the start and at the end


class Gluing:
    """Joins groups edge to edge, the most alike first, and heaps them on the target."""

    reads = "polygons"
    aids = "none"

    def assemble(self, puzzle: Puzzle, rng: np.random.Generator) -> list[Pose]:
        edges = _long_edges(puzzle)
        count = len(puzzle.fragments)
        fixed = puzzle.rotations == 1
        # A fragment's point z lies at turn * z + shift.
        groups, turns, shifts = np.arange(count), np.ones(count, complex), np.zeros(count, complex)
        used = np.zeros(len(edges.owners), bool)
        for pair in _most_alike_first(edges):
            owners = edges.owners[pair]
            (held, moved), ways = groups[owners], turns[owners] * edges.ways[pair]
            angle = np.angle(-ways[0] / ways[1])
            if held == moved or used[pair].any() or (fixed and abs(angle) > _MOST_TURN):
                continue
            turn, group = 1 if fixed else np.exp(1j * angle), groups == moved
            middles = turns[owners] * edges.middles[pair] + shifts[owners]
            turns[group] *= turn
            shifts[group] = (shifts[group] - middles[1]) * turn + middles[0]
            groups[group], used[pair] = held, True
        centres = turns * [complex(*box_centre(each)) for each in puzzle.fragments] + shifts
        goal = 0 if puzzle.target is None else complex(*box_centre(puzzle.target))
        shifts += [goal - centres[groups == group].mean() for group in groups]
        return list(map(Pose, shifts.real, shifts.imag, np.degrees(np.angle(turns))))


def _long_edges(puzzle: Puzzle) -> _Edges:
    size, parts = math.sqrt(np.median(shapely.area(puzzle.fragments))), []
    for owner, fragment in enumerate(shapely.simplify(puzzle.fragments, _LEAST_BEND * size)):
        corners = ring_of(max(polygons_of(fragment), key=shapely.area)) @ (1, 1j)
        ways = np.roll(corners, -1) - corners
        bends = np.angle(ways / np.roll(ways, 1))
        at_both_ends = np.column_stack([bends, np.roll(bends, -1)])
        parts.append((np.full(len(ways), owner), corners + ways / 2, ways, at_both_ends))
    columns: list[Array] = [np.concatenate(each) for each in zip(*parts, strict=True)]
    long = np.abs(_Edges(*columns).ways) > _SHORTEST_EDGE * size
    return _Edges(*(each[long] for each in columns))


def _most_alike_first(edges: _Edges) -> Ints:
    """(P, 2) pairs of edges. The best have one length, and outlines that run straight past."""
    lengths = np.log(np.abs(edges.ways))
    order = lengths.argsort(kind="stable")
    distances = range(1, _LENGTH_NEIGHBOURS + 1)
    pairs = np.vstack([np.column_stack([order[:-k], order[k:]]) for k in distances])
    first, second = pairs.T
    kinks = np.abs(edges.bends[first] + edges.bends[second, ::-1] - np.pi).sum(1)
    costs = lengths[second] - lengths[first] + _KINK_COST * kinks
    return np.asarray(pairs[costs.argsort(kind="stable")])
