"""The pieces' side walls, which show on the sides that face the camera.

In one place it may be hard to tell a wall from the top. But all walls lean away from one point, so
a whole photo tells how wide each must be.
"""

from collections.abc import Sequence

import numpy as np

from shape_assembly_env.arrays import Floats

from .tracing import Trace

# The top's edge is seen directly, and also as the foot less the wall. This is the latter's weight.
_TRUST = 0.75
# The widest wall that is believed, as a share of a piece's size.
_WIDEST = 0.08


def tops_of(traces: Sequence[Trace], size: float) -> list[Floats]:
    """The rings, with walls of the widths that the whole photo suggests."""
    middle = np.mean([trace.ring.mean(axis=0) for trace in traces], axis=0)
    # A wall is as wide as (a - k x) . n, if that is above 0, at the place x with the normal n.
    terms = [
        np.column_stack([each.normals, ((each.ring - middle) * each.normals).sum(axis=1) / size])
        for each in traces
    ]
    every = np.vstack(terms)
    widths = np.concatenate([trace.wall for trace in traces]).clip(max=_WIDEST * size)
    least = np.quantile(widths, 0.25)  # What the network sees where no wall shows.
    widths -= least
    lean = 2 * np.linalg.lstsq(every, widths - widths.mean())[0]
    for _ in range(3):
        shows = every @ lean > 0
        lean = np.linalg.lstsq(every[shows], widths[shows])[0]
    return [
        trace.ring + _TRUST * trace.normals * (trace.wall - least - (own @ lean).clip(0))[:, None]
        for trace, own in zip(traces, terms, strict=True)
    ]
