"""Finding the pieces and their size, by showing the first network copies on several scales."""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np
import shapely

from shape_assembly_env.arrays import Array, Flags, Floats, Picture

from .inference import UNet, features_of, ground_of
from .patches import Patch, patches_of

# The network sees best when a piece is this many pixels across, and well within this factor.
_BEST_SIZE = 46
_SPREAD = 1.8
# The square roots of the copies' areas. The last is for when the others show no sure piece.
_SIDES = (72, 144, 288, 576, 1152)
# To keep a copy within the first number of pixels, pieces may be as small as this.
_USUAL_PIXELS, _MOST_PIXELS = 1_200_000, 5_000_000
_FAIR_SIZE = 32
_MOST_ENLARGED = 2.0
# So many sure patches of one size are pieces, and not the print on a larger piece.
_CROWD = 6
_SURE = 0.88
_LEAST_SIZE = 18
# Another size is tried too, if it has this share of the best one's evidence.
_RIVAL = 0.03
# Large patches are built parts if small ones beside them count for this share of theirs.
_AS_MANY = 0.5
# What fills this share of its hull, and bears several things, is a sheet of paper or a mat.
_MAT_FILL = 0.96
_MAT_BEARS = 2
# If a patch is less certain than this, the copy is turned and looked at again, as far as so many
# pixels allow. The network errs in other places each time.
_BEYOND_DOUBT = 0.94
_MOST_TURNED_PIXELS = 700_000
# Below this chance of a piece, a pixel is bare.
_BARE = 0.3
# In levels. Neighbouring pixels that differ by more show something.
_DETAIL = 16


class _Candidate(NamedTuple):
    """A `size` of pieces that a `scale` shows. `counts` are what its patches count for, up to 1."""

    evidence: float
    scale: float
    size: float
    counts: Floats


def patches_at_best_scale(network: UNet, pyramid: Sequence[Picture]) -> tuple[list[Patch], float]:
    """The patches, and the size of a typical one."""
    whole = (pyramid[0].size / 3) ** 0.5
    most = min(_MOST_ENLARGED, _MOST_PIXELS**0.5 / whole)
    seen: dict[float, list[Patch]] = {}
    chances = {}
    for scale in sorted({min(most, side / whole) for side in _SIDES}):
        is_last = scale * whole > _SIDES[-2] + 1
        if is_last and any(patch.certainty > _SURE for each in seen.values() for patch in each):
            break
        copy = resized(pyramid, scale)
        # Pieces that are large enough for the first copy cover its middle.
        chances[scale] = chances_in(network, copy, np.pad(np.full((24, 24), not seen), 2) * 1.0)
        if scale * whole < _SIDES[-2] - 1:
            chances[scale] = chances_in(network, copy, chances[scale][..., 0])
        seen[scale] = patches_of(chances[scale], scale)
        sure = [patch for patch in seen[scale] if _is_sure(patch, scale)]
        if len(sure) >= _CROWD or (sure and _are_all(sure, pyramid, scale)):
            break
    looks = []
    for _, first, size, _ in _candidates(seen):
        scale = np.clip(_USUAL_PIXELS**0.5 / whole, _FAIR_SIZE / size, _BEST_SIZE / size)
        scale = min(most, float(scale))
        patches = _patches_in(network, resized(pyramid, scale), scale, chances[first][..., 0])
        looks.append((sum(_evidence(patch, scale) for patch in patches), patches, size))
    return max(looks, key=lambda look: look[0], default=(0, [], 0))[1:]


def _are_all(patches: Sequence[Patch], pyramid: Sequence[Picture], scale: float) -> bool:
    """Whether a finer copy shows nothing but their outlines, as a picture of silhouettes does."""
    finer = min(1, 4 * scale)
    detail = cv2.morphologyEx(resized(pyramid, finer), cv2.MORPH_GRADIENT, np.ones((3, 3)))
    rings = [(patch.ring * finer).astype(np.int32) for patch in patches]
    cv2.polylines(detail, rings, True, (0, 0, 0), round(4 * finer / scale))
    return bool(detail.max() <= _DETAIL)


def _candidates(seen: dict[float, list[Patch]]) -> list[_Candidate]:
    """The likeliest size of the pieces, and any close rival."""
    sure = [patch for scale in seen for patch in seen[scale] if _is_sure(patch, scale)]
    options = []
    for scale, patches in seen.items():
        weights = [0 if _is_mat(patch, sure) else _evidence(patch, scale) for patch in patches]
        if any(weights):
            sizes = np.array([patch.size for patch in patches])
            # Where sizes differ, each piece counts the same.
            counts = weights / sizes**1.5
            size = np.quantile(sizes, 0.5, weights=counts, method="inverted_cdf")
            options.append(_Candidate(sum(weights), scale, float(size), counts))
    if not options:
        return []
    best, *others = sorted(options, reverse=True)
    others = [each for each in others if abs(np.log2(each.size / best.size)) > 1]
    largest = max(seen[best.scale], key=lambda patch: _evidence(patch, best.scale))
    for other in (each for each in others if each.size < best.size):
        is_beside = ~_bears(largest, seen[other.scale])
        is_small = np.array([patch.size < best.size / 2 for patch in seen[other.scale]])
        if other.counts @ (is_beside & is_small) > _AS_MANY * best.counts.sum():
            return [other]
    return [best, *(each for each in others if each.evidence > _RIVAL * best.evidence)][:2]


def _evidence(patch: Patch, scale: float) -> float:
    """Larger things count for more, or the print on a piece would outweigh the piece."""
    strangeness = np.log(patch.size * scale / _BEST_SIZE) / np.log(_SPREAD)
    whole = max(0.01, 1 - 8 * patch.on_border)
    return float(patch.size**1.5 * patch.certainty**16 * whole * np.exp(-(strangeness**2) / 2))


def _is_whole(patch: Patch, scale: float) -> bool:
    return patch.size * scale > _LEAST_SIZE and not patch.on_border


def _is_sure(patch: Patch, scale: float) -> bool:
    return patch.certainty > _SURE and _is_whole(patch, scale)


def _is_mat(patch: Patch, others: Sequence[Patch]) -> bool:
    smaller = [other for other in others if other.size < patch.size / 2]
    if len(smaller) < _MAT_BEARS:
        return False
    hull = cv2.contourArea(cv2.convexHull(patch.ring.astype(np.float32)))
    return bool(patch.size**2 > _MAT_FILL * hull and _bears(patch, smaller).sum() >= _MAT_BEARS)


def _bears(patch: Patch, others: Sequence[Patch]) -> Flags:
    centres = [other.ring.mean(axis=0) for other in others]
    return np.asarray(shapely.contains_xy(shapely.Polygon(patch.ring, patch.gaps), centres))


def pyramid_of(picture: Picture) -> list[Picture]:
    """Each is half as large as the one before."""
    pyramid = [picture]
    while min(pyramid[-1].shape[:2]) > 1 and pyramid[-1].size > 3 * (2 * _SIDES[0]) ** 2:
        pyramid.append(np.asarray(cv2.resize(pyramid[-1], None, fx=0.5, fy=0.5), np.uint8))
    return pyramid


def resized(pyramid: Sequence[Picture], scale: float) -> Picture:
    """By just this scale about the upper left corner, so the last row or column may be lost."""
    level = int(np.clip(-np.log2(scale), 0, len(pyramid) - 1))
    picture = pyramid[level]
    if (scale := max(scale * 2**level, 1 / min(picture.shape[:2]))) == 1:
        return picture
    way = cv2.INTER_LINEAR if scale < 1 else cv2.INTER_CUBIC
    return np.asarray(cv2.resize(picture, None, fx=scale, fy=scale, interpolation=way), np.uint8)


def chances_in(network: UNet, copy: Picture, earlier: Array, turns: int = 0) -> Array:
    """(H, W, 2): that a piece covers each pixel, and that it does so away from any other.

    `earlier` chances of a piece, of any size, tell the network where to see the ground's colour.
    """
    covered = cv2.GaussianBlur(cv2.resize(earlier, copy.shape[1::-1]), (0, 0), 1.5)
    copy, bare = (np.ascontiguousarray(np.rot90(each, turns)) for each in (copy, covered < _BARE))
    logits = network(features_of(copy, ground_of(copy, bare)))
    return np.ascontiguousarray(np.rot90(0.5 + 0.5 * np.tanh(logits / 2), -turns))


def _patches_in(network: UNet, copy: Picture, scale: float, earlier: Array) -> list[Patch]:
    """By a careful look at the copy of this scale."""
    chances = chances_in(network, copy, earlier)
    patches = patches_of(chances, scale)
    looks = min(4, _MOST_TURNED_PIXELS // chances[..., 0].size)
    if looks < 2 or all(p.certainty > _BEYOND_DOUBT for p in patches if _is_whole(p, scale)):
        return patches
    for turns in range(1, looks):
        chances += (chances_in(network, copy, chances[..., 0], turns) - chances) / (turns + 1)
    return patches_of(chances, scale)
