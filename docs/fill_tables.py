"""Write the stored results of benchmarks/results between the manual's table markers."""

import csv
import math
import re
from dataclasses import MISSING, fields, replace
from pathlib import Path

from shape_assembly_env.evaluation.summary import Summary
from shape_assembly_env.evaluation.table import ONLY_PUBLISHED, as_markdown, row_cells
from shape_assembly_env.evaluation.tasks import TASK_SUITES

TARGETS = ("Square", "Pentagon", "Hexagon")
HEADLINE = ("random", "vgan", "sa", "bo", "frn-paper", "greedy", "ppo-vertex", "solver", "oracle")
ROOT = Path(__file__).parents[1]
RESULTS = ROOT / "benchmarks" / "results"
SHOWN = ("cuts", "num_fragments", "noise", "chips", "rotations")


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
            # A row that was stored before a column existed has that cell empty.
            values = {
                field.name: field.type(cells[field.name] or ("nan" if field.type is float else ""))
                for field in fields(Summary)
                if cells.get(field.name) or field.default is MISSING
            }
            summary.append(Summary(**values))
    return summary, published


def markdown(heading, *rows, text_columns=1):
    lines = [heading, [":--"] * text_columns + ["--:"] * (len(heading) - text_columns), *rows]
    return "".join(f"| {' | '.join(line)} |\n" for line in lines)


def packing(row, published):
    figure = published.get((row.scenario, row.agent))
    return row_cells(row)["IoU"] + (f" ({figure:.4f})" if figure else "")


def packing_and_truth(row, published):
    """Times are left out, since the stored rows come from several machines."""
    cells = row_cells(row)
    truth = f"<br>{cells['In place']} / {cells['Recall']}" if row.puzzles else ""
    return packing(row, published) + truth


def headline():
    summary, published = suite("paper")
    rows = {}
    for row in summary:
        if row.agent in HEADLINE:
            start = [f"`{row.agent}`", row.reads, row.aids]
            rows.setdefault(row.agent, start).append(packing(row, published))
    return markdown(["Agent", "Reads", "Aids", *TARGETS], *rows.values(), text_columns=3)


def paper():
    summary, published = suite("paper")
    rows = {}
    for row in summary:
        start = [f"`{row.agent}`", row.reads, row.aids, str(row.puzzles)]
        rows.setdefault(row.agent, start).append(packing_and_truth(row, published))
    return markdown(["Agent", "Reads", "Aids", "Puzzles", *TARGETS], *rows.values(), text_columns=3)


def hard():
    summary, published = suite("hard")
    agents = {row.agent: f"`{row.agent}`<br>{row.reads}<br>aids: {row.aids}" for row in summary}
    figures = {scenario: f"{figure:.3f}" for (scenario, _), figure in published.items()}
    rows = {row.scenario: [row.scenario, figures.get(row.scenario, "")] for row in summary}
    for row in summary:
        rows[row.scenario].append(packing_and_truth(row, {}))
    return markdown(["Scenario", "FAN, published", *agents.values()], *rows.values())


def tasks():
    rows = []
    for task in TASK_SUITES["open-v2"]:
        arguments = {"cuts": "bsp", **task.arguments}
        given = "pixels" if "pixels_only" in task.conditions else "polygons"
        given += ", faces" * ("picture" in arguments)
        given += ", no outline" * ("hide_outline" in task.conditions)
        rows.append([f"`{task.name}`", given, *(str(arguments.get(name, 0)) for name in SHOWN)])
    return markdown(["Task", "Given", *(f"`{name}`" for name in SHOWN)], *rows, text_columns=3)


def ranking(name):
    """By recall, if some of the stored rows have nothing better."""
    rows, order = suite(name)[0], [task.name for task in TASK_SUITES[name]]
    score = "recall" if any(math.isnan(row.assembled) for row in rows) else "assembled"
    rows.sort(key=lambda row: (order.index(row.scenario), -getattr(row, score)))
    return as_markdown([replace(row, ranked_by=score) for row in rows])


def table(name):
    if name in TASK_SUITES:
        return ranking(name)
    special = {"tasks": tasks, "headline": headline, "hard": hard}
    special["paper"] = paper
    return special[name]() if name in special else markdown(*stored(name))


def filled(text):
    markers = r"(<!-- table: ([\w-]+) -->\n).*?(<!-- end -->)"
    return re.sub(markers, lambda m: f"{m[1]}\n{table(m[2])}\n{m[3]}", text, flags=re.DOTALL)


if __name__ == "__main__":
    for page in [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]:
        page.write_text(filled(page.read_text(encoding="utf-8")), encoding="utf-8")
