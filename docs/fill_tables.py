"""Write the stored results of benchmarks/results between the manual's table markers."""

import csv
import math
import re
from dataclasses import fields
from pathlib import Path

from shape_assembly_env.evaluation.open_tasks import TASKS
from shape_assembly_env.evaluation.summary import Summary
from shape_assembly_env.evaluation.table import (
    ONLY_PUBLISHED,
    as_markdown,
    for_markdown,
    with_margin,
)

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
            # Cells can be blank, or missing from the table of an earlier release.
            values = {
                field.name: float(cells.get(field.name) or "nan")
                if field.type is float
                else field.type(cells.get(field.name, ""))
                for field in fields(Summary)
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
        cell = with_margin(row.iou, float("nan")) + (f" ({figure:.3f})" if figure else "")
        rows.setdefault(row.agent, [f"`{row.agent}`", row.reads, row.aids]).append(cell)
    heading = ["Agent", "Reads", "Aids", "Square", "Pentagon", "Hexagon"]
    return markdown(heading, *rows.values(), text_columns=3)


def hard():
    summary, published = suite("hard")
    agents = {row.agent: f"`{row.agent}`<br>{row.reads}<br>aids: {row.aids}" for row in summary}
    figures = {scenario: f"{figure:.3f}" for (scenario, _), figure in published.items()}
    rows = {row.scenario: [row.scenario, figures.get(row.scenario, "")] for row in summary}
    for row in summary:
        truth = "" if math.isnan(row.in_place) else f"{row.in_place:.0%} / {row.recall:.0%}"
        lines = [with_margin(row.iou, row.iou_margin), truth, f"{row.seconds:.2f} s"]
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
    rows = []
    for task in TASKS:
        played = [row for row in suite("open")[0] if row.scenario == task]
        for rank, row in enumerate(sorted(played, key=lambda row: (-row.recall, -row.in_place))):
            labels = map(for_markdown, (row.agent, row.reads, row.aids))
            names = ["" if rank else f"`{task}`", *labels]
            iou = "" if math.isnan(row.iou) else f"{row.iou:.3f}"
            recall = with_margin(row.recall, row.recall_margin)
            figures = [recall, f"{row.in_place:.0%}", iou, f"{row.seconds:.1f}", str(row.failed)]
            rows.append(names + figures)
    heading = ["Task", "Agent", "Reads", "Aids", "Recall", "In place", "IoU", "Seconds", "Failed"]
    return markdown(heading, *rows, text_columns=4)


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
