"""What the bare ground tells. The network is told where it is, to learn its colour there."""

from collections.abc import Callable

import cv2
import numpy as np

from shape_assembly_env.arrays import Array, Flags, Picture

# Below this chance of a piece, a pixel is bare. From the second, it is never a shadow.
_BARE = 0.3
_CERTAIN = 0.985
# The ground is plain, as a scanner's lid is, if half of it is within these levels of one colour.
_PLAIN = 4
# In pixels. On plain ground, a smaller patch of another colour is a piece's part, or a shadow,
# whose hue is the ground's to within so many levels.
_LEAST_STAIN = 2500
_SHADOWS_TINT = 16.0
# In levels: ground from which shadows show, and a difference of Gaussians that marks an edge.
_LIGHT = 128
_SHARP = 1.3


def bare_in(copy: Picture, chances: Array) -> Flags:
    """From an earlier look's chances, of any size."""
    covered = cv2.GaussianBlur(cv2.resize(chances[..., 0], copy.shape[1::-1]), (0, 0), 1.5)
    bare = np.asarray(covered < _BARE)
    if (colour := _plain_colour(copy, bare)) is None:
        return bare
    plain = cv2.inRange(copy, colour - _PLAIN, colour + _PLAIN) > 0
    labels, areas = _parts((bare & ~plain).view(np.uint8))
    bare &= (areas >= _LEAST_STAIN)[labels] | _may_be_shadow(copy, colour)
    return np.asarray(plain | bare)


def with_light_parts(copy: Picture, chances: Array) -> Array:
    """On plain ground, what is lighter is no shadow. Beside a piece, it is a part of that piece."""
    covered = chances[..., 0] > 0.5
    if (colour := _plain_colour(copy, ~covered)) is None:
        return chances
    light = cv2.inRange(copy, np.zeros(3), colour + 2 * _PLAIN) == 0
    # A mask's own edge is blurred, and the gap between two pieces may be.
    missed = cv2.morphologyEx((light & ~covered).view(np.uint8), cv2.MORPH_OPEN, np.ones((2, 2)))
    labels, areas = _parts(missed)
    is_part = np.zeros(len(areas), bool)
    is_part[labels[cv2.dilate(covered.view(np.uint8), np.ones((3, 3))) > 0]] = True
    is_part &= areas < _LEAST_STAIN / 4
    is_part[0] = False
    result = chances.copy()
    result[is_part[labels], 0] = 0.9
    return result


def without_shadows(chances: Array, copy: Picture, finer: Callable[[], Picture]) -> Array:
    """On light, plain ground, what fades into it with no sharp edge is a shadow.

    That shows only in a `finer` copy.
    """
    covered = chances[..., 0] > _BARE
    if (colour := _plain_colour(copy, ~covered)) is None or colour.mean() < _LIGHT:
        return chances
    picture = finer()
    grey = cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY).astype(np.float32)
    sharpness = cv2.absdiff(*(cv2.GaussianBlur(grey, (0, 0), sigma) for sigma in (0.6, 1.6)))
    is_soft = (cv2.dilate(sharpness, np.ones((3, 3))) < _SHARP) & _may_be_shadow(picture, colour)
    # Where a piece has its shadow's shade, its edge is lost. The ground must not seep in there.
    is_soft &= cv2.resize(chances[..., 0], grey.shape[::-1]) < _CERTAIN
    labels, areas = _parts(is_soft.view(np.uint8))
    is_bare = cv2.resize(covered.view(np.uint8), grey.shape[::-1]) == 0
    is_ground = 2 * np.bincount(labels.ravel(), is_bare.ravel()) > areas
    is_ground[0] = False
    ground = is_ground.astype(np.float32)[labels]
    share = cv2.resize(ground, copy.shape[1::-1], interpolation=cv2.INTER_AREA)
    return np.asarray(chances * (1 - share[..., None]))


def _parts(mask: Array) -> tuple[Array, Array]:
    """Each pixel's connected part, from 1, and the parts' areas."""
    _, labels, stats, _ = cv2.connectedComponentsWithStats(mask, connectivity=4)
    return labels, stats[:, cv2.CC_STAT_AREA]


def _may_be_shadow(copy: Picture, colour: Array) -> Flags:
    way = (colour + 1) / np.linalg.norm(colour + 1)
    tints = cv2.transform(copy.astype(np.float32), np.eye(3) - np.outer(way, way))
    has_its_hue = cv2.inRange(tints, np.full(3, -_SHADOWS_TINT), np.full(3, _SHADOWS_TINT))
    return np.logical_and(has_its_hue, cv2.inRange(copy, np.zeros(3), colour + _PLAIN))


def _plain_colour(copy: Picture, bare: Flags) -> Array | None:
    every = np.s_[:: 1 + len(copy) // 100, :: 1 + copy.shape[1] // 100]
    return plain_colour_of(copy[every][bare[every]])


def plain_colour_of(colours: Array) -> Array | None:
    """The colour of (N, 3) samples of the ground, if it is plain."""
    if not len(colours):
        return None
    colour = np.median(colours, axis=0)
    return colour if np.mean(np.abs(colours - colour).max(axis=1) <= _PLAIN) > 0.5 else None
