"""Affine transforms, as the six numbers of a 2 x 3 matrix, row by row."""

import numpy as np

from ..internal.arrays import Floats
from ..internal.compiling import kernel, tight_kernel
from .rings import box_middle, orient_ring, turn

Transform = tuple[float, float, float, float, float, float]


@tight_kernel
def as_transform(matrix: Floats) -> Transform:
    return matrix[0, 0], matrix[0, 1], matrix[0, 2], matrix[1, 0], matrix[1, 1], matrix[1, 2]


@tight_kernel
def apply(transform: Transform, x: float, y: float) -> tuple[float, float]:
    a, b, c, d, e, f = transform
    return a * x + b * y + c, d * x + e * y + f


@tight_kernel
def compose(first: Transform, second: Transform) -> Transform:
    """The transform that applies `first`, and then `second`."""
    a, b, _, d, e, _ = second
    x, y = apply(second, first[2], first[5])
    upper = a * first[0] + b * first[3], a * first[1] + b * first[4]
    return upper[0], upper[1], x, d * first[0] + e * first[3], d * first[1] + e * first[4], y


@tight_kernel
def inverse(transform: Transform) -> Transform:
    a, b, c, d, e, f = transform
    scale = 1 / (a * e - b * d)
    a, b, d, e = e * scale, -b * scale, -d * scale, a * scale
    return a, b, -a * c - b * f, d, e, -d * c - e * f


@tight_kernel
def rigid(degrees: float, flip: bool, x: float, y: float) -> Transform:
    """The rigid transform of a pose: mirror, turn, then move."""
    (cos, sin), mirror = turn(degrees), -1.0 if flip else 1.0
    return mirror * cos, -sin, x, mirror * sin, cos, y


@kernel
def placement_map(points: Floats, x: float, y: float, degrees: float, flip: bool) -> Transform:
    """The rigid transform that orients the points and centres their bounding box on (x, y)."""
    cos, sin = turn(degrees)
    turned = np.empty(points.shape)
    orient_ring(points, cos, sin, flip, turned)
    middle_x, middle_y = box_middle(turned)
    return rigid(degrees, flip, x - middle_x, y - middle_y)
