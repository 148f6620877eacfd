"""The pieces in a picture: found on a small copy, traced on a large one, and checked for flaws."""

import os
from collections.abc import Iterator, Sequence
from functools import lru_cache
from pathlib import Path

import numpy as np
import shapely

from shape_assembly_env.arrays import Array, Floats, Picture
from shape_assembly_env.geometry import polygons_of
from shape_assembly_env.scans.find import Find, Flaw

from ..weights.reading import read_weights
from .inference import UNet
from .patches import Patch
from .polishing import are_crisp, blur_of, denoised, snapped, tops_of
from .sizing import patches_at_best_scale, resized
from .strips import LONGEST_SIDE, strip_of
from .tracing import Trace, retraced, traced, untangled

# Larger pieces are traced on a copy in which they are this many pixels across, as in training.
_TRACED_SIZE = 200
# A strip's pixel, or step, is no smaller than this. A picture's strips have about this many steps
# in all, as long as that leaves this many to a piece's size.
_LEAST_STEP = 0.5
_MOST_STEPS, _FEWEST_STEPS = 200_000, 50
# Tracing begins with this many steps to a piece's size, for so many rounds unless pieces are many.
_COARSE_STEPS = 100
_ROUNDS, _MANY = 3, 400
# Among more than a few, that is left out for a patch this certain, or if it is little coarser.
_FEW, _BEYOND_DOUBT, _MUCH_FINER = 12, 0.95, 1.25
# In pixels, and in steps. The network has seen few edges that are softer.
_MOST_BLUR = 1.3
# A patch that is less certain, or has less than this share of the others' size, is not worth it.
_LEAST_CERTAINTY = 0.5
_LEAST_SIZE = 0.15
# An outline is in doubt if the network is less sure than this of so much of it, if its patch is
# this much less certain than most, or if the two networks differ by this share of its size.
_SURE = 0.6
_MOST_UNSURE = 0.04
_LESS_CERTAIN = 0.045
_MOST_MOVE = 0.1
# In steps. Outlines this near touch, and so does one that is lost this near to the picture's edge.
_CONTACT, _NEAR_BORDER = 2, 8
# In levels. An edge with less contrast is faint, and ground this much lighter than usual glares.
_FAINT = 30
_GLARE = 60
# An outline with less contrast than this, along this share of it, follows no edge at all.
_NO_CONTRAST, _MOSTLY = 8, 0.75
# Ground with less than this share of its usual light is in shadow.
_SHADOW = 0.55


def finds_in(picture: Picture, weights: str | os.PathLike[str], most: int) -> list[Find]:
    """A picture with over `most` patches is refused, before the work of tracing them."""
    masks, edges = _networks(Path(weights))
    patches, size = patches_at_best_scale(masks, picture)
    patches = [p for p in patches if p.certainty > _LEAST_CERTAINTY and p.size > _LEAST_SIZE * size]
    if not patches:
        return []
    if len(patches) > most:
        raise ValueError(
            f"It seems to hold {len(patches):,} pieces; the limit for one picture is {most:,}."
        )
    scale = min(1.0, _TRACED_SIZE / size, LONGEST_SIDE / max(picture.shape))
    copy = resized(picture, scale)
    blur = blur_of(copy, [patch.ring * scale for patch in patches])
    if (sharper := _MOST_BLUR / max(blur, _MOST_BLUR)) < 1:
        copy, scale, blur = resized(copy, sharper), scale * sharper, _MOST_BLUR
    size *= scale
    step = _step([patch.ring * scale for patch in patches], size, blur)
    traces = list(_traces(edges, copy, patches, scale, size, step))
    is_crisp = are_crisp(copy, traces)
    rings = [snapped(copy, trace) for trace in traces] if is_crisp else tops_of(traces, size)
    flaws = flaws_of(copy, patches, traces, step, size)
    finds = []
    for patch, trace, ring, flaw in zip(patches, traces, rings, flaws, strict=True):
        ring = (denoised(ring, size) / scale).clip(0, picture.shape[1::-1])
        on_border = patch.on_border and share_on_border(copy, trace, step)
        certainty = patch.certainty if has_edge(copy, trace, step) else _LEAST_CERTAINTY
        gaps = [traced(edges, copy, gap * scale, -step, _ROUNDS).ring for gap in patch.gaps]
        outline = _outline(ring, [denoised(gap, size) / scale for gap in gaps], patch)
        finds.append(Find(outline, on_border, certainty, flaw))
    return finds


def _step(rings: Sequence[Floats], size: float, blur: float) -> float:
    length = sum(shapely.LinearRing(ring).length for ring in rings)
    affordable = min(length / _MOST_STEPS, size / _FEWEST_STEPS)
    return max(_LEAST_STEP, size / _TRACED_SIZE, blur / _MOST_BLUR, affordable)


def _traces(
    network: UNet, copy: Picture, patches: Sequence[Patch], scale: float, size: float, step: float
) -> Iterator[Trace]:
    coarse, rounds = max(step, size / _COARSE_STEPS), 1 if len(patches) > _MANY else _ROUNDS
    for patch in patches:
        is_easy = patch.certainty > _BEYOND_DOUBT or coarse < _MUCH_FINER * step
        if is_easy and len(patches) > _FEW:
            yield traced(network, copy, patch.ring * scale, step, rounds)
        else:
            rough = traced(network, copy, patch.ring * scale, coarse, rounds)
            yield retraced(network, copy, rough.ring, step)._replace(moved=rough.moved)


@lru_cache(1)
def _networks(weights: Path) -> tuple[UNet, UNet]:
    tensors, _ = read_weights(weights, "numpy", "finder")
    return UNet(tensors, "masks"), UNet(tensors, "edges")


def _outline(ring: Floats, gaps: Sequence[Floats], patch: Patch) -> shapely.Polygon:
    """A stain has no edge to trace, and its ring may have shrunk to nothing."""
    outline = shapely.Polygon(untangled(ring))
    if not outline.is_valid or outline.area < patch.size**2 / 4:
        outline = shapely.Polygon(untangled(patch.ring))
    for gap in gaps:
        parts = polygons_of(outline - shapely.Polygon(untangled(gap)))
        outline = max(parts, key=lambda part: part.area, default=outline)
    return outline


def flaws_of(
    picture: Picture, patches: Sequence[Patch], traces: Sequence[Trace], step: float, size: float
) -> Iterator[Flaw | None]:
    """`step` is the strips' pixel, and `size` a typical piece's."""
    strips = [strip_of(picture, each.ring[::2], each.normals[::2] * step) for each in traces]
    light = float(np.median(np.concatenate([strip[:, -1].mean(axis=1) for strip in strips])))
    certain = np.median([patch.certainty for patch in patches]) - _LESS_CERTAIN
    parted = {i: shapely.Polygon(traces[i].ring) for i, each in enumerate(patches) if each.touches}
    for index, (patch, trace, strip) in enumerate(zip(patches, traces, strips, strict=True)):
        sureness, others = trace.sureness[::2], list(parted.values())
        if patch.touches and shapely.dwithin(parted[index], others, _CONTACT * step).sum() > 1:
            yield "touches another"
        elif (
            np.mean(sureness < _SURE) > _MOST_UNSURE
            or patch.certainty < certain
            or trace.moved > _MOST_MOVE * size
        ):
            yield _cause(strip[sureness <= np.quantile(sureness, 0.1)], light)
        else:
            yield None


def has_edge(picture: Picture, trace: Trace, step: float) -> bool:
    """The middle of a soft shadow has none, however sure the networks are."""
    across = strip_of(picture, trace.ring[::8], trace.normals[::8] * step)[:, 8:-8]
    return bool(np.quantile(np.ptp(across, axis=1).max(axis=1), _MOSTLY) >= _NO_CONTRAST)


def share_on_border(picture: Picture, trace: Trace, step: float) -> float:
    margins = np.minimum(trace.ring, picture.shape[1::-1] - trace.ring).min(axis=1)
    is_lost = (margins < _NEAR_BORDER * step) & (trace.sureness < _SURE)
    return float(np.mean((margins < 0.5) | is_lost))


def _cause(strip: Array, usual_light: float) -> Flaw:
    """From the rows of a strip where the edge is least sure."""
    inside, outside = strip[:, 4:8].mean(axis=1), strip[:, -4:].mean(axis=1)
    light = np.median(outside.mean(axis=1))
    if light > usual_light + _GLARE:
        return "in glare"
    if light < min(_SHADOW * usual_light, usual_light - _FAINT):
        return "in shadow"
    contrast = np.median(np.abs(inside - outside).max(axis=1))
    return "faint edge" if contrast < _FAINT else "unclear edge"
