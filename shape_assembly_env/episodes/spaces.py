"""The spaces that go with a batch of episodes."""

from typing import Any

import numpy as np
from gymnasium import spaces

from .batch import Episodes


def action_space(episodes: Episodes) -> spaces.Space[Any]:
    if episodes.continuous:
        return spaces.Box(-1, 1, (episodes.action_length,), np.float32)
    return spaces.MultiDiscrete(list(episodes.action_sizes))


def observation_space(episodes: Episodes) -> spaces.Space[Any]:
    entries: dict[str, spaces.Space[Any]] = {}
    for name, view in episodes.views(0).items():
        if name == "available":
            entries[name] = spaces.MultiBinary(len(view))
        elif view.dtype == np.uint8:
            entries[name] = spaces.Box(0, 255, view.shape, np.uint8)
        else:
            entries[name] = spaces.Box(-1, 1, view.shape, np.float32)
    return spaces.Dict(entries)
