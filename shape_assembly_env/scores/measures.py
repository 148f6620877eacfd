"""The scores' two hot loops: a shape's moments, and what faces each point of an outline."""

import math

import numpy as np

from ..arrays import Array, Floats, Ints
from ..compiling import kernel

# The highest order of symmetry that is told from a circle's.
MOMENTS = 24
# Two stretches of outline face each other if they are within 45 degrees of running side by side.
_FACING = math.cos(math.pi / 4)


@kernel
def complex_moments(edges: Floats, radius: float) -> Array:
    """The integrals of (z / radius) ** k over a shape, k from 0 to MOMENTS, over its area.

    `edges` is (E, 4). Turning the shape by t multiplies moment k by exp(i k t).
    """
    moments = np.zeros(MOMENTS + 1, np.complex128)
    for i in range(len(edges)):
        start = complex(edges[i, 0] / radius, edges[i, 1] / radius)
        end = complex(edges[i, 2] / radius, edges[i, 3] / radius)
        twice_area = start.real * end.imag - start.imag * end.real
        power = products = 1 + 0j
        for k in range(MOMENTS + 1):
            moments[k] += twice_area * products / ((k + 1) * (k + 2))
            power *= end
            products = start * products + power
    area = moments[0].real
    for k in range(MOMENTS + 1):
        moments[k] /= area
    return moments


@kernel
def facing_outlines(
    samples: Floats, edges: Floats, starts: Ints, pairs: Ints, reach: float
) -> tuple[Ints, Floats]:
    """For each sample, the shape whose outline faces it most nearly, or -1, and the gap to it.

    `samples` is (N, S, 4) points with outward normals. `starts` divides `edges` among the shapes.
    Only the (P, 2) ordered `pairs` of shapes are tried.
    """
    others = np.full(samples.shape[:2], -1)
    gaps = np.full(samples.shape[:2], reach)
    for pair in range(len(pairs)):
        own, other = pairs[pair, 0], pairs[pair, 1]
        for i in range(samples.shape[1]):
            x, y = samples[own, i, 0], samples[own, i, 1]
            out_x, out_y = samples[own, i, 2], samples[own, i, 3]
            for edge in range(starts[other], starts[other + 1]):
                start_x, start_y = edges[edge, 0] - x, edges[edge, 1] - y
                way_x, way_y = edges[edge, 2] - edges[edge, 0], edges[edge, 3] - edges[edge, 1]
                aside, across = start_x * out_y - start_y * out_x, way_x * out_y - way_y * out_x
                if aside <= 0 <= aside + across and across > _FACING * math.hypot(way_x, way_y):
                    gap = abs((start_y * way_x - start_x * way_y) / across)
                    if gap < gaps[own, i]:
                        others[own, i], gaps[own, i] = other, gap
    return others, gaps
