"""Puzzles with their solutions kept apart."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import overload

from .puzzle import Assembly, Puzzle


@dataclass(frozen=True)
class PuzzleEntry:
    """A puzzle, and its true assembly if that is known."""

    puzzle: Puzzle
    solution: Assembly | None


class PuzzleSet(Sequence[Puzzle]):
    """A sequence of puzzles.

    `solutions` has each one's true `Assembly` or `None`, and `notes` say how its file was read.
    """

    def __init__(
        self,
        puzzles: Iterable[Puzzle],
        solutions: Iterable[Assembly | None] | None = None,
        notes: Iterable[str] = (),
    ) -> None:
        self._puzzles = tuple(puzzles)
        self.solutions = (None,) * len(self._puzzles) if solutions is None else tuple(solutions)
        self.notes = tuple(notes) or ("",) * len(self._puzzles)
        if not all(isinstance(puzzle, Puzzle) for puzzle in self._puzzles):
            raise ValueError("puzzles must be a file's path or a sequence of Puzzle objects.")
        if len(self.solutions) != len(self._puzzles):
            raise ValueError("Give one solution, or None, for each puzzle.")

    def __len__(self) -> int:
        return len(self._puzzles)

    @overload
    def __getitem__(self, index: int) -> Puzzle: ...
    @overload
    def __getitem__(self, index: slice) -> "PuzzleSet": ...
    def __getitem__(self, index: int | slice) -> "Puzzle | PuzzleSet":
        if isinstance(index, slice):
            return PuzzleSet(self._puzzles[index], self.solutions[index], self.notes[index])
        return self._puzzles[index]

    def entry(self, index: int) -> PuzzleEntry:
        """One puzzle together with its solution."""
        return PuzzleEntry(self._puzzles[index], self.solutions[index])

    def __repr__(self) -> str:
        return f"<PuzzleSet of {len(self)}>"
