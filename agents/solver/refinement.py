"""Moving all the placed pieces at once, against their overlap and overhang."""

import math
from typing import NamedTuple

import numpy as np
import shapely
from scipy.optimize import OptimizeResult, minimize

from shape_assembly_env.arrays import Floats, Ints
from shape_assembly_env.compiling import kernel, tight_kernel

from .budget import Budget
from .fields import nearest_outline, points_along
from .problem import Layout, Problem, segments_of

_POINTS = 64
# Depths below these, in piece sizes, count as their squares: that is smooth, but it is not area.
_SOFTNESS = (0.02, 0.002)
_ITERATIONS = 60


class _Bodies(NamedTuple):
    """The placed pieces, and last the target."""

    segments: Floats  # (E, 4) body after body
    starts: Ints  # (bodies + 1,) into segments
    boxes: Floats  # (bodies, 4)
    points: Floats  # (pieces, P, 2) along each outline
    spacings: Floats  # (pieces,)


def refined(problem: Problem, layout: Layout, budget: Budget) -> Layout:
    placed, size = np.flatnonzero(~np.isnan(layout[:, 0])), len(problem.pieces) ** -0.5
    outlines = problem.outlines()
    shapes = [outlines[piece * problem.sides + int(layout[piece, 3])] for piece in placed]
    simple = shapely.simplify([*shapes, problem.target], 1e-3 * size)
    segments = [segments_of(shape) for shape in simple]
    bodies = _Bodies(
        np.concatenate(segments),
        np.cumsum([0, *map(len, segments)]),
        shapely.bounds(simple),
        np.array([points_along(each, _POINTS)[:, :2] for each in segments[:-1]]),
        shapely.length(shapes) / _POINTS,
    )
    # In these units a step of one moves an outline about equally, whichever of the three it is in.
    units = 0.01 * np.array([size, size, 0 if problem.step else 2])

    def objective(moves: Floats, softness: float) -> tuple[float, Floats]:
        poses = layout[placed, :3] + moves.reshape(-1, 3) * units
        area, gradient = _buried_area(bodies, poses, softness * size)
        return area * 1e3 / size**2, (gradient * units).ravel() * 1e3 / size**2

    def keep_to_budget(intermediate_result: OptimizeResult) -> None:
        budget.spend(1)
        if budget.used >= 1:
            raise StopIteration

    moves = np.zeros(3 * len(placed))
    for softness in _SOFTNESS:
        if budget.used < 1:
            settings = {"jac": True, "method": "L-BFGS-B", "options": {"maxiter": _ITERATIONS}}
            moves = minimize(objective, moves, (softness,), callback=keep_to_budget, **settings).x  # type: ignore[call-overload]
    moved = layout.copy()
    moved[placed, :3] += moves.reshape(-1, 3) * units
    return moved


@kernel
def _buried_area(bodies: _Bodies, poses: Floats, softness: float) -> tuple[float, Floats]:
    """The depth of each outline in other pieces or beyond the target, summed, and its gradient."""
    count, total = len(poses), 0.0
    gradient = np.zeros((count + 1, 3))
    poses = np.concatenate((poses, np.zeros((1, 3))))
    reach = np.hypot(bodies.boxes[:, 2], bodies.boxes[:, 3])
    for piece in range(count):
        for other in range(count + 1):
            apart = math.hypot(poses[piece, 0] - poses[other, 0], poses[piece, 1] - poses[other, 1])
            if other == count or (other != piece and apart < reach[piece] + reach[other]):
                total += _press(bodies, poses, piece, other, softness, gradient)
    return total, gradient[:count]


@tight_kernel
def _press(
    bodies: _Bodies, poses: Floats, piece: int, other: int, softness: float, gradient: Floats
) -> float:
    is_target = other == len(bodies.points)
    segments, box = (
        bodies.segments[bodies.starts[other] : bodies.starts[other + 1]],
        bodies.boxes[other],
    )
    cos, sin = math.cos(poses[piece, 2]), math.sin(poses[piece, 2])
    their_cos, their_sin = math.cos(poses[other, 2]), math.sin(poses[other, 2])
    # An overlap is met from both of its sides, and an overhang from one.
    weight, total = bodies.spacings[piece] * (1.0 if is_target else 0.5), 0.0
    for point in bodies.points[piece]:
        arm_x, arm_y = cos * point[0] - sin * point[1], sin * point[0] + cos * point[1]
        x, y = poses[piece, 0] + arm_x - poses[other, 0], poses[piece, 1] + arm_y - poses[other, 1]
        own_x, own_y = their_cos * x + their_sin * y, their_cos * y - their_sin * x
        if not (is_target or (box[0] < own_x < box[2] and box[1] < own_y < box[3])):
            continue
        way_x, way_y, inside = nearest_outline(segments, own_x, own_y)
        if inside != is_target:
            depth = math.sqrt(way_x**2 + way_y**2 + softness**2)
            total += weight * (depth - softness)
            push_x = weight * (their_cos * way_x - their_sin * way_y) / depth
            push_y = weight * (their_sin * way_x + their_cos * way_y) / depth
            gradient[piece, 0] -= push_x
            gradient[piece, 1] -= push_y
            gradient[piece, 2] -= arm_x * push_y - arm_y * push_x
            gradient[other, 0] += push_x
            gradient[other, 1] += push_y
            gradient[other, 2] += x * push_y - y * push_x
    return float(total)
