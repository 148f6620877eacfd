"""Affine transforms, as the six numbers of a 2 x 3 matrix, row by row."""

import math

from ..internal.arrays import Floats
from ..internal.compiling import tight_kernel
from .rings import turn

Transform = tuple[float, float, float, float, float, float]


@tight_kernel
def transform_in(matrix: Floats) -> Transform:
    return matrix[0, 0], matrix[0, 1], matrix[0, 2], matrix[1, 0], matrix[1, 1], matrix[1, 2]


@tight_kernel
def applied(transform: Transform, x: float, y: float) -> tuple[float, float]:
    a, b, c, d, e, f = transform
    return a * x + b * y + c, d * x + e * y + f


@tight_kernel
def followed_by(first: Transform, second: Transform) -> Transform:
    a, b, _, d, e, _ = second
    x, y = applied(second, first[2], first[5])
    upper = a * first[0] + b * first[3], a * first[1] + b * first[4]
    return upper[0], upper[1], x, d * first[0] + e * first[3], d * first[1] + e * first[4], y


@tight_kernel
def inverse(transform: Transform) -> Transform:
    a, b, c, d, e, f = transform
    scale = 1 / (a * e - b * d)
    a, b, d, e = e * scale, -b * scale, -d * scale, a * scale
    return a, b, -a * c - b * f, d, e, -d * c - e * f


@tight_kernel
def motion(degrees: float, flip: bool, x: float, y: float) -> Transform:
    """Mirror, turn and move, as a pose does."""
    (cos, sin), mirror = turn(degrees), -1.0 if flip else 1.0
    return mirror * cos, -sin, x, mirror * sin, cos, y


@tight_kernel
def mirrors(transform: Transform) -> bool:
    return transform[0] * transform[4] < transform[1] * transform[3]


@tight_kernel
def moved_bounds(points: Floats, transform: Transform) -> tuple[float, float, float, float]:
    """Left, bottom, right and top."""
    left = bottom = math.inf
    right = top = -math.inf
    for i in range(len(points)):
        x, y = applied(transform, points[i, 0], points[i, 1])
        left, right, bottom, top = min(left, x), max(right, x), min(bottom, y), max(top, y)
    return left, bottom, right, top


@tight_kernel
def placing(points: Floats, x: float, y: float, degrees: float, flip: bool) -> Transform:
    """The motion that a placement gives a shape of these points."""
    left, bottom, right, top = moved_bounds(points, motion(degrees, flip, 0.0, 0.0))
    return motion(degrees, flip, x - (left + right) / 2, y - (bottom + top) / 2)
