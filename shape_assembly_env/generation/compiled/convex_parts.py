"""A ring's convex parts, for the rules: ears are clipped, and merged as Hertel and Mehlhorn do.

The narrowest ear goes first. Along a curve that leaves small parts, which meet few others in play.
"""

import math
from typing import NamedTuple

import numpy as np

from ...arrays import Floats, Ints
from ...compiling import kernel, tight_kernel
from ...kernels.rings import copy_points
from ...kernels.shapes import Shapes
from .outlines import distance, is_convex_ring, leftness, vertex_at

_NONE = -1


class Uncut(NamedTuple):
    """What is left of the ring, by its vertices."""

    before: Ints
    after: Ints
    beyond: Ints  # the side of a part that lies along the edge from this vertex on, if any
    widths: Floats  # of the ear at this vertex; infinite where there is none
    concave: Ints  # the vertices that were so at first; only they can lie within an ear


class Sides(NamedTuple):
    """The parts' edges, linked round each part."""

    start: Ints  # its vertex, or _NONE once the side is gone
    before: Ints
    after: Ints


@kernel
def add_parts(ring: Floats, shapes: Shapes, shape: int) -> bool:
    """Write the ring as `shape`, after the shapes before it. False if rounding leaves it no ear.

    That takes room for as many parts as it has vertices, and three times as many points.
    """
    part = shapes.shape_starts[shape]
    if is_convex_ring(ring):
        copy_points(ring, shapes.points[shapes.part_starts[part] :])
        shapes.part_starts[part + 1] = shapes.part_starts[part] + len(ring)
        shapes.shape_starts[shape + 1] = part + 1
        return True
    links = np.empty((3, 3 * (len(ring) - 2)), np.int64)
    sides = Sides(links[0], links[1], links[2])
    if not _clip_ears(ring, _uncut(ring), sides):
        return False
    size = shapes.part_starts[part]
    for first in range(len(sides.start)):
        if sides.start[first] != _NONE:
            side = first
            while sides.start[side] != _NONE:
                shapes.points[size, 0], shapes.points[size, 1] = vertex_at(ring, sides.start[side])
                sides.start[side], side, size = _NONE, sides.after[side], size + 1
            part += 1
            shapes.part_starts[part] = size
    shapes.shape_starts[shape + 1] = part
    return True


@kernel
def _uncut(ring: Floats) -> Uncut:
    links, count = np.empty((4, len(ring)), np.int64), 0
    for vertex in range(len(ring)):
        last, following = (vertex or len(ring)) - 1, (vertex + 1) % len(ring)
        links[0, vertex], links[1, vertex], links[2, vertex] = last, following, _NONE
        if not _turns_left(ring, last, vertex, following):
            links[3, count], count = vertex, count + 1
    return Uncut(links[0], links[1], links[2], np.empty(len(ring)), links[3][:count])


@tight_kernel
def _clip_ears(ring: Floats, uncut: Uncut, sides: Sides) -> bool:
    for vertex in range(len(ring)):
        uncut.widths[vertex] = _width(ring, uncut, vertex)
    for first in range(0, len(sides.start), 3):
        ear = _narrowest_ear(ring, uncut)
        if ear == _NONE:
            return False
        corners = (uncut.before[ear], ear, uncut.after[ear])
        for i in range(3):
            sides.start[first + i] = corners[i]
            sides.before[first + i], sides.after[first + i] = (
                first + (i + 2) % 3,
                first + (i + 1) % 3,
            )
        for i in range(3 if first + 3 == len(sides.start) else 2):
            _merge_if_convex(ring, sides, first + i, uncut.beyond[corners[i]])
        last, _, following = corners
        uncut.after[last], uncut.before[following], uncut.beyond[last] = following, last, first + 2
        uncut.widths[ear], uncut.after[ear] = math.inf, _NONE
        for vertex in (last, following):
            uncut.widths[vertex] = _width(ring, uncut, vertex)
    return True


@tight_kernel
def _width(ring: Floats, uncut: Uncut, vertex: int) -> float:
    last, following = uncut.before[vertex], uncut.after[vertex]
    if not _turns_left(ring, last, vertex, following):
        return math.inf
    return distance(vertex_at(ring, last), vertex_at(ring, following))


@tight_kernel
def _narrowest_ear(ring: Floats, uncut: Uncut) -> int:
    """A corner with another vertex within it is no ear until one of its neighbours goes."""
    while True:
        ear, least = _NONE, math.inf
        for vertex in range(len(ring)):
            if uncut.widths[vertex] < least:
                ear, least = vertex, uncut.widths[vertex]
        if ear == _NONE or _is_empty(ring, uncut, ear):
            return ear
        uncut.widths[ear] = math.inf


@tight_kernel
def _is_empty(ring: Floats, uncut: Uncut, ear: int) -> bool:
    last, following = uncut.before[ear], uncut.after[ear]
    a, b, c = vertex_at(ring, last), vertex_at(ring, ear), vertex_at(ring, following)
    for i in range(len(uncut.concave)):
        other = uncut.concave[i]
        point = vertex_at(ring, other)
        within = min(leftness(a, b, point), leftness(b, c, point), leftness(c, a, point)) >= 0
        if within and uncut.after[other] != _NONE and other not in (last, ear, following):
            return False
    return True


@tight_kernel
def _merge_if_convex(ring: Floats, sides: Sides, own: int, other: int) -> None:
    """Take out two sides that lie back to back, if their parts make a convex one together."""
    if other == _NONE:
        return
    for arriving, leaving in ((own, other), (other, own)):
        last, following = sides.before[arriving], sides.after[sides.after[leaving]]
        if not _turns_left(ring, sides.start[last], sides.start[arriving], sides.start[following]):
            return
    for arriving, leaving in ((own, other), (other, own)):
        sides.after[sides.before[arriving]] = sides.after[leaving]
        sides.before[sides.after[leaving]] = sides.before[arriving]
    sides.start[own] = sides.start[other] = _NONE


@tight_kernel
def _turns_left(ring: Floats, first: int, second: int, third: int) -> bool:
    return leftness(vertex_at(ring, first), vertex_at(ring, second), vertex_at(ring, third)) > 0
