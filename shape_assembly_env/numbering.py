"""Programs count fragments from 0. People go by the numbers that pictures and the guide show."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from .puzzle import Puzzle

__all__ = ["Contradiction", "Corrections", "numbers_of"]

# It fits on a piece, and can stand in a flag such as `--together 3+7,8+15`.
_USABLE = re.compile(r"[^\s+,#-][^\s+,]{0,3}")


class Corrections(NamedTuple):
    """What a person found at the table, in the numbers that they see.

    Each pair of `together` joins, no pair of `apart` does, and the shapes `left_out` are no pieces.
    """

    together: tuple[tuple[str, str], ...] = ()
    apart: tuple[tuple[str, str], ...] = ()
    left_out: tuple[str, ...] = ()


class Contradiction(ValueError):
    """Corrections that cannot all hold: the `pairs` of fragments at fault, and the `reason`.

    The reason names no fragment, so that the message can be given in a person's numbers too.
    """

    def __init__(self, pairs: Sequence[tuple[int, int]], reason: str) -> None:
        super().__init__(pairs, reason)
        self.pairs, self.reason = tuple((int(a), int(b)) for a, b in pairs), reason

    def __str__(self) -> str:
        return f"Cannot follow the corrections on {', '.join(map(str, self.pairs))}: {self.reason}."


def numbers_of(puzzle: Puzzle) -> list[str]:
    """What people call each fragment: its "number" or "id", if all are short, or else 1, 2, 3..."""
    for key in ("number", "id"):
        names = [str(each.get(key, "")) for each in puzzle.properties[1:]]
        if len(set(names)) == len(names) and all(map(_USABLE.fullmatch, names)):
            return names
    return [str(index + 1) for index in range(len(puzzle.fragments))]
