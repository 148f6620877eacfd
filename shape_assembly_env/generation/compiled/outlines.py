"""Geometry on rings that may be concave, shared by all the cuts.

A position (`place`) on a ring is an edge's index plus a fraction along that edge. A line is (a, b,
c), and a point's height above it is a x + b y + c.
"""

import math
from typing import NamedTuple

import numpy as np

from ...internal.arrays import Floats, Ints
from ...internal.compiling import kernel, tight_kernel, view_kernel
from ...kernels.rings import copy_points, lowest_vertex, ring_area

Line = tuple[float, float, float]
Point = tuple[float, float]


class Rings(NamedTuple):
    """Several rings in one array. A cutting kernel that fails returns None instead."""

    points: Floats  # (P, 2) the rings, one after another
    starts: Ints  # (rings + 1,) into points


@view_kernel
def ring_at(rings: Rings, index: int) -> Floats:
    return rings.points[rings.starts[index] : rings.starts[index + 1]]


@kernel
def packed(rings: list[Floats]) -> Rings:
    starts = np.zeros(len(rings) + 1, np.int64)
    for i in range(len(rings)):
        starts[i + 1] = starts[i] + len(rings[i])
    points = np.empty((starts[len(rings)], 2))
    for i in range(len(rings)):
        copy_points(rings[i], points[starts[i] :])
    return Rings(points, starts)


@kernel
def from_lowest(ring: Floats) -> Floats:
    """A copy of the ring that starts at its lowest vertex."""
    first = lowest_vertex(ring)
    return np.concatenate((ring[first:], ring[:first]))


@tight_kernel
def after(ring: Floats, vertex: int) -> int:
    return vertex + 1 if vertex + 1 < len(ring) else 0


@tight_kernel
def before(ring: Floats, vertex: int) -> int:
    return (vertex if vertex else len(ring)) - 1


@tight_kernel
def vertex_at(ring: Floats, vertex: int) -> Point:
    return ring[vertex, 0], ring[vertex, 1]


@tight_kernel
def point_at(ring: Floats, place: float) -> Point:
    edge = int(place)
    (x, y), (end_x, end_y) = vertex_at(ring, edge), vertex_at(ring, after(ring, edge))
    return x + (place - edge) * (end_x - x), y + (place - edge) * (end_y - y)


@tight_kernel
def distance(first: Point, second: Point) -> float:
    x, y = second[0] - first[0], second[1] - first[1]
    return math.sqrt(x * x + y * y)


@tight_kernel
def cross(start: Point, end: Point, point: Point) -> float:
    """The cross product (end - start) x (point - start): above 0 if `point` lies to the left."""
    x, y = start
    return (end[0] - x) * (point[1] - y) - (end[1] - y) * (point[0] - x)


@tight_kernel
def bend(ring: Floats, vertex: int) -> float:
    """Above 0 at a convex corner, and below 0 at a concave one."""
    last, following = vertex_at(ring, before(ring, vertex)), vertex_at(ring, after(ring, vertex))
    return cross(last, vertex_at(ring, vertex), following)


@tight_kernel
def is_convex_ring(ring: Floats) -> bool:
    for vertex in range(len(ring)):  # noqa: SIM110
        if bend(ring, vertex) < 0:
            return False
    return True


@tight_kernel
def distance_to_edge(point: Point, start: Point, end: Point) -> float:
    x, y = end[0] - start[0], end[1] - start[1]
    share = ((point[0] - start[0]) * x + (point[1] - start[1]) * y) / (x * x + y * y)
    share = 0.0 if share < 0 else 1.0 if share > 1 else share
    return distance(point, (start[0] + share * x, start[1] + share * y))


@tight_kernel
def edges_cross(start: Point, end: Point, other_start: Point, other_end: Point) -> bool:
    return (
        cross(start, end, other_start) * cross(start, end, other_end) < 0
        and cross(other_start, other_end, start) * cross(other_start, other_end, end) < 0
    )


@tight_kernel
def crosses_ring(start: Point, end: Point, ring: Floats, first: int) -> int:
    """The first edge, from `first` on, that the segment from `start` to `end` crosses, or -1."""
    last = cross(start, end, vertex_at(ring, first))
    for edge in range(first, len(ring)):
        far = vertex_at(ring, after(ring, edge))
        side = cross(start, end, far)
        if last * side < 0 and edges_cross(start, end, vertex_at(ring, edge), far):
            return edge
        last = side
    return -1


@tight_kernel
def crosses_itself(ring: Floats) -> bool:
    for edge in range(len(ring) - 2):
        if crosses_ring(vertex_at(ring, edge), vertex_at(ring, edge + 1), ring, edge + 2) >= 0:
            return True
    return False


@kernel
def distances_along(ring: Floats) -> Floats:
    """(V + 1,) the arc length from the first vertex to each one, and then the perimeter."""
    along = np.zeros(len(ring) + 1)
    for i in range(len(ring)):
        along[i + 1] = along[i] + distance(vertex_at(ring, i), vertex_at(ring, after(ring, i)))
    return along


@tight_kernel
def place_at(along: Floats, length: float) -> float:
    """The position at arc length `length` along a ring, which wraps round."""
    low, high = 0, len(along) - 1
    length -= math.floor(length / along[high]) * along[high]
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (middle, high) if along[middle] <= length else (low, middle)
    share = (length - along[low]) / (along[high] - along[low])
    return low + share if low + share < high else float(low)


@kernel
def sub_ring(ring: Floats, start: float, end: float, way_back: Floats) -> Floats:
    """The ring from position `start` to position `end`, closed through the points `way_back`.

    Columns after x and y are kept, and are 1 at the two positions.
    """
    kept = (int(end) - int(start)) % len(ring)
    if kept == 0 and end < start:
        kept = len(ring)
    side = np.empty((kept + 2 + len(way_back), ring.shape[1]))
    for column in range(ring.shape[1]):
        side[0, column] = side[kept + 1, column] = 1.0
        vertex = int(start)
        for i in range(kept):
            vertex = after(ring, vertex)
            side[i + 1, column] = ring[vertex, column]
        for i in range(len(way_back)):
            side[kept + 2 + i, column] = way_back[i, column]
    side[0, 0], side[0, 1] = point_at(ring, start)
    side[kept + 1, 0], side[kept + 1, 1] = point_at(ring, end)
    return side


@kernel
def sub_ring_area(ring: Floats, start: float, end: float) -> float:
    """The area between the ring and the chord from `start` to `end`, on different edges."""
    return ring_area(sub_ring(ring, start, end, ring[:0]))


@tight_kernel
def height(line: Line, point: Point) -> float:
    return line[0] * point[0] + line[1] * point[1] + line[2]


@tight_kernel
def area_below(ring: Floats, line: Line) -> tuple[float, int]:
    """The ring's area below a line with a unit normal, and how often it crosses that line."""
    area, crossings = 0.0, 0
    along = (line[1], -line[0], 0.0)
    for edge in range(len(ring)):
        start, end = vertex_at(ring, edge), vertex_at(ring, after(ring, edge))
        first, second = height(line, start), height(line, end)
        width = height(along, end) - height(along, start)
        if (first > 0) != (second > 0):
            crossings += 1
            depth = second if first > 0 else first
            area += width * depth * depth / abs(first - second) / 2
        elif first <= 0:
            area -= width * (first + second) / 2
    return area, crossings


@kernel
def crossing_places(ring: Floats, line: Line) -> list[float]:
    """The positions where the ring crosses the line, sorted along it. Each pair is a chord."""
    found = []
    for edge in range(len(ring)):
        first = height(line, vertex_at(ring, edge))
        second = height(line, vertex_at(ring, after(ring, edge)))
        if (first > 0) != (second > 0):
            # Short of the edge's end, where the place would pass for one on the next edge.
            place = edge + min(first / (first - second), 1 - 1e-12)
            found.append((height((line[1], -line[0], 0.0), point_at(ring, place)), place))
    return [place for _, place in sorted(found)]
