"""Telling the target from the pieces, where a drawing does not say."""

from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

import shapely
from shapely import LineString, Polygon

from ..geometry import Shape, polygonal, polygons_of, tidied, united
from .cut_lines import pieces_between
from .drawing import Figure, label_for

# Neighbours may lie this share of the drawing's size apart, as a saw's kerf leaves them.
_KERF = 0.01
_REMEDY = (
    'Give the target the id or role "target", or say --target with its id, a file, '
    "or a built-in name such as square."
)


class Roles(NamedTuple):
    """Who plays which part, and a sentence that says how we know."""

    target: Figure
    pieces: Sequence[Figure]
    note: str


def infer(figures: Sequence[Figure], lines: Sequence[LineString]) -> Roles:
    if not figures:
        return _from_lines_alone(lines)
    if _adjoin(figures):
        return Roles(Figure(_outline(figures), {}), figures, "The target is the pieces' union.")
    largest = max(figures, key=lambda figure: figure.shape.area)
    others = [figure for figure in figures if figure is not largest]
    name = label_for(figures.index(largest) + 1, largest.properties)
    share = sum(other.shape.area for other in others) / largest.shape.area
    if abs(share - 1) > 0.01 and _is_page(largest.shape, [*(o.shape for o in others), *lines]):
        with suppress(ValueError):  # If what is on it makes no puzzle, it may yet be the target.
            roles = infer(others, lines)
            return roles._replace(note=f"{name} is only the page. {roles.note}")
    if len(others) > 1 and 0.7 < share < 1.05:
        note = f"{name} is the target, as it is about as large as all the others together."
        return Roles(largest, others, note)
    if pieces := cut_from(largest, others, lines):
        return Roles(largest, pieces, f"{name} is the target, and the lines inside it are cuts.")
    if not others:
        raise ValueError(
            "It has one shape and no cut lines. If that is several pieces in one path, break it "
            "apart; if it is the target, give it as --target for a file of pieces."
        )
    raise ValueError(
        f"The target is unclear: the {len(figures)} shapes do not lie assembled, and the others "
        f"have {share:.0%} of the area of the largest. {_REMEDY}"
    )


def _from_lines_alone(lines: Sequence[LineString]) -> Roles:
    shapes = pieces_between(lines, None) if lines else []
    if len(shapes) < 2:
        raise ValueError("It has no closed shapes. Draw the pieces, or a border with cut lines.")
    pieces = [Figure(tidied(shape), {}) for shape in shapes]
    return Roles(Figure(_outline(pieces), {}), pieces, "The target is all that the lines enclose.")


def cut_from(border: Figure, others: Sequence[Figure], lines: Sequence[LineString]) -> list[Figure]:
    """The pieces that lines cut out of the border. Closed shapes inside it are cuts too."""
    if not lines or not all(border.shape.contains(o.shape.point_on_surface()) for o in others):
        return []
    rings = [ring for other in others for ring in shapely.get_parts(other.shape.boundary)]
    pieces = pieces_between([*lines, *rings], border.shape)
    return [Figure(tidied(piece), {}) for piece in pieces] if len(pieces) > 1 else []


def lie_assembled(target: Shape, pieces: Sequence[Shape]) -> bool:
    """Whether most of the pieces' area is on the target, and little of it is on other pieces."""
    area = shapely.area(pieces).sum()
    if len(pieces) < 2 or shapely.GeometryCollection(pieces).envelope.area < 0.8 * area:
        return False
    on_target = shapely.area(shapely.intersection(target, pieces)).sum()
    return bool(on_target > 0.9 * area and united(pieces).area > 0.9 * area)


def _adjoin(figures: Sequence[Figure]) -> bool:
    """Whether the shapes fill a compact region between them, with next to no overlap."""
    shapes = [figure.shape for figure in figures]
    union, area = united(shapes), shapely.area(shapes).sum()
    if len(shapes) < 2 or union.area < 0.95 * area:
        return False
    gap = _KERF * area**0.5 / 2
    joined = union.buffer(gap, quad_segs=2).buffer(-gap, quad_segs=2)
    # Neighbours share edges, so that joining them hides a good part of their outlines.
    return bool(joined.length < 0.88 * shapely.length(shapes).sum())


def _outline(figures: Sequence[Figure]) -> Shape:
    """The shapes' union, without the kerfs and slivers between them."""
    shapes = [figure.shape for figure in figures]
    union = united(shapes)
    gap = _KERF * union.area**0.5 / 2
    if union.length > 0.95 * shapely.length(shapes).sum():
        union = polygonal(union.buffer(gap, join_style="mitre").buffer(-gap, join_style="mitre"))
    parts = [
        Polygon(
            part.exterior, [r for r in part.interiors if not Polygon(r).buffer(-gap / 2).is_empty]
        )
        for part in polygons_of(union)
    ]
    return tidied(united(parts), 1e-11)


def _is_page(shape: Shape, contents: Sequence[Shape | LineString]) -> bool:
    """Whether it is a rectangle with a clear margin around everything else."""
    within_margin = shape.buffer(-_KERF * shape.area**0.5)
    rectangular = shape.area > (1 - 1e-6) * shape.envelope.area
    return rectangular and bool(shapely.contains(within_margin, contents).all())
