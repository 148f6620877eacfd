"""A person's corrections: from the flags of `solve` to the solver, and back to a command."""

import os
import shlex
import shutil
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import fields
from itertools import chain
from pathlib import Path

from ..numbering import Contradiction, Corrections, numbers_of
from ..puzzle import Puzzle
from ..wording import listed
from .flags import FileFlags, printable

_PROGRAM = "shape-assembly"
# The guide adds these to the command itself.
_CORRECTING_FLAGS = ("together", "apart", "leave_out")


def corrections_in(
    together: Sequence[str], apart: Sequence[str], leave_out: Sequence[str]
) -> Corrections:
    """From the words of the three flags. Plain contradictions need no solver, and are told here."""
    left_out = tuple(dict.fromkeys(map(_number, _items(leave_out))))
    corrections = Corrections(_pairs("--together", together), _pairs("--apart", apart), left_out)
    pairs, joined = (
        corrections.together + corrections.apart,
        {*map(frozenset, corrections.together)},
    )
    faults = {
        "the two numbers are the same": [(a, b) for a, b in pairs if a == b],
        "--together and --apart both name these pieces": [
            pair for pair in corrections.apart if frozenset(pair) in joined
        ],
        "--leave-out names one of these pieces": [pair for pair in pairs if {*pair} & {*left_out}],
    }
    for reason, at_fault in faults.items():
        if at_fault:
            raise _refusal(at_fault, reason)
    return corrections


def check_numbers(corrections: Corrections, puzzle: Puzzle) -> None:
    numbers = numbers_of(puzzle)
    named = chain(*corrections.together, *corrections.apart, corrections.left_out)
    if unknown := [printable(number) for number in named if number not in numbers]:
        raise ValueError(
            f"There is no piece {listed(unknown)} among these {len(numbers):,}. Give the numbers "
            "that the guide shows, or `shape-assembly show` draws."
        )


@contextmanager
def as_arguments(
    corrections: Corrections, puzzle: Puzzle
) -> Iterator[dict[str, list[tuple[int, int]]]]:
    """The solver's keywords. If it finds a contradiction, that is told in the person's numbers."""
    numbers = numbers_of(puzzle)
    given = {"together": corrections.together, "apart": corrections.apart}
    try:
        yield {
            keyword: [(numbers.index(a), numbers.index(b)) for a, b in pairs]
            for keyword, pairs in given.items()
            if pairs
        }
    except Contradiction as error:
        raise _refusal([(numbers[a], numbers[b]) for a, b in error.pairs], error.reason) from None


def command_to_repeat(options: FileFlags) -> str:
    """The same `solve` without its corrections, for a POSIX shell in any folder."""
    program = [_PROGRAM] if shutil.which(_PROGRAM) else [sys.executable, "-m", "shape_assembly_env"]
    flags = [
        _flag(field.name, value)
        for field in fields(options)
        if field.name not in ("files", *_CORRECTING_FLAGS)
        and (value := getattr(options, field.name)) != field.default
    ]
    words = [*program, "solve", *map(_not_a_flag, _pinned(options.files)), *flags]
    return f"cd {shlex.quote(str(Path.cwd()))} && {shlex.join(words)}"


def _pinned(paths: Sequence[Path]) -> list[Path]:
    """Today's pictures by name, and then their folders.

    So a picture that is added is numbered last, whatever its name, and one that is removed is
    missed. Either could otherwise move the corrections to other pieces.
    """
    folders = [path for path in paths if path.is_dir()]
    if not folders:
        return list(paths)
    from ..scans.decoding import pictures_in  # Pillow is slow to import.

    return [*pictures_in(paths)[0].values(), *folders]


def _flag(name: str, value: object) -> str:
    flag = "--" + name.replace("_", "-")
    if isinstance(value, tuple):  # A tile's width and height.
        value = "x".join(map(str, value))
    return flag if value is True else f"{flag}={value}"


def _not_a_flag(path: Path) -> str:
    return f"{os.curdir}{os.sep}{path}" if str(path).startswith("-") else str(path)


def _items(words: Sequence[str]) -> list[str]:
    return [item for word in words for item in word.split(",") if item.strip()]


def _number(text: str) -> str:
    return text.strip().removeprefix("#")


def _pairs(flag: str, words: Sequence[str]) -> tuple[tuple[str, str], ...]:
    pairs = []
    for item in _items(words):
        match [*map(_number, item.split("+"))]:
            case [first, second] if first and second:
                pairs.append((first, second))
            case _:
                raise ValueError(f"{flag} takes pairs of pieces, such as 3+7,8+15, not {item!r}.")
    return tuple(pairs)


def _refusal(pairs: Iterable[tuple[str, str]], reason: str) -> ValueError:
    named = printable(listed(map("+".join, pairs)))
    return ValueError(f"Cannot follow the corrections on {named}: {reason}.")
