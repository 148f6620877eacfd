"""Reading our puzzle format, and plain GeoJSON, which is the same without roles or rules."""

import json
import math
import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import shapely
from shapely.errors import ShapelyError
from shapely.geometry import shape

from ....geometry import check_vertex_count, polygonal
from ....internal.checks import check_choice
from ....internal.limits import check_drawn_count, check_face_pixels, check_shape_count
from ....internal.storage import check_format, errors_at
from ....internal.wording import capitalised, counted
from ....puzzle import Pose
from ...contents import ROLES, Drawing, Line, Region, Source, by_kind
from .faces import face_in, image_in, pixels_of
from .writing import FEATURE_ID, FORMAT

_START = re.compile(r"\S")
# Properties by which a feature can be chosen, as GIS tools and CAD converters write them.
_ALIASES = ("id", "name", "layer", "group", "fill", "stroke")


class Documents:
    """The puzzles in a file's text, each of which is parsed only when it is asked for."""

    def __init__(self, path: Path, text: str) -> None:
        self._path, self._texts = path, list(_documents(text))
        self._pixels: dict[int, int] = {}  # Face pixels, by puzzle read so far.
        self._all_pixels = 0
        if not self._texts:
            raise ValueError("The file is empty.")

    def __len__(self) -> int:
        return len(self._texts)

    def __getitem__(self, index: int) -> Drawing:
        place, stem = f"{self._path}, line {self._texts[index][0]}", self._path.stem
        document, name = self._parsed(index), stem if len(self) == 1 else f"{stem}-{index + 1}"
        others = self._all_pixels - self._pixels.get(index, 0)
        with errors_at(place):
            drawing = as_drawing(document, place, name, others)
        self._pixels[index] = pixels_of(region.face for region in drawing.regions)
        self._all_pixels = others + self._pixels[index]
        return drawing

    def _parsed(self, index: int) -> Any:
        line, text = self._texts[index]
        with errors_at(self._path):
            try:
                return json.loads(text)
            except json.JSONDecodeError as error:
                raise _not_json(line, error) from None


def _documents(text: str) -> Iterator[tuple[int, str]]:
    """Split the text into (first line, JSON) for each puzzle: one to a line, spread, or listed."""
    decoder, line, passed, end = json.JSONDecoder(), 1, 0, 0
    while found := _START.search(text, end):
        start = found.start()
        line, passed = line + text.count("\n", passed, start), start
        end = text.find("\n", start) + 1 or len(text)
        rest = text[start:end].rstrip()
        # To see that a line looks like one puzzle takes a fraction of the time of parsing it.
        braced = rest[0] + rest[-1] == "{}" and rest.count("{") == rest.count("}")
        if braced and rest.count('"features"') == 1:
            yield line, rest
            continue
        try:
            document, end = decoder.raw_decode(text, start)
        except json.JSONDecodeError as error:
            raise _not_json(line, error) from None
        if isinstance(document, list):
            yield from ((line, json.dumps(each)) for each in document)
        else:
            yield line, text[start:end]


def _not_json(line: int, error: json.JSONDecodeError) -> ValueError:
    whole_line = "\n" not in error.doc
    where = f"{error.msg}: column {error.colno}" if whole_line else error
    return ValueError(
        f"The puzzle that starts on line {line} is not valid JSON ({where}). Mend it there."
    )


def as_drawing(document: Any, place: str, name: str, other_pixels: int = 0) -> Drawing:
    """Parse one puzzle. `other_pixels` counts the face pixels already read from the same file."""
    rules = _object(document, "A puzzle").get("puzzle")
    if rules is not None:
        check_format(_object(rules, "The member puzzle")["format"], FORMAT, "puzzle")
    features = [_object(feature, "A feature") for feature in _features(document)]
    (check_drawn_count if rules is None else check_shape_count)(len(features))
    members = [f.get("face") if rules and rules["format"] >= 3 else None for f in features]
    for number, member in enumerate(members, 1):  # Before any is decoded.
        if member is not None:
            with errors_at(f"Feature {number}"):
                check_face_pixels(other_pixels := other_pixels + math.prod(image_in(member).size))
    drawn: list[Region | Line] = []
    vertices = captions = 0
    for number, feature in enumerate(features, 1):
        found = _drawn(feature, number, rules, members[number - 1])
        vertices += sum(int(shapely.get_num_coordinates(each.shape)) for each in found)
        check_vertex_count(vertices, "The puzzle")
        drawn += found
        captions += not found
    crs = {"crs": document["crs"]} if isinstance(document.get("crs"), dict) else {}
    notes = [f"Skipped, having no outline: {counted(captions, 'feature')}."] if captions else []
    drawing = Drawing(*by_kind(drawn), place, name, properties=crs, notes=notes)
    return drawing if rules is None else _with_rules(drawing, rules)


def _features(document: dict[str, Any]) -> list[Any]:
    features = document.get("features")
    if document.get("type") == "Feature":
        return [document]
    if "coordinates" in document:
        return [{"geometry": document}]
    if isinstance(document.get("geometries"), list):
        return [{"geometry": geometry} for geometry in document["geometries"]]
    if not isinstance(features, list):
        raise ValueError("This is no GeoJSON FeatureCollection: it needs a list named features.")
    return features


def _with_rules(drawing: Drawing, rules: dict[str, Any]) -> Drawing:
    targets = sum(region.source.role == "target" for region in drawing.regions)
    if targets > 1:
        raise ValueError("Several features have the role target. Join them in one MultiPolygon.")
    turns = rules.get("rotations", 1)
    whole = isinstance(turns, float) and turns.is_integer()  # JSON does not tell 4 from 4.0.
    return replace(
        drawing,
        name=drawing.name if rules.get("name") is None else str(rules["name"]),
        rotations=int(turns) if whole else turns,
        flips=rules.get("flips", False),
        no_target=rules["format"] >= 2 and not targets,
        properties=drawing.properties | _object(rules.get("properties", {}), "properties"),
    )


def _drawn(feature: dict[str, Any], number: int, rules: Any, printed: Any) -> list[Region | Line]:
    """A feature's polygons as one region, and its lines. Points are ignored."""
    properties = dict(_object(feature.get("properties") or {}, "properties"))
    if (
        feature.get("id") is not None
        and properties.setdefault("id", feature["id"]) != feature["id"]
    ):
        properties[FEATURE_ID] = feature["id"]
    poses = () if rules is None else ("solution", "pose")
    ours = [key for key in properties if key.lower() == "role" or key in poses]
    marks = {key.lower(): properties.pop(key) for key in ours}
    names = {
        k.lower(): str(v) for k, v in properties.items() if k.lower() in _ALIASES and v is not None
    }
    role = str(marks.get("role") or "").strip().lower() or None
    name = names.get("id") or names.get("name") or str(number)
    source = Source(name, frozenset(names.values()), role)
    label = capitalised(source.label)
    geometry = _geometry(feature, label)
    with errors_at(label):
        if role is not None:
            check_choice("role", role, ROLES)
        given = marks.get("solution")
        solution = None if given is None else Pose(**_object(given, "A solution"))
        face = None if printed is None else face_in(printed)
    if isinstance(geometry, shapely.Polygon | shapely.MultiPolygon):
        return [Region(geometry, source, properties, solution, face=face)]
    parts = _parts(geometry) if geometry else []
    if not np.isfinite(shapely.get_coordinates(parts)).all():
        raise ValueError(f"{label} has a coordinate that is NaN or infinite. Correct it.")
    area = polygonal(shapely.GeometryCollection(parts))
    if role and not area and (rules or not shapely.length(parts).any()):
        kind = type(geometry).__name__
        raise ValueError(f"{label} must be a Polygon or MultiPolygon, not {kind}.")
    lines = [Line(p, source) for p in parts if isinstance(p, shapely.LineString) and p.length]
    return [*([Region(area, source, properties, solution, face=face)] if area else []), *lines]


def _parts(geometry: shapely.Geometry) -> list[shapely.Geometry]:
    if not hasattr(geometry, "geoms"):
        return [shapely.force_2d(geometry)]
    return [part for member in geometry.geoms for part in _parts(member)]


def _object(value: Any, label: str) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise ValueError(f"{label} must be a JSON object, not {json.dumps(value)[:40]}.")
    return value


def _geometry(feature: dict[str, Any], label: str) -> shapely.Geometry | None:
    if feature["geometry"] is None:
        return None
    try:
        with np.errstate(invalid="ignore"):  # A NaN gets its own message later.
            return shape(feature["geometry"])
    except (ShapelyError, ValueError, TypeError, LookupError, AttributeError) as error:
        cause = "a coordinate is NaN" if "NaN" in json.dumps(feature["geometry"]) else error
        raise ValueError(
            f"{label} has a malformed geometry ({cause}). Mend or remove it."
        ) from None
