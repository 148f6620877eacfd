"""Rigid transforms, for kernels and for arrays. Points and vectors are complex numbers.

A transform is (shift, rotation, mirror). Like a `Pose`, it multiplies x by `mirror`, which is 1 or
-1, then multiplies the point by `rotation`, and then adds `shift`. Arrays of them are (N, 3).
"""

import math

import numpy as np

from shape_assembly_env.internal.arrays import Array
from shape_assembly_env.internal.compiling import tight_kernel

Transform = tuple[complex, complex, float]
IDENTITY = (0j, 1 + 0j, 1.0)


def identities(count: int) -> Array:
    return np.tile(np.array(IDENTITY, complex), (count, 1))


def apply_all(transforms: Array, points: Array) -> Array:
    shift, rotation, mirror = transforms.T
    return np.asarray(shift + rotation * np.where(mirror.real > 0, points, -points.conj()))


def compose_all(first: Array, second: Array) -> Array:
    rotation = np.where(second[:, 2].real > 0, first[:, 1], first[:, 1].conj())
    shift = apply_all(second, first[:, 0])
    return np.column_stack([shift, second[:, 1] * rotation, first[:, 2] * second[:, 2]])


def invert_all(transforms: Array) -> Array:
    shift, rotation, mirror = transforms.T
    back = np.where(mirror.real > 0, rotation.conj(), rotation)
    inverses = np.column_stack([0 * shift, back, mirror])
    inverses[:, 0] = -apply_all(inverses, shift)
    return inverses


@tight_kernel
def load(row: Array) -> Transform:
    return row[0], row[1], row[2].real


@tight_kernel
def store(transform: Transform, row: Array) -> None:
    row[0], row[1], row[2] = transform


@tight_kernel
def rotate(transform: Transform, vector: complex) -> complex:
    """Apply all of the transform but its shift."""
    return transform[1] * complex(transform[2] * vector.real, vector.imag)


@tight_kernel
def apply(transform: Transform, point: complex) -> complex:
    return transform[0] + rotate(transform, point)


@tight_kernel
def compose(first: Transform, second: Transform) -> Transform:
    """`first`, and then `second`."""
    rotation = first[1] if second[2] > 0 else first[1].conjugate()
    return apply(second, first[0]), second[1] * rotation, first[2] * second[2]


@tight_kernel
def invert(transform: Transform) -> Transform:
    shift, rotation, mirror = transform
    back = rotation.conjugate() if mirror > 0 else rotation
    return -rotate((0j, back, mirror), shift), back, mirror


@tight_kernel
def perturb(transform: Transform, centre: complex, shift: complex, angle: float) -> Transform:
    """`transform`, then a turn by `angle` radians about `centre`, then a shift."""
    turn = complex(math.cos(angle), math.sin(angle))
    rotation = turn * transform[1]
    rotation *= 1.5 - squared(rotation) / 2  # Keeps its length at 1, despite rounding.
    return centre + turn * (transform[0] - centre) + shift, rotation, transform[2]


@tight_kernel
def dot(first: complex, second: complex) -> float:
    return first.real * second.real + first.imag * second.imag


@tight_kernel
def cross(first: complex, second: complex) -> float:
    return first.real * second.imag - first.imag * second.real


@tight_kernel
def squared(vector: complex) -> float:
    return vector.real * vector.real + vector.imag * vector.imag
