"""Scans and photos of real pieces, from files to a `Scan`.

`decoding` gives each page's pixels, `finding` tells the pieces from the background, and `tracing`
follows each outline to a fraction of a pixel. `reading` joins the pages, with `sorting` to set
aside what is no piece and `notes` to report.
"""

import os
from pathlib import Path

from .scan import Scan


def read_scan(*paths: str | os.PathLike[str]) -> Scan:
    """The pieces in some pictures, or folders of pictures, as outlines on one scale."""
    from .reading import read_pictures  # OpenCV is slow to import.

    return read_pictures([Path(path) for path in paths])
