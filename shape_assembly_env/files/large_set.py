"""A set too large to read at once. Each puzzle is read when it is first used."""

from collections.abc import Callable, Hashable, Sequence
from operator import attrgetter
from typing import Any, NamedTuple, overload

from ..puzzle import Assembly, Puzzle
from ..puzzle_set import PuzzleSet, most_vertices
from .formats.geojson.reading import Documents
from .interpretation.reading import CHECKED_AT_ONCE, Reading, Readings


class _Sizes(NamedTuple):
    """What a puzzle's text says of its needs. Reading may drop some of its `vertices`."""

    kind: Hashable
    fragments: int
    vertices: int


class _Column(Sequence[Any]):
    """One member of each of some readings, like a tuple."""

    def __init__(self, read: Callable[[int], Reading], indices: Sequence[int], member: str) -> None:
        self._read, self._indices, self._member = read, indices, attrgetter(member)

    def __len__(self) -> int:
        return len(self._indices)

    @overload
    def __getitem__(self, index: int) -> Any: ...
    @overload
    def __getitem__(self, index: slice) -> Sequence[Any]: ...
    def __getitem__(self, index: int | slice) -> Any:
        if isinstance(index, slice):
            return tuple(self._member(self._read(each)) for each in self._indices[index])
        return self._member(self._read(self._indices[index]))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Sequence) and tuple(self) == tuple(other)


class LargeSet(PuzzleSet):
    """Some of a file's puzzles, by their `indices` in it."""

    def __init__(self, readings: Readings, indices: Sequence[int]) -> None:
        self._readings, self._indices = readings, indices
        self._puzzles = _Column(readings.kept, indices, "puzzle")
        self.solutions = _Column(readings.kept, indices, "solution")
        self.notes = _Column(readings.kept, indices, "note")

    def _subset(self, indices: Sequence[int]) -> PuzzleSet:
        return puzzle_set(self._readings, [self._indices[index] for index in indices])

    def _solution_of(self, puzzle: Puzzle) -> Assembly | None:
        known = self._readings.kept_so_far()
        return next((reading.solution for reading in known if reading.puzzle is puzzle), None)

    def _most_demanding(self) -> Sequence[Puzzle]:
        """Only the text of the others is looked at, which takes a fraction of the time."""
        drawings, request = self._readings.drawings, self._readings.request
        if not isinstance(drawings, Documents) or request.target or request.pieces:
            return self
        stated = {i: _sizes(drawings.parsed(index)) for i, index in enumerate(self._indices)}
        sizes = {i: found for i, found in stated.items() if found}
        by_fragments = sorted(sizes, key=lambda i: sizes[i].fragments)
        largest_of_each_kind = {sizes[i].kind: i for i in by_fragments}.values()
        puzzles = [self[i] for i in (*largest_of_each_kind, *sorted(stated.keys() - sizes.keys()))]
        most = max(map(most_vertices, puzzles))
        for i in sorted(sizes, key=lambda i: -sizes[i].vertices):
            if sizes[i].vertices > most:
                puzzles.append(self[i])
                most = max(most, most_vertices(self[i]))
        return puzzles


def puzzle_set(readings: Readings, indices: Sequence[int]) -> PuzzleSet:
    """A few puzzles are read at once, so that a fault in them is told at once."""
    if len(indices) > CHECKED_AT_ONCE:
        return LargeSet(readings, indices)
    read = [readings.kept(index) for index in indices]
    return PuzzleSet([r.puzzle for r in read], [r.solution for r in read], [r.note for r in read])


def _sizes(document: Any) -> _Sizes | None:
    """None unless the document is a target and its fragments, in our own format."""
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
    return _Sizes(kind, len(roles) - 1, vertices)


def _rings(geometry: dict[str, Any]) -> list[Any]:
    coordinates = geometry["coordinates"]
    polygons = {"Polygon": [coordinates], "MultiPolygon": coordinates}[geometry["type"]]
    return [ring for polygon in polygons for ring in polygon]
