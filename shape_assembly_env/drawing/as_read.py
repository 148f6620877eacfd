"""A picture of how a drawing was read: its target, its numbered fragments, and what is left out."""

from collections.abc import Sequence

import shapely
from PIL import Image

from ..puzzle import Puzzle
from . import palette
from .numbered import SET_ASIDE, as_png, captioned, write_numbers
from .painting import fill, stroke
from .panel import Panel, numbers_of
from .view import view_of

_TARGET = "#1456d8"


def reading_png(puzzle: Puzzle, set_aside: Sequence[shapely.Geometry]) -> bytes:
    """Everything lies where the puzzle has it."""
    rest = shapely.GeometryCollection([*filter(None, [puzzle.target]), *set_aside])
    view = view_of(puzzle.fragments, None if rest.is_empty else shapely.box(*rest.bounds))
    image = Image.new("RGB", view.size, palette.PAPER)
    shapes = dict(enumerate(map(view.shape, puzzle.fragments)))
    if puzzle.target is not None:
        fill(image, view.shape(puzzle.target), palette.GAP)
    for index, shape in shapes.items():
        fill(image, shape, palette.fragment_colour(index))
    for drawn in shapely.transform(list(set_aside), view.to_pixels):
        stroke(image, drawn.boundary if drawn.area else drawn, SET_ASIDE, 3)
    for shape in shapes.values():
        stroke(image, shape.boundary, palette.INK, 1)
    if puzzle.target is not None:
        stroke(image, view.shape(puzzle.target).boundary, _TARGET, 3)
    write_numbers(Panel("", image, shapes), numbers_of(puzzle))
    target = "No target" if puzzle.target is None else "Blue: the target"
    aside = f"Orange: {len(set_aside):,} set aside" if set_aside else "Nothing is set aside"
    return as_png(captioned(image, f"{len(shapes):,} pieces. {target}. {aside}."))
