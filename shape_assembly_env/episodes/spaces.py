"""The observation space that goes with a batch of episodes."""

from typing import Any

import numpy as np
from gymnasium import spaces

from .batch import Episodes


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
