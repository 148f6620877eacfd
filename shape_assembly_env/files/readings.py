"""A file's puzzles, which in a large file are each read when first used."""

from collections.abc import Callable, Sequence
from operator import attrgetter
from typing import Any

from ..internal.storage import errors_at
from ..puzzle_set import PuzzleSet
from .formats import Drawings
from .interpretation.reading import Reading, Request, read

# So many puzzles take about half a second to read.
CHECKED_AT_ONCE = 100


class Readings:
    """A lazy list of a file's puzzles. `kept` caches one, so that it stays the same object."""

    def __init__(self, drawings: Drawings, request: Request) -> None:
        self.drawings, self.request = drawings, request
        self.known: dict[int, Reading] = {}

    def __len__(self) -> int:
        return len(self.drawings)

    def __getitem__(self, index: int) -> Reading:
        if index in self.known:
            return self.known[index]
        drawing = self.drawings[index]
        with errors_at(drawing.place):
            return read(drawing, self.request)

    def kept(self, index: int) -> Reading:
        return self.known.setdefault(index, self[index])


class _Column(Sequence[Any]):
    """A lazy sequence of one attribute of some readings."""

    def __init__(self, read: Callable[[int], Reading], indices: Sequence[int], member: str) -> None:
        self._read, self._indices, self._member = read, indices, attrgetter(member)

    def __len__(self) -> int:
        return len(self._indices)

    def __getitem__(self, index: int | slice) -> Any:
        if isinstance(index, slice):
            return tuple(self._member(self._read(each)) for each in self._indices[index])
        return self._member(self._read(self._indices[index]))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Sequence) and tuple(self) == tuple(other)


class LargeSet(PuzzleSet):
    """A `PuzzleSet` of the puzzles at `indices` in a file, each read on first use."""

    def __init__(self, readings: Readings, indices: Sequence[int]) -> None:
        self._readings, self._indices = readings, indices
        self._puzzles = _Column(readings.kept, indices, "puzzle")
        self.solutions = _Column(readings.kept, indices, "solution")
        self.notes = _Column(readings.kept, indices, "note")

    def _subset(self, indices: Sequence[int]) -> PuzzleSet:
        return puzzle_set(self._readings, [self._indices[index] for index in indices])


def puzzle_set(readings: Readings, indices: Sequence[int]) -> PuzzleSet:
    """A small set is read immediately, so that its errors are too. A large one is lazy."""
    if len(indices) > CHECKED_AT_ONCE:
        return LargeSet(readings, indices)
    kept = [readings.kept(index) for index in indices]
    return PuzzleSet([r.puzzle for r in kept], [r.solution for r in kept], [r.note for r in kept])
