"""Finding the pieces and their size, by showing the first network copies on several scales."""

from collections.abc import Sequence

import cv2
import numpy as np
from shapely import Polygon, STRtree, area, centroid, convex_hull

from shape_assembly_env.internal.arrays import Array, Picture

from .inference import UNet, features_of, ground_of
from .patches import Patch, patches_of

# The network sees best when a piece is this many pixels across, and well within this factor.
_BEST_SIZE = 46
_SPREAD = 1.8
# The square roots of the copies' areas. The last is for when the others show no sure piece.
_SIDES = (72, 144, 288, 576, 1152)
_MOST_PIXELS = 5_000_000
_MOST_ENLARGED = 2.0
# Between a few large pieces, small scraps are sought in a copy that is this much larger.
_CLOSER = 5
# So many sure patches of one size are pieces, and not the print on a larger piece.
_CROWD = 6
_SURE = 0.88
_LEAST_SIZE = 18
# What fills this share of its hull, and bears several things, is a sheet of paper or a mat.
_MAT_FILL = 0.96
_MAT_BEARS = 2
# Below this chance of a piece, a pixel is bare.
_BARE = 0.3
# In levels. Neighbouring pixels that differ by more show something.
_DETAIL = 16


def patches_at_best_scale(network: UNet, pyramid: Sequence[Picture]) -> tuple[list[Patch], float]:
    """The patches, and the size of a typical one."""
    whole = (pyramid[0].size / 3) ** 0.5
    most = min(_MOST_ENLARGED, _MOST_PIXELS**0.5 / whole)
    seen: list[Patch] = []
    chances: dict[float, Array] = {}
    for scale in sorted({min(most, side / whole) for side in _SIDES}):
        if scale * whole > _SIDES[-2] + 1 and any(patch.certainty > _SURE for patch in seen):
            break
        # Pieces that are large enough for the first copy cover its middle.
        copy, guess = resized(pyramid, scale), np.pad(np.full((24, 24), not chances), 2) * 1.0
        if scale * whole < _SIDES[-3] - 1:
            guess = chances_in(network, copy, guess)[..., 0]
        chances[scale] = chances_in(network, copy, guess)
        seen += patches_of(chances[scale], scale)
        sure = [patch for patch in seen if patch.scale == scale and patch.certainty > _SURE]
        if sum(map(_is_sure, sure)) >= _CROWD or (sure and _are_all(sure, pyramid, scale)):
            break
    if not seen:
        return [], 0
    typical, is_on_mat, pieces = _typical(seen)
    copy = resized(pyramid, scale := min(most, _BEST_SIZE / typical.size))
    # A mat's blank parts look like plain pieces, and must not pass for them.
    earlier = cv2.resize(chances[typical.scale][..., 0] * (not is_on_mat), copy.shape[1::-1])
    built = np.zeros_like(earlier)  # Only a coarse copy tells such a part's inside from ground.
    for piece in pieces:
        rings = [(ring * scale).astype(np.int32) for ring in (piece.ring, *piece.gaps)]
        cv2.fillPoly(built if piece.size > 2 * typical.size else earlier, rings, (1,))
    last = chances_in(network, copy, earlier + built, built)
    patches = patches_of(last, scale)
    if len(patches) > 1 and (closer := _CLOSER * scale) < min(most, _SIDES[-1] / whole):
        large = [Polygon(patch.ring) for patch in patches if patch.size * scale > _LEAST_SIZE]
        finer = patches_of(chances_in(network, resized(pyramid, closer), last[..., 0]), closer)
        scraps = [p for p in finer if _is_sure(p) and all(Polygon(p.ring).disjoint(large))]
        clearer = [Polygon(scrap.ring) for scrap in scraps]
        patches = scraps + [p for p in patches if all(Polygon(p.ring).disjoint(clearer))]
    return patches, typical.size


def _are_all(patches: Sequence[Patch], pyramid: Sequence[Picture], scale: float) -> bool:
    """Whether a finer copy shows nothing but their outlines, as a picture of silhouettes does."""
    finer = min(1, 4 * scale)
    detail = cv2.morphologyEx(resized(pyramid, finer), cv2.MORPH_GRADIENT, np.ones((3, 3)))
    rings = [(patch.ring * finer).astype(np.int32) for patch in patches]
    cv2.polylines(detail, rings, True, (0, 0, 0), round(4 * finer / scale))
    return bool(detail.max() <= _DETAIL)


def _typical(patches: Sequence[Patch]) -> tuple[Patch, bool, list[Patch]]:
    """With whether it is on a mat, and all scales' sure pieces. Each has a vote; print has none."""
    outlines = np.array([Polygon(patch.ring, patch.gaps) for patch in patches])
    sizes, is_sure = np.array([p.size for p in patches]), np.array(list(map(_is_sure, patches)))
    pairs = STRtree(outlines).query(centroid(outlines), "within")
    inner, outer = pairs[:, 2 * sizes[pairs[0]] < sizes[pairs[1]]]
    is_convex = sizes**2 > _MAT_FILL * area(convex_hull(outlines))
    borne = np.bincount(outer, is_sure[inner], len(patches))
    is_mat = borne >= np.where(is_convex, _MAT_BEARS, _CROWD)
    scales, certainty, border = np.array([(p.scale, p.certainty, p.on_border) for p in patches]).T
    strangeness = np.log(sizes * scales / _BEST_SIZE) / np.log(_SPREAD)
    trust = np.maximum(0.3, 1 - 8 * border) * np.where(certainty > _SURE, 1, 0.2)
    weights = certainty**12 * trust * np.exp(-(strangeness**2) / 2) * ~is_mat
    is_resolved = sizes[inner] * scales[outer] > _LEAST_SIZE / 2
    weights[inner[(is_sure & ~is_mat)[outer] & is_resolved]] = 0
    size = np.quantile(sizes, 0.4, weights=weights + 1e-30, method="inverted_cdf")
    index = int(np.abs(sizes - size).argmin())
    beneath = outer[inner == index]
    pieces = [p for i, p in enumerate(patches) if is_sure[i] and not (is_mat[i] or i in beneath)]
    return patches[index], bool((is_mat & is_convex)[beneath].any()), pieces


def _is_sure(patch: Patch) -> bool:
    is_whole = patch.size * patch.scale > _LEAST_SIZE and not patch.on_border
    return is_whole and patch.certainty > _SURE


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


def chances_in(network: UNet, copy: Picture, earlier: Array, built: Array | None = None) -> Array:
    """(H, W, 2): that a piece covers each pixel, and that it does so away from any other.

    `earlier` chances of a piece, of any size, tell the network where to see the ground's colour.
    It may take a `built` part for a cloth and its gaps for pieces, so there clear colours decide.
    """
    bare = cv2.GaussianBlur(cv2.resize(earlier, copy.shape[1::-1]), (0, 0), 1.5) < _BARE
    ground = ground_of(copy, bare)
    chances: Array = 0.5 + 0.5 * np.tanh(network(features_of(copy, ground)) / 2)
    if built is not None and built.any() and bare.any():
        contrast = np.abs(copy - ground).max(axis=2)
        is_stark = contrast > 2 * _DETAIL + np.quantile(contrast[bare], 0.95)
        chances += (built * is_stark * (_SURE - chances[..., 0]).clip(0))[..., None]
        chances[(built > 0) & (contrast < _DETAIL / 2)] = 0
    return chances
