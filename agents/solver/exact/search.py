"""A search for fragments that fit to within `eps`.

Each position fills its most constrained corner. Of the positions with k fragments, those that have
cancelled the most edges go on, in a beam that widens with each failure. At the widest that memory
allows, it backtracks to the positions that it passed over, so it tries everything in the end.
"""

from collections.abc import Generator, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import shapely

from shape_assembly_env import Pose
from shape_assembly_env.internal.arrays import Array, Flags, Record
from shape_assembly_env.internal.compiling import kernel, tight_kernel

from ..budget import Budget
from .anchors import (
    EVALUATION_WORK,
    Anchors,
    ExactProblem,
    anchors_of,
    outline_edges,
    tightest_corner,
)
from .frontier import EDGE, Box, crosses, pose_backwards, subtract, turn_onto

# Joining an outline takes time in the square of its size, and one move in the product of the
# frontier's size and all the edges. Past these two, the clock could not be read often enough.
_MOST_VERTICES = 2500
_MOST_MOVE_WORK = 1e8
_CALL_WORK = 3e6  # The comparisons of two edges between two readings of the clock.
_LEAST_POSITION_COST = 0.01  # In evaluations.
_BEAM_GROWTH = 4  # The beam widens by this factor with each failure,
_MEMORY = 350 * 2**20  # until it would need more bytes than this.

MOVE = np.dtype(
    [
        ("parent", np.int64),  # into the level before
        ("anchor", np.int64),  # -1 for the empty board
        ("point", complex),  # where the anchor starts
        ("turn", float),
        ("size", np.int64),  # of the frontier that it leaves
        ("cost", float),  # the edges still to cancel, on the frontier and on loose fragments
        ("key", np.int64),  # the same for the same frontier and loose fragments
    ]
)
_MIX = 0x2545F4914F6CDD1D  # The multiplier of the xorshift* generator.
_KEY_CELLS = 0.137  # Positions are hashed on a grid of so many cells for each eps, from an origin
_KEY_ORIGIN = 100.123  # this far off. Neither is round, so tidy coordinates miss the grid's lines.


class Level(NamedTuple):
    """Room for W positions with the same number of fragments placed."""

    moves: Array  # (W,) of MOVE: the one that led to each
    frontiers: Array  # (W, F) of EDGE
    used: Flags  # (W, fragments)


@dataclass
class _Frame:
    level: Level
    waiting: Array  # the moves out of it that are not played yet, best first


class ExactSearch:
    """`steps()` yields the evaluations made between pauses, and ends once it has the answer."""

    def __init__(self, problem: ExactProblem, eps: float, budget: Budget) -> None:
        self.problem, self.eps, self._budget = problem, eps, budget
        self.solved = False
        self.deepest = 0
        self.failed_passes = 0

    def steps(self) -> Iterator[float]:
        shapes = shapely.simplify(
            [self.problem.target, *self.problem.fragments], self.eps / 2, preserve_topology=False
        )
        vertices = shapely.get_num_coordinates(shapes)
        move_work = vertices.max() * vertices.sum()
        if vertices.max() > _MOST_VERTICES or move_work > _MOST_MOVE_WORK:
            return
        anchors = anchors_of(self.problem, self.eps, self._budget)
        frontier = outline_edges(self.problem.target, self.eps)
        if min(len(frontier), np.diff(anchors.starts).min()) < 3:
            return  # Some shape is thinner than the tolerance.
        start = np.zeros(1, MOVE)
        start["anchor"], start["size"] = -1, len(frontier)
        root = Level(start, frontier[None], np.zeros((1, len(anchors.twin)), bool))
        width, widest = 1, False
        while True:
            stack = [_Frame(root, start)]
            yield from self._descend(anchors, stack, width, backtrack=widest)
            if self.solved or not any(len(frame.waiting) for frame in stack):
                return
            self.failed_passes += 1
            per_level = max(sum(a.nbytes for a in (*each.level, each.waiting)) for each in stack)
            widest = _BEAM_GROWTH * per_level * (len(anchors.twin) + len(stack)) / 2 > _MEMORY
            width *= 1 if widest else _BEAM_GROWTH

    def _descend(
        self, anchors: Anchors, stack: list[_Frame], width: int, backtrack: bool
    ) -> Iterator[float]:
        while stack:
            frame = yield from _next_frame(anchors, stack[-1], width)
            if len(frame.waiting):
                stack.append(frame)
                none_left = len(stack) > len(anchors.twin)
                finished = frame.waiting[(frame.waiting["size"] == 0) | none_left]
                if len(finished) or len(stack) > self.deepest:
                    self.deepest, self.solved = len(stack), len(finished) > 0
                    last = [*finished, *frame.waiting[:1]][0]
                    self._line = [each.level.moves for each in stack[2:]], last, anchors
                if self.solved:
                    return
            elif backtrack:
                stack.pop()
            else:
                return

    def poses(self) -> list[Pose | None]:
        """The solution, or else the position with the most fragments so far."""
        poses: list[Pose | None] = [None] * len(self.problem.fragments)
        if self.deepest:
            levels, move, anchors = self._line
            moves = [move]
            for level in reversed(levels):
                moves.append(level[moves[-1]["parent"]])
            for move in moves:
                fragment, flip = divmod(anchors.outline[move["anchor"]], self.problem.sides)
                start, turn = anchors.edges[move["anchor"]]["start"], move["turn"]
                place = move["point"] - start * np.exp(1j * turn)
                poses[fragment] = self.problem.scaling.pose(fragment, place, turn, bool(flip))
        return poses


def _next_frame(anchors: Anchors, frame: _Frame, width: int) -> Generator[float, None, _Frame]:
    """Play the frame's best moves until `width` of them have led somewhere."""
    room, size = min(width, len(frame.waiting)), int(frame.waiting["size"].max(initial=1))
    level = Level(
        np.empty(room, MOVE),
        np.empty((room, size), EDGE),
        np.empty((room, len(anchors.twin)), bool),
    )
    at_once = 1 + int(_CALL_WORK / (size * len(anchors.edges)))
    filled, found = 0, [frame.waiting[:0]]
    while filled < room and len(frame.waiting):
        played, filled, moves = _expand(
            anchors, frame.level, frame.waiting[:at_once], level, filled
        )
        frame.waiting = frame.waiting[played:]
        found.append(moves)
        work = size * len(anchors.edges) / EVALUATION_WORK
        yield played * max(work, _LEAST_POSITION_COST)
    moves = np.concatenate(found, dtype=MOVE)
    distinct = np.unique(moves["key"], return_index=True)[1]
    return _Frame(level, moves[distinct[moves["cost"][distinct].argsort(kind="stable")]])


@kernel
def _expand(
    anchors: Anchors, parents: Level, moves: Array, level: Level, filled: int
) -> tuple[int, int, Array]:
    """Play moves until the level is full. Returns how many, its new fill, and the moves next."""
    longest = max(level.frontiers.shape[1], parents.frontiers.shape[1])
    room = np.empty((4, 2 * (longest + 2 * anchors.most_edges)), EDGE)
    posed, work, frontier, after = room[0], room[1], room[2], room[3]
    chosen = np.empty(len(anchors.edges) + 1, np.int64)
    children, count, played = np.empty(64, MOVE), 0, 0
    while played < len(moves) and filled < len(level.moves):
        move, used = moves[played], level.used[filled]
        played += 1
        size = _play(anchors, parents, move, used, posed, work, frontier)
        corner, options = tightest_corner(anchors, frontier[:size], used, chosen)
        while count + options > len(children):
            children = np.concatenate((children, children))
        first = count
        for anchor in chosen[:options]:
            child, wall = children[count], frontier[corner]
            child["parent"], child["anchor"], child["point"] = filled, anchor, wall["start"]
            child["turn"] = turn_onto(anchors.edges[anchor], wall, anchors.step, anchors.eps)
            edges, box = _pose(anchors, child, posed)
            if not crosses(frontier[:size], posed[:edges], box, anchors.eps):
                child["size"] = subtract(
                    frontier[:size], posed[:edges], box, anchors.eps, work, after
                )
                child["cost"] = move["cost"] + child["size"] - size - edges
                child["key"] = _key(anchors, after[: child["size"]], used, anchors.fragment[anchor])
                count += 1
        if count > first:
            level.moves[filled] = move
            for i in range(size):
                level.frontiers[filled, i] = frontier[i]
            filled += 1
    return played, filled, children[:count].copy()


@tight_kernel
def _play(
    anchors: Anchors,
    parents: Level,
    move: Record,
    used: Flags,
    posed: Array,
    work: Array,
    out: Array,
) -> int:
    parent = move["parent"]
    before = parents.frontiers[parent, : parents.moves[parent]["size"]]
    for fragment in range(len(used)):
        used[fragment] = parents.used[parent, fragment]
    if move["anchor"] < 0:
        for i in range(len(before)):
            out[i] = before[i]
        return len(before)
    used[anchors.fragment[move["anchor"]]] = True
    edges, box = _pose(anchors, move, posed)
    return subtract(before, posed[:edges], box, anchors.eps, work, out)


@tight_kernel
def _pose(anchors: Anchors, move: Record, out: Array) -> tuple[int, Box]:
    outline = anchors.outline[move["anchor"]]
    start, stop = anchors.starts[outline], anchors.starts[outline + 1]
    anchor, edges = move["anchor"] - start, anchors.edges[start:stop]
    return stop - start, pose_backwards(edges, anchor, move["point"], move["turn"], out)


@tight_kernel
def _key(anchors: Anchors, frontier: Array, used: Flags, newest: int) -> int:
    key, grid = 0, _KEY_CELLS / anchors.eps
    for fragment in range(len(used)):
        if used[fragment] or fragment == newest:
            key += _mixed(_mixed(fragment + 1))
    for i in range(len(frontier)):
        start, end, mixed = frontier[i]["start"], frontier[i]["end"], 0
        for value in (start.real, start.imag, end.real, end.imag):
            mixed = _mixed(mixed + int((value + _KEY_ORIGIN) * grid))
        key += mixed
    return key


@tight_kernel
def _mixed(value: int) -> int:
    product = np.int64(value) * _MIX  # Which wraps round, with the compiler or without.
    return product ^ (product >> 29)  # type: ignore[return-value]
