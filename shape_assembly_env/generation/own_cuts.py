"""A user's own cut function: finding it by name, and checking what it returns."""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
from shapely import Polygon

from ..geometry import Shape, checked_shape, union_of
from ..internal.checks import load_by_name

CutFunction = Callable[[Shape, int, np.random.Generator], Iterable[Any]]
# Gaps, overlaps and overhangs may each be this share of the target, which allows for rounding.
_TOLERANCE = 1e-5


def cut_function(cuts: str | CutFunction) -> CutFunction:
    function = load_by_name(cuts, "the cuts") if isinstance(cuts, str) else cuts
    if not callable(function):
        raise ValueError(f"The cuts {cuts!r} must be a function (target, count, rng) -> polygons.")
    return function


def function_name(function: Callable[..., Any]) -> str:
    named = function if hasattr(function, "__qualname__") else type(function)
    return f"{named.__module__}:{named.__qualname__}"


def checked_cut(
    function: CutFunction, target: Shape, count: int, rng: np.random.Generator
) -> list[Shape]:
    """The function's fragments, or an error that says how they fail to tile the target."""
    name, returned = f"The cut function {function_name(function)}", function(target, count, rng)
    returned = getattr(returned, "geoms", returned)
    if not np.iterable(returned):
        raise ValueError(f"{name} must return a list of polygons, not {type(returned).__name__}.")
    fragments = [
        checked_shape(_as_polygon(each), f"{name}'s fragment {index}")
        for index, each in enumerate(returned)
    ]
    if len(fragments) != count:
        raise ValueError(f"{name} returned {len(fragments)} fragments when asked for {count}.")
    union = union_of(fragments)
    inside = union.intersection(target).area
    faults = {
        "leave {} of it bare": target.area - inside,
        "overlap by {} of its area": sum(each.area for each in fragments) - union.area,
        "overhang by {} of its area": union.area - inside,
    }
    found = [
        fault.format(f"{100 * area / target.area:.3g}%")
        for fault, area in faults.items()
        if area > _TOLERANCE * target.area
    ]
    if found:
        raise ValueError(f"{name} does not tile the target: its fragments {' and '.join(found)}.")
    return fragments


def _as_polygon(fragment: Any) -> Any:
    """Corners become a polygon. Anything else is left for `checked_shape` to judge."""
    try:
        return Polygon(fragment) if isinstance(fragment, list | tuple | np.ndarray) else fragment
    except (TypeError, ValueError):
        return fragment
