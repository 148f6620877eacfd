"""Everything that lies on one page, traced."""

import io
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import shapely
from PIL import Image
from shapely import Polygon

from ..arrays import Flags, Picture
from ..limits import MAX_FRAGMENTS
from .background import Background, background_of
from .blur import blur_of
from .cues import Cues, cues_of
from .decoding import Page
from .edges import rough_ring, traced
from .masks import Window, filled, opened, parts_of, reaches_border
from .silhouettes import covered_pixels
from .sorting import Find, typical
from .touching import parted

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
# Pieces on a transparent background are shown on this.
_BACKDROP = "#d8d8d8"
_ADVICE = (
    "Lay the pieces apart on a plain background that is much darker or lighter than they are, "
    "and scan at 300 dpi."
)


@dataclass(frozen=True)
class Findings:
    """A page's `finds` and `size`, in its own pixels, y up."""

    name: str
    size: tuple[int, int]
    pixel_size: tuple[float, float] | None
    jpeg: bytes
    finds: list[Find]


def findings_of(page: Page) -> Findings:
    shown, judged = _layers(page.image)
    background = background_of(np.asarray(judged), white=judged is not shown)
    if background.mottle > _MOST_MOTTLE:
        raise ValueError(f"{page.name} has no plain background. {_ADVICE}")
    nothing = ValueError(f"No pieces were found in {page.name}. {_ADVICE}")
    if not opened(~background.bare, 2).any():
        raise nothing
    picture = _working_picture(judged, background)
    height, width = picture.shape[:2]
    cues = cues_of(picture, background)
    patches = _patches(cues, background.thickness * width / judged.width)
    if not patches:
        raise nothing
    if len(patches) > MAX_FRAGMENTS:
        raise ValueError(
            f"{page.name} seems to hold {len(patches):,} pieces; the limit is {MAX_FRAGMENTS:,}. "
            + _ADVICE
        )
    finds = list(_finds(picture, cues, patches, judged.size))
    jpeg = io.BytesIO()
    shown.resize((width, height)).save(jpeg, "JPEG", quality=92, subsampling=0)
    return Findings(page.name, judged.size, page.pixel_size, jpeg.getvalue(), finds)


def _layers(image: Image.Image) -> tuple[Image.Image, Image.Image]:
    """The RGB images to show and to trace. Cut-outs are traced by opacity, as black on white."""
    if image.mode == "RGB":
        return image, image
    alpha = image.getchannel("A")
    shown = Image.new("RGB", image.size, _BACKDROP)
    shown.paste(image, mask=alpha)
    cut_out = np.mean(np.asarray(alpha) < 128) > _LEAST_SHARE
    return shown, alpha.point(lambda level: 255 - level).convert("RGB") if cut_out else shown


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


def _patches(cues: Cues, thickness: float) -> list[tuple[Window, Flags]]:
    least_area = max(_LEAST_SIZE, _LEAST_SHARE * min(cues.edges.shape)) ** 2
    covered = covered_pixels(cues, max(thickness, _LEAST_SIZE / 2), least_area)
    return list(parts_of(opened(covered, 1), least_area))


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
