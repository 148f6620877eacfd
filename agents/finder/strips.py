"""A strip is a picture unrolled along a ring, so that an edge near the ring runs down its middle.

Each row crosses the ring along its normal. A step is the distance between two pixels of a row.
"""

import cv2
import numpy as np

from shape_assembly_env.internal.arrays import Array, Floats, Picture

WIDTH = 24
OFFSETS = np.arange(WIDTH, dtype=np.float32) - (WIDTH - 1) / 2  # in steps, outwards from the ring
# (2, WIDTH): a row's (point, step) times this gives the position of each of its pixels.
ROW_BASIS = np.array([np.ones(WIDTH), OFFSETS], np.float32)
STRIDE = 2.5  # steps between rows, since an edge changes slowly along its length
# OpenCV cannot unroll a picture, or make a strip, with a side of 32,767 pixels or more.
LONGEST_SIDE = 32_000


def points_of(numbers: Array) -> Floats:
    """(V,) complex -> (V, 2)."""
    return numbers.view(float).reshape(-1, 2)


def smooth_ring(ring: Array, sigma: float) -> Floats:
    """A Gaussian blur of (V, C) values round a closed ring."""
    reach = int(3 * sigma) + 1
    # OpenCV is fastest along rows of single precision.
    rows = cv2.copyMakeBorder(ring.T.astype(np.float32, "C"), 0, 0, reach, reach, cv2.BORDER_WRAP)
    return np.asarray(cv2.GaussianBlur(rows, (2 * reach + 1, 1), sigma)[:, reach:-reach].T, float)


def resample(ring: Floats, spacing: float) -> Floats:
    closed = np.concatenate([ring, ring[:1]]) @ (1, 1j)
    travelled = np.concatenate([[0], np.abs(closed[1:] - closed[:-1]).cumsum()])
    count = max(8, round(travelled[-1] / spacing))
    return points_of(np.interp(np.arange(count) * (travelled[-1] / count), travelled, closed))


def normals_of(ring: Floats) -> Floats:
    """Unit normals that point outwards, whichever way the ring runs."""
    smooth = smooth_ring(ring, 1.0) @ (1, 1j)
    normals = 1j * (np.roll(smooth, -1) - np.roll(smooth, 1))
    normals *= np.sign(np.vdot(normals, smooth).real)  # The sum is four times the signed area.
    return points_of(normals / np.maximum(np.abs(normals), 1e-9))


def unroll(picture: Picture, points: Floats, steps: Floats) -> Array:
    """(V, WIDTH, 3), across (V, 2) points by (V, 2) steps. The first pixel spans 0 to 1."""
    x, y = np.stack([points.T - 0.5, steps.T], axis=2, dtype=np.float32) @ ROW_BASIS
    parts = (np.s_[row : row + LONGEST_SIDE] for row in range(0, len(points), LONGEST_SIDE))
    linear, replicate = cv2.INTER_LINEAR, cv2.BORDER_REPLICATE
    return np.vstack([cv2.remap(picture, x[p], y[p], linear, None, replicate) for p in parts])
