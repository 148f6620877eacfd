"""The fragments assembled, each with its own pixels."""

from collections.abc import Mapping, Sequence

import numpy as np
import shapely
from PIL import Image

from ..answer import SURE_CONFIDENCE, Answer, Seam
from ..geometry import Shape
from ..puzzle import Pose
from ..scans.scan import Scan
from . import palette
from .painting import fill, fill_from, stroke
from .panel import Panel, Remark, typical_size
from .sheet_panels import in_rows, own_scale, sheet_image
from .view import View, view_of

# As shares of a fragment's size: the widest gap in a seam, and the space above unplaced fragments.
_SEAM_GAP = 0.03
_TRAY_GAP = 0.4


def result_panel(answer: Answer, scan: Scan | None) -> Panel:
    """Fragments with no pose lie in rows below the rest. The remarks are the doubtful seams."""
    fragments, target = answer.puzzle.fragments, answer.puzzle.target
    if scan is not None and len(scan.outlines) != len(fragments):
        raise ValueError(
            f"The scan has {len(scan.outlines)} fragments and the answer has {len(fragments)}. "
            "Give the scan that the puzzle was read from."
        )
    poses = _all_poses(answer)
    placed = [pose.apply(fragment) for pose, fragment in zip(poses, fragments, strict=True)]
    view = view_of(placed, target)
    shapes = dict(enumerate(map(view.shape, placed)))
    image = Image.new("RGB", view.size, palette.PAPER)
    if target is not None:
        fill(image, view.shape(target), palette.GAP)
        stroke(image, view.shape(target).boundary, palette.INK, 2)
    if scan is None:
        for index, shape in shapes.items():
            fill(image, shape, palette.fragment_colour(index))
    else:
        _fill_from_sheets(image, view, shapes, poses, scan)
    for shape in shapes.values():
        stroke(image, shape.boundary, palette.INK, 1)
    remarks = [Remark(_seam_line(seam, shapes), "doubtful seam") for seam in doubtful_seams(answer)]
    return Panel(summary_of(answer), image, shapes, remarks)


def doubtful_seams(answer: Answer) -> list[Seam]:
    """The least sure first."""
    doubtful = (seam for seam in answer.seams if seam.confidence < SURE_CONFIDENCE)
    return sorted(doubtful, key=lambda seam: seam.confidence)


def summary_of(answer: Answer) -> str:
    count, unplaced = len(answer.poses), answer.poses.count(None)
    summary = f"{count:,} piece{'s' * (count != 1)}"
    if len(answer.groups) > 1:
        summary += f" in {len(answer.groups):,} groups"
    elif answer.groups and len(answer.groups[0]) == count > 1:
        summary += ", all joined"
    if unplaced:
        summary += f"; {unplaced:,} with no place, at the bottom"
    if doubtful := len(doubtful_seams(answer)):
        summary += f"; {doubtful:,} doubtful seam{'s' * (doubtful != 1)} in red"
    return summary


def _all_poses(answer: Answer) -> list[Pose]:
    pairs = zip(answer.puzzle.fragments, answer.poses, strict=True)
    loose = [fragment for fragment, pose in pairs if pose is None]
    if not loose:
        return [pose for pose in answer.poses if pose]
    bounds = shapely.total_bounds([answer.puzzle.target, *answer.placed])
    left, bottom, right, _ = np.nan_to_num(bounds)
    tray = iter(in_rows(loose, left, bottom - _TRAY_GAP * typical_size(loose), right - left))
    return [pose or next(tray) for pose in answer.poses]


def _fill_from_sheets(
    image: Image.Image, view: View, shapes: Mapping[int, Shape], poses: Sequence[Pose], scan: Scan
) -> None:
    corners = view.from_pixels(np.array([[1.0, 0], [0, 1], [0, 0]]))
    for sheet in scan.sheets:
        source, source_view = sheet_image(sheet, min(view.stretch[0], own_scale(sheet)))
        for index in sheet.fragments:
            across, down, origin = source_view.to_pixels(poses[index].inverse().move(corners))
            to_source = np.column_stack([across - origin, down - origin, origin])
            fill_from(image, shapes[index], source, to_source)


def _seam_line(seam: Seam, shapes: Mapping[int, Shape]) -> shapely.Geometry:
    first, second = (shapes[index] for index in seam.fragments)
    reach = first.distance(second) + _SEAM_GAP * typical_size([first, second])
    near = first.boundary.intersection(second.buffer(reach, quad_segs=2))
    return shapely.shortest_line(first, second) if near.is_empty else shapely.line_merge(near)
