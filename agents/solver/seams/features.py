"""What is compared along an outline: points at which contact is measured, and corners."""

import numpy as np

from shape_assembly_env.arrays import Array

from . import tuning
from .rings import Ring, kept_vertices

SAMPLE = np.dtype(
    [
        ("point", complex),
        ("normal", complex),  # outwards
        ("length", float),  # of the outline that it stands for
        ("weight", float),  # its share of the numbers that it takes to describe the outline
        ("chance", float),  # how far it would miss another outline by chance
        ("say", float),  # its share in one independent verdict of the matcher
        ("step", float),  # where it lies, counted in the matcher's points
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
POINT = np.dtype(
    [
        ("place", complex),
        ("tangent", complex),
        *((name, np.int64) for name in ("body", "sector")),
        *((name, np.int64) for name in ("first", "count")),  # of its ring's points
    ]
)


def matcher_points(ring: Ring, body: int, first: int) -> Array:
    """At even steps. `first` is the number of those before this ring."""
    points, step = np.zeros(ring.steps, POINT), ring.along[-1] / ring.steps
    along = (np.arange(ring.steps) + 0.5) * step
    points["place"], points["sector"] = ring.at(along), ring.sector_at(along)
    points["tangent"] = ring.at(along + 2 * step) - ring.at(along - 2 * step)
    points["body"], points["first"], points["count"] = body, first, ring.steps
    return points


def samples_and_corners(ring: Ring, size: float, perimeter: float) -> tuple[Array, Array]:
    """The ring is split into features, stretches that are straight to within a share of `size`."""
    if ring.is_polygon:
        ends = np.arange(len(ring.points))
    else:
        ends = kept_vertices(ring.points, tuning.FEATURE_FLATNESS * size)
    straight = ring.is_polygon | (np.diff(ring.along[ends]) > tuning.STRAIGHT_LENGTH * size)
    return _samples(ring, ends, straight, perimeter), _corners(ring, ends, straight)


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
    span = np.maximum(straight * lengths, tuning.VERDICT_LENGTH)
    samples["say"], samples["step"] = each / span[feature], along / ring.along[-1] * ring.steps
    return samples


def _corners(ring: Ring, ends: Array, straight: Array) -> Array:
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
    ahead = ring.at(along + tuning.SHARP_REACH) - corners["point"]
    behind = ring.at(along - tuning.SHARP_REACH) - corners["point"]
    sharp = np.angle(-ahead * behind.conj()) > tuning.SHARP_TURN
    least_turn = 0.0 if ring.is_polygon else tuning.CORNER_TURN
    return np.asarray(corners[(np.abs(turns) > least_turn) & (straight | straight[before] | sharp)])
