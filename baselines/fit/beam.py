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

_SAME_PLACE = 2  # Hypotheses that put the same footprints within so many pixels are duplicates.
_FINALISTS = 6  # So many complete hypotheses are refined.
_MAX_BEAM = 4096
_NUDGE = 2  # the most pixels by which refinement moves a fragment at a time


class PixelMove(NamedTuple):
    footprint: int
    row: int
    column: int


class BeamState(NamedTuple):
    free: Picture  # (R, R)
    available: Flags  # (fragments,)

    def after(self, footprint: Footprint, row: int, column: int) -> "BeamState":
        available = self.available.copy()
        available[footprint.fragment] = False
        return BeamState(erased(self.free, footprint.picture, row, column), available)


class _Hypothesis(NamedTuple):
    position: BeamState
    moves: tuple[PixelMove, ...]
    score: float


class BeamAgent(ABC):
    """With `beam` 1 there is no search, and no refinement."""

    obs_type = "pixels"
    reads = "pixels"

    def __init__(self, beam: int) -> None:
        self._beam = check_count("beam", beam, 1, _MAX_BEAM)

    @abstractmethod
    def propose(self, positions: Sequence[BeamState]) -> list[Places]:
        """Each position's best placements. Their scores are summed along a hypothesis."""

    def reset(self, puzzle: Puzzle, canvas: Canvas, rng: np.random.Generator) -> None:
        self._canvas, self._footprints = canvas, footprints_of(canvas)
        self._plan: list[PixelMove] = []
        self._expected: BeamState | None = None

    def act(self, obs: Observation, assembly: Assembly) -> Ints:
        position = BeamState(obs["remaining"][0], obs["available"] > 0)
        as_planned = self._expected and all(map(np.array_equal, position, self._expected))
        if self._beam == 1:
            places = self.propose([position])[0]
            self._plan = [PixelMove(places.footprints[0], *places.pixels[0])]
        elif not as_planned:
            self._plan = self.plan(position)
        move = self._plan.pop(0)
        self._expected = position.after(self._footprints[move.footprint], move.row, move.column)
        return self.action(move)

    def action(self, move: PixelMove) -> Ints:
        footprint = self._footprints[move.footprint]
        return self._canvas.pack(footprint.fragment, move.row, move.column, footprint.orientation)

    def plan(self, start: BeamState) -> list[PixelMove]:
        """Place every available fragment. The hypothesis that covers best, once refined, wins."""
        beam = [_Hypothesis(start, (), 0.0)]
        for _ in range(start.available.sum()):
            proposals = self.propose([hypothesis.position for hypothesis in beam])
            beam = _extend(beam, proposals, self._footprints, self._beam)
        beam.sort(key=lambda hypothesis: int(np.count_nonzero(hypothesis.position.free)))
        refined = [_refine(start.free, self._footprints, each.moves) for each in beam[:_FINALISTS]]
        return max(refined, key=lambda outcome: outcome[1])[0]


def _extend(
    beam: list[_Hypothesis], proposals: list[Places], footprints: Sequence[Footprint], width: int
) -> list[_Hypothesis]:
    children = [
        (hypothesis.score + score, hypothesis, PixelMove(footprint, *pixel))
        for hypothesis, places in zip(beam, proposals, strict=True)
        for footprint, pixel, score in zip(*(column.tolist() for column in places), strict=True)
    ]
    children.sort(key=lambda child: -child[0])
    kept: list[_Hypothesis] = []
    seen: dict[bytes, list[Ints]] = {}
    for score, hypothesis, move in children:
        moves = np.array(sorted((*hypothesis.moves, move)))
        alike = seen.setdefault(moves[:, 0].tobytes(), [])
        if not any(np.abs(moves - other).max() <= _SAME_PLACE for other in alike):
            alike.append(moves)
            position = hypothesis.position.after(footprints[move.footprint], move.row, move.column)
            kept.append(_Hypothesis(position, (*hypothesis.moves, move), score))
            if len(kept) == width:
                break
    return kept


def _refine(
    free: Picture, footprints: Sequence[Footprint], moves: Sequence[PixelMove]
) -> tuple[list[PixelMove], int]:
    """Coordinate descent: nudge one fragment at a time, until no nudge covers more.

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
    refined = list(moves)
    before = None
    while refined != before:
        before = refined.copy()
        for index, (move, picture) in enumerate(zip(before, pictures, strict=True)):
            under[move.row, move.column] -= picture
            refined[index] = best = _nudge(move, picture, rewards * (layers == 0))
            under[best.row, best.column] += picture
    return refined, int(rewards[layers > 0].sum())


def _nudge(move: PixelMove, picture: Array, rewards: Array) -> PixelMove:
    """Move to the nearby pixel where the picture covers most, unless that gains nothing."""
    side, top, left = len(picture), max(0, move.row - _NUDGE), max(0, move.column - _NUDGE)
    windows = sliding_window_view(rewards, picture.shape)[:side, :side]
    near = windows[top : move.row + _NUDGE + 1, left : move.column + _NUDGE + 1]
    gains = np.einsum("ijkl,kl->ij", near, picture)
    if gains.max() == gains[move.row - top, move.column - left]:
        return move
    down, across = divmod(int(gains.argmax()), gains.shape[1])
    return PixelMove(move.footprint, top + down, left + across)
