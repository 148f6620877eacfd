"""One page that shows a person at the table where each piece goes.

`guide_html` fills page.html for the screen, and paper.html for the printer. In the browser,
guide.js runs the page. Each of the other scripts says at its top what it is for.
"""

from itertools import compress, product
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import shapely

from ...answer import Answer, remarks_on
from ...drawing import panels
from ...drawing.layout import typical_size
from ...drawing.painting import as_data_url
from ...drawing.palette import DOUBT
from ...numbering import Corrections
from ...scans.notes import SKIPPED
from ...scans.scan import Scan
from .. import filled_page
from .directions import building_order, pieces_of

# In pixels: outlines that are only pointed at need not be finer.
_SLACK = 0.5
# In millimetres: what fits under a heading on both A4 and Letter.
_PAPER = np.array([180, 215])
_MOST_PARTS = 60
_JPEG_QUALITY = 82
# A piece's least and greatest size on paper, in millimetres. The least leaves room for four digits,
# which on a sheet may spread into the space between pieces.
_IN_RESULT, _ON_SHEET = (9, 40), (5, 12)


class Part(NamedTuple):
    """As much of a figure as fits on a page."""

    name: str
    box: list[int]  # left, top, width and height, in the figure's pixels
    image: str
    pieces: list[int]


class GuideFigure:
    """A panel as the page needs it: data for its script, and images in parts that fit on paper.

    On paper its pieces are from `least` to `most` millimetres across, at `scale` a pixel.
    """

    def __init__(self, panel: panels.Panel, least: float, most: float) -> None:
        self.panel = panel
        self.spots = {index: panels.number_spot(shape) for index, shape in panel.shapes.items()}
        self.paths = {index: _path_of(shape.boundary) for index, shape in panel.shapes.items()}
        self.remarks = [_path_of(lines) for lines in panel.remarks]
        shapes = list(panel.shapes.values())
        self.piece_size = typical_size(shapes) if shapes else max(panel.image.size)
        self.parts = self._parts(least)
        fitting = (_PAPER / self.parts[0].box[2:]).min()
        self.scale = min(fitting, most / self.piece_size)

    def _parts(self, least: float) -> list[Part]:
        """The whole if its numbers can be read on one page, or else parts that overlap a little.

        Each has its own image, since Firefox would print the whole one again for every part.
        """
        size = np.array(self.panel.image.size)
        least_scale = min(least / self.piece_size, (_PAPER / size).min() * _MOST_PARTS**0.5)
        page = _PAPER / least_scale
        overlap = min(self.piece_size, page.min() / 4)
        columns, rows = counts = np.ceil((size - overlap) / (page - overlap)).clip(1).astype(int)
        extent = np.ceil((size - overlap) / counts + overlap).clip(1, size).astype(int)
        lefts, tops = map(np.linspace, (0, 0), size - extent, counts)
        # A number near a part's edge is left to the next part, which has it whole.
        spots = np.reshape(list(self.spots.values()), (-1, 2)).clip(overlap, size - overlap)
        parts = []
        for row, column in product(range(rows), range(columns)):
            corner = np.array([lefts[column], tops[row]], int)
            inside = (abs(2 * (spots - corner) - extent) <= extent - overlap + 2).all(1)
            crop = self.panel.image.crop((*corner, *(corner + extent)))
            name = f"row {row + 1}, column {column + 1}" if rows * columns > 1 else ""
            pieces = list(compress(self.spots, inside))
            parts.append(Part(name, [*corner, *extent], as_data_url(crop, _JPEG_QUALITY), pieces))
        return parts


def _path_of(lines: shapely.Geometry) -> str:
    """As the data of an SVG path."""
    return "".join(
        "M" + " ".join(f"{value:.1f}" for value in shapely.get_coordinates(line).ravel())
        for line in shapely.get_parts(shapely.simplify(lines, _SLACK, preserve_topology=False))
    )


def guide_html(
    answer: Answer,
    scan: Scan | None = None,
    *,
    command: str = "",
    corrections: Corrections | None = None,
) -> str:
    """A page that leads a person through the answer, piece by piece. It needs no other file.

    The person may mark seams right or wrong, beginning with the `corrections` that the answer was
    solved with. The page adds them as flags to `command`, or with none, gives a call of `solve`.
    A `command` of flags alone is shown as flags to add to the person's own command. Of the
    scan's pictures, the page holds only the pieces.
    """
    given = (corrections or Corrections())._asdict()
    return guide_page(answer, scan, sheet_figures(answer, scan), command=command, corrections=given)


def sheet_figures(answer: Answer, scan: Scan | None) -> list[GuideFigure]:
    own = panels.sheet_panels(scan, pieces_only=True) if scan else []
    return [GuideFigure(panel, *_ON_SHEET) for panel in own or [panels.given_panel(answer.puzzle)]]


def guide_page(
    answer: Answer, scan: Scan | None, sheets: list[GuideFigure], **for_script: Any
) -> str:
    result = GuideFigure(panels.answer_panel(answer, scan), *_IN_RESULT)
    pieces = pieces_of(answer, scan)
    order = building_order(answer, pieces, result.spots)
    notes = [*remarks_on(answer), *(scan.notes if scan and "app" not in for_script else ())]
    return filled_page(
        Path(__file__).parent,
        answer=answer,
        notes=[note for note in notes if not note.startswith(SKIPPED)],  # It names private files.
        figures=[result, *sheets],
        step_of={index: step for step, index in enumerate(order)},
        doubts=panels.doubtful_seams(answer),
        doubt_colour=DOUBT,
        guide={"pieces": [*map(vars, pieces)], "order": order, **for_script},
    )
