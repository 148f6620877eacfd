"""The pieces in a picture: found on a small copy, traced on a large one, and checked for flaws."""

import os
from collections.abc import Iterator, Sequence
from functools import lru_cache
from pathlib import Path

import numpy as np
import shapely

from shape_assembly_env.internal.arrays import Array, Picture
from shape_assembly_env.scans.find import Find, Flaw

from ..weights.reading import read_weights
from .inference import UNet
from .patches import Patch
from .polishing import are_crisp, blur_of, denoised, snapped
from .sizing import patches_at_best_scale, pyramid_of, resized
from .strips import LONGEST_SIDE, strip_of
from .tracing import Trace, largest_part, traced

# Larger pieces are traced on a copy in which they are this many pixels across, as in training.
_TRACED_SIZE = 200
# A strip's pixel, or step, is no smaller than this. A picture's strips have about this many steps
# in all, as long as that leaves this many to a piece's size.
_LEAST_STEP = 0.5
_MOST_STEPS, _FEWEST_STEPS = 200_000, 50
# A patch that is less certain than this is first traced with this many steps to a piece's size.
_BEYOND_DOUBT, _COARSE_STEPS = 0.92, 100
# In pixels, and in steps. The network has seen few edges that are softer.
_MOST_BLUR = 1.3
# Blur and crispness are judged on so many of the surest pieces.
_SAMPLE = 5
# A patch that is less certain is not worth tracing.
_LEAST_CERTAINTY = 0.5
# An outline is in doubt if the network is less sure than this of so much of it, or if its patch is
# this much less certain than most.
_SURE = 0.6
_MOST_UNSURE = 0.04
_LESS_CERTAIN = 0.045
# In steps. Outlines this near touch.
_CONTACT = 2
# From this share of a patch on the picture's edge, the outline may stray so many steps from it.
_CUT_OFF, _STRAY = 0.1, 3
# In levels. An edge with less contrast is faint, and ground this much lighter than usual glares.
_FAINT = 30
_GLARE = 60
# Ground with less than this share of its usual light is in shadow.
_SHADOW = 0.55


def finds_in(picture: Picture, weights: str | os.PathLike[str], most: int) -> list[Find]:
    """A picture with over `most` patches is refused, before the work of tracing them."""
    masks, edges = _networks(Path(weights))
    patches, size = patches_at_best_scale(masks, pyramid := pyramid_of(picture))
    patches = [patch for patch in patches if patch.certainty > _LEAST_CERTAINTY]
    if not patches:
        return []
    if len(patches) > most:
        raise ValueError(
            f"It seems to hold {len(patches):,} pieces; the limit for one picture is {most:,}."
        )
    scale = min(1.0, _TRACED_SIZE / size, LONGEST_SIDE / max(picture.shape))
    copy = resized(pyramid, scale)
    patches.sort(key=lambda patch: -patch.certainty)
    blur = blur_of(copy, [patch.ring * scale for patch in patches[:_SAMPLE]])
    if (sharper := _MOST_BLUR / max(blur, _MOST_BLUR)) < 1:
        copy, scale, blur = resized(pyramid, scale * sharper), scale * sharper, _MOST_BLUR
    size *= scale
    length = scale * sum(shapely.LinearRing(patch.ring).length for patch in patches)
    affordable = min(length / _MOST_STEPS, size / _FEWEST_STEPS)
    step = max(_LEAST_STEP, size / _TRACED_SIZE, blur / _MOST_BLUR, affordable)
    coarse, traces = size / _COARSE_STEPS, []
    for patch in patches:
        ring = patch.ring * scale
        if patch.certainty < _BEYOND_DOUBT and coarse > step:
            ring = traced(edges, copy, ring, coarse).ring
        traces.append(traced(edges, copy, ring, step))

    is_crisp, finds = are_crisp(copy, traces[:_SAMPLE], size), []
    flaws = flaws_of(copy, patches, traces, step)
    for patch, trace, flaw in zip(patches, traces, flaws, strict=True):
        rings = [snapped(copy, trace, size) if is_crisp else trace.ring]
        rings += [traced(edges, copy, gap * scale, -step).ring for gap in patch.gaps]
        ring, *gaps = ((denoised(r, size) / scale).clip(0, picture.shape[1::-1]) for r in rings)
        outline = largest_part(ring, gaps)
        if outline.area < patch.size**2 / 4:  # A stain has no edge, so its ring may shrink away.
            outline = largest_part(patch.ring)
        margins = np.minimum(trace.ring, copy.shape[1::-1] - trace.ring).min(axis=1)
        on_border = float(np.mean(margins < (_STRAY * step if patch.on_border > _CUT_OFF else 0.5)))
        finds.append(Find(outline, max(on_border, 2 * patch.on_border - 1), patch.certainty, flaw))
    return finds


@lru_cache(1)
def _networks(weights: Path) -> tuple[UNet, UNet]:
    tensors, _ = read_weights(weights, "numpy", "finder")
    return UNet(tensors, "masks"), UNet(tensors, "edges")


def flaws_of(
    picture: Picture, patches: Sequence[Patch], traces: Sequence[Trace], step: float
) -> Iterator[Flaw | None]:
    """`step` is the strips' pixel."""
    strips = (strip_of(picture, each.ring[::8], each.normals[::8] * step) for each in traces)
    light = float(np.median(np.concatenate([strip[:, -1].mean(axis=1) for strip in strips])))
    certain = np.median([patch.certainty for patch in patches]) - _LESS_CERTAIN
    parted = {i: shapely.Polygon(traces[i].ring) for i, each in enumerate(patches) if each.touches}
    for index, (patch, trace) in enumerate(zip(patches, traces, strict=True)):
        sureness, others = trace.sureness, list(parted.values())
        if patch.touches and shapely.dwithin(parted[index], others, _CONTACT * step).sum() > 1:
            yield "touches another"
        elif np.mean(sureness < _SURE) > _MOST_UNSURE or patch.certainty < certain:
            worst = sureness <= np.quantile(sureness, 0.1)
            yield _cause(strip_of(picture, trace.ring[worst], trace.normals[worst] * step), light)
        else:
            yield None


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
