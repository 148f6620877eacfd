"""The SVG reader against resvg, a renderer that shares no code with it."""

import io
from pathlib import Path

import numpy as np
import pytest
import resvg_py
import shapely
from PIL import Image

from shape_assembly_env import load_puzzles
from shape_assembly_env.files.formats import drawings_in
from shape_assembly_env.internal.units import CSS_UNITS

PAGE = 'width="200" height="160"'
FLAG = '<path d="M10 10h50l-20 15 20 15H20v30H10z"/>'
OTHER = '<rect class="a b" id="r" x="90" y="80" width="70" height="40"/>'
SAME_WAY = "M10 10h90v90H10z M30 30h40v40H30z"
CROSSING = "M10 10h60v60H10z M40 40h60v60H40z"
BODIES = {
    "nonzero": f'<path d="{SAME_WAY}"/>',
    "nonzero hole": '<path d="M10 10h90v90H10z M30 30v40h40V30z M40 40h20v20H40z"/>',
    "evenodd": f'<g style="fill-rule:evenodd"><path d="{SAME_WAY}"/></g>',
    "crossing rings": f'<path d="{CROSSING}"/>',
    "crossing rings, evenodd": f'<path fill-rule="evenodd" d="{CROSSING}"/>',
    "descendant": f"<style>#g rect{{fill:none}}</style>{FLAG}<g id='g'><g>{OTHER}</g></g>",
    "child": f"<style>svg > rect{{fill:none}}</style>{FLAG}<g>{OTHER}</g>",
    "two classes": f"<style>.a.b{{display:none}} .a.c{{display:inline}}</style>{FLAG}{OTHER}",
    "specificity": f"<style>#r{{fill:red}} rect.a{{fill:none}}</style>{FLAG}{OTHER}",
    "important": "<style>rect{fill:none !important}</style>"
    + FLAG
    + OTHER.replace("/>", ' style="fill:red"/>'),
    "style over attribute": "<style>rect{fill:red}</style>" + OTHER.replace("/>", ' fill="none"/>'),
    "late style": f"{FLAG}{OTHER}<style><![CDATA[/* x */ .b{{visibility:hidden}}]]></style>",
    "group opacity": f'{FLAG}<g opacity="0"><g opacity="1">{OTHER}</g></g>',
    "fill opacity": f'{FLAG}<g fill-opacity="0">{OTHER}</g>',
    "transparent": f'{FLAG}<g fill="transparent">{OTHER}</g><circle r="50" fill="rgba(0,0,0,0)"/>',
    "current colour": f'{FLAG}<g color="transparent" fill="currentColor">{OTHER}</g>',
    "visible again": '<g visibility="hidden">'
    + FLAG
    + OTHER.replace("/>", ' visibility="visible"/></g>'),
    "switch": (
        '<switch><g requiredExtensions="x"><circle r="90"/></g><g systemLanguage="fr">'
        f'<circle r="70"/></g>{FLAG}{OTHER}</switch>'
    ),
    "symbol": (
        f'<symbol id="s" viewBox="5 5 80 80">{FLAG}</symbol><use href="#s" x="20" y="9" '
        'width="160" height="120"/>'
    ),
    "symbol, stretched": (
        f'<symbol id="s" viewBox="0 0 80 80" preserveAspectRatio="none">{FLAG}</symbol>'
        '<use href="#s"/>'
    ),
    "clone inherits": (
        f'<defs><g id="d">{FLAG}</g></defs><use href="#d" fill="none"/><use href="#d" x="30" '
        'transform="rotate(20)"/>'
    ),
    "nested": (
        '<svg x="40" y="25%" width="150" height="100" viewBox="0 0 80 80" '
        f'preserveAspectRatio="xMaxYMin">{FLAG}</svg>'
    ),
    "nested, no box": f'<svg x="40" y="30">{FLAG}</svg>',
    "origin": f'<g transform="rotate(150)" transform-origin="60 60">{FLAG}</g>',
    "origin by words": (
        f'<g transform="scale(-1 1) rotate(10)" transform-origin="center">{FLAG}</g>'
    ),
    "em": '<g font-size="10"><rect x="1em" y="2em" width="5em" height="4em" font-size="2em"/></g>',
    "units": '<rect x="5mm" y="1pc" width="1in" height="2cm" rx="12pt"/>',
    "percentages": '<rect width="100%" height="50%"/><circle cx="50%" cy="80%" r="12%"/>',
    "no data": f'<path/><path d=""/><polygon/><rect width="0" height="9"/>{FLAG}',
    "arcs, skewed": (
        '<path transform="skewX(20) translate(5)" d="M20 70A40 25 30 1 1 90 90Q50 150 20 70"/>'
        '<ellipse cx="160" cy="40" rx="30" ry="15"/>'
    ),
    "S after Q": '<path d="M20 80Q50 10 80 80S130 10 180 80V150H20z"/>',
    "T after C": '<path d="M20 80C30 10 60 10 70 80T120 60t50 30s20 60-150 60z"/>',
    "T after Q, S after C": '<path d="M20 80q20-6e1 40 0t40 0c9-50 30-50 40 0s30 40 40 0v70H20z"/>',
    "points run together": '<polygon points="20.5.5 80 20 80+80 1e1,.7e2 9"/>',
    "foreign": f'<g xmlns:x="urn:x"><x:rect width="90" height="150"/><x:g>{OTHER}</x:g></g>{FLAG}',
    "missing paint": (
        f'<g fill="url(#missing) none">{OTHER}</g><circle r="50" fill="url(#missing)"/>'
        f'<g style="fill:url(#missing) red">{FLAG}</g>'
    ),
    "gradient": (
        '<linearGradient id="g"><stop stop-color="red"/></linearGradient>'
        f'<g fill="url(#g) none">{FLAG}</g>'
    ),
    "fault in a path": '<path d="M10 10h90v90H10z # M120 10h50v50z"/>',
    "not drawn": (
        f'<defs>{OTHER}</defs><clipPath><circle r="90"/></clipPath><pattern><circle r="80"/>'
        f"</pattern>{FLAG}"
    ),
}
PAGES = [
    'width="50mm" viewBox="0 0 200 160"',
    'width="50mm" height="auto" viewBox="0 0 200 160"',
    'height="2in" viewBox="-10 5 200 160"',
    'width="12em" height="12em" viewBox="0 0 200 160"',
    'width="100%" height="100%" viewBox="0 0 200 160"',
    'width="6cm" height="4cm"',
]


def svg(body, page=PAGE):
    return f'<svg xmlns="http://www.w3.org/2000/svg" {page}>{body}</svg>'


def read(text, encoding="utf-8"):
    Path("a.svg").write_bytes(text.encode(encoding))
    return drawings_in(Path("a.svg"))[0]


def assert_drawn_alike(ours, theirs):
    drawing = read(ours)
    png = resvg_py.svg_to_bytes(svg_string=theirs, dpi=96, font_size=16, skip_system_fonts=True)
    opacity = np.asarray(Image.open(io.BytesIO(bytes(png))).convert("RGBA"))[..., 3]
    y, x = (np.indices(opacity.shape) + 0.5) / CSS_UNITS[drawing.properties["unit"]]
    painted = shapely.union_all([region.shape for region in drawing.regions])
    on_an_edge = (opacity > 40) & (opacity < 215)
    assert opacity.any()
    assert ((shapely.contains_xy(painted, x, -y) == (opacity > 127)) | on_an_edge).all()


@pytest.mark.parametrize("kind", BODIES)
def test_what_is_read_is_what_a_renderer_paints(kind):
    assert_drawn_alike(svg(BODIES[kind]), svg(BODIES[kind]))


@pytest.mark.parametrize("page", PAGES)
def test_the_page_has_the_size_that_a_browser_gives_it(page):
    # resvg takes a missing side from the viewBox's size, and a browser from its proportions.
    whole = page.replace(' height="auto"', "").replace('"50mm"', '"50mm" height="40mm"')
    whole = whole.replace('height="2in"', 'width="2.5in" height="2in"')
    assert_drawn_alike(svg(OTHER, page), svg(OTHER, whole))


def test_css_may_turn_a_shape_about_its_own_centre():
    style = (
        "<style>rect{transform:rotate(.25turn) translateX(10%);transform-box:fill-box;"
        "transform-origin:center}</style>"
    )
    assert read(svg(style + OTHER)).regions[0].shape.bounds == pytest.approx((105, -142, 145, -72))


@pytest.mark.parametrize(
    ("label", "encoding"),
    [
        ("Shift_JIS", "shift_jis"),
        ("UTF-16", "utf-16"),
        ("no-such", "utf-8"),
        ("UTF-8", "utf-8-sig"),
    ],
)
def test_any_encoding_that_a_browser_reads_is_read(label, encoding):
    text = f'<?xml version="1.0" encoding="{label}"?>' + svg(OTHER.replace('"r"', '"形"'))
    assert read(text, encoding).regions[0].properties == {"id": "形"}


def test_what_is_not_supported_is_named():
    style = (
        "<style>@import 'x.css'; @media (min-width:9px){rect{fill:none}} path{rotate:9deg}</style>"
    )
    body = f'{style}<g clip-path="url(#c)">{FLAG}</g>{OTHER}<text>7</text><use href="b.svg#a"/>'
    body += '<path d="M0 90h9v9z ?" stroke="url(#gone)"/>'
    read(svg(f'{body}<svg x="200" width="30" height="30">{FLAG}</svg>'))
    note = load_puzzles("a.svg").notes[0]
    for name in (
        "@import",
        "@media",
        "rotate",
        "clip-path",
        "1 <text>",
        "<use>",
        "a fault in a path",
        "paint that is not",
        "edge of a <svg>",
    ):
        assert name in note


def test_paths_with_too_many_numbers_are_refused_before_they_are_parsed():
    clones = '<use href="#p"/>' * 600
    with pytest.raises(ValueError, match="numbers in its paths; the limit"):
        read(svg(f'<path id="p" d="M0 0{" 1 1" * 1000}"/>{clones}'))
