"""The order in which a person lays the pieces."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import groupby
from math import dist

import numpy as np

from ...answer import SURE_CONFIDENCE, Answer
from ...arrays import Floats

Point = tuple[float, float]


def building_order(answer: Answer, sheets: Sequence[int], spots: Mapping[int, Point]) -> list[int]:
    """The fragments of `spots`, which says where each goes, y down. `sheets` says where it lies.

    A piece joins ones that are laid, by a doubtful seam only if no sure one is left. The person
    stays at a sheet while it has such a piece, and then goes to the sheet at which most can be
    laid. Groups grow from their top left corners, or from their middles if that saves visits: a
    longer rim has more pieces ready on each sheet.
    """
    groups = [[i for i in group if i in spots] for group in (*answer.groups, spots)]

    def built(distance: Callable[[Floats], Floats]) -> list[int]:
        table = _Table(answer, sheets, spots)
        for group in filter(None, groups):
            for place in distance(np.array([spots[index] for index in group])).argsort():
                if group[place] not in table.laid:
                    table.build_from(group[place])
        return list(table.laid)

    orders = built(_from_corner), built(_from_middle)
    return min(orders, key=lambda order: len(list(groupby(order, sheets.__getitem__))))


def _from_corner(points: Floats) -> Floats:
    return points[:, 0] + points[:, 1]


def _from_middle(points: Floats) -> Floats:
    distances: Floats = np.linalg.norm(points - points.mean(0), axis=1)
    return distances


class _Table:
    def __init__(self, answer: Answer, sheets: Sequence[int], spots: Mapping[int, Point]) -> None:
        self.laid: dict[int, None] = {}  # A set that keeps its order.
        self._sheets, self._spots = sheets, spots
        self._neighbours: dict[int, set[int]] = defaultdict(set)
        self._sure: dict[int, set[int]] = defaultdict(set)
        for pair, confidence in answer.seams:
            for index, other in (pair, pair[::-1]) if {*pair} <= spots.keys() else ():
                self._neighbours[index].add(other)
                if confidence >= SURE_CONFIDENCE:
                    self._sure[index].add(other)

    def build_from(self, piece: int) -> None:
        # The pieces that could come next, with how many laid ones each joins.
        joins: dict[int, int] = {}
        surely: set[int] = set()
        while True:
            self.laid[piece] = None
            for other in self._not_laid(self._neighbours[piece]):
                joins[other] = joins.get(other, 0) + 1
            surely = (surely | self._not_laid(self._sure[piece])) - {piece}
            joins.pop(piece, None)
            if not joins:
                return
            by_sheet = defaultdict(list)
            for index in sorted(surely or joins):
                by_sheet[self._sheets[index]].append(index)
            choices = by_sheet.get(self._sheets[piece]) or max(by_sheet.values(), key=self._yield)
            # A nook holds a piece best, and the eye need not travel far from the last one.
            last = self._spots[piece]
            piece = min(choices, key=lambda i: (-joins[i], dist(self._spots[i], last)))

    def _yield(self, ready: Sequence[int]) -> int:
        """How many pieces one visit to a sheet lays, if these are ready on it."""
        sheet, reached, waiting = self._sheets[ready[0]], set(ready), list(ready)
        while waiting:
            for other in self._not_laid(self._sure[waiting.pop()]) - reached:
                if self._sheets[other] == sheet:
                    reached.add(other)
                    waiting.append(other)
        return len(reached)

    def _not_laid(self, pieces: Iterable[int]) -> set[int]:
        return {index for index in pieces if index not in self.laid}
