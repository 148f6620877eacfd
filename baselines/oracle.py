"""The true solution. Rounded to pixels, it is a reference, though not quite a ceiling."""

import numpy as np

from shape_assembly_env import Assembly, Canvas, NotApplicable, Puzzle
from shape_assembly_env.arrays import Array, Observation


class Oracle:
    """Plays `solution`, which the runner sets before each puzzle, for this agent alone."""

    obs_type = "pixels"
    reads = "the solution"
    aids = "none"
    continuous = True

    def __init__(self, solution: Assembly | None = None) -> None:
        self.solution = solution

    def assemble(self, puzzle: Puzzle, rng: np.random.Generator) -> Assembly:
        solution = self.solution
        if solution is None or solution.puzzle != puzzle or None in solution.poses:
            raise NotApplicable("The oracle was given no solution of this puzzle.")
        return solution

    def reset(self, puzzle: Puzzle, canvas: Canvas, rng: np.random.Generator) -> None:
        poses = self.assemble(puzzle, rng).poses
        self._actions = [canvas.action(i, pose) for i, pose in enumerate(poses) if pose]

    def act(self, obs: Observation, assembly: Assembly) -> Array:
        return self._actions[int(obs["available"].argmax())]
