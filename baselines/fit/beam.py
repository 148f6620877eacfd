"""A beam search over placements, for any scorer."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from shape_assembly_env.arrays import Flags, Picture

from .maps import Footprint, Places
from .pictures import erased
from .settling import Move, settle

# Two lines of play that put the same footprints within this many pixels count as one.
_SAME_PLACE = 2
_FINALISTS = 6


class Position(NamedTuple):
    free: Picture  # (R, R)
    available: Flags  # (fragments,)

    def after(self, footprint: Footprint, row: int, column: int) -> "Position":
        available = self.available.copy()
        available[footprint.fragment] = False
        return Position(erased(self.free, footprint.picture, row, column), available)


# Gives each position's best placements. Their scores are summed along a line of play.
Scorer = Callable[[Sequence[Position]], Sequence[Places]]


class _Line(NamedTuple):
    position: Position
    moves: tuple[Move, ...]
    score: float


def search(
    start: Position, footprints: Sequence[Footprint], scorer: Scorer, width: int
) -> list[Move]:
    """Place every available fragment. The finished line that covers best, once settled, wins."""
    lines = [_Line(start, (), 0.0)]
    for _ in range(start.available.sum()):
        lines = _extend(lines, scorer([line.position for line in lines]), footprints, width)
    lines.sort(key=lambda line: int(np.count_nonzero(line.position.free)))
    settled = [settle(start.free, footprints, line.moves) for line in lines[:_FINALISTS]]
    return max(settled, key=lambda outcome: outcome[1])[0]


def _extend(
    lines: Sequence[_Line], proposals: Sequence[Places], footprints: Sequence[Footprint], width: int
) -> list[_Line]:
    children = [
        (line.score + score, line, Move(footprint, *pixel))
        for line, places in zip(lines, proposals, strict=True)
        for footprint, pixel, score in zip(*(column.tolist() for column in places), strict=True)
    ]
    children.sort(key=lambda child: -child[0])
    kept: list[_Line] = []
    seen: dict[bytes, list[np.typing.NDArray[np.int64]]] = {}
    for score, line, move in children:
        moves = np.array(sorted((*line.moves, move)))
        alike = seen.setdefault(moves[:, 0].tobytes(), [])
        if not any(np.abs(moves - other).max() <= _SAME_PLACE for other in alike):
            alike.append(moves)
            position = line.position.after(footprints[move.footprint], move.row, move.column)
            kept.append(_Line(position, (*line.moves, move), score))
            if len(kept) == width:
                break
    return kept
