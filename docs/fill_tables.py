"""Write the stored results of benchmarks/results between the manual's table markers."""

import csv
import re
from dataclasses import fields, replace
from pathlib import Path

from shape_assembly_env.evaluation.open_tasks import TASKS
from shape_assembly_env.evaluation.summary import Summary
from shape_assembly_env.evaluation.table import ONLY_PUBLISHED, as_markdown, row_cells

ROOT = Path(__file__).parents[1]
RESULTS = ROOT / "benchmarks" / "results"


def stored(name):
    with (RESULTS / f"{name}.csv").open(encoding="utf-8", newline="") as file:
        return list(csv.reader(file))


def suite(name):
    """A comparison's table.csv, as its agents' summaries and the published figures."""
    heading, *lines = stored(name)
    summary, published = [], {}
    for line in lines:
        cells = dict(zip(heading, line, strict=True))
        if cells["published"]:
            published[cells["scenario"], cells["agent"]] = float(cells["published"])
        if cells["reads"] != ONLY_PUBLISHED:
            values = {
                field.name: field.type(cells[field.name] or ("nan" if field.type is float else ""))
                for field in fields(Summary)
                if field.name in cells
            }
            summary.append(Summary(**values))
    return summary, published


def markdown(heading, *rows, text_columns=1):
    lines = [heading, [":--"] * text_columns + ["--:"] * (len(heading) - text_columns), *rows]
    return "".join(f"| {' | '.join(line)} |\n" for line in lines)


def headline():
    summary, published = suite("paper")
    rows = {}
    for row in summary:
        figure = published.get((row.scenario, row.agent))
        cell = row_cells(row)["IoU"] + (f" ({figure:.3f})" if figure else "")
        rows.setdefault(row.agent, [f"`{row.agent}`", row.reads, row.aids]).append(cell)
    heading = ["Agent", "Reads", "Aids", "Square", "Pentagon", "Hexagon"]
    return markdown(heading, *rows.values(), text_columns=3)


def hard():
    summary, published = suite("hard")
    agents = {row.agent: f"`{row.agent}`<br>{row.reads}<br>aids: {row.aids}" for row in summary}
    figures = {scenario: f"{figure:.3f}" for (scenario, _), figure in published.items()}
    rows = {row.scenario: [row.scenario, figures.get(row.scenario, "")] for row in summary}
    for row in summary:
        cells = row_cells(row)
        lines = cells["IoU"], f"{cells['In place']} / {cells['Recall']}", f"{cells['Seconds']} s"
        rows[row.scenario].append("<br>".join(lines))
    return markdown(["Scenario", "FAN, published", *agents.values()], *rows.values())


def open_tasks():
    rows = []
    for name, (arguments, _) in TASKS.items():
        given = "pixels" if arguments.get("pixels_only") else "polygons"
        given += ", no outline" if arguments.get("hide_outline") else ""
        figures = (arguments["num_fragments"], arguments.get("noise", 0), arguments["rotations"])
        rows.append([f"`{name}`", given, arguments.get("cuts", "bsp"), *map(str, figures)])
    heading = ["Task", "Given", "`cuts`", "`num_fragments`", "`noise`", "`rotations`"]
    return markdown(heading, *rows, text_columns=3)


def open_ranking():
    rows = [replace(row, ranked_by="recall") for row in suite("open")[0]]
    return as_markdown(sorted(rows, key=lambda row: (list(TASKS).index(row.scenario), -row.recall)))


def table(name):
    special = {"open": open_ranking, "open_tasks": open_tasks}
    special |= {"headline": headline, "hard": hard, "paper": lambda: as_markdown(*suite("paper"))}
    return special[name]() if name in special else markdown(*stored(name))


def filled(text):
    markers = r"(<!-- table: (\w+) -->\n).*?(<!-- end -->)"
    return re.sub(markers, lambda m: f"{m[1]}\n{table(m[2])}\n{m[3]}", text, flags=re.DOTALL)


if __name__ == "__main__":
    for page in [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]:
        page.write_text(filled(page.read_text(encoding="utf-8")), encoding="utf-8")
