"""A file's pages as upright 8-bit pixels, whatever its mode."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import ExifTags, Image, ImageOps, UnidentifiedImageError

from .scan import DRAWN_BY

# A4 at 900 dpi, or a 64-megapixel photo.
MAX_PIXELS = 80_000_000
MIN_SIDE = 32
_FORMATS = ("PNG", "JPEG", "TIFF", "BMP", "WEBP")
# What programs write when they know no resolution.
_SCREEN_DPI = (72, 96, 144)
_SCANNER_DPI = (50, 9600)
_MM_PER_INCH = 25.4


@dataclass(frozen=True)
class Page:
    """An RGB or RGBA image, and a pixel's width and height in millimetres if they are known."""

    name: str
    image: Image.Image
    pixel_size: tuple[float, float] | None


def pages_of(path: Path, name: str) -> Iterator[Page]:
    """One page, or all those of a TIFF."""
    with _explained(name), Image.open(path, formats=_FORMATS) as image:
        count = getattr(image, "n_frames", 1) if image.format == "TIFF" else 1
    for index in range(count):
        with _explained(name), Image.open(path, formats=_FORMATS) as image:
            image.seek(index)
            page = _decoded(image, name if count == 1 else f"{name}, page {index + 1}")
        yield page


def is_our_drawing(path: Path) -> bool:
    with _explained(str(path)), Image.open(path, formats=_FORMATS) as image:
        return image.info.get("Software") == DRAWN_BY


@contextmanager
def _explained(name: str) -> Iterator[None]:
    try:
        with warnings.catch_warnings():
            # Pillow warns of sizes that we refuse, and of damaged tags that we can do without.
            warnings.simplefilter("ignore")
            yield
    except Image.DecompressionBombError:
        raise ValueError(
            f"{name} has over {MAX_PIXELS // 10**6} million pixels, which is the limit. "
            "Scan at 300 dpi, or scale the picture down."
        ) from None
    except UnidentifiedImageError:
        raise ValueError(f"{name} is not a picture. Save it as PNG, JPEG or TIFF.") from None
    except (OSError, SyntaxError, EOFError, ValueError) as error:
        raise ValueError(f"{name} cannot be read: {error}. Scan or save it again.") from None


def _decoded(image: Image.Image, name: str) -> Page:
    if image.width * image.height > MAX_PIXELS:
        raise Image.DecompressionBombError
    if min(image.size) < MIN_SIDE:
        raise ValueError(f"it is only {image.width} x {image.height} pixels")
    pixel_size = _pixel_size(image)
    ImageOps.exif_transpose(image, in_place=True)
    if image.mode.startswith(("I", "F")):
        # Converting would clip these at 255, and few of them use all their range.
        levels = np.nan_to_num(np.asarray(image, np.float32)).clip(0)
        image = Image.fromarray((levels * (255 / (levels.max() or 1))).round().astype(np.uint8))
    return Page(name, image.convert("RGBA" if image.has_transparency_data else "RGB"), pixel_size)


def _pixel_size(image: Image.Image) -> tuple[float, float] | None:
    """Once the image is upright. A camera's resolution says nothing of the size of things."""
    exif = image.getexif()
    across, down = map(float, image.info.get("dpi", (0, 0)))
    low, high = _SCANNER_DPI
    if (
        ExifTags.Base.FocalLength in exif.get_ifd(ExifTags.IFD.Exif)
        or not (low <= across <= high and low <= down <= high)
        or round(across) in _SCREEN_DPI
    ):
        return None
    if exif.get(ExifTags.Base.Orientation) in (5, 6, 7, 8):  # It lies on its side.
        across, down = down, across
    return _MM_PER_INCH / across, _MM_PER_INCH / down
