"""The labelled picture: the board with its axes, and the loose fragments at the same scale."""

from collections.abc import Sequence
from itertools import count

import numpy as np
import shapely
from PIL import Image

from ..arrays import Floats, Picture
from ..canvas import Canvas
from ..drawing import palette
from ..drawing.faults import faults_of
from ..drawing.painting import fill, stroke, write
from ..geometry import Shape
from ..puzzle import Assembly
from .board import SIDE, about_its_dot, on_board

WIDTH, HEIGHT = 1280, 720
# In pixels: around the board for its labels, and around each loose fragment for its number.
_MARGIN, _SPACE = 48, 22
_TEXT, _DOT = 16, 3
_TICK = 10
_GRID = "#c9cdd6"
# The scale is lowered by this factor at a time, until the loose fragments fit beside the board.
_SHRINKING = 0.97
_LEAST_BOARD = 100
_FAULTS = {"overlap": palette.OVERLAP, "overhang": palette.OVERHANG}


def draw(canvas: Canvas, assembly: Assembly) -> Picture:
    """(HEIGHT, WIDTH, 3) uint8. The scale and each fragment's spot stay the same all episode."""
    fragments = [about_its_dot(canvas, index) for index in range(len(assembly.poses))]
    zoom, dots = _layout(fragments)
    image = Image.new("RGB", (WIDTH, HEIGHT), palette.PAPER)
    origin = np.array([_MARGIN, (HEIGHT + SIDE * zoom) / 2])
    target = _in_pixels(on_board(canvas, canvas.target), zoom, origin)
    fill(image, target, palette.GAP)
    placed = {
        index: _in_pixels(on_board(canvas, shape), zoom, origin)
        for index, shape in enumerate(assembly.placed)
        if shape is not None
    }
    _draw_placed(image, placed, target)
    _draw_axes(image, zoom, origin)  # On top, since an overhanging fragment would hide them.
    stroke(image, target.boundary, palette.INK, 2)
    for index, shape in placed.items():
        _label(image, index, shapely.get_coordinates(shape.centroid)[0])
    for index, dot in enumerate(dots):
        if index not in placed:
            _draw_fragment(image, _in_pixels(fragments[index], zoom, dot), index)
            fill(image, shapely.Point(dot).buffer(_DOT), palette.INK)
            _label(image, index, dot - (0, _DOT + 0.7 * _TEXT))
    return np.array(image)


def _layout(fragments: Sequence[Shape]) -> tuple[float, Floats]:
    """Pixels for a unit of the board, and where each fragment's dot goes."""
    for attempt in count():
        side = (HEIGHT - 2 * _MARGIN) * _SHRINKING**attempt
        if side < _LEAST_BOARD:
            break
        zoom, left = side / SIDE, side + 2 * _MARGIN
        bounds = zoom * shapely.bounds(fragments)
        corners, bottom = _shelved(bounds[:, 2:] - bounds[:, :2] + _SPACE, WIDTH - left)
        if bottom + _SPACE <= HEIGHT:
            to_dots = np.column_stack([left - bounds[:, 0], bounds[:, 3] + (HEIGHT - bottom) / 2])
            return zoom, corners + to_dots + (0, _SPACE / 2)
    raise ValueError(f"{len(fragments):,} numbered fragments do not fit one picture. Use fewer.")


def _shelved(sizes: Floats, width: float) -> tuple[Floats, float]:
    """Each box's top-left corner, in rows from the tallest down, and the height of all."""
    corners, x, y, bottom = np.zeros_like(sizes), 0.0, 0.0, 0.0
    for index in np.argsort(-sizes[:, 1], kind="stable"):
        if x + sizes[index, 0] > width:
            x, y = 0.0, bottom
        corners[index] = x, y
        x, bottom = x + sizes[index, 0], max(bottom, y + sizes[index, 1])
    return corners, bottom if sizes[:, 0].max() <= width else np.inf


def _in_pixels(shape: Shape, zoom: float, origin: Floats) -> Shape:
    return shapely.transform(shape, lambda points: points * (zoom, -zoom) + origin)


def _draw_axes(image: Image.Image, zoom: float, origin: Floats) -> None:
    (left, bottom), side = origin, SIDE * zoom
    size = min(_TEXT, _TICK * zoom / 2.4)  # Three digits fit between two ticks.
    for tick in range(0, SIDE + 1, _TICK):
        x, y = left + tick * zoom, bottom - tick * zoom
        lines = [[(x, bottom + 5), (x, bottom - side)], [(left - 5, y), (left + side, y)]]
        stroke(image, shapely.MultiLineString(lines), _GRID if tick else palette.INK, 1)
        write(image, str(tick), (x, bottom + 9), size, palette.INK, halo=palette.PAPER, anchor="mt")
        write(image, str(tick), (left - 9, y), size, palette.INK, halo=palette.PAPER, anchor="rm")
    write(image, "x", (left + side + _TEXT, bottom), _TEXT, palette.INK)
    write(image, "y", (left, bottom - side - 1.3 * _TEXT), _TEXT, palette.INK)


def _draw_placed(image: Image.Image, placed: dict[int, Shape], target: Shape) -> None:
    shapes = list(placed.values())
    for index, shape in placed.items():
        _draw_fragment(image, shape, index)
    for number, shape in enumerate(shapes):
        for name, regions in faults_of(shape, shapes[:number], target).items():
            for region in regions:
                fill(image, region, _FAULTS[name])


def _draw_fragment(image: Image.Image, shape: Shape, index: int) -> None:
    fill(image, shape, palette.fragment_colour(index))
    stroke(image, shape.boundary, palette.INK, 1)


def _label(image: Image.Image, index: int, at: Floats) -> None:
    write(image, str(index), (at[0], at[1]), _TEXT, palette.INK, halo="white")
