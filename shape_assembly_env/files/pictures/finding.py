"""Everything that lies on one page, traced."""

import io
from dataclasses import dataclass

import numpy as np
import shapely
from PIL import Image
from shapely import Polygon

from ...arrays import Flags, Picture
from ...limits import MAX_FRAGMENTS
from .background import background_of
from .decoding import Page
from .edges import rough_ring, traced
from .masks import Window, filled, opened, parts_of
from .silhouettes import Silhouettes, silhouettes_of
from .sorting import Find, typical
from .touching import parted

# Pictures are scaled down until a piece's widest disc has this radius. An edge is then about a
# pixel wide however it was taken, and a tenth of a pixel is 0.03% of the piece.
_WORKING_THICKNESS = 120
# Which keeps the memory under 2 GB.
_MAX_WORKING_PIXELS = 20_000_000
# Anything smaller is a speck: in pixels across, and as a share of the picture's shorter side.
_LEAST_SIZE = 16
_LEAST_SHARE = 0.01
# An edge is faint where its slope is under this many times the background's noise.
_FAINT = 1.5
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
    background = background_of(np.asarray(judged))
    scale = min(
        _WORKING_THICKNESS / max(background.thickness, _WORKING_THICKNESS),
        (_MAX_WORKING_PIXELS / (judged.width * judged.height)) ** 0.5,
    )
    size = max(1, round(judged.width * scale)), max(1, round(judged.height * scale))
    picture = np.asarray(judged.resize(size, Image.Resampling.BICUBIC))
    silhouettes = silhouettes_of(picture, background)
    patches = _patches(silhouettes)
    if not patches:
        raise ValueError(f"No pieces were found in {page.name}. {_ADVICE}")
    if len(patches) > MAX_FRAGMENTS:
        raise ValueError(
            f"{page.name} seems to hold {len(patches):,} pieces; the limit is {MAX_FRAGMENTS:,}. "
            + _ADVICE
        )
    usual = typical([patch.sum() for _, patch in patches])
    finds = []
    for window, patch in patches:
        parts = parted(patch, silhouettes.plain[window], usual)
        for part in parts:
            finds.append(_find(picture, silhouettes, window, part, len(parts) > 1, judged.size))
    jpeg = io.BytesIO()
    shown.resize(size, Image.Resampling.BICUBIC).save(jpeg, "JPEG", quality=92, subsampling=0)
    return Findings(page.name, judged.size, page.pixel_size, jpeg.getvalue(), finds)


def _layers(image: Image.Image) -> tuple[Image.Image, Image.Image]:
    """The RGB images to show and to trace. Cut-outs are traced by opacity, as dark on light."""
    if image.mode == "RGB":
        return image, image
    alpha = image.getchannel("A")
    shown = Image.new("RGB", image.size, _BACKDROP)
    shown.paste(image, mask=alpha)
    cut_out = np.mean(np.asarray(alpha) < 128) > _LEAST_SHARE
    return shown, alpha.point(lambda level: 255 - level).convert("RGB") if cut_out else shown


def _patches(silhouettes: Silhouettes) -> list[tuple[Window, Flags]]:
    least = max(_LEAST_SIZE, _LEAST_SHARE * min(silhouettes.covered.shape))
    parts = parts_of(opened(silhouettes.covered, 1), least_area=least**2)
    return [(window, filled(part)) for window, part in parts]


def _find(
    picture: Picture,
    silhouettes: Silhouettes,
    window: Window,
    mask: Flags,
    touches: bool,
    page_size: tuple[int, int],
) -> Find:
    height, width = picture.shape[:2]
    ring = rough_ring(mask, window[1].start, window[0].start)
    on_border = ((ring <= 0) | (ring >= (width - 1, height - 1))).any(axis=1)
    trace = traced(picture, ring)
    stretch = page_size[0] / width, -page_size[1] / height
    outline = shapely.transform(trace.outline, lambda points: (points - (0, height)) * stretch)
    return Find(
        Polygon(shapely.orient_polygons(outline)),
        on_border=float(on_border.mean()),
        faint=float(np.mean(trace.slopes < _FAINT * silhouettes.noise)),
        touches=touches,
    )
