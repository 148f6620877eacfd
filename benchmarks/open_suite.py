"""Play a suite, and put the rows in the stored table and in the manual.

python benchmarks/open_suite.py                    # all of our agents
python benchmarks/open_suite.py my_module:MyAgent  # adds yours, and keeps the other rows

Add `--suite` for another suite, and `--episodes N` for fewer puzzles.
"""

import argparse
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
    new = [row for row in rows_in(table) if row["puzzles"] != row["not_applicable"]]
    if not new:
        sys.exit("The agent could play none of the tasks, so nothing was added.")
    fresh = {(row["scenario"], row["agent"]): row for row in new}
    agents = {agent for _, agent in fresh}
    old = [fresh.pop((row["scenario"], row["agent"]), row) for row in rows_in(stored)]
    kept = [row for row in old if row["agent"] not in agents or row in new]
    with stored.open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, list(new[0]), lineterminator="\n")
        writer.writeheader()
        writer.writerows([*kept, *fresh.values()])


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("agents", nargs="*")
    parser.add_argument("--suite", default="open", choices=("open", "open-v2", "paper", "hard"))
    parser.add_argument("--episodes")
    options = parser.parse_args()
    folder = FOLDER.with_name(options.suite)
    words = ["--agents", ",".join(options.agents)] if options.agents else []
    words += ["--episodes", options.episodes] if options.episodes else []
    main(["compare", "--suite", options.suite, "--out", str(folder), "--remeasure", *words])
    add_rows(folder / "table.csv", RESULTS / f"{options.suite}.csv")
    runpy.run_path(str(RESULTS.parents[1] / "docs" / "fill_tables.py"), run_name="__main__")
