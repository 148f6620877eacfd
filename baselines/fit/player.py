"""Playing by a scorer: its best placement each step, or a plan from the beam search."""

from collections.abc import Callable, Sequence

import numpy as np

from shape_assembly_env.arrays import Ints, Observation
from shape_assembly_env.canvas import Canvas
from shape_assembly_env.checks import check_count

from .beam import Position, Scorer, search
from .maps import Footprint, footprints_of
from .settling import Move

MAX_BEAM = 4096


def check_beam(beam: int) -> int:
    return check_count("beam", beam, 1, MAX_BEAM)


class Player:
    """One puzzle's player. With `beam` 1 there is no search, and no settling."""

    def __init__(
        self, canvas: Canvas, make_scorer: Callable[[Sequence[Footprint]], Scorer], beam: int
    ) -> None:
        self._canvas, self._beam = canvas, beam
        self.footprints = footprints_of(canvas)
        self.scorer = make_scorer(self.footprints)
        self._plan: list[Move] = []
        self._expected: Position | None = None

    def act(self, obs: Observation) -> Ints:
        self.position = position = Position(obs["remaining"][0], obs["available"] > 0)
        as_planned = self._expected and all(map(np.array_equal, position, self._expected))
        if self._beam == 1:
            places = self.scorer([position])[0]
            self._plan = [Move(places.footprints[0], *places.pixels[0])]
        elif not as_planned:
            self._plan = search(position, self.footprints, self.scorer, self._beam)
        self.move = move = self._plan.pop(0)
        footprint = self.footprints[move.footprint]
        self._expected = position.after(footprint, move.row, move.column)
        return self._canvas.pack(footprint.fragment, move.row, move.column, footprint.orientation)
