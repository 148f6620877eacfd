"""One sound figure for each thing drawn: outlines mended, doubles merged, paths taken apart."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import shapely
from shapely import LineString, Polygon

from ...geometry import Shape, checked_shape, longer_side, polygonal, polygons_of, tidied, united
from ...internal.limits import MAX_COORDINATE
from ...internal.wording import capitalised, listed
from ..contents import Drawing, Figure, Line, Unused
from .cut_lines import SNAP, check_crossings, faces_of
from .layout import clusters, extent, holes_of

# Mending an outline that only touches itself changes less than this share of its area; mending one
# that crosses itself slightly, less than this.
_TOUCH = 1e-5
_SLIGHT = 0.02
# An open line is an outline if its ends are within this share of its own size.
_GAP = 0.05
# Two figures are one drawn twice if they differ by this share of their area or size.
_SAME = 0.01
# A shape that is this share of its size wide, on average, may be a stroke turned into an outline.
_STROKE_WIDTH = 0.05
# A part counts beside the largest of its kind from this share of its area. Less is an islet.
_SIZEABLE = 0.05


def mended(drawing: Drawing) -> Drawing:
    """With every figure valid and in standard order, and a note on what that changed."""
    figures, lines, crossed = [], list(drawing.lines), []
    for figure in drawing.figures:
        label = capitalised(figure.source.label)
        finite = np.abs(shapely.get_coordinates(figure.shape)).max(initial=0) <= MAX_COORDINATE
        if not finite or not isinstance(figure.shape, Shape) or figure.shape.is_valid:
            figures.append(replace(figure, shape=tidied(checked_shape(figure.shape, label))))
            continue
        check_crossings([figure.shape.boundary])
        shape, change = _untangled(figure.shape)
        if figure.source.stroke and _is_cutting_path(figure, shape, change, drawing):
            lines += [Line(LineString(r), figure.source) for r in shapely.get_rings(figure.shape)]
        elif not (shape.is_empty and figure.source.only_filled):  # Which paints nothing.
            if shape.is_empty:
                checked_shape(figure.shape, label)
            fault = _crossing(figure) if change > _SLIGHT else ""
            crossed += [figure.source.label] if _TOUCH < change <= _SLIGHT else []
            figures.append(replace(figure, shape=tidied(shape), fault=fault))
    closed = _with_gaps(figures, lines)
    figures += [Figure(tidied(outline), line.source) for line, outline in closed.items()]
    notes = list(drawing.notes)
    if crossed:
        notes.append(f"A slight self-crossing is mended in {listed(crossed)}.")
    if closed:
        notes.append(f"A small gap is closed in {listed(line.source.label for line in closed)}.")
    lines = [line for line in lines if line not in closed]
    return replace(drawing, figures=figures, lines=lines, notes=notes)


def check_sound(figure: Figure) -> None:
    if figure.fault:
        raise ValueError(figure.fault)


def _untangled(shape: Shape) -> tuple[Shape, float]:
    """A valid shape, and the share of its area that is in doubt."""
    valid = polygonal(shapely.make_valid(shape))
    change = abs(valid.area - shape.area) / valid.area if valid.area else np.inf
    if _TOUCH < change <= _SLIGHT:
        solid = [shapely.make_valid(part, method="structure") for part in polygons_of(shape)]
        lobes = [[p for p in polygons_of(part) if p.area > _SLIGHT * part.area] for part in solid]
        valid = united([lobe for of_part in lobes for lobe in of_part])
    return valid, change


def _is_cutting_path(figure: Figure, valid: Shape, change: float, drawing: Drawing) -> bool:
    """Whether a closed stroke is the way of a cutter that is never lifted, and no outline."""
    faces = len(faces_of([figure.shape.boundary]))
    if valid.is_empty or (change <= _TOUCH and faces > len(faces_of([valid.boundary]))):
        return True  # It retraces its cuts.
    # A figure of eight has two faces, and is a mistake.
    others = [f.shape for f in drawing.figures if f is not figure and not f.source.only_filled]
    largest = all(other.area < figure.shape.convex_hull.area for other in others)
    return change > _SLIGHT and faces > 2 and largest and figure.source.fill is None


def _crossing(figure: Figure) -> str:
    place = shapely.is_valid_reason(figure.shape).rpartition("[")[2].rstrip("]").split()
    x, y, _ = [*map(float, place[:2]), 1] @ np.linalg.inv(figure.source.from_file)
    at = ", ".join(f"{round(value, 9) + 0:.8g}" for value in (x, y))
    return f"{capitalised(figure.source.label)} crosses itself at ({at}). Redraw its outline."


def _with_gaps(figures: list[Figure], lines: list[Line]) -> dict[Line, Shape]:
    """The lines that would be outlines but for a small gap, and those outlines."""
    if not lines:
        return {}
    everything = [*(figure.shape for figure in figures), *(line.shape for line in lines)]
    reach = SNAP * extent(everything)
    found = {}
    for line in lines:
        points = shapely.get_coordinates(line.shape)
        gap = np.hypot(*(points[0] - points[-1]))
        near = 0 < gap <= min(reach, _GAP * np.ptp(points, axis=0).max())
        if near and len(points) > 3:
            ring = Polygon(points)
            check_crossings([ring.boundary])
            valid, change = _untangled(ring)
            if change <= _SLIGHT and valid.length > (1 - _GAP) * ring.length:
                found[line] = valid
    return found


def without_doubles(figures: Sequence[Figure]) -> tuple[list[Figure], list[Unused]]:
    """The first of each, with the paint and the names of them all."""
    if not figures:
        return [], []
    shapes = [figure.shape for figure in figures]
    bounds, areas = shapely.bounds(shapes), shapely.area(shapes)
    slack = _SAME * (bounds[:, 2:] - bounds[:, :2]).max(axis=1)
    corners = np.asarray(shapely.points(bounds[:, :2]))
    tree, kept, doubles = shapely.STRtree(corners), dict(enumerate(figures)), []
    for first, shape in enumerate(shapes):
        if first not in kept:
            continue
        near = np.sort(tree.query(corners[first], "dwithin", slack[first]))
        near = near[(near > first) & (abs(areas[near] - areas[first]) <= _SAME * areas[first])]
        for other in near[np.abs(bounds[near] - bounds[first]).max(axis=1) <= slack[first]]:
            difference = shape.symmetric_difference(shapes[other]).area
            if other in kept and difference <= _SAME * areas[first]:
                doubles.append(Unused(kept.pop(other), "drawn twice"))
                kept[first] = _merged(kept[first], figures[other])
    return list(kept.values()), doubles


def _merged(first: Figure, second: Figure) -> Figure:
    if second.source.role == "target":
        first, second = second, first
    a, b = first.source, second.source
    aliases = a.aliases | b.aliases | {b.name}
    source = replace(a, aliases=aliases, stroke=a.stroke or b.stroke, fill=a.fill or b.fill)
    return replace(first, source=source, properties=second.properties | first.properties)


def taken_apart(figures: Sequence[Figure]) -> list[Figure]:
    """Each fragment as a figure, where a path holds many: as its holes, or as its parts."""
    figures = _hollowed(figures)
    free = [figure for figure in figures if figure.source.role is None]
    if not free or (len(free) > 1 and not any(figure.source.painted for figure in free)):
        return list(figures)
    largest = max(figure.shape.area for figure in free)
    counts = [_sizeable_parts(f.shape) for f in free if f.shape.area >= _SIZEABLE * largest]
    # A fragment in several parts is the exception. Where it would be the rule, each is one.
    if sum(count for count in counts if count > 1) <= counts.count(1):
        return list(figures)
    return [
        part
        for figure in figures
        for part in (_numbered(figure, polygons_of(figure.shape)) if figure in free else [figure])
    ]


def _hollowed(figures: Sequence[Figure]) -> list[Figure]:
    """Strokes that were turned into thin shapes give way to the empty holes between them."""
    free = [figure for figure in figures if figure.source.role is None]
    thin = [figure for figure in free if _may_be_stroke(figure, alone=len(free) == 1)]
    result = list(figures)
    for indices in clusters([figure.shape for figure in thin], 0) if thin else []:
        group = [thin[index] for index in indices]
        web = united([figure.shape for figure in group])
        holes = holes_of(web)
        area = shapely.area(holes).sum()
        if len(holes) < 2 if len(free) == 1 else area < web.area:
            continue
        hollow, others = united(holes), [f.shape for f in free if f not in group]
        smaller = [shape for shape in others if shape.area <= area * (1 + _SAME)]
        if shapely.area(shapely.intersection(hollow, smaller)).sum() < area / 2:
            at = result.index(group[0])
            result[at : at + 1] = _numbered(group[0], holes)
            result = [figure for figure in result if figure not in group]
    return result


def _may_be_stroke(figure: Figure, alone: bool) -> bool:
    shape, source = figure.shape, figure.source
    thin = 2 * shape.area / shape.length < _STROKE_WIDTH * longer_side(shape)
    return alone or (thin and (source.only_filled or (source.painted and len(holes_of(shape)) > 1)))


def _sizeable_parts(shape: Shape) -> int:
    areas = shapely.area(polygons_of(shape))
    return int((areas >= _SIZEABLE * areas.max()).sum())


def _numbered(whole: Figure, parts: Sequence[Shape]) -> list[Figure]:
    """The parts of shape 3 are 3.1, 3.2 and so on."""
    if len(parts) == 1:
        return [replace(whole, shape=tidied(parts[0]))]
    source = replace(whole.source, aliases=whole.source.aliases | {whole.source.name})
    return [
        replace(whole, shape=tidied(part), source=replace(source, name=f"{source.name}.{number}"))
        for number, part in enumerate(parts, 1)
    ]
