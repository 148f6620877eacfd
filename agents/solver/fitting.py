"""The tolerant search's hot loop: put a piece's corner in a corner, let it settle, and score it."""

import math
from typing import NamedTuple

import numpy as np

from shape_assembly_env.arrays import Flags, Floats, Ints
from shape_assembly_env.compiling import kernel, tight_kernel

from .fields import Field, depth_at

_GLANCE = 12  # points that decide whether a placement is worth settling
_SETTLING_STEPS = 7
_SAME_OPENING = 0.45
_OVERLAP_COST = 3.0
_NARROW = 0.13  # in piece sizes


class Probes(NamedTuple):
    """The outlines, which are pieces mirrored or not, as points and corners."""

    points: Floats  # (outlines, P, 4) with outward normals; the first few are spread all round
    lengths: Floats  # (outlines,)
    insets: Floats  # (outlines,) how far inside its outline a piece is surely solid
    corners: Floats  # (C, 4) x, y, bisector, opening
    owners: Ints  # (C,) the outline of each corner
    step: float
    size: float  # of a typical piece
    tolerance: float  # how far apart two outlines may be, and still touch


@kernel
def fits_in_corners(probes: Probes, free: Field, corners: Floats, loose: Flags) -> Floats:
    """(K, 5) outline, x, y, turn and score of every likely way to fill one of the corners."""
    fits, count = np.empty((2 * len(corners) * len(probes.corners), 5)), 0
    for corner in corners:
        for index in range(len(probes.corners)):
            outline, own = probes.owners[index], probes.corners[index]
            spare = corner[3] - own[3]
            if not loose[outline] or spare < -_SAME_OPENING:
                continue
            # A piece that is sharper than the corner lies along one wall or the other.
            for side in (-1, 1) if spare > _SAME_OPENING / 2 else (0, 2):
                turn = _allowed(corner[2] - own[2] + side * spare / 2, probes.step)
                if side == 2 or math.isnan(turn):
                    continue
                x = corner[0] - math.cos(turn) * own[0] + math.sin(turn) * own[1]
                y = corner[1] - math.sin(turn) * own[0] - math.cos(turn) * own[1]
                if _has_room(probes, outline, free, x, y, turn):
                    _settle(probes, outline, free, (x, y, turn), fits[count])
                    count += 1
    return fits[:count]


@kernel
def fits_at(
    probes: Probes, free: Field, x: float, y: float, outlines: Ints, turns: Floats
) -> Floats:
    """As `fits_in_corners`, with each outline centred on a point in each turn."""
    fits = np.empty((len(outlines) * len(turns), 5))
    for i in range(len(fits)):
        _settle(probes, outlines[i // len(turns)], free, (x, y, turns[i % len(turns)]), fits[i])
    return fits


@tight_kernel
def _allowed(turn: float, step: float) -> float:
    nearest = step * np.rint(turn / step) if step else turn
    return nearest if abs(nearest - turn) < _SAME_OPENING else math.nan


@tight_kernel
def _has_room(probes: Probes, outline: int, free: Field, x: float, y: float, turn: float) -> bool:
    cos, sin, buried = math.cos(turn), math.sin(turn), 0.0
    for point in probes.points[outline, :_GLANCE]:
        depth = depth_at(
            free, x + cos * point[0] - sin * point[1], y + sin * point[0] + cos * point[1]
        )
        buried += max(0.0, -depth - 0.04 * probes.size)
    return buried < 0.35 * probes.size


@tight_kernel
def _settle(
    probes: Probes, outline: int, free: Field, start: tuple[float, float, float], out: Floats
) -> None:
    """Gauss-Newton steps that draw near stretches of outline together, from ever less far away."""
    x, y, turn = start
    points, inset = probes.points[outline], probes.insets[outline]
    for step in range(_SETTLING_STEPS):
        reach = max(probes.tolerance, 0.09 * probes.size * 0.62**step)
        cos, sin = math.cos(turn), math.sin(turn)
        xx = xy = yy = xt = yt = tt = along_x = along_y = along_t = 0.0
        for i in range(len(points) if step > 2 else len(points) // 2):
            arm_x, arm_y, out_x, out_y = _turned(points[i], cos, sin)
            gap, facing = _gap(free, x + arm_x, y + arm_y, out_x, out_y, inset)
            weight = facing / (1 + (gap / reach) ** 2) ** (2 if gap > 0 else 1)
            lever = (arm_x * out_y - arm_y * out_x) / probes.size if probes.step == 0 else 0.0
            xx, xy, yy = xx + weight * out_x**2, xy + weight * out_x * out_y, yy + weight * out_y**2
            xt, yt, tt = (
                xt + weight * out_x * lever,
                yt + weight * out_y * lever,
                tt + weight * lever**2,
            )
            pull = weight * gap
            along_x, along_y, along_t = (
                along_x + pull * out_x,
                along_y + pull * out_y,
                along_t + pull * lever,
            )
        by_x, by_y, by_turn = _solved(
            (xx + 0.2, xy, xt, yy + 0.2, yt, tt + 0.02), (along_x, along_y, along_t)
        )
        x, y, turn = x + by_x, y + by_y, turn + by_turn / probes.size
    out[0], out[1], out[2], out[3] = outline, x, y, turn
    out[4] = _score(probes, outline, free, x, y, turn)


@tight_kernel
def _score(probes: Probes, outline: int, free: Field, x: float, y: float, turn: float) -> float:
    """The length of outline that touches, less a multiple of what is buried or just misses."""
    points, inset, tolerance = probes.points[outline], probes.insets[outline], probes.tolerance
    cos, sin, total = math.cos(turn), math.sin(turn), 0.0
    for i in range(len(points)):
        arm_x, arm_y, out_x, out_y = _turned(points[i], cos, sin)
        gap, facing = _gap(free, x + arm_x, y + arm_y, out_x, out_y, inset)
        total += facing / (1 + (gap / tolerance) ** 2)
        total -= _OVERLAP_COST * min(1.0, max(0.0, -gap - tolerance) / (tolerance + inset))
        # No other piece could fill so narrow a gap.
        total -= facing**2 * (2.5 * tolerance < gap < _NARROW * probes.size)
        # A seam between two placed pieces is no depth either, but it has no free side.
        total -= facing == 0 and gap < tolerance
    return float(total * probes.lengths[outline] / len(points))


@tight_kernel
def _turned(point: Floats, cos: float, sin: float) -> tuple[float, float, float, float]:
    x, y, out_x, out_y = point[0], point[1], point[2], point[3]
    return (
        cos * x - sin * y,
        sin * x + cos * y,
        cos * out_x - sin * out_y,
        sin * out_x + cos * out_y,
    )


@tight_kernel
def _gap(
    free: Field, x: float, y: float, out_x: float, out_y: float, inset: float
) -> tuple[float, float]:
    """The way to the nearest wall, and how squarely that wall faces the outline, from 0 to 1."""
    gap = depth_at(free, x, y)
    rise = (depth_at(free, x - inset * out_x, y - inset * out_y) - gap) / inset
    return gap, min(1.0, max(0.0, 1.4 * rise))


@tight_kernel
def _solved(
    matrix: tuple[float, float, float, float, float, float], right: tuple[float, float, float]
) -> tuple[float, float, float]:
    """By Cramer's rule, for a symmetric matrix given by its upper rows."""
    a, b, c, d, e, f = matrix
    first, second, third = d * f - e * e, c * e - b * f, b * e - c * d
    middle, cross, last = a * f - c * c, b * c - a * e, a * d - b * b
    determinant = a * first + b * second + c * third
    return (
        (first * right[0] + second * right[1] + third * right[2]) / determinant,
        (second * right[0] + middle * right[1] + cross * right[2]) / determinant,
        (third * right[0] + cross * right[1] + last * right[2]) / determinant,
    )
