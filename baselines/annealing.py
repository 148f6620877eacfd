"""Simulated annealing, one placement at a time (the paper's Appendix C.2)."""

import numpy as np

from shape_assembly_env import Assembly, Canvas, Puzzle
from shape_assembly_env.internal.arrays import Ints, Observation
from shape_assembly_env.internal.checks import check_count

from .objective import Objective

_CHAINS = 64
_TEMPERATURES = (0.08, 1e-5)  # The first and last, as shares of a typical fragment's IoU.
_SPREADS = (0.2, 0.004)  # Of the first and last moves, as shares of the canvas.
_JUMP_PROBABILITY = 0.15  # that a move changes the fragment, or its orientation


class Annealing:
    """Independent chains, cooled side by side, with `evaluations` of the IoU for each placement."""

    obs_type = "pixels"
    reads = "polygons"
    aids = "search"

    def __init__(self, evaluations: int = 8000) -> None:
        self._evaluations = check_count("evaluations", evaluations, 1)

    def reset(self, puzzle: Puzzle, canvas: Canvas, rng: np.random.Generator) -> None:
        self._canvas, self._rng = canvas, rng

    def act(self, obs: Observation, assembly: Assembly) -> Ints:
        objective = Objective(self._canvas, assembly, self._rng)
        chains = min(_CHAINS, self._evaluations)
        rounds = self._evaluations // chains - 1
        current = objective.sample_uniform(chains)
        values = objective(current)
        best, best_value = current[values.argmax()].copy(), values.max()
        temperatures = np.geomspace(*_TEMPERATURES, rounds) / len(assembly.poses)
        spreads = np.geomspace(*_SPREADS, rounds)
        for temperature, spread in zip(temperatures, spreads, strict=True):
            proposed = objective.perturb(current, spread, _JUMP_PROBABILITY)
            gains = objective(proposed) - values
            accepted = gains > -temperature * self._rng.exponential(size=chains)
            current[accepted] = proposed[accepted]
            values += gains * accepted
            if values.max() > best_value:
                best, best_value = current[values.argmax()].copy(), values.max()
        return self._canvas.pack(*best)
