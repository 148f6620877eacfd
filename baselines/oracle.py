"""The true solution, rounded to pixels: a reference, though not quite a ceiling."""

import numpy as np

from shape_assembly_env import Assembly, Canvas, NotApplicable, Puzzle
from shape_assembly_env.arrays import Ints, Observation


class Oracle:
    """Plays `solution`, which the runner sets before each `reset`, for this agent alone."""

    obs_type = "pixels"
    reads = "the solution"

    def __init__(self, solution: Assembly | None = None) -> None:
        self.solution = solution

    def reset(self, puzzle: Puzzle, canvas: Canvas, rng: np.random.Generator) -> None:
        solution = self.solution
        if solution is None or solution.puzzle != puzzle or None in solution.poses:
            raise NotApplicable("The oracle was given no solution of this puzzle.")
        self._actions = [canvas.action(i, pose) for i, pose in enumerate(solution.poses) if pose]

    def act(self, obs: Observation, assembly: Assembly) -> Ints:
        return self._actions[int(obs["available"].argmax())]
