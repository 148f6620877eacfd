"""Cameras from a layout, by bundle adjustment with point-to-plane ICP, or from the pieces alone.

With no layout, the pieces are taken to be of about one size, and to lie every way round.
"""

from dataclasses import replace

import numpy as np
import scipy
import shapely

from shape_assembly_env.geometry import Shape, edges_of
from shape_assembly_env.internal.arrays import Array, Floats, Ints

from ..budget import Budget
from ..layout import Layout
from ..transforms import apply_all
from .photos import PARAMETERS, SCALE, STRETCH, TILT, Mates, Photos, mates_of

# How far from 0 each of a camera's numbers usually is.
_PRIOR_DEVIATIONS = np.array([0.5, 0.1, 0.1, 0.1, 0.1, 0.01, 0.5, 0.5])
_FEWEST_PIECES = 4  # A photo of fewer shows nothing but its scale.
_FEWEST_MATES = 100  # Those of about four seams. Fewer are not fitted.
_MATE_WEIGHT = 0.2  # Neighbouring gaps err alike, so each is only this share of a measurement.
_OUTLIER = 2.0  # A gap that is off by this many times the scatter counts half.
_LEAST_SCATTER = 3e-4  # No scanner is more exact.
_DAMPING = 100.0  # Keeps a fragment from sliding along a straight seam, and a group from drifting.
_MOST_STEPS = 12
_CONVERGED = 0.1  # A step that changes the gaps by this share of their scatter is the last.
_LEAST_SHARE_OF_SCATTER = 0.3  # A smaller change in all is lost in the noise.
_SEAM_COST = 0.1  # The evaluations that it counts for each seam in a step.
# Fitting a number explains one measurement's variance by chance. So many are taken off, to be safe.
_OVERFIT = 3.0
_NUDGE = 1e-6  # For derivatives by finite differences.
_SIGNIFICANT = 3.0  # A trend counts if it is so many standard errors from none,
_ENOUGH_PIECES = 8  # among at least so many pieces.


def adjust_bundle(
    photos: Photos, cameras: Floats, layout: Layout, least_change: float, budget: Budget
) -> tuple[Floats, Layout, bool]:
    """New cameras and poses, and whether they change the gaps enough. Too few mates fit none."""
    if not len(pairs := layout.pairs):
        return cameras, layout, False
    start, transforms = cameras, photos.scaling.transforms(layout.poses)
    for _ in range(_MOST_STEPS):
        budget.spend(_SEAM_COST * len(pairs))
        mates = mates_of(photos, cameras, pairs, transforms)
        if len(mates.gaps) < _FEWEST_MATES:
            return start, layout, False
        system = _System(photos, cameras, mates, transforms)
        of_cameras, of_poses = system.step()
        cameras = photos.clip_to_feasible(cameras + of_cameras)
        transforms[:, 0] += of_poses[:, :2] @ (1, 1j)
        transforms[:, 1] *= np.exp(1j * of_poses[:, 2])
        if system.change(of_cameras) < _CONVERGED * system.scatter:
            break
    overfit = _OVERFIT * _are_free(photos).sum() / system.weights.sum()
    change = np.sqrt(max(0.0, system.change(cameras - start) ** 2 - overfit))
    rescaled = photos.normalise_scale(cameras)
    transforms[:, 0] *= np.exp(rescaled[0, SCALE] - cameras[0, SCALE])
    matters = bool(change >= max(least_change, _LEAST_SHARE_OF_SCATTER * system.scatter))
    return rescaled, replace(layout, poses=photos.scaling.poses(transforms)), matters


class _System:
    """The gaps, as a linear function of the cameras, the poses, and each photo's mean gap."""

    def __init__(self, photos: Photos, cameras: Floats, mates: Mates, transforms: Array) -> None:
        self._photos, self._cameras = photos, cameras
        self._residuals = mates.gaps - np.median(mates.gaps)
        self.scatter = max(_LEAST_SCATTER, 1.48 * float(np.median(np.abs(self._residuals))))
        self.weights = _weights(mates.seam, self._residuals / self.scatter) / self.scatter**2
        by_cameras, by_others = [], []
        for own, sign in zip(mates.samples, (1, -1), strict=True):
            fragment = photos.samples.fragment[own]
            direction = sign * mates.normals.conj()
            photo, transform = photos.photo[fragment], transforms[fragment]
            points = apply_all(transform, photos.tops(cameras, own))
            nudged = (photos.tops(cameras + nudge, own) for nudge in _NUDGE * np.eye(PARAMETERS))
            moves = (apply_all(transform, tops) - points for tops in nudged)
            slopes = [(move * direction).real / _NUDGE for move in moves]
            # Without this, shrinking a photo would seem to close its gaps.
            slopes[SCALE] -= self._residuals / 2
            by_cameras.append(_blocks(slopes, photo, len(cameras)))
            turning = 1j * (mates.points - transform[:, 0])
            slopes = [(move * direction).real for move in (1, 1j, turning)]
            by_gap = _blocks([np.full(len(own), -0.5)], photo, len(cameras))
            by_poses = _blocks(slopes, fragment, len(transforms))
            by_others.append(scipy.sparse.hstack([by_gap, by_poses]))
        self._by_cameras = by_cameras[0] + by_cameras[1]
        self._by_others = (by_others[0] + by_others[1]).tocsr()

    def step(self) -> tuple[Floats, Floats]:
        """Gauss-Newton's, for the cameras and for the poses."""
        free = _are_free(self._photos)
        priors = np.broadcast_to(_PRIOR_DEVIATIONS**-2, free.shape)[free]
        others = self._by_others.shape[1]
        steps = self._least_squares(
            scipy.sparse.hstack([self._by_cameras[:, free.ravel()], self._by_others]).tocsr(),
            -self._residuals,
            np.append(priors, np.full(others, _DAMPING)),
            np.append(-self._cameras[free], np.zeros(others)),
        )
        of_cameras = np.zeros(free.shape)
        of_cameras[free] = steps[:-others]
        return of_cameras, steps[-others + len(free) :].reshape(-1, 3)

    def change(self, of_cameras: Floats) -> float:
        """What this would do to the gaps that poses could not, as a root mean square."""
        gaps = self._by_cameras @ of_cameras.ravel()
        damping = np.full(self._by_others.shape[1], _DAMPING)
        gaps -= self._by_others @ self._least_squares(self._by_others, gaps, damping, 0 * damping)
        return float(np.sqrt(np.average(gaps**2, weights=self.weights)))

    def _least_squares(
        self, slopes: "scipy.sparse.csr_array", wanted: Floats, priors: Floats, expected: Floats
    ) -> Floats:
        weighted = slopes.T @ scipy.sparse.diags_array(self.weights)
        matrix = (weighted @ slopes + scipy.sparse.diags_array(priors)).tocsc()
        factors = scipy.sparse.linalg.splu(matrix, "MMD_AT_PLUS_A", 0)
        return np.asarray(factors.solve(weighted @ wanted + priors * expected))


def _are_free(photos: Photos) -> Array:
    """Which numbers are fitted. One photo sets the scale, and few pieces show only their own."""
    free = np.repeat(photos.counts[:, None] >= _FEWEST_PIECES, PARAMETERS, 1)
    free[:, SCALE] = np.arange(len(free)) != photos.counts.argmax()
    return free


def _weights(seam: Ints, residuals: Floats) -> Floats:
    """Cauchy's, so that a flaw counts for little, and less again if its whole seam fits badly."""
    sizes = np.bincount(seam)
    typical = np.bincount(seam, np.abs(residuals))[seam] / sizes[seam]
    weights = 1 / (1 + (residuals / _OUTLIER) ** 2) / (1 + (typical / _OUTLIER) ** 4)
    return np.asarray(weights * _MATE_WEIGHT)


def _blocks(slopes: list[Floats], block: Ints, count: int) -> "scipy.sparse.csr_array":
    """A matrix of `count` blocks side by side, in which each row has its slopes in one."""
    entries = np.transpose(slopes)[:, None], block, np.arange(len(block) + 1)
    return scipy.sparse.bsr_array(entries, (len(block), len(slopes) * count)).tocsr()


def cameras_from_sizes(photos: Photos, may_slant: bool) -> Floats | None:
    """Cameras that explain significant trends in the pieces' sizes, or None if there are none."""
    cameras, sizes = photos.upright(), np.log(photos.areas) / 2
    places = photos.normalised(photos.centres, np.arange(len(sizes)))
    full = np.flatnonzero(may_slant & (photos.counts >= _ENOUGH_PIECES))
    for photo in full:
        own = photos.photo == photo
        cameras[photo, TILT] = _slope(places[own], sizes[own]) / 1.5  # See `magnifications`.
    cameras = photos.clip_to_feasible(cameras)
    for photo in full:
        outlines = (photos.outline(cameras, int(i)) for i in np.flatnonzero(photos.photo == photo))
        elongations = np.array(list(map(_elongation, outlines)))
        mean, error = elongations.mean(), elongations.std() / np.sqrt(2 * len(elongations))
        stretch = -mean * (abs(mean) > _SIGNIFICANT * error)
        cameras[photo, STRETCH] = stretch.real, stretch.imag
    cameras[:, SCALE] = -_differences(photos, sizes + np.log(photos.magnifications(cameras)))
    return photos.normalise_scale(photos.clip_to_feasible(cameras)) if cameras.any() else None


def _slope(places: Array, sizes: Floats) -> Floats:
    """Along x and y, by least squares. Pieces in one row show none across it."""
    terms, sizes = np.column_stack([places.real, places.imag]), sizes - sizes.mean()
    slope = np.linalg.lstsq(terms, sizes, rcond=0.1)[0]
    explained = terms @ slope
    variance = np.sum((sizes - explained) ** 2) / (len(sizes) - 3)
    return np.asarray(slope * (explained @ explained > _SIGNIFICANT**2 * variance))


def _differences(photos: Photos, sizes: Floats) -> Floats:
    """Between each photo's mean size and that of all."""
    means, spare = photos.means(sizes), len(sizes) - len(photos.names)
    if spare < _ENOUGH_PIECES or len(means) == 1:  # With a photo for each piece, it is worth a try.
        return np.asarray((means - sizes.mean()) * (len(means) > max(spare, 1)))
    variances = np.sum((sizes - means[photos.photo]) ** 2) / spare / photos.counts
    variances *= 1 - photos.counts / len(sizes)
    differences = means - sizes.mean()
    return np.asarray(differences * (differences**2 > _SIGNIFICANT**2 * variances).any())


def _elongation(shape: Shape) -> complex:
    """The stretch that would give a disc the shape's moments of inertia, if it is slight."""
    centre = complex(*shapely.get_coordinates(shape.centroid)[0])
    start, end = edges_of(shape).view(complex).T - centre
    areas = (start.conj() * end).imag
    polar = np.abs(start) ** 2 + (start * end.conj()).real + np.abs(end) ** 2
    return complex(areas @ (start**2 + start * end + end**2) / (areas @ polar) / 2)
