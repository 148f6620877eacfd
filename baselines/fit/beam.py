"""Playing by scored placements: the best one each step, or a plan from a beam search."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from shape_assembly_env import Assembly, Canvas, Puzzle
from shape_assembly_env.internal.arrays import Array, Flags, Ints, Observation, Picture
from shape_assembly_env.internal.checks import check_count

from .maps import Footprint, Places, footprints_of
from .pictures import erased

# Two lines of play that put the same footprints within this many pixels count as one.
_SAME_PLACE = 2
_FINALISTS = 6
_MAX_BEAM = 4096
_NUDGE = 2


class Move(NamedTuple):
    footprint: int
    row: int
    column: int


class Position(NamedTuple):
    free: Picture  # (R, R)
    available: Flags  # (fragments,)

    def after(self, footprint: Footprint, row: int, column: int) -> "Position":
        available = self.available.copy()
        available[footprint.fragment] = False
        return Position(erased(self.free, footprint.picture, row, column), available)


class _Line(NamedTuple):
    position: Position
    moves: tuple[Move, ...]
    score: float


class BeamAgent(ABC):
    """With `beam` 1 there is no search, and no settling."""

    obs_type = "pixels"
    reads = "pixels"

    def __init__(self, beam: int) -> None:
        self._beam = check_count("beam", beam, 1, _MAX_BEAM)

    @abstractmethod
    def propose(self, positions: Sequence[Position]) -> list[Places]:
        """Each position's best placements. Their scores are summed along a line of play."""

    def reset(self, puzzle: Puzzle, canvas: Canvas, rng: np.random.Generator) -> None:
        self._canvas, self._footprints = canvas, footprints_of(canvas)
        self._plan: list[Move] = []
        self._expected: Position | None = None

    def act(self, obs: Observation, assembly: Assembly) -> Ints:
        self._position = position = Position(obs["remaining"][0], obs["available"] > 0)
        as_planned = self._expected and all(map(np.array_equal, position, self._expected))
        if self._beam == 1:
            places = self.propose([position])[0]
            self._plan = [Move(places.footprints[0], *places.pixels[0])]
        elif not as_planned:
            self._plan = self._search(position)
        self._move = move = self._plan.pop(0)
        footprint = self._footprints[move.footprint]
        self._expected = position.after(footprint, move.row, move.column)
        return self._canvas.pack(footprint.fragment, move.row, move.column, footprint.orientation)

    def _search(self, start: Position) -> list[Move]:
        """Place every available fragment. The line that covers best, once settled, wins."""
        lines = [_Line(start, (), 0.0)]
        for _ in range(start.available.sum()):
            proposals = self.propose([line.position for line in lines])
            lines = _extend(lines, proposals, self._footprints, self._beam)
        lines.sort(key=lambda line: int(np.count_nonzero(line.position.free)))
        settled = [_settle(start.free, self._footprints, line.moves) for line in lines[:_FINALISTS]]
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
    seen: dict[bytes, list[Ints]] = {}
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


def _settle(
    free: Picture, footprints: Sequence[Footprint], moves: Sequence[Move]
) -> tuple[list[Move], int]:
    """Nudge a fragment at a time, until no nudge covers more.

    Also returns the free pixels that the moves cover, less the other pixels that they do.
    """
    side = len(free)
    rewards = np.pad(np.where(free, 1, -1).astype(np.float32), side // 2, constant_values=-1)
    layers = np.zeros_like(rewards)
    # Entry (row, column) is a view of what a picture that is placed there lies on.
    under = sliding_window_view(layers, (side, side), writeable=True)
    pictures = [(footprints[move.footprint].picture > 0).astype(np.float32) for move in moves]
    for move, picture in zip(moves, pictures, strict=True):
        under[move.row, move.column] += picture
    settled, before = list(moves), None
    while settled != before:
        before = settled.copy()
        for index, (move, picture) in enumerate(zip(before, pictures, strict=True)):
            under[move.row, move.column] -= picture
            settled[index] = best = _nudged(move, picture, rewards * (layers == 0))
            under[best.row, best.column] += picture
    return settled, int(rewards[layers > 0].sum())


def _nudged(move: Move, picture: Array, rewards: Array) -> Move:
    """To where the picture covers most, unless that is no more than it does now."""
    side, top, left = len(picture), max(0, move.row - _NUDGE), max(0, move.column - _NUDGE)
    windows = sliding_window_view(rewards, picture.shape)[:side, :side]
    near = windows[top : move.row + _NUDGE + 1, left : move.column + _NUDGE + 1]
    gains = np.einsum("ijkl,kl->ij", near, picture)
    if gains.max() == gains[move.row - top, move.column - left]:
        return move
    down, across = divmod(int(gains.argmax()), gains.shape[1])
    return Move(move.footprint, top + down, left + across)
