"""Matches one piece's print to the picture, by masked normalised correlation and Lucas-Kanade.

A pose is a 2 x 3 matrix from the template's pixels to a level's, with y down. A level is the
picture on some scale, with four channels: Lab, and whether each pixel is still free. The colour
statistics of a patch are four numbers: its mean in Lab, and the logarithm of its contrast.
"""

import cv2
import numpy as np
import shapely

from shape_assembly_env import Face
from shape_assembly_env.geometry import Shape
from shape_assembly_env.internal.arrays import Array

TEMPLATE_SIZE = 24  # in pixels, as the square root of its area
BLUR = 0.7  # the Gaussian sigma of a template and of every level, in pixels
_HIGH_PASS_SIGMA = 2.0  # The detail of a patch is what this blur removes.
_NOISE_VARIANCE = 0.1  # of a plain patch
_ALIGNMENT_STEPS = 8
_POSE_NUDGES = np.array([0.04, 0.04, 0.5] * 2)  # Each moves a typical point by half a pixel.
_POSE_DAMPING = np.diag([0.8, 0.8, 5e-4] * 2)  # against a change of each entry of a pose


class Template:
    """A piece's print about its centroid, without its rim, which is worn and shaded."""

    def __init__(self, shape: Shape, face: Face) -> None:
        pixel = shape.area**0.5 / TEMPLATE_SIZE * np.array([1, -1])
        centre = shape.centroid.coords[0]
        self.outline = shapely.transform(shape, lambda points: (points - centre) / pixel)
        side = 2 * min(int(np.abs(self.outline.bounds).max()), 3 * TEMPLATE_SIZE) + 3
        # Each pixel is the mean of 3 x 3 samples.
        samples = (np.indices((3 * side, 3 * side)).T - 1) / 3 - side // 2
        colours = to_lab(cv2.blur(face.colours_at(centre + samples * pixel), (3, 3))[1::3, 1::3])
        grid = samples[1::3, 1::3]
        core = self.outline.buffer(-1) or self.outline.buffer(1)
        inside = shapely.contains_xy(core, grid[..., 0], grid[..., 1])
        self._raster = np.dstack([colours * inside[..., None], inside])
        self._points = grid[inside].T
        self.statistics = _colour_statistics(colours[None, inside])[0]

    def search(self, level: Array, rotations: Array, prior: Array) -> Array:
        """The best poses, among the free pixels and (T, 2, 2) `rotations`, which also scale.

        `prior` is (2, 4): the colour statistics that are expected there, and their deviations.
        """
        zoom = np.hypot(*rotations[0, 0])
        radius = int(zoom * np.hypot(*self._points).max()) + 1
        window = np.indices((2 * radius + 1,) * 2).reshape(2, -1)[:, ::2]  # as on a chessboard
        colours, weights = self._sample(np.linalg.inv(rotations) @ (window - radius), BLUR / zoom)
        used = weights.any(0)
        weights = weights[:, used] / weights.sum(1, keepdims=True).clip(1e-6)
        colours = np.moveaxis(colours[:, used], 2, 0)
        colours -= (colours * weights).sum(2, keepdims=True)
        own_contrasts = np.sqrt((colours**2 * weights).sum((0, 2))[:, None] + _NOISE_VARIANCE)
        kernels = colours * weights / own_contrasts
        blur_correction = np.exp(self.statistics[3]) / own_contrasts
        expected, deviations = prior.astype(np.float32)[..., None, None]

        def costs(patches: Array) -> Array:
            """(T, N) from N patches of P pixels, as (4, P, N): Lab, and its sum of squares."""
            means = weights @ patches
            contrasts = np.sqrt((means[3] - np.square(means[:3]).sum(0)).clip(0) + _NOISE_VARIANCE)
            correlations = (kernels @ patches[:3]).sum(0) / contrasts
            means[3] = np.log(contrasts * blur_correction)  # Now they are the colour statistics.
            surprises = 4 + np.square((means - expected) / deviations).sum(0)
            return np.asarray((1.1 - correlations) ** 2 * np.sqrt(surprises))

        # In the flattened level, a window's pixels lie at the same offsets from any position.
        lab = np.pad(level[..., :3], ((radius, radius + 1), (radius, radius), (0, 0)), "edge")
        width = lab.shape[1]
        offsets = (1, width) @ window[:, used]
        planes = lab.reshape(-1, 3).T
        planes = np.array([*planes, sum(planes**2)])
        shifted = np.lib.stride_tricks.sliding_window_view(planes, len(level) * width, 1)
        parts = np.array_split(shifted, 1 + shifted.shape[2] // 1024, 2)  # to fit the cache
        least = np.concatenate([costs(part[:, offsets]).min(0) for part in parts])
        least = least.reshape(-1, width)[:, : level.shape[1]] / level[..., 3].clip(1e-6)
        minima = np.argwhere(least == cv2.erode(least, np.ones((5, 5))))
        count = 16 + least.size * len(rotations) // 10_000  # The more poses, the more fit by luck.
        best = minima[least[*minima.T].argsort(kind="stable")[:count]]
        chosen = costs(planes[:, offsets[:, None] + best @ (width, 1)]).argmin(0)
        return np.dstack([rotations[chosen], best[:, ::-1] + 0.5])

    def align(self, level: Array, poses: Array) -> tuple[Array, Array, Array]:
        """Refined poses, the colour statistics there, and (K, 2) scores of print and detail."""
        homogeneous = np.vstack([self._points, np.ones(self._points.shape[1])])
        # The print as it is, and with each entry of the pose nudged up and down.
        nudges = np.vstack([np.zeros(6), np.diag(_POSE_NUDGES), -np.diag(_POSE_NUDGES)])
        own = self._sample(self._points + nudges.reshape(-1, 2, 3) @ homogeneous, BLUR)[0]
        jacobian = (_normalise(own[1:7]) - _normalise(own[7:])) / (2 * _POSE_NUDGES[:, None])
        inverse_hessian = np.linalg.inv(jacobian @ jacobian.T + _POSE_DAMPING)
        changes = np.zeros((len(poses), 6))
        for _ in range(_ALIGNMENT_STEPS):
            moved = poses + poses[..., :2] @ changes.reshape(-1, 2, 3)
            seen = _interpolate(level, moved @ homogeneous - 0.5)[..., :3]
            changes -= (_normalise(seen) @ jacobian.T + changes @ _POSE_DAMPING) @ inverse_hessian
        return moved, _colour_statistics(seen), self._compare(np.vstack([own[:1], seen]))

    def _compare(self, patches: Array) -> Array:
        """(K, 2) how well each later patch agrees with the first: as it is, and in its detail."""
        squares = np.square(self._points[:, None] - self._points[..., None], dtype=np.float32)
        blur = np.exp(-squares.sum(0) / (2 * _HIGH_PASS_SIGMA**2))
        smooth = np.einsum("pq,kqc->kpc", blur / blur.sum(1)[:, None], patches, optimize=True)
        rows = np.array([_normalise(patches), _normalise(patches - smooth)]).swapaxes(0, 1)
        # Absolute errors forgive a bit of table within the outline.
        errors = abs(rows[1:] - rows[0]).sum(2) / abs(rows[0]).sum(1).clip(1e-6)
        return np.asarray(-np.log(0.05 + errors))

    def _sample(self, points: Array, blur: float) -> tuple[Array, Array]:
        """The colours at (K, 2, P) points, blurred within the outline; and their weights."""
        blurred = cv2.GaussianBlur(self._raster, (0, 0), blur, borderType=cv2.BORDER_CONSTANT)
        seen = _interpolate(blurred, points + len(blurred) // 2)
        return seen[..., :3] / seen[..., 3:].clip(1e-6), (2 * seen[..., 3] - 1).clip(0)


def to_lab(rgb: Array) -> Array:
    return cv2.cvtColor(rgb.astype(np.float32) / 255, cv2.COLOR_RGB2Lab)


def _interpolate(image: Array, points: Array) -> Array:
    x, y = points.astype(np.float32).swapaxes(0, 1)
    return cv2.remap(image, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)


def _colour_statistics(patches: Array) -> Array:
    return np.column_stack([patches.mean(1), np.log(patches.var(1).sum(1) + _NOISE_VARIANCE) / 2])


def _normalise(patches: Array) -> Array:
    """From (K, P, 3) patches to (K, 3 P) rows whose dot products are correlations."""
    means = np.full(patches.shape[1], 1 / patches.shape[1], np.float32) @ patches
    rows = (patches - means[:, None]).reshape(len(patches), -1)
    squared_norms = np.vecdot(rows, rows)[:, None] + _NOISE_VARIANCE * TEMPLATE_SIZE
    return np.asarray(rows / np.sqrt(squared_norms))
