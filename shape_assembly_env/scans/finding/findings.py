"""Everything that lies on one page, traced."""

import io
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import shapely
from PIL import Image
from shapely import Polygon

from ...arrays import Flags, Picture
from ...limits import MAX_FRAGMENTS
from ..decoding.raster import Page
from ..masks import Window, filled, opened, parts_of, reaches_border
from ..sorting import Find, typical
from ..tracing import rough_ring, traced
from .background import Background, background_of
from .blur import blur_of
from .cues import Cues, cues_of
from .silhouettes import covered_pixels
from .touching import parted
from .transparency import layers_of

# A picture is scaled down until a piece's widest disc has this radius, so that a tenth of a pixel
# is about 0.04% of the piece; and until its edges are this sharp, however it was taken.
_WORKING_THICKNESS = 90
_WORKING_BLUR = 1.3
# Which keeps the memory under 2 GB.
_MAX_WORKING_PIXELS = 12_000_000
# Anything smaller is a speck: in pixels across, and as a share of the picture's shorter side.
_LEAST_SIZE = 16
_LEAST_SHARE = 0.01
# A background is not plain if it typically strays by more levels than this from its own colour.
_MOST_MOTTLE = 12
_MIN_SIDE = 32
_ADVICE = (
    "Lay the pieces apart on a plain background that is much darker or lighter than they are, "
    "and scan at 300 dpi."
)


@dataclass(frozen=True)
class Findings:
    """A page's `finds` and `size`, in its own pixels, y up. `notes` tell of short cuts."""

    name: str
    size: tuple[int, int]
    pixel_size: tuple[float, float] | None
    jpeg: bytes
    finds: list[Find]
    notes: list[str]


def findings_of(page: Page) -> Findings:
    if min(size := page.image.size) < _MIN_SIDE:
        raise ValueError(f"{page.name} is only {size[0]} x {size[1]} pixels. {_ADVICE}")
    shown, judged, has_margin = layers_of(page.image)
    background = background_of(np.asarray(judged), white=judged is not shown)
    if background.mottle > _MOST_MOTTLE:
        raise ValueError(f"{page.name} has no plain background. {_ADVICE}")
    nothing = ValueError(f"No pieces were found in {page.name}. {_ADVICE}")
    if not opened(~background.bare, 2).any():
        raise nothing
    picture = _working_picture(judged, background)
    height, width = picture.shape[:2]
    cues = cues_of(picture, background)
    least_area = max(_LEAST_SIZE, _LEAST_SHARE * min(height, width)) ** 2
    thickness = max(background.thickness * width / judged.width, _LEAST_SIZE / 2)
    covered, rough = covered_pixels(cues, thickness, least_area)
    patches = list(parts_of(opened(covered, 1), least_area))
    if not patches:
        raise nothing
    if len(patches) > MAX_FRAGMENTS:
        raise ValueError(
            f"{page.name} seems to hold {len(patches):,} pieces; the limit is {MAX_FRAGMENTS:,}. "
            + _ADVICE
        )
    finds = list(_finds(picture, cues, patches, size))
    jpeg = io.BytesIO()
    shown.resize((width, height)).save(jpeg, "JPEG", quality=92, subsampling=0)
    notes = [page.note] if page.note else []
    if has_margin:
        notes.append(f"The transparent margin of {page.name} is taken for background.")
    if width < size[0] and (width + 1) * (height + 1) > _MAX_WORKING_PIXELS:
        notes.append(f"{page.name} is traced at only {width} x {height} pixels, the limit.")
    if rough:
        notes.append(f"Part of {page.name} is too large to trace with care, and may be rough.")
    return Findings(page.name, size, page.pixel_size, jpeg.getvalue(), finds, notes)


def _working_picture(image: Image.Image, background: Background) -> Picture:
    def at(scale: float) -> Picture:
        return np.asarray(image.resize([max(1, round(side * scale)) for side in image.size]))

    scale = min(
        _WORKING_THICKNESS / max(background.thickness, _WORKING_THICKNESS),
        (_MAX_WORKING_PIXELS / (image.width * image.height)) ** 0.5,
    )
    picture = at(scale)
    blur = blur_of(picture) if background.thickness else 0
    return at(scale * _WORKING_BLUR / blur) if blur > _WORKING_BLUR else picture


def _finds(
    picture: Picture, cues: Cues, patches: list[tuple[Window, Flags]], page_size: tuple[int, int]
) -> Iterator[Find]:
    height, width = picture.shape[:2]
    stretch = page_size[0] / width, -page_size[1] / height
    clear = [
        filled(p).sum() for window, p in patches if not reaches_border(window, (height, width))
    ]
    usual = typical(clear or [patch.sum() for _, patch in patches])
    # A piece with a picture to itself may have been cropped to its box.
    cropped = len(patches) == 1 and patches[0][1].shape == (height, width)
    for window, patch in patches:
        for part, touches in parted(patch, cues.plain[window], usual):
            ring = rough_ring(part, window[1].start, window[0].start)
            on_border = ((ring == 0) | (ring == (width - 1, height - 1))).any(axis=1)
            outline = traced(picture, ring)
            outline = shapely.transform(outline, lambda points: (points - (0, height)) * stretch)
            yield Find(
                Polygon(shapely.orient_polygons(outline)),
                on_border=0 if cropped and not on_border.all() else float(on_border.mean()),
                faint=float(np.mean(cues.faint[ring[:, 1], ring[:, 0]] & ~on_border)),
                touches=touches,
            )
