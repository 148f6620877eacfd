"""Pictures as drawings: the outlines of scanned pieces, or the tiles of shuffled mosaics."""

import math
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import shapely
from PIL import Image

from ...face import Face
from ...internal.checks import check_count
from ...internal.limits import MAX_FRAGMENTS, check_face_pixels, check_limit
from ...internal.storage import errors_at
from ...internal.wording import counted
from ...scans.decoding import pages_of, pictures_in
from ...scans.notes import on_skipped
from ...scans.scan import Scan
from ..contents import Drawing, Region, Source

_MAX_SUGGESTED = 5


def scanned(scan: Scan, paths: Sequence[Path]) -> Drawing:
    regions = [
        Region(outline, Source(str(properties["number"])), dict(properties), face=face)
        for outline, properties, face in zip(
            scan.outlines, scan.properties, scan.faces, strict=True
        )
    ]
    named_after = next(filter(Path.is_dir, paths), paths[0])
    place, name, unit = str(named_after), named_after.resolve().stem, {"unit": scan.unit}
    return Drawing(
        regions, (), place, name, no_target=True, properties=unit, notes=scan.notes, scan=scan
    )


def mosaics(paths: Sequence[Path], tile: object) -> list[Drawing]:
    """Cut each picture into tiles, and return its drawing, in pixels with y up."""
    sides = tile if isinstance(tile, tuple | list) else (tile, tile)
    if len(sides) != 2:
        raise ValueError(f"tile must be a number of pixels, or (width, height), not {tile!r}.")
    width, height = (check_count("A tile's side", side, 1) for side in sides)
    pictures, skipped = pictures_in(paths)
    drawings, pixels = [], 0
    for name, path in pictures.items():
        for page in pages_of(path, name):
            with errors_at(page.name):
                check_face_pixels(pixels := pixels + math.prod(page.image.size))
                regions = _cut(page.image, width, height)
            cut = f"Cut {page.name} into {counted(len(regions) - 1, 'tile')} of {width} x {height}."
            notes = [cut, page.note, *on_skipped(skipped)]
            if page.image.mode == "RGBA" and page.image.getchannel("A").getextrema() != (255, 255):
                notes.append("Its transparency is left out.")
            title = path.stem + page.name.removeprefix(name)
            drawings.append(Drawing(regions, (), page.name, title, notes=notes, shuffled=True))
    return drawings


def _cut(image: Image.Image, width: int, height: int) -> list[Region]:
    """The frame, and then the tiles, row by row from the top."""
    if image.width % width or image.height % height:
        raise ValueError(
            f"Tiles of {width} x {height} pixels do not divide its {image.width} x {image.height}. "
            + _sizes_that_would(image.size, width, height)
        )
    rows, columns = image.height // height, image.width // width
    finding = f"It has {{}} tiles of {width} x {height} pixels"
    check_limit(rows * columns, MAX_FRAGMENTS, finding, "Give larger tiles.")
    pixels = np.asarray(image.convert("RGB")).reshape(rows, height, columns, width, 3)
    regions = [
        Region(shapely.box(0, 0, *image.size), Source("frame", role="target"), {"unit": "px"})
    ]
    for number, (row, column) in enumerate(np.ndindex(rows, columns), 1):
        left, top = column * width, image.height - row * height
        shape = shapely.box(left, top - height, left + width, top)
        face = Face(pixels[row, :, column], [[1, 0, -left], [0, -1, top]])
        properties = {"number": number, "row": row, "column": column}
        regions.append(Region(shape, Source(str(number), role="fragment"), properties, face=face))
    return regions


def _sizes_that_would(size: tuple[int, int], width: int, height: int) -> str:
    def divisors(length: int, near: int) -> str:
        found = [side for side in range(1, length + 1) if not length % side]
        found.sort(key=lambda side: abs(math.log(side / near)))
        return ", ".join(map(str, sorted(found[:_MAX_SUGGESTED])))

    apart = f"widths of {divisors(size[0], width)}, with heights of {divisors(size[1], height)}"
    common = math.gcd(*size)
    squares = f"squares of {divisors(common, width)}; or " if width == height and common > 1 else ""
    return f"These would: {squares}{apart}."
