"""The table of results, for terminals, spreadsheets and papers. Names stay text in each."""

import csv
import io
import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import fields
from itertools import groupby
from typing import Any

from rich import box
from rich.table import Table
from rich.text import Text

from .registry import BUILT_IN
from .suites import Published
from .summary import BESIDE_IOU, BESIDE_TRUTH, METRICS, Summary

TEXT_COLUMNS = ("Scenario", "Agent", "Reads", "Aids")
_CSV_COLUMNS = [field.name for field in fields(Summary)]
_CSV_COLUMNS.insert(_CSV_COLUMNS.index("in_place"), "published")
ONLY_PUBLISHED = "not run here"
_LATEX = {
    **{character: "\\" + character for character in "&%$#_{}"},
    **{"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"},
    **{"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "±": r"$\pm$"},
    # After a row's end, LaTeX would take these for its options.
    **{"[": "{[}", "*": "{*}"},
}


def cells(summary: Sequence[Summary], published: Published | None = None) -> list[list[str]]:
    """The heading, then a row of text for each summary. A column that is all blank is left out."""
    rows = [row_cells(row, figure) for row, figure in _beside_published(summary, published)]
    filled = {*TEXT_COLUMNS, *(name for row in rows for name, text in row.items() if text)}
    heading = list(dict.fromkeys(name for row in rows for name in row if name in filled))
    return [heading, *([_one_line(row.get(name, "")) for name in heading] for row in rows)]


def row_cells(row: Summary, published: float = math.nan) -> dict[str, str]:
    """A row's texts, keyed by heading. The ranking score comes first, with its interval."""
    ranking = METRICS[row.ranked_by]
    score = ranking.text(getattr(row, row.ranked_by), getattr(row, f"{row.ranked_by}_margin"))
    lost = {"failed": row.failed, "N/A": row.not_applicable}
    puzzles = str(row.puzzles) + "".join(f" ({n} {why})" for why, n in lost.items() if n)
    ran = row.reads != ONLY_PUBLISHED
    texts = dict(zip(TEXT_COLUMNS, (row.scenario, row.agent, row.reads, row.aids), strict=True))
    texts |= {"Puzzles": puzzles * ran, ranking.heading: (score or "N/A") * ran}
    texts["Published"] = "" if math.isnan(published) else f"{published:g}"
    for name in BESIDE_IOU if row.ranked_by == "iou" else BESIDE_TRUTH:
        texts.setdefault(METRICS[name].heading, METRICS[name].text(getattr(row, name)))
    return texts


def notes(summary: Sequence[Summary]) -> list[str]:
    """Why a row says N/A or failed."""
    return [_one_line(f"{row.agent} on {row.scenario}: {row.note}") for row in summary if row.note]


def as_rich(summary: Sequence[Summary], published: Published | None = None) -> Table:
    heading, *rows = cells(summary, published)
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, padding=(0, 1, 0, 0), show_edge=False)
    for name in heading:
        table.add_column(name, justify="left" if name in TEXT_COLUMNS else "right", no_wrap=True)
    for scenario, group in groupby(rows, lambda row: row[0]):
        table.add_section()
        for number, (_, *rest) in enumerate(group):
            table.add_row(*map(Text, [scenario if number == 0 else "", *rest]))
    return table


def as_markdown(summary: Sequence[Summary], published: Published | None = None) -> str:
    heading, *rows = cells(summary, published)
    rule = [":--" if name in TEXT_COLUMNS else "--:" for name in heading]
    table = [heading, rule, *([_for_markdown(text) for text in row] for row in rows)]
    lines = [f"| {' | '.join(row)} |\n" for row in table]
    remarks = [f"- {_for_markdown(note)}\n" for note in notes(summary)]
    return "".join([*lines, "\n", *remarks] if remarks else lines)


def as_latex(summary: Sequence[Summary], published: Published | None = None) -> str:
    """The table in LaTeX, which needs the package booktabs."""
    table = cells(summary, published)
    columns = "".join("l" if name in TEXT_COLUMNS else "r" for name in table[0])
    heading, *rows = (
        " & ".join(c.translate(str.maketrans(_LATEX)) for c in row) + r" \\" for row in table
    )
    body = [r"\toprule", heading, r"\midrule", *rows, r"\bottomrule"]
    remarks = [f"% {note}" for note in notes(summary)]
    return "\n".join([rf"\begin{{tabular}}{{{columns}}}", *body, r"\end{tabular}", *remarks, ""])


def as_csv(summary: Sequence[Summary], published: Published | None = None) -> str:
    """The table in CSV, unrounded, with `Summary`'s field names as columns."""
    buffer = io.StringIO()
    writer = csv.writer(buffer)
    writer.writerow(_CSV_COLUMNS)
    for row, figure in _beside_published(summary, published):
        values = vars(row) | {"published": figure}
        writer.writerow(for_spreadsheet(values[name]) for name in _CSV_COLUMNS)
    return buffer.getvalue()


def _beside_published(
    summary: Sequence[Summary], published: Published | None
) -> Iterator[tuple[Summary, float]]:
    """A published method that is none of our agents gets an empty row, to hold its figure."""
    ours, figures = {*BUILT_IN, *(row.agent for row in summary)}, published or {}
    blank: Any = {field.name: math.nan for field in fields(Summary) if field.type is float}
    for scenario, group in groupby(summary, lambda row: row.scenario):
        yield from ((row, figures.get((scenario, row.agent), math.nan)) for row in group)
        for (published_on, method), figure in figures.items():
            if published_on == scenario and method not in ours:
                yield Summary(scenario, method, ONLY_PUBLISHED, 0, 0, note="", **blank), figure


def _one_line(text: str) -> str:
    return "".join(character if character.isprintable() else " " for character in text)


def _for_markdown(text: str) -> str:
    return re.sub(r"([\\`*_\[\]<>|&~$])", r"\\\1", text)


def for_spreadsheet(value: str | float) -> str | float:
    """A quote in front stops a spreadsheet from running a name as a formula."""
    if isinstance(value, str):
        text = _one_line(value)
        return f"'{text}" if text.lstrip().startswith(tuple("=+-@")) else text
    return "" if math.isnan(value) else value
