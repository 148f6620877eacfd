"""A picture unrolled along a ring, so that the edge near the ring runs down the middle."""

import cv2
import numpy as np

from shape_assembly_env.arrays import Array, Floats, Picture

WIDTH = 24
# In steps from the ring, outwards.
OFFSETS = np.arange(WIDTH) - (WIDTH - 1) / 2
# A strip's rows are this many steps apart, since an edge changes slowly along its length.
STRIDE = 2.5
# OpenCV cannot unroll a picture, or make a strip, with a side of 32,767 pixels or more.
LONGEST_SIDE = 32_000


def smoothed(ring: Array, sigma: float) -> Floats:
    """(V, C), round and round."""
    reach = int(3 * sigma) + 1
    around = ring.take(np.arange(-reach, len(ring) + reach), axis=0, mode="wrap")
    return np.asarray(cv2.GaussianBlur(around, (1, 2 * reach + 1), sigma)[reach:-reach])


def evenly_spaced(ring: Floats, spacing: float) -> Floats:
    closed = np.vstack([ring, ring[:1]])
    travelled = np.concatenate([[0], np.hypot(*np.diff(closed, axis=0).T).cumsum()])
    stops = np.linspace(0, travelled[-1], max(8, round(travelled[-1] / spacing)), endpoint=False)
    return np.column_stack([np.interp(stops, travelled, values) for values in closed.T])


def normals_of(ring: Floats) -> Floats:
    """Outwards, whichever way the ring runs."""
    smooth = smoothed(ring, 1.0)
    tangents = np.roll(smooth, -1, 0) - np.roll(smooth, 1, 0)
    normals = tangents[:, ::-1] * (1, -1)
    normals *= np.sign(np.vdot(normals, smooth))  # The sum is four times the signed area.
    return np.asarray(normals / np.hypot(*normals.T).clip(1e-9)[:, None])


def strip_of(picture: Picture, points: Floats, steps: Floats) -> Array:
    """(V, WIDTH, 3), across (V, 2) points by (V, 2) steps. The first pixel spans 0 to 1."""
    x, y = (
        (points[:, axis, None] - 0.5 + steps[:, axis, None] * OFFSETS).astype(np.float32)
        for axis in (0, 1)
    )
    parts = (np.s_[row : row + LONGEST_SIDE] for row in range(0, len(points), LONGEST_SIDE))
    way = {"interpolation": cv2.INTER_LINEAR, "borderMode": cv2.BORDER_REPLICATE}
    return np.vstack([cv2.remap(picture, x[part], y[part], **way) for part in parts])
