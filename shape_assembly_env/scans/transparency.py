"""What a picture's transparency means: pieces that are cut out, or a margin around a sheet."""

import cv2
import numpy as np
from contourpy import contour_generator
from PIL import Image
from shapely import Polygon

from ..geometry import polygons_of
from ..internal.arrays import Array
from ..internal.limits import check_shape_count
from .scan import Detection

# Pieces on a transparent background are shown on this.
_BACKDROP = "#d8d8d8"
# With less than this share of it transparent, a picture is traced by its colours.
_LEAST_SHARE = 0.01
# The longer side of the small copy in which a sheet is looked for. A sheet covers this share of
# the picture, and fills this share of its rectangle.
_SURVEY_SIDE = 256
_SHEET_AREA = 0.25
_SHEET_FILL = 0.8
# In pixels: this blur takes the steps out of an edge, and anything narrower than this is a speck.
_BLUR = 0.6
_LEAST_SIZE = 16


def flattened(image: Image.Image) -> Image.Image:
    """An RGBA image as RGB."""
    return Image.composite(image, Image.new("RGB", image.size, _BACKDROP), image)


def has_cut_outs(image: Image.Image) -> bool:
    clear = sum(image.getchannel("A").histogram()[:128]) if image.mode == "RGBA" else 0
    return clear > _LEAST_SHARE * image.width * image.height


def as_whole_sheet(image: Image.Image) -> Image.Image | None:
    """If the opaque part is roughly a rectangle: the picture, with its rim's colours around it."""
    scale = min(1, _SURVEY_SIDE / max(image.size))
    size = [max(1, round(side * scale)) for side in image.size]
    survey = np.asarray(image.resize(size, Image.Resampling.NEAREST))
    opaque: Array = cv2.erode(cv2.inRange(survey[..., 3], 255, 255), np.ones((3, 3)))
    rings, _ = cv2.findContours(opaque, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    if len(rings) != 1:
        return None
    area, rectangle = np.count_nonzero(opaque), np.prod(cv2.minAreaRect(rings[0])[1])
    if area < max(_SHEET_AREA * opaque.size, _SHEET_FILL * rectangle):
        return None
    around = cv2.inpaint(np.ascontiguousarray(survey[..., :3]), ~opaque, 3, cv2.INPAINT_NS)
    backdrop = Image.fromarray(around).resize(image.size, Image.Resampling.BILINEAR)
    return Image.composite(image, backdrop, image)


def cut_outs(image: Image.Image) -> list[Detection]:
    """Traced where the opacity is a half."""
    opacity = np.asarray(image.getchannel("A"))
    rings, _ = cv2.findContours(
        (opacity > 127).view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE
    )
    rings = [ring for ring in rings if len(rings) == 1 or cv2.contourArea(ring) >= _LEAST_SIZE**2]
    check_shape_count(len(rings))
    found = []
    for ring in rings:
        left, top, width, height = cv2.boundingRect(ring)
        corner = np.maximum([left - 1, top - 1], 0)
        window = opacity[corner[1] : top + height + 1, corner[0] : left + width + 1]
        own = cv2.fillPoly(np.zeros_like(window), [ring - corner], (1,))
        levels = np.pad(window * cv2.dilate(own, np.ones((3, 3))), 3)
        smooth = cv2.GaussianBlur(levels, (0, 0), _BLUR)
        lines = contour_generator(z=smooth, line_type="Separate").lines(127.5)
        outline = np.asarray(max(lines, key=lambda line: Polygon(line).area) + corner - 2.5)
        on_border = ((outline < 1) | (outline > np.subtract(image.size, 1))).any(axis=1).mean()
        # A large piece with a picture to itself may have been cropped to its box.
        is_cropped = len(rings) == 1 and cv2.contourArea(ring) > opacity.size / 4
        shape = polygons_of(Polygon(outline).buffer(0))[0]
        found.append(Detection(shape, on_border * (not is_cropped)))
    return found
