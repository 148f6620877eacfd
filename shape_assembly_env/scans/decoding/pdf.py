"""A PDF's pages as pixels, each at the resolution of the scan on it."""

import math
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pypdfium2 as pdfium

from .raster import Page, check_pixels, explained

_POINTS_PER_INCH = 72
# Images that span less than this share of their page are no scan. Such a page is drawn at this dpi.
_LEAST_SHARE = 0.05
_DRAWN_DPI = 300
# PDFium rounds sizes up, and one pixel too many would blur all the others.
_JUST_UNDER = 1 - 1e-5


def pdf_pages(path: Path, name: str) -> Iterator[Page]:
    with explained(name):
        document = pdfium.PdfDocument(path)
    with document:
        for number in range(1, len(document) + 1):
            with explained(label := f"{name}, page {number}" if len(document) > 1 else name):
                page = document[number - 1]
                scale = _crop_to_scan(page) * _JUST_UNDER
                size = np.array(page.get_size())
                check_pixels(*(size * scale))
                image = page.render(scale, draw_annots=False).to_pil().convert("RGB")
                across, down = (_POINTS_PER_INCH * (image.size / size)).round(2).tolist()
                page.close()
            yield Page(label, image, (across, down))


def _crop_to_scan(page: pdfium.PdfPage) -> float:
    """Cut away the blank page around the scan, and give the scan's pixels per point."""
    boxes, scales = [], []
    for image in page.get_objects([pdfium.raw.FPDF_PAGEOBJ_IMAGE]):
        check_pixels(*(pixels := image.get_px_size()))
        matrix, form = image.get_matrix(), image.container
        while form:
            matrix, form = matrix.multiply(form.get_matrix()), form.container
        if all(sides := (math.hypot(matrix.a, matrix.b), math.hypot(matrix.c, matrix.d))):
            boxes.append(matrix.on_rect(0, 0, 1, 1))
            scales.append((math.prod(sides), max(np.divide(pixels, sides))))
    if boxes:
        low = np.maximum(np.min(boxes, axis=0), page.get_bbox())[:2]
        high = np.minimum(np.max(boxes, axis=0), page.get_bbox())[2:]
        if (high - low).clip(0).prod() > _LEAST_SHARE * math.prod(page.get_size()):
            page.set_cropbox(*low, *high)
            # Office scanners lay a fine mask over coarse colours. A stamp is much smaller.
            return float(max(scale for area, scale in scales if area > max(scales)[0] / 4))
    return _DRAWN_DPI / _POINTS_PER_INCH
