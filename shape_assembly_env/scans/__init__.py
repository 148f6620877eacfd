"""Photos and scans of real pieces, from files to a `Scan`.

`decoding` gives each page's pixels. `reading` asks the finder, a network, what lies on it, unless
`transparency` tells. `combining` joins the pages, with `sorting` to set aside what is no piece,
`duplicates` what was photographed before, and `notes` to report.
"""

import os
from collections.abc import Collection
from dataclasses import replace
from pathlib import Path

from .notes import on_skipped
from .scan import Scan


def read_scan(
    *paths: str | os.PathLike[str],
    finder: str | os.PathLike[str] = "finder",
    progress: bool = False,
    keep: Collection[str] = (),
) -> Scan:
    """The pieces in some pictures, or folders of pictures, as outlines on one scale.

    `finder` is a file of weights from `shape-assembly train finder`; by default the shipped one.
    With `progress`, long work shows how far it has got, on standard error. `keep` has the
    labels of shapes that would be set aside, but are pieces.
    """
    from .combining import combine  # OpenCV is slow to import.
    from .decoding import pictures_in
    from .reading import read_pages

    pictures, skipped = pictures_in([Path(path) for path in paths])
    scan = combine(read_pages(pictures, finder, progress), keep)
    return replace(scan, notes=(*scan.notes, *on_skipped(skipped)))
