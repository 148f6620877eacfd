"""Reading SVG as a browser draws it. Coordinates come out in the page's unit, with y up."""

import math
import re
from collections import Counter
from dataclasses import dataclass, replace
from functools import cache
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

import numpy as np
import svgelements
import webencodings  # type: ignore[import-untyped]

from ....internal.arrays import Floats
from ....internal.limits import MAX_SVG_ELEMENTS, MAX_SVG_NUMBERS, check_drawn_count, check_limit
from ....internal.units import CSS_UNITS
from ....internal.wording import counted
from ...contents import Drawing, Source
from ..strokes import DrawnPath, points_of, regions_and_lines
from . import geometry
from .geometry import Measures
from .style import EFFECTS, INITIAL, Style, declared_styles, inheriting, is_zero, paint_of

_LABEL = "{http://www.inkscape.org/namespaces/inkscape}label"
_XLINK = "{http://www.w3.org/1999/xlink}href"
_NAMES = (_LABEL, "{http://www.serif.com/}id", "data-name", "aria-label")
_MARKS = ("id", "role", "data-role", "class", *_NAMES)
_GROUPS = ("svg", "g", "a", "switch", "use")
_NO_OUTLINES = ("text", "flowRoot", "image", "foreignObject")
_ANIMATIONS = ("animate", "animateTransform", "animateMotion", "set", "script")
# Overflow of less than this share of a viewport is taken for rounding.
_SPILL = 0.01
_DECLARED_ENCODING = re.compile(
    rb"\s*<\?xml[^>]*encoding\s*=\s*[\"'](?!(?i:utf-?16))([ -~]*?)[\"']"
)


@dataclass(frozen=True)
class _Context:
    """What an element inherits from its ancestors."""

    style: Style
    measures: Measures
    aliases: frozenset[str] = frozenset()
    in_target: bool = False


def drawing_of(data: bytes) -> Drawing:
    label = _DECLARED_ENCODING.match(data)
    encoding = webencodings.lookup(label[1].decode()) if label else None
    try:
        # ElementTree fetches no external entity or DTD, and expat caps entity expansion.
        root = ElementTree.fromstring(webencodings.decode(data, encoding or "utf-8")[0].strip())
        document = _Document(root)
        unit, paths = document.on_page()
    except (ElementTree.ParseError, AttributeError, IndexError, TypeError) as error:
        raise ValueError(f"This is not valid SVG ({error}). Export it again.") from None
    except RecursionError:
        raise ValueError("Its groups or clones nest without end. Unlink the clones.") from None
    except ValueError as error:
        raise ValueError(str(error) or "A path's data is malformed. Export it again.") from None
    skipped = ", ".join(counted(n, f"<{tag}> element") for tag, n in document.skipped.items())
    ignored = ", ".join(sorted(document.ignored))
    notes = [f"Skipped, having no outline: {skipped}."] if skipped else []
    notes += [f"Not supported, and so ignored: {ignored}."] if ignored else []
    return Drawing(*regions_and_lines(paths), properties={"unit": unit}, notes=notes)


class _Document:
    """Walks the tree as a renderer would, and keeps count of what it cannot draw."""

    def __init__(self, root: Element) -> None:
        namespace, brace, name = root.tag.rpartition("}")
        if name != "svg":
            raise ValueError(f"This is not SVG: it starts with <{name}>.")
        for element in root.iter():  # Other programs' elements keep theirs, and so draw nothing.
            element.tag = element.tag.removeprefix(namespace + brace)
        self._root, self._count, self._closed = root, 0, 0
        self._by_id = {element.get("id"): element for element in reversed(list(root.iter()))}
        self._check_size()
        self.skipped: Counter[str] = Counter()
        self.ignored = {f"<{e.tag}>" for e in root.iter() if e.tag in _ANIMATIONS}
        self._styles = declared_styles(root, self.ignored)

    def on_page(self) -> tuple[str, list[DrawnPath]]:
        """The page's unit, and every visible path in it."""
        style = inheriting(self._styles[self._root], INITIAL)
        unit, size = _page(self._root, Measures(math.nan, math.nan).with_font(style))
        fit, measures = geometry.viewport(style, size)
        context = _Context(style, measures)
        paths = [] if _is_hidden(style) else self._all_of(list(self._root), context)
        to_page = fit @ np.diag([1 / CSS_UNITS[unit], -1 / CSS_UNITS[unit], 1])
        paths = _moved(self._transformed(paths, context), to_page)
        return unit, [path for path in paths if np.linalg.det(path.source.from_file)]

    def _check_size(self) -> None:
        """Check the size limits with all clones expanded, without expanding them."""

        @cache
        def size(element: Element) -> Floats:
            numbers = geometry.NUMBER.subn("", element.get("d") or element.get("points") or "")[1]
            return sum(map(size, [*element, *self._linked(element)]), np.array([1.0, numbers]))

        elements, numbers = size(self._root)
        check_limit(elements, MAX_SVG_ELEMENTS, "It has {} elements", "Split it.")
        check_limit(numbers, MAX_SVG_NUMBERS, "It has {} numbers in its paths", "Split it.")

    def _linked(self, element: Element) -> list[Element]:
        link = element.get("href", element.get(_XLINK, "")).strip()
        known = element.tag == "use" and link[:1] == "#" and link[1:] in self._by_id
        return [self._by_id[link[1:]]] if known else []

    def _all_of(self, elements: list[Element], context: _Context) -> list[DrawnPath]:
        return [path for element in elements for path in self._drawn(element, context)]

    def _drawn(
        self, element: Element, outer: _Context, use: Style | None = None
    ) -> list[DrawnPath]:
        """An element's paths, in its parent's coordinates. `use` is the style of its <use>."""
        tag, style = element.tag, inheriting(self._styles[element], outer.style)
        if _is_hidden(style) or not _applies(element):
            return []
        if tag in _NO_OUTLINES:
            self.skipped[tag] += 1
        marks = [element.get(key, "").strip() for key in _MARKS]
        aliases = outer.aliases | {*marks, *element.get("class", "").split()} - {""}
        in_target = outer.in_target or "target" in map(str.lower, marks)
        context = _Context(style, outer.measures.with_font(style), aliases, in_target)
        if tag in geometry.SHAPES:
            paths = self._shape(element, context)
        elif tag == "svg" or (tag == "symbol" and use is not None):
            paths = self._in_viewport(element, context, use or {})
        elif tag == "use":
            paths = self._cloned(element, context)
        elif tag == "switch":
            drawable = (*geometry.SHAPES, *_GROUPS, *_NO_OUTLINES)
            offered = [child for child in element if child.tag in drawable and _applies(child)]
            paths = self._all_of(offered[:1], context)
        else:
            paths = self._all_of(list(element), context) if tag in _GROUPS else []
        if paths:
            self.ignored |= {name for name in EFFECTS if style.get(name, "none") != "none"}
        return self._transformed(paths, context)

    def _cloned(self, element: Element, context: _Context) -> list[DrawnPath]:
        if not (linked := self._linked(element)):
            self.ignored.add("<use> of what is not in the file")
            return []
        x, y = (context.measures.of(context.style, name) for name in "xy")
        return _moved(self._drawn(linked[0], context, context.style), geometry.translation(x, y))

    def _in_viewport(self, element: Element, context: _Context, use: Style) -> list[DrawnPath]:
        style, outer = context.style, context.measures
        width, height = (
            outer.of(use if geometry.is_given(use, side) else style, side, "100%")
            for side in ("width", "height")
        )
        fit, measures = geometry.viewport(style, outer._replace(width=width, height=height))
        paths = _moved(self._all_of(list(element), replace(context, measures=measures)), fit)
        if paths and style.get("overflow") not in ("visible", "auto"):
            shares = points_of(paths) / (width, height)
            if (abs(shares - 0.5) > 0.5 + _SPILL).any():
                self.ignored.add(f"clipping at the edge of a <{element.tag}>")
        return _moved(paths, geometry.translation(outer.of(style, "x"), outer.of(style, "y")))

    def _shape(self, element: Element, context: _Context) -> list[DrawnPath]:
        style, stroke = context.style, paint_of(context.style, "stroke")
        fill = None if element.tag == "line" else paint_of(style, "fill")
        hidden = style["visibility"].lower() in ("hidden", "collapse")
        if hidden or not (stroke or fill or context.in_target):
            return []
        strokes = list(geometry.strokes_of(element.tag, style, context.measures, self.ignored))
        self._count += 1
        self._closed += sum(stroke.closed for stroke in strokes)
        check_drawn_count(self._closed)
        label = next((element.get(key) for key in _NAMES if key in element.attrib), None)
        given = {"id": element.get("id"), "name": label}
        properties = {key: value for key, value in given.items() if value is not None}
        aliases = context.aliases | {paint for paint in (stroke, fill) if paint}
        name, role = given["id"] or label or str(self._count), "target" * context.in_target or None
        nonzero = fill is not None and style["fill-rule"].lower() != "evenodd"
        path = DrawnPath(strokes, Source(name, aliases, role, stroke, fill), properties, nonzero)
        return [path] if strokes else []

    def _transformed(self, paths: list[DrawnPath], context: _Context) -> list[DrawnPath]:
        style, measures = context.style, context.measures
        if not paths or style.get("transform", "none") == "none":
            return paths
        if re.search("3d|perspective|rotate[xyz]", style["transform"].lower()):
            self.ignored.add("transforms in 3D")
        box = np.array([0, 0, measures.width, measures.height])
        if style.get("transform-box", "view-box") != "view-box":
            points = points_of(paths)
            box = np.concatenate([points.min(axis=0), np.ptp(points, axis=0)])
        return _moved(paths, geometry.transform_of(style, measures, box))


def _page(root: Element, measures: Measures) -> tuple[str, Measures]:
    """The page's unit and size. A side that is not given follows from the viewBox."""
    sides = ("width", "height")
    width, height = (measures.of(root.attrib, side, "100%") for side in sides)
    units = [svgelements.Length(root.get(side, "").lower()).units for side in sides]
    unit = units[math.isnan(width)]
    if box := geometry.view_box(root.attrib):
        if math.isnan(width):
            width = box[2] if math.isnan(height) else height * box[2] / box[3]
        height = width * box[3] / box[2] if math.isnan(height) else height
    return unit if unit in CSS_UNITS else "px", measures._replace(width=width, height=height)


def _is_hidden(style: Style) -> bool:
    return style.get("display", "").lower() == "none" or is_zero(style.get("opacity", "1"))


def _applies(element: Element) -> bool:
    """Whether a browser in English, with no extensions, meets the element's conditions."""
    languages = [each.strip()[:2] for each in element.get("systemLanguage", "en").split(",")]
    return "en" in languages and "requiredExtensions" not in element.attrib


def _moved(paths: list[DrawnPath], matrix: Floats) -> list[DrawnPath]:
    if paths and not np.isfinite(matrix).all():
        raise ValueError("A position depends on the window's size. Give the drawing a viewBox.")
    return [path.moved(matrix) for path in paths]
