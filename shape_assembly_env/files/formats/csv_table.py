"""Reading CSV with the columns `piece`, `x` and `y`: one row for each vertex of an outline."""

import csv
import io
import itertools
import math
import re
from collections.abc import Iterator

from shapely import Polygon

from ...geometry import check_vertex_count
from ...internal.limits import check_shape_count
from ...internal.wording import counted
from ..contents import Drawing, Region, Source

_COLUMNS = ("piece", "x", "y")
_DELIMITERS = ",;\t|"
# Spreadsheets put a title or a few remarks above the header.
_MAX_ROWS_ABOVE = 20
# A data frame writes the id 7 as 7.0 once its column has held a blank.
_WHOLE = re.compile(r"(-?\d{1,15})([.,]0*)?")


def drawing_of(text: str) -> Drawing:
    outlines: dict[int | str, list[tuple[float, float]]] = {}
    first_lines: dict[int | str, int] = {}
    marks: dict[str, int] = {}
    for count, (line, (piece, x, y)) in enumerate(_rows(text), 1):
        name = int(whole[1]) if (whole := _WHOLE.fullmatch(piece)) else piece
        first_lines.setdefault(name, line)
        point = _number(x, "x", line, marks), _number(y, "y", line, marks)
        outlines.setdefault(name, []).append(point)
        check_vertex_count(count, "The table")
        check_shape_count(len(outlines))
    if not outlines:
        raise ValueError("It has no rows below its header. Give each vertex a row.")
    for name, points in outlines.items():
        if len(points) < 3:
            raise ValueError(
                f"Piece {name!r}, from line {first_lines[name]}, has "
                f"{counted(len(points), 'row')}. It needs three or more."
            )
    regions = [Region(Polygon(p), Source(str(name)), {"id": name}) for name, p in outlines.items()]
    return Drawing(regions, no_target=True)


def _rows(text: str) -> Iterator[tuple[int, list[str]]]:
    """Each row's line, and its piece, x and y."""
    header, rows = _header_and_rows(text)
    for name in _COLUMNS:
        if header.count(name) > 1:
            raise ValueError(f"Two columns are called {name}. Rename or remove one.")
    columns = [header.index(name) for name in _COLUMNS]
    for line, cells in rows:
        if any(cells[len(header) :]):
            raise ValueError(
                f"Line {line} has {len(cells)} values, and the header has {len(header)}. "
                "With decimal commas, separate the columns by semicolons."
            )
        values = [cells[column] if column < len(cells) else "" for column in columns]
        if not all(values):
            raise ValueError(f"Line {line} has no {_COLUMNS[values.index('')]}. Mend or remove it.")
        yield line, values


def _header_and_rows(text: str) -> tuple[list[str], Iterator[tuple[int, list[str]]]]:
    for delimiter in _DELIMITERS:
        rows = _filled_rows(text, delimiter)
        for _, cells in itertools.islice(rows, _MAX_ROWS_ABOVE):
            header = [cell.lower() for cell in cells]
            if set(_COLUMNS) <= set(header):
                return header, rows
    raise ValueError(
        "No line names the columns piece, x and y. Put that header above the vertices. "
        f"Line 1 is {text.splitlines()[0][:40]!r}."
    )


def _filled_rows(text: str, delimiter: str) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True)
    try:
        for row in reader:
            if any(cells := [cell.strip() for cell in row]):
                yield reader.line_num, cells
    except csv.Error as error:
        raise ValueError(f"Line {reader.line_num} is not CSV ({error}). Mend it.") from None


def _number(text: str, column: str, line: int, marks: dict[str, int]) -> float:
    """Parse a coordinate. `marks` records the first line that used each decimal mark."""
    try:
        number = float(text.replace(",", ".").replace("\N{MINUS SIGN}", "-"))
    except ValueError:
        number = math.nan
    if not math.isfinite(number):
        raise ValueError(
            f"Line {line}: {column} is {text[:40]!r}, which is no number. Write it like -1234.5."
        )
    for mark, other in (".,", ",."):
        if mark in text:
            marks.setdefault(mark, line)
            if other in marks:  # Then one of them may separate thousands.
                raise ValueError(
                    f"Line {line}: {column} is {text[:40]!r}, but line {marks[other]} has "
                    f"{other!r} in a number. Use one decimal mark, and none for thousands."
                )
    return number
