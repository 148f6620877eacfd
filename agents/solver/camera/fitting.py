"""Bundle adjustment: the cameras and poses that close a draft's seams, by point-to-plane ICP.

Lengths are in sizes of a typical fragment.
"""

from typing import NamedTuple

import numpy as np
import scipy

from shape_assembly_env.arrays import Array, Floats, Ints

from ..budget import Budget
from ..seams.motions import moved_all
from . import tuning
from .mates import Mates, Samples
from .photos import NADIR, NUMBERS, SCALE, STRETCH, TILT, WALL, Photos

_NUDGE = 1e-6


class Fit(NamedTuple):
    cameras: Floats
    scatter: float  # of the gaps under them
    change: float  # that they make to the gaps, as a root mean square, beyond what chance would


def fitted(samples: Samples, cameras: Floats, pairs: Ints, motions: Array, budget: Budget) -> Fit:
    """`motions` lay each fragment, as `cameras` correct it, about its centre in its photo."""
    photos, start, motions = samples.photos, cameras, motions.copy()
    for _ in range(tuning.MOST_STEPS):
        budget.spend(tuning.STEP_COST * len(pairs))
        mates = samples.mates(cameras, pairs, motions)
        if len(mates.gaps) < tuning.LEAST_MATES:
            return Fit(start, 0.0, 0.0)
        system = _System(samples, cameras, mates, motions)
        of_cameras, of_poses = system.step()
        cameras = photos.possible(cameras + of_cameras)
        motions[:, 0] += of_poses[:, :2] @ (1, 1j)
        motions[:, 1] *= np.exp(1j * of_poses[:, 2])
        if system.change(of_cameras) < tuning.SETTLED * system.scatter:
            break
    chance = tuning.CHANCE_CHANGE * _are_free(photos).sum() / system.weights.sum()
    change = np.sqrt(max(0.0, system.change(cameras - start) ** 2 - chance))
    return Fit(photos.keeping_area(cameras), system.scatter, float(change))


class _System:
    """The gaps, as a linear function of the cameras, the poses, and each photo's usual gap."""

    def __init__(self, samples: Samples, cameras: Floats, mates: Mates, motions: Array) -> None:
        self._photos, self._cameras = samples.photos, cameras
        self._misses = mates.gaps - np.median(mates.gaps)
        self.scatter = max(tuning.LEAST_SCATTER, 1.48 * float(np.median(np.abs(self._misses))))
        self.weights = _weights(mates.seam, self._misses / self.scatter) / self.scatter**2
        by_cameras, by_others = [], []
        for own, sign in zip(mates.samples, (1, -1), strict=True):
            fragment, way = samples.fragment[own], sign * mates.normals.conj()
            photo, motion = self._photos.photo[fragment], motions[fragment]
            places = moved_all(motion, samples.tops(cameras, own))
            nudged = (samples.tops(cameras + nudge, own) for nudge in _NUDGE * np.eye(NUMBERS))
            slopes = [((moved_all(motion, tops) - places) * way).real / _NUDGE for tops in nudged]
            slopes[SCALE] -= self._misses / 2  # Or shrinking a photo would seem to close its gaps.
            by_cameras.append(_blocks(slopes, photo, len(cameras)))
            turning = 1j * (mates.places - motion[:, 0])
            slopes = [(move * way).real for move in (1, 1j, turning)]
            by_gap = _blocks([np.full(len(own), -0.5)], photo, len(cameras))
            by_others.append(scipy.sparse.hstack([by_gap, _blocks(slopes, fragment, len(motions))]))
        self._by_cameras = by_cameras[0] + by_cameras[1]
        self._by_others = (by_others[0] + by_others[1]).tocsr()

    def step(self) -> tuple[Floats, Floats]:
        """Gauss-Newton's, for the cameras and for the poses."""
        usual = np.zeros(NUMBERS)
        usual[SCALE], usual[STRETCH], usual[TILT], usual[WALL], usual[NADIR] = tuning.USUAL_CAMERA
        free = _are_free(self._photos)
        priors, others = np.broadcast_to(usual**-2, free.shape)[free], self._by_others.shape[1]
        steps = self._least_squares(
            scipy.sparse.hstack([self._by_cameras[:, free.ravel()], self._by_others]).tocsr(),
            -self._misses,
            np.append(priors, np.full(others, tuning.DAMPING)),
            np.append(-self._cameras[free], np.zeros(others)),
        )
        of_cameras = np.zeros(free.shape)
        of_cameras[free] = steps[:-others]
        return of_cameras, steps[-others + len(free) :].reshape(-1, 3)

    def change(self, of_cameras: Floats) -> float:
        """What this would do to the gaps that poses could not, as a root mean square."""
        gaps, others = self._by_cameras @ of_cameras.ravel(), self._by_others.shape[1]
        damping, nothing = np.full(others, tuning.DAMPING), np.zeros(others)
        gaps -= self._by_others @ self._least_squares(self._by_others, gaps, damping, nothing)
        return float(np.sqrt(np.average(gaps**2, weights=self.weights)))

    def _least_squares(
        self, slopes: "scipy.sparse.csr_array", wanted: Floats, priors: Floats, expected: Floats
    ) -> Floats:
        weighted = slopes.T @ scipy.sparse.diags_array(self.weights)
        matrix = (weighted @ slopes + scipy.sparse.diags_array(priors)).tocsc()
        return np.asarray(
            scipy.sparse.linalg.spsolve(matrix, weighted @ wanted + priors * expected)
        )


def _are_free(photos: Photos) -> Array:
    """Which numbers are fitted. One photo sets the scale, and few pieces show only their own."""
    free = np.repeat(photos.counts[:, None] >= tuning.FEW_PIECES, NUMBERS, 1)
    free[:, SCALE] = np.arange(len(free)) != photos.counts.argmax()
    return free


def _weights(seam: Ints, misses: Floats) -> Floats:
    """Cauchy's, so that a flaw counts for little, and less again if its whole seam fits badly."""
    sizes = np.bincount(seam)
    typical = np.bincount(seam, np.abs(misses))[seam] / sizes[seam]
    weights = 1 / (1 + (misses / tuning.OUTLYING) ** 2) / (1 + (typical / tuning.OUTLYING) ** 4)
    return np.asarray(weights * tuning.SAMPLE_WORTH)


def _blocks(slopes: list[Floats], block: Ints, count: int) -> "scipy.sparse.csr_array":
    """A matrix of `count` blocks side by side, in which each row has its slopes in one."""
    width, rows = len(slopes), len(block)
    columns = (width * block[:, None] + np.arange(width)).ravel()
    entries = np.transpose(slopes).ravel(), columns, width * np.arange(rows + 1)
    return scipy.sparse.csr_array(entries, (rows, width * count))
