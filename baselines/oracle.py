"""The true solution. Rounded to pixels, it is a reference, though not quite a ceiling."""

from collections.abc import Callable

import numpy as np

from shape_assembly_env import Assembly, Canvas, NotApplicable, Puzzle
from shape_assembly_env.internal.arrays import Array, Observation


class Oracle:
    """Plays `solution`, which the runner sets before each puzzle, for this agent alone.

    With `joins`, it takes the steps of the join environment's `teacher`, which is set likewise.
    """

    reads = "the solution"
    aids = "none"
    continuous = True
    teacher: Callable[[], int]

    def __init__(self, solution: Assembly | None = None, joins: bool = False) -> None:
        self.solution, self.obs_type = solution, "joins" if joins else "pixels"

    def assemble(self, puzzle: Puzzle, rng: np.random.Generator) -> Assembly:
        solution = self.solution
        if solution is None or solution.puzzle != puzzle or None in solution.poses:
            raise NotApplicable("The oracle was given no solution of this puzzle.")
        return solution

    def reset(self, puzzle: Puzzle, canvas: Canvas, rng: np.random.Generator) -> None:
        poses = () if self.obs_type == "joins" else self.assemble(puzzle, rng).poses
        self._actions = [canvas.action(i, pose) for i, pose in enumerate(poses) if pose]

    def act(self, obs: Observation, assembly: Assembly) -> Array | int:
        if self.obs_type == "joins":
            return self.teacher()
        return self._actions[int(obs["available"].argmax())]
