"""Cuts for training, which give what the built-in ones do not: bends, split corners and slivers."""

import numpy as np
import shapely
import shapely.ops

from shape_assembly_env.geometry import Shape, polygonal, polygons_of, ring_of

_THROUGH_CORNER = 0.4  # How often a cut ends at a corner, not along an edge.
_LEAST_SHARE = 0.1  # Of the area of the fragment that is cut.
_SPECK = 2e-4  # Of the target's area.


def block_cuts(target: Shape, count: int, rng: np.random.Generator) -> list[Shape]:
    """Cut along the axes into blocks, then across those, by straight lines and by bent ones."""
    fragments, blocks, bends = [target], 1 + count * rng.random() ** 2, rng.random()
    while len(fragments) < count:
        areas = shapely.area(fragments)
        index = rng.choice(len(fragments), p=areas / areas.sum())
        shape = fragments[index]
        if len(fragments) < blocks - 1:
            line = _along_an_axis(shape, rng)
        else:
            line = _across(shape, rng, bent=rng.random() < bends / 2)
        parts = polygons_of(shapely.ops.split(shape, line))
        if len(parts) == 2 and min(shapely.area(parts)) > _LEAST_SHARE * shape.area:
            fragments[index : index + 1] = shapely.simplify(parts, 1e-7 * np.sqrt(target.area))
    return fragments


def line_cuts(target: Shape, count: int, rng: np.random.Generator) -> list[Shape]:
    """Straight lines between random points of the outline. The last may stop short."""
    fragments = [target]
    while len(fragments) < count:
        ends = shapely.line_interpolate_point(target.boundary, rng.random(2), normalized=True)
        start, end = shapely.get_coordinates(ends)
        line = shapely.LineString([2 * start - end, 2 * end - start])
        for index in np.flatnonzero(shapely.intersects(fragments, line))[: count - len(fragments)]:
            parts = polygons_of(shapely.ops.split(fragments[index], line))
            if len(parts) == 2 and min(part.area for part in parts) > _SPECK * target.area:
                fragments[index] = parts[0]
                fragments.append(parts[1])
    return fragments


def random_hulls(count: int) -> list[list[list[float]]]:
    """Irregular convex targets, always the same."""
    rng = np.random.Generator(np.random.PCG64(0))
    clouds = [shapely.MultiPoint(rng.random((6 + each // 2, 2)).round(3)) for each in range(count)]
    return [ring_of(polygonal(cloud.convex_hull)).tolist() for cloud in clouds]


def _along_an_axis(shape: Shape, rng: np.random.Generator) -> shapely.LineString:
    ends, axis = np.reshape(shape.bounds, (2, 2)), rng.integers(2)
    ends[:, axis] = rng.uniform(*ends[:, axis])
    return shapely.LineString(ends)


def _across(shape: Shape, rng: np.random.Generator, bent: bool) -> shapely.LineString:
    ring = ring_of(shape)
    edges = rng.choice(len(ring), 2, replace=False)
    shares = rng.uniform(0.1, 0.9, (2, 1)) * (rng.random((2, 1)) > _THROUGH_CORNER)
    start, end = ring[edges] + shares * (ring[(edges + 1) % len(ring)] - ring[edges])
    bend = rng.dirichlet(np.ones(len(ring))) @ ring if bent else (start + end) / 2
    # A rounding could leave an end just inside the outline, so both reach a little beyond it.
    return shapely.LineString([start + 1e-9 * (start - bend), bend, end + 1e-9 * (end - bend)])
