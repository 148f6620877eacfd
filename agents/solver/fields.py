"""Shapes as grids of signed distances and points along their outlines, for the tolerant search."""

import math
from typing import NamedTuple

import numpy as np

from shape_assembly_env.arrays import Array, Floats
from shape_assembly_env.compiling import kernel, tight_kernel

_DIRECTIONS = 36
_BLUNTEST = math.radians(168)


class Field(NamedTuple):
    """The distance to a shape's outline: positive inside, and negative outside."""

    values: Array  # (H, W) float32
    left: float
    bottom: float
    cell: float


def field_of(segments: Floats, cell: float, margin: float) -> Field:
    low, high = segments[:, :2].min(0) - margin, segments[:, :2].max(0) + margin
    width, height = np.ceil((high - low) / cell).astype(int) + 2
    field = Field(np.empty((height, width), np.float32), low[0], low[1], cell)
    _fill(field, segments)
    return field


def points_along(segments: Floats, count: int) -> Floats:
    """(count, 4) evenly spaced points, each with its outward normal."""
    ways = segments[:, 2:] - segments[:, :2]
    lengths = np.hypot(*ways.T)
    ends = lengths.cumsum()
    along = (np.arange(count) + 0.5) * ends[-1] / count
    edge = np.searchsorted(ends, along)
    units = ways[edge] / lengths[edge, None]
    points = segments[edge, 2:] - units * (ends[edge] - along)[:, None]
    return np.column_stack([points, units[:, 1], -units[:, 0]])


@tight_kernel
def depth_at(field: Field, x: float, y: float) -> float:
    values = field.values
    across = min(max((x - field.left) / field.cell, 0.0), values.shape[1] - 1.001)
    up = min(max((y - field.bottom) / field.cell, 0.0), values.shape[0] - 1.001)
    column, row = int(across), int(up)
    across, up = across - column, up - row
    below = values[row, column] + across * (values[row, column + 1] - values[row, column])
    above = values[row + 1, column] + across * (
        values[row + 1, column + 1] - values[row + 1, column]
    )
    return float(below + up * (above - below))


@tight_kernel
def nearest_outline(segments: Floats, x: float, y: float) -> tuple[float, float, bool]:
    """The way from a point to the nearest one on the outline, and whether it is inside."""
    least, way_x, way_y, inside = math.inf, 0.0, 0.0, False
    for i in range(len(segments)):
        start_x, start_y = segments[i, 0] - x, segments[i, 1] - y
        end_y = segments[i, 3] - y
        dx, dy = segments[i, 2] - segments[i, 0], end_y - start_y
        if (start_y > 0) != (end_y > 0) and (start_x * dy > start_y * dx) == (dy > 0):
            inside = not inside
        share = min(max(-(start_x * dx + start_y * dy) / (dx * dx + dy * dy), 0.0), 1.0)
        near_x, near_y = start_x + share * dx, start_y + share * dy
        if near_x**2 + near_y**2 < least:
            least, way_x, way_y = near_x**2 + near_y**2, near_x, near_y
    return way_x, way_y, inside


@tight_kernel
def _fill(field: Field, segments: Floats) -> None:
    for row in range(field.values.shape[0]):
        for column in range(field.values.shape[1]):
            x, y = field.left + column * field.cell, field.bottom + row * field.cell
            way_x, way_y, inside = nearest_outline(segments, x, y)
            field.values[row, column] = math.hypot(way_x, way_y) * (1 if inside else -1)


@tight_kernel
def remove(free: Field, piece: Field, x: float, y: float, turn: float) -> None:
    """Take a placed piece out of the free region."""
    cos, sin = math.cos(turn), math.sin(turn)
    half_width, half_height = -piece.left, -piece.bottom
    reach = math.hypot(half_width, half_height)
    first_row, first_column = (
        (y - reach - free.bottom) / free.cell,
        (x - reach - free.left) / free.cell,
    )
    span = int(2 * reach / free.cell) + 2
    for row in range(max(0, int(first_row)), min(free.values.shape[0], int(first_row) + span)):
        up = free.bottom + row * free.cell - y
        for column in range(
            max(0, int(first_column)), min(free.values.shape[1], int(first_column) + span)
        ):
            across = free.left + column * free.cell - x
            own_x, own_y = cos * across + sin * up, cos * up - sin * across
            if abs(own_x) < half_width and abs(own_y) < half_height:
                free.values[row, column] = min(
                    free.values[row, column], -depth_at(piece, own_x, own_y)
                )


@kernel
def corners_of(field: Field, points: Floats, radius: float, most: int) -> Floats:
    """(K, 4) x, y, bisector and opening of the field's sharpest corners among the outline's points.

    A corner is where the least of a circle around the point is inside. Seen from `radius` away, a
    worn or rounded corner is much like a sharp one.
    """
    angles = np.arange(_DIRECTIONS) * 2 * math.pi / _DIRECTIONS
    circle = np.column_stack((np.cos(angles), np.sin(angles))) * radius
    found, depths, count = np.empty((len(points), 4)), np.empty(_DIRECTIONS), 0
    for i in range(len(points)):
        x, y = points[i, 0], points[i, 1]
        if _is_buried(field, x, y, circle, radius):
            continue
        for k in range(_DIRECTIONS):
            depths[k] = depth_at(field, x + circle[k, 0], y + circle[k, 1]) - 0.06 * radius
        bisector, opening = _deepest_arc(depths)
        step_x, step_y = 0.25 * radius * math.cos(bisector), 0.25 * radius * math.sin(bisector)
        # A point just behind a corner sees a narrower opening than the corner does.
        gain = depth_at(field, x + step_x, y + step_y) / (0.25 * radius)
        if opening > 0 and gain > 0.6 * math.sin(min(opening, math.pi) / 2):
            found[count, 0], found[count, 1], found[count, 2], found[count, 3] = (
                x,
                y,
                bisector,
                opening,
            )
            count += 1
    corners, kept = np.empty((most, 4)), 0
    for i in np.argsort(found[:count, 3]):
        if kept == most or (kept and found[i, 3] > _BLUNTEST - 0.25):
            break
        apart = True
        for k in range(kept):
            near = math.hypot(corners[k, 0] - found[i, 0], corners[k, 1] - found[i, 1]) < radius
            apart &= not (near and math.cos(corners[k, 2] - found[i, 2]) > 0.3)
        if apart:
            for axis in range(4):
                corners[kept, axis] = found[i, axis]
            kept += 1
    return corners[:kept]


@tight_kernel
def _is_buried(field: Field, x: float, y: float, circle: Floats, radius: float) -> bool:
    for k in range(0, _DIRECTIONS, 4):
        if depth_at(field, x + circle[k, 0] / 2, y + circle[k, 1] / 2) > 0.04 * radius:
            return False
    return True


@tight_kernel
def _deepest_arc(depths: Floats) -> tuple[float, float]:
    """The middle and the width, in radians, of the positive stretch around the largest depth."""
    peak, count = 0, len(depths)
    for k in range(count):
        if depths[k] > depths[peak]:
            peak = k
    if depths[peak] <= 0:
        return 0.0, 0.0
    low, high = _arc_end(depths, peak, -1), _arc_end(depths, peak, 1)
    return (peak + (high - low) / 2) * 2 * math.pi / count, (low + high) * 2 * math.pi / count


@tight_kernel
def _arc_end(depths: Floats, peak: int, way: int) -> float:
    last = depths[peak]
    for steps in range(1, len(depths)):
        depth = depths[(peak + way * steps) % len(depths)]
        if depth <= 0:
            return float(steps - 1 + last / (last - depth))
        last = depth
    return float(len(depths))
