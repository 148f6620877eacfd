"""Proposals among tiles. Any two of their sides fit, so colour must propose as well as weigh.

A pair is a row of three numbers: two sides, the lower first, and 1 if one must be mirrored.
"""

from itertools import pairwise, product

import numpy as np

from shape_assembly_env.arrays import Array, Flags, Floats, Ints
from shape_assembly_env.compiling import kernel

from ..budget import Budget
from . import tuning
from .prints import Prints
from .sides import Tiles, side_score

# Scores that are held at once.
_AT_ONCE = 2**20
_GREY = np.array([128, 0, 0], np.float32)


class Pairing:
    """A side's squared distance from another, in its own spreads, is made a dot product."""

    def __init__(self, prints: Prints, tiles: Tiles, turns: int, budget: Budget) -> None:
        self.prints, self._tiles, self._budget = prints, tiles, budget
        every_way = product(range(4), range(4), range(len(prints.traits)))
        self.ways = np.array([way for way in every_way if _quarter_turns(*way) % (4 // turns) == 0])
        traits = prints.traits[0].reshape(len(tiles.usual), tiles.starts[4], 2, -1)
        self._asking, self._answering = [], []
        for start, stop in pairwise(tiles.starts):
            colours, weights = (
                traits[:, start:stop, 0, :3] - _GREY,
                1 / traits[:, start:stop, 1, :3],
            )
            self._asking.append(_as_vectors(-weights, 2 * weights * colours))
            facing = colours[:, ::-1], colours  # A mirrored neighbour runs the same way.
            self._answering.append([_as_vectors(each**2, each) for each in facing])

    def scores(self, pairs: Ints) -> Floats:
        return _scores(self.prints, self._tiles, pairs)

    def scores_alone(self, pairs: Ints, is_worn: bool) -> Floats:
        """For each side, half the score below which it more likely lies on the picture's rim.

        The rim's sides are those whose best partners fall furthest short of a perfect one.
        """
        tiles, variances = self._tiles, self.prints.traits[0, :, 1]
        costs = np.log(2 * variances).sum(1).reshape(len(tiles.usual), -1) / 2
        perfect = -self.prints.say * np.add.reduceat(costs, tiles.starts[:4], 1, float).ravel()
        lengths = np.resize(np.diff(tiles.starts), len(perfect))
        shortfalls = (perfect - best_scores(pairs, self.scores(pairs), len(perfect))) / lengths
        share = min(0.5, tuning.RIM_SIDES[is_worn] / len(tiles.usual) ** 0.5)
        return np.asarray(perfect - lengths * np.quantile(shortfalls, 1 - share)) / 2

    def likeliest(self, asking: Flags, offered: Flags) -> Ints:
        """The pairs of each asking side with its best few among those that are offered."""
        found = [np.empty((0, 3), np.int64)]
        for side in range(4):
            partners, answers = [], []
            for _, other, mirrored in self.ways[self.ways[:, 0] == side]:
                tiles = np.flatnonzero(offered[other::4])
                partners.append(np.column_stack([4 * tiles + other, np.full_like(tiles, mirrored)]))
                answers.append(self._answering[other][mirrored][tiles])
            own = np.flatnonzero(asking[side::4])
            if len(own) and sum(map(len, partners)):
                found += self._best(side, own, np.vstack(partners), np.vstack(answers))
        return distinct_pairs(np.vstack(found))

    def _best(self, side: int, tiles: Ints, partners: Ints, answers: Array) -> list[Ints]:
        count = min(tuning.TILE_PARTNERS, len(partners))

        def best(part: slice) -> Ints:
            chosen = _highest(self._asking[side][tiles[part]] @ answers.T, count)
            return np.column_stack(
                [(4 * tiles[part] + side).repeat(count), partners[chosen.ravel()]]
            )

        cost = tuning.TILE_PAIR_COST * len(partners)
        return self._budget.in_parts(best, len(tiles), 1 + _AT_ONCE // len(partners), cost)


def best_scores(pairs: Ints, scores: Floats, sides: int) -> Floats:
    best = np.full(sides, scores.min())
    np.maximum.at(best, pairs[:, :2].ravel(), scores.repeat(2))
    return best


def distinct_pairs(pairs: Ints) -> Ints:
    """With the lower side first, and none within one tile."""
    pairs = pairs[pairs[:, 0] // 4 != pairs[:, 1] // 4]
    pairs[:, :2].sort()
    return np.asarray(pairs[np.unique(keys_of(pairs), return_index=True)[1]])


def keys_of(pairs: Ints) -> Ints:
    return pairs[:, 0] << 32 | pairs[:, 1] << 1 | pairs[:, 2]


def _quarter_turns(side: int, other: int, mirrored: int) -> int:
    """That bring one side to face the other. A mirror swaps right and left."""
    return other + 2 - (-side if mirrored else side)


def _as_vectors(*parts: Array) -> Array:
    return np.hstack(parts).reshape(len(parts[0]), -1)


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
