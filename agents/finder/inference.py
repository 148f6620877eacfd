"""The finder's U-Nets in ONNX Runtime, as torch is slow to import, and the features they read."""

import os
from collections.abc import Mapping, Sequence

import cv2
import numpy as np

from shape_assembly_env.internal.arrays import Array, Flags, Picture

from .onnx_graph import model, node

# Its official builds report their use to Microsoft, unless this is set before they are loaded.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
import onnxruntime

FEATURES = 9
_HALF_RESPONSE = 10.0  # A difference of this many levels gives a feature half its greatest value.
_BACKGROUND_CELL = 8  # The background is averaged in cells of so many pixels, and then blurred.
_GREY = np.array([1, 1, 1, 2], np.float32) * 1e-6  # Premultiplied, for when no background shows.
_PIXELS_AT_ONCE = 16_000  # Their features fit the processor's cache.


class OnnxUNet:
    """The part of the weights whose names begin with `part`, as `training.OnnxUNet` computes it.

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

    def convolve(name: str, hidden: str, operator: str = "Conv", **shape: Sequence[int]) -> str:
        return apply(operator, hidden, f"{name}.weight", f"{name}.bias", **shape)

    def residuals(block: str, hidden: str) -> str:
        for index in range(sum(name.startswith(block) for name in weights) // 2):
            change = convolve(f"{block}.{index}", hidden, pads=[1] * 4)
            hidden = apply("Relu", apply("Add", change, hidden))
        return hidden

    hidden = apply("Transpose", "features", perm=[0, 3, 1, 2])
    skipped = []
    for level in range(levels):
        hidden = residuals(f"before.{level}", convolve(f"down.{level}", hidden, strides=[2, 2]))
        skipped.append(hidden)
    for level in reversed(range(levels)):
        hidden = residuals(f"after.{level}", hidden)
        hidden = convolve(f"up.{level}", hidden, "ConvTranspose", strides=[2, 2])
        hidden = apply("Add", hidden, skipped[level - 1]) if level else hidden
    return [*nodes, node("Transpose", [hidden], "logits", perm=[0, 3, 2, 1])]


def estimate_background(picture: Picture, bare: Flags) -> Array:
    """(H, W, 3): the background's colour, filled in under the pieces from the `bare` pixels."""
    weighted = cv2.cvtColor(picture[::2, ::2] * bare[::2, ::2, None], cv2.COLOR_RGB2RGBA)
    weighted[..., 3] *= bare[::2, ::2]
    cells = [-(-side // _BACKGROUND_CELL) for side in picture.shape[1::-1]]
    sums: Array = cv2.resize(weighted.astype(np.float32), cells, interpolation=cv2.INTER_AREA)
    near, far = (cv2.GaussianBlur(sums, (0, 0), sigma) for sigma in (2, 6))
    # Deep within a built part, no bare pixel is near, so the picture's mean stands in.
    sums = near + 0.03 * far + 0.001 * sums.mean(axis=(0, 1)) + _GREY
    return np.asarray(cv2.resize(255 * sums[..., :3] / sums[..., 3:], picture.shape[1::-1]))


def strip_features(strip: Picture) -> Array:
    """The background is the colour along the strip's outer side."""
    background = cv2.blur(cv2.reduce(strip[:, -3:], 1, cv2.REDUCE_AVG, dtype=cv2.CV_32F), (1, 21))
    return pixel_features(strip, background.repeat(strip.shape[1], axis=1))


def pixel_features(picture: Picture, background: Array) -> Array:
    """(H, W, FEATURES): the colours, and how they differ from the local mean and the background.

    Differences are compressed, so that faint edges show.
    """
    features = np.empty((*picture.shape[:2], FEATURES), np.float32)
    nearby = cv2.boxFilter(picture, cv2.CV_32F, (7, 7))
    step = 1 + _PIXELS_AT_ONCE // picture.shape[1]
    for rows in (np.s_[top : top + step] for top in range(0, len(picture), step)):
        colours = picture[rows].astype(np.float32)
        differences = (colours - other[rows] for other in (nearby, background))
        compressed = (2 * each / (np.abs(each) + _HALF_RESPONSE) for each in differences)
        cv2.merge([colours / 64 - 2, *compressed], features[rows])
    return features
