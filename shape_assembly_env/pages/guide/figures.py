"""Panels as the page needs them: data for its script, and images in parts that fit on paper."""

from itertools import compress, product
from typing import Any, NamedTuple

import numpy as np
import shapely

from ...drawing.layout import typical_size
from ...drawing.painting import as_data_url
from ...drawing.panels import Panel, number_spot
from .order import Point

# In pixels: outlines that are only pointed at need not be finer.
_SLACK = 0.5
# A ring around a seam keeps this share of a piece's size away from it.
_RING_GAP = 0.14
# In millimetres: what fits under a heading on both A4 and Letter, and a number of 7 points.
_PAPER, _LEAST_NUMBER = np.array([180, 215]), 2.5
_MOST_PARTS = 60
_JPEG_QUALITY = 82


class Part(NamedTuple):
    """As much of a figure as fits on a page. Its box is in the figure's pixels."""

    name: str
    left: int
    top: int
    width: int
    height: int
    image: str
    pieces: list[int]


class Figure:
    """On paper its pieces are from `least` to `most` millimetres across, at `scale` a pixel."""

    def __init__(self, panel: Panel, least: float, most: float) -> None:
        self.panel = panel
        self.spots: dict[int, Point] = {i: number_spot(s) for i, s in panel.shapes.items()}
        self.remarks = [_path_of(remark.lines) for remark in panel.remarks]
        shapes = list(panel.shapes.values())
        self._piece_size = typical_size(shapes) if shapes else max(panel.image.size)
        self.parts = self._parts(least)
        fitting = (_PAPER / (self.parts[0].width, self.parts[0].height)).min()
        self.scale = min(fitting, most / self._piece_size)
        self.printed_number_size = max(panel.number_size, _LEAST_NUMBER / self.scale)

    def for_script(self) -> dict[str, Any]:
        return {
            "title": self.panel.title,
            "size": self.panel.image.size,
            "pieceSize": round(self._piece_size, 1),
            "numberSize": round(self.panel.number_size),
            "shapes": {
                index: {
                    "path": _path_of(shape.boundary),
                    "box": [*map(round, shape.bounds)],
                    "centre": [*map(round, shape.centroid.coords[0])],
                    "spot": [*map(round, self.spots[index])],
                }
                for index, shape in self.panel.shapes.items()
            },
        }

    def ring_around(self, lines: shapely.Geometry) -> dict[str, Any]:
        """It points to a seam without hiding it."""
        ring = shapely.buffer(lines, _RING_GAP * self._piece_size, quad_segs=3).convex_hull
        return {"path": _path_of(ring.boundary), "box": [*map(round, ring.bounds)]}

    def _parts(self, least: float) -> list[Part]:
        """The whole if its numbers can be read on one page, or else parts that overlap a little.

        Each has its own image, since Firefox would print the whole one again for every part.
        """
        size = np.array(self.panel.image.size)
        least_scale = min(least / self._piece_size, (_PAPER / size).min() * _MOST_PARTS**0.5)
        page = _PAPER / least_scale
        overlap = min(self._piece_size, page.min() / 4)
        columns, rows = counts = np.ceil((size - overlap) / (page - overlap)).clip(1).astype(int)
        extent = np.ceil((size - overlap) / counts + overlap).clip(1, size).astype(int)
        lefts, tops = map(np.linspace, (0, 0), size - extent, counts)
        spots = np.reshape(list(self.spots.values()), (-1, 2))
        parts = []
        for row, column in product(range(rows), range(columns)):
            corner = np.array([lefts[column], tops[row]], int)
            inside = ((spots >= corner) & (spots <= corner + extent)).all(1)
            (left, top), (width, height) = corner.tolist(), extent.tolist()
            crop = self.panel.image.crop((left, top, left + width, top + height))
            name = f"row {row + 1}, column {column + 1}" if rows * columns > 1 else ""
            pieces = list(compress(self.spots, inside))
            image = as_data_url(crop, _JPEG_QUALITY)
            parts.append(Part(name, left, top, width, height, image, pieces))
        return parts


def _path_of(lines: shapely.Geometry) -> str:
    """As the data of an SVG path."""
    return "".join(
        "M" + " ".join(f"{value:.1f}" for value in shapely.get_coordinates(line).ravel())
        for line in shapely.get_parts(shapely.simplify(lines, _SLACK))
    )
