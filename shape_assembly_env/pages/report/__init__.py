"""A comparison's folder: the tables, the gallery, and one page that needs no other file."""

import base64
import math
import os
import warnings
from collections.abc import Sequence
from itertools import groupby
from pathlib import Path
from typing import Any

from ...drawing.frame import frame_png
from ...evaluation import table
from ...evaluation.runner import Comparison
from ...evaluation.suites import Published
from ...evaluation.summary import METRICS, Summary, caption, grouped, scored, with_margin
from ...internal.storage import write_file
from .. import filled_page
from .figures import chart_png, gallery_png, paired_differences

_MEANINGS = {
    "IoU": "The exact area that the placed fragments share with the target, over the area of their "
    "union with it. It measures packing, wherever the fragments came from.",
    "Assembled": "Recall, counting only fragments that lie four fifths clear of all others and "
    "inside the target.",
    "Published": "The IoU that a paper gives for the method. It was not measured here.",
    "In place": "The share of fragments that lie in their true place. Of several perfect packings, "
    "only the original counts.",
    "Recall": "The share of true neighbours that are rightly joined. Gaps between worn "
    "fragments may be closed.",
    "Position": "With the largest fragment held in its true place, the share of the others' area "
    "that lies in their own, as in the RePAIR benchmark.",
    "Neighbour F1": "The F1 of which pairs lie side by side, each weighted by its area, as in the "
    "RePAIR benchmark.",
    "Coverage": "The share of the target that is covered. Unlike IoU, it ignores overhang.",
    "Cov@0.95": "The share of puzzles whose coverage is 0.95 or more.",
    "Success": "The share of puzzles that reach 0.95 (or the scenario's success_iou) of the best "
    "IoU that the fragments' area allows. With the in_place reward, an agent must instead put "
    "every fragment in place.",
    "Seconds": "The time on the wall that the agent spent on a puzzle.",
    "CPU seconds": "The processor's time meanwhile, in all of the agent's threads.",
}
_WORST_CASES = 3
_TABLES = {"table.csv": table.as_csv, "table.md": table.as_markdown, "table.tex": table.as_latex}


def write_report(
    comparison: Comparison, out: str | os.PathLike[str], published: Published | None = None
) -> None:
    """Write report.html, gallery.png and the table as CSV, Markdown and LaTeX to the folder `out`.

    `published` maps (scenario, agent) to an IoU from the literature, to show beside ours. A
    method that is no agent here gets a row of its own.
    """
    out = Path(out)
    for name, as_text in _TABLES.items():
        write_file(out / name, as_text(comparison.summary, published))
    with warnings.catch_warnings():
        # A name in a script that the font lacks is still whole in the tables.
        warnings.filterwarnings("ignore", "Glyph .* missing")
        names = dict.fromkeys(result.scenario for result in scored(comparison.results))
        sections = [_section(comparison, name) for name in names]
    write_file(out / "gallery.png", gallery := gallery_png(comparison))
    by_scenario = groupby(comparison.summary, lambda row: row.scenario)
    tables = [_standings_of([*rows], published) for _, rows in by_scenario]
    columns = (name for each in tables for name in each["columns"])
    page = filled_page(
        Path(__file__).parent,
        tables=tables,
        meanings={name: _MEANINGS[name] for name in columns if name != "Puzzles"},
        b64encode=base64.b64encode,
        with_margin=with_margin,
        caption=caption,
        notes=table.notes(comparison.summary),
        gallery=gallery,
        sections=[section for section in sections if section["worst"]],
    )
    write_file(out / "report.html", page)


def _section(comparison: Comparison, scenario: str) -> dict[str, Any]:
    rows = [row for row in comparison.summary if row.scenario == scenario]
    score = rows[0].ranked_by
    measure = METRICS[score]
    known = [result for result in scored(comparison.results) if not math.isnan(measure.of(result))]
    groups = grouped(known)
    by_agent = {row.agent: groups[key] for row in rows if (key := (scenario, row.agent)) in groups}
    references = {row.agent for row in rows if _is_reference(row)}
    rivals = {agent: results for agent, results in by_agent.items() if agent not in references}
    worst = {
        agent: [
            (result, frame_png(comparison.assembly(result), 180, tray=False))
            for result in sorted(results, key=measure.of)[:_WORST_CASES]
        ]
        for agent, results in by_agent.items()
    }
    return {
        "name": scenario,
        "measure": measure.heading,
        "chart": chart_png(by_agent, score) if by_agent else None,
        "differences": paired_differences(rivals, score),
        "worst": worst,
    }


def _is_reference(row: Summary) -> bool:
    """An agent that is shown the solution is nobody's rival."""
    return row.reads == "the solution"


def _standings_of(summary: Sequence[Summary], published: Published | None) -> dict[str, Any]:
    """One scenario's table, ranked by its first column. References come last."""
    scores = [getattr(row, row.ranked_by) for row in summary]
    heading, *texts = table.cells(summary, published)
    references = [place for place, row in enumerate(summary) if _is_reference(row)]
    rivals = [i for i, score in enumerate(scores) if i not in references and not math.isnan(score)]
    # A mean over fewer puzzles cannot be set against the others', and a lone agent is not best.
    rivals.sort(key=lambda i: (-summary[i].puzzles, -scores[i]))
    equals = [i for i in rivals if summary[i].puzzles == summary[rivals[0]].puzzles]
    shown = METRICS[summary[0].ranked_by].text
    best = [i for i in equals if len(equals) > 1 and shown(scores[i]) == shown(scores[equals[0]])]
    others = [i for i in range(len(texts)) if i not in (*rivals, *references)]
    rows = [
        (dict(zip(heading, texts[place], strict=True)), place in best, place in references)
        for place in (*rivals, *others, *references)
    ]
    figures = [name for name in heading if name not in (*table.TEXT_COLUMNS, "Puzzles")]
    return {"scenario": summary[0].scenario, "columns": [*figures, "Puzzles"], "rows": rows}
