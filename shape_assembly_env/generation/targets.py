"""The named targets, and the reading of a `target` argument."""

import math
from collections.abc import Sequence
from numbers import Real
from typing import Any

import numpy as np
from shapely import Polygon

from ..geometry import Shape, checked_shape, tidied
from ..internal.arrays import Floats
from ..internal.checks import check_choice
from .seeding import seeded_rng


def _regular(sides: int) -> Polygon:
    """One unit wide, standing on an edge."""
    angles = [math.pi * ((2 * corner - 1) / sides - 0.5) for corner in range(sides)]
    corners = np.array([(math.cos(angle), math.sin(angle)) for angle in angles])
    return Polygon(((corners - corners.min(axis=0)) / np.ptp(corners[:, 0])).round(15))


TARGETS = {
    "square": Polygon([(0, 0), (1, 0), (1, 1), (0, 1)]),
    "pentagon": _regular(5),
    # The paper's hexagon is not regular.
    "hexagon": Polygon([(0.5, 0), (1, 0.25), (1, 0.75), (0.5, 1), (0, 0.75), (0, 0.25)]),
    "octagon": _regular(8),
    "l-shape": Polygon([(0, 0), (1, 0), (1, 0.5), (0.5, 0.5), (0.5, 1), (0, 1)]),
}
PAPER_TARGETS = ("square", "pentagon", "hexagon")
"""The names of the three targets that the paper uses."""

RANDOM = "random"
_MIN_CORNERS, _MAX_CORNERS = 4, 14
# How far a corner may stray towards the next one, as a share of the angle between them.
_JITTER = 0.7
# How far a corner of a dented outline may lie inside the circle, in radii.
_DEEPEST_DENT = 0.5
_MAX_STRETCH = 1.6


def _outline(angles: Floats, radii: Floats, stretch: float = 1, turn: float = 0) -> Polygon:
    """A polygon from polar coordinates, 1 across, rounded so that every machine agrees."""
    points = radii * (stretch * np.cos(angles) + 1j * np.sin(angles)) * np.exp(1j * turn)
    corners = np.column_stack([points.real, points.imag])
    corners -= corners.min(axis=0)
    return Polygon((corners / corners.max()).round(6))


def random_outline(seed: int) -> Polygon:
    """A polygon in an ellipse, at any angle. Two in three have their corners pushed inwards."""
    rng = seeded_rng(seed)
    for_count, for_dents, for_stretch, for_turn = rng.random(4)
    count = _MIN_CORNERS + int(for_count * (_MAX_CORNERS - _MIN_CORNERS + 1))
    angles = 2 * np.pi * (np.arange(count) + _JITTER * rng.random(count)) / count
    radii = 1 - _DEEPEST_DENT * (for_dents < 2 / 3) * rng.random(count)
    return _outline(angles, radii, _MAX_STRETCH**for_stretch, 2 * np.pi * for_turn)


# Stands for "random" in a list of targets. It is concave and has the most corners, so spaces that
# hold its fragments hold those of any random outline.
ANY_OUTLINE = _outline(
    2 * np.pi * np.arange(_MAX_CORNERS) / _MAX_CORNERS, np.resize([1, 0.7], _MAX_CORNERS)
)


def read_targets(target: Any) -> list[Shape]:
    """Parse `target`: a name, a polygon, a list of corners, or a list of any of these."""
    if isinstance(target, str):
        check_choice("target", target, (*TARGETS, RANDOM))
        return [ANY_OUTLINE if target == RANDOM else TARGETS[target]]
    if isinstance(target, Sequence | np.ndarray):
        if not len(target):
            raise ValueError("target is an empty list. Give at least one name or polygon.")
        if not all(map(_is_corner, target)):
            return [shape for entry in target for shape in read_targets(entry)]
        if len(target) < 3 or not np.isfinite(target).all():
            raise ValueError("The target needs three or more corners, none NaN or infinite.")
        target = Polygon(target)
    # The paper's rule counts sides, so points along a side must go.
    return [tidied(checked_shape(target, "The target"))]


def _is_corner(entry: object) -> bool:
    pair = isinstance(entry, Sequence | np.ndarray) and len(entry) == 2
    return pair and all(isinstance(value, Real) for value in entry)  # type: ignore[attr-defined]
