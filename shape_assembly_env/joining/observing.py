"""The observation. Every array is flat, as Stable-Baselines3 wants, and padded with zeros."""

from typing import Any

import numpy as np
from gymnasium import spaces

from ..internal.arrays import Observation
from ..matching import MOST_SCORES
from .fitting import FITS, Prepared
from .prepared import POINTS
from .rules import Position

FEATURES = ("confidence", *(f"score_{each}" for each in range(MOST_SCORES)), *FITS, "made")
_BOUND = 1e6


class Observer:
    """Observes one puzzle, with room for so many fragments and matches, or for just its own."""

    def __init__(self, prepared: Prepared, fragments: int = 0, matches: int = 0) -> None:
        self.prepared, (shapes, candidates, _, colours, _) = prepared, prepared
        self._fragments, self._matches = fragments or len(colours), matches or len(candidates.pairs)
        sizes = _sizes(self._fragments, self._matches)
        self._fixed = {name: np.zeros(size, np.float32) for name, size in sizes.items()}
        fixed = {
            "outlines": np.stack([shapes.points, shapes.normals], 2).view(float),
            "colours": colours,
            "pairs": candidates.pairs,
            "motions": candidates.motions[:, :2],
            "features": np.pad(candidates.scores, ((0, 0), (0, len(FITS) + 1))),
        }
        for name, array in fixed.items():
            self._fixed[name][: array.size] = array.ravel()

    def __call__(self, position: Position, steps_left: int = 0) -> Observation:
        obs, groups = {name: array.copy() for name, array in self._fixed.items()}, position.groups
        obs["groups"][: len(groups)], obs["steps_left"][0] = groups + 1, steps_left
        obs["poses"][: 6 * len(groups)] = position.poses[:, :2].ravel()
        features = obs["features"].reshape(-1, len(FEATURES))
        features[: len(position.fits), 1 + MOST_SCORES : -1] = position.fits
        features[list(position.made), -1] = 1
        mask = obs["mask"] = np.zeros(self._matches + self._fragments + 1, np.int8)
        mask[: len(position.fits)], mask[-1] = position.may_join, 1
        mask[self._matches :][: len(groups)] = np.bincount(groups)[groups] > 1
        return obs


def observation_space(fragments: int, matches: int) -> spaces.Space[Any]:
    sizes = _sizes(fragments, matches)
    boxes = {name: spaces.Box(-_BOUND, _BOUND, (size,)) for name, size in sizes.items()}
    return spaces.Dict({**boxes, "mask": spaces.MultiBinary(matches + fragments + 1)})


def _sizes(fragments: int, matches: int) -> dict[str, int]:
    return {
        "outlines": fragments * POINTS * 4,
        "colours": fragments * POINTS * 3,
        "groups": fragments,
        "poses": fragments * 6,
        "pairs": matches * 2,
        "motions": matches * 6,
        "features": matches * len(FEATURES),
        "steps_left": 1,
    }
