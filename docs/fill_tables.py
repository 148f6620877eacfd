"""Write the stored results of benchmarks/results between the manual's table markers."""

import csv
import re
from dataclasses import fields
from pathlib import Path

from shape_assembly_env.evaluation.summary import Summary
from shape_assembly_env.evaluation.table import as_markdown, with_margin

ROOT = Path(__file__).parents[1]


def stored(name):
    with (ROOT / "benchmarks" / "results" / f"{name}.csv").open(encoding="utf-8") as file:
        return list(csv.reader(file))


def suite(name):
    """A comparison's table.csv, as its summaries and published figures."""
    summary, published = [], {}
    for *cells, figure in stored(name)[1:]:
        kinds = [field.type for field in fields(Summary)]
        values = [
            kind(cell or "nan") if kind is float else kind(cell)
            for kind, cell in zip(kinds, cells, strict=True)
        ]
        summary.append(Summary(*values))
        if figure:
            published[summary[-1].scenario, summary[-1].agent] = float(figure)
    return summary, published


def markdown(heading, *rows):
    lines = [heading, [":--", *["--:"] * (len(heading) - 1)], *rows]
    return "".join(f"| {' | '.join(line)} |\n" for line in lines)


def headline():
    summary, published = suite("paper")
    rows = {}
    for row in summary:
        figure = published.get((row.scenario, row.agent))
        cell = with_margin(row.iou, float("nan")) + (f" ({figure:.3f})" if figure else "")
        rows.setdefault(row.agent, [f"`{row.agent}`", row.reads]).append(cell)
    return markdown(["Agent", "Reads", "Square", "Pentagon", "Hexagon"], *rows.values())


def hard():
    summary, published = suite("hard")
    agents = {row.agent: f"`{row.agent}`<br>{row.reads}, {row.puzzles} puzzles" for row in summary}
    rows = {}
    for row in summary:
        figure = published.get((row.scenario, "frn-fit"))
        cell = f"{with_margin(row.iou, row.iou_margin)}<br>{row.seconds:.2f} s"
        rows.setdefault(row.scenario, [row.scenario, f"{figure:.3f}" if figure else ""]).append(
            cell
        )
    return markdown(["Scenario", "FAN, published", *agents.values()], *rows.values())


def table(name):
    special = {"headline": headline, "hard": hard, "paper": lambda: as_markdown(*suite("paper"))}
    return special[name]() if name in special else markdown(*stored(name))


def filled(text):
    markers = r"(<!-- table: (\w+) -->\n).*?(<!-- end -->)"
    return re.sub(markers, lambda m: f"{m[1]}\n{table(m[2])}\n{m[3]}", text, flags=re.DOTALL)


if __name__ == "__main__":
    for page in [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]:
        page.write_text(filled(page.read_text(encoding="utf-8")), encoding="utf-8")
