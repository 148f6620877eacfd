"""Candidates among tiles. Any two of their sides fit, so colour must propose as well as weigh."""

from functools import partial
from itertools import pairwise, product

import numpy as np

from shape_assembly_env.arrays import Array, Flags, Floats, Ints
from shape_assembly_env.compiling import kernel, tight_kernel

from ...colour.inference import ColourModel
from ...colour.strips import DEPTH, taps_along
from ..budget import Budget
from ..scaling import Scaling, turn_step
from . import tuning
from .beliefs import believed, distinct_pairs, usual_scores
from .candidates import CANDIDATE
from .contact import contact_of
from .motions import load
from .noise import Noise
from .outlines import Outlines, outlines_of
from .prints import Prints
from .reading import pixel_of, strip_of, traits_of
from .sides import NORMALS, SIDE_SECTORS, Tiles, side_score
from .tiling import Tiling

NOISE = Noise(tuning.TOLERANCES[0], 0.0, 1.0)
# Scores that are held at once.
_AT_ONCE = 2**20
NO_FRAME = complex(np.inf, np.inf)


class TileProblem:
    """The tiles' outlines and prints, under the wear that pairs their sides best."""

    def __init__(
        self,
        tiling: Tiling,
        scaling: Scaling,
        model: ColourModel,
        corrections: Array,
        budget: Budget,
    ) -> None:
        self._budget, self._flips = budget, tiling.puzzle.flips
        self._step, self._count = turn_step(scaling.puzzle), len(tiling.squarings)
        strips, starts, gap = _strips_of(tiling, budget)
        pitch = tiling.pitch / scaling.unit
        frame = (tiling.frame - tiling.pitch) / scaling.unit if tiling.frame else NO_FRAME
        turns = scaling.puzzle.rotations == 4
        self._tiles = Tiles(pitch, frame, turns, starts, np.zeros((self._count, 4)))
        one = np.concatenate([taps_along(1, b - a) + a for a, b in pairwise(starts)])
        taps = np.concatenate([one + tile * starts[4] for tile in range(self._count)])
        tried = []
        for wear in sorted(tuning.TILE_WEARS, key=lambda each: abs(2 * each - gap)):
            traits = traits_of(model, strips, taps, wear, self._flips, budget)
            self._use(Prints(traits, model.says[wear], np.zeros(0)))
            pairs = self._likeliest_pairs(*np.ones((2, 4 * self._count), bool))
            scores = _scores(self._prints, self._tiles, pairs)
            tried.append((_mutual_share(pairs, scores), self._prints, pairs, scores))
            if tried[-1][0] > tuning.CLEAR_TILES:
                break
        _, prints, pairs, scores = max(tried, key=lambda each: each[0])
        self._use(prints)
        self._tiles.usual.flat = usual_scores(pairs, scores, 4 * self._count)
        self.outlines = _outlines_of(scaling, budget)._replace(
            prints=prints, tiles=self._tiles, corrections=corrections
        )
        pairs = distinct_pairs(np.vstack([pairs, self._told_pairs(corrections)]))
        pairs, beliefs = believed(
            pairs, partial(_scores, prints, self._tiles), 4 * self._count, budget
        )
        candidates = self._candidates(pairs)
        kept = (beliefs > tuning.CANDIDATE_BELIEF) | (candidates["evidence"] > 0)
        self.first_candidates, beliefs = candidates[kept], beliefs[kept]
        # The evidence that each would have, if it knew of the loops.
        self.beliefs = np.logaddexp(beliefs + self._tiles.lead, self._tiles.floor)

    def candidates(self, some: Flags, others: Flags) -> Array:
        """The likeliest mates of some sides among others, and of those among the first."""
        both = [self._likeliest_pairs(some, others), self._likeliest_pairs(others, some)]
        return self._candidates(distinct_pairs(np.vstack(both)))

    def _use(self, prints: Prints) -> None:
        """A side's squared distance from another, in its own spreads, becomes a dot product."""
        self._prints, self._asking, self._answering = prints, [], []
        traits = prints.traits.reshape(
            len(prints.traits), self._count, -1, *prints.traits.shape[2:]
        )
        for start, stop in pairwise(self._tiles.starts):
            colours = traits[:, :, start:stop, 0, :3] - np.array([128, 0, 0], np.float32)
            weights = 1 / traits[0, :, start:stop, 1, :3]
            self._asking.append(np.hstack([-weights, 2 * weights * colours[0]]))
            facing = [colours[0, :, ::-1], colours[0]][: len(colours)]
            self._answering.append([np.hstack([each**2, each]) for each in facing])

    def _likeliest_pairs(self, asking: Flags, offered: Flags) -> Ints:
        """(K, 3) two sides, the lower first, and whether one must be mirrored."""
        found = [np.empty((0, 3), np.int64)]
        for side in range(4):
            own, columns, answers = np.flatnonzero(asking[side::4]), [], []
            for other, mirrored in product(range(4), range(1 + self._flips)):
                if self._may_face(side, other, mirrored):
                    tiles = np.flatnonzero(offered[other::4])
                    columns.append(np.column_stack([4 * tiles + other, 0 * tiles + mirrored]))
                    answers.append(self._answering[other][mirrored][tiles])
            if len(own) and sum(map(len, columns)):
                found += self._best_columns(side, own, np.vstack(columns), np.vstack(answers))
        return distinct_pairs(np.vstack(found))

    def _told_pairs(self, corrections: Array) -> Ints:
        """Every way to join the tiles that belong together."""
        sides = product(range(4), range(4), range(1 + self._flips))
        ways = np.array([way for way in sides if self._may_face(*way)])
        tiles = np.pad(corrections["pair"][corrections["evidence"] > 0], ((0, 0), (0, 1)))
        return np.asarray((4 * tiles[:, None] + ways).reshape(-1, 3))

    def _best_columns(self, side: int, tiles: Ints, columns: Ints, answers: Array) -> list[Ints]:
        partners, answers = (
            min(tuning.TILE_PARTNERS, len(columns)),
            answers.reshape(len(answers), -1),
        )

        def best(part: slice) -> Ints:
            own = tiles[part]
            scores = self._asking[side][own].reshape(len(own), -1) @ answers.T
            chosen = _highest(scores, partners)
            return np.column_stack([(4 * own + side).repeat(partners), columns[chosen.ravel()]])

        cost = tuning.TILE_PAIR_COST * len(columns)
        return self._budget.in_parts(best, len(tiles), 1 + _AT_ONCE // len(columns), cost)

    def _may_face(self, side: int, other: int, mirrored: int) -> bool:
        own = -side if mirrored else side  # A mirror swaps right and left.
        return (other + 2 - own) % round(self._step / (np.pi / 2)) == 0

    def _candidates(self, pairs: Ints) -> Array:
        candidates, pitch = np.zeros(len(pairs), CANDIDATE), self._tiles.pitch
        own, other, mirrored = pairs[:, 0] % 4, pairs[:, 1] % 4, pairs[:, 2]
        candidates["first"], candidates["second"] = pairs[:, :2].T // 4
        shifts = NORMALS[other] * np.where(other % 2, pitch.real, pitch.imag)
        turns = -NORMALS[other] * NORMALS[np.where(mirrored, -own, own)].conj()
        candidates["motion"] = np.column_stack([shifts, turns, 1 - 2 * mirrored])
        candidates["first_sectors"], candidates["second_sectors"] = SIDE_SECTORS[[own, other]]
        _weigh(self.outlines, NOISE, candidates)
        self._budget.spend(tuning.TILE_COST * len(pairs))
        return candidates


def _strips_of(tiling: Tiling, budget: Budget) -> tuple[Array, tuple[int, ...], float]:
    """All tiles' columns; where each side's begin; and the gap between mates, in columns."""
    faces, size = tiling.puzzle.faces or (), tiling.size
    spacing = max(pixel_of(faces[0]), abs(size) / tuning.MOST_TILE_POINTS)
    while True:
        places, normals, starts = [], [], [0]
        for side, normal in enumerate(NORMALS):
            length, depth = (size.imag, size.real) if side % 2 else (size.real, size.imag)
            count = max(1, round(length / spacing))
            along = ((np.arange(count) + 0.5) / count - 0.5) * length
            places.append(normal * (depth / 2 + 1j * along))
            normals.append(np.full(count, normal))
            starts.append(starts[-1] + count)
        points = np.array([np.concatenate(places), np.concatenate(normals)])
        strips = []
        for face, squaring in zip(faces, tiling.squarings, strict=True):
            budget.check()
            back = squaring.inverse()
            own = points * np.exp(1j * np.radians(back.angle))
            strips.append(strip_of(face, own[0] + complex(back.x, back.y), own[1], spacing))
        columns = np.concatenate(strips)
        # Pixels that are the same on every tile are a border, or were rubbed off.
        outermost, innermost = columns[:, [0, DEPTH - 1]].std(0).sum(1)
        if outermost >= tuning.BLANK_RIM * innermost:
            return columns, tuple(starts), (tiling.pitch - size).real / spacing
        size -= 2 * spacing * (1 + 1j)


def _outlines_of(scaling: Scaling, budget: Budget) -> Outlines:
    """One tile's, for all."""
    puzzle, count = scaling.puzzle, len(scaling.puzzle.fragments)
    tile = scaling.centred(puzzle.fragments[0])
    one = outlines_of([tile], None, turn_step(puzzle), puzzle.flips, None, budget)[0]
    bodies, samples = one.bodies.repeat(count), np.tile(one.samples, count)
    bodies["first_sample"] = len(one.samples) * np.arange(count)
    distances = one.distances._replace(grids=one.distances.grids.repeat(count))
    return one._replace(bodies=bodies, samples=samples, distances=distances)


def _mutual_share(pairs: Ints, scores: Floats) -> float:
    """Of the sides, those that are the first choice of their own first choice."""
    best = np.full(pairs.max() + 1, -np.inf)
    np.maximum.at(best, pairs[:, :2].ravel(), scores.repeat(2))
    return 2 * float((scores[:, None] == best[pairs[:, :2]]).all(1).sum()) / len(best)


@kernel
def _highest(scores: Array, count: int) -> Ints:
    """Each row's highest columns. Each row starts its search elsewhere, so ties go to all."""
    best, kept, width = np.zeros((len(scores), count), np.int64), np.empty(count), scores.shape[1]
    for row in range(len(scores)):
        kept[:], lowest, start = -np.inf, 0, row * count % width
        for first, stop in ((start, width), (0, start)):
            for column in range(first, stop):
                if scores[row, column] > kept[lowest]:
                    best[row, lowest], kept[lowest] = column, scores[row, column]
                    for place in range(count):
                        lowest = place if kept[place] < kept[lowest] else lowest
    return best


@kernel
def _scores(prints: Prints, tiles: Tiles, pairs: Ints) -> Floats:
    scores = np.empty(len(pairs))
    for index in range(len(pairs)):
        scores[index] = side_score(prints, tiles, pairs[index, 0], pairs[index, 1], pairs[index, 2])
    return scores


@tight_kernel
def _weigh(outlines: Outlines, noise: Noise, candidates: Array) -> None:
    for candidate in candidates:
        first, second, motion = candidate["first"], candidate["second"], load(candidate["motion"])
        candidate["evidence"] = contact_of(outlines, noise, first, second, motion).evidence
