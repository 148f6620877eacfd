"""Jigsaw cuts: a jittered grid, with a round tab on every seam that is long enough."""

import math
from typing import NamedTuple

import numpy as np

from ...internal.arrays import Array, Flags, Floats, Ints
from ...internal.compiling import kernel, tight_kernel
from ...kernels.rings import ring_area
from ...kernels.streams import between, seeded_stream, uniform
from .grid import grid_cells
from .outlines import (
    Point,
    Rings,
    after,
    distance,
    distance_to_edge,
    distances_along,
    packed,
    vertex_at,
)
from .tracing import MARK, traced

# Junctions nearer than this are one.
_SAME = 1e-7
# Lengths below are shares of a seam's room: the width of the narrowest cell beside it, but at
# most so many times its own length.
_MAX_ROOM = 1.4
_JITTER = 0.06
_HEAD_RADII, _NECK_RADII = (0.10, 0.13), (0.05, 0.075)
# In radians, how far past upright a neck leans before it meets the head. This makes the tab hold.
_OVERHANGS = (0.5, 0.8)
_OFF_CENTRE, _LEAN, _BOW = 0.07, 0.18, 0.045
# A seam shorter than this share of its cells' width stays straight.
_SHORTEST_WITH_TAB = 0.4
# Points on the true curve. Tracing steps through them evenly, so bends get more vertices.
_SHOULDER_POINTS, _NECK_POINTS, _HEAD_POINTS = 12, 16, 44
_SEAM_POINTS = 2 * (_SHOULDER_POINTS + _NECK_POINTS) + _HEAD_POINTS
# In a cramped target tabs run into each other, so each try makes them smaller.
_TRIES, _SHRINKING = 40, 0.93


class GridNodes(NamedTuple):
    points: Floats  # (J, 2)
    widths: Floats  # (J,) of the narrowest cell that meets there
    on_border: Flags  # (J,)


@kernel
def cut_jigsaw(target: Floats, count: int, stream: Array) -> Rings | None:
    cells = grid_cells(target, count)
    if len(cells) != count:
        return None
    junctions = _junctions(cells, target)
    cycles = [_cycle(cell, junctions) for cell in cells]
    scale = 1.0
    for _ in range(_TRIES):
        jittered, seed = _jittered(junctions, scale, stream), int(uniform(stream) * 2**53)
        fine = [_outline(cycle, jittered, target, scale, seed) for cycle in cycles]
        rings = traced(fine, len(target), stream)
        if rings is not None:
            return rings
        scale *= _SHRINKING
    return None


@kernel
def _junctions(cells: list[Floats], target: Floats) -> GridNodes:
    """The grid's distinct nodes. The target's corners come first, so that they stay exact."""
    corners, points = packed([target] + cells).points, [vertex_at(target, 0)]  # noqa: RUF005
    for corner in range(len(corners)):
        point = vertex_at(corners, corner)
        if min([distance(point, known) for known in points]) > _SAME:
            points.append(point)
    on_border = np.array([_on_border(point, target) for point in points])
    return GridNodes(np.array(points), np.full(len(points), math.inf), on_border)


@tight_kernel
def _on_border(point: Point, target: Floats) -> bool:
    for edge in range(len(target)):
        start, end = vertex_at(target, edge), vertex_at(target, after(target, edge))
        if distance_to_edge(point, start, end) < _SAME:
            return True
    return False


@kernel
def _cycle(cell: Floats, junctions: GridNodes) -> Ints:
    """The nodes round a cell, T-junctions included. It also lowers their `widths` to the cell's."""
    # The shorter side of the rectangle that has the cell's area and perimeter, if there is one.
    quarter, found = distances_along(cell)[-1] / 4, []
    width = quarter - math.sqrt(max(0.0, quarter * quarter - ring_area(cell)))
    for edge in range(len(cell)):
        start, end = vertex_at(cell, edge), vertex_at(cell, after(cell, edge))
        for junction in range(len(junctions.points)):
            point = vertex_at(junctions.points, junction)
            if distance(point, end) > _SAME and distance_to_edge(point, start, end) < _SAME:
                found.append((edge, distance(start, point), junction))
                junctions.widths[junction] = min(junctions.widths[junction], width)
    return np.array([junction for _, _, junction in sorted(found)])


@kernel
def _jittered(junctions: GridNodes, scale: float, stream: Array) -> GridNodes:
    points = junctions.points.copy()
    for junction in range(len(points)):
        if not junctions.on_border[junction]:
            room = _JITTER * scale * junctions.widths[junction]
            points[junction, 0] += between(stream, -room, room)
            points[junction, 1] += between(stream, -room, room)
    return GridNodes(points, junctions.widths, junctions.on_border)


@kernel
def _outline(cycle: Ints, junctions: GridNodes, target: Floats, scale: float, seed: int) -> Floats:
    """A cell's fine ring."""
    fine, size = np.empty((len(cycle) * (_SEAM_POINTS + 1), MARK + 1)), 0
    for i in range(len(cycle)):
        here, there = cycle[i], cycle[(i + 1) % len(cycle)]
        fine[size, 0], fine[size, 1] = vertex_at(junctions.points, here)
        fine[size, MARK] = 1.0
        size += 1
        # Both of a seam's cells draw it from the same end, with the same stream.
        first, second = min(here, there), max(here, there)
        start, end = vertex_at(junctions.points, first), vertex_at(junctions.points, second)
        width = min(junctions.widths[first], junctions.widths[second])
        middle = ((start[0] + end[0]) / 2, (start[1] + end[1]) / 2)
        if distance(start, end) < _SHORTEST_WITH_TAB * width or _on_border(middle, target):
            continue
        stream = seeded_stream(seed + first * len(junctions.points) + second)
        seam = _seam(start, end, scale * min(width, _MAX_ROOM * distance(start, end)), stream)
        for k in range(_SEAM_POINTS):
            fine[size, 0], fine[size, 1] = vertex_at(seam, k if here == first else -1 - k)
            fine[size, MARK] = 0.0
            size += 1
    return fine[:size]


@kernel
def _seam(start: Point, end: Point, room: float, stream: Array) -> Floats:
    """The points between `start` and `end` of a bowed line with a tab on a random side."""
    length = distance(start, end)
    x, y = (end[0] - start[0]) / length, (end[1] - start[1]) / length
    seam = _tab(length, room, stream)
    side = 1.0 if uniform(stream) < 0.5 else -1.0
    lean, twist = between(stream, -_LEAN, _LEAN), between(stream, -_BOW, _BOW) / 2
    bow = between(stream, -_BOW, _BOW / 3)  # Mostly away from the tab, which leaves it more room.
    for i in range(_SEAM_POINTS):
        share = seam[i, 0] / length
        arch = 4 * share * (1 - share)
        along = seam[i, 0] + lean * seam[i, 1]
        aside = side * (seam[i, 1] + room * arch * (bow + twist * (4 * share - 2)))
        seam[i, 0], seam[i, 1] = start[0] + along * x - aside * y, start[1] + along * y + aside * x
    return seam


@kernel
def _tab(length: float, room: float, stream: Array) -> Floats:
    """Along the x axis: a shoulder, a neck's arc and half a round head, then their mirror image."""
    head = room * between(stream, _HEAD_RADII[0], _HEAD_RADII[1])
    neck = room * between(stream, _NECK_RADII[0], _NECK_RADII[1])
    sweep = math.pi / 2 + between(stream, _OVERHANGS[0], _OVERHANGS[1])
    middle = length / 2 + room * between(stream, -_OFF_CENTRE, _OFF_CENTRE)
    foot, head_height = (head + neck) * math.sin(sweep), neck - (head + neck) * math.cos(sweep)
    tab = np.empty((_SEAM_POINTS, 2))
    for i in range(_SEAM_POINTS // 2):
        mirrored = _SEAM_POINTS - 1 - i
        if i < _SHOULDER_POINTS:
            share = (i + 1) / _SHOULDER_POINTS
            tab[i, 0], tab[i, 1] = share * (middle - foot), 0.0
            tab[mirrored, 0], tab[mirrored, 1] = length - share * (length - middle - foot), 0.0
            continue
        if i < _SHOULDER_POINTS + _NECK_POINTS:
            angle = sweep * (i + 1 - _SHOULDER_POINTS) / _NECK_POINTS
            out, up = foot - neck * math.sin(angle), neck * (1 - math.cos(angle))
        else:
            angle = sweep * (_SEAM_POINTS - 1 - 2 * i) / (_HEAD_POINTS + 1)
            out, up = head * math.sin(angle), head_height + head * math.cos(angle)
        tab[i, 0], tab[i, 1] = middle - out, up
        tab[mirrored, 0], tab[mirrored, 1] = middle + out, up
    return tab
