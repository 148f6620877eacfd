"""The colour network in NumPy, since torch takes longer to import than to solve with."""

import os
from functools import cache
from pathlib import Path

import numpy as np

from shape_assembly_env.internal.arrays import Array, Floats

from ..weights.reading import read_weights, shipped
from .strips import FEATURES, WEARS, Windows


class ColourModel:
    """From the weights that `shape-assembly train colour` writes."""

    def __init__(self, weights: dict[str, Array], layers: int) -> None:
        self._weights, self._layers = weights, layers
        self._heads = weights["heads"].reshape(len(WEARS), -1, 2 * FEATURES)
        self.point_weights: Floats = np.exp(weights["log_says"], dtype=float)

    def __call__(self, windows: Windows, wear: int) -> Array:
        """(P, 2, FEATURES): each point's features, and their variances."""
        hidden = self._layer("stem", windows.inputs)
        for index in range(self._layers):
            hidden += self._layer(f"layers.{index}", hidden)
        head = self._heads[wear]
        output: Array = (hidden @ (head[:-1] / 4) + head[-1]).reshape(-1, 2, FEATURES)
        output[:, 0] = windows.origins + windows.units * output[:, 0]
        output[:, 1] = np.square(windows.units) * np.exp(output[:, 1].clip(-8, 8))
        return output

    def _layer(self, name: str, inputs: Array) -> Array:
        outputs: Array = inputs @ self._weights[f"{name}.weight"].T
        outputs += self._weights[f"{name}.bias"]
        return np.maximum(outputs, 0, out=outputs)


@cache
def shipped_colour_model() -> ColourModel:
    return load_colour_model(shipped("colour"))


def load_colour_model(path: str | os.PathLike[str]) -> ColourModel:
    weights, record = read_weights(Path(path), "numpy", "colour")
    if "log_says" not in weights:
        raise ValueError(f"{path} holds no colour network. Give the weights of `train colour`.")
    return ColourModel(weights, record["network"]["layers"])
