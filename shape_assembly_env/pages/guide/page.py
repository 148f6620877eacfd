"""What the page's template is filled with."""

from pathlib import Path
from typing import Any

import jinja2
import shapely

from ...answer import Answer
from ...drawing.painting import as_data_url
from ...drawing.palette import DOUBT
from ...drawing.panels import (
    Panel,
    answer_panel,
    doubtful_seams,
    given_panel,
    number_spot,
    sheet_panels,
)
from ...numbering import numbers_of
from ...scans.scan import Scan
from .directions import directions_for

# In pixels: outlines that are only pointed at need not be finer.
_SLACK = 0.5
_JPEG_QUALITY = 82


def guide_html(answer: Answer, scan: Scan | None = None) -> str:
    """The result beside the numbered sheets, or the fragments as drawn. It needs no other file."""
    numbers = numbers_of(answer.puzzle)
    sheets = [given_panel(answer.puzzle)] if scan is None else sheet_panels(scan)
    loader = jinja2.FileSystemLoader(Path(__file__).parent)
    templates = jinja2.Environment(loader=loader, autoescape=True, undefined=jinja2.StrictUndefined)
    return templates.get_template("page.html").render(
        name=answer.puzzle.name,
        result=_figure(answer_panel(answer, scan)),
        sheets=[_figure(panel) for panel in sheets],
        numbers=numbers,
        directions=directions_for(answer, scan, numbers),
        doubtful_seams=doubtful_seams(answer),
        doubtful_outlines=[
            i for i, p in enumerate(scan.properties if scan else ()) if "doubt" in p
        ],
        notes=scan.notes if scan else (),
        warnings=answer.notes,
        out_of_time=answer.out_of_time,
        interrupted=answer.interrupted,
        doubt_colour=DOUBT,
    )


def _figure(panel: Panel) -> dict[str, Any]:
    return {
        "title": panel.title,
        "size": panel.image.size,
        "image": as_data_url(panel.image, _JPEG_QUALITY),
        "number_size": round(panel.number_size),
        "pieces": [
            (index, _path(shape.boundary), *map(round, number_spot(shape)))
            for index, shape in panel.shapes.items()
        ],
        "remarks": [(_path(remark.lines), remark.text) for remark in panel.remarks],
    }


def _path(lines: shapely.Geometry) -> str:
    return "".join(
        "M" + " ".join(f"{value:.1f}" for value in shapely.get_coordinates(line).ravel())
        for line in shapely.get_parts(shapely.simplify(lines, _SLACK))
    )
