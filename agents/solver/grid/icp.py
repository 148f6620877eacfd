"""Laying one side against another by point-to-plane ICP. Points are complex numbers."""

from typing import NamedTuple

import numpy as np

from shape_assembly_env.internal.arrays import Array, Floats, Ints
from shape_assembly_env.internal.compiling import kernel, tight_kernel

from ..transforms import cross, dot, squared

_STEPS = 3
_OUTLYING_GAP = 0.015  # In sizes of a piece. A gap that is so far from the rest counts half.
_DAMPING = 1e-3  # Keeps a straight seam from sliding.


class Fits(NamedTuple):
    """For each of E pairs of sides, and each of the S points of the first."""

    gaps: Array  # (E, S) float32, negative where the pieces overlap
    facing: Array  # (E, S) float32, where on the second side it lies, counted in points
    transforms: Array  # (E, 2) the rotation and then the shift that lay the second side

    @property
    def misfits(self) -> Floats:
        """(E,) how uneven each pair's gaps are. A flaw in one outline hardly changes it."""
        median = np.median(self.gaps, 1, keepdims=True)
        return np.asarray(np.median(np.abs(self.gaps - median), 1), float)


@kernel
def fit_sides(curves: Array, pairs: Ints) -> Fits:
    """`curves` are (sides, S) evenly spaced points, with their piece on their left."""
    count = curves.shape[1]
    fits = Fits(
        np.empty((len(pairs), count), np.float32),
        np.empty((len(pairs), count), np.float32),
        np.empty((len(pairs), 2), np.complex128),
    )
    points, normals = np.empty(count, np.complex128), np.empty(count, np.complex128)
    for pair in range(len(pairs)):
        own, other = curves[pairs[pair, 0]], curves[pairs[pair, 1]]
        gaps, facing = fits.gaps[pair], fits.facing[pair]
        # The start is the Procrustes fit of the two sides, point by point.
        own_middle, middle, rotation = own.mean(), other.mean(), 0j
        for i in range(count):
            rotation += (other[count - 1 - i] - middle) * (own[i] - own_middle).conjugate()
            facing[i] = count - 1 - i
        rotation /= abs(rotation) + 1e-30
        shift = -rotation * own_middle
        for step in range(_STEPS + 1):
            for i in range(count):
                points[i] = rotation * own[i] + shift
                gaps[i], facing[i], normals[i] = _nearest(other, points[i] + middle, facing[i])
            if step < _STEPS:
                move, angle = _step(points, normals, gaps)
                turn = complex(1, angle) / np.sqrt(1 + angle * angle)
                rotation, shift = turn * rotation, turn * shift + move
        fits.transforms[pair, 0] = rotation.conjugate()
        fits.transforms[pair, 1] = -(shift + middle) * rotation.conjugate()
    return fits


@tight_kernel
def _nearest(curve: Array, point: complex, guess: float) -> tuple[float, float, complex]:
    """The gap, the place on the curve and its outward normal, on the guess's edge or one nearby."""
    last = len(curve) - 2
    edge = min(max(int(guess), 0), last)
    way = curve[edge + 1] - curve[edge]
    along = dot(point - curve[edge], way) / (squared(way) + 1e-24)
    edge = min(max(edge + int(min(max(along, -2.0), 2.0) + 2) - 2, 0), last)
    way = curve[edge + 1] - curve[edge]
    length = np.sqrt(squared(way)) + 1e-12
    way *= 1 / length
    along, gap = dot(point - curve[edge], way), cross(point - curve[edge], way)
    # Past a corner the curve is taken to run straight on, since corners are found only roughly.
    beyond = max(0.0, -along * (edge > 0), (along - length) * (edge < last))
    gap = np.copysign(np.sqrt(gap**2 + beyond**2), gap) if beyond else gap
    return gap, edge + along / length, -1j * way


@tight_kernel
def _step(points: Array, normals: Array, gaps: Array) -> tuple[complex, float]:
    """The shift and the turn that make the gaps most even. Wear keeps them from closing."""
    mean = gaps.mean()
    xx = yy = tt = _DAMPING * len(gaps)
    xy = xt = yt = bx = by = bt = 0.0
    for i in range(len(points)):
        x, y, t = normals[i].real, normals[i].imag, cross(points[i], normals[i])
        miss = mean - gaps[i]
        weight = 1 / (1 + (miss / _OUTLYING_GAP) ** 2)
        xx, xy, xt = xx + weight * x * x, xy + weight * x * y, xt + weight * x * t
        yy, yt, tt = yy + weight * y * y, yt + weight * y * t, tt + weight * t * t
        bx, by, bt = bx + weight * x * miss, by + weight * y * miss, bt + weight * t * miss
    # Gaussian elimination of the 3 x 3 normal equations.
    yy, yt, by = yy - xy * xy / xx, yt - xy * xt / xx, by - xy * bx / xx
    angle = (bt - xt * bx / xx - yt * by / yy) / (tt - xt * xt / xx - yt * yt / yy)
    up = (by - yt * angle) / yy
    return complex((bx - xy * up - xt * angle) / xx, up), angle
