"""Tiles as the seam search sees them, and the candidates that can be drawn from them."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from shape_assembly_env.arrays import Array, Flags, Floats, Ints
from shape_assembly_env.compiling import tight_kernel

from ...colour.inference import ColourModel
from ...colour.strips import DEPTH, WEARS, taps_along
from ..budget import Budget
from ..scaling import Scaling, turn_step
from . import tuning
from .beliefs import believed, usual_scores
from .candidates import CANDIDATE
from .contact import contact_of
from .motions import load
from .noise import Noise
from .outlines import Outlines, outlines_of
from .pairing import Pairing, best_scores, distinct_pairs
from .prints import Prints
from .reading import pixel_of, strip_of, traits_of
from .sides import NO_FRAME, NORMALS, SIDE_SECTORS, Tiles
from .tiling import Tiling

NOISE = Noise(tuning.TOLERANCES[0], 0.0, 1.0)


class _Strips(NamedTuple):
    columns: Array  # of all sides, tile after tile
    starts: tuple[int, ...]  # (5,) of each side, among a tile's columns
    spacing: float  # of the colours, in the puzzle's units
    gap: float  # between the strips of two mates, as the tiles are laid


class TileProblem:
    """`known` are the likely candidates, and `beliefs` their evidence once loops have a say.

    `gap` is what the print shows to be worn away between two tiles, beyond what a frame shows.
    """

    def __init__(
        self,
        tiling: Tiling,
        scaling: Scaling,
        model: ColourModel,
        corrections: Array,
        budget: Budget,
    ) -> None:
        self._budget, count = budget, len(tiling.squarings)
        strips, turns = _strips_of(tiling, budget), int(scaling.puzzle.rotations)
        frame = (tiling.frame - tiling.pitch) / scaling.unit if tiling.frame else NO_FRAME
        usual = np.zeros((count, 4))
        tiles = Tiles(tiling.pitch / scaling.unit, frame, turns == 4, strips.starts, usual)
        lost, self._pairing, pairs = _clearest(strips, tiles, scaling, model, budget)
        self.is_worn, self.gap = lost > 0, max(0.0, lost * strips.spacing - strips.gap)
        alone = self._pairing.scores_alone(pairs, self.is_worn)
        usual[:] = usual_scores(pairs, self._pairing.scores(pairs), alone).reshape(count, 4)
        self.outlines = _outlines_of(scaling, budget)._replace(
            prints=self._pairing.prints, tiles=tiles, corrections=corrections
        )
        pairs, beliefs = believed(pairs, self._pairing.scores, alone, budget)
        candidates = self._candidates(pairs)
        kept = (beliefs > tuning.CANDIDATE_BELIEF) | (candidates["evidence"] > 0)
        together = np.pad(corrections["pair"][corrections["evidence"] > 0], ((0, 0), (0, 1)))
        told = self._candidates((4 * together[:, None] + self._pairing.ways).reshape(-1, 3))
        self.known = np.concatenate([candidates[kept], told])
        beliefs = np.logaddexp(beliefs[kept] + tuning.TILE_LEAD, tuning.TILE_FLOOR)
        self.beliefs = np.append(beliefs, told["evidence"])

    def candidates(self, some: Flags, others: Flags) -> Array:
        """The likeliest mates of some sides among others, and of those among the first."""
        both = [self._pairing.likeliest(some, others), self._pairing.likeliest(others, some)]
        return self._candidates(distinct_pairs(np.vstack(both)))

    def _candidates(self, pairs: Ints) -> Array:
        candidates, pitch = np.zeros(len(pairs), CANDIDATE), self.outlines.tiles.pitch
        own, other, mirrored = pairs[:, 0] % 4, pairs[:, 1] % 4, pairs[:, 2]
        candidates["first"], candidates["second"] = pairs[:, :2].T // 4
        shifts = NORMALS[other] * np.where(other % 2, pitch.real, pitch.imag)
        turns = -NORMALS[other] * NORMALS[np.where(mirrored, -own, own)].conj()
        candidates["motion"] = np.column_stack([shifts, turns, 1 - 2 * mirrored])
        candidates["first_sectors"], candidates["second_sectors"] = SIDE_SECTORS[[own, other]]
        _weigh(self.outlines, NOISE, candidates)
        self._budget.spend(tuning.TILE_COST * len(pairs))
        return candidates


def _clearest(
    strips: _Strips, tiles: Tiles, scaling: Scaling, model: ColourModel, budget: Budget
) -> tuple[int, Pairing, Ints]:
    """For the wear that pairs the sides best: the colours that it took, and the best pairs."""
    puzzle, tried, every_side = scaling.puzzle, [], np.ones(tiles.usual.size, bool)
    one = np.vstack(
        [start + taps_along(1, stop - start) for start, stop in pairwise(strips.starts)]
    )
    taps = np.vstack([one + first for first in range(0, len(strips.columns), len(one))])
    losses = {wear: WEARS[wear].gaps[0] for wear in tuning.TILE_WEARS}
    for wear in sorted(losses, key=lambda each: abs(losses[each] * strips.spacing - strips.gap)):
        traits = traits_of(model, strips.columns, taps, wear, puzzle.flips, budget)
        prints = Prints(traits, model.says[wear], np.zeros(0))
        pairing = Pairing(prints, tiles, int(puzzle.rotations), budget)
        pairs = pairing.likeliest(every_side, every_side)
        tried.append((_mutual_share(pairs, pairing.scores(pairs)), losses[wear], pairing, pairs))
        if tried[-1][0] > tuning.CLEAR_TILES:
            break
    return max(tried, key=lambda each: each[0])[1:]


def _mutual_share(pairs: Ints, scores: Floats) -> float:
    """Of the sides, those that are the first choice of their own first choice."""
    best = best_scores(pairs, scores, pairs.max() + 1)
    return 2 * float((scores[:, None] == best[pairs[:, :2]]).all(1).sum()) / len(best)


def _strips_of(tiling: Tiling, budget: Budget) -> _Strips:
    faces, size = tiling.puzzle.faces or (), tiling.size
    spacing = max(pixel_of(faces[0]), abs(size) / tuning.MOST_TILE_POINTS)
    while True:
        points, starts = _rim_of(size, spacing)
        strips = []
        for face, squaring, shape in zip(
            faces, tiling.squarings, tiling.puzzle.fragments, strict=True
        ):
            budget.check()
            places, normals = points * np.exp(-1j * np.radians(squaring.angle))
            back = squaring.inverse()
            places += complex(back.x, back.y)
            within = shape.buffer(-spacing) if tiling.is_chipped else None
            strips.append(strip_of(face, places, normals, spacing, within=within))
        columns = np.concatenate(strips)
        # Pixels that are the same on every tile are a border, or were rubbed off.
        outermost, innermost = columns[:, [0, DEPTH - 1]].std(0).sum(1)
        if outermost >= tuning.BLANK_RIM * innermost:
            return _Strips(columns, starts, spacing, (tiling.pitch - size).real)
        size -= 2 * spacing * (1 + 1j)


def _rim_of(size: complex, spacing: float) -> tuple[Array, tuple[int, ...]]:
    """(2, P) points round a rectangle and their normals, and where each side's begin."""
    sides, starts = [], [0]
    for side, normal in enumerate(NORMALS):
        length, depth = (size.imag, size.real) if side % 2 else (size.real, size.imag)
        count = max(1, round(length / spacing))
        along = ((np.arange(count) + 0.5) / count - 0.5) * length
        sides.append(normal * np.array([depth / 2 + 1j * along, np.ones(count)]))
        starts.append(starts[-1] + count)
    return np.hstack(sides), tuple(starts)


def _outlines_of(scaling: Scaling, budget: Budget) -> Outlines:
    """One tile's, for all."""
    puzzle, count = scaling.puzzle, len(scaling.puzzle.fragments)
    tile = scaling.centred(puzzle.fragments[0])
    one = outlines_of([tile], None, turn_step(puzzle), puzzle.flips, None, budget)[0]
    distances = one.distances._replace(grids=one.distances.grids.repeat(count))
    return one._replace(bodies=one.bodies.repeat(count), distances=distances)


@tight_kernel
def _weigh(outlines: Outlines, noise: Noise, candidates: Array) -> None:
    for candidate in candidates:
        first, second, motion = candidate["first"], candidate["second"], load(candidate["motion"])
        candidate["evidence"] = contact_of(outlines, noise, first, second, motion).evidence
