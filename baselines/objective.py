"""What simulated annealing and Bayesian optimisation both maximise: the IoU so far."""

import numpy as np

from shape_assembly_env import Assembly, Canvas
from shape_assembly_env.internal.arrays import Floats, Ints

# Early on, every place inside the free area gives the same IoU, and a fragment dropped in the
# middle of it spoils the rest. So ties go to the place farthest from the canvas's centre.
TIE_BREAK = 1e-3


class Objective:
    """The next placement's search space, of rows (fragment, row, column, orientation)."""

    def __init__(self, canvas: Canvas, assembly: Assembly, rng: np.random.Generator) -> None:
        self.canvas, self._assembly, self._rng = canvas, assembly, rng
        self._fragments = np.flatnonzero([pose is None for pose in assembly.poses])

    def __call__(self, placements: Ints) -> Floats:
        axes = 4 if self.canvas.orientations > 1 else 3
        outwards = np.hypot(*(placements[:, 1:3] / self.canvas.resolution - 0.5).T)
        iou = self.canvas.score(self._assembly, placements[:, :axes])
        return np.asarray(iou + TIE_BREAK * outwards)

    def sample_uniform(self, count: int) -> Ints:
        side, rng = self.canvas.resolution, self._rng
        rest = rng.integers((side, side, self.canvas.orientations), size=(count, 3))
        return np.column_stack([rng.choice(self._fragments, count), rest])

    def perturb(self, placements: Ints, spread: float, jump_probability: float) -> Ints:
        """Move each by about `spread` of the canvas; and at times swap or turn it."""
        side, rng = self.canvas.resolution, self._rng
        jumps = rng.random(placements.shape) < jump_probability
        moved = np.where(jumps, self.sample_uniform(len(placements)), placements)
        pixels = rng.normal(placements[:, 1:3], max(0.8, spread * side))
        moved[:, 1:3] = np.rint(pixels).clip(0, side - 1)
        return moved
