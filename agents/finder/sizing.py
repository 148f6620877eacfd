"""Finding the pieces and their size, by showing the first network copies on several scales."""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np
import shapely

from shape_assembly_env.arrays import Array, Flags, Floats, Picture

from .ground import bare_in, with_light_parts, without_shadows
from .inference import UNet, overview_features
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
# Another size is tried too, if it has this share of the best one's evidence.
_RIVAL = 0.03
# One sure piece counts for this much of a built part at least, whatever scales show them.
_AS_MANY = 0.5
# What fills this share of its hull, and bears several things, is a sheet of paper or a mat.
_MAT_FILL = 0.96
_MAT_BEARS = 2
# If a patch of this size is less certain than this, the copy is turned and looked at again, as far
# as so many pixels allow. The network errs in other places each time.
_LEAST_SIZE, _BEYOND_DOUBT = 20, 0.94
_MOST_TURNED_PIXELS = 700_000
# Shadows are told from pieces in a copy that is so many times finer.
_FINER = 3


class _Candidate(NamedTuple):
    """A `size` of pieces that a `scale` shows. `counts` are what its patches count for, up to 1."""

    evidence: float
    scale: float
    size: float
    counts: Floats


def patches_at_best_scale(network: UNet, picture: Picture) -> tuple[list[Patch], float]:
    """The patches, and the size of a typical one."""
    whole = (picture.shape[0] * picture.shape[1]) ** 0.5
    most = min(_MOST_ENLARGED, _MOST_PIXELS**0.5 / whole)
    seen: dict[float, list[Patch]] = {}
    chances = {}
    for scale in sorted({min(most, side / whole) for side in _SIDES}):
        is_last = scale * whole > _SIDES[-2] + 1
        if is_last and any(patch.certainty > _SURE for each in seen.values() for patch in each):
            break
        copy = resized(picture, scale)
        # Pieces that are large enough for the first copy cover its middle.
        middle = None if seen else np.pad(np.ones((24, 24, 1)), ((2,), (2,), (0,)))
        chances[scale] = chances_in(network, copy, middle)
        if scale * whole < _SIDES[-2] - 1:
            chances[scale] = chances_in(network, copy, chances[scale])
        seen[scale] = patches_of(chances[scale], scale)
        if sum(_is_sure(patch, scale) for patch in seen[scale]) >= _CROWD:
            break
    looks = []
    for _, first, size, _ in _candidates(seen):
        scale = np.clip(_USUAL_PIXELS**0.5 / whole, _FAIR_SIZE / size, _BEST_SIZE / size)
        scale = min(most, float(scale))
        patches = _patches_in(network, picture, scale, chances[first])
        looks.append((sum(_evidence(patch, scale) for patch in patches), patches, size))
    return max(looks, key=lambda look: look[0], default=(0, [], 0))[1:]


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
    # If smaller things lie beside the large ones and are no fewer, the large ones are built parts.
    large = [patch for patch in seen[best.scale] if patch.size > best.size / 2]
    for other in (each for each in others if each.size < best.size):
        small = seen[other.scale]
        is_beside = sum(_bears(patch, small) for patch in large) == 0
        if other.counts @ is_beside > _AS_MANY * best.counts.sum():
            return [other]
    return [best, *(each for each in others if each.evidence > _RIVAL * best.evidence)][:2]


def _evidence(patch: Patch, scale: float) -> float:
    """Larger things count for more, or the print on a piece would outweigh the piece."""
    strangeness = np.log(patch.size * scale / _BEST_SIZE) / np.log(_SPREAD)
    whole = max(0.01, 1 - 8 * patch.on_border)
    return float(patch.size**1.5 * patch.certainty**16 * whole * np.exp(-(strangeness**2) / 2))


def _is_sure(patch: Patch, scale: float) -> bool:
    return patch.certainty > _SURE and patch.size * scale > _BEST_SIZE / 2 and not patch.on_border


def _is_mat(patch: Patch, others: Sequence[Patch]) -> bool:
    smaller = [other for other in others if other.size < patch.size / 2]
    if len(smaller) < _MAT_BEARS:
        return False
    hull = cv2.contourArea(cv2.convexHull(patch.ring.astype(np.float32)))
    return bool(patch.size**2 > _MAT_FILL * hull and _bears(patch, smaller).sum() >= _MAT_BEARS)


def _bears(patch: Patch, others: Sequence[Patch]) -> Flags:
    centres = [other.ring.mean(axis=0) for other in others]
    return np.asarray(shapely.contains_xy(shapely.Polygon(patch.ring, patch.gaps), centres))


def resized(picture: Picture, scale: float) -> Picture:
    """By just this scale about the upper left corner, so the last row or column may be lost."""
    while scale <= 0.5 and min(picture.shape[:2]) > 1:  # Halving is OpenCV's fast path.
        picture, scale = _scaled(picture, 0.5), 2 * scale
    return picture if scale == 1 else _scaled(picture, max(scale, 1 / min(picture.shape[:2])))


def _scaled(picture: Picture, scale: float) -> Picture:
    way = cv2.INTER_LINEAR if scale < 1 else cv2.INTER_CUBIC
    return np.asarray(cv2.resize(picture, None, fx=scale, fy=scale, interpolation=way), np.uint8)


def chances_in(network: UNet, copy: Picture, earlier: Array | None = None, turns: int = 0) -> Array:
    """(H, W, 2): that a piece covers each pixel, and that it does so away from any other.

    `earlier` chances, of any size, tell the network where to see the ground's colour.
    """
    bare = None if earlier is None else bare_in(copy, earlier).astype(np.float32)
    features = np.ascontiguousarray(np.rot90(overview_features(copy, bare), turns))
    return np.ascontiguousarray(np.rot90(0.5 + 0.5 * np.tanh(network(features) / 2), -turns))


def _patches_in(network: UNet, picture: Picture, scale: float, earlier: Array) -> list[Patch]:
    """By a careful look at the copy of this scale."""
    copy = resized(picture, scale)
    chances = chances_in(network, copy, earlier)
    patches = patches_of(with_light_parts(copy, chances), scale)
    looks = min(4, _MOST_TURNED_PIXELS // chances[..., 0].size)
    large = (patch for patch in patches if patch.size * scale > _LEAST_SIZE)
    if not looks or all(patch.certainty > _BEYOND_DOUBT for patch in large):
        return patches
    for turns in range(1, looks):
        chances += (chances_in(network, copy, chances, turns) - chances) / (turns + 1)
    chances = without_shadows(chances, copy, lambda: resized(picture, min(1, _FINER * scale)))
    return patches_of(with_light_parts(copy, chances), scale)
