"""`shape-assembly show`."""

from dataclasses import dataclass
from pathlib import Path

from ..drawing.numbered import reading_png, scan_png
from ..internal.checks import check_count
from ..internal.storage import write_file
from ..internal.wording import counted
from .flags import FileFlags, OutFlag, printable


@dataclass(frozen=True, kw_only=True)
class ShowFlags(FileFlags):
    """Say how a file is read, and draw it: the target, the numbered pieces, and what is set aside.

    Example: shape-assembly show sheet -o read.png
    """

    out: OutFlag[Path | None] = None
    """Where to write the picture, a .png file."""
    index: int = 0
    """Which puzzle of the file, counting from 0."""


def run(options: ShowFlags) -> None:
    options.check_out(options.out, ".png")
    readings = options.readings()
    reading = readings[check_count("index", options.index, 0, len(readings) - 1)]
    puzzle, aside = reading.drawn or reading.puzzle, [each.drawn.shape for each in reading.unused]
    if options.out:
        scan = reading.scan
        write_file(options.out, scan_png(scan) if scan else reading_png(puzzle, aside))
    target = "no target" if puzzle.target is None else f"a target of area {puzzle.target.area:.6g}"
    print(printable(f"{puzzle.name}: {counted(len(puzzle.fragments), 'piece')}, and {target}."))
    if reading.note:
        print(printable(reading.note))
    if options.out:
        print(printable(f"Wrote {options.out}."))
