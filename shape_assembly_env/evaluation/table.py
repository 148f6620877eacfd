"""The table of results, for terminals, spreadsheets and papers. Names stay text in each."""

import csv
import io
import math
import re
from collections.abc import Sequence
from dataclasses import fields
from itertools import groupby
from typing import Any

from rich import box
from rich.table import Table
from rich.text import Text

from .registry import AGENTS
from .suites import Published
from .summary import Summary

TEXT_COLUMNS = ("Scenario", "Agent", "Reads", "Aids")
# Columns that were added later come last, so that the earlier ones keep their places.
_LATER_COLUMNS = ("in_place", "recall", "recall_margin", "aids")
_CSV_COLUMNS = (
    *(field.name for field in fields(Summary) if field.name not in _LATER_COLUMNS),
    "published",
    *_LATER_COLUMNS,
)
ONLY_PUBLISHED = "not run here"
_LATEX = {
    **{character: "\\" + character for character in "&%$#_{}"},
    **{"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"},
    **{"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "±": r"$\pm$"},
    # After a row's end, LaTeX would take these for its options.
    **{"[": "{[}", "*": "{*}"},
}


def cells(summary: Sequence[Summary], published: Published | None = None) -> list[list[str]]:
    """The heading, then a row of text for each summary."""
    rows = []
    for row in _with_published_rows(summary, published):
        cell = {
            "Scenario": row.scenario,
            "Agent": row.agent,
            "Reads": row.reads,
            "Aids": row.aids,
            "Puzzles": f"{row.puzzles} ({row.failed} failed)" if row.failed else str(row.puzzles),
            "IoU": with_margin(row.iou, row.iou_margin),
            "Published": _number((published or {}).get((row.scenario, row.agent), math.nan), "g"),
            "In place": _number(row.in_place, ".1%"),
            "Recall": _number(row.recall, ".1%"),
            "Coverage": _number(row.coverage, ".3f"),
            "Cov@0.95": _number(row.coverage_95, ".0%"),
            "Success": _number(row.success_rate, ".0%"),
            "Seconds": _number(row.seconds, ".3f"),
        }
        if row.puzzles and math.isnan(row.iou):  # It played, with the outline hidden.
            cell["IoU"] = ""
        if row.reads == ONLY_PUBLISHED:
            cell["Puzzles"] = cell["IoU"] = ""
        if not published:
            del cell["Published"]
        rows.append([_one_line(text) for text in cell.values()])
    return [list(cell), *rows] if rows else [[]]


def notes(summary: Sequence[Summary]) -> list[str]:
    """Why a row says N/A or failed."""
    return [_one_line(f"{row.agent} on {row.scenario}: {row.note}") for row in summary if row.note]


def with_margin(mean: float, margin: float, style: str = ".3f") -> str:
    if math.isnan(mean):
        return "N/A"
    return format(mean, style) + ("" if math.isnan(margin) else f" ± {margin:.3f}")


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
    table = [heading, rule, *([for_markdown(text) for text in row] for row in rows)]
    lines = [f"| {' | '.join(row)} |\n" for row in table]
    remarks = [f"- {for_markdown(note)}\n" for note in notes(summary)]
    return "".join([*lines, "\n", *remarks] if remarks else lines)


def as_latex(summary: Sequence[Summary], published: Published | None = None) -> str:
    """Needs the package booktabs."""
    table = cells(summary, published)
    columns = "".join("l" if name in TEXT_COLUMNS else "r" for name in table[0])
    heading, *rows = (
        " & ".join(c.translate(str.maketrans(_LATEX)) for c in row) + r" \\" for row in table
    )
    body = [r"\toprule", heading, r"\midrule", *rows, r"\bottomrule"]
    remarks = [f"% {note}" for note in notes(summary)]
    return "\n".join([rf"\begin{{tabular}}{{{columns}}}", *body, r"\end{tabular}", *remarks, ""])


def as_csv(summary: Sequence[Summary], published: Published | None = None) -> str:
    """Unrounded, under the names of `Summary`'s fields."""
    buffer = io.StringIO()
    writer = csv.writer(buffer)
    writer.writerow(_CSV_COLUMNS)
    for row in _with_published_rows(summary, published):
        figure = (published or {}).get((row.scenario, row.agent), math.nan)
        values = vars(row) | {"published": figure}
        writer.writerow(_for_spreadsheet(values[name]) for name in _CSV_COLUMNS)
    return buffer.getvalue()


def _with_published_rows(summary: Sequence[Summary], published: Published | None) -> list[Summary]:
    """A published method that is none of our agents gets an empty row, to hold its figure."""
    ours = {*AGENTS, *(row.agent for row in summary)}
    no_figures: Any = {field.name: math.nan for field in fields(Summary) if field.type is float}
    rows: list[Summary] = []
    for scenario, group in groupby(summary, lambda row: row.scenario):
        rows += group
        rows += [
            Summary(scenario, method, ONLY_PUBLISHED, puzzles=0, failed=0, note="", **no_figures)
            for published_on, method in published or {}
            if published_on == scenario and method not in ours
        ]
    return rows


def _number(value: float, style: str) -> str:
    return "" if math.isnan(value) else format(value, style)


def _one_line(text: str) -> str:
    return "".join(character if character.isprintable() else " " for character in text)


def for_markdown(text: str) -> str:
    return re.sub(r"([\\`*_\[\]<>|&~$])", r"\\\1", text)


def _for_spreadsheet(value: str | float) -> str | float:
    """A quote in front stops a spreadsheet from running a name as a formula."""
    if isinstance(value, str):
        text = _one_line(value)
        return f"'{text}" if text.lstrip().startswith(tuple("=+-@")) else text
    return "" if math.isnan(value) else value
