"""Play the open suite, and put the rows in the stored table and in the manual.

python benchmarks/open_suite.py                    # all of our agents
python benchmarks/open_suite.py my_module:MyAgent  # adds yours, and keeps the other rows
"""

import csv
import runpy
import sys
from pathlib import Path

from recording import RESULTS

from shape_assembly_env.cli import main

FOLDER = Path("results", "open")


def rows_in(path):
    if not path.exists():
        return []
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def add_rows(table, stored):
    """An agent's new rows replace its earlier ones. A task that it cannot play gets none."""
    new = [row for row in rows_in(table) if int(row["puzzles"])]
    if not new:
        sys.exit("The agent could play none of the tasks, so nothing was added.")
    agents = {row["agent"] for row in new}
    kept = [row for row in rows_in(stored) if row["agent"] not in agents]
    with stored.open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, list(new[0]), lineterminator="\n")
        writer.writeheader()
        writer.writerows(kept + new)


if __name__ == "__main__":
    agents = ["--agents", ",".join(sys.argv[1:])] if sys.argv[1:] else []
    main(["compare", "--suite", "open", "--out", str(FOLDER), "--remeasure", *agents])
    add_rows(FOLDER / "table.csv", RESULTS / "open.csv")
    runpy.run_path(str(RESULTS.parents[1] / "docs" / "fill_tables.py"), run_name="__main__")
