"""A picture's pages as upright 8-bit pixels, whatever its mode."""

import io
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pillow_heif
from PIL import ExifTags, Image, ImageSequence, UnidentifiedImageError

from ...storage import read_bytes
from ..scan import DRAWN_BY

# A4 at 900 dpi, or a 64-megapixel photo.
MAX_PIXELS = 80_000_000
_FORMATS = ("PNG", "JPEG", "TIFF", "BMP", "WEBP", "AVIF", "HEIF")
# What programs write when they know no resolution.
_SCREEN_DPI = (72, 96, 144)
_SCANNER_DPI = (50, 9600)
_MM_PER_INCH = 25.4
# What sets a picture upright, by its EXIF orientation. Pillow's own `exif_transpose`
# also writes the other tags anew, and fails on odd ones.
_UPRIGHT = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}
# A TIFF's tag for the kind of a frame, and its bits that mark a thumbnail or a mask.
_KIND, _NO_PAGE = ExifTags.Base.NewSubfileType, 0b101

pillow_heif.register_heif_opener()


@dataclass(frozen=True)
class Page:
    """An RGB or RGBA image, its resolutions across and down, and what was left out of it."""

    name: str
    image: Image.Image
    dpi: tuple[float, float] = (0, 0)
    note: str = ""

    @property
    def pixel_size(self) -> tuple[float, float] | None:
        """In millimetres, if the resolution is a scanner's."""
        (across, down), (low, high) = self.dpi, _SCANNER_DPI
        known = low <= across <= high and low <= down <= high and round(across) not in _SCREEN_DPI
        return (_MM_PER_INCH / across, _MM_PER_INCH / down) if known else None


def raster_pages(path: Path, name: str) -> Iterator[Page]:
    """The main picture, or each page of a TIFF."""
    with _opened(path, name) as image:
        indices, note = [image.tell()], ""
        if image.format == "TIFF":
            kinds = [frame.getexif().get(_KIND, 0) for frame in ImageSequence.Iterator(image)]
            indices = [index for index, kind in enumerate(kinds) if not kind & _NO_PAGE] or indices
        # A phone's JPEG is an MPO, whose further frames are previews and maps of depth.
        elif image.format != "MPO" and (frames := getattr(image, "n_frames", 1)) > 1:
            note = f"Only the main one of the {frames} pictures in {name} is read."
    for number, index in enumerate(indices, 1):
        with _opened(path, name) as image:
            image.seek(index)
            page = _decoded(image, f"{name}, page {number}" if len(indices) > 1 else name, note)
        yield page


def is_our_drawing(path: Path) -> bool:
    if path.suffix.lower() != ".png":
        return False
    with _opened(path, str(path)) as image:
        return image.info.get("Software") == DRAWN_BY


def check_pixels(width: float, height: float) -> None:
    if width * height > MAX_PIXELS:
        raise Image.DecompressionBombError


@contextmanager
def explained(name: str) -> Iterator[None]:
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
    except (OSError, SyntaxError, EOFError, ValueError, TypeError, RuntimeError) as error:
        cause = str(error).strip().rstrip(".")
        raise ValueError(f"{name} cannot be read: {cause}. Scan or save it again.") from None


@contextmanager
def _opened(path: Path, name: str) -> Iterator[Image.Image]:
    """Through a file object: given the path, Pillow scrambles some TIFFs that lie on their side."""
    with explained(name), path.open("rb") as file:
        # JPEG's decoder looks a few bytes ahead, even if the end marker is all that is missing.
        padded = io.BytesIO(read_bytes(path) + bytes(8)) if file.read(2) == b"\xff\xd8" else file
        with Image.open(padded, formats=_FORMATS) as image:
            yield image


def _decoded(image: Image.Image, name: str, note: str) -> Page:
    check_pixels(*image.size)
    across, down = map(float, image.info.get("dpi", (0, 0)))
    try:
        exif = image.getexif()
    except SyntaxError:
        exif, note = (
            Image.Exif(),
            f"{note} The EXIF data of {name} is damaged, and ignored.".strip(),
        )
    if exif.get(ExifTags.Base.Orientation) in (5, 6, 7, 8):  # It lies on its side.
        across, down = down, across
    if ExifTags.Base.FocalLength in exif.get_ifd(ExifTags.IFD.Exif):
        across = down = 0  # A camera's resolution says nothing of the size of things.
    image.load()  # Which turns a TIFF, and takes its tag away.
    if (turn := _UPRIGHT.get(exif.get(ExifTags.Base.Orientation, 1))) is not None:
        image = image.transpose(turn)
    if image.mode.startswith(("I", "F")):
        # Converting would clip these at 255, and few of them use all their range.
        levels = np.nan_to_num(np.asarray(image, np.float32)).clip(0)
        image = Image.fromarray((levels * (255 / (levels.max() or 1))).round().astype(np.uint8))
    mode = "RGBA" if image.has_transparency_data else "RGB"
    return Page(name, image if image.mode == mode else image.convert(mode), (across, down), note)
