"""The fragments before they are assembled: on their sheets, or else as they were drawn."""

import io
import math
from collections.abc import Sequence

import numpy as np
import shapely
from PIL import Image

from ..geometry import Shape, box_centre, longer_side
from ..puzzle import Pose
from ..scans.scan import Scan, Sheet
from . import palette
from .painting import fill, stroke
from .panel import LEAST_FRAGMENT_PIXELS, Panel, Remark, legible_scale, typical_size
from .view import View, view_of

# Fragments laid out in rows are this share of their size apart.
_SPACING = 0.15


def sheet_panels(scan: Scan) -> list[Panel]:
    """All on one scale. Their remarks are what was set aside."""
    # Enlarging shows nothing more, so it is done only to make room for the numbers.
    enough = max(LEAST_FRAGMENT_PIXELS / typical_size(scan.outlines), *map(own_scale, scan.sheets))
    scale = min(enough, legible_scale(scan.outlines, [sheet.size for sheet in scan.sheets]))
    panels = []
    for sheet in scan.sheets:
        image, view = sheet_image(sheet, scale)
        shapes = {index: view.shape(scan.outlines[index]) for index in sheet.fragments}
        remarks = [
            Remark(view.shape(each.outline).boundary, each.reason) for each in sheet.set_aside
        ]
        panels.append(Panel(sheet.name, image, shapes, remarks))
    return panels


def own_scale(sheet: Sheet) -> float:
    """The pixels per unit that it has."""
    return Image.open(io.BytesIO(sheet.jpeg)).width / sheet.size[0]


def sheet_image(sheet: Sheet, scale: float) -> tuple[Image.Image, View]:
    """At `scale` pixels per unit."""
    width, height = sheet.size
    size = max(1, round(width * scale)), max(1, round(height * scale))
    view = View(np.array([0, height]), np.array([size[0] / width, -size[1] / height]), size)
    return Image.open(io.BytesIO(sheet.jpeg)).resize(size, Image.Resampling.BICUBIC), view


def drawn_panel(fragments: Sequence[Shape]) -> Panel:
    """In flat colours, and moved apart if they lie on top of each other."""
    covered = shapely.STRtree(fragments).query(shapely.point_on_surface(fragments), "within")
    if covered.shape[1] > len(fragments):
        poses = in_rows(fragments, 0, 0, 0)
        fragments = [pose.apply(each) for pose, each in zip(poses, fragments, strict=True)]
    view = view_of(fragments)
    image = Image.new("RGB", view.size, palette.PAPER)
    shapes = {index: view.shape(fragment) for index, fragment in enumerate(fragments)}
    for index, shape in shapes.items():
        fill(image, shape, palette.fragment_colour(index))
        stroke(image, shape.boundary, palette.INK, 1)
    return Panel("The pieces as given", image, shapes)


def in_rows(fragments: Sequence[Shape], left: float, top: float, width: float) -> list[Pose]:
    """Poses that lay the fragments out below `top`, in rows of at least `width`."""
    cell = max(map(longer_side, fragments)) + _SPACING * typical_size(fragments)
    columns = max(int(width / cell), math.ceil(len(fragments) ** 0.5))
    poses = []
    for index, fragment in enumerate(fragments):
        row, column = divmod(index, columns)
        x, y = (left + (column + 0.5) * cell, top - (row + 0.5) * cell) - box_centre(fragment)
        poses.append(Pose(x, y))
    return poses
