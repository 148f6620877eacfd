"""Wrappers with simpler spaces, for RL libraries that need them. Each has `action_masks`."""

import math
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium import spaces
from gymnasium.utils import RecordConstructorArgs
from PIL import Image

from ..internal.arrays import Array, Flags, Ints, Observation, Picture
from ..internal.checks import check_count
from ..internal.limits import MAX_RESOLUTION

__all__ = ["FlatAction", "FlatVector", "StackedImage"]

_PICTURES = ("remaining", "board", "fragments")
_DEFAULT_SIZE = 64


class FlatAction(gym.ActionWrapper[Any, Any, Ints], RecordConstructorArgs):
    """Makes the action one `Discrete` number, using every `stride`-th row and column.

    It enumerates fragment, row, column and orientation, with the last changing fastest.
    """

    def __init__(self, env: gym.Env[Any, Any], stride: int = 4) -> None:
        RecordConstructorArgs.__init__(self, stride=stride)
        super().__init__(env)
        if not isinstance(env.action_space, spaces.MultiDiscrete):
            raise ValueError("FlatAction needs the environment's own MultiDiscrete action.")
        fragments, side, _, *orientations = env.action_space.nvec.tolist()
        self._lines = np.arange(check_count("stride", stride, 1, side) // 2, side, stride)
        self._sizes = (fragments, len(self._lines), len(self._lines), *orientations)
        self.action_space = spaces.Discrete(math.prod(self._sizes))

    def action(self, action: Any) -> Ints:
        """The environment's own action that the flat one stands for."""
        return self._unflattened(np.asarray(action).reshape(()))

    def action_masks(self) -> Flags:
        """For each flat action, whether it places an available fragment."""
        return self._flat_masks(_masks_of(self.env))

    def _unflattened(self, actions: Array) -> Ints:
        """Convert flat actions of any shape into the environment's, along a new last axis."""
        for extreme in (actions.min(), actions.max()):
            check_count("The action", extreme.item(), 0, math.prod(self._sizes) - 1)
        full = np.stack(np.unravel_index(actions, self._sizes), axis=-1)
        full[..., 1:3] = self._lines[full[..., 1:3]]
        return full

    def _flat_masks(self, masks: Flags) -> Flags:
        fragments, *others = self._sizes
        return masks[..., :fragments].repeat(math.prod(others), axis=-1)


class StackedImage(gym.ObservationWrapper[Picture, Any, Observation], RecordConstructorArgs):
    """Makes the observation one (1 + N, size, size) uint8 image: `remaining`, then each fragment.

    In colour it has 4 + 3 N channels: what remains, the board, and then each fragment. `size`
    is 64 by default, or the number of channels if that is more: Stable-Baselines3 takes an image's
    shortest axis for its channels.
    """

    def __init__(self, env: gym.Env[Any, Any], size: int | None = None) -> None:
        RecordConstructorArgs.__init__(self, size=size)
        super().__init__(env)
        entries = _entries(env, "fragments", 'StackedImage needs obs_type="pixels" or "colour".')
        channels = sum(entries[name].shape[0] for name in _PICTURES if name in entries)
        size = max(_DEFAULT_SIZE, channels) if size is None else size
        self._size = check_count("size", size, 1, MAX_RESOLUTION)
        if size < channels:
            raise ValueError(
                f"The image has {channels} channels, so at a size of {size} Stable-Baselines3 "
                f"would take its rows for channels. Give size={channels} or more, or leave it out."
            )
        self.observation_space = spaces.Box(0, 255, (channels, size, size), np.uint8)

    def observation(self, observation: Observation) -> Picture:
        """The stacked image. Leading axes, as of a batch, are kept."""
        stack = np.concatenate([observation[name] for name in _PICTURES if name in observation], -3)
        size, planes = (self._size, self._size), stack.reshape(-1, *stack.shape[-2:])
        resized = [Image.fromarray(plane).resize(size, Image.Resampling.BOX) for plane in planes]
        return np.array(resized).reshape(*stack.shape[:-2], *size)

    def action_masks(self) -> Flags:
        """The wrapped environment's masks."""
        return _masks_of(self.env)


class FlatVector(gym.ObservationWrapper[Array, Any, Observation], RecordConstructorArgs):
    """Makes the observation one float32 vector: `available`, `poses`, `target` and `vertices`."""

    def __init__(self, env: gym.Env[Any, Any]) -> None:
        RecordConstructorArgs.__init__(self)
        super().__init__(env)
        _entries(env, "vertices", 'FlatVector needs obs_type="vertices".')
        self.observation_space = spaces.Box(-1, 1, (spaces.flatdim(env.observation_space),))

    def observation(self, observation: Observation) -> Array:
        """The joined vector. Leading axes, as of a batch, are kept."""
        entries = [observation[name] for name in sorted(observation)]
        return np.concatenate(entries, axis=-1, dtype=np.float32)

    def action_masks(self) -> Flags:
        """The wrapped environment's masks."""
        return _masks_of(self.env)


def _masks_of(env: gym.Env[Any, Any]) -> Flags:
    return env.get_wrapper_attr("action_masks")()  # type: ignore[no-any-return]


def _entries(env: gym.Env[Any, Any], needed: str, complaint: str) -> dict[str, Any]:
    entries: dict[str, Any] = getattr(env.observation_space, "spaces", {})
    if needed not in entries:
        raise ValueError(complaint)
    return entries
