"""Polygonising lines into faces, even where they stop short or are drawn twice."""

from collections.abc import Iterator, Sequence

import numpy as np
import shapely
from shapely import LineString, Point, Polygon
from shapely.ops import substring

from ...geometry import Shape, polygons_of
from ...internal.arrays import Array, Floats
from ...internal.limits import MAX_CROSSINGS
from .layout import clusters, extent

# As shares of the drawing's size: how far short a line may stop, and how far it is then carried
# past the line that it meets, so that the two surely cross.
SNAP = 0.02
_OVERSHOOT = 1e-7
# A line is extended by at most this share of its group's extent, or engraving would cut.
_STRETCH = 0.2
# A line duplicates another's end if it stays within this share of that end's length.
_DOUBLE = 0.01
# A face is a sliver if it has under this share of a typical face's area, or of its width.
_SLIVER = 1e-3
_SLIVER_WIDTH = 0.01
# Edges are tested for crossings this many at a time, so that a tangle is refused early.
_BATCH = 32


def faces_of(lines: Sequence[shapely.Geometry]) -> list[Polygon]:
    return polygons_of(shapely.polygonize([shapely.union_all(lines)]))


def faces_between(
    lines: Sequence[LineString], walls: Sequence[Shape], border: Shape | None
) -> list[Polygon]:
    """The faces, within any border, of some open lines and the outlines of some walls."""
    closed = [*walls, *([] if border is None else [border])]
    everything = [*lines, *shapely.get_parts(shapely.boundary(closed))]
    check_crossings(everything)
    size, tree = extent(everything), shapely.STRtree(everything)
    reaches = np.zeros(len(lines))
    for group in clusters(lines, 0):
        reaches[group] = min(SNAP * size, _STRETCH * extent([lines[index] for index in group]))
    bridges = [
        bridge
        for index, line in enumerate(shapely.remove_repeated_points(lines))
        for points in (shapely.get_coordinates(line), shapely.get_coordinates(line)[::-1])
        for bridge in _bridge(tree, index, points, reaches[index], _OVERSHOOT * size)
    ]
    faces = faces_of([*everything, *bridges])
    inside = [face for face in faces if border is None or border.contains(face.point_on_surface())]
    return _without_slivers(inside) if inside else []


def check_crossings(lines: Sequence[shapely.Geometry]) -> None:
    points, owners = shapely.get_coordinates(shapely.get_parts(lines), return_index=True)
    ends = np.stack([points[:-1], points[1:]], axis=1)[owners[:-1] == owners[1:]]
    if len(ends) ** 2 <= MAX_CROSSINGS:
        return
    edges = np.asarray(shapely.linestrings(ends))
    tree, count = shapely.STRtree(edges), 0
    for start in range(0, len(edges), _BATCH):
        edge, other = tree.query(edges[start : start + _BATCH])
        apart = other > edge + start + 1  # Each pair once, and not those that follow each other.
        count += shapely.crosses(edges[edge[apart] + start], edges[other[apart]]).sum()
        if count > MAX_CROSSINGS:
            raise ValueError(
                f"Its lines cross more than {MAX_CROSSINGS:,} times, which is the limit. "
                "Remove hatching and artwork, or choose the cuts by --pieces."
            )


def _bridge(
    tree: shapely.STRtree, index: int, points: Floats, reach: float, overshoot: float
) -> Iterator[LineString]:
    """Extend a loose end to the next line: straight ahead if possible, or else the shortest way."""
    line = LineString(points)
    end, heading, tip = points[0], points[0] - points[1], Point(points[0])
    last = substring(line, 0, min(reach, line.length / 2))
    near = tree.geometries[[i for i in tree.query(tip, "dwithin", reach) if i != index]]
    both_ends = shapely.points(shapely.get_coordinates(last)[[0, -1]])
    duplicates = shapely.dwithin(near[:, None], both_ends, _DOUBLE * last.length).all(axis=1)
    near = near[~duplicates]
    if not len(near) or shapely.intersects(near, last).any():
        return
    others = shapely.union_all(near)
    ahead = others.intersection(LineString([end, end + heading * reach / np.hypot(*heading)]))
    corner = tip.distance(shapely.union_all(shapely.boundary(near)))
    # Where two ends nearly meet, what lies further ahead belongs to a neighbour.
    straight = not ahead.is_empty and not corner < tip.distance(ahead) / 2
    way = (
        shapely.get_coordinates(shapely.shortest_line(tip, ahead if straight else others))[1] - end
    )
    direction = way if not straight and way.any() else heading
    yield LineString([end, end + way + direction * overshoot / np.hypot(*direction)])


def _without_slivers(faces: list[Polygon]) -> list[Polygon]:
    """Merge each sliver into the face with which it shares the longest border."""
    areas = shapely.area(faces)
    solid = areas[shapely.get_num_interior_rings(faces) == 0]  # A frame is not typical.
    typical = (solid**2).sum() / solid.sum() if len(solid) else areas.max()
    widths = 2 * areas / shapely.length(faces)
    small = (areas < _SLIVER * typical) | (widths < _SLIVER_WIDTH * typical**0.5)
    kept: Array = np.array(faces)[~small]
    waiting = list(np.array(faces)[small])
    while waiting:
        tree, left = shapely.STRtree(kept.copy()), []
        for sliver in waiting:
            near = np.sort(tree.query(sliver))
            shared = shapely.length(shapely.intersection(sliver, kept[near]))
            if shared.any():
                best = near[shared.argmax()]
                kept[best] = max(polygons_of(kept[best].union(sliver)), key=lambda part: part.area)
            else:
                left.append(sliver)
        waiting = left if len(left) < len(waiting) else []
    return list(kept)
