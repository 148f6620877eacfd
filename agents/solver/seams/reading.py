"""From faces to the traits that the colour network gives the points of outlines."""

import numpy as np
import shapely

from shape_assembly_env import Face
from shape_assembly_env.arrays import Array, Ints
from shape_assembly_env.geometry import Shape

from ...colour.inference import ColourModel
from ...colour.strips import DEPTH, windows_of
from ..budget import Budget
from . import tuning

_QUARTERS = np.array([-1 - 1j, -1 + 1j, 1 - 1j, 1 + 1j]) / 4


def pixel_of(face: Face) -> float:
    """Its side, in the fragment's units."""
    return float(abs(np.linalg.det(face.transform[:, :2])) ** -0.5)


def strip_of(
    face: Face,
    places: Array,
    normals: Array,
    spacing: float,
    depth: int = DEPTH,
    within: Shape | None = None,
) -> Array:
    """(P, depth, 3) colours that lie `spacing` apart, inwards from points of the outline.

    Those that would lie outside `within` are read at its nearest point.
    """
    points = places[:, None] - normals[:, None] * (np.arange(depth) + 0.5) * spacing
    if within:
        lost = ~shapely.contains_xy(within, points.real, points.imag)
        lines = shapely.shortest_line(within, shapely.points(points[lost].real, points[lost].imag))
        points[lost] = shapely.get_coordinates(lines)[::2] @ (1, 1j)
    # A colour that stands for many pixels is the mean of some, or fine print would be noise.
    spread = spacing * _QUARTERS if spacing > 1.5 * pixel_of(face) else np.zeros(1)
    points = points + spread[:, None, None]
    return np.asarray(face.colours_at(np.stack([points.real, points.imag], -1)).mean(0), np.float32)


def traits_of(
    model: ColourModel, strips: Array, taps: Ints, wear: int, flips: bool, budget: Budget
) -> Array:
    """As `Prints.traits`, for the points whose neighbours among the strips' columns are `taps`."""

    def read(part: slice) -> Array:
        low, own = taps[part].min(), taps[part]
        columns, ways = strips[low : own.max() + 1], (1, -1)[: 1 + flips]
        return np.stack([model(windows_of(columns, own[:, ::way] - low), wear) for way in ways])

    return np.hstack(budget.in_parts(read, len(taps), tuning.READ_AT_ONCE, tuning.READ_COST))
