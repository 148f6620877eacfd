"""Scans and photos of real pieces. A picture passes through these modules in turn:

`decoding` gives its pixels, and `background` models what lies behind the pieces. `cues` and
`silhouettes` tell the two apart, `touching` parts what lies too close, and `edges` traces each
outline to a fraction of a pixel. `finding` drives these for one page. `reading` joins the pages,
with `sorting` to set aside what is no piece and `notes` to report.
"""

import os
from pathlib import Path

from .scan import Scan

SUFFIXES = (".png", ".jpg", ".jpeg", ".tif", ".tiff", ".bmp", ".webp")


def read_scan(*paths: str | os.PathLike[str]) -> Scan:
    """The pieces in some pictures, or folders of pictures, as outlines on one scale."""
    from .folders import pictures_in
    from .reading import read_pictures  # OpenCV is slow to import.

    return read_pictures(pictures_in([Path(path) for path in paths], SUFFIXES))
