"""From a face to the colour network's descriptors of points on its outline, and their scores."""

import math

import numpy as np
import shapely

from shape_assembly_env import Face
from shape_assembly_env.geometry import Shape
from shape_assembly_env.internal.arrays import Array, Ints
from shape_assembly_env.internal.compiling import tight_kernel

from ..colour.inference import ColourModel
from ..colour.strips import DEPTH, FEATURES, MATE_SIGNS, TAIL, windows_of
from .budget import Budget

POINT_COST = 0.004  # The evaluations that it counts to describe one point.
_POINTS_AT_ONCE = 1024
_QUARTERS = np.array([-1 - 1j, -1 + 1j, 1 - 1j, 1 + 1j]) / 4


def pixel_size(face: Face) -> float:
    """In the fragment's units."""
    return float(abs(np.linalg.det(face.transform[:, :2])) ** -0.5)


def sample_strip(
    face: Face,
    points: Array,
    normals: Array,
    spacing: float,
    depth: int = DEPTH,
    within: Shape | None = None,
) -> Array:
    """(P, depth, 3) colours `spacing` apart, inwards from complex points with outward normals.

    Those that would lie outside `within` are read at its nearest point.
    """
    inside = points[:, None] - normals[:, None] * (np.arange(depth) + 0.5) * spacing
    if within:
        lost = ~shapely.contains_xy(within, inside.real, inside.imag)
        lines = shapely.shortest_line(within, shapely.points(inside[lost].real, inside[lost].imag))
        inside[lost] = shapely.get_coordinates(lines)[::2] @ (1, 1j)
    # A colour that stands for many pixels is the mean of some, or fine print would be noise.
    spread = spacing * _QUARTERS if spacing > 1.5 * pixel_size(face) else np.zeros(1)
    inside = inside + spread[:, None, None]
    return np.asarray(face.colours_at(np.stack([inside.real, inside.imag], -1)).mean(0), np.float32)


def describe_points(
    model: ColourModel, strips: Array, taps: Ints, wear: int, flips: bool, budget: Budget
) -> Array:
    """(1 + flips, P, 2, FEATURES): plain and mirrored, each point's features and their variances.

    `taps` are each point's columns among the strips, as `windows_of` takes them.
    """

    def describe(part: slice) -> Array:
        low, own = taps[part].min(), taps[part]
        columns, orders = strips[low : own.max() + 1], (1, -1)[: 1 + flips]
        return np.stack([model(windows_of(columns, own[:, ::way] - low), wear) for way in orders])

    return np.hstack(budget.in_parts(describe, len(taps), _POINTS_AT_ONCE, POINT_COST))


@tight_kernel
def point_score(own: Array, other: Array, beyond: Array, share: float) -> float:
    """The log-likelihood that a point faces a place this share of the way from `other` to `beyond`.

    Each is (2 R, FEATURES): features and variances in turn, for R readings that are averaged.
    """
    score, far = 0.0, np.float32(share)
    for mean in range(0, len(own), 2):
        misses, volume, spread = np.float32(1), 1.0, mean + 1
        for index in range(FEATURES):
            theirs = other[spread, index] + far * (beyond[spread, index] - other[spread, index])
            facing = other[mean, index] + far * (beyond[mean, index] - other[mean, index])
            miss = own[mean, index] - MATE_SIGNS[index] * facing
            variance = own[spread, index] + theirs
            misses, volume = misses + miss * miss / variance, volume * variance
        score -= math.log(np.float64(misses) ** int(2 * TAIL) * volume)
    return score / len(own)


@tight_kernel
def run_score(descriptors: Array, mirrored: int, own: int, other: int, count: int) -> float:
    """The sum of `point_score` for so many points from `own` on, against those from `other` on."""
    score = 0.0
    for step in range(count):
        # A neighbour runs along the same seam the other way, unless it is mirrored.
        facing = descriptors[0, other + (step if mirrored else count - 1 - step)]
        score += point_score(descriptors[mirrored, own + step], facing, facing, 0.0)
    return score
