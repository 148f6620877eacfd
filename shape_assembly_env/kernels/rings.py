"""Rings: (V, 2) arrays of vertices, counter-clockwise, the first not repeated."""

import math

from ..internal.arrays import Array, Floats
from ..internal.compiling import tight_kernel

# Vertices whose heights differ by less than this share of the ring's height are level.
_LEVEL = 1e-9


@tight_kernel
def turn(degrees: float) -> tuple[float, float]:
    """Cosine and sine, exact at right angles so that axis-aligned edges stay so."""
    if degrees == 0:
        return 1.0, 0.0
    cos, sin = math.cos(math.radians(degrees)), math.sin(math.radians(degrees))
    if degrees % 90 == 0:
        return float(round(cos)), float(round(sin))
    return cos, sin


@tight_kernel
def ring_area(ring: Floats) -> float:
    x, y = ring[0, 0], ring[0, 1]
    twice = 0.0
    for i in range(2, len(ring)):
        twice += (ring[i - 1, 0] - x) * (ring[i, 1] - y) - (ring[i, 0] - x) * (ring[i - 1, 1] - y)
    return twice / 2


@tight_kernel
def bounds(points: Floats) -> tuple[float, float, float, float]:
    """Left, bottom, right and top."""
    left = right = points[0, 0]
    bottom = top = points[0, 1]
    for i in range(1, len(points)):
        left, right = min(left, points[i, 0]), max(right, points[i, 0])
        bottom, top = min(bottom, points[i, 1]), max(top, points[i, 1])
    return left, bottom, right, top


@tight_kernel
def copy_points(points: Floats, out: Array) -> None:
    for i in range(len(points)):
        out[i, 0], out[i, 1] = points[i, 0], points[i, 1]


@tight_kernel
def shift(points: Floats, x: float, y: float) -> None:
    for i in range(len(points)):
        points[i, 0] += x
        points[i, 1] += y


@tight_kernel
def box_middle(points: Floats) -> tuple[float, float]:
    left, bottom, right, top = bounds(points)
    return (left + right) / 2, (bottom + top) / 2


@tight_kernel
def centre(points: Floats) -> None:
    """Move the middle of the points' bounding box to the origin."""
    x, y = box_middle(points)
    shift(points, -x, -y)


@tight_kernel
def orient_ring(ring: Floats, cos: float, sin: float, flip: bool, out: Floats) -> None:
    """Mirror x, then turn. A mirrored ring is reversed, so that it stays counter-clockwise."""
    for i in range(len(ring)):
        source = len(ring) - 1 - i if flip else i
        x, y = -ring[source, 0] if flip else ring[source, 0], ring[source, 1]
        out[i, 0], out[i, 1] = cos * x - sin * y, sin * x + cos * y


@tight_kernel
def lowest_vertex(ring: Floats) -> int:
    """The leftmost of the lowest vertices. Rings start there, which hides how they were cut."""
    _, bottom, _, top = bounds(ring)
    lowest = -1
    for i in range(len(ring)):
        level = ring[i, 1] <= bottom + _LEVEL * (top - bottom)
        if level and (lowest < 0 or ring[i, 0] < ring[lowest, 0]):
            lowest = i
    return lowest


@tight_kernel
def write_padded(ring: Floats, out: Array) -> None:
    """Write the ring from its lowest vertex into (V, 2) `out`, repeating its last to fill."""
    start = lowest_vertex(ring)
    for i in range(len(out)):
        source = start + min(i, len(ring) - 1)
        if source >= len(ring):
            source -= len(ring)
        out[i, 0], out[i, 1] = ring[source, 0], ring[source, 1]
