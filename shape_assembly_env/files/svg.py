"""Reading SVG. Coordinates come out in the unit of the page's width, with y up."""

import io
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

import numpy as np
import shapely
import svgelements
from shapely import LineString, MultiPolygon, Polygon

from ..arrays import Floats
from ..geometry import Shape, check_vertex_count
from ..limits import MAX_SVG_BYTES, MAX_SVG_ELEMENTS, check_shape_count
from ..storage import located, read_bytes
from .drawing import PIXELS_PER_UNIT, Drawing, checked_figure

# Curves become straight edges that stray from them by at most this share of the drawing's size.
FLATNESS = 5e-5
_ALONG = np.linspace(0, 1, 129)
_LABEL = "{http://www.inkscape.org/namespaces/inkscape}label"
_NAMES = (_LABEL, "{http://www.serif.com/}id", "data-name", "aria-label")
_MARKS = ("id", "role", "data-role", "class", *_NAMES)
_NO_OUTLINES = ("text", "flowRoot", "image", "mask", "marker", "foreignObject", "metadata")
_IN_TARGET = "data-in-target"


class _Stroke(NamedTuple):
    """One subpath."""

    segments: list[Floats]
    closed: bool


def read_drawing(path: Path) -> Drawing:
    with located(path):
        data = read_bytes(path, MAX_SVG_BYTES)
        if not data.strip():
            raise ValueError("The file is empty. It should hold an SVG drawing.")
        try:
            # ElementTree fetches no external entity or DTD, and expat caps entity expansion.
            root = ElementTree.fromstring(data)
            _prepare(root)
            source = io.BytesIO(ElementTree.tostring(root))
            document = svgelements.SVG.parse(source, reify=False, on_error="raise")
            unit = svgelements.Length(root.get("width", "1")).units
            unit = unit if unit in PIXELS_PER_UNIT else "px"
            scale = svgelements.Length(f"1{unit}").value(ppi=svgelements.DEFAULT_PPI)
            drawn = [(e, list(_strokes(e, scale))) for e in document.elements() if _is_drawn(e)]
        except (ElementTree.ParseError, AttributeError, IndexError) as error:
            raise ValueError(f"This is not valid SVG ({error}). Export it again.") from None
        except ValueError as error:
            raise ValueError(str(error) or "A path's data is malformed. Export it again.") from None
        return _drawing(path, drawn, unit)


def _prepare(root: Element) -> None:
    """Drop what has no outline, and put marks where svgelements will pass them to children."""
    if _tag(root) != "svg":
        raise ValueError(f"This is not SVG: it starts with <{_tag(root)}>.")
    by_id = {element.get("id"): element for element in root.iter()}

    @cache
    def expanded_size(element: Element) -> int:
        links = [value for key, value in element.items() if key.endswith("href")]
        used = [by_id[link[1:]] for link in links if _tag(element) == "use" and link[1:] in by_id]
        return 1 + sum(map(expanded_size, [*element, *used]))

    try:
        size = expanded_size(root)
    except RecursionError:
        raise ValueError("Its groups or clones nest without end. Unlink the clones.") from None
    if size > MAX_SVG_ELEMENTS:
        raise ValueError(f"It has {size:,} elements; the limit is {MAX_SVG_ELEMENTS:,}. Split it.")
    for element in list(root.iter()):
        element[:] = [child for child in element if _tag(child) not in _NO_OUTLINES]
        for symbol in [child for child in element if _tag(child) == "symbol"]:
            element.remove(symbol)  # It is drawn only where it is used.
            ElementTree.SubElement(element, "defs").append(symbol)
        marks = [element.get(key, "").strip().lower() for key in _MARKS]
        if "target" in marks and element is not root:
            element.set(_IN_TARGET, "yes")


def _tag(element: Element) -> str:
    return element.tag.rpartition("}")[2]


def _is_drawn(element: Any) -> bool:
    if not isinstance(element, svgelements.Shape):
        return False
    values = element.values
    hidden = values.get("visibility") in ("hidden", "collapse")
    clear = svgelements.Length(values.get("opacity", "1")).amount == 0
    painted = element.fill.value is not None or element.stroke.value is not None
    return not hidden and not clear and (painted or _IN_TARGET in values)


def _strokes(element: Any, scale: float) -> Iterator[_Stroke]:
    """Sampled before the transform is applied, since svgelements skews arcs wrongly."""
    t = element.transform
    linear, offset = np.array([[t.a, -t.b], [t.c, -t.d]]) / scale, np.array([t.e, -t.f]) / scale
    only_filled = element.stroke.value is None and not isinstance(element, svgelements.SimpleLine)
    segments: list[Floats] = []
    for segment in [*element.segments(transformed=False), svgelements.Move()]:
        if isinstance(segment, svgelements.Move | svgelements.Close):
            if segments:
                gap = np.abs(segments[0][0] - segments[-1][-1]).max()
                returns = gap <= 1e-3 * np.ptp(np.concatenate(segments), axis=0).max()
                shut = isinstance(segment, svgelements.Close) or returns
                yield _Stroke(segments, shut or (only_filled and sum(map(len, segments)) > 2))
            segments = []
        else:
            along = _ALONG[[0, -1]] if isinstance(segment, svgelements.Line) else _ALONG
            segments.append(np.asarray(segment.npoint(along), float) @ linear + offset)


def _drawing(path: Path, drawn: list[tuple[Any, list[_Stroke]]], unit: str) -> Drawing:
    segments = [points for _, strokes in drawn for stroke in strokes for points in stroke.segments]
    if not segments:
        raise ValueError("It has no visible shapes. Show their layer, or convert text to paths.")
    check_vertex_count(len(segments), "The drawing")
    size = np.ptp(np.concatenate(segments), axis=0).max()
    if not np.isfinite(size):
        raise ValueError("A coordinate is NaN or infinite. Correct it.")
    figures, lines = [], []
    for number, (element, strokes) in enumerate(drawn, 1):
        rings = []
        for stroke in strokes:
            points = _flattened(stroke.segments, FLATNESS * size)
            if stroke.closed and len(np.unique(points, axis=0)) > 2:
                rings.append(Polygon(points))
            elif np.ptp(points, axis=0).any():
                lines.append(LineString(points))
        role = "target" if _IN_TARGET in element.values else None
        for shape in _shapes(rings):
            figures.append(checked_figure(shape, number, _properties(element), role))
        check_shape_count(len(figures))
    return Drawing(str(path), path.stem, figures, lines, unit=unit)


def _flattened(segments: list[Floats], tolerance: float) -> Floats:
    """Each segment by itself, so that two pieces that share a curve get the same points on it."""
    simple = shapely.simplify(
        [LineString(points) for points in segments], tolerance, preserve_topology=False
    )
    return np.concatenate([segments[0][:1], *(shapely.get_coordinates(s)[1:] for s in simple)])


def _shapes(rings: list[Polygon]) -> list[Shape]:
    """One path's rings as one shape with holes and parts; or each alone, if they abut or cross."""
    if len(rings) < 2 or not all(ring.is_valid for ring in rings):
        return list(rings)
    check_shape_count(len(rings))
    inside = shapely.contains_properly(np.array(rings)[:, None], rings)
    depths = inside.sum(0)
    polygons = [
        Polygon(
            rings[i].exterior,
            [rings[j].exterior for j in np.flatnonzero(inside[i] & (depths == depths[i] + 1))],
        )
        for i in np.flatnonzero(depths % 2 == 0)
    ]
    whole = polygons[0] if len(polygons) == 1 else MultiPolygon(polygons)
    return [whole] if whole.is_valid else list(rings)


def _properties(element: Any) -> dict[str, Any]:
    own = element.values["attributes"]
    found = {"id": own.get("id"), "name": next((own[key] for key in _NAMES if key in own), None)}
    return {key: value for key, value in found.items() if value is not None}
