"""The floor of every table."""

import numpy as np

from shape_assembly_env import Assembly, Canvas, Puzzle
from shape_assembly_env.internal.arrays import Ints, Observation

from .joining import RandomJoins


class RandomAgent:
    """Any available fragment, in any orientation, at any pixel."""

    obs_type = "pixels"
    reads = "pixels"
    aids = "none"

    def __init__(self) -> None:
        self.joining = RandomJoins()

    def reset(self, puzzle: Puzzle, canvas: Canvas, rng: np.random.Generator) -> None:
        self._canvas, self._rng = canvas, rng

    def act(self, obs: Observation, assembly: Assembly) -> Ints:
        canvas, rng = self._canvas, self._rng
        fragment = rng.choice(np.flatnonzero(obs["available"]))
        row, column = rng.integers(canvas.resolution, size=2)
        return canvas.pack(fragment, row, column, int(rng.integers(canvas.orientations)))
