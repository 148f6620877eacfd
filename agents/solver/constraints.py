"""A person's corrections, as must-link and cannot-link constraints on pairs of fragments."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

from shape_assembly_env import Answer, Puzzle
from shape_assembly_env.internal.checks import check_count
from shape_assembly_env.numbering import Contradiction, numbers_of

Pair = tuple[int, int]


@dataclass(frozen=True)
class Constraints:
    """Each pair has its lower fragment first."""

    together: frozenset[Pair] = frozenset()  # must share a seam
    apart: frozenset[Pair] = frozenset()  # must not

    def unmet(self, seams: Iterable[Iterable[int]]) -> list[Pair]:
        """The constraints that an assembly breaks, if these pairs are all its seams."""
        if not (self.together or self.apart):
            return []
        joined = {(min(first, second), max(first, second)) for first, second in seams}
        return sorted((self.together - joined) | (self.apart & joined))


def checked_constraints(
    puzzle: Puzzle, together: Iterable[Pair], apart: Iterable[Pair]
) -> Constraints:
    wanted, banned = _pairs("together", together, puzzle), _pairs("apart", apart, puzzle)
    if lonely := [pair for pair in sorted(wanted | banned) if pair[0] == pair[1]]:
        raise Contradiction(lonely, "a seam needs two different pieces")
    if both := sorted(wanted & banned):
        raise Contradiction(both, "two pieces cannot be both together and apart")
    return Constraints(wanted, banned)


def note_unmet(answer: Answer, constraints: Constraints) -> Answer:
    """The answer, with a note that names any constraints that it breaks."""
    if not (pairs := constraints.unmet(seam.fragments for seam in answer.seams)):
        return answer
    numbers = numbers_of(answer.puzzle)
    named = ", ".join(f"{numbers[first]}+{numbers[second]}" for first, second in pairs)
    note = (
        f"These corrections could not be followed: {named}. The two pieces do not fit together, or "
        "another correction claims the same edge."
    )
    return replace(answer, notes=(*answer.notes, note))


def _pairs(name: str, given: Iterable[Pair], puzzle: Puzzle) -> frozenset[Pair]:
    try:
        pairs = [(first, second) for first, second in given]
    except (TypeError, ValueError):
        raise ValueError(
            f"{name} takes pairs of fragments, such as [(3, 7)], not {given!r}."
        ) from None
    label, last = f"A fragment in {name}", len(puzzle.fragments) - 1
    checked = [[check_count(label, fragment, 0, last) for fragment in pair] for pair in pairs]
    return frozenset((min(pair), max(pair)) for pair in checked)
