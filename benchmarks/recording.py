"""Where the benchmarks keep their figures. docs/fill_tables.py copies them into the manual."""

import csv
from pathlib import Path

from rich.console import Console
from rich.table import Table

RESULTS = Path(__file__).with_name("results")
IMAGES = Path(__file__).parents[1] / "docs" / "images"


def record(name, heading, rows):
    """Print a table, and store it as results/NAME.csv."""
    table = Table(*heading)
    for row in rows:
        table.add_row(*map(str, row))
    Console(markup=False).print(table)
    with (RESULTS / f"{name}.csv").open("w", newline="", encoding="utf-8") as file:
        csv.writer(file, lineterminator="\n").writerows([heading, *rows])
