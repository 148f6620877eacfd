"""The seam search among tiles, where every assembly is made whole before it is judged."""

from collections.abc import Callable

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from shape_assembly_env import Answer
from shape_assembly_env.arrays import Array, Flags, Floats

from ...colour.inference import ColourModel
from ..budget import Budget
from . import tuning
from .answers import answer_of
from .groups import Groups
from .motions import moved_all
from .problem import scaling_of
from .repair import around_worst_seam, weakly_held
from .sides import NO_FRAME, NORMALS, SIDE_SECTORS
from .tiles import NOISE, TileProblem
from .tiling import Tiling


class TileSearch:
    """`run` may be stopped at any point, and `answer` then gives the best so far."""

    def __init__(
        self,
        tiling: Tiling,
        budget: Budget,
        progress: Callable[[int], None],
        colour: Callable[[], ColourModel],
        corrections: Array,
    ) -> None:
        self._colour, self._corrections = colour, corrections
        self._tiling, self._budget, self._progress = tiling, budget, progress
        self._scaling, self._rng = (
            scaling_of(tiling.exact()),
            np.random.Generator(np.random.PCG64(0)),
        )
        self._best: Groups | None = None

    def run(self) -> Answer:
        budget = self._budget
        problem = TileProblem(
            self._tiling, self._scaling, self._colour(), self._corrections, budget
        )
        self._problem, self._best = problem, Groups(problem.outlines, NOISE, budget)
        best = self._keep(self._regrown(self._best, shake=0.0))
        improved_at, patience = budget.spent, tuning.TILE_PATIENCE[problem.is_worn]
        while budget.spent < improved_at + patience * _doubt(best):
            trial = best.copy()
            is_wide = self._rng.random() < tuning.WIDE_TILE_CUTS
            trial.cut((weakly_held if is_wide else around_worst_seam)(trial, self._rng))
            trial = self._regrown(trial, tuning.TILE_SHAKE * self._rng.random())
            budget.spend(tuning.TRIAL_COST)
            if trial.worth > best.worth + tuning.LEAST_PROGRESS:
                best, improved_at = self._keep(trial), budget.spent
        return self.answer()

    def answer(self) -> Answer:
        gap = self._problem.gap if self._best else 0.0
        return self._tiling.restored(answer_of(self._best, self._scaling, True), gap)

    def _regrown(self, groups: Groups, shake: float) -> Groups:
        """By the likeliest seams first. What then does not fit is laid tile by tile."""
        problem, known = self._problem, self._problem.known
        trust = self._rng.random() if shake else 1.0
        handicaps = trust * (known["evidence"] - problem.beliefs)
        handicaps += shake * self._rng.gumbel(size=len(known))
        if not shake or self._rng.random() < tuning.FRAMELESS:
            # One wrong tile on the rim would keep a whole row out of the frame.
            tiles = problem.outlines.tiles
            groups.outlines = problem.outlines._replace(tiles=tiles._replace(frame=NO_FRAME))
            _grow_by(groups, known, handicaps)
            groups.outlines = problem.outlines
            _trim(groups)
        _grow_by(groups, known, handicaps)
        if groups.count > 1:
            groups.cut(~groups.main[groups.seams["first"]] & (groups.seams["told"] == 0))
            _grow_by(groups, known, handicaps, main_only=True)
        while groups.count > 1:
            count, loose = groups.count, (~groups.main).repeat(4)
            groups.use(problem.candidates(loose, _open_sides(groups)))
            groups.grow(least=4 * tuning.TILE_FLOOR - 1, main_only=True)
            # Tiles that a person put together are parted only if they fit nowhere.
            if groups.count == count and not len(groups.cut(~groups.main[groups.seams["first"]])):
                break
        return groups

    def _keep(self, groups: Groups) -> Groups:
        self._best = groups
        self._progress(int(groups.sizes.max()))
        return groups


def _grow_by(groups: Groups, known: Array, handicaps: Floats, main_only: bool = False) -> None:
    if groups.count > 1:
        taken = [
            groups.table.used[known[end]] & known[f"{end}_sectors"] for end in ("first", "second")
        ]
        free = taken[0] | taken[1] == 0
        groups.use(known[free])
        groups.grow(handicaps[free], main_only=main_only)


def _trim(groups: Groups) -> None:
    """Lay the frame on the best part of the main group, and take apart what lies outside."""
    tiles, seams, main = groups.outlines.tiles, groups.seams, groups.main
    if tiles.frame == NO_FRAME:
        return
    pitch = np.array([tiles.pitch.real, tiles.pitch.imag])
    places = groups.table.poses[main, 0].view(float).reshape(-1, 2)
    cells = np.rint((places - places.min(0)) / pitch).astype(int)
    ends = np.append(seams["first"], seams["second"])
    worths = np.zeros(cells.max(0) + 1)
    worths[*cells.T] = np.bincount(ends, np.tile(seams["evidence"].clip(0.1), 2), len(main))[main]
    frame = np.rint(np.array([tiles.frame.real, tiles.frame.imag]) / pitch).astype(int) + 1
    windows = []
    for size in np.minimum([frame, frame[::-1]][: 1 + tiles.turns], worths.shape):
        sums = sliding_window_view(worths, size).sum((2, 3))
        low = np.array(np.unravel_index(sums.argmax(), sums.shape))
        windows.append((sums.max(), ((low <= cells) & (cells < low + size)).all(1)))
    inside = main.copy()
    inside[main] = max(windows, key=lambda each: each[0])[1]
    if not inside.all():
        ends_inside = inside[seams["first"]].astype(int) + inside[seams["second"]]
        groups.cut((ends_inside == 1) | (ends_inside == 0) & (seams["told"] == 0))


def _doubt(groups: Groups) -> float:
    """From 0 to 1: how much of the assembly might be bettered."""
    if (groups.seams["told"] > 0).sum() < (groups.outlines.corrections["evidence"] > 0).sum():
        return 1.0
    return min(1.0, float((groups.seams["evidence"] < 0).sum()) / tuning.DOUBTFUL_TILE_SEAMS)


def _open_sides(groups: Groups) -> Flags:
    """The main group's sides at which the frame has room for another tile."""
    tiles, table, main = groups.outlines.tiles, groups.table, groups.main
    is_open = (table.used[:, None] & SIDE_SECTORS == 0) & main[:, None]
    tile, side = np.nonzero(is_open)
    steps = NORMALS[side] * np.where(side % 2, tiles.pitch.real, tiles.pitch.imag)
    places = moved_all(table.poses[tile], steps).view(float).reshape(-1, 2)
    low, high = table.extents[table.group[main.argmax()]].view(float).reshape(2, 2)
    extents = np.maximum(high, places) - np.minimum(low, places) - tuning.SAME_PLACE
    frame = np.array([tiles.frame.real, tiles.frame.imag])
    is_open[tile, side] = (extents < frame).all(1) | tiles.turns & (extents < frame[::-1]).all(1)
    return np.ravel(is_open)
