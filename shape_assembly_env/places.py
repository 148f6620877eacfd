"""What `locate` returns, and the box's picture that it takes."""

import os
from pathlib import Path
from typing import NamedTuple

from PIL import Image

from .geometry import Shape
from .scans.decoding import pages_of

PicturePath = str | os.PathLike[str]


class Place(NamedTuple):
    """Where a fragment may lie, in shares of a picture's width and height from its top left."""

    x: float
    y: float
    angle: float  # by which to turn it, in degrees counter-clockwise
    confidence: float
    outline: Shape


def read_picture(picture: PicturePath) -> Image.Image:
    if not (isinstance(picture, str | os.PathLike) and Path(picture).is_file()):
        raise ValueError(f"There is no file {picture}. Give the path of the box's picture.")
    image = next(pages_of(Path(picture), Path(picture).name)).image
    image.thumbnail((2048, 2048))  # It leaves about 25 pixels for each of 5,000 pieces.
    return image.convert("RGB")
