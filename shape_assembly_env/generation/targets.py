"""The named targets, and the reading of a `target` argument."""

import math
from collections.abc import Sequence
from numbers import Real
from typing import Any

import numpy as np
from shapely import Polygon

from ..checks import check_choice
from ..geometry import Shape, checked_shape, tidied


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


def read_targets(target: Any) -> list[Shape]:
    """A name, a polygon, a list of corners, or a list of any of these."""
    if isinstance(target, str):
        check_choice("target", target, tuple(TARGETS))
        return [TARGETS[target]]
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
