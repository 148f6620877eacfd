"""The picture that an assembly makes, at its pieces' own resolution, with nothing drawn on it."""

import warnings
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import groupby, product
from typing import NamedTuple

import cv2
import numpy as np
import shapely
from PIL import Image
from shapely.affinity import affine_transform

from ..face import Face
from ..geometry import Shape
from ..internal.arrays import Array, Floats, Picture
from ..puzzle import Assembly
from ..scans.decoding import pages_of
from ..scans.scan import Scan, Sheet, stamp_of
from ..scans.sorting import KNOBBLY, winding
from ..scans.transparency import flattened
from .layout import typical_size
from .painting import area_mask, as_png, box_around
from .panels import background_of, with_faces

# Pillow, and so many a program, refuses to open a picture that is much larger.
_MOST_PIXELS = 170_000_000
# Cracks of up to twice this share of a fragment's size are closed with the nearest colour.
_WIDEST_CRACK = 0.03
# So is a hole that is nowhere more than this many times as wide.
_SPECK = 2
# Or this many in a jigsaw, where a knob was traced badly: a missing piece leaves a wider one.
_KNOB = 6
# The rim of a scanned piece is partly background: these pixels of blur, and this share of its size
# by which an outline may stray.
_BLURRED_RIM, _STRAY = 2, 0.005
# Of 255, in each channel.
_LIKE_BACKGROUND = 40
# An assembly whose hull fills this share of its box is a rectangle.
_RECTANGULAR = 0.97
# Cracks are closed in squares of this many pixels a side, which bounds the memory.
_BLOCK = 1024
# Values of alpha while painting: a pixel that is opaque, and one that still needs a colour.
_OPAQUE, _RIM = 255, 1
# OpenCV counts from the first pixel's centre, and we from its corner.
_FROM_CENTRES = np.array([[1, 0, 0.5], [0, 1, 0.5], [0, 0, 1]])
# Registration stops after so many steps, or once a step adds less than this to the correlation.
_REGISTRATION = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 30, 1e-4)
# In squared levels. It holds the gain at 1 where a face is too flat to show another.
_RIDGE = 0.1


class Original(NamedTuple):
    """A fragment's finest pixels. `transform` is a 3 x 3 homography from its (x, y, 1) to them.

    `background` is the colour of what it lay on, if it was scanned.
    """

    fragment: int
    image: Picture
    transform: Floats
    background: Floats | None = None


def finished_png(assembly: Assembly, scan: Scan | None = None) -> bytes:
    """The finished picture, with no numbers or lines. Where no fragment lies, it is transparent.

    Given the scan that the puzzle was read from, it reads the scan's files again, and paints their
    own pixels at the finest sheet's resolution. Otherwise it paints the faces, which may be
    coarser. Tiles keep their exact pixels.
    """
    puzzle = with_faces(assembly.puzzle, scan)
    if puzzle.faces is None:
        raise ValueError("These pieces have no faces, so they make no picture. Give photos.")
    if not any(assembly.poses):
        raise ValueError("No piece found a place, so there is no picture to write.")
    if scan and all(sheet.source for sheet in scan.sheets):
        originals = _originals_of(scan, puzzle.faces)
        scales = [np.divide(each.source.pixels, each.size) for each in scan.sheets if each.source]
        finest = np.max(scales)
        rim = _BLURRED_RIM / np.min(scales) + _STRAY * typical_size(puzzle.fragments)
    else:
        faces = enumerate(puzzle.faces)
        originals = (Original(i, face.image, _homogeneous(face.transform)) for i, face in faces)
        scales = [abs(np.linalg.det(face.transform[:, :2])) ** 0.5 for face in puzzle.faces]
        finest, rim = np.median(scales), 0.0
    whole = shapely.GeometryCollection([*filter(None, [puzzle.target, *assembly.placed])])
    left, bottom, right, top = whole.bounds
    scale = min(finest, (_MOST_PIXELS / whole.envelope.area) ** 0.5)
    if scale < finest:
        warnings.warn(
            f"The picture has {scale / finest:.0%} of the pieces' resolution, to keep within "
            f"{_MOST_PIXELS:,} pixels.",
            stacklevel=2,
        )
    size = np.rint(scale * np.array([top - bottom, right - left])).astype(int).clip(1)
    pixels = np.zeros((*size, 4), np.uint8)
    to_picture = np.array([[scale, 0, -scale * left], [0, -scale, scale * top], [0, 0, 1]])
    for original in originals:
        if pose := assembly.poses[original.fragment]:
            origin, *ends = pose.move(np.array([[0.0, 0], [1, 0], [0, 1]]))
            placing = to_picture @ _homogeneous(np.column_stack([*(ends - origin), origin]))
            _paint(pixels, puzzle.fragments[original.fragment], placing, original, rim * scale)
    is_rectangle = whole.convex_hull.area > _RECTANGULAR * whole.envelope.area
    radius = _WIDEST_CRACK * scale * typical_size(puzzle.fragments)
    is_jigsaw = scan and np.median(list(map(winding, scan.outlines))) > KNOBBLY
    _close_cracks(pixels, radius, radius * (_KNOB if is_jigsaw else _SPECK), is_rectangle)
    image = Image.fromarray(pixels)
    return as_png(image.convert("RGB") if pixels[..., 3].all() else image)


def _paint(pixels: Array, fragment: Shape, placing: Floats, original: Original, rim: float) -> None:
    """`placing` (3, 3) takes the fragment into the picture. `rim` pixels of it get no colour."""
    shape = affine_transform(fragment, [*placing[:2, :2].flat, *placing[:2, 2]])
    if not (box := box_around(shape, (pixels.shape[1], pixels.shape[0]))):
        return
    window = pixels[box[1] : box[3], box[0] : box[2]]
    from_window = _homogeneous(np.column_stack([np.eye(2), box[:2]]))
    warp = original.transform @ np.linalg.inv(placing) @ from_window
    image, shrinking = original.image, abs(np.linalg.det(warp / warp[2, 2])) ** 0.5
    if shrinking > 1.5:  # A warp then skips pixels, which would show as noise.
        image = np.asarray(cv2.GaussianBlur(image, (0, 0), shrinking / 3))
    warp = np.linalg.inv(_FROM_CENTRES) @ warp @ _FROM_CENTRES
    # A face's pixels count only inside its outline, and a cubic would reach further out.
    flags = (cv2.INTER_CUBIC if rim else cv2.INTER_LINEAR) | cv2.WARP_INVERSE_MAP
    colours = cv2.warpPerspective(
        image, warp, window.shape[1::-1], None, flags, cv2.BORDER_REPLICATE
    )
    core = (shape.buffer(-rim, quad_segs=2) or shape) if rim else shape
    inside, well_inside = (np.asarray(area_mask(each, box)) > 127 for each in (shape, core))
    if original.background is not None:
        # Where outlines overlap, one of them has taken in some background.
        both = inside & (window[..., 3] > 0)
        old_is_bare, new_is_bare = (
            np.abs(each[both, :3] - original.background).max(1) < _LIKE_BACKGROUND
            for each in (window, colours)
        )
        window[both, 3] = np.where(old_is_bare, _RIM, window[both, 3])
        well_inside[both] &= ~new_is_bare
    window[..., 3] |= inside.view(np.uint8) * _RIM
    np.copyto(window, cv2.cvtColor(colours, cv2.COLOR_RGB2RGBA), where=well_inside[..., None])


def _close_cracks(pixels: Array, radius: float, speck: float, is_rectangle: bool) -> None:
    """A morphological closing, which leaves real holes. A rectangle is filled up to its frame."""
    margin = int(2 * speck) + 4
    # A block must not see what its neighbours have filled.
    alpha = pixels[..., 3].copy()
    for top, left in product(*(range(0, side, _BLOCK) for side in alpha.shape)):
        up, back = min(top, margin), min(left, margin)
        around = np.s_[top - up : top + _BLOCK + margin, left - back : left + _BLOCK + margin]
        block = np.s_[up : up + _BLOCK, back : back + _BLOCK]
        known = alpha[around] == _OPAQUE
        if known.all() or not known.any():
            continue
        empty = np.pad(alpha[around] == 0, margin, constant_values=not is_rectangle)
        depths = _distances_to(~empty)
        holes = cv2.connectedComponents((depths > radius).view(np.uint8))[1]
        is_open = np.isin(holes, np.unique(holes[depths > speck]), kind="table")
        closed = (_distances_to(is_open) > radius)[margin:-margin, margin:-margin]
        cracks = ((closed | (alpha[around] > 0)) & ~known)[block]
        _, nearest = cv2.distanceTransformWithLabels(
            (~known).view(np.uint8), cv2.DIST_L2, cv2.DIST_MASK_5, labelType=cv2.DIST_LABEL_PIXEL
        )
        # The blur hides the streaks that the nearest colours make.
        spread = cv2.blur(pixels[around][known][nearest - 1], (3, 3))
        pixels[around][block][cracks] = spread[block][cracks]


def _distances_to(marked: Array) -> Array:
    return cv2.distanceTransform((~marked).view(np.uint8), cv2.DIST_L2, cv2.DIST_MASK_PRECISE)


def _homogeneous(transform: Floats) -> Floats:
    return np.vstack([transform, [0, 0, 1]])


def _originals_of(scan: Scan, faces: Sequence[Face]) -> Iterator[Original]:
    """With whatever correction of camera and light has turned the scan's faces into `faces`."""
    for sheet, image in _decoded(scan.sheets):
        across, up = np.divide(image.size, sheet.size)
        background = background_of(image, sheet, scan)
        for index in sheet.fragments:
            to_pixels = np.array([[across, 0, 0], [0, -up, image.height], [0, 0, 1]])
            ring = shapely.get_coordinates(scan.outlines[index]) * (across, -up) + (0, image.height)
            corner = np.floor(ring.min(axis=0))
            crop = np.asarray(image.crop((*corner, *np.ceil(ring.max(axis=0)))))
            to_pixels[:2, 2] -= corner
            if scan.faces and faces[index] != scan.faces[index]:
                to_sheet, levels = _correction(scan.faces[index], faces[index])
                crop, to_pixels = np.asarray(cv2.LUT(crop, levels)), to_pixels @ to_sheet
            yield Original(index, crop, to_pixels, background)


def _decoded(sheets: Sequence[Sheet]) -> Iterator[tuple[Sheet, Image.Image]]:
    """One at a time, since all together may not fit in memory."""
    sourced = ((sheet, sheet.source) for sheet in sheets if sheet.source)
    for path, of_file in groupby(sourced, lambda pair: pair[1].path):
        pages = enumerate(pages_of(path, path.name))
        for sheet, source in of_file:
            if not path.is_file() or stamp_of(path) != source.stamp:
                raise ValueError(f"{path} was changed or moved after it was read. Read it again.")
            image = next(page.image for number, page in pages if number == source.page)
            yield sheet, image if image.mode == "RGB" else flattened(image)


def _correction(given: Face, corrected: Face) -> tuple[Floats, Picture]:
    """The homography from the corrected fragment to the given one, and a table of its levels.

    A face's transform is affine, so the rest of a perspective is found by registering the pixels.
    """
    warp = np.eye(3, dtype=np.float32)
    greys = [cv2.cvtColor(face.image, cv2.COLOR_RGB2GRAY) for face in (corrected, given)]
    with suppress(cv2.error):  # It fails on a flat colour, where a small shift does not show.
        found = cv2.findTransformECC(*greys, warp.copy(), cv2.MOTION_HOMOGRAPHY, _REGISTRATION)  # type: ignore[call-overload]
        warp = found[1]
    flags, size = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP, greys[0].shape[::-1]
    before = cv2.warpPerspective(given.image, warp, size, None, flags, cv2.BORDER_REPLICATE)
    levels = np.dstack([_levels(before[..., c], corrected.image[..., c]) for c in range(3)])
    to_given = (
        _FROM_CENTRES @ warp @ np.linalg.inv(_FROM_CENTRES) @ _homogeneous(corrected.transform)
    )
    return np.linalg.inv(_homogeneous(given.transform)) @ to_given, levels


def _levels(before: Array, after: Picture) -> Picture:
    """What each of one channel's 256 levels becomes, by the line through those not clipped."""
    unclipped = (after > 0) & (after < 255)
    old, new = (each[unclipped | ~unclipped.any()].astype(float) for each in (before, after))
    gain = (np.mean((old - old.mean()) * new) + _RIDGE) / (old.var() + _RIDGE)
    line = new.mean() + gain * (np.arange(256) - old.mean())
    return np.asarray(line.round().clip(0, 255), np.uint8)
