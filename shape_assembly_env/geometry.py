"""Measurements and repairs of shapely polygons, and their conversion to the kernels' arrays."""

from collections.abc import Sequence

import numpy as np
import shapely
from shapely import MultiPolygon, Polygon

from .internal.arrays import Array, Floats, Picture
from .internal.limits import MAX_COORDINATE, MAX_VERTICES, check_limit
from .kernels.rings import lowest_vertex, write_padded
from .kernels.shapes import Parts

Shape = Polygon | MultiPolygon
"""A target or a fragment, as shapely holds it. It may have holes, and several parts."""


def checked_shape(shape: object, label: str) -> Shape:
    """Return the shape as a valid 2D one, or raise an error that calls it `label`."""
    if not isinstance(shape, Polygon | MultiPolygon):
        raise ValueError(f"{label} must be a Polygon or MultiPolygon, not {type(shape).__name__}.")
    if shape.is_empty:
        raise ValueError(f"{label} is empty. Give it three or more corners.")
    points = shapely.get_coordinates(shape)
    check_vertex_count(len(points), label)
    if not np.abs(points).max() <= MAX_COORDINATE:
        raise ValueError(
            f"{label} has a coordinate that is NaN, infinite or beyond {MAX_COORDINATE:g}. "
            "Correct or rescale it."
        )
    flat: Shape = shapely.force_2d(shape) if shape.has_z else shape
    if not flat.is_valid:
        flat = _repaired(flat, label)
    if flat.area < MAX_COORDINATE**-2:
        raise ValueError(f"{label} has no area to speak of. Correct or rescale it.")
    return flat


def check_vertex_count(count: int, label: str) -> None:
    check_limit(count, MAX_VERTICES, label + " has {} vertices", "Simplify its outlines.")


def _repaired(shape: Shape, label: str) -> Shape:
    """Repair an outline that touches itself. One that crosses itself changes area, and fails."""
    repaired = polygonal(shapely.make_valid(shape))
    if repaired.is_empty:
        raise ValueError(f"{label} has no area: its corners lie on one line. Redraw or remove it.")
    if abs(repaired.area - shape.area) > 1e-5 * repaired.area:
        raise ValueError(
            f"{label} crosses itself ({shapely.is_valid_reason(shape)}). Redraw its outline."
        )
    return repaired


def polygons_of(geometry: shapely.Geometry | Array) -> list[Polygon]:
    """The polygons in any geometry, without its stray lines and points."""
    parts = shapely.get_parts(shapely.get_parts(geometry))
    return [part for part in parts if isinstance(part, Polygon) and not part.is_empty]


def polygonal(geometry: shapely.Geometry) -> Shape:
    """The polygons in any geometry, as one shape, which may be empty."""
    polygons = polygons_of(geometry)
    return polygons[0] if len(polygons) == 1 else MultiPolygon(polygons)


def is_plain(shape: Shape) -> bool:
    """Whether the shape is a single polygon with no holes."""
    return isinstance(shape, Polygon) and not shapely.get_num_interior_rings(shape)


def is_convex(shape: Shape) -> bool:
    """Whether the shape is one convex ring."""
    return is_plain(shape) and shape.convex_hull.area <= shape.area * (1 + 1e-13)


def box_centre(shape: Shape) -> Floats:
    """The (2,) middle of the shape's bounding box."""
    left, bottom, right, top = shape.bounds
    return np.array([(left + right) / 2, (bottom + top) / 2])


def longer_side(shape: Shape) -> float:
    """The longer side of the shape's bounding box."""
    left, bottom, right, top = shape.bounds
    return max(right - left, top - bottom)


def largest_patch(picture: Picture) -> Polygon:
    """The largest connected region of a mask, in pixels from its centre, y up; or one pixel."""
    changes = np.diff(picture > 0, axis=1, prepend=False, append=False)
    rows, columns = np.subtract(np.nonzero(changes), len(picture) // 2)
    runs = shapely.box(columns[::2], -rows[::2] - 1, columns[1::2], -rows[::2])
    patches = polygons_of(shapely.union_all(runs)) or [shapely.box(-0.5, -0.5, 0.5, 0.5)]
    return max(patches, key=lambda each: each.area)


def ring_of(polygon: Shape | shapely.LinearRing, clockwise: bool = False) -> Floats:
    """The outer ring as (V, 2), from its lowest vertex, and counter-clockwise by default."""
    outline = polygon.exterior if isinstance(polygon, Polygon) else polygon
    ring = shapely.get_coordinates(outline)[:-1]
    if shapely.is_ccw(outline) == clockwise:
        ring = np.ascontiguousarray(ring[::-1])
    start = lowest_vertex(ring)
    return np.concatenate([ring[start:], ring[:start]])


def padded_ring(polygon: Shape, size: int) -> Floats:
    """The outer ring as (size, 2), in the vertex observation's order, its last vertex repeated."""
    padded = np.empty((size, 2))
    write_padded(ring_of(polygon), padded)
    return padded


def edges_of(shape: Shape) -> Floats:
    """(E, 4) the start and end of each edge of each ring, with the inside on its left."""
    rings = shapely.get_rings(shapely.get_parts(shapely.orient_polygons(shape)))
    points, ring = shapely.get_coordinates(rings, return_index=True)
    edges = np.hstack([points[:-1], points[1:]])[ring[:-1] == ring[1:]]
    return np.ascontiguousarray(edges[(edges[:, :2] != edges[:, 2:]).any(1)])


def points_along(edges: Floats, count: int) -> Floats:
    """(count, 4) evenly spaced points on (E, 4) edges, each with its outward normal."""
    ways = edges[:, 2:] - edges[:, :2]
    lengths = np.hypot(*ways.T)
    ends = lengths.cumsum()
    along = (np.arange(count) + 0.5) * ends[-1] / count
    edge = np.searchsorted(ends, along)
    units = ways[edge] / lengths[edge, None]
    points = edges[edge, 2:] - units * (ends[edge] - along)[:, None]
    return np.column_stack([points, units[:, 1], -units[:, 0]])


def in_standard_order(shape: Shape) -> Shape:
    """The shape with its parts and vertices in canonical order, which hides how it was cut."""
    polygons = [
        Polygon(ring_of(part), [ring_of(hole, clockwise=True) for hole in part.interiors])
        for part in ([shape] if isinstance(shape, Polygon) else shape.geoms)
    ]
    polygons.sort(key=lambda part: part.bounds)
    return polygons[0] if len(polygons) == 1 else MultiPolygon(polygons)


def tidied(shape: Shape, tolerance: float = 1e-13) -> Shape:
    """In standard order, without repeated points or points along a straight side."""
    # A point far from the origin is only as precise as its last bits.
    distance = tolerance * longer_side(shape) + 4 * np.spacing(np.abs(shape.bounds).max())
    ordered = in_standard_order(shape)
    simple = polygonal(shapely.simplify(ordered, distance, preserve_topology=False))
    return in_standard_order(simple) if simple.is_valid and simple.area else ordered


def union_of(shapes: Sequence[Shape]) -> Shape:
    """The shapes' union. shapely's plain one silently loses area where edges almost coincide."""
    reach = np.abs(shapely.total_bounds(shapes)).max()
    grid = max(1e-12 * max(map(longer_side, shapes)), 64 * np.spacing(reach))
    union = shapely.union_all(shapely.make_valid(shapes), grid_size=2.0 ** np.ceil(np.log2(grid)))
    return polygonal(shapely.set_precision(union, 0))


def convex_parts(shapes: Sequence[Shape], unit: float) -> Parts:
    """Each shape centred on its bounding box, measured in `unit`, and split into convex parts."""
    points: list[Array] = []
    part_sizes: list[int] = [0]
    part_counts = [0]
    for shape in shapes:
        middle = box_centre(shape)
        if is_convex(shape):
            # The hull has no repeated or collinear points, and runs clockwise.
            rings = shapely.get_coordinates(shape.convex_hull)[None, :0:-1]
        else:
            rings = _triangles(shape)
        points.append((rings.reshape(-1, 2) - middle) / unit)
        part_sizes += [rings.shape[1]] * len(rings)
        part_counts.append(len(rings))
    return Parts(np.concatenate(points), np.cumsum(part_sizes), np.cumsum(part_counts))


def _triangles(shape: Shape) -> Floats:
    """(T, 3, 2), counter-clockwise."""
    triangles = shapely.get_parts(shapely.constrained_delaunay_triangles(shape))
    return shapely.get_coordinates(shapely.orient_polygons(triangles)).reshape(-1, 4, 2)[:, :3]
