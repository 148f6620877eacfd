"""Puzzles and answers as documents of our own format."""

import json
from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

import shapely
from shapely.geometry import mapping

from ....answer import Answer, joins_of
from ....geometry import Shape
from ....puzzle import Assembly, Properties, Puzzle, where_they_lie

# Format 2 differs in one thing: a puzzle with no target feature has no known outline, where format
# 1 leaves it to be inferred. Puzzles with a target are written in format 1, for older releases.
FORMAT = 2
# The property that keeps a feature's own id, where its properties have another.
FEATURE_ID = "feature_id"


def puzzle_document(puzzle: Puzzle, solution: Assembly | None = None) -> dict[str, Any]:
    poses = solution.poses if solution else [None] * len(puzzle.fragments)
    return _document(
        puzzle, puzzle.fragments, [{"solution": asdict(p)} if p else {} for p in poses]
    )


def answer_document(answer: Answer) -> dict[str, Any]:
    """The fragments where they lie, each with its pose, which is null if it is not placed."""
    marks = [{"pose": pose and asdict(pose)} for pose in answer.poses]
    return _document(answer.puzzle, where_they_lie(answer), marks) | {"answer": joins_of(answer)}


def as_line(document: dict[str, Any]) -> str:
    return json.dumps(document, separators=(",", ":")) + "\n"


def _document(
    puzzle: Puzzle, shapes: Sequence[Shape], marks: list[dict[str, Any]]
) -> dict[str, Any]:
    of_whole, *of_fragments = map(dict, puzzle.properties)
    crs = {"crs": of_whole.pop("crs")} if isinstance(of_whole.get("crs"), dict) else {}
    features = [
        _feature(shape, {**given, "role": "fragment", **mark})
        for shape, given, mark in zip(shapes, of_fragments, marks, strict=True)
    ]
    rules = {
        "format": FORMAT if puzzle.target is None else 1,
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
