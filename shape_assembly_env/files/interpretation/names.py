"""What `--target` and `--pieces` mean by a name."""

from collections import Counter
from collections.abc import Sequence

from ...wording import listed
from ..contents import Figure, Line

_MOST_SUGGESTED = 8


def called(name: str, drawn: Sequence[Figure | Line]) -> list[Figure | Line]:
    """By id, number, label, group or layer, as spelled or else in any case; or else by colour."""
    if found := [each for each in drawn if name in _names(each)]:
        return found
    from ..colours import hex_colour  # Its library is slow to import.

    for wanted in (name.casefold(), hex_colour(name) or hex_colour(f"#{name}")):
        if found := [each for each in drawn if wanted in {n.casefold() for n in _names(each)}]:
            return found
    return []


def no_such_name(drawn: Sequence[Figure | Line]) -> str:
    counts = Counter(name for each in drawn for name in sorted(_names(each)))
    names = [repr(name) for name, _ in counts.most_common()]
    return (
        f"no shape, group, layer or colour is called so. It has {listed(names, _MOST_SUGGESTED)}."
    )


def _names(drawn: Figure | Line) -> frozenset[str]:
    return drawn.source.aliases | {drawn.source.name}
