"""The finder's U-Nets in ONNX Runtime, as torch is slow to import, and the features they read."""

import os
from collections.abc import Mapping
from pathlib import Path

import cv2
import numpy as np

from shape_assembly_env.internal.arrays import Array, Flags, Picture

# Its official builds report their use to Microsoft, unless this is set before they are loaded.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
import onnxruntime

FEATURES = 9
_HALF_RESPONSE = 10.0  # A difference of this many levels gives a feature half its greatest value.
_BACKGROUND_CELL = 8  # The background is averaged in cells of so many pixels, and then blurred.
_GREY = np.array([1, 1, 1, 2], np.float32) * 1e-6  # Premultiplied, for when no background shows.
_PIXELS_AT_ONCE = 16_000  # Their features fit the processor's cache.


def graph_file(part: str) -> Path:
    """A U-Net without its weights, as `training.export_graphs` writes it."""
    return Path(__file__).with_name(f"{part}.onnx")


class OnnxUNet:
    """Runs the part of the weights whose names begin with `part`.

    Long rows are faster, and a strip's are short. So pictures and kernels are both transposed.
    """

    def __init__(self, weights: Mapping[str, Array], part: str) -> None:
        own = {
            name.removeprefix(f"{part}."): each.swapaxes(2, 3) if each.ndim > 1 else each
            for name, each in weights.items()
            if name.startswith(part)
        }
        arrays = (each.astype(np.float32, "C") for each in own.values())
        # The session does not own these, so they must live as long as it does.
        self._tensors = list(map(onnxruntime.OrtValue.ortvalue_from_numpy, arrays))
        self._levels = sum(name.startswith("down") for name in own) // 2
        options = onnxruntime.SessionOptions()
        options.add_external_initializers(list(own), self._tensors)
        options.intra_op_num_threads = 1  # Each picture has a thread already.
        options.enable_mem_pattern = False  # It would keep a plan for every size of picture.
        providers = ["CPUExecutionProvider"]
        self._session = onnxruntime.InferenceSession(graph_file(part), options, providers)

    def __call__(self, features: Array) -> Array:
        """(H, W, FEATURES) -> (H, W, outputs) logits."""
        height, width = features.shape[:2]
        below, right = (-side % 2**self._levels for side in (height, width))
        padded = np.pad(features.swapaxes(0, 1), ((0, right), (0, below), (0, 0)), "edge")
        [[logits]] = self._session.run(None, {"features": padded[None]})
        return np.ascontiguousarray(logits[:width, :height].swapaxes(0, 1))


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
