"""`shape-assembly matches`."""

import csv
import io
from collections.abc import Sequence
from dataclasses import astuple, dataclass, replace
from pathlib import Path

from ..evaluation.table import for_spreadsheet
from ..internal.checks import check_count
from ..internal.progress import waiting
from ..internal.storage import write_file
from ..matching import Match, of_each_fragment, ranked_matches
from ..numbering import numbers_of
from ..pages.matches import matches_html
from ..puzzle import Puzzle
from .flags import OutFlag, TurningFlags, printable


@dataclass(frozen=True, kw_only=True)
class MatchesFlags(TurningFlags):
    """List the likeliest joins of each piece, to check by hand.

    Example: shape-assembly matches sheet -o matches.html
    """

    out: OutFlag[Path | None] = None
    """A .csv table, or an .html page of pictures, to write. Without it, the table is printed."""
    best: int = 5
    """How many matches to list for each piece."""
    index: int = 0
    """Which puzzle of the file, counting from 0."""


def run(options: MatchesFlags) -> None:
    most, out = check_count("best", options.best, 1), options.out
    options.check_out(out, ".csv", ".html")
    readings = options.readings(**options.rules())
    reading = readings[check_count("index", options.index, 0, len(readings) - 1)]
    puzzle = replace(reading.drawn or reading.puzzle, **options.rules())
    with waiting(printable(puzzle.name)):
        best = of_each_fragment(ranked_matches(puzzle), puzzle, most)
    if out is None:
        print(_table(puzzle, best), end="")
    else:
        write_file(out, (_table if out.suffix.lower() == ".csv" else matches_html)(puzzle, best))
        print(printable(f"Wrote {out}."))


def _table(puzzle: Puzzle, best: Sequence[Sequence[Match]]) -> str:
    names = [str(each.get("name", each.get("id", ""))) for each in puzzle.properties[1:]]
    labels = [[*map(for_spreadsheet, each)] for each in zip(numbers_of(puzzle), names, strict=True)]
    writer = csv.writer(text := io.StringIO(), lineterminator="\n")
    text.write("piece,name,rank,other,other_name,confidence,x,y,angle,flip\n")
    for matches in best:
        for rank, (first, second, pose, confidence, _) in enumerate(matches, 1):
            writer.writerow(
                [*labels[first], rank, *labels[second], round(confidence, 4), *astuple(pose)]
            )
    return text.getvalue()
