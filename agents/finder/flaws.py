"""Which outlines may be wrong, and why."""

from collections.abc import Iterator, Sequence

import numpy as np
import shapely

from shape_assembly_env.arrays import Array, Picture
from shape_assembly_env.scans.find import Flaw

from .patches import Patch
from .strips import strip_of
from .tracing import Trace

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
