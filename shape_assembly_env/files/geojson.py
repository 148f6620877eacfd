"""Our puzzle format, and plain GeoJSON, which is the same without roles or rules."""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
import shapely
from shapely.errors import ShapelyError
from shapely.geometry import mapping, shape

from ..checks import check_choice
from ..geometry import Shape, check_vertex_count
from ..limits import check_shape_count
from ..puzzle import Assembly, Pose, Puzzle
from ..storage import check_format, located, read_bytes
from .drawing import ROLES, Drawing, Figure, checked_figure, label_for

# Format 2 differs in one thing: a puzzle with no target feature has no known outline, where format
# 1 leaves it to be inferred. Puzzles with a target are written in format 1, for older releases.
FORMAT = 2
_START = re.compile(r"\S")


def read_drawings(path: Path) -> list[Drawing]:
    with located(path):
        data = read_bytes(path)
        try:
            text = data.decode("utf-8-sig")
        except UnicodeDecodeError as error:
            raise ValueError(f"Byte {error.start} is not UTF-8. Save the file as UTF-8.") from None
        documents = list(_documents(text))
        if not documents:
            raise ValueError("The file is empty. It should hold a GeoJSON FeatureCollection.")
    drawings = []
    for number, (line, document) in enumerate(documents, 1):
        place = f"{path}, line {line}"
        name = path.stem if len(documents) == 1 else f"{path.stem}-{number}"
        with located(place):
            drawings.append(as_drawing(document, place, name))
    return drawings


def _documents(text: str) -> Iterator[tuple[int, Any]]:
    """Each puzzle with its first line, whether they take one line each, or many, or form a list."""
    decoder, line, counted, end = json.JSONDecoder(), 1, 0, 0
    while found := _START.search(text, end):
        line, counted = line + text.count("\n", counted, found.start()), found.start()
        try:
            document, end = decoder.raw_decode(text, found.start())
        except json.JSONDecodeError as error:
            raise ValueError(
                f"The puzzle that starts on line {line} is not valid JSON ({error}). Mend it there."
            ) from None
        for each in document if isinstance(document, list) else [document]:
            yield line, each


def as_drawing(document: Any, place: str, name: str) -> Drawing:
    rules = _object(document, "A puzzle").get("puzzle")
    if rules is not None:
        check_format(_object(rules, "The member puzzle")["format"], FORMAT, "puzzle")
    if document.get("type") == "Feature":
        document = {"features": [document]}
    elif "coordinates" in document:
        document = {"features": [{"geometry": document}]}
    if not isinstance(document.get("features"), list):
        raise ValueError("This is no GeoJSON FeatureCollection: it needs a list named features.")
    check_shape_count(len(document["features"]))
    figures, vertices = [], 0
    lines: list[shapely.LineString] = []
    for number, feature in enumerate(document["features"], 1):
        properties = dict(
            _object(_object(feature, "A feature").get("properties") or {}, "properties")
        )
        if "id" in feature:
            properties.setdefault("id", feature["id"])
        geometry = _geometry(feature, label_for(number, properties))
        vertices += int(shapely.get_num_coordinates(geometry))
        check_vertex_count(vertices, "The puzzle")
        marks = {key.lower(): properties.pop(key) for key in [*properties] if _is_ours(key, rules)}
        if not marks and isinstance(geometry, shapely.LineString | shapely.MultiLineString):
            lines.extend(shapely.get_parts(shapely.force_2d(geometry)))
        elif marks or not isinstance(geometry, shapely.Point | None):  # Points are captions.
            figures.append(_figure(geometry, number, properties, marks))
    if rules is None:
        return Drawing(place, name, figures, lines)
    if sum(figure.role == "target" for figure in figures) > 1:
        raise ValueError("Several features have the role target. Join them in one MultiPolygon.")
    turns = rules.get("rotations", 1)
    whole = isinstance(turns, float) and turns.is_integer()  # JSON does not tell 4 from 4.0.
    stated = int(turns) if whole else turns, rules.get("flips", False)
    name = name if rules.get("name") is None else str(rules["name"])
    no_target = rules["format"] >= 2 and not any(figure.role == "target" for figure in figures)
    return Drawing(
        place,
        name,
        figures,
        lines,
        *stated,
        no_target=no_target,
        properties=_object(rules.get("properties", {}), "properties"),
    )


def _is_ours(key: str, rules: Any) -> bool:
    return key.lower() == "role" or (rules is not None and key in ("solution", "pose"))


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


def _figure(
    geometry: object, number: int, properties: dict[str, Any], marks: dict[str, Any]
) -> Figure:
    with located(label_for(number, properties)):
        role = str(marks["role"]).strip().lower() if marks.get("role") else None
        if role is not None:
            check_choice("role", role, ROLES)
        given = marks.get("solution")
        solution = None if given is None else Pose(**_object(given, "A solution"))
    return checked_figure(geometry, number, properties, role, solution)


def puzzle_document(puzzle: Puzzle, solution: Assembly | None = None) -> dict[str, Any]:
    poses = solution.poses if solution else [None] * len(puzzle.fragments)
    return _document(
        puzzle, puzzle.fragments, [{"solution": asdict(p)} if p else {} for p in poses]
    )


def assembly_document(assembly: Assembly) -> dict[str, Any]:
    """The fragments where they lie, each with its pose, which is null if it is not placed."""
    puzzle = assembly.puzzle
    shapes = [
        moved or as_given for moved, as_given in zip(assembly.placed, puzzle.fragments, strict=True)
    ]
    return _document(puzzle, shapes, [{"pose": pose and asdict(pose)} for pose in assembly.poses])


def as_line(document: dict[str, Any]) -> str:
    return json.dumps(document, separators=(",", ":")) + "\n"


def _document(
    puzzle: Puzzle, shapes: Sequence[Shape], marks: list[dict[str, Any]]
) -> dict[str, Any]:
    roles = [{"role": "target"}] + [{"role": "fragment", **mark} for mark in marks]
    features = [
        {"type": "Feature", "properties": {**given, **role}, "geometry": mapping(geometry)}
        for geometry, given, role in zip(
            (puzzle.target, *shapes), puzzle.properties, roles, strict=True
        )
        if geometry is not None
    ]
    rules = {
        "format": FORMAT if puzzle.target is None else 1,
        "name": puzzle.name,
        "rotations": puzzle.rotations,
        "flips": puzzle.flips,
    }
    if puzzle.target is None and puzzle.properties[0]:  # Such as the unit.
        rules["properties"] = dict(puzzle.properties[0])
    return {"type": "FeatureCollection", "puzzle": rules, "features": features}
