"""Fragments as the seam search sees them: samples, corners and distances.

A body is a fragment, or the target turned inside out, which is then the last body.
"""

from typing import NamedTuple

import numpy as np
import shapely

from shape_assembly_env.arrays import Array, Floats
from shape_assembly_env.geometry import Shape, polygons_of

from ..budget import Budget
from . import tuning
from .distance import CELL, EDGE, GRID, Distances, fill_cells

SECTORS = 63  # An outline's stretches are named by the bits of one integer.
SAMPLE = np.dtype(
    [
        ("point", complex),
        ("normal", complex),  # outwards
        ("length", float),  # of the outline that it stands for
        ("weight", float),  # its share of the numbers that it takes to describe the outline
        ("chance", float),  # how far it would miss another outline by chance
        ("sector", np.int32),
        ("straight", bool),
    ],
    align=True,
)
CORNER = np.dtype(
    [
        ("point", complex),
        ("ahead", complex),  # the unit ways along its two edges, away from it
        ("behind", complex),
        ("ahead_length", float),
        ("behind_length", float),
        ("angle", float),  # inside
        ("ahead_sector", np.int32),
        ("behind_sector", np.int32),
    ],
    align=True,
)
BODY = np.dtype(
    [
        ("middle", complex),  # of the least rectangle around it,
        ("along", complex),  # and from there to the middles of two of its sides
        ("across", complex),
        ("radius", float),
        ("size", float),
        *((name, np.int64) for name in ("first_sample", "samples", "first_corner", "corners")),
    ]
)


class Outlines(NamedTuple):
    bodies: Array  # of BODY
    samples: Array  # of SAMPLE, body after body
    corners: Array  # of CORNER, body after body
    cores: Array  # (bodies, CORES) complex
    distances: Distances
    target: int  # its body, or -1
    step: float  # between the allowed turns, in radians; 0 if any is allowed


class Ring(NamedTuple):
    """A closed line with the body on its left."""

    points: Array  # (V + 1,) complex, the first repeated
    along: Floats  # (V + 1,) the length up to each
    start: float  # the share of its body's outline that comes before it,
    scale: float  # and the share for each unit of its length

    def at(self, along: Floats) -> Array:
        return np.asarray(np.interp(along % self.along[-1], self.along, self.points))

    def sector_at(self, along: Floats) -> Array:
        shares = self.start + along % self.along[-1] * self.scale
        return np.asarray(np.minimum(shares * SECTORS, SECTORS - 1).astype(np.int64))


def outlines_of(
    fragments: list[Shape], target: Shape | None, step: float, budget: Budget
) -> tuple[Outlines, list[list[Ring]]]:
    """From shapes that are centred on the origin, where a typical fragment has an area of 1."""
    shapes = [*fragments, *([] if target is None else [target])]
    bodies, grids = np.zeros(len(shapes), BODY), np.zeros(len(shapes), GRID)
    cores = np.zeros((len(shapes), tuning.CORES), complex)
    rings, samples, corners, edges = [], [], [], []
    for body, shape in enumerate(shapes):
        budget.check()
        is_target = body == len(fragments)
        size = 1.0 if is_target else shape.area**0.5
        rings.append(_rings(shape, min(size, 1.0), is_target))
        described = [_described(ring, size, shape.length) for ring in rings[-1]]
        samples.append(np.concatenate([each[0] for each in described], dtype=SAMPLE))
        corners.append(np.concatenate([each[1] for each in described], dtype=CORNER))
        edges.append(_edges(rings[-1]))
        radius = np.abs(edges[-1]["start"]).max()
        bodies[body] = (
            *_rectangle(edges[-1]),
            radius,
            size,
            0,
            len(samples[-1]),
            0,
            len(corners[-1]),
        )
        grids[body] = _grid(edges[-1], min(size, 1.0), is_target)
        cores[body] = _cores(shape)
    bodies["first_sample"], bodies["first_corner"] = (
        _starts(bodies["samples"]),
        _starts(bodies["corners"]),
    )
    areas = grids["width"] * grids["height"]
    grids["first_edge"], grids["first_cell"] = _starts(grids["edges"]), _starts(areas)
    all_edges = np.concatenate(edges, dtype=EDGE)
    for link in ("before", "after"):
        all_edges[link] += grids["first_edge"].repeat(grids["edges"])
    distances = Distances(grids, all_edges, np.empty(areas.sum(), CELL))
    for body in range(len(shapes)):
        budget.check()
        fill_cells(distances, body)
    outlines = Outlines(
        bodies,
        np.concatenate(samples, dtype=SAMPLE),
        np.concatenate(corners, dtype=CORNER),
        cores,
        distances,
        -1 if target is None else len(fragments),
        step,
    )
    return outlines, rings


def _starts(counts: Array) -> Array:
    return np.asarray(counts.cumsum() - counts)


def _rings(shape: Shape, size: float, inside_out: bool) -> list[Ring]:
    parts = shapely.orient_polygons(polygons_of(shape), exterior_cw=inside_out)
    closed = shapely.get_rings(parts)
    areas = shapely.area(shapely.polygons(closed))
    least = min(tuning.LEAST_ISLAND * (size**2 if inside_out else shape.area), areas.max())
    lines = []
    for ring in closed[areas >= least]:
        points = shapely.get_coordinates(ring)[:-1]
        # From the vertex furthest out, which is surely no point along a straight edge.
        first = np.square(points - points.mean(0)).sum(1).argmax()
        points = np.concatenate([points[first:], points[: first + 1]]) @ (1, 1j)
        lines.append(points[_kept_vertices(points, tuning.DETAIL * size)])
    lengths = [np.append(0, np.abs(np.diff(line)).cumsum()) for line in lines]
    ends = np.cumsum([along[-1] for along in lengths])
    return [
        Ring(line, along, (end - along[-1]) / ends[-1], 1 / ends[-1])
        for line, along, end in zip(lines, lengths, ends, strict=True)
    ]


def _kept_vertices(points: Array, tolerance: float) -> Array:
    """The indices that Douglas and Peucker keep of a closed line, which is never flattened."""
    numbered = shapely.linestrings(points.real, points.imag, np.arange(len(points)))
    while True:
        simple = shapely.simplify(numbered, tolerance, preserve_topology=False)
        kept = shapely.get_coordinates(simple, include_z=True)[:, 2].astype(int)
        if len(kept) > 3:
            return kept
        tolerance /= 10


def _described(ring: Ring, size: float, perimeter: float) -> tuple[Array, Array]:
    """The ring's samples and corners."""
    is_polygon = len(ring.points) <= tuning.POLYGON_VERTICES + 1
    flatness = tuning.FEATURE_FLATNESS * min(size, 1.0)
    ends = np.arange(len(ring.points)) if is_polygon else _kept_vertices(ring.points, flatness)
    lengths = np.diff(ring.along[ends])
    straight = is_polygon | (lengths > tuning.STRAIGHT_LENGTH * min(size, 1.0))
    return _samples(ring, ends, straight, perimeter), _corners(
        ring, ends, straight, 0.0 if is_polygon else tuning.CORNER_TURN
    )


def _samples(ring: Ring, ends: Array, straight: Array, perimeter: float) -> Array:
    lengths = np.diff(ring.along[ends])
    spacing = np.where(straight, tuning.STRAIGHT_SPACING, tuning.CURVE_SPACING)
    spacing = np.minimum(spacing, perimeter / tuning.LEAST_SAMPLES)
    counts = np.maximum(np.rint(lengths / spacing), 1 + straight).astype(int)
    feature = np.arange(len(counts)).repeat(counts)
    each = (lengths / counts)[feature]
    along = each.cumsum() - each / 2
    samples = np.zeros(len(along), SAMPLE)
    ways = ring.at(along + each / 2) - ring.at(along - each / 2)
    samples["point"], samples["normal"] = ring.at(along), -1j * np.exp(1j * np.angle(ways))
    samples["length"], samples["straight"] = each, straight[feature]
    # A straight edge takes two numbers to describe, and a curve about one for each feature.
    samples["weight"] = ((1 + straight) / counts)[feature]
    chance = np.where(straight, tuning.STRAIGHT_CHANCE, tuning.CURVE_CHANCE) * lengths
    chance = chance.clip(max=tuning.MOST_CHANCE)
    samples["chance"], samples["sector"] = chance[feature], ring.sector_at(along)
    return samples


def _corners(ring: Ring, ends: Array, straight: Array, least_turn: float) -> Array:
    ways, along = np.diff(ring.points[ends]), ring.along[ends[:-1]]
    lengths, before = np.abs(ways), np.arange(len(ways)) - 1
    turns = np.angle(ways / ways[before])
    corners = np.zeros(len(ways), CORNER)
    corners["point"], corners["angle"] = ring.points[ends[:-1]], np.pi - turns
    corners["ahead"], corners["behind"] = ways / lengths, -(ways / lengths)[before]
    corners["ahead_length"], corners["behind_length"] = lengths, lengths[before]
    corners["ahead_sector"] = ring.sector_at(along + lengths / 4)
    corners["behind_sector"] = ring.sector_at(along - lengths[before] / 4)
    # Between two curves, a corner differs from a tight bend by turning all at once.
    ahead, behind = (
        ring.at(along + way * tuning.SHARP_REACH) - corners["point"] for way in (1, -1)
    )
    sharp = np.angle(-ahead * behind.conj()) > tuning.SHARP_TURN
    return np.asarray(corners[(np.abs(turns) > least_turn) & (straight | straight[before] | sharp)])


def _edges(rings: list[Ring]) -> Array:
    edges, first = np.zeros(sum(len(ring.points) - 1 for ring in rings), EDGE), 0
    for ring in rings:
        lengths = np.diff(ring.along)
        own, index = edges[first : first + len(lengths)], np.arange(len(lengths))
        own["start"], own["length"] = ring.points[:-1], lengths
        own["way"] = ways = np.diff(ring.points) / lengths
        own["bisector"] = -1j * np.exp(1j * np.angle(ways + ways[index - 1]))
        own["before"], own["after"] = first + (index - 1) % len(own), first + (index + 1) % len(own)
        first += len(own)
    return edges


def _rectangle(edges: Array) -> tuple[complex, complex, complex]:
    line = shapely.linestrings(edges["start"].real, edges["start"].imag)
    corners = shapely.get_coordinates(shapely.oriented_envelope(line))[:3] @ (1, 1j)
    return (
        (corners[0] + corners[-1]) / 2,
        (corners[1] - corners[0]) / 2,
        (corners[-1] - corners[1]) / 2,
    )


def _grid(edges: Array, size: float, inside_out: bool) -> tuple[object, ...]:
    points, margin = edges["start"], tuning.SIGHT * (1 + 1j)
    low = complex(points.real.min(), points.imag.min()) - margin
    extent = complex(points.real.max(), points.imag.max()) + margin - low
    cell = max(
        tuning.CELL * size, tuning.LEAST_CELL, max(extent.real, extent.imag) / tuning.MOST_CELLS
    )
    width, height = 1 + int(extent.real / cell), 1 + int(extent.imag / cell)
    return low, cell, -1.0 if inside_out else 1.0, width, height, 0, 0, len(edges)


def _cores(shape: Shape) -> Array:
    """Points well inside the shape, spread over it."""
    inner = shape.simplify(tuning.FATAL_DEPTH * shape.area**0.5).buffer(
        -shape.area / shape.length, quad_segs=1
    )
    points = shapely.get_coordinates([shape.point_on_surface(), inner]) @ (1, 1j)
    return np.asarray(
        points[np.linspace(0, len(points) - 1, tuning.CORES, endpoint=False).astype(int)]
    )
