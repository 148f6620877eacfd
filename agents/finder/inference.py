"""The finder's U-Nets in ONNX Runtime, as torch is slow to import, and the features they read."""

import os
from collections.abc import Iterator, Mapping

import cv2
import numpy as np

from shape_assembly_env.arrays import Array, Picture

from .graph import model, node

# Its official builds report their use to Microsoft, unless this is set before they are loaded.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
import onnxruntime

FEATURES = 9
# A difference of this many levels gives half of the greatest response.
_FAINT = 10.0
# The ground's colour is averaged in cells of this many pixels, and then over about two cells.
_CELL = 8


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
        graph = model(list(_nodes(own, self._levels)), own, "features", "logits")
        self._session = onnxruntime.InferenceSession(graph, options, ["CPUExecutionProvider"])

    def __call__(self, features: Array) -> Array:
        """(H, W, FEATURES) -> (H, W, outputs) logits."""
        height, width = features.shape[:2]
        below, right = (-side % 2**self._levels for side in (height, width))
        padded = cv2.copyMakeBorder(features, 0, below, 0, right, cv2.BORDER_REPLICATE)
        [[logits]] = self._session.run(None, {"features": padded[None]})
        return np.asarray(logits[:height, :width])


def _nodes(weights: Mapping[str, Array], levels: int) -> Iterator[bytes]:
    layers = [f"{kind}.{n}." for n in range(levels) for kind in ("down", "before")]
    layers += [f"{kind}.{n}." for n in reversed(range(levels)) for kind in ("after", "up")]
    hidden, skipped = "planes", []
    yield node("Transpose", ["features"], hidden, perm=[0, 3, 2, 1])
    for layer in layers:
        for name in sorted({key.rpartition(".")[0] for key in weights if key.startswith(layer)}):
            inputs = [hidden, f"{name}.weight", f"{name}.bias"]
            if layer.startswith(("before", "after")):
                yield node("Conv", inputs, f"{name} change", pads=[1] * 4)
                yield node("Add", [f"{name} change", hidden], f"{name} sum")
                yield node("Relu", [f"{name} sum"], name)
            else:
                yield node(
                    "Conv" if "down" in name else "ConvTranspose", inputs, name, strides=[2, 2]
                )
            hidden = name
        if layer.startswith("before") and len(skipped) < levels - 1:
            skipped.append(hidden)
        elif layer.startswith("up") and skipped:
            yield node("Add", [hidden, skipped.pop()], hidden := f"{layer} joined")
    yield node("Transpose", [hidden], "logits", perm=[0, 3, 2, 1])


def overview_features(picture: Picture, bare: Array | None = None) -> Array:
    """`bare` (H, W) is 1 where an earlier look saw no piece, which tells the ground's colour."""
    weights = np.ones(picture.shape[:2], np.float32) if bare is None else bare + np.float32(1e-6)
    weighted = cv2.merge([*(channel * weights for channel in cv2.split(picture)), weights])
    cells = [-(-side // _CELL) for side in picture.shape[1::-1]]
    sums: Array = cv2.resize(weighted, cells, interpolation=cv2.INTER_AREA)
    sums = cv2.GaussianBlur(sums, (0, 0), 2) + 0.03 * cv2.GaussianBlur(sums, (0, 0), 6)
    return _features(picture, cv2.resize(sums[..., :3] / sums[..., 3:], picture.shape[1::-1]))


def strip_features(strip: Picture) -> Array:
    """The ground's colour is that along the strip's outer side."""
    ground = cv2.blur(strip[:, -3:].mean(axis=1, keepdims=True, dtype=np.float32), (1, 21))
    return _features(strip, cv2.repeat(ground, 1, strip.shape[1]))


def _features(picture: Picture, ground: Array) -> Array:
    """(H, W, FEATURES): the colours, and how they differ from those nearby and from the ground's.

    Differences are compressed, so that faint edges show.
    """
    colours = picture.astype(np.float32)
    differences = [colours - other for other in (cv2.blur(colours, (7, 7)), ground)]
    for each in differences:
        each /= 0.5 * (np.abs(each) + _FAINT)
    return cv2.merge([colours / 64 - 2, *differences])
