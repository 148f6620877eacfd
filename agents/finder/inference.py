"""The finder's U-Nets in NumPy, since torch takes longer to import than a photo does to read."""

from collections.abc import Mapping

import cv2
import numpy as np

from shape_assembly_env.arrays import Array

# A convolution gathers the neighbours of so many pixels at a time, which fit the processor's cache.
_BATCH = 768


class UNet:
    """The part of the weights whose names begin with `part`, as `network.UNet` computes it."""

    def __init__(self, weights: Mapping[str, Array], part: str) -> None:
        self._layers: dict[str, tuple[Array, Array]] = {}
        for key, kernel in weights.items():
            if key.startswith(part) and key.endswith(".weight"):
                name = key.removesuffix(".weight")
                # To (row, column, input) x output, but for `up`: input x (row, column, output).
                matrix = (
                    kernel.transpose(0, 2, 3, 1).reshape(len(kernel), -1)
                    if ".up." in name
                    else kernel.transpose(2, 3, 1, 0).reshape(-1, len(kernel))
                )
                layer = np.ascontiguousarray(matrix), weights[f"{name}.bias"]
                self._layers[name.removeprefix(f"{part}.")] = layer
        self._levels = sum(name.startswith("down") for name in self._layers)

    def __call__(self, features: Array) -> Array:
        """(H, W, FEATURES) -> (H, W, outputs) logits."""
        height, width = features.shape[:2]
        below, right = (-side % 2**self._levels for side in (height, width))
        hidden: Array = cv2.copyMakeBorder(features, 0, below, 0, right, cv2.BORDER_REPLICATE)
        skipped = []
        for level in range(self._levels):
            hidden = self._residuals(f"before.{level}.", self._down(level, hidden))
            skipped.append(hidden)
        for level in reversed(range(self._levels)):
            hidden = self._up(level, self._residuals(f"after.{level}.", hidden))
            if level:
                hidden += skipped[level - 1]
        return hidden[:height, :width]

    def _down(self, level: int, hidden: Array) -> Array:
        matrix, bias = self._layers[f"down.{level}"]
        rows, columns = len(hidden) // 2, hidden.shape[1] // 2
        blocks = hidden.reshape(rows, 2, columns, -1).swapaxes(1, 2).reshape(rows * columns, -1)
        return np.asarray(blocks @ matrix + bias).reshape(rows, columns, -1)

    def _up(self, level: int, hidden: Array) -> Array:
        matrix, bias = self._layers[f"up.{level}"]
        rows, columns = hidden.shape[:2]
        blocks = hidden.reshape(rows * columns, -1) @ matrix + np.tile(bias, 4)
        blocks = blocks.reshape(rows, columns, 2, -1).swapaxes(1, 2)
        return np.asarray(blocks).reshape(2 * rows, 2 * columns, -1)

    def _residuals(self, prefix: str, hidden: Array) -> Array:
        for name in sorted(name for name in self._layers if name.startswith(prefix)):
            matrix, bias = self._layers[name]
            result = _convolved(hidden, matrix)
            result += hidden
            result += bias
            hidden = np.maximum(result, 0, out=result)
        return hidden


def _convolved(hidden: Array, matrix: Array) -> Array:
    """3 x 3, with zeros all round."""
    rows, columns, channels = hidden.shape
    padded = np.zeros((rows + 2, columns + 2, channels), np.float32)
    padded[1:-1, 1:-1] = hidden
    down, across, within = padded.strides
    shape, strides = (rows, columns, 3, 3 * channels), (down, across, down, within)
    windows = np.ndarray(shape, np.float32, padded, strides=strides)
    result, band = np.empty_like(hidden), max(1, _BATCH // columns)
    for top in range(0, rows, band):
        neighbours = windows[top : top + band].reshape(-1, 9 * channels)
        np.matmul(neighbours, matrix, out=result[top : top + band].reshape(-1, channels))
    return result
