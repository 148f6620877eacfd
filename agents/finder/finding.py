"""Finds the pieces in a picture: segments a small copy, and traces each edge on a large one.

A piece's size is the square root of its area. A step is the size of one pixel of a strip.
"""

import os
from collections.abc import Iterator, Sequence
from functools import lru_cache
from pathlib import Path

import numpy as np
import shapely

from shape_assembly_env.internal.arrays import Array, Picture
from shape_assembly_env.scans.scan import Detection, Flaw

from ..weights.reading import read_weights
from .inference import OnnxUNet
from .instances import Instance
from .scales import build_pyramid, detect_instances, resize
from .strips import LONGEST_SIDE, unroll
from .tracing import (
    Trace,
    are_crisp,
    denoise,
    estimate_blur,
    largest_part,
    snap_to_gradient,
    trace_edge,
)

_TRACED_SIZE = 200  # Pixels, as in training. Larger pieces are traced on a smaller copy.
_LEAST_STEP = 0.5  # in pixels
_MOST_STEPS_PER_PICTURE = 200_000  # along all outlines, unless that leaves too few for a piece
_FEWEST_STEPS_PER_SIZE = 50
_COARSE_STEPS_PER_SIZE = 100
_COARSE_PASS_CONFIDENCE = 0.92  # A less confident mask is traced coarsely first.
_LEAST_CONFIDENCE = 0.5  # A less confident mask is dropped.
_MOST_BLUR = 1.3  # In pixels, and in steps. The network has seen few edges that are softer.
_PROBED_PIECES = 5  # Blur and crispness are measured on the most confident pieces.
_CUT_OFF_SHARE = 0.1  # With this share of its outline on the picture's border, a mask is cut off.
_CUT_OFF_STEPS = 3  # The traced edge of such a mask may stray this far from the border.

# When an outline is flagged as doubtful, and what is named as the cause.
_WEAK_POINT_CONFIDENCE = 0.6
_MOST_WEAK_SHARE = 0.04  # of an outline's points
_CONFIDENCE_MARGIN = 0.045  # by which a mask may fall short of the median mask
_TOUCHING_STEPS = 2
_FAINT_CONTRAST = 30  # in levels of 255
_GLARE_LEVELS = 60  # above the median background
_SHADOW_SHARE = 0.55  # of the median background's brightness


def find_pieces(picture: Picture, weights: str | os.PathLike[str], most: int) -> list[Detection]:
    """A picture with more than `most` pieces is refused, before the work of tracing them."""
    masks, edges = _load_networks(Path(weights))
    pyramid = build_pyramid(picture)
    instances, size = detect_instances(masks, pyramid)
    instances = [each for each in instances if each.confidence > _LEAST_CONFIDENCE]
    if not instances:
        return []
    if len(instances) > most:
        raise ValueError(
            f"It seems to hold {len(instances):,} pieces; the limit for one picture is {most:,}."
        )
    instances.sort(key=lambda each: -each.confidence)
    tracer = _Tracer(edges, pyramid, instances, size)
    traces = [tracer.trace(each) for each in instances]
    is_crisp = are_crisp(tracer.picture, traces[:_PROBED_PIECES], tracer.size)
    flaws = find_flaws(tracer.picture, instances, traces, tracer.step)
    detections = []
    for instance, trace, flaw in zip(instances, traces, flaws, strict=True):
        outline = tracer.final_outline(instance, trace, is_crisp)
        on_border = tracer.border_share(instance, trace)
        detections.append(Detection(outline, on_border, instance.confidence, flaw))
    return detections


class _Tracer:
    """Works on a copy of the picture, whose scale suits the edge network. Traces lie on it."""

    def __init__(
        self, network: OnnxUNet, pyramid: list[Picture], instances: list[Instance], size: float
    ) -> None:
        self._network = network
        self._bounds = pyramid[0].shape[1::-1]
        self._scale = min(1.0, _TRACED_SIZE / size, LONGEST_SIDE / max(self._bounds))
        self.picture = resize(pyramid, self._scale)
        probed = [each.ring * self._scale for each in instances[:_PROBED_PIECES]]
        blur = estimate_blur(self.picture, probed)
        if blur > _MOST_BLUR:  # A smaller copy is sharper.
            self._scale *= _MOST_BLUR / blur
            self.picture = resize(pyramid, self._scale)
        self.size = size * self._scale
        length = self._scale * sum(shapely.LinearRing(each.ring).length for each in instances)
        affordable = min(length / _MOST_STEPS_PER_PICTURE, self.size / _FEWEST_STEPS_PER_SIZE)
        finest = max(_LEAST_STEP, self.size / _TRACED_SIZE, min(blur / _MOST_BLUR, 1.0))
        self.step = max(finest, affordable)

    def trace(self, instance: Instance) -> Trace:
        ring = instance.ring * self._scale
        coarse_step = self.size / _COARSE_STEPS_PER_SIZE
        if instance.confidence < _COARSE_PASS_CONFIDENCE and coarse_step > self.step:
            ring = trace_edge(self._network, self.picture, ring, coarse_step).ring
        return trace_edge(self._network, self.picture, ring, self.step)

    def final_outline(self, instance: Instance, trace: Trace, is_crisp: bool) -> shapely.Polygon:
        """Smoothed, with its holes, and in the pixels of the whole picture."""
        rings = [snap_to_gradient(self.picture, trace, self.size) if is_crisp else trace.ring]
        for hole in instance.holes:
            rings += [trace_edge(self._network, self.picture, hole * self._scale, -self.step).ring]
        ring, *holes = ((denoise(r, self.size) / self._scale).clip(0, self._bounds) for r in rings)
        outline = largest_part(ring, holes)
        # A stain has no edge, so its ring may shrink away.
        return largest_part(instance.ring) if outline.area < instance.size**2 / 4 else outline

    def border_share(self, instance: Instance, trace: Trace) -> float:
        """The share of the outline that lies on the picture's border."""
        margins = np.minimum(trace.ring, self.picture.shape[1::-1] - trace.ring).min(axis=1)
        reach = _CUT_OFF_STEPS * self.step if instance.on_border > _CUT_OFF_SHARE else 0.5
        return max(float(np.mean(margins < reach)), 2 * instance.on_border - 1)


@lru_cache(1)
def _load_networks(weights: Path) -> tuple[OnnxUNet, OnnxUNet]:
    tensors, _ = read_weights(weights, "numpy", "finder")
    return OnnxUNet(tensors, "masks"), OnnxUNet(tensors, "edges")


def find_flaws(
    picture: Picture, instances: Sequence[Instance], traces: Sequence[Trace], step: float
) -> Iterator[Flaw | None]:
    """For each piece, why its outline is doubtful, or None."""
    strips = (unroll(picture, each.ring[::8], each.normals[::8] * step) for each in traces)
    light = float(np.median(np.concatenate([strip[:, -1].mean(axis=1) for strip in strips])))
    least_confidence = np.median([each.confidence for each in instances]) - _CONFIDENCE_MARGIN
    split = {i: shapely.Polygon(traces[i].ring) for i, each in enumerate(instances) if each.touches}
    others = list(split.values())
    for i, (ring, normals, confidences) in enumerate(traces):
        weak_share = np.mean(confidences < _WEAK_POINT_CONFIDENCE)
        if i in split and shapely.dwithin(split[i], others, _TOUCHING_STEPS * step).sum() > 1:
            yield "touches another"
        elif weak_share > _MOST_WEAK_SHARE or instances[i].confidence < least_confidence:
            worst = confidences <= np.quantile(confidences, 0.1)
            yield _diagnose(unroll(picture, ring[worst], normals[worst] * step), light)
        else:
            yield None


def _diagnose(strip: Array, median_light: float) -> Flaw:
    """The cause of a doubt, from the rows of a strip where the network is least confident."""
    inside, outside = strip[:, 4:8].mean(axis=1), strip[:, -4:].mean(axis=1)
    light = np.median(outside.mean(axis=1))
    if light > median_light + _GLARE_LEVELS:
        return "in glare"
    if light < min(_SHADOW_SHARE * median_light, median_light - _FAINT_CONTRAST):
        return "in shadow"
    contrast = np.median(np.abs(inside - outside).max(axis=1))
    return "faint edge" if contrast < _FAINT_CONTRAST else "unclear edge"
