"""A person's corrections: checked before the search, and against its answer."""

from collections.abc import Iterable
from dataclasses import replace

from shape_assembly_env import Answer, Puzzle
from shape_assembly_env.arrays import Array
from shape_assembly_env.checks import check_count
from shape_assembly_env.numbering import Contradiction, numbers_of

from .seams.corrections import Pair, corrections_of


def checked_corrections(puzzle: Puzzle, together: Iterable[Pair], apart: Iterable[Pair]) -> Array:
    wanted, banned = _pairs("together", together, puzzle), _pairs("apart", apart, puzzle)
    if lonely := [pair for pair in sorted(wanted | banned) if pair[0] == pair[1]]:
        raise Contradiction(lonely, "a seam needs two different pieces")
    if both := sorted(wanted & banned):
        raise Contradiction(both, "two pieces cannot be both together and apart")
    return corrections_of(wanted, banned)


def unmet(answer: Answer, corrections: Array) -> list[Pair]:
    made = {tuple(sorted(seam.fragments)) for seam in answer.seams}
    told = zip(corrections["pair"].tolist(), corrections["evidence"] > 0, strict=True)
    return [
        (first, second) for (first, second), wanted in told if ((first, second) in made) != wanted
    ]


def with_unmet_corrections_noted(answer: Answer, corrections: Array) -> Answer:
    if not (pairs := unmet(answer, corrections)):
        return answer
    numbers = numbers_of(answer.puzzle)
    named = ", ".join(f"{numbers[first]}+{numbers[second]}" for first, second in pairs)
    note = (
        f"These corrections could not be followed: {named}. The two pieces do not fit together, or "
        "another correction claims the same edge."
    )
    return replace(answer, notes=(*answer.notes, note))


def _pairs(name: str, given: Iterable[Pair], puzzle: Puzzle) -> set[Pair]:
    try:
        pairs = [(first, second) for first, second in given]
    except (TypeError, ValueError):
        raise ValueError(
            f"{name} takes pairs of fragments, such as [(3, 7)], not {given!r}."
        ) from None
    last = len(puzzle.fragments) - 1
    checked = [
        [check_count(f"A fragment in {name}", end, 0, last) for end in pair] for pair in pairs
    ]
    return {(min(pair), max(pair)) for pair in checked}
