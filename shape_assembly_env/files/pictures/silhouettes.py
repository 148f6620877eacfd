"""Which pixels belong to pieces.

No one threshold will do: a shadow may be darker than its piece, and a piece as pale as the paper.
But a shadow only dims the background's colour, and fades out softly. So we mark what is surely
background and what is surely piece, and let the two meet at the sharpest edge between them.
"""

from dataclasses import dataclass

import cv2
import numpy as np

from ...arrays import Array, Flags, Picture
from .background import Background
from .masks import (
    blurred,
    depths,
    filled,
    grown,
    joined_to,
    labelled,
    lengths,
    opened,
    parts_of,
    shrunk,
    steepness,
)

# In pixels: evens out grain and JPEG's blocks.
_GRAIN = 1.0
# A difference counts from this many times the background's median one,
_SIGNIFICANT = 4.0
# and from these levels, and levels per pixel, however clean the picture.
_LEAST_DIFFERENCE = 5.0
_LEAST_SLOPE = 1.2
# A shadow takes on some colour from its piece: up to this share of how much it dims.
_SHADOW_TINT = 0.12
# Blurring by `_WIDE` pixels flattens a sharp edge by over `_SHARP` times, and a shadow by less.
_WIDE = 2.5
_SHARP = 1.6
# In pixels: how far an edge's blur reaches, and half the widest gap in an edge that is bridged.
_BLUR = 2
# Shadows lie around a piece, so what is this deep in a patch, of its greatest depth, is none.
_CORE = 0.8


@dataclass(frozen=True)
class Silhouettes:
    """`covered` by something, and `plain` where the colour is the background's, covered or not.

    `noise` is the least slope, in levels per pixel, that stands out from the background's grain.
    """

    covered: Flags
    plain: Flags
    noise: float


def silhouettes_of(picture: Picture, background: Background) -> Silhouettes:
    colours = blurred(picture.astype(np.float32), _GRAIN)
    behind, bare = background.at_size(*picture.shape[:2])
    slopes = steepness(colours)
    noise = max(_LEAST_SLOPE, _SIGNIFICANT * _median(slopes, bare))
    sharp = (slopes > 2 * noise) & (slopes > _SHARP * steepness(blurred(colours, _WIDE)))
    differences = lengths(colours - behind)
    tolerance = max(_LEAST_DIFFERENCE, _SIGNIFICANT * _median(differences, bare))
    tints = _tints(colours, behind)
    del colours, behind

    plain = differences < tolerance
    calm = opened((slopes < noise) & (tints < 2 * tolerance), _BLUR)
    around = _open_ground(calm, plain)
    around = joined_to(around | (plain & ~grown(sharp, 1)), around)
    inside = shrunk(filled((tints > tolerance) | sharp) & ~around, _BLUR + 1)
    inside |= _cores(filled(~around) & ~around)
    return Silhouettes(_meeting(picture, around, inside), plain, noise)


def _median(values: Array, where: Flags) -> float:
    return float(np.median(values[where][::7]))


def _tints(colours: Array, behind: Array) -> Array:
    """How far each colour is from any that a shadow on the background could have."""
    brightness = np.einsum("...c,...c", behind, behind)
    lit = (np.einsum("...c,...c", colours, behind) / (brightness + 1)).clip(0, 1)
    allowance = _SHADOW_TINT * (1 - lit) * np.sqrt(brightness / 3)
    return np.asarray(lengths(colours - lit[..., None] * behind) - allowance)


def _open_ground(calm: Flags, plain: Flags) -> Flags:
    """The calm regions that are much like the background, and reach the edge or hold the most."""
    labels = labelled(calm)
    count = labels.max() + 1
    plain_areas = np.bincount(labels[calm & plain], minlength=count)
    kept = np.zeros(count, bool)
    kept[np.concatenate([labels[0], labels[-1], labels[:, 0], labels[:, -1]])] = True
    kept[plain_areas.argmax()] = True
    return np.asarray((kept & (plain_areas > 0))[labels])


def _cores(patches: Flags) -> Flags:
    cores = np.zeros_like(patches)
    for window, patch in parts_of(patches, least_area=(8 * _BLUR) ** 2):
        depth = depths(patch)
        cores[window] |= depth > max(_CORE * depth.max(), 2 * _BLUR)
    return cores


def _meeting(picture: Picture, around: Flags, inside: Flags) -> Flags:
    # OpenCV's watershed spends the outermost pixels on a border of its own.
    markers = np.pad(around + 2 * inside.astype(np.int32), 1, mode="edge")
    padded = np.pad(blurred(picture, 0.7 * _GRAIN), ((1, 1), (1, 1), (0, 0)), mode="edge")
    return np.asarray(cv2.watershed(padded, markers)[1:-1, 1:-1] == 2)
