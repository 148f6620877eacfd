"""A picture of fragments, with where each lies in it. The PNGs and the guide both mark these up."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import shapely
from PIL import Image

from ..geometry import Shape, polygons_of
from ..puzzle import Puzzle

# Of doubtful seams and outlines. It is always drawn on a white line, to show on any picture.
DOUBT = "#e8114b"

# A fragment is drawn this many pixels across over the root of their number, within these bounds:
# the least leaves room for four digits.
_PIXELS_FOR_ALL = 1300
LEAST_FRAGMENT_PIXELS = 80
_MOST_FRAGMENT_PIXELS = 400
_MAX_PIXELS = 24_000_000
_MAX_SIDE = 12_000
# A number's height, as a share of a typical fragment's size and at the least.
_NUMBER_SHARE = 0.17
_LEAST_NUMBER = 15
# What a number needs around it, as a share of its fragment's size.
_ROOM = 0.18
_LONGEST_ID = 4


class Remark(NamedTuple):
    """Lines to draw attention to, and a few words to say why."""

    lines: shapely.Geometry
    text: str


@dataclass(frozen=True)
class Panel:
    """`shapes`, by fragment, and `remarks` are in the pixels of `image`, y down."""

    title: str
    image: Image.Image
    shapes: Mapping[int, Shape]
    remarks: Sequence[Remark] = ()

    @property
    def number_size(self) -> float:
        shapes = list(self.shapes.values())
        return max(_LEAST_NUMBER, _NUMBER_SHARE * typical_size(shapes) if shapes else 0)


def typical_size(shapes: Sequence[Shape]) -> float:
    return float(np.median(shapely.area(shapes)) ** 0.5)


def legible_scale(shapes: Sequence[Shape], sizes: Sequence[tuple[float, float]]) -> float:
    """Pixels per unit, for these shapes in pictures of these widths and heights."""
    share = _PIXELS_FOR_ALL / len(shapes) ** 0.5
    wanted = np.clip(share, LEAST_FRAGMENT_PIXELS, _MOST_FRAGMENT_PIXELS) / typical_size(shapes)
    area = np.prod(sizes, axis=1).sum()
    return float(min(wanted, (_MAX_PIXELS / area) ** 0.5, _MAX_SIDE / np.max(sizes)))


def number_spot(shape: Shape) -> tuple[float, float]:
    """The centre if there is room for a number there, or else the point deepest inside."""
    centre = shape.centroid
    if shape.contains(centre) and shape.boundary.distance(centre) > _ROOM * shape.area**0.5:
        return centre.x, centre.y
    largest = max(polygons_of(shape), key=lambda part: part.area)
    slack = 0.02 * largest.area**0.5
    radius = shapely.maximum_inscribed_circle(largest.simplify(slack), slack)
    x, y = shapely.get_coordinates(radius)[0]
    return x, y


def numbers_of(puzzle: Puzzle) -> list[str]:
    """What people call each fragment: the file's own ids if they are short, or else 1, 2, 3..."""
    ids = [str(each.get("id", "")) for each in puzzle.properties[1:]]
    if len(set(ids)) == len(ids) and all(0 < len(each) <= _LONGEST_ID for each in ids):
        return ids
    return [str(index + 1) for index in range(len(ids))]
