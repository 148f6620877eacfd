"""Exact areas: what a fragment newly covers, inside the target and in all.

Each convex part of the fragment is cut into convex cells by the edges of the parts that lie there
already, and the cells that none of them covers are clipped to the target. Nothing but the placed
shapes is kept between calls, so neither rounding errors nor cells pile up over an episode.
"""

import math
from typing import NamedTuple

import numpy as np

from ..internal.arrays import Flags, Floats, Ints
from ..internal.compiling import kernel, rows, tight_kernel, view_kernel
from .rings import bounds, copy_points, ring_area
from .shapes import TARGET, Parts, part_ring, parts_of

# Buffer rows for each point of the puzzle. A cut adds at most 4 vertices, and each edge has cut at
# most once among the pending cells. `clip` needs 2 more for its output, and the rest is a margin.
_ROWS_PER_POINT = 10
# Rounding decides the direction of an edge this short, so it must not cut.
_SHORT_EDGE = 1e-11
# A vertex this close to a line is on it, which keeps shared edges from shedding slivers.
_ON_LINE = 1e-15


class Scene(NamedTuple):
    """The shapes in their poses, with the lines and bounding boxes that clipping needs."""

    shapes: Parts
    lines: Floats  # (P, 3) of the edge from each point on, as `_edge_line` gives it
    shape_boxes: Floats  # (shapes, 4) left, bottom, right, top
    part_boxes: Floats  # (parts, 4)
    placed: Flags  # (shapes,) false for the target


class Buffers(NamedTuple):
    obstacles: Ints  # (room,) the placed parts near the one that is being clipped
    stack: Floats  # (room, 2) the vertices of the pending cells
    waiting: Ints  # (room, 2) each cell's number of vertices, and its next obstacle
    cell: Floats  # (room, 2)
    spare: Floats  # (room, 2)


@kernel
def new_scene(shapes: Parts) -> Scene:
    """A scene in which nothing is placed or indexed yet."""
    count, parts = len(shapes.shape_starts) - 1, len(shapes.part_starts) - 1
    lines, placed = np.empty((len(shapes.points), 3)), np.zeros(count, np.bool_)
    return Scene(shapes, lines, np.empty((count, 4)), np.empty((parts, 4)), placed)


@kernel
def new_buffers(points: int) -> Buffers:
    """Allocate buffers that are large enough for any placement of shapes with so many points."""
    room = _ROWS_PER_POINT * points
    rings = np.empty((3, room, 2))
    return Buffers(
        np.empty(room, np.int64), rings[0], np.empty((room, 2), np.int64), rings[1], rings[2]
    )


@tight_kernel
def index_shape(scene: Scene, shape: int) -> None:
    """Store a shape's bounding boxes and edge lines, after it has moved."""
    left = bottom = math.inf
    right = top = -math.inf
    for part in parts_of(scene.shapes, shape):
        ring, lines = part_ring(scene.shapes, part), _part_lines(scene, part)
        box = bounds(ring)
        _store(box, scene.part_boxes[part])
        left, bottom = min(left, box[0]), min(bottom, box[1])
        right, top = max(right, box[2]), max(top, box[3])
        for edge in range(len(ring)):
            lines[edge, 0], lines[edge, 1], lines[edge, 2] = _edge_line(ring, edge)
    _store((left, bottom, right, top), scene.shape_boxes[shape])


@view_kernel
def _part_lines(scene: Scene, part: int) -> Floats:
    return rows(scene.lines, scene.shapes.part_starts[part], scene.shapes.part_starts[part + 1])


@tight_kernel
def iou_from_areas(target: float, inside: float, covered: float) -> float:
    """IoU, from the target's area and the areas covered inside it and in all."""
    return min(1.0, inside / (target + covered - inside))


@tight_kernel
def newly_covered(scene: Scene, shape: int, work: Buffers) -> tuple[float, float]:
    """The area that `shape` adds to the placed shapes: inside the target, and in all."""
    inside = covered = 0.0
    for part in parts_of(scene.shapes, shape):
        part_inside, part_covered = _uncovered_cells(scene, part, work)
        inside += part_inside
        covered += part_covered
    return inside, covered


@tight_kernel
def _uncovered_cells(scene: Scene, part: int, work: Buffers) -> tuple[float, float]:
    ring = part_ring(scene.shapes, part)
    obstacles = _list_obstacles(scene, bounds(ring), work.obstacles)
    copy_points(ring, work.stack)
    work.waiting[0, 0], work.waiting[0, 1] = len(ring), 0
    cells, top = 1, len(ring)
    inside = covered = 0.0
    while cells:
        cells -= 1
        size, first = work.waiting[cells, 0], work.waiting[cells, 1]
        top -= size
        cell, spare = work.cell, work.spare
        copy_points(rows(work.stack, top, top + size), cell)
        hit = _first_hit(scene, rows(cell, 0, size), rows(work.obstacles, 0, obstacles), first)
        if hit == obstacles:
            inside += _area_on_target(scene, rows(work.stack, top, top + size), work)
            covered += max(0.0, ring_area(rows(work.stack, top, top + size)))
            continue
        obstacle = _part_lines(scene, work.obstacles[hit])
        for edge in range(len(obstacle)):
            line = _line_at(obstacle, edge)
            if distance_range(rows(cell, 0, size), line)[0] >= -_ON_LINE:
                continue
            free = rows(work.stack, top, len(work.stack))
            outside = clip(rows(cell, 0, size), (-line[0], -line[1], -line[2]), free)
            if outside >= 3:
                work.waiting[cells, 0], work.waiting[cells, 1] = outside, hit + 1
                cells, top = cells + 1, top + outside
            size = clip(rows(cell, 0, size), line, spare)
            cell, spare = spare, cell
            if size < 3:
                break
    return inside, covered


@tight_kernel
def _list_obstacles(scene: Scene, box: tuple[float, float, float, float], out: Ints) -> int:
    """List the placed parts whose boxes meet `box` in `out`, and return their number."""
    count = 0
    for shape in range(len(scene.placed)):
        if scene.placed[shape] and _boxes_meet(box, scene.shape_boxes[shape]):
            for part in parts_of(scene.shapes, shape):
                if _boxes_meet(box, scene.part_boxes[part]):
                    out[count] = part
                    count += 1
    return count


@tight_kernel
def _first_hit(scene: Scene, cell: Floats, obstacles: Ints, first: int) -> int:
    box = bounds(cell)
    for i in range(first, len(obstacles)):
        near = _boxes_meet(box, scene.part_boxes[obstacles[i]])
        if near and not _separated(cell, _part_lines(scene, obstacles[i])):
            return i
    return len(obstacles)


@tight_kernel
def _area_on_target(scene: Scene, ring: Floats, work: Buffers) -> float:
    box = bounds(ring)
    area = 0.0
    for part in parts_of(scene.shapes, TARGET):
        if not _boxes_meet(box, scene.part_boxes[part]):
            continue
        window = _part_lines(scene, part)
        cell, out, spare = ring, work.cell, work.spare
        for edge in range(len(window)):
            line = _line_at(window, edge)
            if distance_range(cell, line)[0] >= -_ON_LINE:
                continue
            cell = rows(out, 0, clip(cell, line, out))
            out, spare = spare, out
            if len(cell) < 3:
                break
        if len(cell) >= 3:
            area += max(0.0, ring_area(cell))
    return area


@tight_kernel
def _separated(cell: Floats, obstacle: Floats) -> bool:
    """Whether the cell lies wholly outside one of the obstacle's edges."""
    for edge in range(len(obstacle)):
        if distance_range(cell, _line_at(obstacle, edge))[1] <= _ON_LINE:
            return True
    return False


@tight_kernel
def _line_at(lines: Floats, edge: int) -> tuple[float, float, float]:
    return lines[edge, 0], lines[edge, 1], lines[edge, 2]


@tight_kernel
def _edge_line(ring: Floats, edge: int) -> tuple[float, float, float]:
    """(a, b, c), where a x + b y + c is about the distance inside the edge, or 1 if it is short."""
    end = edge + 1 if edge + 1 < len(ring) else 0
    a, b = ring[edge, 1] - ring[end, 1], ring[end, 0] - ring[edge, 0]
    length = abs(a) + abs(b)
    if length < _SHORT_EDGE:
        return 0.0, 0.0, 1.0
    a, b = a / length, b / length
    return a, b, -(a * ring[edge, 0] + b * ring[edge, 1])


@tight_kernel
def distance_range(cell: Floats, line: tuple[float, float, float]) -> tuple[float, float]:
    """The least and the greatest signed distance of the cell's vertices from the line."""
    least = most = line[0] * cell[0, 0] + line[1] * cell[0, 1] + line[2]
    for i in range(1, len(cell)):
        depth = line[0] * cell[i, 0] + line[1] * cell[i, 1] + line[2]
        least, most = min(least, depth), max(most, depth)
    return least, most


@tight_kernel
def clip(cell: Floats, line: tuple[float, float, float], out: Floats) -> int:
    """Clip a convex cell to a half-plane (Sutherland-Hodgman). Return the vertex count in `out`."""
    if 2 * len(cell) > len(out):
        raise RuntimeError("A clipping buffer is too small. Please report this puzzle as a bug.")
    count = 0
    last_x, last_y = cell[0, 0], cell[0, 1]
    last_depth = line[0] * last_x + line[1] * last_y + line[2]
    for i in range(len(cell)):
        if last_depth >= -_ON_LINE:
            out[count, 0], out[count, 1] = last_x, last_y
            count += 1
        end = i + 1 if i + 1 < len(cell) else 0
        x, y = cell[end, 0], cell[end, 1]
        depth = line[0] * x + line[1] * y + line[2]
        if min(depth, last_depth) < -_ON_LINE and max(depth, last_depth) > _ON_LINE:
            share = last_depth / (last_depth - depth)
            out[count, 0] = last_x + share * (x - last_x)
            out[count, 1] = last_y + share * (y - last_y)
            count += 1
        last_x, last_y, last_depth = x, y, depth
    return count


@tight_kernel
def _boxes_meet(box: tuple[float, float, float, float], other: Floats) -> bool:
    """Whether they overlap by more than a short edge, which also rules out specks."""
    width = min(box[2], other[2]) - max(box[0], other[0])
    height = min(box[3], other[3]) - max(box[1], other[1])
    return bool(min(width, height) > 0 and max(width, height) > 10 * _SHORT_EDGE)


@tight_kernel
def _store(box: tuple[float, float, float, float], out: Floats) -> None:
    out[0], out[1], out[2], out[3] = box
