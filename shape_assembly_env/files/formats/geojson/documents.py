"""The puzzles in a file's text, each of which is parsed only when it is asked for."""

import json
import re
from collections.abc import Hashable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from ....storage import located
from ...contents import Drawing
from .faces import pixels_of
from .reading import as_drawing

_START = re.compile(r"\S")


class Sizes(NamedTuple):
    """What a puzzle's text says of its needs. Reading may drop some of its `vertices`."""

    kind: Hashable
    fragments: int
    vertices: int


class Documents:
    def __init__(self, path: Path, text: str) -> None:
        self._path, self._texts = path, list(_documents(text))
        self._pixels: dict[int, int] = {}  # Of the faces of each puzzle that has been read.
        self._all_pixels = 0
        if not self._texts:
            raise ValueError("The file is empty.")

    def __len__(self) -> int:
        return len(self._texts)

    def __getitem__(self, index: int) -> Drawing:
        place, stem = f"{self._path}, line {self._texts[index][0]}", self._path.stem
        document, name = self._parsed(index), stem if len(self) == 1 else f"{stem}-{index + 1}"
        others = self._all_pixels - self._pixels.get(index, 0)
        with located(place):
            drawing = as_drawing(document, place, name, others)
        self._pixels[index] = pixels_of(figure.face for figure in drawing.figures)
        self._all_pixels = others + self._pixels[index]
        return drawing

    def sizes(self, index: int) -> Sizes | None:
        """None unless the puzzle is a target and its fragments, in our own format."""
        document = self._parsed(index)
        try:
            rules, features = document["puzzle"], document["features"]
            roles = [feature["properties"]["role"] for feature in features]
            if roles.count("target") != 1 or roles.count("fragment") != len(roles) - 1:
                return None
            shapes = [_rings(feature["geometry"]) for feature in features]
            vertices = max(sum(len(r) + (r[0] != r[-1]) for r in rings) - 1 for rings in shapes)
            plain = all(len(rings) == 1 for rings in shapes)
            kind = repr([rules.get(name) for name in ("format", "rotations", "flips")]), plain
        except (LookupError, TypeError, AttributeError):
            return None  # Reading it will say what is wrong.
        return Sizes(kind, len(roles) - 1, vertices)

    def _parsed(self, index: int) -> Any:
        line, text = self._texts[index]
        with located(self._path):
            try:
                return json.loads(text)
            except json.JSONDecodeError as error:
                raise _not_json(line, error) from None


def _documents(text: str) -> Iterator[tuple[int, str]]:
    """Each puzzle with its first line, whether they take one line each, or many, or form a list."""
    decoder, line, passed, end = json.JSONDecoder(), 1, 0, 0
    while found := _START.search(text, end):
        start = found.start()
        line, passed = line + text.count("\n", passed, start), start
        end = text.find("\n", start) + 1 or len(text)
        if _is_one_puzzle(rest_of_line := text[start:end].rstrip()):
            yield line, rest_of_line
            continue
        try:
            document, end = decoder.raw_decode(text, start)
        except json.JSONDecodeError as error:
            raise _not_json(line, error) from None
        if isinstance(document, list):
            yield from ((line, json.dumps(each)) for each in document)
        else:
            yield line, text[start:end]


def _is_one_puzzle(line: str) -> bool:
    """Whether it looks so, which takes a fraction of the time that parsing it would."""
    braced = line[0] + line[-1] == "{}" and line.count("{") == line.count("}")
    return braced and line.count('"features"') == 1


def _not_json(line: int, error: json.JSONDecodeError) -> ValueError:
    whole_line = "\n" not in error.doc
    where = f"{error.msg}: column {error.colno}" if whole_line else error
    return ValueError(
        f"The puzzle that starts on line {line} is not valid JSON ({where}). Mend it there."
    )


def _rings(geometry: dict[str, Any]) -> list[Any]:
    coordinates = geometry["coordinates"]
    polygons = {"Polygon": [coordinates], "MultiPolygon": coordinates}[geometry["type"]]
    return [ring for polygon in polygons for ring in polygon]
