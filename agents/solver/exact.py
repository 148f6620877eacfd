"""A complete search for pieces that fit to within `eps`.

Each position fills its most constrained corner. Of the positions with k pieces, those that have
cancelled the most edges go on, in a beam that widens with each failure. At the widest that memory
allows, it backtracks to the positions that it passed over, so it tries everything in the end.
"""

from collections.abc import Generator, Iterator
from dataclasses import dataclass

import numpy as np
import shapely

from shape_assembly_env.arrays import Array

from .expansion import MOVE, Level, expand
from .frontier import EDGE
from .problem import Layout, Problem
from .seats import Pieces, edges_of, pieces_of

# Joining an outline takes time in the square of its size.
MOST_VERTICES = 6000
_GROWTH = 4
_MEMORY = 350 * 2**20
# About as many comparisons of two edges as a kernel call makes before the clock is read again.
_CALL_WORK = 3e6


@dataclass
class _Frame:
    level: Level
    waiting: Array  # the moves out of it that are not played yet, best first

    @property
    def bytes(self) -> int:
        return sum(array.nbytes for array in (*self.level, self.waiting))


class ExactSearch:
    """`steps()` yields the positions tried between pauses, and ends once it has the answer."""

    def __init__(self, problem: Problem, eps: float) -> None:
        self.problem, self.eps = problem, eps
        self.solved = False
        self.deepest = 0

    def steps(self) -> Iterator[int]:
        shapes = shapely.simplify([self.problem.target, *self.problem.pieces], self.eps / 2)
        if shapely.get_num_coordinates(shapes).max() > MOST_VERTICES:
            return
        pieces = pieces_of(self.problem, self.eps)
        frontier = edges_of(self.problem.target, self.eps)
        if min(len(frontier), np.diff(pieces.starts).min()) < 3:
            return  # Some shape is thinner than the tolerance.
        start = np.zeros(1, MOVE)
        start["seat"], start["size"] = -1, len(frontier)
        root = Level(start, frontier[None], np.zeros((1, len(pieces.twin)), bool))
        width, widest = 1, False
        while True:
            stack = [_Frame(root, start)]
            yield from self._descend(pieces, stack, width, backtrack=widest)
            if self.solved or not any(len(frame.waiting) for frame in stack):
                return
            per_level = max(frame.bytes for frame in stack)
            widest = _GROWTH * per_level * (len(pieces.twin) + len(stack)) / 2 > _MEMORY
            width *= 1 if widest else _GROWTH

    def _descend(
        self, pieces: Pieces, stack: list[_Frame], width: int, backtrack: bool
    ) -> Iterator[int]:
        while stack:
            frame = yield from _next_frame(pieces, stack[-1], width)
            if len(frame.waiting):
                stack.append(frame)
                none_left = len(stack) > len(pieces.twin)
                finished = frame.waiting[(frame.waiting["size"] == 0) | none_left]
                if len(finished) or len(stack) > self.deepest:
                    self.deepest, self.solved = len(stack), len(finished) > 0
                    self._line = (
                        [each.level.moves for each in stack[2:]],
                        [*finished, *frame.waiting[:1]][0],
                        pieces,
                    )
                if self.solved:
                    return
            elif backtrack:
                stack.pop()
            else:
                return

    def layout(self) -> Layout:
        """The solution, or else the position with the most pieces so far."""
        layout, sides = self.problem.empty_layout(), self.problem.sides
        if self.deepest:
            levels, move, pieces = self._line
            moves = [move]
            for level in reversed(levels):
                moves.append(level[moves[-1]["parent"]])
            for move in moves:
                piece, flip = divmod(pieces.outline[move["seat"]], sides)
                seat, turn = pieces.edges[move["seat"]], move["turn"]
                origin = complex(move["x"], move["y"]) - complex(seat["x"], seat["y"]) * np.exp(
                    1j * turn
                )
                layout[piece] = origin.real, origin.imag, turn, flip
        return layout


def _next_frame(pieces: Pieces, frame: _Frame, width: int) -> Generator[int, None, _Frame]:
    """Play the frame's best moves until `width` of them have led somewhere."""
    room, size = min(width, len(frame.waiting)), int(frame.waiting["size"].max(initial=1))
    level = Level(
        np.empty(room, MOVE), np.empty((room, size), EDGE), np.empty((room, len(pieces.twin)), bool)
    )
    at_once, filled, found = (
        1 + int(_CALL_WORK / (size * len(pieces.edges))),
        0,
        [frame.waiting[:0]],
    )
    while filled < room and len(frame.waiting):
        played, filled, moves = expand(pieces, frame.level, frame.waiting[:at_once], level, filled)
        frame.waiting = frame.waiting[played:]
        found.append(moves)
        yield played
    moves = np.concatenate(found, dtype=MOVE)
    distinct = np.unique(moves["key"], return_index=True)[1]
    return _Frame(level, moves[distinct[moves["cost"][distinct].argsort(kind="stable")]])
