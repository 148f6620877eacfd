"""Either environment, seen and played as corners."""

from typing import Any, SupportsFloat, cast

import gymnasium as gym
import numpy as np
from gymnasium import spaces
from numpy.typing import ArrayLike

from shape_assembly_env import ShapeAssemblyEnv
from shape_assembly_env.internal.arrays import Observation
from shape_assembly_env.internal.checks import check_count

from ..frn_vertex import board


class CornerActions(
    gym.Wrapper[Observation, ArrayLike, Observation, ArrayLike], gym.utils.RecordConstructorArgs
):
    """An action is a fragment's corner, a corner of the gap, and which of their edges lie together.

    The observation has `max_corners` rows of `fragment_corners` and 48 of `gap_corners`, of which
    the spare ones are zeros, and four `facts`. An index past the last corner counts on from the
    first, so every action is a move. The reward is the environment's own.
    """

    def __init__(self, env: gym.Env[Observation, ArrayLike], max_corners: int = 256) -> None:
        gym.utils.RecordConstructorArgs.__init__(self, max_corners=max_corners)
        super().__init__(env)
        check_count("max_corners", max_corners, 3, board.MAX_FRAGMENT_CORNERS)
        self._sizes = {"fragment_corners": max_corners, "gap_corners": board.MAX_GAP_CORNERS}
        shapes = {name: (size, board.COLUMNS) for name, size in self._sizes.items()}
        most = np.finfo(np.float32).max
        boxes: dict[str, spaces.Space[Any]] = {
            name: spaces.Box(-most, most, shape)
            for name, shape in (shapes | {"facts": (board.FACTS,)}).items()
        }
        self.observation_space = cast(spaces.Space[Observation], spaces.Dict(boxes))
        self.action_space = spaces.MultiDiscrete([*self._sizes.values(), board.SIDES])

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        """Begin an episode, or say that its puzzle has too many corners."""
        _, info = self.env.reset(seed=seed, options=options)
        self._canvas = cast(ShapeAssemblyEnv, self.unwrapped).canvas
        self._board = board.CornerBoard(self._canvas.puzzle)
        if (corners := len(self._board.loose.owners)) > self._sizes["fragment_corners"]:
            raise ValueError(f"This puzzle has {corners} convex corners. Raise max_corners.")
        return self._observation(), info

    def step(
        self, action: ArrayLike
    ) -> tuple[Observation, SupportsFloat, bool, bool, dict[str, Any]]:
        """Play the environment's action that is nearest to the move."""
        if np.asarray(action) not in self.action_space:
            raise ValueError(f"An action lies in {self.action_space}, and {action!r} does not.")
        counts = len(self._board.loose.owners), len(self._board.gap.owners), board.SIDES
        if not counts[0]:
            raise gym.error.ResetNeeded("The episode is over. Call reset().")
        fragment, pose = self._board.pose(board.CornerMove(*np.mod(action, counts)))
        _, reward, terminated, truncated, info = self.env.step(self._canvas.action(fragment, pose))
        self._board.place(fragment, pose)
        return self._observation(), reward, terminated, truncated, info

    def _observation(self) -> Observation:
        batch = board.pad_batch([self._board.observation()], self._sizes)
        return {name: values[0] for name, values in batch.items()}
