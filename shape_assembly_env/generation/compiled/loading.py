"""Scrambling cut rings, and splitting them into the convex parts that the rules need.

The split is ear clipping. The narrowest ear goes first, so a curve gives small triangles, which
overlap few others in play.
"""

import math
from typing import NamedTuple

import numpy as np

from ...internal.arrays import Array, Floats, Ints
from ...internal.compiling import kernel, monomorphic, tight_kernel, view_kernel
from ...kernels.resetting import random_turn, scramble_ring, shuffle
from ...kernels.rings import box_middle, centre, copy_points, write_padded
from ...kernels.shapes import Parts, part_ring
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


class Uncut(NamedTuple):
    """A ring without its clipped ears, as a linked list of vertices."""

    before: Ints
    after: Ints  # _NONE at a clipped vertex
    widths: Floats  # of the ear at this vertex; infinite where there is none
    concave: Ints  # the initially concave vertices; only they can lie within an ear


@kernel
def add_parts(ring: Floats, shapes: Parts, shape: int) -> bool:
    """Write the ring as `shape`, after the shapes before it. False if rounding leaves it no ear.

    That takes room for as many parts as it has vertices, and three times as many points.
    """
    shapes.shape_starts[shape + 1] = shapes.shape_starts[shape]
    if is_convex_ring(ring):
        copy_points(ring, _new_part(shapes, shape, len(ring)))
        return True
    before, after = np.arange(-1, len(ring) - 1), np.arange(1, len(ring) + 1)
    before[0], after[-1] = len(ring) - 1, 0
    concave = np.array([vertex for vertex in range(len(ring)) if bend(ring, vertex) <= 0])
    return _clip_ears(ring, Uncut(before, after, np.empty(len(ring)), concave), shapes, shape)


@tight_kernel
def _clip_ears(ring: Floats, uncut: Uncut, shapes: Parts, shape: int) -> bool:
    for vertex in range(len(ring)):
        uncut.widths[vertex] = _width(ring, uncut, vertex)
    for _ in range(len(ring) - 2):
        ear = _narrowest_ear(ring, uncut)
        if ear == _NONE:
            return False
        a, c = uncut.before[ear], uncut.after[ear]
        triangle = _new_part(shapes, shape, 3)
        for corner, vertex in enumerate((a, ear, c)):
            triangle[corner, 0], triangle[corner, 1] = vertex_at(ring, vertex)
        uncut.after[a], uncut.before[c] = c, a
        uncut.widths[ear], uncut.after[ear] = math.inf, _NONE
        uncut.widths[a], uncut.widths[c] = _width(ring, uncut, a), _width(ring, uncut, c)
    return True


@view_kernel
def _new_part(shapes: Parts, shape: int, size: int) -> Floats:
    """Add a part of `size` vertices to the last shape, and return its ring, to be filled."""
    part = shapes.shape_starts[shape + 1]
    shapes.part_starts[part + 1] = shapes.part_starts[part] + size
    shapes.shape_starts[shape + 1] = part + 1
    return part_ring(shapes, part)


@tight_kernel
def _width(ring: Floats, uncut: Uncut, vertex: int) -> float:
    last, following = vertex_at(ring, uncut.before[vertex]), vertex_at(ring, uncut.after[vertex])
    is_convex = cross(last, vertex_at(ring, vertex), following) > 0
    return distance(last, following) if is_convex else math.inf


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
    last, following = uncut.before[ear], uncut.after[ear]
    a, b, c = vertex_at(ring, last), vertex_at(ring, ear), vertex_at(ring, following)
    for i in range(len(uncut.concave)):
        other = uncut.concave[i]
        point = vertex_at(ring, other)
        within = min(cross(a, b, point), cross(b, c, point), cross(c, a, point)) >= 0
        if within and uncut.after[other] != _NONE and other not in (last, ear, following):
            return False
    return True
