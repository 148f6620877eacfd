"""Cleaning a drawing: repairing outlines, merging duplicates and splitting compound paths."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import shapely
from shapely import LineString, Polygon

from ...geometry import Shape, checked_shape, longer_side, polygonal, polygons_of, tidied, union_of
from ...internal.limits import MAX_COORDINATE
from ...internal.wording import capitalised, listed
from ..contents import Drawing, Line, Region, Unused
from .cut_lines import SNAP, check_crossings, faces_of
from .layout import clusters, extent, holes_of

# Repair changes less than _TOUCH of an outline's area if it only touches itself, and less than
# _SLIGHT if it crosses itself slightly.
_TOUCH = 1e-5
_SLIGHT = 0.02
# An open line is an outline if its ends are within this share of its own size.
_GAP = 0.05
# Two regions are one drawn twice if they differ by this share of their area or size.
_SAME = 0.01
# A shape that is this share of its size wide, on average, may be a stroke turned into an outline.
_STROKE_WIDTH = 0.05
# A part with less than this share of the largest one's area is an islet, and is not counted.
_SIZEABLE = 0.05


def repaired(drawing: Drawing) -> Drawing:
    """Make every region valid and canonical, close small gaps, and add notes on the changes."""
    regions, lines, crossed = [], list(drawing.lines), []
    for region in drawing.regions:
        label = capitalised(region.source.label)
        finite = np.abs(shapely.get_coordinates(region.shape)).max(initial=0) <= MAX_COORDINATE
        if not finite or not isinstance(region.shape, Shape) or region.shape.is_valid:
            regions.append(replace(region, shape=tidied(checked_shape(region.shape, label))))
            continue
        check_crossings([region.shape.boundary])
        shape, change = _untangled(region.shape)
        if region.source.stroke and _is_cutting_path(region, shape, change, drawing):
            lines += [Line(LineString(r), region.source) for r in shapely.get_rings(region.shape)]
        elif not (shape.is_empty and region.source.only_filled):  # Such a shape is invisible.
            if shape.is_empty:
                checked_shape(region.shape, label)
            fault = _crossing(region) if change > _SLIGHT else ""
            crossed += [region.source.label] if _TOUCH < change <= _SLIGHT else []
            regions.append(replace(region, shape=tidied(shape), fault=fault))
    closed = _with_gaps(regions, lines)
    regions += [Region(tidied(outline), line.source) for line, outline in closed.items()]
    notes = list(drawing.notes)
    if crossed:
        notes.append(f"A slight self-crossing is mended in {listed(crossed)}.")
    if closed:
        notes.append(f"A small gap is closed in {listed(line.source.label for line in closed)}.")
    lines = [line for line in lines if line not in closed]
    return replace(drawing, regions=regions, lines=lines, notes=notes)


def check_valid(region: Region) -> None:
    if region.fault:
        raise ValueError(region.fault)


def _untangled(shape: Shape) -> tuple[Shape, float]:
    """A valid shape, and the share of its area that is in doubt."""
    valid = polygonal(shapely.make_valid(shape))
    change = abs(valid.area - shape.area) / valid.area if valid.area else np.inf
    if _TOUCH < change <= _SLIGHT:
        solid = [shapely.make_valid(part, method="structure") for part in polygons_of(shape)]
        lobes = [[p for p in polygons_of(part) if p.area > _SLIGHT * part.area] for part in solid]
        valid = union_of([lobe for of_part in lobes for lobe in of_part])
    return valid, change


def _is_cutting_path(region: Region, valid: Shape, change: float, drawing: Drawing) -> bool:
    """Whether a closed stroke is one continuous tool path through many cuts, and no outline."""
    faces = len(faces_of([region.shape.boundary]))
    if valid.is_empty or (change <= _TOUCH and faces > len(faces_of([valid.boundary]))):
        return True  # It retraces its cuts.
    # A figure of eight has two faces, and is a mistake.
    others = [f.shape for f in drawing.regions if f is not region and not f.source.only_filled]
    largest = all(other.area < region.shape.convex_hull.area for other in others)
    return change > _SLIGHT and faces > 2 and largest and region.source.fill is None


def _crossing(region: Region) -> str:
    place = shapely.is_valid_reason(region.shape).rpartition("[")[2].rstrip("]").split()
    x, y, _ = [*map(float, place[:2]), 1] @ np.linalg.inv(region.source.from_file)
    at = ", ".join(f"{round(value, 9) + 0:.8g}" for value in (x, y))
    return f"{capitalised(region.source.label)} crosses itself at ({at}). Redraw its outline."


def _with_gaps(regions: list[Region], lines: list[Line]) -> dict[Line, Shape]:
    """The lines that would be outlines but for a small gap, and those outlines."""
    if not lines:
        return {}
    everything = [*(region.shape for region in regions), *(line.shape for line in lines)]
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


def without_duplicates(regions: Sequence[Region]) -> tuple[list[Region], list[Unused]]:
    """Merge shapes that were drawn twice. The first keeps the paints and names of all."""
    if not regions:
        return [], []
    shapes = [region.shape for region in regions]
    bounds, areas = shapely.bounds(shapes), shapely.area(shapes)
    margin = _SAME * (bounds[:, 2:] - bounds[:, :2]).max(axis=1)
    corners = np.asarray(shapely.points(bounds[:, :2]))
    tree, kept, duplicates = shapely.STRtree(corners), dict(enumerate(regions)), []
    for first, shape in enumerate(shapes):
        if first not in kept:
            continue
        near = np.sort(tree.query(corners[first], "dwithin", margin[first]))
        near = near[(near > first) & (abs(areas[near] - areas[first]) <= _SAME * areas[first])]
        for other in near[np.abs(bounds[near] - bounds[first]).max(axis=1) <= margin[first]]:
            difference = shape.symmetric_difference(shapes[other]).area
            if other in kept and difference <= _SAME * areas[first]:
                duplicates.append(Unused(kept.pop(other), "drawn twice"))
                kept[first] = _merged(kept[first], regions[other])
    return list(kept.values()), duplicates


def _merged(first: Region, second: Region) -> Region:
    if second.source.role == "target":
        first, second = second, first
    a, b = first.source, second.source
    aliases = a.aliases | b.aliases | {b.name}
    source = replace(a, aliases=aliases, stroke=a.stroke or b.stroke, fill=a.fill or b.fill)
    return replace(first, source=source, properties=second.properties | first.properties)


def split_compounds(regions: Sequence[Region]) -> list[Region]:
    """Split paths that hold many fragments, as their holes or as their parts."""
    regions = _holes_of_strokes(regions)
    free = [region for region in regions if region.source.role is None]
    if not free or (len(free) > 1 and not any(region.source.painted for region in free)):
        return list(regions)
    largest = max(region.shape.area for region in free)
    counts = [_sizeable_parts(f.shape) for f in free if f.shape.area >= _SIZEABLE * largest]
    # Split only if most shapes have several parts. Otherwise they are fragments with islands.
    if sum(count for count in counts if count > 1) <= counts.count(1):
        return list(regions)
    return [
        part
        for region in regions
        for part in (_numbered(region, polygons_of(region.shape)) if region in free else [region])
    ]


def _holes_of_strokes(regions: Sequence[Region]) -> list[Region]:
    """Replace strokes that were converted to thin outlines by the empty spaces between them."""
    free = [region for region in regions if region.source.role is None]
    thin = [region for region in free if _may_be_stroke(region, alone=len(free) == 1)]
    result = list(regions)
    for indices in clusters([region.shape for region in thin], 0) if thin else []:
        group = [thin[index] for index in indices]
        web = union_of([region.shape for region in group])
        holes = holes_of(web)
        area = shapely.area(holes).sum()
        if len(holes) < 2 if len(free) == 1 else area < web.area:
            continue
        hollow, others = union_of(holes), [f.shape for f in free if f not in group]
        smaller = [shape for shape in others if shape.area <= area * (1 + _SAME)]
        if shapely.area(shapely.intersection(hollow, smaller)).sum() < area / 2:
            at = result.index(group[0])
            result[at : at + 1] = _numbered(group[0], holes)
            result = [region for region in result if region not in group]
    return result


def _may_be_stroke(region: Region, alone: bool) -> bool:
    shape, source = region.shape, region.source
    thin = 2 * shape.area / shape.length < _STROKE_WIDTH * longer_side(shape)
    return alone or (thin and (source.only_filled or (source.painted and len(holes_of(shape)) > 1)))


def _sizeable_parts(shape: Shape) -> int:
    areas = shapely.area(polygons_of(shape))
    return int((areas >= _SIZEABLE * areas.max()).sum())


def _numbered(whole: Region, parts: Sequence[Shape]) -> list[Region]:
    """The parts of shape 3 are 3.1, 3.2 and so on."""
    if len(parts) == 1:
        return [replace(whole, shape=tidied(parts[0]))]
    source = replace(whole.source, aliases=whole.source.aliases | {whole.source.name})
    return [
        replace(whole, shape=tidied(part), source=replace(source, name=f"{source.name}.{number}"))
        for number, part in enumerate(parts, 1)
    ]
