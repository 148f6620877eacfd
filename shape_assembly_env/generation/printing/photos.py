"""A user's own pictures: one file, or a folder that is divided among the splits."""

import hashlib
import mimetypes
import warnings
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from PIL import Image, ImageOps

from ...internal.arrays import Array
from ...internal.wording import counted
from ...scans.decoding import pages_of
from ...scans.scan import SUFFIXES
from .faces import packed_pixels

# Validation and test each get about this share of a folder.
_HELD_OUT = 0.1
_MAX_NAMED = 5
_KEPT_BYTES = 2**29
_kept: dict[tuple[str, int, int], Array] = {}


class PhotoFile(NamedTuple):
    digest: str  # of the file's bytes
    path: Path


def photos_of(path: Path, split: str) -> list[PhotoFile]:
    """The photos of a split: one file, or the split's share of a folder and its subfolders.

    A photo's bytes decide its split, so that a copy or a new name cannot bring it into another, and
    adding photos moves none.
    """
    if path.is_file():
        return [_photo(path)]
    if not path.is_dir():
        raise FileNotFoundError(
            f'There is no file or folder {path}. picture is "generated", a picture, a folder of '
            "them, or a function of (size, rng)."
        )
    photos = [
        PhotoFile(*each) for each in sorted(dict(map(_photo, _pictures_within(path))).items())
    ]
    if own := [photo for photo in photos if _split_of(photo) == split]:
        return own
    raise ValueError(
        f"{path} holds {counted(len(photos), 'different picture')}, and none falls in the {split} "
        f"split. Validation and test each get about {_HELD_OUT:.0%} of a folder, so add more "
        "pictures, or name a single file."
    )


def fitted(image: Any, width: int, height: int) -> Array:
    """Packed pixels of an array or a PIL image, scaled to cover that size and cropped to it."""
    if not isinstance(image, Image.Image):
        pixels = np.asarray(image)
        if pixels.dtype != np.uint8 or pixels.shape[2:] != (3,) or not pixels.size:
            raise ValueError(
                "A picture function must return (size, size, 3) uint8 RGB or a PIL image, not "
                f"{pixels.shape} {pixels.dtype}."
            )
        image = Image.fromarray(pixels)
    if image.has_transparency_data:  # It is printed on white.
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    covering = ImageOps.fit(image.convert("RGB"), (width, height), Image.Resampling.LANCZOS)
    return packed_pixels(np.asarray(covering))


def decoded(photo: PhotoFile, width: int, height: int) -> Array:
    """The photo's pixels, fitted to that size and cached, since decoding is slow."""
    key = (photo.digest, width, height)
    # Other threads add to the cache and clear it meanwhile.
    if (pixels := _kept.get(key)) is None:
        if sum(each.nbytes for each in _kept.copy().values()) > _KEPT_BYTES:
            _kept.clear()
        image = next(pages_of(photo.path, str(photo.path))).image
        pixels = _kept[key] = fitted(image, width, height)
    return pixels


def _split_of(photo: PhotoFile) -> str:
    share = int(photo.digest[:8], 16) / 16**8
    return "test" if share < _HELD_OUT else "train" if share < 1 - _HELD_OUT else "validation"


def _pictures_within(folder: Path) -> list[Path]:
    files = [
        path
        for path in sorted(folder.rglob("*"))
        if path.is_file() and not any(part[0] == "." for part in path.relative_to(folder).parts)
    ]
    skipped = [
        path.name
        for path in files
        if path.suffix.lower() not in SUFFIXES
        and (mimetypes.guess_type(path.name)[0] or "").startswith("image/")
    ]
    if skipped:
        warnings.warn(
            f"{len(skipped)} pictures in {folder} are of a kind that cannot be read, and are left "
            f"out: {', '.join(skipped[:_MAX_NAMED])}. Save them as PNG or JPEG.",
            stacklevel=1,
        )
    return [path for path in files if path.suffix.lower() in SUFFIXES]


def _photo(path: Path) -> PhotoFile:
    status = path.stat()
    return PhotoFile(_digest(path.resolve(), status.st_size, status.st_mtime_ns), path.resolve())


@cache
def _digest(path: Path, *version: int) -> str:
    """A file's hash, cached by size and time, since every trial makes a new environment."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
