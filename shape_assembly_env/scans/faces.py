"""What is printed on each piece, cut out of its sheet."""

import io
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor

import cv2
import numpy as np
import shapely
from PIL import Image
from shapely import Polygon

from ..face import Face
from ..internal.arrays import Array, Floats, Picture
from .scan import Sheet

# All faces together have about this many pixels at most: 180 x 180 each, for 1,000 pieces.
_MOST_PIXELS = 2**25
# So many pixels along an outline are partly background, as every edge is a little blurred.
_MIXED = 2
_AT_ONCE = 3


def faces_of(sheets: Sequence[Sheet], outlines: Sequence[Polygon]) -> tuple[list[Face], float]:
    """The faces, and their resolution as a share of the sheets'."""
    boxes = shapely.area(shapely.envelope(outlines))
    pixels = 0.0
    for sheet in sheets:
        density = np.divide(Image.open(io.BytesIO(sheet.jpeg)).size, sheet.size)
        pixels += boxes[sheet.fragments].sum() * density.prod()
    scale = min(1.0, float(_MOST_PIXELS / pixels) ** 0.5)
    with ThreadPoolExecutor(_AT_ONCE) as pool:
        faces = pool.map(lambda sheet: list(_faces_on(sheet, outlines, scale)), sheets)
    return [face for on_sheet in faces for face in on_sheet], scale


def _faces_on(sheet: Sheet, outlines: Sequence[Polygon], scale: float) -> Iterator[Face]:
    image: Image.Image = Image.open(io.BytesIO(sheet.jpeg))
    if scale < 1:
        size = [max(1, round(side * scale)) for side in image.size]
        image = image.resize(size, Image.Resampling.BOX)
    across, up = np.divide(image.size, sheet.size)
    for index in sheet.fragments:
        ring = shapely.get_coordinates(outlines[index].exterior) * (across, -up) + (0, image.height)
        (left, top), (right, bottom) = np.floor(ring.min(axis=0)), np.ceil(ring.max(axis=0))
        crop = np.asarray(image.crop((left, top, right, bottom)))
        transform = [[across, 0, -left], [0, -up, image.height - top]]
        yield Face(_from_inside(crop, ring - (left, top)), transform)


def _from_inside(crop: Picture, ring: Floats) -> Picture:
    """With every pixel that is not well inside the ring in the colour of the nearest that is."""
    # OpenCV counts from the first pixel's centre, here in 256ths.
    path = (256 * (ring - 0.5)).astype(np.int32)
    inside: Array = cv2.fillPoly(np.zeros(crop.shape[:2], np.uint8), [path], (255,), shift=8)
    disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * _MIXED + 1,) * 2)
    core: Array = cv2.erode(inside, disc, borderValue=(0,))
    core = core if core.any() else inside
    nearest: Array = cv2.distanceTransformWithLabels(
        ~core, cv2.DIST_L2, cv2.DIST_MASK_5, labelType=cv2.DIST_LABEL_PIXEL
    )[1]
    return np.asarray(crop.reshape(-1, 3).compress(core.ravel(), axis=0).take(nearest - 1, axis=0))
