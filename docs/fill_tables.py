"""Write the stored results of benchmarks/results between the manual's table markers."""

import csv
import re
from dataclasses import MISSING, fields
from pathlib import Path

from shape_assembly_env.evaluation.summary import Summary
from shape_assembly_env.evaluation.table import ONLY_PUBLISHED, row_cells
from shape_assembly_env.evaluation.tasks import TASK_SUITES

TARGETS = ("Square", "Pentagon", "Hexagon")
HEADLINE = ("random", "sa", "frn-paper", "greedy", "ppo-vertex")
HARD = ("greedy", "frn-fit", "frn-vertex", "solver")
SPEEDS = ("CartPole-v1", "This game in plain shapely and Pillow", "Pixels", "Vertices")
# The columns that only the stored tables have.
LEFT_OUT = {
    "boxes": ("Sure seams right", "Peak memory, MB"),
    "env_speed": ("Against CartPole",),
    "real_scans": ("Limit, s", "Seconds"),
    "real_truth": ("Precision", "IoU (true)", "Calibration error", "Limit, s", "Most, s"),
    "tile_protocols": ("Neighbour with no frame, %",),
}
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


def paper(agents=None):
    summary, published = suite("paper")
    rows = {}
    for row in summary:
        if agents is None or row.agent in agents:
            figure = published.get((row.scenario, row.agent))
            cell = row_cells(row)["IoU"] + (f" ({figure:.4f})" if figure else "")
            rows.setdefault(row.agent, [f"`{row.agent}`", row.reads, row.aids]).append(cell)
    return markdown(["Agent", "Reads", "Aids", *TARGETS], *rows.values(), text_columns=3)


def hard():
    summary, published = suite("hard")
    summary = [row for row in summary if row.agent in HARD]
    agents = {row.agent: agent_heading(row) for row in summary}
    figures = {scenario: f"{figure:.3f}" for (scenario, _), figure in published.items()}
    rows = {row.scenario: [row.scenario, figures.get(row.scenario, "")] for row in summary}
    for row in summary:
        rows[row.scenario].append(f"{row.iou:.3f}")
    return markdown(["Scenario", "FAN, published", *agents.values()], *rows.values())


def agent_heading(row):
    return f"`{row.agent}`<br>reads {row.reads}<br>aids: {row.aids}"


def written(arguments):
    """Without those that the page states for all tasks."""
    shown = {"cuts": "bsp", **arguments}.items()
    return ", ".join(f"`{k}={v!r}`" for k, v in shown if k not in ("target", "rotations"))


def tasks():
    rows = []
    for task in TASK_SUITES["open"]:
        outline = "hidden" if "hide_outline" in task.conditions else "given"
        training = f"; trains on {written(task.training)}" if task.training else ""
        rows.append([f"`{task.name}`", outline, written(task.arguments) + training])
    return markdown(["Task", "Outline", "Arguments"], *rows, text_columns=3)


def ranking(name):
    """Tasks by agents. The oracle scores 1 everywhere, so it is left out."""
    summary = [row for row in suite(name)[0] if row.agent != "oracle"]
    agents = sorted({row.agent for row in summary}, key=lambda agent: (agent != "solver", agent))
    cells = {
        (row.scenario, row.agent): f"{row.assembled:.2f} ± {row.assembled_margin:.2f} "
        f"({row.puzzles})<br>{row.cpu_seconds:.2f} s"
        for row in summary
    }
    rows = [
        [f"`{task.name}`", *(cells.get((task.name, agent), "") for agent in agents)]
        for task in TASK_SUITES[name]
    ]
    headings = [f"`{agent}`<br>aids: {all_aids(summary, agent)}" for agent in agents]
    return markdown(["Task", *headings], *rows)


def all_aids(summary, agent):
    """Over all tasks, since some aids apply only to printed ones."""
    aids = {aid for row in summary if row.agent == agent for aid in row.aids.split(", ")}
    return ", ".join(sorted(aids - {"none", ""})) or "none"


def excerpt(name):
    heading, *rows = stored(name)
    if name == "env_speed":
        rows = [row for row in rows if row[0] in SPEEDS]
    columns = [i for i, title in enumerate(heading) if title not in LEFT_OUT.get(name, ())]
    return markdown(*([row[i] for i in columns] for row in (heading, *rows)))


def table(name):
    if name in TASK_SUITES:
        return ranking(name)
    special = {"tasks": tasks, "headline": lambda: paper(HEADLINE), "paper": paper, "hard": hard}
    return special[name]() if name in special else excerpt(name)


def filled(text):
    markers = r"(<!-- table: ([\w-]+) -->\n).*?(<!-- end -->)"
    return re.sub(markers, lambda m: f"{m[1]}\n{table(m[2])}\n{m[3]}", text, flags=re.DOTALL)


if __name__ == "__main__":
    for page in [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]:
        page.write_text(filled(page.read_text(encoding="utf-8")), encoding="utf-8")
