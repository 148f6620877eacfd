"""The continuous environment for a policy that chooses pixels."""

import numpy as np
import shapely
from gymnasium import spaces
from stable_baselines3.common.vec_env import VecEnv, VecEnvWrapper
from stable_baselines3.common.vec_env.base_vec_env import VecEnvObs, VecEnvStepReturn

from shape_assembly_env import ContinuousCanvas, Puzzle, PuzzleSource
from shape_assembly_env.arrays import Array


class PixelActions(VecEnvWrapper):
    """Takes `ShapeAssembly-v0`'s actions. `source` has the wrapped environment's arguments."""

    def __init__(self, venv: VecEnv, source: PuzzleSource) -> None:
        # The conversion depends only on the sizes, so any puzzle with that many fragments serves.
        square, side = shapely.box(0, 0, 1, 1), source.resolution
        puzzle = Puzzle(square, [square] * source.num_fragments)
        self._canvas = ContinuousCanvas(puzzle, side, source.rotations, source.flips)
        sizes = self._canvas.pixels.pack(source.num_fragments, side, side, source.orientations)
        super().__init__(venv, action_space=spaces.MultiDiscrete(sizes))

    def reset(self) -> VecEnvObs:
        return self.venv.reset()

    def step_async(self, actions: Array) -> None:
        self.venv.step_async(np.array([self._canvas.from_pixels(action) for action in actions]))

    def step_wait(self) -> VecEnvStepReturn:
        return self.venv.step_wait()
