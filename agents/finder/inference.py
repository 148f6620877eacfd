"""The finder's U-Nets in ONNX Runtime, as torch is slow to import, and the features they read."""

import os
from collections.abc import Mapping, Sequence

import cv2
import numpy as np

from shape_assembly_env.internal.arrays import Array, Flags, Picture

from .graph import model, node

# Its official builds report their use to Microsoft, unless this is set before they are loaded.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
import onnxruntime

FEATURES = 9
# A difference of this many levels gives half of the greatest response.
_FAINT = 10.0
# The ground's colour is averaged in cells of this many pixels, and then over about two cells.
_CELL = 8
_GREY = np.array([1, 1, 1, 2], np.float32) * 1e-6  # Weighted, for when nothing is bare.
# Features are computed for so many pixels at a time, which fit the processor's cache.
_BAND = 16_000


class UNet:
    """The part of the weights whose names begin with `part`, as `training.UNet` computes it.

    Long rows are faster, and a strip's are short. So pictures and kernels are both transposed.
    """

    def __init__(self, weights: Mapping[str, Array], part: str) -> None:
        own = {
            name.removeprefix(f"{part}."): each.swapaxes(2, 3) if each.ndim > 1 else each
            for name, each in weights.items()
            if name.startswith(part)
        }
        self._levels = sum(name.startswith("down") for name in own) // 2
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # Each picture has a thread already.
        options.enable_mem_pattern = False  # It would keep a plan for every size of picture.
        graph = model(_nodes(own, self._levels), own, "features", "logits")
        self._session = onnxruntime.InferenceSession(graph, options, ["CPUExecutionProvider"])

    def __call__(self, features: Array) -> Array:
        """(H, W, FEATURES) -> (H, W, outputs) logits."""
        height, width = features.shape[:2]
        below, right = (-side % 2**self._levels for side in (height, width))
        padded = cv2.copyMakeBorder(
            features.swapaxes(0, 1), 0, right, 0, below, cv2.BORDER_REPLICATE
        )
        [[logits]] = self._session.run(None, {"features": padded[None]})
        return np.asarray(logits[:height, :width])


def _nodes(weights: Mapping[str, Array], levels: int) -> list[bytes]:
    nodes: list[bytes] = []

    def apply(operator: str, *inputs: str, **attributes: Sequence[int]) -> str:
        nodes.append(node(operator, inputs, output := f"hidden {len(nodes)}", **attributes))
        return output

    def convolved(name: str, hidden: str, operator: str = "Conv", **shape: Sequence[int]) -> str:
        return apply(operator, hidden, f"{name}.weight", f"{name}.bias", **shape)

    def residuals(block: str, hidden: str) -> str:
        for index in range(sum(name.startswith(block) for name in weights) // 2):
            change = convolved(f"{block}.{index}", hidden, pads=[1] * 4)
            hidden = apply("Relu", apply("Add", change, hidden))
        return hidden

    hidden, skipped = apply("Transpose", "features", perm=[0, 3, 1, 2]), []
    for level in range(levels):
        hidden = residuals(f"before.{level}", convolved(f"down.{level}", hidden, strides=[2, 2]))
        skipped.append(hidden)
    for level in reversed(range(levels)):
        hidden = residuals(f"after.{level}", hidden)
        hidden = convolved(f"up.{level}", hidden, "ConvTranspose", strides=[2, 2])
        hidden = apply("Add", hidden, skipped[level - 1]) if level else hidden
    return [*nodes, node("Transpose", [hidden], "logits", perm=[0, 3, 2, 1])]


def ground_of(picture: Picture, bare: Flags) -> Array:
    """(H, W, 3): the ground's colour, given where an earlier look saw no piece."""
    weighted = cv2.cvtColor(picture[::2, ::2] * bare[::2, ::2, None], cv2.COLOR_RGB2RGBA)
    weighted[..., 3] *= bare[::2, ::2]
    cells = [-(-side // _CELL) for side in picture.shape[1::-1]]
    sums: Array = cv2.resize(weighted.astype(np.float32), cells, interpolation=cv2.INTER_AREA)
    near, far = (cv2.GaussianBlur(sums, (0, 0), sigma) for sigma in (2, 6))
    # Deep within a built part, only the whole picture tells it.
    sums = near + 0.03 * far + 0.001 * sums.mean(axis=(0, 1)) + _GREY
    return np.asarray(cv2.resize(255 * sums[..., :3] / sums[..., 3:], picture.shape[1::-1]))


def strip_features(strip: Picture) -> Array:
    """The ground's colour is that along the strip's outer side."""
    ground = cv2.blur(cv2.reduce(strip[:, -3:], 1, cv2.REDUCE_AVG, dtype=cv2.CV_32F), (1, 21))
    return features_of(strip, ground.repeat(strip.shape[1], axis=1))


def features_of(picture: Picture, ground: Array) -> Array:
    """(H, W, FEATURES): the colours, and how they differ from those nearby and from the ground's.

    Differences are compressed, so that faint edges show.
    """
    features = np.empty((*picture.shape[:2], FEATURES), np.float32)
    nearby = cv2.boxFilter(picture, cv2.CV_32F, (7, 7))
    step = 1 + _BAND // picture.shape[1]
    for rows in (np.s_[top : top + step] for top in range(0, len(picture), step)):
        colours = picture[rows].astype(np.float32)
        differences = (colours - other[rows] for other in (nearby, ground))
        compressed = (2 * each / (np.abs(each) + _FAINT) for each in differences)
        cv2.merge([colours / 64 - 2, *compressed], features[rows])
    return features
