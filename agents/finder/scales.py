"""Multi-scale detection: coarse copies tell the pieces' size, and then one copy suits that size."""

from collections.abc import Sequence

import cv2
import numpy as np
from shapely import Polygon, STRtree, area, centroid, convex_hull

from shape_assembly_env.internal.arrays import Array, Picture

from .inference import OnnxUNet, estimate_background, pixel_features
from .instances import Instance, find_instances

_BEST_SIZE = 46  # The network sees best when a piece is this many pixels across,
_SIZE_TOLERANCE = 1.8  # and well within this factor of that.
_LEAST_SIZE = 18
# The square roots of the copies' areas. The last is used only if the others show no clear piece.
_COPY_SIDES = (72, 144, 288, 576, 1152)
_MOST_PIXELS = 5_000_000
_MOST_ENLARGEMENT = 2.0
_SCRAP_ZOOM = 5  # Small scraps between a few large pieces are sought on so much larger a copy.
_CONFIDENT = 0.88
_ENOUGH_PIECES = 6  # So many clear masks of one size are pieces, not the print on a larger piece.
_MAT_CONVEXITY = 0.96  # A sheet of paper or a mat fills this share of its convex hull,
_FEWEST_ON_MAT = 2  # and has so many clear pieces on it.
_BACKGROUND_THRESHOLD = 0.3  # Below this probability of a piece, a pixel is background.
_LEAST_CONTRAST = 16  # in levels of 255, between neighbouring pixels that show some detail


def detect_instances(network: OnnxUNet, pyramid: Sequence[Picture]) -> tuple[list[Instance], float]:
    """The masks of the pieces, and the size of a typical one."""
    whole = (pyramid[0].size / 3) ** 0.5
    most_scale = min(_MOST_ENLARGEMENT, _MOST_PIXELS**0.5 / whole)
    seen, maps = _scan_scales(network, pyramid, whole, most_scale)
    if not seen:
        return [], 0
    typical, is_on_mat, pieces = _vote_on_size(seen)
    scale = min(most_scale, _BEST_SIZE / typical.size)
    copy = resize(pyramid, scale)
    # A mat's blank parts look like plain pieces, and must not pass for them.
    prior = cv2.resize(maps[typical.scale][..., 0] * (not is_on_mat), copy.shape[1::-1])
    built = np.zeros_like(prior)  # Only a coarse copy tells a built part from the background.
    for piece in pieces:
        rings = [(ring * scale).astype(np.int32) for ring in (piece.ring, *piece.holes)]
        cv2.fillPoly(built if piece.size > 2 * typical.size else prior, rings, (1,))
    last = segment(network, copy, prior + built, built)
    instances = find_instances(last, scale)
    closer = _SCRAP_ZOOM * scale
    if len(instances) > 1 and closer < min(most_scale, _COPY_SIDES[-1] / whole):
        large = [Polygon(each.ring) for each in instances if each.size * scale > _LEAST_SIZE]
        finer = find_instances(segment(network, resize(pyramid, closer), last[..., 0]), closer)
        scraps = [each for each in finer if _is_clear(each) and _is_apart(each, large)]
        outlines = [Polygon(scrap.ring) for scrap in scraps]
        instances = scraps + [each for each in instances if _is_apart(each, outlines)]
    return instances, typical.size


def _scan_scales(
    network: OnnxUNet, pyramid: Sequence[Picture], whole: float, most_scale: float
) -> tuple[list[Instance], dict[float, Array]]:
    """Segment ever larger copies until one shows the pieces. Also returns each scale's maps."""
    seen: list[Instance] = []
    maps: dict[float, Array] = {}
    for scale in sorted({min(most_scale, side / whole) for side in _COPY_SIDES}):
        if scale * whole > _COPY_SIDES[-2] + 1 and any(i.confidence > _CONFIDENT for i in seen):
            break
        copy = resize(pyramid, scale)
        # Pieces that are large enough for the first copy cover its middle.
        prior = np.pad(np.full((24, 24), not maps), 2) * 1.0
        if scale * whole < _COPY_SIDES[-3] - 1:
            prior = segment(network, copy, prior)[..., 0]
        maps[scale] = segment(network, copy, prior)
        seen += find_instances(maps[scale], scale)
        confident = [each for each in seen if each.scale == scale and each.confidence > _CONFIDENT]
        is_enough = sum(map(_is_clear, confident)) >= _ENOUGH_PIECES
        if is_enough or (confident and _explain_all_detail(confident, pyramid, scale)):
            break
    return seen, maps


def _explain_all_detail(found: list[Instance], pyramid: Sequence[Picture], scale: float) -> bool:
    """Whether a finer copy shows nothing but their outlines, as a picture of silhouettes does."""
    finer = min(1, 4 * scale)
    detail = cv2.morphologyEx(resize(pyramid, finer), cv2.MORPH_GRADIENT, np.ones((3, 3)))
    rings = [(each.ring * finer).astype(np.int32) for each in found]
    cv2.polylines(detail, rings, True, (0, 0, 0), round(4 * finer / scale))
    return bool(detail.max() <= _LEAST_CONTRAST)


def _vote_on_size(seen: Sequence[Instance]) -> tuple[Instance, bool, list[Instance]]:
    """A mask of typical size, whether it lies on a mat, and the clear pieces of all scales."""
    outlines = np.array([Polygon(each.ring, each.holes) for each in seen])
    is_clear = np.array(list(map(_is_clear, seen)))
    columns = [(each.size, each.scale, each.confidence, each.on_border) for each in seen]
    sizes, scales, confidences, on_border = np.array(columns).T
    pairs = STRtree(outlines).query(centroid(outlines), "within")
    inner, outer = pairs[:, 2 * sizes[pairs[0]] < sizes[pairs[1]]]
    is_convex = sizes**2 > _MAT_CONVEXITY * area(convex_hull(outlines))
    pieces_on_top = np.bincount(outer, is_clear[inner], len(seen))
    is_mat = pieces_on_top >= np.where(is_convex, _FEWEST_ON_MAT, _ENOUGH_PIECES)
    deviations = np.log(sizes * scales / _BEST_SIZE) / np.log(_SIZE_TOLERANCE)
    trust = np.maximum(0.3, 1 - 8 * on_border) * np.where(confidences > _CONFIDENT, 1, 0.2)
    votes = confidences**12 * trust * np.exp(-(deviations**2) / 2) * ~is_mat
    # A mask within a clear piece is part of its print, and has no vote.
    is_resolved = sizes[inner] * scales[outer] > _LEAST_SIZE / 2
    votes[inner[(is_clear & ~is_mat)[outer] & is_resolved]] = 0
    size = np.quantile(sizes, 0.4, weights=votes + 1e-30, method="inverted_cdf")
    index = int(np.abs(sizes - size).argmin())
    beneath = outer[inner == index]
    pieces = [seen[i] for i in np.flatnonzero(is_clear & ~is_mat).tolist() if i not in beneath]
    return seen[index], bool((is_mat & is_convex)[beneath].any()), pieces


def _is_clear(instance: Instance) -> bool:
    is_whole = instance.size * instance.scale > _LEAST_SIZE and not instance.on_border
    return is_whole and instance.confidence > _CONFIDENT


def _is_apart(instance: Instance, outlines: list[Polygon]) -> bool:
    return all(Polygon(instance.ring).disjoint(outlines))


def build_pyramid(picture: Picture) -> list[Picture]:
    """The picture, and copies that are each half as large as the one before."""
    pyramid = [picture]
    while min(pyramid[-1].shape[:2]) > 1 and pyramid[-1].size > 3 * (2 * _COPY_SIDES[0]) ** 2:
        pyramid.append(np.asarray(cv2.resize(pyramid[-1], None, fx=0.5, fy=0.5), np.uint8))
    return pyramid


def resize(pyramid: Sequence[Picture], scale: float) -> Picture:
    """By just this scale about the upper left corner, so the last row or column may be lost."""
    level = int(np.clip(-np.log2(scale), 0, len(pyramid) - 1))
    picture = pyramid[level]
    if (scale := max(scale * 2**level, 1 / min(picture.shape[:2]))) == 1:
        return picture
    way = cv2.INTER_LINEAR if scale < 1 else cv2.INTER_CUBIC
    return np.asarray(cv2.resize(picture, None, fx=scale, fy=scale, interpolation=way), np.uint8)


def segment(network: OnnxUNet, copy: Picture, prior: Array, built: Array | None = None) -> Array:
    """(H, W, 2) probabilities: that a piece covers each pixel, and that no other piece is near.

    `prior` is an earlier map of the first, of any size. It tells where to read the background.
    The network may take a `built` part for cloth and its holes for pieces, so there colour decides.
    """
    prior = cv2.GaussianBlur(cv2.resize(prior, copy.shape[1::-1]), (0, 0), 1.5)
    is_background = prior < _BACKGROUND_THRESHOLD
    background = estimate_background(copy, is_background)
    probabilities: Array = 0.5 + 0.5 * np.tanh(network(pixel_features(copy, background)) / 2)
    if built is not None and built.any() and is_background.any():
        contrast = np.abs(copy - background).max(axis=2)
        is_stark = contrast > 2 * _LEAST_CONTRAST + np.quantile(contrast[is_background], 0.95)
        shortfalls = (_CONFIDENT - probabilities[..., 0]).clip(0)
        probabilities += (built * is_stark * shortfalls)[..., None]
        probabilities[(built > 0) & (contrast < _LEAST_CONTRAST / 2)] = 0
    return probabilities
