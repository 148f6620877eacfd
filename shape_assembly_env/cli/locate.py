"""`shape-assembly locate`."""

import pkgutil
from dataclasses import dataclass
from pathlib import Path

from ..drawing.numbered import places_png
from ..internal.storage import write_file
from ..numbering import numbers_of
from .flags import FileFlags, OutFlag, printable


@dataclass(frozen=True, kw_only=True)
class LocateFlags(FileFlags):
    """Find where pieces go. Example: shape-assembly locate pieces.jpg --picture box.jpg"""

    picture: Path
    """The picture that the pieces make, such as a photo of the box's lid."""
    count: int | None = None
    """The number of pieces in the whole puzzle, which makes the search quicker."""
    out: OutFlag[Path | None] = None
    """Where to draw the places, a .png file."""


def run(options: LocateFlags) -> None:
    options.check_out(options.out, ".png")
    locate = pkgutil.resolve_name("shape_assembly_agents:locate")
    found = locate(puzzle := options.readings()[0].puzzle, options.picture, options.count)
    places = dict(zip(numbers_of(puzzle), found, strict=True))
    if options.out:
        write_file(options.out, places_png(options.picture, places))
        print(printable(f"Wrote {options.out}."))
    print("piece   across    down   turn  confidence")
    for number, own in places.items():
        for x, y, angle, confidence, _ in own:
            print(printable(f"{number:>5} {x:8.1%} {y:7.1%} {angle:6.0f} {confidence:11.2f}"))
