"""Shapes on a Pillow image, with smooth edges. Coordinates are pixels from its corner, y down."""

import base64
import io
import math
import zlib
from collections.abc import Sequence
from functools import lru_cache

import numpy as np
import shapely
from PIL import Image, ImageDraw, ImageFont
from PIL.PngImagePlugin import PngInfo

from ..geometry import Shape, polygons_of
from ..internal.arrays import Floats, Picture
from ..scans.scan import DRAWN_BY
from . import palette

# Pillow draws whole pixels, so masks are drawn this many times finer and then reduced.
_FINER = 3
# Of 255: a face's pixel counts if this much of it lies inside the outline, and a warped one has too
# little colour left if its alpha is below the second.
_MOSTLY, _LEAST_ALPHA = 192, 4
# In pixels of the image: the blur that a shrinking face gets.
_BLUR = 0.35
# Rounding a line's joints is slow, and shows only if it is wider than this.
_THICK = 3
_Box = tuple[int, int, int, int]


def paper(width: float, height: float) -> Image.Image:
    return Image.new("RGB", (max(1, round(width)), max(1, round(height))), palette.PAPER)


def fill(image: Image.Image, shape: Shape, paint: palette.Paint) -> None:
    if box := box_around(shape, image.size):
        source = paint if isinstance(paint, str) else _tiled(paint, box)
        image.paste(source, box, area_mask(shape, box))


def fill_from(image: Image.Image, shape: Shape, source: Picture, to_source: Floats) -> None:
    """With the pixels of `source` that lie inside it. `to_source` (2, 3) takes (x, y, 1) there."""
    turn, shift = to_source[:, :2], to_source[:, 2]
    in_source = shapely.transform(shape, lambda points: (points[:, None] * turn).sum(2) + shift)
    box = box_around(shape, image.size)
    crop = box_around(in_source, (source.shape[1], source.shape[0]))
    if not (box and crop):
        return
    import cv2  # It warps several times as fast as Pillow, but is slow to import.

    shrinking = np.hypot(*turn.T).clip(1).round(3)
    finer = math.ceil(_FINER / shrinking.min())
    inside = np.asarray(area_mask(in_source, crop, finer)) >= _MOSTLY
    # Colours are weighted by their alpha, so those outside the outline do not bleed in. But a face
    # may be so coarse that no pixel lies inside, as one of a flat colour is.
    cutout = cv2.cvtColor(source[crop[1] : crop[3], crop[0] : crop[2]], cv2.COLOR_RGB2RGBA)
    cutout = cv2.copyTo(cutout, inside.view(np.uint8)) if inside.any() else cutout
    *sums, weight = cv2.sumElems(cutout)
    if shrinking.max() > 1:  # A warp then skips pixels, which would show as noise.
        across, down = _BLUR * np.sqrt(shrinking**2 - 1) + 1e-3
        cutout = cv2.GaussianBlur(cutout, (0, 0), across, sigmaY=down)
    # OpenCV counts from the first pixel's centre.
    warp = np.column_stack([turn, turn @ np.add(box[:2], 0.5) + shift - crop[:2] - 0.5])
    mask = area_mask(shape, box)
    warped = cv2.warpAffine(cutout, warp, mask.size, flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP)
    # A tip that is thinner than the face's pixels has none of its own.
    colours = Image.new("RGB", mask.size, tuple(round(255 * each / weight) for each in sums))
    has_own = Image.fromarray(warped[..., 3] >= _LEAST_ALPHA)
    colours.paste(Image.fromarray(cv2.cvtColor(warped, cv2.COLOR_mRGBA2RGBA)), mask=has_own)
    image.paste(colours, box, mask)


def stroke(image: Image.Image, lines: shapely.Geometry, colour: str, width: float) -> None:
    if box := box_around(lines, image.size, width + 1):
        mask, pixels = _fine_mask(box), max(1, round(width * _FINER))
        joint = "curve" if width > _THICK else None
        for line in shapely.get_parts(lines):
            ImageDraw.Draw(mask).line(_fine_points(line, box), 255, pixels, joint)
        image.paste(colour, box, mask.reduce(_FINER))


def write(
    image: Image.Image,
    text: str,
    at: Sequence[float] | Floats,
    size: float,
    colour: str = palette.INK,
    *,
    halo: str | None = None,
    anchor: str = "mm",
    bold: bool = True,
) -> None:
    """A `halo` keeps the text legible on any picture."""
    rim = max(1, round(size / 8)) if halo else 0
    ImageDraw.Draw(image).text(
        (at[0], at[1]), text, colour, font(size, bold), anchor, stroke_width=rim, stroke_fill=halo
    )


@lru_cache
def font(size: float, bold: bool = True) -> ImageFont.FreeTypeFont:
    return ImageFont.truetype(palette.font_path(bold), max(1, round(size)))


def as_png(image: Image.Image) -> bytes:
    buffer, tags = io.BytesIO(), PngInfo()
    tags.add_text("Software", DRAWN_BY)
    # After PNG's filters, looking only for runs packs a photo as well, in half the time.
    image.save(buffer, "PNG", pnginfo=tags, compress_type=zlib.Z_RLE)
    return buffer.getvalue()


def as_data_url(image: Image.Image, quality: int) -> str:
    """A JPEG, for a page or an SVG to hold."""
    buffer = io.BytesIO()
    image.save(buffer, "JPEG", quality=quality)
    return "data:image/jpeg;base64," + base64.b64encode(buffer.getvalue()).decode()


def box_around(geometry: shapely.Geometry, size: tuple[int, int], margin: float = 1) -> _Box | None:
    """Around the part that lies in an image of this size, if any does."""
    low, high = shapely.bounds(geometry).reshape(2, 2)
    low, high = np.floor(low - margin).clip(0, size), np.ceil(high + margin).clip(0, size)
    return (int(low[0]), int(low[1]), int(high[0]), int(high[1])) if (low < high).all() else None


def _tiled(tile: Picture, box: _Box) -> Image.Image:
    """The pattern starts at the image's corner, so that it runs on from shape to shape."""
    rows, columns = (np.arange(*box[axis::2]) % len(tile) for axis in (1, 0))
    return Image.fromarray(tile[:, columns][rows])


def area_mask(shape: Shape, box: _Box, finer: int = _FINER) -> Image.Image:
    mask = _fine_mask(box, finer)
    pen = ImageDraw.Draw(mask)
    # The largest first, since one part may lie in another's hole.
    for polygon in sorted(polygons_of(shape), key=lambda part: -part.envelope.area):
        pen.polygon(_fine_points(polygon.exterior, box, finer), 255)
        for hole in polygon.interiors:
            pen.polygon(_fine_points(hole, box, finer), 0)
    return mask.reduce(finer)


def _fine_mask(box: _Box, finer: int = _FINER) -> Image.Image:
    return Image.new("L", (finer * (box[2] - box[0]), finer * (box[3] - box[1])))


def _fine_points(line: shapely.Geometry, box: _Box, finer: int = _FINER) -> list[float]:
    points: list[float] = ((shapely.get_coordinates(line) - box[:2]) * finer).ravel().tolist()
    return points
