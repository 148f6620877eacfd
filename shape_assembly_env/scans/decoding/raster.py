"""A picture's pages as upright 8-bit sRGB pixels, whatever its mode, and their resolution."""

import io
import re
import struct
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from numbers import Real
from pathlib import Path
from threading import RLock
from typing import IO

import numpy as np
import pillow_heif
from PIL import ExifTags, Image, ImageCms, ImageOps, ImageSequence, UnidentifiedImageError

from ...internal.storage import read_bytes
from ..scan import DRAWN_BY

# A4 at 900 dpi, or a 64-megapixel photo.
MAX_PIXELS = 80_000_000
# Sheets are kept as JPEG, which holds no longer side.
_MAX_SIDE = 65_500
_FORMATS = ("PNG", "JPEG", "TIFF", "BMP", "WEBP", "AVIF", "HEIF")
# A TIFF's tag for the kind of a frame, and its bits that mark a thumbnail or a mask.
_KIND, _NO_PAGE = ExifTags.Base.NewSubfileType, 0b101
# Neither PDFium nor `catch_warnings` is thread-safe.
_DECODING = RLock()

Dpi = tuple[float, float]
_UNKNOWN: Dpi = (0, 0)
LEAST_DPI, _MOST_DPI = 50, 9600
# Screens have 72 or 96 dpi times their zoom. Programs also write these when they know none.
_SCREEN_DPI = range(72, 481, 24)
_MM_PER_INCH = 25.4
_Tag = ExifTags.Base
_CAMERA_TAGS = (_Tag.FocalLength, _Tag.FNumber, _Tag.LensModel)
# Scanners name their make and model as cameras do. These words tell them apart.
_SCANNER = re.compile(
    r"scan|series|\b(lide|epson|hp|hewlett|brother|xerox|lexmark|fujitsu|plustek|mustek)\b", re.I
)
# EXIF's units of resolution, inches and centimetres, to the inch.
_UNITS_PER_INCH = {2: 1, 3: 2.54}

# Code points of ITU-T H.273 (CICP): the colour primaries, and the transfer function.
Cicp = tuple[int, int]
_SRGB: Cicp = (1, 13)
_HDR_TRANSFERS = (16, 18)  # PQ and HLG
# Those of video, and the unspecified ones, are near enough to sRGB's.
_USUAL_PRIMARIES = (0, 1, 2, 5, 6, 7)
_USUAL_TRANSFERS = (0, 1, 2, 4, 6, 13, 14, 15)
# Red, green and blue as XYZ under D50, which is how an ICC profile holds them.
_WIDE_PRIMARIES = {
    9: ((0.6734, 0.2790, -0.0019), (0.1656, 0.6753, 0.0300), (0.1251, 0.0456, 0.7969)),  # BT.2020
    12: ((0.5151, 0.2412, -0.0011), (0.2920, 0.6922, 0.0419), (0.1571, 0.0666, 0.7841)),  # P3
}
# Pillow does not pass the code points on. They are in this box or chunk, near the file's start.
_CICP_IN = {"AVIF": rb"colrnclx\0(.)\0(.)", "PNG": rb"\0\0\0\x04cICP(.)(.)"}
_CICP_IN_PROFILE = rb"cicp\0\0\0\0(.)(.)"
_HEADER_BYTES = 2**16
# Floats and 32-bit integers have no fixed white, and are written on one of these scales.
_WHITES = (1, 2**8 - 1, 2**16 - 1, 2**31 - 1)

pillow_heif.register_heif_opener()


@dataclass(frozen=True)
class Page:
    """An RGB or RGBA image, its resolutions across and down, and what was left out of it."""

    name: str
    image: Image.Image
    dpi: Dpi = _UNKNOWN
    note: str = ""

    @property
    def pixel_size(self) -> tuple[float, float] | None:
        """In millimetres. Only a scanner's resolution tells the size of things."""
        across, down = self.dpi
        in_range = all(LEAST_DPI <= each <= _MOST_DPI for each in self.dpi)
        is_scanned = in_range and round(across) not in _SCREEN_DPI
        return (_MM_PER_INCH / across, _MM_PER_INCH / down) if is_scanned else None


def raster_pages(path: Path, name: str) -> Iterator[Page]:
    """The main picture, or each page of a TIFF."""
    with _opened(path, name) as (image, _):
        indices, note = [image.tell()], ""
        if image.format == "TIFF":
            kinds = [frame.getexif().get(_KIND, 0) for frame in ImageSequence.Iterator(image)]
            indices = [index for index, kind in enumerate(kinds) if not kind & _NO_PAGE] or indices
        # A phone's JPEG is an MPO, whose further frames are previews and maps of depth.
        elif image.format != "MPO" and (frames := getattr(image, "n_frames", 1)) > 1:
            note = f"Only the main one of the {frames} pictures in {name} is read."
    for number, index in enumerate(indices, 1):
        label = f"{name}, page {number}" if len(indices) > 1 else name
        with _opened(path, name) as (image, file):
            image.seek(index)
            page = _decoded(image, file, label, note)
        yield page


def is_our_drawing(path: Path) -> bool:
    if path.suffix.lower() != ".png":
        return False
    with _opened(path, str(path)) as (image, _):
        return image.info.get("Software") == DRAWN_BY


def check_pixels(width: float, height: float) -> None:
    if width * height > MAX_PIXELS:
        raise Image.DecompressionBombError
    if max(width, height) > _MAX_SIDE:
        raise ValueError(f"it has a side of over {_MAX_SIDE:,} pixels, which is the limit")


@contextmanager
def explained(name: str) -> Iterator[None]:
    """Decode in one thread at a time, with errors that name the file and the cause."""
    try:
        with _DECODING, warnings.catch_warnings():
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
def _opened(path: Path, name: str) -> Iterator[tuple[Image.Image, IO[bytes]]]:
    """Through a file object: given the path, Pillow scrambles some TIFFs that lie on their side."""
    with explained(name), path.open("rb") as file:
        # JPEG's decoder looks a few bytes ahead, even if the end marker is all that is missing.
        padded = io.BytesIO(read_bytes(path) + bytes(8)) if file.read(2) == b"\xff\xd8" else file
        with Image.open(padded, formats=_FORMATS) as image:
            yield image, file


def _decoded(image: Image.Image, file: IO[bytes], name: str, note: str) -> Page:
    check_pixels(*image.size)
    try:
        exif = image.getexif()
    except SyntaxError:
        exif, note = Image.Exif(), f"{note} The EXIF data of {name} is damaged, and ignored."
    dpi = _dpi_of(image, exif)
    image.load()  # Which turns a TIFF, and takes its tag away.
    profile, cicp = image.info.get("icc_profile"), _cicp_of(image, file)
    levels = _in_eight_bits(image, exif)
    opacity = levels.convert("RGBA").getchannel("A") if levels.has_transparency_data else None
    try:
        colours = _in_srgb(levels, profile, cicp)
    except ImageCms.PyCMSError:
        colours = _in_srgb(levels, None, cicp)
        note = f"{note} The colour profile of {name} cannot be used, so sRGB is assumed."
    colours.info = {}  # Or the old profile and comments would be saved with these pixels.
    if opacity:
        colours.putalpha(opacity)
    # Only now that `info` is empty: Pillow would write its tags anew, and fails on odd ones.
    colours.getexif()[ExifTags.Base.Orientation] = exif.get(ExifTags.Base.Orientation, 1)
    ImageOps.exif_transpose(colours, in_place=True)
    return Page(name, colours, dpi, note.strip())


def _dpi_of(image: Image.Image, exif: Image.Exif) -> Dpi:
    """Across and down, once the picture is upright. A camera's is unknown."""
    from_camera = any(tag in exif.get_ifd(ExifTags.IFD.Exif) for tag in _CAMERA_TAGS)
    device = f"{exif.get(_Tag.Make, '')} {exif.get(_Tag.Model, '')}".strip(" \0")
    if from_camera or (device and not _SCANNER.search(f"{device} {exif.get(_Tag.Software)}")):
        return _UNKNOWN
    # From a JPEG's EXIF data, Pillow takes only the resolution across.
    if "dpi" in image.info and (image.format != "JPEG" or image.info.get("jfif_unit")):
        across, down = map(float, image.info["dpi"])
    else:
        units = _UNITS_PER_INCH.get(exif.get(_Tag.ResolutionUnit, 2), 0)
        given = (exif.get(tag) for tag in (_Tag.XResolution, _Tag.YResolution))
        across, down = (units * float(each) if isinstance(each, Real) else 0 for each in given)
    # A HEIF picture has been turned already, and its tag reset.
    orientation = image.info.get("original_orientation") or exif.get(_Tag.Orientation)
    return (down, across) if orientation in (5, 6, 7, 8) else (across, down)


def _cicp_of(image: Image.Image, file: IO[bytes]) -> Cicp:
    if nclx := image.info.get("nclx_profile"):
        return nclx["color_primaries"], nclx["transfer_characteristics"]
    found = re.search(_CICP_IN_PROFILE, image.info.get("icc_profile") or b"", re.DOTALL)
    if not found and image.format in _CICP_IN:
        file.seek(0)
        found = re.search(_CICP_IN[image.format], file.read(_HEADER_BYTES), re.DOTALL)
    return (ord(found[1]), ord(found[2])) if found else _SRGB


def _in_eight_bits(image: Image.Image, tags: Image.Exif) -> Image.Image:
    """Pillow's own conversion would clip deep greys at 255."""
    if not image.mode.startswith(("I", "F")):
        return image
    levels = np.nan_to_num(np.asarray(image, np.float32), posinf=0)
    tiff = tags if image.format == "TIFF" else {}
    if image.mode.startswith("I;16"):
        white = 2 ** tiff.get(ExifTags.Base.BitsPerSample, 16) - 1
    else:  # Highlights may overshoot.
        white = next((white for white in _WHITES if levels.max() < 2 * white), _WHITES[-1])
    shares = (levels / white).clip(0, 1)
    if tiff.get(ExifTags.Base.PhotometricInterpretation) == 0:  # White is zero.
        shares = 1 - shares
    return Image.fromarray((255 * shares).round().astype(np.uint8))


def _in_srgb(image: Image.Image, profile: bytes | None, cicp: Cicp) -> Image.Image:
    """RGB, from 8-bit levels. A profile that is damaged, or of another mode, is a `PyCMSError`."""
    primaries, transfer = cicp
    profile = None if image.mode == "LAB" else profile  # Pillow converts that to sRGB itself.
    grey = image.mode in ("1", "L", "LA")
    mode = "CMYK" if image.mode == "CMYK" else "L" if grey and profile else "RGB"
    image = image if image.mode == mode else image.convert(mode)
    if transfer in _HDR_TRANSFERS:
        raise ValueError("it is in HDR (PQ or HLG), and only standard range (SDR) is supported")
    if not profile and transfer not in _USUAL_TRANSFERS:
        raise ValueError(f"its transfer function, number {transfer} of H.273, is not supported")
    if profile := profile or _icc(primaries):
        srgb = ImageCms.createProfile("sRGB")
        transform = ImageCms.buildTransform(io.BytesIO(profile), srgb, image.mode, "RGB")
        # Most profiles are sRGB's own, and would only cost time and add rounding errors.
        probe = Image.frombytes(image.mode, (32, 32), np.random.default_rng(0).bytes(4 * 32**2))
        if np.abs(np.asarray(transform.apply(probe), int) - probe.convert("RGB")).max() > 1:
            return transform.apply(image)
    return image if image.mode == "RGB" else image.convert("RGB")


def _icc(primaries: int) -> bytes | None:
    """sRGB's profile with these primaries, unless they are its own."""
    if primaries in _USUAL_PRIMARIES:
        return None
    if primaries not in _WIDE_PRIMARIES:
        raise ValueError(f"its colour primaries, number {primaries} of H.273, are not supported")
    profile = bytearray(ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes())
    for tag, xyz in zip((b"rXYZ", b"gXYZ", b"bXYZ"), _WIDE_PRIMARIES[primaries], strict=True):
        (start,) = struct.unpack_from(">I", profile, profile.index(tag) + 4)
        struct.pack_into(">3i", profile, start + 8, *(round(2**16 * value) for value in xyz))
    return bytes(profile)
