"""A comparison's folder: the tables, the gallery, and one page that needs no other file."""

import base64
import warnings
from pathlib import Path
from typing import Any

import jinja2

from ...drawing.frame import scene_png
from ...drawing.plot import as_png
from ...evaluation import table
from ...evaluation.comparison import Comparison
from ...evaluation.suites import Published
from ...evaluation.summary import grouped, scored
from ...puzzle import scene_of
from ...storage import write_file
from .charts import IOU, RECALL, paired_differences, scores_figure
from .gallery import gallery_figure

_WORST_CASES = 3
_TABLES = {"table.csv": table.as_csv, "table.md": table.as_markdown, "table.tex": table.as_latex}


def write_folder(comparison: Comparison, out: Path, published: Published | None = None) -> None:
    for name, as_text in _TABLES.items():
        write_file(out / name, as_text(comparison.summary, published))
    with warnings.catch_warnings():
        # A name in a script that the font lacks is still whole in the tables.
        warnings.filterwarnings("ignore", "Glyph .* missing")
        gallery = as_png(gallery_figure(comparison))
        names = dict.fromkeys(result.scenario for result in scored(comparison.results))
        sections = [_section(comparison, name) for name in names]
    write_file(out / "gallery.png", gallery)
    loader = jinja2.FileSystemLoader(Path(__file__).parent)
    templates = jinja2.Environment(loader=loader, autoescape=True, undefined=jinja2.StrictUndefined)
    templates.filters["embedded"] = _embedded
    page = templates.get_template("page.html").render(
        cells=table.cells(comparison.summary, published),
        text_columns=len(table.TEXT_COLUMNS),
        with_margin=table.with_margin,
        notes=table.notes(comparison.summary),
        gallery=gallery,
        sections=sections,
    )
    write_file(out / "report.html", page)


def _section(comparison: Comparison, scenario: str) -> dict[str, Any]:
    groups = grouped(scored(comparison.results))
    by_agent = {agent: results for (name, agent), results in groups.items() if name == scenario}
    hidden = any(results[0].outline_hidden for results in by_agent.values())
    measure = RECALL if hidden or comparison.by_recall else IOU
    worst = {
        agent: [
            (result, scene_png(scene_of(comparison.assembly(result)), 180, tray=False))
            for result in sorted(results, key=measure.of)[:_WORST_CASES]
        ]
        for agent, results in by_agent.items()
    }
    return {
        "name": scenario,
        "measure": measure.name,
        "chart": as_png(scores_figure(by_agent, measure)),
        "differences": paired_differences(by_agent, measure),
        "worst": worst,
    }


def _embedded(png: bytes) -> str:
    return "data:image/png;base64," + base64.b64encode(png).decode()
