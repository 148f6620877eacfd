"""Assemblies and loose fragments on matplotlib axes."""

import io
import math
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np
import shapely
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch, PathPatch
from matplotlib.path import Path
from shapely.affinity import translate

from ..arrays import Floats
from ..geometry import Shape, box_centre, longer_side, polygons_of
from . import palette
from .faults import faults_of
from .scene import Scene

_STYLES: dict[str, dict[str, Any]] = {
    "gap": {"facecolor": palette.GAP, "edgecolor": palette.GAP_DOTS, "hatch": "...."},
    "overlap": {"facecolor": palette.OVERLAP, "edgecolor": "white", "hatch": "xxxx"},
    "overhang": {"facecolor": palette.OVERHANG, "edgecolor": "white", "hatch": "////"},
}


def plot_assembly(axes: Axes, scene: Scene, margin: float = 0.1) -> None:
    """The target with `margin` of its size around it, and what is placed."""
    target = scene.target
    outline = [] if target is None else [target]
    framed = outline or [shape for shape in scene.placed if shape] or scene.fragments
    box = shapely.box(*shapely.total_bounds(framed))
    view = _view(axes, box_centre(box), longer_side(box) * (1 + 2 * margin))
    _add(axes, outline, view, linewidth=0, **_STYLES["gap"])
    earlier: list[Shape] = []
    faults: dict[str, list[Shape]] = defaultdict(list)
    for index, shape in enumerate(scene.placed):
        if shape is not None:
            _add_fragment(axes, shape, index, view)
            for name, regions in faults_of(shape, earlier, target).items():
                faults[name] += regions
            earlier.append(shape)
    for name, found in faults.items():
        _add(axes, found, view, linewidth=0, **_STYLES[name])
    _add(axes, outline, view, fill=False, edgecolor=palette.INK, linewidth=1.1)


def plot_tray(axes: Axes, scene: Scene) -> None:
    """The fragments that are not placed, each in a cell of its own."""
    fragments = scene.fragments
    columns, cell = math.ceil(len(fragments) ** 0.5), 1.08 * max(map(longer_side, fragments))
    rows = math.ceil(len(fragments) / columns)
    view = _view(axes, np.array([columns - 1, 1 - rows]) * cell / 2, 1.1 * columns * cell)
    for index, (fragment, placed) in enumerate(zip(fragments, scene.placed, strict=True)):
        if placed is None:
            x, y = np.array([index % columns, -(index // columns)]) * cell - box_centre(fragment)
            _add_fragment(axes, translate(fragment, x, y), index, view)


def legend_handles() -> list[Patch]:
    return [Patch(label=name, linewidth=0.3, **style) for name, style in _STYLES.items()]


def as_png(figure: Figure) -> bytes:
    buffer = io.BytesIO()
    figure.savefig(buffer, format="png", metadata={"Software": None})
    return buffer.getvalue()


def _view(axes: Axes, centre: Floats, side: float) -> tuple[Floats, float]:
    """Shapes are drawn rescaled, since matplotlib loses tiny or distant ones."""
    axes.set(xlim=(-0.5, 0.5), ylim=(-0.5, 0.5), aspect="equal")
    axes.set_axis_off()
    return centre, side


def _add_fragment(axes: Axes, shape: Shape, index: int, view: tuple[Floats, float]) -> None:
    colour = palette.fragment_colour(index)
    _add(axes, [shape], view, facecolor=colour, edgecolor=palette.INK, linewidth=0.4)


def _add(axes: Axes, shapes: Sequence[Shape], view: tuple[Floats, float], **style: Any) -> None:
    if shapes:
        parts = shapely.orient_polygons([part for shape in shapes for part in polygons_of(shape)])
        rings = [(shapely.get_coordinates(r) - view[0]) / view[1] for r in shapely.get_rings(parts)]
        path = Path.make_compound_path(*(Path(ring, closed=True) for ring in rings))
        axes.add_artist(PathPatch(path, joinstyle="round", **style))
