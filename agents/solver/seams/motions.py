"""Rigid motions for the kernels. Points are complex numbers.

A motion is (shift, turn, side). It multiplies x by `side`, which is 1 or -1, then the point by
`turn`, then adds `shift`: what a `Pose` does. Arrays hold motions as rows of three complex numbers.
"""

import math

import numpy as np

from shape_assembly_env.arrays import Array
from shape_assembly_env.compiling import tight_kernel

Motion = tuple[complex, complex, float]
STILL = (0j, 1 + 0j, 1.0)


def still(count: int) -> Array:
    return np.tile(np.array(STILL, complex), (count, 1))


def moved_all(motions: Array, points: Array) -> Array:
    """`moved`, for arrays."""
    shift, turn, side = motions.T
    return np.asarray(shift + turn * np.where(side.real > 0, points, -points.conj()))


def chained_all(first: Array, second: Array) -> Array:
    turn = np.where(second[:, 2].real > 0, first[:, 1], first[:, 1].conj())
    shift = moved_all(second, first[:, 0])
    return np.column_stack([shift, second[:, 1] * turn, first[:, 2] * second[:, 2]])


def undone_all(motions: Array) -> Array:
    shift, turn, side = motions.T
    back = np.column_stack([0 * shift, np.where(side.real > 0, turn.conj(), turn), side])
    back[:, 0] = -moved_all(back, shift)
    return back


@tight_kernel
def load(row: Array) -> Motion:
    return row[0], row[1], row[2].real


@tight_kernel
def store(motion: Motion, row: Array) -> None:
    row[0], row[1], row[2] = motion


@tight_kernel
def turned(motion: Motion, way: complex) -> complex:
    return motion[1] * complex(motion[2] * way.real, way.imag)


@tight_kernel
def moved(motion: Motion, point: complex) -> complex:
    return motion[0] + turned(motion, point)


@tight_kernel
def chained(first: Motion, second: Motion) -> Motion:
    """`first`, and then `second`."""
    turn = first[1] if second[2] > 0 else first[1].conjugate()
    return moved(second, first[0]), second[1] * turn, first[2] * second[2]


@tight_kernel
def undone(motion: Motion) -> Motion:
    turn = motion[1].conjugate() if motion[2] > 0 else motion[1]
    return -turned((0j, turn, motion[2]), motion[0]), turn, motion[2]


@tight_kernel
def twisted(motion: Motion, centre: complex, shift: complex, angle: float) -> Motion:
    """`motion`, then a turn by `angle` radians about `centre`, then a shift."""
    turn = complex(math.cos(angle), math.sin(angle))
    whole = turn * motion[1]
    return (
        centre + turn * (motion[0] - centre) + shift,
        whole * (1.5 - squared(whole) / 2),
        motion[2],
    )


@tight_kernel
def dot(first: complex, second: complex) -> float:
    return first.real * second.real + first.imag * second.imag


@tight_kernel
def cross(first: complex, second: complex) -> float:
    return first.real * second.imag - first.imag * second.real


@tight_kernel
def squared(way: complex) -> float:
    return way.real * way.real + way.imag * way.imag
