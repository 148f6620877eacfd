"""Puzzles with their solutions kept apart."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import overload

import numpy as np

from .internal.checks import check_count, check_positive
from .puzzle import Assembly, Puzzle


@dataclass(frozen=True)
class PuzzleEntry:
    """A puzzle, and its true assembly if that is known."""

    puzzle: Puzzle
    solution: Assembly | None


class PuzzleSet(Sequence[Puzzle]):
    """A sequence of puzzles, with their solutions kept apart.

    `solutions` has each one's true `Assembly` or `None`, and `notes` say how its file was read.
    """

    def __init__(
        self,
        puzzles: Iterable[Puzzle],
        solutions: Iterable[Assembly | None] | None = None,
        notes: Iterable[str] = (),
    ) -> None:
        self._puzzles: Sequence[Puzzle] = tuple(puzzles)
        self.solutions: Sequence[Assembly | None] = (
            (None,) * len(self._puzzles) if solutions is None else tuple(solutions)
        )
        self.notes: Sequence[str] = tuple(notes) or ("",) * len(self._puzzles)
        if not all(isinstance(puzzle, Puzzle) for puzzle in self._puzzles):
            raise ValueError(
                "puzzles must be a file's path or a sequence of Puzzle or Assembly objects."
            )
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
            return self._subset(range(len(self))[index])
        return self._puzzles[index]

    def entry(self, index: int) -> PuzzleEntry:
        """One puzzle together with its solution."""
        return PuzzleEntry(self._puzzles[index], self.solutions[index])

    def divide(self, *shares: float, seed: int = 0) -> tuple["PuzzleSet", ...]:
        """Split into disjoint sets, with solutions: `train, test = puzzles.divide(0.8, 0.2)`.

        Their sizes are in proportion to the `shares`. Puzzles go to them at random, and the same
        `seed` divides the same set in the same way.
        """
        if len(shares) < 2:
            raise ValueError("Give two shares or more, as in divide(0.8, 0.2).")
        running_totals = np.cumsum([0, *(check_positive("A share", share) for share in shares)])
        edges = np.rint(len(self) * running_totals / running_totals[-1]).astype(int)
        if not np.diff(edges).all():
            raise ValueError(
                f"Shares of {shares} would leave a set empty, with only {len(self)} to divide."
            )
        # Sorting uniforms, since NumPy does not promise that its shuffles stay the same.
        rng = np.random.Generator(np.random.PCG64(check_count("seed", seed, 0)))
        order = rng.random(len(self)).argsort()
        return tuple(self._subset(sorted(order[start:end])) for start, end in pairwise(edges))

    def _subset(self, indices: Sequence[int]) -> "PuzzleSet":
        return PuzzleSet(
            [self._puzzles[index] for index in indices],
            [self.solutions[index] for index in indices],
            [self.notes[index] for index in indices],
        )

    def __repr__(self) -> str:
        return f"<PuzzleSet of {len(self)}>"
