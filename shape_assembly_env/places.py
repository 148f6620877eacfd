"""What `locate` returns, and the box's picture that it takes."""

import os
from pathlib import Path
from typing import NamedTuple

from PIL import Image

from .geometry import Shape

_LONGEST_SIDE = 2048  # It leaves about 25 pixels for each of 5,000 pieces.


class Place(NamedTuple):
    """Where a fragment may lie on the picture, and the probability that it does.

    `x` and `y` are its centroid, as shares of the picture's width and height from the top left, and
    `outline` is in the same shares. To lie so, it is mirrored if `flip`, and then turned
    counter-clockwise by `angle` degrees, as by a `Pose`.
    """

    x: float
    y: float
    angle: float
    confidence: float
    flip: bool
    outline: Shape


def read_picture(picture: str | os.PathLike[str]) -> Image.Image:
    """A file's first page as upright sRGB, no finer than is needed."""
    from .scans.decoding import pages_of  # OpenCV is slow to import.
    from .scans.transparency import flattened

    if not isinstance(picture, str | os.PathLike):
        raise ValueError(f"picture must be the path of a file, not a {type(picture).__name__}.")
    if not (path := Path(picture)).is_file():
        raise FileNotFoundError(f"There is no file {path}. Give the path of the box's picture.")
    image = next(pages_of(path, path.name)).image
    image.thumbnail((_LONGEST_SIDE, _LONGEST_SIDE))
    return image if image.mode == "RGB" else flattened(image)
