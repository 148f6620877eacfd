"""Evening out the light, so that the print runs on across a draft's seams.

Sheen lifts a piece's black, and shade or exposure moves its white. Both are fitted for each piece
and channel. They change slowly across a photo, so a piece with no sure seam follows those near it.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import scipy

from shape_assembly_env import Face, Puzzle
from shape_assembly_env.arrays import Array, Floats

from ..seams.motions import moved_all, undone_all
from . import tuning
from .mates import Mates, Samples
from .photos import Photos


def evenly_lit(
    puzzle: Puzzle, samples: Samples, mates: Mates, motions: Array, chances: Floats
) -> Puzzle:
    """`puzzle` is as the cameras correct it. `chances` are those of the mates' seams."""
    faces = puzzle.faces or ()
    colours = _colours(faces, samples, mates, motions)
    pieces, prior = samples.fragment[mates.samples], _prior(samples.photos)
    worths = tuning.COLOUR_WORTH * chances[mates.seam]
    shifts = np.array([_shifts(pieces, each, worths, prior) for each in colours.transpose(2, 0, 1)])
    # Seams show only differences. Black is set so that few pieces lose their darkest print.
    darkest = [np.quantile(face.image[::4, ::4], tuning.DARKEST_SHARE) for face in faces]
    shifts[:, 0] -= np.quantile(shifts[:, 0].mean(0) - darkest, 1 - tuning.CRUSHED_SHARE)
    pairs = zip(faces, shifts.T, strict=True)
    return replace(puzzle, faces=[Face(_shifted(f.image, *own), f.transform) for f, own in pairs])


def _colours(faces: Sequence[Face], samples: Samples, mates: Mates, motions: Array) -> Floats:
    """(2, mates, 3) a little inside either piece."""
    pieces, colours = samples.fragment[mates.samples], np.empty((*mates.samples.shape, 3))
    depths = np.array([np.full_like(mates.gaps, tuning.INSIDE), -mates.gaps - tuning.INSIDE])
    laid = np.ravel(mates.places + depths * mates.normals)
    places = moved_all(undone_all(motions)[pieces.ravel()], laid)
    places = places.reshape(pieces.shape) * samples.unit + samples.photos.centres[pieces]
    for piece, face in enumerate(faces):
        own = places[pieces == piece]
        colours[pieces == piece] = face.colours_at(np.column_stack([own.real, own.imag]))
    return colours


def _prior(photos: Photos) -> "scipy.sparse.csr_array":
    """The precision of the shifts: all blacks, and then all whites."""
    count, apart = len(photos.photo), 4 * np.abs(photos.centres).max()
    places = np.column_stack([photos.centres.real, photos.centres.imag, apart * photos.photo])
    tree = scipy.spatial.KDTree(places)
    near = np.asarray(tree.query(places, 1 + tuning.LIT_ALIKE, distance_upper_bound=apart)[1])
    own, place = np.nonzero(near[:, 1:] < count)
    one = scipy.sparse.eye_array(count, format="csr")
    steps = (one[own] - one[near[own, 1 + place]]) / tuning.LIGHT_STEP
    precision = steps.T @ steps + one / tuning.USUAL_LIGHT**2
    return scipy.sparse.block_diag([precision, precision], "csr")


def _shifts(
    pieces: Array, levels: Floats, worths: Floats, prior: "scipy.sparse.csr_array"
) -> Floats:
    """(2, pieces) by how much black and white are too light, by reweighted least squares."""
    one = scipy.sparse.eye_array(prior.shape[0] // 2, format="csr")
    sides, whiteness = one[pieces[0]] - one[pieces[1]], levels.mean(0)[:, None] / 255
    slopes = scipy.sparse.hstack([sides * (1 - whiteness), sides * whiteness]).tocsr()
    steps, shifts = levels[0] - levels[1], np.zeros(prior.shape[0])
    for scatter in tuning.LIGHT_SCATTERS:
        weighted = slopes.T * (worths / (scatter**2 + (steps - slopes @ shifts) ** 2))
        shifts = scipy.sparse.linalg.spsolve((weighted @ slopes + prior).tocsc(), weighted @ steps)
    return shifts.reshape(2, -1)


def _shifted(image: Array, black: Floats, white: Floats) -> Array:
    levels = np.arange(256)[:, None]
    table = (levels - black - (white - black) * levels / 255).round().clip(0, 255).astype(np.uint8)
    return np.asarray(table[image, np.arange(3)])
