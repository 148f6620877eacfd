"""The first step of reading: what each page holds, whatever the others do."""

import io
import math
import os
import pkgutil
from collections import deque
from collections.abc import Iterable, Iterator, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
import shapely
from PIL import Image

from ..geometry import polygons_of
from ..internal.limits import MAX_FRAGMENTS
from ..internal.progress import progress_bar
from ..internal.storage import errors_at
from ..internal.wording import counted
from .decoding import pages_of
from .decoding.raster import Page
from .scan import Detection, Findings, SheetSource, stamp_of
from .sorting import check_piece_count, typical
from .transparency import as_whole_sheet, cut_outs, flattened, has_cut_outs

# Reading stops here, without waiting to learn how many of them are dust.
_MOST_DETECTIONS = 2 * MAX_FRAGMENTS
# No further page is decoded while this many, or this many pixels, are being studied.
_AT_ONCE = 3
_PIXELS_AT_ONCE = 30_000_000
Weights = str | os.PathLike[str]

_FINDER = "shape_assembly_agents.finder.finding:find_pieces"
_MIN_SIDE = 32
_SURVEY = 32  # Points a side, at which the background is sampled.
# On one page, so that none takes long.
_MOST_PIECES = 2048
# A page is kept with a typical piece about this many pixels across at most, and this many in all.
_KEPT_SIZE = 220
_MOST_KEPT_PIXELS = 16_000_000
# Vertices go that move the outline by less than this share of the piece's size, or these pixels.
_SLACK = 0.0005
_LEAST_SLACK = 0.05
# An opaque rectangle is a sheet, and no piece, if it bears so many things this sure to be pieces.
_SHEET_BEARS = 2
_SURE = 0.9


def read_pages(
    pictures: Mapping[str, Path], weights: Weights = "finder", progress: bool = False
) -> list[Findings]:
    """Of each page of some files, which are given by the names that people will see."""
    pages, count = [], 0
    with progress_bar(progress) as bar:
        task = bar.add_task(f"Reading {counted(len(pictures), 'picture')}", total=len(pictures))
        for page in _in_parallel(_decoded(pictures), weights):
            pages.append(page)
            count += len(page.detections)
            bar.update(task, completed=len(pages), total=max(len(pictures), len(pages)))
            if count > _MOST_DETECTIONS:
                check_piece_count(count, pages)
    return pages


def _decoded(pictures: Mapping[str, Path]) -> Iterator[tuple[Page, SheetSource]]:
    for name, path in pictures.items():
        number, stamp = 0, stamp_of(path)
        for page in pages_of(path, name):
            yield page, SheetSource(path.absolute(), stamp, number, page.image.size)
            number += 1  # noqa: SIM113, since `enumerate` would hold on to the page.
            del page  # Before the next is decoded.


def _in_parallel(pages: Iterable[tuple[Page, SheetSource]], weights: Weights) -> Iterator[Findings]:
    """In order. Several pages are studied at once, as far as the memory allows."""
    begun: deque[tuple[Future[Findings], int]] = deque()
    with ExitStack() as stack, ThreadPoolExecutor(_AT_ONCE) as pool:
        stack.callback(cv2.setNumThreads, cv2.getNumThreads())
        cv2.setNumThreads(1)  # OpenCV's own threads spin while they wait, and crowd ours out.
        for page, source in pages:
            future = pool.submit(_findings_of, page, source, weights)
            begun.append((future, math.prod(source.pixels)))
            del page
            while len(begun) >= _AT_ONCE or sum(pixels for _, pixels in begun) > _PIXELS_AT_ONCE:
                yield begun.popleft()[0].result()
        yield from (future.result() for future, _ in begun)


def _findings_of(page: Page, source: SheetSource, weights: Weights) -> Findings:
    width, height = size = page.image.size
    if min(size) < _MIN_SIDE and not has_cut_outs(page.image):
        raise ValueError(f"{page.name} is only {width} x {height} pixels. Give the original.")
    with errors_at(page.name):
        shown, detections, note = _seen(page, weights)
    for index, each in enumerate(detections):
        slack = max(_LEAST_SLACK, _SLACK * each.outline.area**0.5)
        simple = each.outline.simplify(slack, preserve_topology=False)
        upright = shapely.transform(simple, lambda points: (points - (0, height)) * (1, -1))
        detections[index] = replace(each, outline=polygons_of(shapely.orient_polygons(upright))[0])
    outlines = [each.outline for each in detections]
    jpeg = _jpeg(shown, typical(shapely.area(outlines)) ** 0.5 if outlines else 0)
    spread, notes = _spread(shown, outlines), tuple(filter(None, [page.note, note]))
    return Findings(page.name, source, page.pixel_size, jpeg, tuple(detections), spread, notes)


def _seen(page: Page, weights: Weights) -> tuple[Image.Image, list[Detection], str]:
    """The picture to show, what is in it, and a note."""

    def found_in(image: Image.Image) -> list[Detection]:
        return list(pkgutil.resolve_name(_FINDER)(np.asarray(image), weights, _MOST_PIECES))

    if not has_cut_outs(page.image):
        shown = page.image if page.image.mode == "RGB" else flattened(page.image)
        return shown, found_in(shown), ""
    if sheet := as_whole_sheet(page.image):
        found = found_in(sheet)
        if sum(each.certainty > _SURE and not each.on_border for each in found) >= _SHEET_BEARS:
            return sheet, found, f"The transparent margin of {page.name} is taken for background."
    return flattened(page.image), cut_outs(page.image), ""


def _spread(image: Image.Image, outlines: list[shapely.Polygon]) -> float:
    survey = np.asarray(image.resize((_SURVEY,) * 2, Image.Resampling.BOX, reducing_gap=1))[::-1]
    places = np.meshgrid(*((np.arange(_SURVEY) + 0.5) * side / _SURVEY for side in image.size))
    bare = survey[~shapely.contains_xy(shapely.MultiPolygon(outlines), *places)]
    return float(np.median(np.abs(bare - np.median(bare, axis=0)).max(1))) if len(bare) else 0


def _jpeg(image: Image.Image, piece_size: float) -> bytes:
    excess = max(piece_size / _KEPT_SIZE, (image.width * image.height / _MOST_KEPT_PIXELS) ** 0.5)
    if (factor := round(excess)) > 1:
        size = [max(1, side // factor) for side in image.size]
        image = image.resize(size, Image.Resampling.BOX, reducing_gap=1.0)
    jpeg = io.BytesIO()
    image.save(jpeg, "JPEG", quality=92, subsampling=0, comment=b"")  # Pillow would copy it.
    return jpeg.getvalue()
