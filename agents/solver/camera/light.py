"""Evening out the light, so that the print runs on across a layout's seams.

Sheen lifts a piece's black, and shade or exposure moves its white. Both are fitted for each piece
and channel. They change slowly across a photo, so a piece with no sure seam follows those near it.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import scipy

from shape_assembly_env import Face, Puzzle
from shape_assembly_env.internal.arrays import Array, Floats

from ..layout import Layout
from ..transforms import apply_all, invert_all
from .photos import Mates, Photos, mates_of

# Colours are in levels of 255.
_INSET = 0.03  # The print is read this far inside an outline, clear of its worn edge.
_MATE_WEIGHT = 0.2  # Neighbouring colours err alike, so each is only this share of a measurement.
_SCATTERS = (40, 20, 10, 6, 6)  # What is allowed between two mates, in each round of the fit.
_NEIGHBOURS = 4  # A piece is lit much like so many nearest ones in its photo.
_NEIGHBOUR_DEVIATION = 25.0  # How far its light usually is from theirs,
_PRIOR_DEVIATION = 60.0  # and from that of all pieces.
_DARKEST_SHARE = 0.02  # This share of a piece's print may turn black,
_CRUSHED_SHARE = 0.03  # and more than that in only this share of the pieces.


def relight(puzzle: Puzzle, photos: Photos, cameras: Floats, layout: Layout) -> Puzzle:
    """`puzzle` is as the cameras correct it, and `layout` is of that puzzle."""
    faces, transforms = puzzle.faces or (), photos.scaling.transforms(layout.poses)
    mates = mates_of(photos, cameras, layout.pairs, transforms)
    colours = _colours(faces, photos, mates, transforms).transpose(2, 0, 1)
    pieces, prior = photos.samples.fragment[mates.samples], _prior(photos)
    weights = _MATE_WEIGHT * layout.confidences[mates.seam]
    shifts = np.array([_shifts(pieces, channel, weights, prior) for channel in colours])
    # Seams show only differences. Black is set so that few pieces lose their darkest print.
    darkest = [np.quantile(face.image[::4, ::4], _DARKEST_SHARE) for face in faces]
    shifts[:, 0] -= np.quantile(shifts[:, 0].mean(0) - darkest, 1 - _CRUSHED_SHARE)
    relit = [_map_levels(face, *own) for face, own in zip(faces, shifts.T, strict=True)]
    return replace(puzzle, faces=relit)


def _colours(faces: Sequence[Face], photos: Photos, mates: Mates, transforms: Array) -> Floats:
    """(2, mates, 3) a little inside either piece."""
    pieces = photos.samples.fragment[mates.samples].ravel()
    depths = np.array([np.full_like(mates.gaps, _INSET), -mates.gaps - _INSET])
    inside = np.ravel(mates.points + depths * mates.normals)
    points = apply_all(invert_all(transforms)[pieces], inside)
    points = points * photos.scaling.unit + photos.centres[pieces]
    by_piece = np.split(pieces.argsort(), np.bincount(pieces).cumsum()[:-1])
    colours = np.empty((len(pieces), 3))
    for face, own in zip(faces, by_piece, strict=False):
        colours[own] = face.colours_at(np.column_stack([points[own].real, points[own].imag]))
    return colours.reshape(2, -1, 3)


def _prior(photos: Photos) -> "scipy.sparse.csr_array":
    """The precision of the shifts: all blacks, and then all whites."""
    count, apart = len(photos.photo), 4 * np.abs(photos.centres).max()
    places = np.column_stack([photos.centres.real, photos.centres.imag, apart * photos.photo])
    tree = scipy.spatial.KDTree(places)
    near = np.asarray(tree.query(places, 1 + _NEIGHBOURS, distance_upper_bound=apart)[1])
    own, place = np.nonzero(near[:, 1:] < count)
    one = scipy.sparse.eye_array(count, format="csr")
    steps = (one[own] - one[near[own, 1 + place]]) / _NEIGHBOUR_DEVIATION
    precision = steps.T @ steps + one / _PRIOR_DEVIATION**2
    return scipy.sparse.block_diag([precision, precision], "csr")


def _shifts(
    pieces: Array, levels: Floats, weights: Floats, prior: "scipy.sparse.csr_array"
) -> Floats:
    """(2, pieces) by how much black and white are too light, by reweighted least squares."""
    one = scipy.sparse.eye_array(prior.shape[0] // 2, format="csr")
    sides = one[pieces[0]] - one[pieces[1]]
    whiteness = levels.mean(0)[:, None] / 255
    slopes = scipy.sparse.hstack([sides * (1 - whiteness), sides * whiteness]).tocsr()
    steps, shifts = levels[0] - levels[1], np.zeros(prior.shape[0])
    for scatter in _SCATTERS:
        weighted = slopes.T * (weights / (scatter**2 + (steps - slopes @ shifts) ** 2))
        # Seams and photos link different pieces, so a direct solve would fill the whole matrix.
        shifts = scipy.sparse.linalg.cg(weighted @ slopes + prior, weighted @ steps, shifts)[0]
    return shifts.reshape(2, -1)


def _map_levels(face: Face, black: Floats, white: Floats) -> Face:
    levels = np.arange(256)[:, None]
    table = (levels - black - (white - black) * levels / 255).round().clip(0, 255).astype(np.uint8)
    return Face(table[face.image, np.arange(3)], face.transform)
