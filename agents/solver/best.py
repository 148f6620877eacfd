"""The best finished layout so far."""

from functools import cached_property

import numpy as np
import shapely

from shape_assembly_env import Puzzle

from .budget import Budget
from .problem import Layout, Problem, as_assembly

# Layouts are compared on outlines this close to the true ones, since dense curves are slow.
_JUDGING = 2e-5
# Leaving surplus pieces out may run this far into overtime.
_GRACE = 1.05


class Best:
    def __init__(self, problem: Problem, budget: Budget) -> None:
        self._problem, self._budget = problem, budget
        self.layout: Layout | None = None
        self.iou = 0.0

    def offer(self, layout: Layout) -> None:
        if self._budget.used >= 1:  # There is no time to score it, but it beats nothing.
            self.layout = layout if self.layout is None else self.layout
        elif (iou := self._score(layout)) > self.iou:
            self.layout, self.iou = layout, iou

    def drop_surplus(self) -> None:
        """Of more pieces than the target can hold, leave out those that only spoil it."""
        for index in range(len(self._problem.pieces) if self._problem.area > 1.01 else 0):
            if self.layout is not None and 0 < self.iou < 1 and self._budget.used < _GRACE:
                fewer = self.layout.copy()
                fewer[index] = np.nan
                if (iou := self._score(fewer)) >= self.iou:
                    self.layout, self.iou = fewer, iou

    def _score(self, layout: Layout) -> float:
        return as_assembly(self._judged, layout).iou

    @cached_property
    def _judged(self) -> Puzzle:
        target, *pieces = shapely.simplify([self._problem.target, *self._problem.pieces], _JUDGING)
        return Puzzle(target, pieces, "free")
