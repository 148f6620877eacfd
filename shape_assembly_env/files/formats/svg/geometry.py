"""SVG's lengths, viewports, transforms and basic shapes. Matrices are (3, 3), for (x, y, 1)."""

import math
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import svgelements

from ....internal.arrays import Floats
from ....internal.units import CSS_UNITS
from ..strokes import Stroke
from .style import Style

SHAPES = ("path", "rect", "circle", "ellipse", "line", "polyline", "polygon")
NUMBER = re.compile(r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?")
# A browser's default, in pixels.
FONT_SIZE = 16.0
_ALONG = np.linspace(0, 1, 129)
# S mirrors only a cubic's control point, and T a quadratic's, but svgelements mirrors either.
_OTHER_CURVE = re.compile(r"[qt][^a-df-z]*(?=s)|[cs][^a-df-z]*(?=t)", re.IGNORECASE)
_ORIGINS = {"left": "0%", "top": "0%", "center": "50%", "right": "100%", "bottom": "100%"}


class Measures(NamedTuple):
    """What percentages and em refer to. The sides are NaN where only a window could give them."""

    width: float
    height: float
    font_size: float = FONT_SIZE

    def length(self, text: str, whole: float) -> float:
        """Convert a CSS length to user units. 100% is `whole`."""
        length = svgelements.Length(text.lower())
        relative = {"%": whole / 100, "em": self.font_size, "ex": self.font_size / 2}
        units = {"": 1, "q": CSS_UNITS["mm"] / 4, "rem": FONT_SIZE} | CSS_UNITS | relative
        return float(length.amount * units.get(length.units, math.nan))

    def of(self, style: Style, name: str, default: str = "0") -> float:
        """An attribute's length. Its name says which side a percentage refers to."""
        whole = self.width if "x" in name or name == "width" else self.height
        if name == "r":
            whole = math.hypot(self.width, self.height) / math.sqrt(2)
        return self.length(style[name] if is_given(style, name) else default, whole)

    def with_font(self, style: Style) -> "Measures":
        if not NUMBER.match(style.get("font-size", "")):
            return self
        return self._replace(font_size=self.length(style["font-size"], self.font_size))


def is_given(style: Style, name: str) -> bool:
    return style.get(name, "").lower() not in ("", "auto")


def translation(x: float, y: float) -> Floats:
    return np.array([[1, 0, 0], [0, 1, 0], [x, y, 1]], float)


def view_box(style: Style) -> list[float] | None:
    box = [float(number) for number in NUMBER.findall(style.get("viewBox", ""))]
    return box if len(box) == 4 and min(box[2:]) > 0 else None


def viewport(style: Style, size: Measures) -> tuple[Floats, Measures]:
    """The matrix that fits an element's viewBox into `size`, and the measures within it."""
    if (box := view_box(style)) is None:
        return np.eye(3), size
    aspect = style.get("preserveAspectRatio", "xMidYMid")
    room = np.array(size[:2])
    scale = room / box[2:]
    if "none" not in aspect:
        scale[:] = scale.max() if "slice" in aspect else scale.min()
    shares = [0 if f"{a}Min" in aspect else 1 if f"{a}Max" in aspect else 0.5 for a in "xY"]
    x, y = (room - scale * box[2:]) * shares - scale * box[:2]
    return np.diag([*scale, 1]) @ translation(x, y), size._replace(width=box[2], height=box[3])


def transform_of(style: Style, measures: Measures, box: Floats) -> Floats:
    """`box` is the left, top, width and height that the origin and percentages refer to."""

    def in_user_units(match: re.Match[str]) -> str:
        sides = box[3:] if match[1].endswith("y") else box[2:]
        lengths = zip(re.findall(rf"{NUMBER.pattern}[a-z%]*", match[2]), sides, strict=False)
        return f"{match[1]}({','.join(repr(measures.length(*each)) for each in lengths)})"

    text = re.sub(r"(translate[xy]?)\s*\(([^)]*)\)", in_user_units, style["transform"].lower())
    m = svgelements.Matrix(text)
    words = style.get("transform-origin", "0 0").lower().replace(",", " ").split()
    across, down = [*words, "center"][:2]
    if across in ("top", "bottom") or down in ("left", "right"):
        across, down = down, across
    x = box[0] + measures.length(_ORIGINS.get(across, across), box[2])
    y = box[1] + measures.length(_ORIGINS.get(down, down), box[3])
    matrix: Floats = np.array([[m.a, m.b, 0], [m.c, m.d, 0], [m.e, m.f, 1]], float)
    return translation(-x, -y) @ matrix @ translation(x, y)


def strokes_of(tag: str, style: Style, measures: Measures, ignored: set[str]) -> Iterator[Stroke]:
    """In the element's own coordinates, since svgelements skews arcs wrongly."""
    segments: list[Floats] = []
    for segment in [*_segments(tag, style, measures, ignored), svgelements.Move()]:
        if isinstance(segment, svgelements.Move | svgelements.Close):
            if segments:
                yield Stroke(segments, isinstance(segment, svgelements.Close))
            segments = []
        elif isinstance(segment, svgelements.Line):
            segments.append(np.array([[*segment.start], [*segment.end]], float))
        else:
            segments.append(np.asarray(segment.npoint(_ALONG), float))


def _segments(tag: str, style: Style, measures: Measures, ignored: set[str]) -> Any:
    def lengths(*names: str) -> list[float]:
        found = [measures.of(style, name) for name in names]
        if not np.isfinite(found).all():
            ignored.add("shapes whose size depends on the window")
            return [0] * len(names)
        return found

    # One radius stands for both.
    radii = [name for name in ("rx", "ry") if is_given(style, name)] or ["rx"]
    if tag == "path":
        shape, parser = svgelements.Path(), svgelements.SVGLexicalParser()
        parser.parse(shape, _OTHER_CURVE.sub(r"\g<0>l0 0", style.get("d", "").removesuffix("none")))
        if parser.pos < parser.limit:  # A browser stops there too.
            ignored.add("what follows a fault in a path's data")
    elif tag == "line":
        x1, y1, x2, y2 = lengths("x1", "y1", "x2", "y2")
        return [svgelements.Line((x1, y1), (x2, y2))]
    elif tag == "rect":
        x, y, width, height, rx, ry = lengths("x", "y", "width", "height", radii[0], radii[-1])
        shape = svgelements.Rect(x, y, width, height, rx, ry) if min(width, height) > 0 else None
    elif tag in ("circle", "ellipse"):
        radii = ["r"] if tag == "circle" else radii
        x, y, rx, ry = lengths("cx", "cy", radii[0], radii[-1])
        shape = svgelements.Ellipse(x, y, rx, ry) if min(rx, ry) > 0 else None
    else:
        kind = svgelements.Polygon if tag == "polygon" else svgelements.Polyline
        shape = kind(points=" ".join(NUMBER.findall(style.get("points", ""))))
    return [] if shape is None else shape.segments(transformed=False)
