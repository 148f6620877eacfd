"""Writing an assembly as SVG, in the unit that its drawing had."""

import json
import re
from dataclasses import asdict
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

import numpy as np
import shapely
from PIL import Image

from ..answer import Answer, joins_of
from ..face import Face
from ..geometry import Shape, polygons_of
from ..internal.units import CSS_UNITS, PIXELS_PER_UNIT
from ..puzzle import Pose, Properties, current_shapes, moved_face
from .painting import as_data_url
from .palette import INK, fragment_colour

_NOT_XML = re.compile("[^\t\n\r\x20-\ud7ff\ue000-\ufffd\U00010000-\U0010ffff]")
_NAMESPACES = {
    "xmlns": "http://www.w3.org/2000/svg",
    "xmlns:xlink": "http://www.w3.org/1999/xlink",
    "xmlns:inkscape": "http://www.inkscape.org/namespaces/inkscape",
}
_UNITLESS_WIDTH = 800
_JPEG_QUALITY = 92


def answer_svg(answer: Answer) -> str:
    """One user unit is one of the puzzle's. The poses, groups and seams are JSON in <metadata>."""
    puzzle, shapes = answer.puzzle, current_shapes(answer)
    left, bottom, right, top = shapely.total_bounds([puzzle.target, *shapes]).tolist()
    margin = 0.02 * max(right - left, top - bottom)
    width, height = right - left + 2 * margin, top - bottom + 2 * margin
    unit, zoom = _page_unit(str(puzzle.properties[0].get("unit")), width)
    page = {
        "width": f"{width * zoom}{unit}",
        "height": f"{height * zoom}{unit}",
        "viewBox": f"{left - margin} {-top - margin} {width} {height}",
        "stroke": INK,
        "stroke-width": str(margin / 10),
        "stroke-linejoin": "round",
        "fill-rule": "evenodd",
    }
    root = Element("svg", _NAMESPACES | page)
    SubElement(root, "title").text = _text(puzzle.name)
    poses = {"poses": [pose and asdict(pose) for pose in answer.poses]}
    SubElement(root, "metadata").text = json.dumps(poses | joins_of(answer))
    taken: set[str] = set()
    if puzzle.faces:  # In a layer of their own, so that a cutter can take the outlines alone.
        layer = _layer(root, "faces")
        for index, (face, pose) in enumerate(zip(puzzle.faces, answer.poses, strict=True)):
            taken.add(name := f"face-outline-{index}")
            _add_face(layer, shapes[index], moved_face(face, pose or Pose(0, 0)), name)
    if puzzle.target is not None:
        _add_path(_layer(root, "target"), puzzle.target, "none", puzzle.properties[0], taken)
    layer = _layer(root, "fragments")
    for index, shape in enumerate(shapes):
        fill = "none" if puzzle.faces else fragment_colour(index)
        _add_path(layer, shape, fill, puzzle.properties[index + 1], taken)
    ElementTree.indent(root)
    return '<?xml version="1.0" encoding="UTF-8"?>\n' + ElementTree.tostring(root, "unicode") + "\n"


def _page_unit(unit: str, width: float) -> tuple[str, float]:
    """A unit that SVG knows, and how many of them make one of the puzzle's."""
    if unit not in PIXELS_PER_UNIT:
        return "px", _UNITLESS_WIDTH / width
    return (unit, 1) if unit in CSS_UNITS else ("mm", PIXELS_PER_UNIT[unit] / CSS_UNITS["mm"])


def _layer(root: Element, name: str) -> Element:
    return SubElement(root, "g", {"inkscape:groupmode": "layer", "inkscape:label": name})


def _add_path(
    layer: Element, shape: Shape, fill: str, properties: Properties, taken: set[str]
) -> None:
    path = SubElement(layer, "path", d=_path_data(shape), fill=fill)
    if "id" in properties and (name := _text(properties["id"])) not in taken:
        taken.add(name)
        path.set("id", name)
    if "name" in properties:
        path.set("inkscape:label", _text(properties["name"]))


def _add_face(layer: Element, shape: Shape, face: Face, name: str) -> None:
    outline = {"d": _path_data(shape), "clip-rule": "evenodd"}
    SubElement(SubElement(layer, "clipPath", id=name), "path", outline)
    to_page = np.linalg.inv(np.vstack([face.transform, [0, 0, 1]]))[:2] * [[1], [-1]]
    image = Image.fromarray(face.image)
    placed = {
        "width": str(image.width),
        "height": str(image.height),
        "transform": f"matrix({' '.join(map(str, to_page.T.flat))})",
        "xlink:href": as_data_url(image, _JPEG_QUALITY),
    }
    SubElement(SubElement(layer, "g", {"clip-path": f"url(#{name})"}), "image", placed)


def _path_data(shape: Shape) -> str:
    rings = [ring for part in polygons_of(shape) for ring in (part.exterior, *part.interiors)]
    data = [" ".join(f"{x},{-y}" for x, y in ring.coords[:-1]) for ring in rings]
    return " ".join(f"M {points} Z" for points in data)


def _text(value: object) -> str:
    return _NOT_XML.sub("\ufffd", str(value))
