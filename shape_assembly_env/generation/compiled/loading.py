"""Scrambling cut rings, and splitting them into the convex parts that the rules need.

The split is ear clipping with Hertel-Mehlhorn merging. The narrowest ear goes first, so a curve
gives small parts, which overlap few others in play.

Two linked lists of vertices hold the state. `uncut` is the ring without its clipped ears.
`unwritten` also has the vertices of the parts that may still grow. Such a part lies beyond an edge
of `uncut`, and is the run of `unwritten` between that edge's ends.
"""

import math
from typing import NamedTuple

import numpy as np

from ...internal.arrays import Array, Floats, Ints
from ...internal.compiling import kernel, monomorphic, tight_kernel
from ...kernels.resetting import random_turn, scramble_ring, shuffle
from ...kernels.rings import box_middle, centre, write_padded
from ...kernels.shapes import Parts
from .outlines import Rings, bend, cross, distance, is_convex_ring, packed, ring_at, vertex_at

_NONE = -1


class Scrambling(NamedTuple):
    rotations: int
    flips: bool
    free: bool
    missing: int  # the last ones, once shuffled


@monomorphic
@kernel
def scrambled_rings(
    target: Floats, cut: Rings, scale: float, how: Scrambling, uniforms: Floats
) -> tuple[Rings, Floats]:
    """The rings and the placements of a `RingPuzzle`, as `generation.scramble` would make them."""
    count, outline = len(cut.starts) - 1, target.copy()
    order, placements = np.zeros(count, np.int64), np.empty((count - how.missing, 4))
    shuffle(uniforms, order)
    centre(outline)
    rings = [outline * scale]
    for fragment in range(len(placements)):
        in_place, row = ring_at(cut, order[fragment]), placements[fragment]
        degrees, flip = random_turn(uniforms[count + fragment], how.rotations, how.flips, how.free)
        rings.append(np.empty_like(in_place))
        scramble_ring(in_place, degrees, flip, scale, np.empty_like(in_place), rings[-1])
        x, y = box_middle(in_place)
        row[0], row[1], row[2], row[3] = scale * x, scale * y, degrees, flip
    return packed(rings), placements


@monomorphic
@kernel
def write_shapes(rings: Rings, shapes: Parts, outlines: Array) -> bool:
    """Write the rings into a board's arrays. False if one could not be split into convex parts."""
    for shape in range(len(rings.starts) - 1):
        if not add_parts(ring_at(rings, shape), shapes, shape):
            return False
    write_outlines(rings.points, rings.starts, outlines)
    return True


@kernel
def write_outlines(points: Floats, starts: Ints, outlines: Array) -> None:
    """Fill (shapes, V, 2) as the vertex observation has it. Shapes with no ring are blank."""
    outlines.fill(0)
    for shape in range(len(starts) - 1):
        if starts[shape] < starts[shape + 1]:
            write_padded(points[starts[shape] : starts[shape + 1]], outlines[shape])


class Links(NamedTuple):
    before: Ints
    after: Ints


class Uncut(NamedTuple):
    links: Links
    widths: Floats  # of the ear at this vertex; infinite where there is none
    concave: Ints  # the initially concave vertices; only they can lie within an ear


@kernel
def add_parts(ring: Floats, shapes: Parts, shape: int) -> bool:
    """Write the ring as `shape`, after the shapes before it. False if rounding leaves it no ear.

    That takes room for as many parts as it has vertices, and three times as many points.
    """
    shapes.shape_starts[shape + 1] = shapes.shape_starts[shape]
    unwritten, first = _links(len(ring)), 0
    if not is_convex_ring(ring):
        concave = np.array([vertex for vertex in range(len(ring)) if bend(ring, vertex) <= 0])
        uncut = Uncut(_links(len(ring)), np.empty(len(ring)), concave)
        first = _clip_ears(ring, uncut, unwritten, shapes, shape)
    if first != _NONE:
        _write_part(ring, unwritten, first, unwritten.before[first], shapes, shape)
    return first != _NONE


@kernel
def _links(count: int) -> Links:
    links = Links(np.arange(-1, count - 1), np.arange(1, count + 1))
    links.before[0], links.after[count - 1] = count - 1, 0
    return links


@tight_kernel
def _clip_ears(ring: Floats, uncut: Uncut, unwritten: Links, shapes: Parts, shape: int) -> int:
    """Write all the parts but the last, and return a vertex of that one, or _NONE."""
    links, (before, after) = uncut.links, unwritten
    for vertex in range(len(ring)):
        uncut.widths[vertex] = _width(ring, links, vertex)
    for _ in range(len(ring) - 2):
        ear = _narrowest_ear(ring, uncut)
        if ear == _NONE:
            return _NONE
        a, b, c = links.before[ear], ear, links.after[ear]
        # The ear takes in the part beyond each of its two sides, if that keeps it convex.
        if not (_turns_left(ring, c, a, after[a]) and _turns_left(ring, before[b], b, c)):
            _write_part(ring, unwritten, a, b, shapes, shape)
        if not (_turns_left(ring, before[b], b, after[b]) and _turns_left(ring, before[c], c, a)):
            _write_part(ring, unwritten, b, c, shapes, shape)
        links.after[a], links.before[c] = c, a
        uncut.widths[ear], links.after[ear] = math.inf, _NONE
        uncut.widths[a], uncut.widths[c] = _width(ring, links, a), _width(ring, links, c)
    for end in (a, c):  # One edge is left, with a part on each side.
        if not _turns_left(ring, before[end], end, after[end]):
            _write_part(ring, unwritten, a, c, shapes, shape)
    return int(a)


@tight_kernel
def _write_part(
    ring: Floats, unwritten: Links, first: int, last: int, shapes: Parts, shape: int
) -> None:
    """Add the run of vertices from `first` to `last` to the shape, unless it is only an edge."""
    if unwritten.after[first] == last:
        return
    part = shapes.shape_starts[shape + 1]
    point, vertex = shapes.part_starts[part], first
    while vertex != last:
        shapes.points[point, 0], shapes.points[point, 1] = vertex_at(ring, vertex)
        point, vertex = point + 1, unwritten.after[vertex]
    shapes.points[point, 0], shapes.points[point, 1] = vertex_at(ring, last)
    shapes.part_starts[part + 1], shapes.shape_starts[shape + 1] = point + 1, part + 1
    unwritten.after[first], unwritten.before[last] = last, first


@tight_kernel
def _width(ring: Floats, links: Links, vertex: int) -> float:
    last, following = links.before[vertex], links.after[vertex]
    if not _turns_left(ring, last, vertex, following):
        return math.inf
    return distance(vertex_at(ring, last), vertex_at(ring, following))


@tight_kernel
def _narrowest_ear(ring: Floats, uncut: Uncut) -> int:
    """The narrowest convex corner whose triangle is empty. Others wait for a neighbour to go."""
    while True:
        ear = int(uncut.widths.argmin())
        if uncut.widths[ear] == math.inf:
            return _NONE
        if _is_empty(ring, uncut, ear):
            return ear
        uncut.widths[ear] = math.inf


@tight_kernel
def _is_empty(ring: Floats, uncut: Uncut, ear: int) -> bool:
    last, following = uncut.links.before[ear], uncut.links.after[ear]
    a, b, c = vertex_at(ring, last), vertex_at(ring, ear), vertex_at(ring, following)
    for i in range(len(uncut.concave)):
        other = uncut.concave[i]
        point = vertex_at(ring, other)
        within = min(cross(a, b, point), cross(b, c, point), cross(c, a, point)) >= 0
        if within and uncut.links.after[other] != _NONE and other not in (last, ear, following):
            return False
    return True


@tight_kernel
def _turns_left(ring: Floats, first: int, second: int, third: int) -> bool:
    return cross(vertex_at(ring, first), vertex_at(ring, second), vertex_at(ring, third)) > 0
