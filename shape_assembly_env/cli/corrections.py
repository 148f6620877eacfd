"""A person's corrections: from the flags of `solve` to the solver."""

import pkgutil
import re
import zlib
from collections.abc import Iterable, Sequence
from itertools import chain
from typing import Any

from ..answer import Answer
from ..evaluation.registry import REVISER
from ..internal.wording import listed
from ..numbering import Contradiction, Corrections, numbers_of
from ..puzzle import Puzzle
from .flags import printable


def corrections_in(
    together: Sequence[str], apart: Sequence[str], leave_out: Sequence[str]
) -> Corrections:
    """From the words of the three flags. Plain contradictions are refused before any search."""
    left_out = tuple(dict.fromkeys(map(_number, _items(leave_out))))
    joined, parted = _pairs("--together", together), _pairs("--apart", apart)
    pairs = joined + parted
    both = [pair for pair in parted if {*pair} in map(set, joined)]
    faults = {
        "the two numbers are the same": [(a, b) for a, b in pairs if a == b],
        "--together and --apart both name these pieces": both,
        "--leave-out names one of these pieces": [pair for pair in pairs if {*pair} & {*left_out}],
    }
    for reason, at_fault in faults.items():
        if at_fault:
            raise _refusal(at_fault, reason)
    return Corrections(joined, parted, left_out)


def check_numbers(corrections: Corrections, puzzle: Puzzle) -> None:
    numbers = numbers_of(puzzle)
    named = chain(*corrections.together, *corrections.apart, corrections.left_out)
    if unknown := [printable(number) for number in named if number not in numbers]:
        raise ValueError(
            f"There is no piece {listed(unknown)} among these {len(numbers):,}. Give the numbers "
            "that the guide shows, or `shape-assembly show` draws."
        )


def revised(answer: Answer, corrections: Corrections, **options: Any) -> Answer:
    """A correction that cannot be followed is refused in the person's numbers."""
    numbers, revise = numbers_of(answer.puzzle), pkgutil.resolve_name(REVISER)
    together, apart = ([[*map(numbers.index, pair)] for pair in each] for each in corrections[:2])
    try:
        return revise(answer, together=together, apart=apart, **options)  # type: ignore[no-any-return]
    except Contradiction as error:
        raise _refusal([(numbers[a], numbers[b]) for a, b in error.pairs], error.reason) from None


def numbering_of(puzzle: Puzzle, count: int | None = None) -> str:
    """A check value of the first `count` pieces, or all. Pieces added after them do not count."""
    areas = [f"{fragment.area:.4g}" for fragment in puzzle.fragments[:count]]
    return f"{len(areas)}-{zlib.crc32(' '.join(areas).encode()):08x}"


def check_numbering(numbering: str, puzzle: Puzzle) -> None:
    """A picture that is added or removed could otherwise move corrections to other pieces."""
    given = re.fullmatch(r"(\d+)-[0-9a-f]{8}", numbering)
    if not given or numbering != numbering_of(puzzle, int(given[1])):
        raise ValueError(
            "The pieces have changed since the guide was made, or --numbering is not the guide's. "
            "Give a new picture a name that comes last, or solve again without the guide's flags."
        )


def _items(words: Sequence[str]) -> list[str]:
    return [item for word in words for item in word.split(",") if item.strip()]


def _number(text: str) -> str:
    return text.strip().removeprefix("#")


def _pairs(flag: str, words: Sequence[str]) -> tuple[tuple[str, str], ...]:
    pairs = []
    for item in _items(words):
        numbers = [*map(_number, item.split("+"))]
        if len(numbers) != 2 or not all(numbers):
            raise ValueError(f"{flag} takes pairs of pieces, such as 3+7,8+15, not {item!r}.")
        pairs.append((numbers[0], numbers[1]))
    return tuple(pairs)


def _refusal(pairs: Iterable[tuple[str, str]], reason: str) -> ValueError:
    named = printable(listed(map("+".join, pairs)))
    return ValueError(f"Cannot follow the corrections on {named}: {reason}.")
