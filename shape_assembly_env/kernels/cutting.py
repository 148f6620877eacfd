"""The paper's fragmentation of a convex target (Algorithm 2 and Appendix A), from uniforms."""

from typing import NamedTuple

import numpy as np

from ..arrays import Floats, Ints
from ..compiling import kernel, rows, tight_kernel
from .rings import copy_points, ring_area

UNIFORMS_PER_CUT = 4


class CutRings(NamedTuple):
    """Convex rings. The paper's rule never gives one more vertices than the target has."""

    rings: Floats  # (N + 1, V, 2); the last is spare
    sizes: Ints  # (N,)
    areas: Floats  # (N,)


@kernel
def new_cut_rings(count: int, vertices: int) -> CutRings:
    return CutRings(np.empty((count + 1, vertices, 2)), np.empty(count, np.int64), np.empty(count))


@tight_kernel
def cut_target(
    target: Floats, wanted: int, mondrian: bool, uniforms: Floats, cut: CutRings
) -> None:
    """Halve every fragment in every round; a last, partial round takes the largest first."""
    copy_points(target, cut.rings[0])
    cut.sizes[0] = len(target)
    count = 1
    while count < wanted:
        before = count
        for fragment in range(before):
            cut.areas[fragment] = ring_area(rows(cut.rings[fragment], 0, cut.sizes[fragment]))
        for turn in range(min(before, wanted - before)):
            fragment = turn if 2 * before <= wanted else _take_largest(rows(cut.areas, 0, before))
            own = rows(uniforms, UNIFORMS_PER_CUT * (count - 1), UNIFORMS_PER_CUT * count)
            _halve(cut, fragment, count, mondrian, own)
            count += 1


@tight_kernel
def choose_chord(sides: int, mondrian: bool, uniforms: Floats) -> tuple[int, float, int, float]:
    """Two edges that are not neighbours, each with a share along it from its middle half."""
    first = int(uniforms[0] * sides)
    second = first + 2 + int(uniforms[1] * (sides - 3))
    second -= sides if second >= sides else 0
    along_first = 0.25 + uniforms[2] / 2
    along_second = 1 - along_first if mondrian else 0.25 + uniforms[3] / 2
    return first, along_first, second, along_second


@tight_kernel
def _take_largest(areas: Floats) -> int:
    largest = 0
    for fragment in range(len(areas)):
        if areas[fragment] > areas[largest]:
            largest = fragment
    areas[largest] = -1.0
    return largest


@tight_kernel
def _halve(cut: CutRings, fragment: int, new: int, mondrian: bool, uniforms: Floats) -> None:
    ring = rows(cut.rings[len(cut.sizes)], 0, cut.sizes[fragment])
    copy_points(rows(cut.rings[fragment], 0, len(ring)), ring)
    first, along_first, second, along_second = choose_chord(len(ring), mondrian, uniforms)
    start, end = _along(ring, first, along_first), _along(ring, second, along_second)
    if mondrian:  # Exactly axis-aligned, whatever the rounding.
        upright = abs(start[0] - end[0]) < abs(start[1] - end[1])
        end = (start[0], end[1]) if upright else (end[0], start[1])
    cut.sizes[fragment] = _side(ring, first, start, second, end, cut.rings[fragment])
    cut.sizes[new] = _side(ring, second, end, first, start, cut.rings[new])


@tight_kernel
def _along(ring: Floats, edge: int, share: float) -> tuple[float, float]:
    end = edge + 1 if edge + 1 < len(ring) else 0
    return (
        ring[edge, 0] + share * (ring[end, 0] - ring[edge, 0]),
        ring[edge, 1] + share * (ring[end, 1] - ring[edge, 1]),
    )


@tight_kernel
def _side(
    ring: Floats,
    first: int,
    start: tuple[float, float],
    last: int,
    end: tuple[float, float],
    out: Floats,
) -> int:
    """Write the ring from `start` on edge `first` round to `end` on edge `last`."""
    out[0, 0], out[0, 1] = start
    count, vertex = 1, first
    while vertex != last:
        vertex = vertex + 1 if vertex + 1 < len(ring) else 0
        out[count, 0], out[count, 1] = ring[vertex, 0], ring[vertex, 1]
        count += 1
    out[count, 0], out[count, 1] = end
    return count + 1
