"""The native vector environment behind SB3's own `VecEnv` interface."""

from functools import partial
from typing import Any

import numpy as np
from gymnasium.vector import AutoresetMode
from stable_baselines3.common.vec_env import DummyVecEnv, VecTransposeImage
from stable_baselines3.common.vec_env.base_vec_env import VecEnvStepReturn

from shape_assembly_env import ShapeAssemblyContinuousVectorEnv, ShapeAssemblyVectorEnv
from shape_assembly_env.internal.arrays import Flags, Observation


class Sb3VecEnv(VecTransposeImage):
    """`num_envs` environments for SB3 and MaskablePPO. Other keywords are the environment's.

    With `continuous`, they are `ShapeAssemblyContinuous-v0`.
    """

    def __init__(self, num_envs: int, *, continuous: bool = False, **arguments: Any) -> None:
        kind = ShapeAssemblyContinuousVectorEnv if continuous else ShapeAssemblyVectorEnv
        self._env = kind(num_envs, AutoresetMode.SAME_STEP, **arguments)
        # Without this wrapper, SB3 takes an image's shortest axis for its channels.
        super().__init__(_Adapter(self._env), skip=True)
        self.reset_infos = self.venv.reset_infos

    def action_masks(self) -> Flags:
        """A row for each environment: the masks of the action's axes, joined."""
        return self._env.action_masks()


class _Adapter(DummyVecEnv):
    """Resets and steps the batch as one. SB3 reaches its members as it does any environments."""

    def __init__(self, env: ShapeAssemblyVectorEnv) -> None:
        self._env = env
        super().__init__([partial(env.envs.__getitem__, board) for board in range(env.num_envs)])

    def reset(self) -> Observation:
        """Begin a new episode everywhere, with the seeds and options that were set."""
        if any(options != self._options[0] for options in self._options):
            raise ValueError("All environments of a batch take the same reset options.")
        obs, infos = self._env.reset(seed=self._seeds, options=self._options[0])
        self.reset_infos[:] = _rows(infos)
        self._reset_seeds()
        self._reset_options()
        return obs

    def step_wait(self) -> VecEnvStepReturn:
        """Play the kept actions. Finished episodes restart at once, as SB3 expects."""
        obs, rewards, terminated, truncated, infos = self._env.step(self.actions)
        rows, over = _rows(infos), terminated | truncated
        finals = _rows(infos["final_info"]) if over.any() else []
        for board in np.flatnonzero(over):
            self.reset_infos[board] = rows[board]
            rows[board] = finals[board] | {"terminal_observation": infos["final_obs"][board]}
        for row, cut_short in zip(rows, (truncated & ~terminated).tolist(), strict=True):
            row["TimeLimit.truncated"] = cut_short
        return obs, rewards.astype(np.float32), over, rows

    def close(self) -> None:
        """Close the batch."""
        self._env.close()


def _rows(infos: dict[str, Any]) -> list[dict[str, Any]]:
    names = [name for name in infos if not name.startswith(("_", "final_"))]
    columns = [infos[name].tolist() for name in names]
    return [dict(zip(names, row, strict=True)) for row in zip(*columns, strict=True)]
