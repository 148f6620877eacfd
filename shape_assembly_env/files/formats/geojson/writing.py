"""Puzzles and answers as documents of our own format."""

import json
from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

import shapely
from shapely.geometry import mapping

from ....answer import Answer, joins_of
from ....face import Face
from ....geometry import Shape
from ....puzzle import Assembly, Properties, Puzzle, current_shapes, moved_face
from .faces import face_member

# In format 2, a puzzle with no target feature has no known outline, where format 1 leaves it to be
# inferred. Format 3 adds faces.
FORMAT = 3
# The property that keeps a feature's own id, where its properties have another.
FEATURE_ID = "feature_id"


def puzzle_document(puzzle: Puzzle, solution: Assembly | None = None) -> dict[str, Any]:
    poses = solution.poses if solution else [None] * len(puzzle.fragments)
    marks = [{"solution": asdict(pose)} if pose else {} for pose in poses]
    return _document(puzzle, puzzle.fragments, puzzle.faces, marks)


def answer_document(answer: Answer) -> dict[str, Any]:
    """The fragments where they lie, each with its pose, which is null if it is not placed."""
    marks = [{"pose": pose and asdict(pose)} for pose in answer.poses]
    pairs = zip(answer.puzzle.faces or (), answer.poses, strict=False)
    faces = [moved_face(face, pose) if pose else face for face, pose in pairs]
    document = _document(answer.puzzle, current_shapes(answer), faces, marks)
    return document | {"answer": joins_of(answer)}


def as_line(document: dict[str, Any]) -> str:
    return json.dumps(document, separators=(",", ":")) + "\n"


def _document(
    puzzle: Puzzle,
    shapes: Sequence[Shape],
    faces: Sequence[Face] | None,
    marks: list[dict[str, Any]],
) -> dict[str, Any]:
    of_whole, *of_fragments = map(dict, puzzle.properties)
    crs = {"crs": of_whole.pop("crs")} if isinstance(of_whole.get("crs"), dict) else {}
    features = [
        _feature(shape, {**given, "role": "fragment", **mark})
        for shape, given, mark in zip(shapes, of_fragments, marks, strict=True)
    ]
    for feature, face in zip(features, faces or (), strict=False):
        feature["face"] = face_member(face)
    rules: dict[str, Any] = {
        "format": FORMAT,
        "name": puzzle.name,
        "rotations": puzzle.rotations,
        "flips": puzzle.flips,
    }
    if puzzle.target is not None:
        features.insert(0, _feature(puzzle.target, {**of_whole, "role": "target"}))
    elif of_whole:  # Such as the unit.
        rules["properties"] = of_whole
    return {"type": "FeatureCollection", **crs, "puzzle": rules, "features": features}


def _feature(shape: Shape, given: Properties) -> dict[str, Any]:
    properties = dict(given)
    identifier = properties.pop(FEATURE_ID, properties.get("id"))
    return {
        "type": "Feature",
        **({"id": identifier} if isinstance(identifier, str | int | float) else {}),
        "properties": properties,
        # RFC 7946 wants outlines counter-clockwise, and mirroring turns them round.
        "geometry": mapping(shapely.orient_polygons(shape)),
    }
