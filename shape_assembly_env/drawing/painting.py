"""Shapes on a Pillow image, with smooth edges. Coordinates are pixels from its corner, y down."""

import math
from functools import cache
from pathlib import Path

import matplotlib
import numpy as np
import shapely
from PIL import Image, ImageDraw, ImageFont

from ..arrays import Floats
from ..geometry import Shape, polygons_of

# Pillow draws whole pixels, so masks are drawn this many times finer and then reduced.
_FINER = 3
_Box = tuple[int, int, int, int]


def fill(image: Image.Image, shape: Shape, colour: str) -> None:
    box = _box(shape, 1)
    image.paste(colour, box, _area_mask(shape, box))


def fill_from(image: Image.Image, shape: Shape, source: Image.Image, to_source: Floats) -> None:
    """With the pixels of `source`. `to_source` (2, 3) takes (x, y, 1) there."""
    box = left, top, right, bottom = _box(shape, 1)
    shifted = to_source @ np.array([[1, 0, left], [0, 1, top], [0, 0, 1]])
    size = right - left, bottom - top
    pixels = source.transform(
        size, Image.Transform.AFFINE, shifted.ravel().tolist(), Image.Resampling.BICUBIC
    )
    image.paste(pixels, box, _area_mask(shape, box))


def stroke(image: Image.Image, lines: shapely.Geometry, colour: str, width: float) -> None:
    box = _box(lines, width + 1)
    mask = _fine_mask(box)
    for line in shapely.get_parts(lines):
        ImageDraw.Draw(mask).line(_fine_points(line, box), 255, max(1, round(width * _FINER)))
    image.paste(colour, box, mask.reduce(_FINER))


def write(
    image: Image.Image,
    text: str,
    at: tuple[float, float],
    size: float,
    colour: str,
    *,
    halo: str | None = None,
    anchor: str = "mm",
) -> None:
    """A `halo` keeps the text legible on any picture."""
    rim = max(1, round(size / 8)) if halo else 0
    ImageDraw.Draw(image).text(
        at, text, colour, _font(round(size)), anchor, stroke_width=rim, stroke_fill=halo
    )


def text_width(text: str, size: float) -> float:
    return _font(round(size)).getlength(text)


@cache
def _font(size: int) -> ImageFont.FreeTypeFont:
    # Pillow's own font lacks accents, which file names have.
    path = Path(matplotlib.get_data_path(), "fonts", "ttf", "DejaVuSans-Bold.ttf")
    return ImageFont.truetype(str(path), max(1, size))


def _box(geometry: shapely.Geometry, margin: float) -> _Box:
    left, top, right, bottom = shapely.bounds(geometry) + margin * np.array([-1, -1, 1, 1])
    return math.floor(left), math.floor(top), math.ceil(right), math.ceil(bottom)


def _area_mask(shape: Shape, box: _Box) -> Image.Image:
    mask = _fine_mask(box)
    pen = ImageDraw.Draw(mask)
    for polygon in polygons_of(shape):
        pen.polygon(_fine_points(polygon.exterior, box), 255)
        for hole in polygon.interiors:
            pen.polygon(_fine_points(hole, box), 0)
    return mask.reduce(_FINER)


def _fine_mask(box: _Box) -> Image.Image:
    return Image.new("L", (_FINER * (box[2] - box[0]), _FINER * (box[3] - box[1])))


def _fine_points(line: shapely.Geometry, box: _Box) -> list[float]:
    return list(((shapely.get_coordinates(line) - box[:2]) * _FINER).ravel())
