"""From curved cuts to polygons, as a scanner would see them.

A curve's two sides would share their vertices, and matching the lengths of edges would then find
every neighbour. So each fragment gets vertices of its own, at random steps along the true curve.

A fine ring has rows of x, y and a mark: 1 at a corner, which is kept, and 0 along a curve.
"""

import numpy as np

from ...internal.arrays import Array, Floats
from ...internal.compiling import kernel
from ...kernels.rings import ring_area
from ...kernels.streams import between
from .outlines import Rings, crosses_itself, packed, point_at, vertex_at

MARK = 2
# The most vertices that a traced fragment has beyond the target's number.
TRACED_VERTICES = 128
# The mean step, in points of the fine ring, and the share by which a step differs from the mean.
_STEP, _JITTER = 4.0, 0.35


@kernel
def traced(fine_rings: list[Floats], sides: int, stream: Array) -> Rings | None:
    """Resample fine rings as polygons, for a target of so many `sides`. None if one is invalid."""
    rings = []
    for fine in fine_rings:
        ring, step = _trace(fine, _STEP, stream), _STEP
        while len(ring) > sides + TRACED_VERTICES and step < len(fine):
            step *= 1.1
            ring = _trace(fine, step, stream)
        if len(ring) > sides + TRACED_VERTICES or crosses_itself(ring) or ring_area(ring) <= 0:
            return None
        rings.append(ring)
    return packed(rings)


@kernel
def _trace(fine: Floats, step: float, stream: Array) -> Floats:
    """Resample one fine ring, which must start at a corner."""
    ring, size, corner = np.empty((len(fine), 2)), 0, 0
    while corner < len(fine):
        following = corner + 1
        while following < len(fine) and not fine[following, MARK]:
            following += 1
        ring[size, 0], ring[size, 1] = vertex_at(fine, corner)
        size += 1
        place = corner + step * between(stream, 1 - 2 * _JITTER, 1 + _JITTER)
        while place < following - step * _JITTER:
            ring[size, 0], ring[size, 1] = point_at(fine, place)
            size += 1
            place += step * between(stream, 1 - _JITTER, 1 + _JITTER)
        corner = following
    return ring[:size]
