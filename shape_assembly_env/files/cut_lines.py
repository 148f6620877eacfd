"""Open cut lines, turned into the pieces between them."""

from collections.abc import Iterator, Sequence

import numpy as np
import shapely
from shapely import LineString, Point
from shapely.ops import substring

from ..geometry import Shape, polygonal, polygons_of

# As shares of the drawing's size: how far short a line may stop, and how far it is then carried
# past the line that it meets, so that the two surely cross.
SNAP = 0.02
_OVERSHOOT = 1e-7
# A face with less than this share of a typical one's area comes from lines that nearly meet.
_SLIVER = 1e-3


def pieces_between(lines: Sequence[LineString], border: Shape | None) -> list[Shape]:
    outlines = [] if border is None else list(shapely.get_parts(border.boundary))
    everything = [*lines, *outlines]
    left, bottom, right, top = shapely.total_bounds(everything)
    size, tree = max(right - left, top - bottom), shapely.STRtree(everything)
    bridges = [bridge for index in range(len(lines)) for bridge in _bridges(tree, index, size)]
    faces = polygons_of(shapely.polygonize([shapely.union_all([*everything, *bridges])]))
    inside = [face for face in faces if border is None or border.contains(face.point_on_surface())]
    return _without_slivers(list(inside)) if inside else []


def _bridges(tree: shapely.STRtree, index: int, size: float) -> Iterator[LineString]:
    """Carry each loose end to the next line: straight on if it can, or else the shortest way."""
    reach = SNAP * size
    for line in (tree.geometries[index], tree.geometries[index].reverse()):
        points = shapely.get_coordinates(shapely.remove_repeated_points(line))
        end, heading = points[0], points[0] - points[1]
        near = [i for i in tree.query(Point(end), "dwithin", reach) if i != index]
        others = shapely.union_all(tree.geometries[near])
        if not near or others.intersects(substring(line, 0, min(reach, line.length / 2))):
            continue
        ahead = others.intersection(LineString([end, end + heading * reach / np.hypot(*heading)]))
        goal = shapely.shortest_line(Point(end), others if ahead.is_empty else ahead)
        way = shapely.get_coordinates(goal)[1] - end
        direction = way if ahead.is_empty and way.any() else heading
        yield LineString([end, end + way + direction * _OVERSHOOT * size / np.hypot(*direction)])


def _without_slivers(faces: list[Shape]) -> list[Shape]:
    areas = shapely.area(faces)
    small = areas < _SLIVER * (areas**2).sum() / areas.sum()
    pieces = [face for face, is_small in zip(faces, small, strict=True) if not is_small]
    for index in np.flatnonzero(small):
        heir = shapely.length(shapely.intersection(faces[index], pieces)).argmax()
        pieces[heir] = max(
            polygons_of(pieces[heir].union(faces[index])), key=lambda part: part.area
        )
    return [polygonal(piece) for piece in pieces]
