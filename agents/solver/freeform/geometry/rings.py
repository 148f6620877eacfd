"""Outlines as closed lines with no needless detail, and the samples and corners along them."""

from typing import NamedTuple

import numpy as np
import shapely

from shape_assembly_env.geometry import Shape, polygons_of
from shape_assembly_env.internal.arrays import Array, Floats, Record
from shape_assembly_env.internal.compiling import tight_kernel

from ....matcher.points import point_count

SECTORS = 63
ALL_SECTORS = 2**SECTORS - 1
# Vertices that stand out by less than this, in own sizes, are dropped. No scanner sees them, and a
# finely drawn outline then costs no more than a coarse one.
DETAIL = 4e-4
POLYGON_VERTICES = 16  # A ring with no more than so many is a polygon: all its edges are straight.
_LEAST_ISLAND = 2e-3  # Islands and holes with a smaller share of their fragment's area are ignored.
MOST_RANDOM_MISS = 0.15  # Or any two long edges would seem to match.
CURVES_FACING = 0.5  # The least cosine between the normals of curves that face each other,
_EDGES_FACING = 0.85  # and of straight edges.
_FLATNESS = 0.01  # A segment is a stretch of outline that is straight to within so many own sizes.
_STRAIGHT_LENGTH = 0.45  # A longer one, in own sizes, is an edge. Those round a knob are shorter.
_CURVE_MISS = 0.15  # By chance, a curve's segment misses another by this share of its length,
_EDGE_MISS = 0.25  # and a straight edge by this share.
_CURVE_SPACING = 1 / 25  # Between the samples on a curve,
_EDGE_SPACING = 1 / 8  # and on a straight edge,
_FEWEST_SAMPLES = 32  # unless a small fragment would then have fewer than so many.
_MATCHER_SPAN = 0.35  # The matcher says much the same along so much of a curve, so it counts once.
_LEAST_TURN = 0.2  # In radians, at a corner that is not a polygon's. Slighter ones are too vague.
_SHARP_TURN = 0.7  # Between two curves, a corner turns outwards by so many radians,
_SHARP_REACH = 0.025  # within this distance either way.

SAMPLE = np.dtype(
    [
        ("point", complex),
        ("normal", complex),  # outwards
        ("length", float),  # of the outline that it stands for
        ("parameters", float),  # its share of those that it takes to describe the outline
        ("random_miss", float),  # how far it would miss a wrong outline
        ("matcher_weight", float),  # its share in one independent measurement by the matcher
        ("least_facing", float),  # the cosine between its normal and one that faces it
        ("position", float),  # where it lies, counted in the matcher's points
        ("sector", np.int32),
        ("straight", bool),
    ],
    align=True,
)
CORNER = np.dtype(
    [
        ("point", complex),
        ("ahead", complex),  # the directions along its two edges, away from it
        ("behind", complex),
        ("ahead_length", float),
        ("behind_length", float),
        ("angle", float),  # inside
        ("ahead_sector", np.int32),
        ("behind_sector", np.int32),
    ],
    align=True,
)
POINT = np.dtype(
    [
        ("place", complex),
        ("tangent", complex),
        *((name, np.int64) for name in ("body", "sector")),
        *((name, np.int64) for name in ("first", "count")),  # of its ring's points
    ]
)


class Ring(NamedTuple):
    """A closed line with the body on its left."""

    points: Array  # (V + 1,) complex, the first repeated
    along: Floats  # (V + 1,) the length up to each
    start: float  # the share of its body's outline that comes before it,
    scale: float  # and the share for each unit of its length

    @property
    def is_polygon(self) -> bool:
        return len(self.points) <= POLYGON_VERTICES + 1

    @property
    def steps(self) -> int:
        """How many of the matcher's points lie on it."""
        return point_count(self.along[-1])

    def at(self, along: Floats) -> Array:
        return np.asarray(np.interp(along % self.along[-1], self.along, self.points))

    def even_points(self, count: int) -> tuple[Floats, Array, Array]:
        """How far along so many evenly spaced points are, where they lie, and their tangents."""
        step = self.along[-1] / count
        along = (np.arange(count) + 0.5) * step
        return along, self.at(along), self.at(along + 2 * step) - self.at(along - 2 * step)

    def sector_at(self, along: Floats) -> Array:
        shares = self.start + along % self.along[-1] * self.scale
        return np.asarray(np.minimum(shares * SECTORS, SECTORS - 1).astype(np.int64))


@tight_kernel
def count_sectors(sectors: int) -> int:
    count = 0
    while sectors:
        sectors, count = sectors & sectors - 1, count + 1
    return count


def rings_of(shape: Shape, size: float, inside_out: bool) -> list[Ring]:
    """`size` is the length by which detail is judged."""
    parts = shapely.orient_polygons(polygons_of(shape), exterior_cw=inside_out)
    closed = shapely.get_rings(parts)
    areas = shapely.area(shapely.polygons(closed))
    least = min(_LEAST_ISLAND * (size**2 if inside_out else shape.area), areas.max())
    lines = []
    for ring in closed[areas >= least]:
        points = shapely.get_coordinates(ring)[:-1]
        # From the vertex furthest out, which is surely no point along a straight edge.
        first = np.square(points - points.mean(0)).sum(1).argmax()
        points = np.concatenate([points[first:], points[: first + 1]]) @ (1, 1j)
        lines.append(points[_kept_vertices(points, DETAIL * size)])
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


@tight_kernel
def on_ring(point: Record, place: int, fineness: int) -> int:
    """The place, wrapped round the point's ring, which has `fineness` places for each point."""
    first, count = fineness * point["first"], fineness * point["count"]
    return int(first + (place - first) % count)


def matcher_points(ring: Ring, body: int, first: int) -> Array:
    """At even steps. `first` is the number of those before this ring."""
    points = np.zeros(ring.steps, POINT)
    along, points["place"], points["tangent"] = ring.even_points(ring.steps)
    points["sector"] = ring.sector_at(along)
    points["body"], points["first"], points["count"] = body, first, ring.steps
    return points


def samples_and_corners(ring: Ring, size: float, perimeter: float) -> tuple[Array, Array]:
    """`size` is the length by which the ring is split into segments."""
    if ring.is_polygon:
        ends = np.arange(len(ring.points))
    else:
        ends = _kept_vertices(ring.points, _FLATNESS * size)
    straight = ring.is_polygon | (np.diff(ring.along[ends]) > _STRAIGHT_LENGTH * size)
    return _samples(ring, ends, straight, perimeter), _corners(ring, ends, straight)


def _samples(ring: Ring, ends: Array, straight: Array, perimeter: float) -> Array:
    lengths = np.diff(ring.along[ends])
    spacing = np.where(straight, _EDGE_SPACING, _CURVE_SPACING)
    spacing = np.minimum(spacing, perimeter / _FEWEST_SAMPLES)
    counts = np.maximum(np.rint(lengths / spacing), 1 + straight).astype(int)
    segment = np.arange(len(counts)).repeat(counts)
    each = (lengths / counts)[segment]
    along = each.cumsum() - each / 2
    samples = np.zeros(len(along), SAMPLE)
    chords = ring.at(along + each / 2) - ring.at(along - each / 2)
    samples["point"], samples["normal"] = ring.at(along), -1j * np.exp(1j * np.angle(chords))
    samples["length"], samples["straight"] = each, straight[segment]
    samples["least_facing"] = np.where(straight, _EDGES_FACING, CURVES_FACING)[segment]
    # A straight edge takes two parameters to describe, and a curve about one for each segment.
    samples["parameters"] = ((1 + straight) / counts)[segment]
    misses = np.where(straight, _EDGE_MISS, _CURVE_MISS) * lengths
    misses = misses.clip(max=MOST_RANDOM_MISS)
    samples["random_miss"], samples["sector"] = misses[segment], ring.sector_at(along)
    span = np.maximum(straight * lengths, _MATCHER_SPAN)
    samples["matcher_weight"] = each / span[segment]
    samples["position"] = along / ring.along[-1] * ring.steps
    return samples


def _corners(ring: Ring, ends: Array, straight: Array) -> Array:
    chords, along = np.diff(ring.points[ends]), ring.along[ends[:-1]]
    lengths, before = np.abs(chords), np.arange(len(chords)) - 1
    turns = np.angle(chords / chords[before])
    corners = np.zeros(len(chords), CORNER)
    corners["point"], corners["angle"] = ring.points[ends[:-1]], np.pi - turns
    corners["ahead"], corners["behind"] = chords / lengths, -(chords / lengths)[before]
    corners["ahead_length"], corners["behind_length"] = lengths, lengths[before]
    corners["ahead_sector"] = ring.sector_at(along + lengths / 4)
    corners["behind_sector"] = ring.sector_at(along - lengths[before] / 4)
    # Between two curves, a corner differs from a tight bend by turning all at once.
    ahead = ring.at(along + _SHARP_REACH) - corners["point"]
    behind = ring.at(along - _SHARP_REACH) - corners["point"]
    sharp = np.angle(-ahead * behind.conj()) > _SHARP_TURN
    least_turn = 0.0 if ring.is_polygon else _LEAST_TURN
    return np.asarray(corners[(np.abs(turns) > least_turn) & (straight | straight[before] | sharp)])
