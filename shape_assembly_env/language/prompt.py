"""What a model is shown: a labelled picture of the board and the loose fragments, and a text.

Each prompt stands alone, so a model needs no memory.
"""

import numpy as np
import shapely
from PIL import Image

from ..canvas import Canvas
from ..drawing import palette
from ..drawing.assembly import draw_assembly, draw_fragment
from ..drawing.layout import View, shelved
from ..drawing.painting import fill, paper, stroke, write
from ..geometry import Shape, box_centre, polygons_of, ring_of
from ..internal.arrays import Floats, Picture
from ..puzzle import Assembly
from .coordinates import SIDE, TileGrid, about_centroid, grid_of, on_board

# In the board's units. It keeps a curve to some dozens of corners, and is less than a pixel.
_DETAIL = 0.25
# The goal, the key to the picture, and what the IoU says.
_PLAIN = (
    "Cover the target with the numbered fragments, without gaps, overlap or overhang.",
    "white, overlap is red and overhang is black",
    "and 1 is perfect",
)
_PRINTED = (
    "The numbered fragments were cut from one printed image. Restore it: put each fragment back in "
    "its own place on the target, so that the image is upright and runs on across every seam.",
    "dotted, overlap is cross-hatched in red and overhang is striped in black",
    "but it only measures how well the target is covered, and not whether the image is right",
)
WIDTH, HEIGHT = 1280, 720
# In pixels: around the board for its labels, and around each loose fragment for its number.
_MARGIN, _SPACE = 48, 22
_TEXT, _DOT = 16, 3
_TICK = 10
_GRID = "#c9cdd6"
# The scale is lowered by this factor at a time, until the loose fragments fit beside the board.
_SHRINKING = 0.97
_MIN_BOARD = 100


def describe(canvas: Canvas, assembly: Assembly, coordinates: bool) -> str:
    """The prompt's text. With `coordinates`, it also lists the corners of every shape."""
    loose = [index for index, pose in enumerate(assembly.poses) if pose is None]
    goal, key, perfect = _PRINTED if assembly.puzzle.faces else _PLAIN
    uses_axes = coordinates or not grid_of(canvas)
    axes = f"Its x and y run from 0 to {SIDE}, with y up. " if uses_axes else ""
    lines = [
        goal,
        f"The picture shows the board on the left. {axes}"
        f"The part of the target that is still uncovered is {key}. The loose fragments are on the "
        "right, at the same scale, each with a dot.",
    ]
    if coordinates:
        lines.append(f"The target's corners: {_corners(on_board(canvas, canvas.target))}")
        for index, shape in enumerate(assembly.placed):
            if shape is not None:
                lines.append(f"Fragment {index} is placed: {_corners(on_board(canvas, shape))}")
        for index in loose:
            corners = _corners(about_centroid(canvas, index))
            lines.append(f"Fragment {index} is loose. Its corners, from its dot: {corners}")
    lines.append(f"The IoU is {assembly.iou:.3f}, {perfect}.")
    if loose:
        lines += [f"Loose fragments: {', '.join(map(str, loose))}.", _how_to_reply(canvas)]
    return "\n".join(lines)


def _how_to_reply(canvas: Canvas) -> str:
    """The example holds no values, so a model that only copies it makes no move."""
    names, meanings, place = ["fragment", "x", "y"], [], "Its dot goes to x and y."
    if grid := grid_of(canvas):
        names[1:] = "row", "column"
        place = (
            f"It goes into that cell of the target. Rows run from 1 at the top to {grid.rows}, and "
            f"columns from 1 on the left to {grid.columns}."
        )
    members = [f'"{name}": <number>' for name in names]
    if canvas.flips:
        members.append('"flip": <true or false>')
        meanings.append("If flip is true, it is first mirrored left to right about its dot.")
    if canvas.rotations > 1:
        members.append('"angle": <number>')
        steps = "" if canvas.free else f", which must be a multiple of {360 / canvas.rotations:g}"
        meanings.append(f"It is turned counter-clockwise about its dot by angle degrees{steps}.")
    example = "{" + ", ".join(members) + "}"
    request = f"Place one; it cannot be moved again. End your reply with JSON like {example}."
    return " ".join([request, *meanings, place])


def _corners(shape: Shape) -> str:
    parts = []
    for part in polygons_of(shapely.simplify(shape, _DETAIL)):
        outer, *holes = (
            " ".join(f"({x:z.1f}, {y:z.1f})" for x, y in ring_of(ring))
            for ring in shapely.get_rings(part)
        )
        parts.append(", with the hole ".join([outer, *holes]))
    return ", and the part ".join(parts)


def draw(canvas: Canvas, assembly: Assembly) -> Picture:
    """The prompt's (HEIGHT, WIDTH, 3) uint8 picture. Its layout stays the same all episode."""
    image, puzzle, (side, spots) = paper(WIDTH, HEIGHT), assembly.puzzle, _layout(canvas)
    view = View(canvas.centre, (_MARGIN + side / 2, HEIGHT / 2), side / canvas.side)
    # A flat colour could be part of a face.
    draw_assembly(image, view, assembly, palette.PATTERNS if puzzle.faces else palette.COLOURS)
    # On top, since an overhanging fragment would hide them.
    if grid := grid_of(canvas):
        _draw_cells(image, side, grid)
    else:
        _draw_axes(image, side)
    for index, (fragment, placed) in enumerate(zip(puzzle.fragments, assembly.placed, strict=True)):
        if placed:
            x, y = view.shape(placed).centroid.coords[0]
        else:
            beside = View(box_centre(fragment), spots[index], view.zoom)
            dot = draw_fragment(image, beside, puzzle, index).centroid
            fill(image, dot.buffer(_DOT + 1), "white")
            fill(image, dot.buffer(_DOT), palette.INK)
            x, y = dot.x, dot.y - _DOT - 0.7 * _TEXT
        write(image, str(index), (x, y), _TEXT, halo="white")
    return np.array(image)


def _layout(canvas: Canvas) -> tuple[float, Floats]:
    """The board's side, and where the middle of each loose fragment's box goes, in pixels."""
    bounds = shapely.bounds(canvas.puzzle.fragments) / canvas.side
    tallest_first = np.argsort(bounds[:, 1] - bounds[:, 3], kind="stable")
    side = float(HEIGHT - 2 * _MARGIN)
    while side >= _MIN_BOARD:
        left, sizes = side + 2 * _MARGIN, side * (bounds[:, 2:] - bounds[:, :2]) + _SPACE
        corners = shelved(sizes[tallest_first], WIDTH - left)[tallest_first.argsort()]
        right, bottom = (corners + sizes).max(0)
        if left + right <= WIDTH and bottom + _SPACE <= HEIGHT:
            return side, corners + sizes / 2 + (left - _SPACE / 2, (HEIGHT - bottom) / 2)
        side *= _SHRINKING
    raise ValueError(f"{len(bounds):,} numbered fragments do not fit one picture. Use fewer.")


def _draw_cells(image: Image.Image, side: float, grid: TileGrid) -> None:
    zoom = side / SIDE
    width, height = grid.cell_width * zoom, grid.cell_height * zoom
    left, top = _MARGIN + grid.left * zoom, (HEIGHT + side) / 2 - grid.top * zoom
    size = min(_TEXT, height, width / 2)
    for row, column in np.ndindex(grid.rows, grid.columns):
        x, y = left + column * width, top + row * height
        stroke(image, shapely.box(x, y, x + width, y + height).exterior, palette.INK, 1)
        if not row:
            write(image, str(column + 1), (x + width / 2, top - size), size, halo=palette.PAPER)
        if not column:
            write(image, str(row + 1), (left - size, y + height / 2), size, halo=palette.PAPER)


def _draw_axes(image: Image.Image, side: float) -> None:
    left, bottom, zoom = _MARGIN, (HEIGHT + side) / 2, side / SIDE
    size = min(_TEXT, _TICK * zoom / 2.4)  # Three digits fit between two ticks.
    for tick in range(0, SIDE + 1, _TICK):
        x, y = left + tick * zoom, bottom - tick * zoom
        for line in ([(x, bottom + 5), (x, bottom - side)], [(left - 5, y), (left + side, y)]):
            stroke(image, shapely.LineString(line), _GRID if tick else palette.INK, 1)
        write(image, str(tick), (x, bottom + 9), size, halo=palette.PAPER, anchor="mt")
        write(image, str(tick), (left - 9, y), size, halo=palette.PAPER, anchor="rm")
    write(image, "x", (left + side + _TEXT, bottom), _TEXT)
    write(image, "y", (left, bottom - side - 1.3 * _TEXT), _TEXT)
