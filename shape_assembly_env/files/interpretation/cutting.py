"""Deciding which open lines are cuts, and turning the faces between them into regions."""

from collections.abc import Sequence

import numpy as np
import shapely
from shapely import LineString, Polygon

from ...geometry import Shape, tidied, union_of
from ...internal.arrays import Flags
from ...internal.limits import check_drawn_count
from ..contents import Line, Region, Source
from .cut_lines import SNAP, faces_between
from .layout import MARK, clusters, extent, holes_of, surrounds

# Where along a line we look to see what it borders. Uneven, so as to miss regular crossings.
_SAMPLES = np.array([0.07, 0.19, 0.31, 0.43, 0.53, 0.67, 0.79, 0.93])
# A point this share of the drawing's size from an outline lies on it.
_ON = 1e-3
# A border holds at least this share of the lines, and shapes that tile it this share of its area.
_MOST = 0.7
# A puzzle spans at least this share of its frame's area. Around less, that is a sheet's edge.
_FRAMED = 0.5


def cut_up(regions: Sequence[Region], lines: Sequence[Line]) -> tuple[list[Region], list[Line]]:
    """Return the surviving regions followed by the new faces, and the lines that cut."""
    if not lines:
        return list(regions), []
    # Those that need no noding can be counted at once.
    check_drawn_count(len(shapely.polygonize([line.shape for line in lines]).geoms))
    faces, cuts, gone = [], [], set()
    for near_regions, near_lines in _clusters(regions, lines):
        if near_lines:
            after, cutting = _cut_cluster(near_regions, near_lines)
            gone |= set(near_regions) - set(after)
            faces += [region for region in after if region not in near_regions]
            cuts += cutting
    check_drawn_count(len(faces))
    return [*(region for region in regions if region not in gone), *faces], cuts


def _clusters(
    regions: Sequence[Region], lines: Sequence[Line]
) -> list[tuple[list[Region], list[Line]]]:
    shapes = [*(region.shape for region in regions), *(line.shape for line in lines)]
    reaches = np.repeat([0, SNAP * extent(shapes)], [len(regions), len(lines)])
    first = len(regions)
    return [
        ([regions[i] for i in group if i < first], [lines[i - first] for i in group if i >= first])
        for group in clusters(shapes, reaches)
    ]


def _cut_cluster(regions: list[Region], lines: list[Line]) -> tuple[list[Region], list[Line]]:
    border = _border(regions, lines)
    others = [region for region in regions if region is not border]
    if border and _is_backdrop(border, others, lines):
        inner, cuts = cut_up(others, lines)
        return [border, *inner], cuts
    walls = _walls(border, others, lines)
    outline = border.shape if border else None
    found = faces_between([line.shape for line in lines], [wall.shape for wall in walls], outline)
    faces = _solid_faces(found, outline)
    if not faces:
        return regions, []
    margin = _ON * extent(faces)
    bordering = _run_along([line.shape for line in lines], faces, margin)
    if (pens := _cutting_pens(lines, bordering)) and len(pens) < len(_pens(lines)):
        return _cut_cluster(regions, [line for line in lines if line.source.stroke in pens])
    retracing = _run_along([line.shape for line in lines], [f.shape for f in regions], margin)
    if not (bordering & ~retracing).any() or _are_tiles(walls, faces, lines):
        return regions, []
    used = _run_along([wall.shape.boundary for wall in walls], faces, margin).mean(axis=1) > _MOST
    gone = [wall for wall, is_used in zip(walls, used, strict=True) if is_used]
    cuts = [line for line, samples in zip(lines, bordering, strict=True) if samples.any()]
    source = Source(stroke=cuts[0].source.stroke)
    made = [Region(tidied(f), source) for f in faces if outline is None or not f.equals(outline)]
    return [*(region for region in regions if region not in gone), *made], cuts


def _border(regions: list[Region], lines: list[Line]) -> Region | None:
    """The largest region, if it holds most of the lines and they enclose nothing around it."""
    if not regions:
        return None
    largest = max(regions, key=lambda region: region.shape.area)
    shapes = [line.shape for line in lines]
    held = shapely.length(shapely.intersection(largest.shape, shapes)).sum()
    if held >= _MOST * shapely.length(shapes).sum():
        return largest
    # Cuts may overshoot a border by far, but then they hold nothing up outside it.
    enclosed = shapely.area(faces_between(shapes, [], None)).sum()
    return largest if len(regions) == 1 and enclosed < largest.shape.area and held else None


def _is_backdrop(border: Region, others: list[Region], lines: list[Line]) -> bool:
    """Whether the border is only a page or sheet behind the puzzle, and not its frame."""
    shape, paths, closed = border.shape, [n.shape for n in lines], [f.shape for f in others]
    apart = (
        not _ends_on(shape, paths, closed) if border.source.only_filled else surrounds(shape, paths)
    )
    if not apart or not (_border(others, lines) or faces_between(paths, closed, None)):
        return False  # The lines enclose nothing without it.
    page = shape.area > (1 - _ON**2) * shape.envelope.area
    roomy = shapely.GeometryCollection([*closed, *paths]).convex_hull.area < _FRAMED * shape.area
    return page or roomy or border.source.only_filled or len(_clusters(others, lines)) > 1


def _ends_on(shape: Shape, lines: list[LineString], others: list[Shape]) -> bool:
    """Whether a line on the shape ends past its edge, or near it and nearer than to any other."""
    tree = shapely.STRtree([*lines, *shapely.boundary(others)])
    reach = SNAP * extent([shape])
    for index in np.flatnonzero(shapely.intersects(shape, lines)):
        for end in shapely.get_parts(lines[index].boundary):
            if (gap := shape.boundary.distance(end)) <= reach or not shape.contains(end):
                near = tree.query(end, "dwithin", min(gap, reach) + _ON * reach)
                if not (near != index).any():
                    return True
    return False


def _walls(border: Region | None, others: list[Region], lines: list[Line]) -> list[Region]:
    """The closed shapes whose outlines are cuts too. The rest are artwork or lie outside."""
    shapes, pens = [line.shape for line in lines], _pens(lines)
    if not others:
        return []
    if border:
        inside, pens = border.shape, pens | {border.source.stroke} - {None}
    else:
        faces = faces_between(shapes, [], None)
        inside = union_of(faces) if faces else Polygon()
    ends = shapely.get_parts(shapely.boundary(shapes))
    margin = _ON * extent(shapes)
    end, _ = shapely.STRtree([*shapes, *([inside.boundary] if border else [])]).query(
        ends, "dwithin", margin
    )
    loose_ends = ends[np.bincount(end, minlength=len(ends)) == 1]

    outlined = [region.shape for region in others if region.source.stroke]

    def is_wall(region: Region) -> bool:
        point = region.shape.point_on_surface()
        on_outlined = region.source.only_filled and shapely.contains(outlined, point).any()
        if not inside.contains(point) and (border or not on_outlined):
            return border is None
        same_pen = not region.source.only_filled and region.source.stroke in pens
        # Cuts end on a shape that is cut out. One end alone may lie there by chance.
        return same_pen or shapely.dwithin(region.shape.boundary, loose_ends, margin).sum() > 1

    return list(filter(is_wall, others))


def _solid_faces(faces: list[Polygon], border: Shape | None) -> list[Polygon]:
    """Drop the faces that are small marks, and fill the holes of faces that are only backdrops."""
    tree, result = shapely.STRtree(faces), dict(enumerate(faces))
    for index, face in enumerate(faces):
        whole, holes = Polygon(face.exterior), holes_of(face)
        if not holes or index not in result:
            continue
        within = [tree.query(hole, "covers") for hole in holes]
        pairs = list(zip(holes, within, strict=True))
        lone = len(tree.query(face.exterior, "intersects")) == 1
        # On a lone face, only what is small beside the other things on it is a mark.
        scale = max(shapely.area(holes)) if lone and border is None else whole.area
        marks = [hole for hole, inner in pairs if len(inner) and hole.area < MARK * scale]
        for mark in (i for hole, inner in pairs if hole in marks for i in inner):
            result.pop(mark, None)
        kept = [(hole, inner) for hole, inner in pairs if hole not in marks]
        framed = [
            len(inner) > 1 and hole.convex_hull.area >= _FRAMED * whole.area
            for hole, inner in kept
            if len(inner)
        ]
        if lone and framed != [True]:
            kept = [(hole, inner) for hole, inner in kept if not len(inner)]
        result[index] = Polygon(face.exterior, [hole.exterior for hole, _ in kept])
    return list(result.values())


def _run_along(lines: Sequence[shapely.Geometry], shapes: Sequence[Shape], margin: float) -> Flags:
    """(lines, samples): where each line lies on the outline of some shape."""
    along = np.zeros((len(lines), len(_SAMPLES)), bool)
    if lines and shapes:
        points = shapely.line_interpolate_point(np.array(lines)[:, None], _SAMPLES, normalized=True)
        tree = shapely.STRtree(shapely.boundary(shapes))
        along.flat[tree.query(points.ravel(), "dwithin", margin)[0]] = True
    return along


def _pens(lines: Sequence[Line]) -> set[str | None]:
    return {line.source.stroke for line in lines}


def _cutting_pens(lines: list[Line], bordering: Flags) -> set[str | None]:
    """The stroke colours that cut. One whose lines mostly border no face is engraving."""
    balance = dict.fromkeys(_pens(lines), 0.0)
    for line, samples in zip(lines, bordering, strict=True):
        balance[line.source.stroke] += line.shape.length * (samples.mean() - 0.5)
    return {pen for pen, used in balance.items() if used >= 0}


def _are_tiles(walls: list[Region], faces: list[Polygon], lines: list[Line]) -> bool:
    """Whether the closed shapes are fragments already, with roads or rivers drawn over them."""
    same_pen = (_pens(lines) - {None}) & {wall.source.stroke for wall in walls}
    covered = sum(wall.shape.area for wall in walls) / shapely.area(faces).sum()
    return len(walls) > 1 and covered > _MOST and not same_pen
