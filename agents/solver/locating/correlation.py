"""One template against the picture: masked normalised correlation, then Lucas-Kanade alignment.

A pose is the three points to which it takes a template's 0, 1 and 1j, so it can shear and mirror.
A tone is a patch's mean in Lab, and the logarithm of its contrast.
"""

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from shape_assembly_env.arrays import Array, Floats

from .templates import BLUR, PIXELS, Template, as_xy, print_at, sampled

_AT_ONCE = 1024  # positions, so that their patches stay in the processor's cache
_NOISE = 0.1  # the variance of a plain patch, in Lab
_STEPS = 8
_STIFFNESS = np.diag([5e-4, 5e-4, 0.8, 0.8, 0.8, 0.8])  # against a shift, and a change of shape
_DETAIL = 2.0  # Detail is what a blur of so many pixels removes.


def best_poses(template: Template, level: Array, turns: Array, tones: Array, count: int) -> Array:
    """(count, 3) over all positions and (T, 2) `turns`, which take 1 and 1j to the level's pixels.

    `level` is Lab, with NaN in a fourth channel where no piece can be. `tones` has the tone that is
    expected, and its spread.
    """
    zoom = abs(turns[0, 0])
    radius = int(zoom * len(template.raster) * 0.6)
    down, across = np.mgrid[-radius : radius + 1, -radius : radius + 1].reshape(2, -1)[:, ::2]
    points = ((across + 1j * down) * turns.conj()[..., None]).real.swapaxes(0, 1) / zoom**2
    colours, weights = print_at(template, points[0] + 1j * points[1], BLUR / zoom)
    used = weights.any(0)
    weights = weights[:, used] / weights.sum(1, keepdims=True).clip(1e-6)
    colours = colours[:, used].transpose(2, 0, 1)
    colours -= (colours * weights).sum(2, keepdims=True)
    variances = (colours**2 * weights).sum((0, 2))[:, None] + _NOISE
    patterns = colours * weights / np.sqrt(variances)
    expected, spreads = tones.astype(np.float32)[..., None, None]
    padded = np.pad(level[..., :3], ((radius, radius + 1), (radius, radius), (0, 0)), "edge")
    planes = np.dstack([padded, np.square(padded) @ np.ones(3, np.float32)]).reshape(-1, 4).T.copy()
    width = padded.shape[1]
    windows = sliding_window_view(planes, len(level) * width, 1).swapaxes(0, 1)
    offsets = (down[used] + radius) * width + across[used] + radius

    def misfits(patches: Array) -> Array:
        tones = weights @ patches
        variances = (tones[3] - np.square(tones[:3]).sum(0)).clip(0) + _NOISE
        correlations = (patterns @ patches[:3]).sum(0) / np.sqrt(variances)
        tones[3] = np.log(variances) / 2 - shortfall
        return np.asarray(
            (1.1 - correlations) * (4 + np.square((tones - expected) / spreads).sum(0))
        )

    shortfall = np.log(variances) / 2 - np.float32(own_tone(template)[3])
    starts = range(0, windows.shape[2], _AT_ONCE)
    parts = (windows[offsets, :, start : start + _AT_ONCE].swapaxes(0, 1) for start in starts)
    least = np.concatenate([misfits(part).min(0) for part in parts]).reshape(-1, width)
    least = least[:, : level.shape[1]] + 1e3 * level[..., 3]
    rows, columns = np.nonzero(least == cv2.erode(least, np.ones((5, 5))))
    best = least[rows, columns].argsort(kind="stable")[:count]
    rows, columns = rows[best], columns[best]
    chosen = misfits(planes[:, offsets[:, None] + rows * width + columns]).argmin(0)
    return np.asarray((columns + 1j * rows)[:, None] + np.pad(turns[chosen], ((0, 0), (1, 0))))


def own_tone(template: Template) -> Floats:
    return _tones(print_at(template, _points(template), BLUR)[0])[0]


def aligned(template: Template, picture: Array, poses: Array) -> tuple[Array, Floats, Floats]:
    """The poses, the picture's tones there, and (K, 3) how well each fits.

    That is the agreement of the whole print and of its detail, and minus the change of shape.
    """
    points = _points(template)
    own, *beside = print_at(
        template, points + np.array([[0], [0.5], [-0.5], [0.5j], [-0.5j]]), BLUR
    )[0]
    basis = np.vstack([np.ones(points.size), points.real, points.imag])
    slopes = np.array(beside[::2]) - beside[1::2]
    jacobian = _centred((basis[:, None, :, None] * slopes).reshape(6, -1, 3)) / _norms(
        _centred(own[None])
    )
    wanted, changes = _unit(own[None]), np.zeros((len(poses), 6))
    jacobian -= jacobian @ wanted.T * wanted
    inverse, axes = np.linalg.inv(jacobian @ jacobian.T + _STIFFNESS), poses[:, 1:] - poses[:, :1]
    for _ in range(_STEPS):
        moved = poses + (changes.reshape(-1, 3, 2) * axes[:, None]).sum(2) @ _SPAN
        seen = sampled(picture, moved @ np.linalg.inv(_SPAN) @ basis)[..., :3]
        changes -= (_unit(seen) @ jacobian.T + changes @ _STIFFNESS) @ inverse
    near = np.exp(-np.square(np.abs(points - points.T), dtype=np.float32) / (2 * _DETAIL**2))
    both = np.vstack([own[None], seen]).swapaxes(0, 1)
    detail = both - np.tensordot(near / near.sum(1, keepdims=True), both, 1)
    units = _unit(both.swapaxes(0, 1)), _unit(detail.swapaxes(0, 1))
    fits = [-np.log(1.01 - each[1:] @ each[0]) for each in units]
    return moved, _tones(seen), np.column_stack([*fits, -np.square(changes[:, 2:]).sum(1)])


_SPAN = np.array([[1, 1, 1], [0, 1, 0], [0, 0, 1]])


def _points(template: Template) -> Array:
    down, across = np.array(template.raster[..., 3].nonzero()) - len(template.raster) // 2
    return np.asarray(across + 1j * down)[None]


def _tones(patches: Array) -> Floats:
    return np.column_stack([patches.mean(1), np.log(patches.var(1).sum(1) + _NOISE) / 2])


def _centred(patches: Array) -> Array:
    means = np.full(patches.shape[1], 1 / patches.shape[1], np.float32) @ patches
    return np.asarray(patches - means[:, None]).reshape(len(patches), -1)


def _norms(rows: Array) -> Array:
    return np.sqrt(np.square(rows).sum(1, keepdims=True) + _NOISE * rows.shape[1] / 30)


def _unit(patches: Array) -> Array:
    return (rows := _centred(patches)) / _norms(rows)
