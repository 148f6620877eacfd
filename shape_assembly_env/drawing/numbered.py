"""PNGs for the person at the table, in which every piece bears its number."""

from collections.abc import Mapping, Sequence

import numpy as np
import shapely
from PIL import Image, ImageOps
from shapely import affinity

from ..answer import SURE_CONFIDENCE, Answer
from ..internal.wording import counted
from ..numbering import numbers_of
from ..places import PicturePath, Place, read_picture
from ..puzzle import Puzzle
from ..scans.scan import Scan
from .assembly import AS_GIVEN
from .layout import shelved
from .painting import as_png, font, paper, stroke, write
from .palette import DOUBT
from .panels import Panel, answer_panel, number_spot, posed_panel, sheet_panels

_READ, _SET_ASIDE, _TARGET = "#00c853", "#ff9100", "#1456d8"
_KEY = "Green: read. Red: doubtful. Orange: set aside."
# A caption's height as a share of its picture's width, and its least; then its band's, in heights.
_CAPTION_SHARE, _LEAST_CAPTION, _BAND = 0.016, 15, 2.2
# In pixels, between sheets.
_GUTTER = 12


def answer_png(answer: Answer, scan: Scan | None = None) -> bytes:
    """The assembly, with doubtful seams in red. Pieces show their faces, or the scan's pixels."""
    panel = answer_panel(answer, scan)
    for colour, share in (("white", 0.4), (DOUBT, 0.22)):
        for lines in panel.remarks:
            stroke(panel.image, lines, colour, share * panel.number_size)
    return as_png(_numbered(panel, numbers_of(answer.puzzle)))


def scan_png(scan: Scan) -> bytes:
    """The sheets, with the outlines that were read and those that were set aside."""
    numbers = [str(each["number"]) for each in scan.properties]
    images = []
    for sheet, panel in zip(scan.sheets, sheet_panels(scan), strict=True):
        for aside, lines in zip(sheet.set_aside, panel.remarks, strict=True):
            _outline(panel.image, lines, _SET_ASIDE)
            spot = number_spot(shapely.box(*shapely.bounds(lines)))
            write(panel.image, aside.label, spot, panel.number_size, halo=_SET_ASIDE)
        for index, shape in panel.shapes.items():
            doubtful = "doubt" in scan.properties[index]
            _outline(panel.image, shape.boundary, DOUBT if doubtful else _READ)
        images.append(_numbered(panel, numbers))
    return as_png(_captioned(_tiled(images), f"{scan.notes[0]} {_KEY}"))


def reading_png(puzzle: Puzzle, set_aside: Sequence[shapely.Geometry]) -> bytes:
    """How a drawing was read: its target, its fragments and what is left out, where they lie."""
    count = len(puzzle.fragments)
    target = "No target" if puzzle.target is None else "Blue: the target"
    aside = f"Orange: {len(set_aside):,} set aside" if set_aside else "Nothing is set aside"
    title = f"{counted(count, 'piece')}. {target}. {aside}."
    panel, view = posed_panel(title, puzzle, [AS_GIVEN] * count, set_aside)
    for drawn in shapely.transform(list(set_aside), view.to_pixels):
        stroke(panel.image, drawn.boundary if drawn.area else drawn, _SET_ASIDE, 3)
    if puzzle.target is not None:
        stroke(panel.image, view.shape(puzzle.target).boundary, _TARGET, 3)
    return as_png(_numbered(panel, numbers_of(puzzle)))


def places_png(picture: PicturePath, places: Mapping[str, Sequence[Place]]) -> bytes:
    """Places by the pieces' numbers: green if sure, and otherwise orange with their confidence."""
    image = ImageOps.contain(read_picture(picture), (1600, 1600))
    for number, own in places.items():
        for *_, confidence, outline in (*own[:1], *(p for p in own[1:] if p.confidence >= 0.1)):
            shape = affinity.scale(outline, *image.size, origin=(0, 0))
            is_sure, size = confidence >= SURE_CONFIDENCE, max(13, shape.area**0.5 / 5)
            stroke(image, shape.boundary, "black", 6)
            stroke(image, shape.boundary, "lime" if is_sure else "orange", 3)
            label = number if is_sure else f"{number}: {confidence:.0%}"
            write(image, label, shape.centroid.coords[0], size, halo="white")
    return as_png(image)


def _outline(image: Image.Image, lines: shapely.Geometry, colour: str) -> None:
    """On white, within black: one of the three shows on any picture."""
    for paint, width in (("black", 5.5), ("white", 4), (colour, 2.2)):
        stroke(image, shapely.simplify(lines, 0.3), paint, width)


def _numbered(panel: Panel, numbers: Sequence[str]) -> Image.Image:
    size = panel.number_size
    for index, shape in panel.shapes.items():
        write(panel.image, numbers[index], number_spot(shape), size, halo="white")
    return _captioned(panel.image, panel.title)


def _captioned(image: Image.Image, text: str) -> Image.Image:
    size = max(_LEAST_CAPTION, _CAPTION_SHARE * image.width)
    band, line = round(_BAND * size), " ".join(text.split())
    size *= min(1, image.width / (font(size).getlength(line) + 3 * size))
    whole = paper(image.width, image.height + band)
    whole.paste(image, (0, band))
    write(whole, line, (image.width / 2, band / 2), size)
    return whole


def _tiled(images: Sequence[Image.Image]) -> Image.Image:
    """In rows, to a picture somewhat wider than it is high."""
    sizes = np.array([image.size for image in images]) + _GUTTER
    corners = shelved(sizes, (2 * sizes.prod(1).sum()) ** 0.5)
    whole = paper(*(corners + sizes).max(0) + np.array([_GUTTER, 0]))
    for image, (x, y) in zip(images, corners.tolist(), strict=True):
        whole.paste(image, (x + _GUTTER, y))
    return whole
