"""PNGs for the person at the table, in which every piece bears its number."""

import io
from collections.abc import Sequence

from PIL import Image
from PIL.PngImagePlugin import PngInfo

from ..answer import Answer
from ..scans.scan import DRAWN_BY, Scan
from . import palette
from .painting import stroke, text_width, write
from .panel import DOUBT, Panel, number_spot, numbers_of
from .result_panel import result_panel
from .sheet_panels import sheet_panels

_READ = "#00c853"
SET_ASIDE = "#ff9100"
_KEY = "Green: read. Red: doubtful. Orange: set aside."
# A caption's height as a share of its picture's width, and its least; then its band's, in heights.
_CAPTION_SHARE = 0.016
_LEAST_CAPTION = 15
_BAND = 2.2
# In pixels, between sheets.
_GUTTER = 12


def answer_png(answer: Answer, scan: Scan | None = None) -> bytes:
    """The assembly, from the pieces' own pixels if there is a scan, with doubtful seams in red."""
    panel = result_panel(answer, scan)
    for remark in panel.remarks:
        stroke(panel.image, remark.lines, "white", panel.number_size / 2.5)
    for remark in panel.remarks:
        stroke(panel.image, remark.lines, DOUBT, panel.number_size / 4.5)
    write_numbers(panel, numbers_of(answer.puzzle))
    return as_png(captioned(panel.image, panel.title))


def scan_png(scan: Scan) -> bytes:
    """The sheets, with the outlines that were read and those that were set aside."""
    numbers = [str(each["number"]) for each in scan.properties]
    images = []
    for panel in sheet_panels(scan):
        for remark in panel.remarks:
            stroke(panel.image, remark.lines, SET_ASIDE, 2)
        for index, shape in panel.shapes.items():
            doubtful = "doubt" in scan.properties[index]
            stroke(panel.image, shape.boundary, DOUBT if doubtful else _READ, 3 if doubtful else 2)
        write_numbers(panel, numbers)
        images.append(captioned(panel.image, panel.title))
    return as_png(captioned(_tiled(images), f"{scan.notes[0]} {_KEY}"))


def write_numbers(panel: Panel, numbers: Sequence[str]) -> None:
    size = panel.number_size
    for index, shape in panel.shapes.items():
        write(panel.image, numbers[index], number_spot(shape), size, palette.INK, halo="white")


def captioned(image: Image.Image, text: str) -> Image.Image:
    size = max(_LEAST_CAPTION, _CAPTION_SHARE * image.width)
    band = round(_BAND * size)
    line = " ".join(text.split())
    size *= min(1, image.width / (text_width(line, size) + 3 * size))
    whole = Image.new("RGB", (image.width, image.height + band), palette.PAPER)
    whole.paste(image, (0, band))
    write(whole, line, (image.width / 2, band / 2), size, palette.INK)
    return whole


def _tiled(images: Sequence[Image.Image]) -> Image.Image:
    """In rows, to a picture somewhat wider than it is high."""
    area = sum((image.width + _GUTTER) * (image.height + _GUTTER) for image in images)
    room = (2 * area) ** 0.5
    corners: list[tuple[int, int]] = []
    x, y, width, height = _GUTTER, 0, 0, 0
    for image in images:
        if corners and x + image.width > room:
            x, y = _GUTTER, height
        corners.append((x, y))
        x += image.width + _GUTTER
        width, height = max(width, x), max(height, y + image.height + _GUTTER)
    whole = Image.new("RGB", (width, height), palette.PAPER)
    for image, corner in zip(images, corners, strict=True):
        whole.paste(image, corner)
    return whole


def as_png(image: Image.Image) -> bytes:
    buffer, tags = io.BytesIO(), PngInfo()
    tags.add_text("Software", DRAWN_BY)
    image.save(buffer, "PNG", pnginfo=tags, compress_level=3)
    return buffer.getvalue()
