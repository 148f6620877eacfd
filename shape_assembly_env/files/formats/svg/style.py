"""Each SVG element's style. cssselect2 and tinycss2 match the selectors and parse the values."""

import re
from collections.abc import Iterator, Mapping
from typing import Any
from xml.etree.ElementTree import Element

import cssselect2  # type: ignore[import-untyped]
import tinycss2  # type: ignore[import-untyped]
from tinycss2.color4 import parse_color  # type: ignore[import-untyped]

from ...colours import hex_colour

Style = Mapping[str, str]
INITIAL: Style = {
    "fill": "black",
    "stroke": "none",
    "color": "black",
    "fill-rule": "nonzero",
    "fill-opacity": "1",
    "stroke-opacity": "1",
    "stroke-width": "1",
    "visibility": "visible",
}
EFFECTS = ("clip-path", "mask", "filter", "marker", "marker-start", "marker-mid", "marker-end")
_GEOMETRY = ("x", "y", "width", "height", "cx", "cy", "r", "rx", "ry")
_TRANSFORM = ("transform", "transform-origin", "transform-box")
_READ = {*INITIAL, *EFFECTS, *_GEOMETRY, *_TRANSFORM, "display", "opacity", "font-size"}
# These move or reshape an element, so ignoring one needs a note.
_UNSUPPORTED = ("d", "translate", "rotate", "scale", "offset-path")
_PAINT_SERVERS = ("linearGradient", "radialGradient", "pattern")
# A link to a gradient or a pattern, and the paint to use if there is none such.
_LINKED_PAINT = re.compile(r"""url\(\s*["']?(.*?)["']?\s*\)\s*(.*)""", re.IGNORECASE)
_SCREEN = ("", "all", "screen", "only screen")


def declared_styles(root: Element, ignored: set[str]) -> dict[Element, Style]:
    """Each element's attributes, overridden by CSS. What is not supported is added to `ignored`."""
    matcher = cssselect2.Matcher()
    for sheet in root.iterfind(".//style"):
        if sheet.get("media", "").strip().lower() in _SCREEN:
            for rule in _rules(tinycss2.parse_stylesheet(sheet.text or "", True, True), ignored):
                try:
                    selectors = cssselect2.compile_selector_list(rule.prelude)
                except cssselect2.SelectorError:
                    ignored.add(f"the selector {tinycss2.serialize(rule.prelude).strip()[:40]!r}")
                    continue
                for selector in selectors:
                    matcher.add_selector(selector, _declarations(rule.content))
    servers = {f"#{e.get('id')}" for e in root.iter() if e.tag in _PAINT_SERVERS}
    styles: dict[Element, Style] = {}
    for wrapper in cssselect2.ElementWrapper.from_xml_root(root).iter_subtree():
        element = wrapper.etree_element
        matched = [d for _, _, pseudo, found in matcher.match(wrapper) if not pseudo for d in found]
        cascade = [*matched, *_declarations(element.get("style", ""))]
        style = {name: value.strip() for name, value in element.items()}
        for declaration in sorted(cascade, key=lambda declaration: declaration.important):
            name = declaration.lower_name
            value = tinycss2.serialize(t for t in declaration.value if t.type != "comment").strip()
            if name in _UNSUPPORTED and value != "none":
                ignored.add(f"the CSS property {name}")
            elif name in _READ and ("var(" in value or "calc(" in value):
                ignored.add("var() and calc() in CSS")
                if name in ("fill", "stroke"):  # Some paint is meant, whatever its colour.
                    style[name] = value
            elif name in _READ:
                style[name] = value
        for kind in ("fill", "stroke"):
            if (link := _LINKED_PAINT.match(style.get(kind, ""))) and link[1] not in servers:
                ignored.add("paint that is not in the file")
                style[kind] = link[2] or "none"
        styles[element] = style
    return styles


def _rules(rules: list[Any], ignored: set[str]) -> Iterator[Any]:
    for rule in rules:
        if rule.type == "qualified-rule":
            yield rule
        elif rule.type == "at-rule" and rule.lower_at_keyword not in ("font-face", "charset"):
            condition = tinycss2.serialize(rule.prelude).strip().lower()
            if rule.lower_at_keyword == "media" and condition in _SCREEN:
                yield from _rules(tinycss2.parse_rule_list(rule.content or [], True, True), ignored)
            elif condition != "print":
                ignored.add(f"@{rule.lower_at_keyword} in CSS")


def _declarations(block: Any) -> list[Any]:
    parsed = tinycss2.parse_blocks_contents(block, True, True) if block else []
    return [each for each in parsed if each.type == "declaration"]


def inheriting(declared: Style, parent: Style) -> Style:
    """The declared style, with its parent's values for the properties that pass to children."""
    own = {name: value for name, value in declared.items() if value not in ("", "inherit", "unset")}
    style = {name: parent[name] for name in INITIAL} | own
    return style | {name: INITIAL[name] for name in INITIAL if style[name] == "initial"}


def is_zero(value: str) -> bool:
    """Whether an opacity or a width leaves nothing to see."""
    return bool(getattr(tinycss2.parse_one_component_value(value), "value", None) == 0)


def paint_of(style: Style, kind: str) -> str | None:
    """The "fill" or the "stroke", as #rrggbb if it is a plain colour, or None if none shows."""
    value = style["color"] if style[kind].lower() == "currentcolor" else style[kind]
    no_width = kind == "stroke" and is_zero(style["stroke-width"])
    if value.lower() == "none" or no_width or is_zero(style[f"{kind}-opacity"]):
        return None
    colour = parse_color(value)
    if colour is not None and not isinstance(colour, str) and colour.alpha == 0:
        return None
    return hex_colour(value) or value
