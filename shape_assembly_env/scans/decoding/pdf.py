"""A PDF's pages as pixels. Each is drawn on its scan's own grid, which keeps the pixels exact."""

import math
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pypdfium2 as pdfium
from PIL import Image

from ...internal.arrays import Floats
from .raster import LEAST_DPI, MAX_PIXELS, Page, check_pixels, explained

_POINTS_PER_INCH = 72
# Images that span less than this share of their page are no scan. Such a page is drawn at this dpi.
_LEAST_SHARE = 0.05
_DRAWN_DPI = 300
# So is a page with shapes beside a scan that is coarser than this.
_LEAST_DRAWN_DPI = 140
# An image with less than this share of the largest one's area is a stamp or a logo.
_STAMP_SHARE = 0.02
# PDFium rounds an image's edges outwards, and one pixel too many would blur all the others.
# So each image is set in by this share of a pixel.
_INSET = 0.05
_PREVIEW_SIZE = (256, 256)


class _Placed(NamedTuple):
    """An image on its page, in points."""

    box: Floats  # left, bottom, right, top
    density: Floats  # pixels to the point, across and up

    @property
    def area(self) -> float:
        return float((self.box[2:] - self.box[:2]).prod())


def pdf_pages(path: Path, name: str) -> Iterator[Page]:
    # Nothing stays open between pages, since PDFium may be called only under `explained`'s lock.
    with explained(name), pdfium.PdfDocument(path) as document:
        count = len(document)
    for index in range(count):
        label = f"{name}, page {index + 1}" if count > 1 else name
        with explained(label), pdfium.PdfDocument(path) as document:
            page = document[index]
            size = _crop_to_grid(page)
            check_pixels(*size)
            across, down = (_POINTS_PER_INCH * np.divide(size, page.get_size())).round(2).tolist()
            image = _rendered(page, size)
        yield Page(label, image, (across, down))


def _crop_to_grid(page: pdfium.PdfPage) -> tuple[int, int]:
    """Cut away any blank page around the scans, and give the size in pixels of what is left."""
    low, high = np.reshape(page.get_bbox(), (2, 2))
    origin, density = low, np.full(2, _DRAWN_DPI / _POINTS_PER_INCH)
    if images := list(_inset_images(page)):
        start = np.maximum(np.min([image.box[:2] for image in images], axis=0), low)
        end = np.minimum(np.max([image.box[2:] for image in images], axis=0), high)
        if (end - start).clip(0).prod() > _LEAST_SHARE * (high - low).prod():
            drawn = _has_shapes(page)
            low, high = (low, high) if drawn else (start, end)
            scan = _finest(images, (high - low).prod())
            if not drawn or scan.density.min() * _POINTS_PER_INCH > _LEAST_DRAWN_DPI:
                origin, density = scan.box[:2], scan.density
    first, last = (np.round((corner - origin) * density) for corner in (low, high))
    last = np.maximum(last, first + 1)
    box = (*(origin + first / density), *(origin + last / density))
    page.set_mediabox(*box)
    page.set_cropbox(*box)
    width, height = map(int, last - first)
    return (height, width) if page.get_rotation() % 180 else (width, height)


def _inset_images(page: pdfium.PdfPage) -> Iterator[_Placed]:
    """Set each image in a little, and say where it lay."""
    for image in page.get_objects([pdfium.raw.FPDF_PAGEOBJ_IMAGE]):
        check_pixels(*(pixels := image.get_px_size()))
        matrix, form = image.get_matrix(), image.container
        while form:
            matrix, form = matrix.multiply(form.get_matrix()), form.container
        sides = math.hypot(matrix.a, matrix.b), math.hypot(matrix.c, matrix.d)
        if all(sides) and all(pixels):
            x, y = _INSET / np.array(pixels)
            inset = pdfium.PdfMatrix(1 - 2 * x, 0, 0, 1 - 2 * y, x, y)
            image.set_matrix(inset.multiply(image.get_matrix()))
            density = np.divide(pixels, sides)[:: 1 if abs(matrix.a) > abs(matrix.b) else -1]
            yield _Placed(np.array(matrix.on_rect(0, 0, 1, 1)), density)


def _finest(images: list[_Placed], page_area: float) -> _Placed:
    """The scan. It may lie on a coarse background, or be a fine mask over coarse colours."""
    largest = max(images, key=lambda image: image.area)
    is_background = largest.density.max() * _POINTS_PER_INCH < LEAST_DPI
    scans = [
        image
        for image in images
        if (is_background or image.area > _STAMP_SHARE * largest.area)
        and image.density.prod() * page_area <= MAX_PIXELS
    ]
    return max(scans, key=lambda image: image.density.prod(), default=largest)


def _has_shapes(page: pdfium.PdfPage) -> bool:
    """Whether anything shows but images, text and a plain backdrop."""
    kinds = [pdfium.raw.FPDF_PAGEOBJ_IMAGE, pdfium.raw.FPDF_PAGEOBJ_TEXT]
    hidden = list(page.get_objects(kinds))
    for each in hidden:
        pdfium.raw.FPDFPageObj_SetIsActive(each, False)
    preview = np.asarray(_rendered(page, _PREVIEW_SIZE))[1:-1, 1:-1]
    for each in hidden:
        pdfium.raw.FPDFPageObj_SetIsActive(each, True)
    return bool((preview != preview[0, 0]).any())


def _rendered(page: pdfium.PdfPage, size: tuple[int, int]) -> Image.Image:
    """`page.render` has one scale for both axes, and rounds the size up."""
    bitmap = pdfium.PdfBitmap.new_native(*size, pdfium.raw.FPDFBitmap_BGR)
    bitmap.fill_rect((255, 255, 255, 255), 0, 0, *size)
    pdfium.raw.FPDF_RenderPageBitmap(bitmap, page, 0, 0, *size, 0, 0)
    image: Image.Image = bitmap.to_pil()
    bitmap.close()
    return image
