"""Converting the finely sampled paths of SVG and DXF into regions and lines."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np
import shapely
from shapely import LineString, MultiPolygon, Polygon

from ...geometry import Shape, check_vertex_count, polygons_of, union_of
from ...internal.arrays import Array, Floats
from ...internal.limits import check_drawn_count
from ..contents import Line, Region, Source

# Curves become straight edges that stray from them by at most this share of the drawing's size.
FLATNESS = 5e-5
# A stroke that ends this share of its size from its start was meant to return there.
_ROUNDING = 1e-3
# Neighbours in one path overlap by less than this share of their area.
_SLIGHT_OVERLAP = 0.02


class Stroke(NamedTuple):
    """One subpath. Each segment is (2, 2) if it is straight, or else (N, 2) points of a curve."""

    segments: list[Floats]
    closed: bool


@dataclass(frozen=True)
class DrawnPath:
    """One visible element. `nonzero` is the fill rule under which a hole must run the other way."""

    strokes: Sequence[Stroke]
    source: Source
    properties: dict[str, Any] = field(default_factory=dict)
    nonzero: bool = False

    def moved(self, matrix: Floats) -> "DrawnPath":
        """Transform the path by a (3, 3) matrix for row vectors (x, y, 1)."""
        strokes = [
            Stroke([points @ matrix[:2, :2] + matrix[2, :2] for points in segments], closed)
            for segments, closed in self.strokes
        ]
        source = replace(self.source, from_file=self.source.from_file @ matrix)
        return replace(self, strokes=strokes, source=source)


def points_of(paths: Sequence[DrawnPath]) -> Floats:
    return np.concatenate([s for path in paths for stroke in path.strokes for s in stroke.segments])


def regions_and_lines(paths: Sequence[DrawnPath]) -> tuple[list[Region], list[Line]]:
    if not paths:
        raise ValueError("It has no visible shapes. Show their layer, or convert text to paths.")
    size = np.ptp(points_of(paths), axis=0).max()
    if not np.isfinite(size):
        raise ValueError("A coordinate is NaN or infinite. Correct it.")
    regions: list[Region] = []
    lines, vertices = [], 0
    for path in paths:
        rings = []
        for stroke in path.strokes:
            points = _flattened(stroke.segments, FLATNESS * size)
            check_vertex_count(vertices := vertices + len(points), "The drawing")
            returns = np.abs(points[0] - points[-1]).max() <= _ROUNDING * np.ptp(points, 0).max()
            closed = stroke.closed or returns or path.source.only_filled
            if closed and len(np.unique(points, axis=0)) > 2:
                rings.append(Polygon(points))
            elif np.ptp(points, axis=0).any() and not path.source.only_filled:
                lines.append(Line(LineString(points), path.source))
        check_drawn_count(len(regions) + len(rings))
        regions += [Region(shape, path.source, path.properties) for shape in _shapes(rings, path)]
    return regions, lines


def _flattened(segments: list[Floats], tolerance: float) -> Floats:
    """Simplify each curve separately, so that two fragments that share one get the same points."""
    simple = [
        shapely.get_coordinates(LineString(points).simplify(tolerance, preserve_topology=False))
        if len(points) > 2
        else points
        for points in segments
    ]
    return np.concatenate([segments[0][:1], *(points[1:] for points in simple)])


def _shapes(rings: list[Polygon], path: DrawnPath) -> list[Shape]:
    """One path's rings as one shape with holes and parts; or each alone, if they abut."""
    if len(rings) < 2:
        return list(rings)
    if not all(ring.is_valid for ring in rings):
        # Invalid rings are repaired separately later, so that the valid ones keep their holes.
        valid_rings = [ring for ring in rings if ring.is_valid]
        return [*_shapes(valid_rings, path), *(ring for ring in rings if not ring.is_valid)]
    outer, inner = shapely.STRtree(rings).query(rings, "contains_properly")
    turns = _turns(rings, path, np.bincount(inner, minlength=len(rings)))
    outside = np.bincount(inner, turns[outer], len(rings))
    shells, holes = outside == 0, outside + turns == 0
    polygons = []
    for index in np.flatnonzero(shells):
        own = [rings[i] for i in inner[outer == index] if holes[i]]
        direct = [h for h in own if not shapely.contains_properly(own, h).any()]
        polygons.append(Polygon(rings[index].exterior, [hole.exterior for hole in direct]))
    whole = polygons[0] if len(polygons) == 1 else MultiPolygon(polygons)
    if whole.is_valid:
        # A ring inside a filled area is visible only if it has a stroke.
        covered = np.flatnonzero(~shells & ~holes & bool(path.source.stroke))
        return [whole, *(rings[index] for index in covered)]
    overlap = 1 - union_of(rings).area / shapely.area(rings).sum()
    if path.source.only_filled and overlap > _SLIGHT_OVERLAP:
        return _painted(rings, path)
    return list(rings)


def _turns(rings: list[Polygon], path: DrawnPath, depths: Array) -> Array:
    """What each ring adds to the winding number. Without the nonzero rule, they alternate."""
    forwards = shapely.is_ccw(shapely.get_exterior_ring(rings)) if path.nonzero else depths % 2 == 0
    return np.where(forwards, 1, -1)


def _painted(rings: list[Polygon], path: DrawnPath) -> list[Shape]:
    """The area that the fill rule paints, for rings that cross each other."""
    faces = polygons_of(shapely.polygonize([shapely.union_all(shapely.boundary(rings))]))
    face, ring = shapely.STRtree(rings).query(shapely.point_on_surface(faces), "within")
    windings = np.bincount(face, _turns(rings, path, np.zeros(len(rings)))[ring], len(faces))
    painted = [faces[i] for i in np.flatnonzero(windings if path.nonzero else windings % 2)]
    return [union_of(painted)] if painted else []
