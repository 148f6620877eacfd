"""Pictures of fragments, with where each lies in them. The PNGs and the guide mark these up."""

import io
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import shapely
from PIL import Image

from ..answer import SURE_CONFIDENCE, Answer, Seam
from ..geometry import Shape
from ..internal.arrays import Floats
from ..internal.wording import counted
from ..puzzle import Assembly, Pose, Puzzle
from ..scans.scan import Scan, Sheet
from . import palette
from .assembly import AS_GIVEN, draw_assembly, draw_fragment
from .layout import View, in_rows, typical_size
from .painting import area_mask, box_around, paper

# A fragment is drawn this many pixels across over the root of their number, within these bounds:
# the least leaves room for four digits.
_PIXELS_FOR_ALL, _LEAST_PIXELS, _MOST_PIXELS = 1300, 80, 400
_MAX_AREA, _MAX_SIDE = 24_000_000, 12_000
_LEAST_NUMBER = 15
# Points a side, at which a sheet's background is sampled.
_SURVEY = 48
# As shares of a fragment's size: a number's height, and what it needs around it; the widest gap in
# a seam; the space above unplaced fragments, and around them all.
_NUMBER_HEIGHT, _NUMBER_ROOM = 0.17, 0.18
_SEAM_GAP = 0.03
_TRAY_GAP, _MARGIN = 0.4, 0.2


@dataclass(frozen=True)
class Panel:
    """`shapes`, by fragment, and `remarks` are in the pixels of `image`, y down."""

    title: str
    image: Image.Image
    shapes: Mapping[int, Shape]
    remarks: Sequence[shapely.Geometry] = ()  # lines to draw attention to

    @property
    def number_size(self) -> float:
        shapes = list(self.shapes.values())
        return max(_LEAST_NUMBER, _NUMBER_HEIGHT * typical_size(shapes) if shapes else 0)


def answer_panel(answer: Answer, scan: Scan | None) -> Panel:
    """Fragments with no pose lie in rows below the rest. The remarks are the doubtful seams."""
    panel, _ = posed_panel(_summary(answer), with_faces(answer.puzzle, scan), _all_poses(answer))
    lines = [_seam_line(seam, panel.shapes) for seam in doubtful_seams(answer)]
    return replace(panel, remarks=lines)


def with_faces(puzzle: Puzzle, scan: Scan | None) -> Puzzle:
    """The scan's, if it has none. Its own come first, since the solver may have corrected them."""
    if scan is not None and len(scan.outlines) != len(puzzle.fragments):
        raise ValueError(
            f"The scan has {counted(len(scan.outlines), 'fragment')} and the answer has "
            f"{len(puzzle.fragments)}. Give the scan that the puzzle was read from."
        )
    if scan is None or puzzle.faces is not None:
        return puzzle
    from ..scans.faces import faces_of  # OpenCV is slow to import.

    return replace(puzzle, faces=scan.faces or faces_of(scan.sheets, scan.outlines)[0])


def given_panel(puzzle: Puzzle) -> Panel:
    """The fragments as the puzzle has them, but moved apart if they lie on top of each other."""
    fragments = puzzle.fragments
    covered = shapely.STRtree(fragments).query(shapely.point_on_surface(fragments), "within")
    poses = in_rows(fragments) if covered.shape[1] > len(fragments) else [AS_GIVEN] * len(fragments)
    return posed_panel("The pieces as given", replace(puzzle, target=None), poses)[0]


def posed_panel(
    title: str, puzzle: Puzzle, poses: Sequence[Pose], others: Sequence[shapely.Geometry] = ()
) -> tuple[Panel, View]:
    """The target and every fragment, large enough to number, with room for `others` too."""
    placed = [pose.apply(each) for pose, each in zip(poses, puzzle.fragments, strict=True)]
    margin = _MARGIN * typical_size(placed) * np.array([-1, -1, 1, 1])
    left, bottom, right, top = shapely.total_bounds([puzzle.target, *placed, *others]) + margin
    zoom = _legible_zoom(placed, [(right - left, top - bottom)])
    view = View(np.array([left, top]), (0, 0), zoom)
    image = paper((right - left) * zoom, (top - bottom) * zoom)
    draw_assembly(image, view, Assembly(puzzle, [None] * len(poses)), palette.COLOURS)
    shapes = [draw_fragment(image, view, puzzle, *posed) for posed in enumerate(poses)]
    return Panel(title, image, dict(enumerate(shapes))), view


def sheet_panels(scan: Scan, *, pieces_only: bool = False) -> list[Panel]:
    """All on one scale. Their remarks are what was set aside.

    With `pieces_only`, all else is one flat colour, and what was set aside is a box, since the
    outline of writing can be read too.
    """
    pairs = [(sheet, Image.open(io.BytesIO(sheet.jpeg))) for sheet in scan.sheets]
    # Enlarging shows nothing more, so it is done only to make room for the numbers.
    finest = max(image.width / sheet.size[0] for sheet, image in pairs)
    enough = max(finest, _LEAST_PIXELS / typical_size(scan.outlines))
    zoom = min(enough, _legible_zoom(scan.outlines, [sheet.size for sheet in scan.sheets]))
    panels = []
    for sheet, image in pairs:
        size = np.multiply(sheet.size, zoom).round().clip(1).astype(int)
        view = View(np.divide(sheet.size, 2), size / 2, zoom)
        shapes = {index: view.shape(scan.outlines[index]) for index in sheet.fragments}
        aside = [view.shape(each.outline) for each in sheet.set_aside]
        shown = image.resize(size.tolist())
        if pieces_only:
            shown = _cut_out(shown, shapes.values(), background_of(image, sheet, scan))
            aside = [shapely.box(*shape.bounds) for shape in aside]
        panels.append(Panel(sheet.name, shown, shapes, [shape.boundary for shape in aside]))
    return panels


def _cut_out(image: Image.Image, shapes: Iterable[Shape], background: Floats) -> Image.Image:
    """A new image, which has none of the old one's metadata either."""
    flat = Image.new("RGB", image.size, tuple(map(round, background)))
    for shape in shapes:
        if box := box_around(shape, image.size):
            flat.paste(image.crop(box), box, area_mask(shape, box))
    return flat


def background_of(image: Image.Image, sheet: Sheet, scan: Scan) -> Floats:
    """The median colour outside the fragments, in a picture of the sheet at any resolution."""
    survey = np.asarray(image.resize((_SURVEY, _SURVEY), Image.Resampling.NEAREST).convert("RGB"))
    places = np.meshgrid(*((np.arange(_SURVEY) + 0.5) * side / _SURVEY for side in sheet.size))
    pieces = shapely.MultiPolygon([scan.outlines[index] for index in sheet.fragments])
    bare = survey[::-1][~shapely.contains_xy(pieces, *places)]
    return np.asarray(np.median(bare if len(bare) else survey[0], axis=0))


def doubtful_seams(answer: Answer) -> list[Seam]:
    """The least sure first."""
    doubtful = (seam for seam in answer.seams if seam.confidence < SURE_CONFIDENCE)
    return sorted(doubtful, key=lambda seam: seam.confidence)


def number_spot(shape: Shape) -> tuple[float, float]:
    """The centre if there is room for a number there, or else the point deepest inside."""
    centre = shape.centroid
    if shape.contains(centre) and shape.boundary.distance(centre) > _NUMBER_ROOM * shape.area**0.5:
        return centre.x, centre.y
    slack = 0.02 * shape.area**0.5
    radius = shapely.maximum_inscribed_circle(shape.simplify(slack), slack)
    x, y = shapely.get_coordinates(radius)[0]
    return x, y


def _legible_zoom(shapes: Sequence[Shape], sizes: Sequence[tuple[float, float]]) -> float:
    """Pixels per unit, for these shapes in pictures of these widths and heights."""
    wanted = np.clip(_PIXELS_FOR_ALL / len(shapes) ** 0.5, _LEAST_PIXELS, _MOST_PIXELS)
    most = min((_MAX_AREA / np.prod(sizes, axis=1).sum()) ** 0.5, _MAX_SIDE / np.max(sizes))
    return float(min(wanted / typical_size(shapes), most))


def _summary(answer: Answer) -> str:
    count, unplaced = len(answer.poses), answer.poses.count(None)
    summary = counted(count, "piece")
    if len(answer.groups) > 1:
        summary += f" in {len(answer.groups):,} groups"
    elif answer.groups and len(answer.groups[0]) == count > 1:
        summary += ", all joined"
    if unplaced:
        summary += f"; {unplaced:,} with no place, at the bottom"
    if doubtful := len(doubtful_seams(answer)):
        summary += f"; {counted(doubtful, 'doubtful seam')} in red"
    return summary


def _all_poses(answer: Answer) -> list[Pose]:
    pairs = zip(answer.puzzle.fragments, answer.poses, strict=True)
    loose = [fragment for fragment, pose in pairs if pose is None]
    bounds = shapely.total_bounds([answer.puzzle.target, *answer.placed])
    left, bottom, right, _ = np.nan_to_num(bounds)
    top = bottom - _TRAY_GAP * typical_size(answer.puzzle.fragments)
    tray = iter(in_rows(loose, left, top, right - left) if loose else ())
    return [pose or next(tray) for pose in answer.poses]


def _seam_line(seam: Seam, shapes: Mapping[int, Shape]) -> shapely.Geometry:
    first, second = (shapes[index] for index in seam.fragments)
    reach = first.distance(second) + _SEAM_GAP * typical_size([first, second])
    near = first.boundary.intersection(second.buffer(reach, quad_segs=2))
    return shapely.shortest_line(first, second) if near.is_empty else shapely.line_merge(near)
