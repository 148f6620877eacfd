"""The wrappers of `shape_assembly_env.wrappers`, for a vector environment in any autoreset mode."""

import math
from collections.abc import Callable
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.vector import VectorActionWrapper, VectorEnv, VectorWrapper
from gymnasium.vector.utils import batch_space

from .. import wrappers
from ..internal.arrays import Array, Flags, Ints

__all__ = ["FlatAction", "FlatVector", "StackedImage"]


class FlatAction(VectorActionWrapper):
    """One `Discrete` action for each environment, over every `stride`-th row and column."""

    def __init__(self, env: VectorEnv, stride: int = 4) -> None:
        super().__init__(env)
        self._single = wrappers.FlatAction(_SingleSpaces(env), stride)
        self.single_action_space = self._single.action_space
        self.action_space = batch_space(self.single_action_space, self.num_envs)
        self._over = np.zeros(self.num_envs, bool)

    def step(self, actions: Any) -> tuple[Any, Any, Any, Any, dict[str, Any]]:
        """Step the environments. One that is resetting itself ignores its action."""
        flat = np.asarray(actions)
        if flat.shape == self._over.shape and flat.dtype.kind in "iu":
            ignored = self._over & ((flat < 0) | (flat >= math.prod(self._single._sizes)))
            # An ignored action stays invalid, in case its environment was reset by hand meanwhile.
            own = np.where(ignored[:, None], -1, self.actions(flat * ~ignored))
        else:
            own = self.actions(flat)
        outcome = self.env.step(own)
        self._over = outcome[2] | outcome[3]
        return outcome

    def actions(self, actions: Any) -> Ints:
        """The environments' own actions that the flat ones stand for."""
        return self._single._unflattened(np.asarray(actions))

    def action_masks(self) -> Flags:
        """(num_envs, flat actions): whether each places an available fragment."""
        return self._single._flat_masks(_masks_of(self.env))


class _ObservationWrapper(VectorWrapper):
    """Gymnasium's own base class refuses the same-step mode, whose infos hold observations too."""

    def __init__(self, env: VectorEnv, single: gym.ObservationWrapper[Any, Any, Any]) -> None:
        super().__init__(env)
        self._convert: Callable[[Any], Array] = single.observation
        self.single_observation_space = single.observation_space
        self.observation_space = batch_space(single.observation_space, self.num_envs)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Array, dict[str, Any]]:
        """Reset the environments, and convert their observations."""
        obs, infos = self.env.reset(seed=seed, options=options)
        return self._convert(obs), infos

    def step(self, actions: Any) -> tuple[Array, Any, Any, Any, dict[str, Any]]:
        """Step the environments, and convert their observations, the final ones too."""
        obs, rewards, terminated, truncated, infos = self.env.step(actions)
        for index in np.flatnonzero(infos.get("_final_obs", ())):
            infos["final_obs"][index] = self._convert(infos["final_obs"][index])
        return self._convert(obs), rewards, terminated, truncated, infos

    def action_masks(self) -> Flags:
        """The wrapped environments' masks, a row for each."""
        return _masks_of(self.env)


class StackedImage(_ObservationWrapper):
    """One uint8 image for each environment, of 1 + N channels, or 4 + 3 N in colour."""

    def __init__(self, env: VectorEnv, size: int | None = None) -> None:
        super().__init__(env, wrappers.StackedImage(_SingleSpaces(env), size))


class FlatVector(_ObservationWrapper):
    """One float32 vector for each environment."""

    def __init__(self, env: VectorEnv) -> None:
        super().__init__(env, wrappers.FlatVector(_SingleSpaces(env)))


class _SingleSpaces(gym.Env[Any, Any]):
    """Stands in for one environment of the batch, so that a single wrapper can be built on it."""

    def __init__(self, env: VectorEnv) -> None:
        self.observation_space = env.single_observation_space
        self.action_space = env.single_action_space


def _masks_of(env: Any) -> Flags:
    """From the outermost layer that has masks, since vector wrappers do not pass methods on."""
    while isinstance(env, VectorWrapper) and not hasattr(env, "action_masks"):
        env = env.env
    masks = env.action_masks() if hasattr(env, "action_masks") else env.call("action_masks")
    return np.asarray(masks)
