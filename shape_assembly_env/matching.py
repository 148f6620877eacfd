"""Candidate joins: what `matches` returns, and what a function in its place must return."""

import math
import pkgutil
from collections.abc import Callable, Iterable
from typing import NamedTuple

from .puzzle import Pose, Puzzle

__all__ = ["Match", "MatchFunction", "ranked_matches"]

MOST_SCORES = 8
_DEFAULT = "shape_assembly_agents.solver.matching:matches"


class Match(NamedTuple):
    """A candidate join of two fragments: the `pose` of `second` while `first` stays unmoved.

    `confidence` runs from 0 to 1, and accounts for competing matches. `scores` are up to eight
    features of this match alone, on any scale, for a policy to learn from.
    """

    first: int
    second: int
    pose: Pose
    confidence: float
    scores: tuple[float, ...] = ()


MatchFunction = Callable[[Puzzle], Iterable[Match]]
"""A function in place of `matches`. It may return plain tuples, and in any order."""


def ranked_matches(puzzle: Puzzle, function: MatchFunction | None = None) -> list[Match]:
    """Call the match function, by default `matches`, check its result, and sort it best first."""
    if not (function is None or callable(function)):
        raise ValueError(f"matches must be a function of a Puzzle, not {type(function).__name__}.")
    given = (function or pkgutil.resolve_name(_DEFAULT))(puzzle)
    try:
        found = [Match(*each) for each in given]
    except TypeError as error:
        raise ValueError(f"matches must give (first, second, pose, confidence): {error}") from error
    fragments = range(len(puzzle.fragments))
    for match in found:
        if match.first == match.second or not all(each in fragments for each in match[:2]):
            raise ValueError(f"{match} must join two fragments from 0 to {fragments[-1]}.")
        if not isinstance(match.pose, Pose) or (match.pose.flip and not puzzle.flips):
            raise ValueError(f"{match} needs a Pose, mirrored only if the puzzle allows flips.")
        if not 0 <= match.confidence <= 1:
            raise ValueError(f"{match} needs a confidence from 0 to 1.")
        if len(match.scores) > MOST_SCORES or not math.isfinite(sum(match.scores)):
            raise ValueError(f"{match} may have up to {MOST_SCORES} scores, all finite.")
    return sorted(found, key=lambda match: -match.confidence)


def of_each_fragment(ranked: Iterable[Match], puzzle: Puzzle, most: int) -> list[list[Match]]:
    """Each fragment's `most` best matches, inverted where needed so that it is their `first`."""
    best: list[list[Match]] = [[] for _ in puzzle.fragments]
    for match in ranked:
        if len(best[match.first]) < most:
            best[match.first].append(match)
        if len(best[match.second]) < most:
            turned = Match(match.second, match.first, match.pose.inverse(), *match[3:])
            best[match.second].append(turned)
    return best
