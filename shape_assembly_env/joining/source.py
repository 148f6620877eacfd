"""Where the join environment's puzzles come from: a generator, a given set or a pool."""

from pathlib import Path
from typing import Any

import numpy as np

from ..episodes.settings import Settings
from ..episodes.source import PuzzleSource, as_puzzle_set, refuse_split_of_given_puzzles
from ..generation.seeding import seeded_rng
from ..internal.checks import check_count
from ..matching import MatchFunction, ranked_matches
from ..puzzle_set import PuzzleEntry
from ..tracing import without_outline
from .pool import Episode, read_episode, read_index
from .prepared import prepare
from .truth import truth_of

_MATCHES_EACH = 128


class JoinSource:
    """`fragments` and `matches` are the most that any of its episodes has."""

    def __init__(
        self,
        arguments: dict[str, Any],
        function: MatchFunction | None,
        most: int | None,
        pool: Path | None,
    ) -> None:
        self._function, self._pool, self._given, self._generated = function, pool, None, None
        if arguments.get("puzzles") is None:
            self._generated = source = PuzzleSource(**{"rotations": "free"} | arguments)
            self.fragments, self.arguments = source.num_fragments, source.describe()
        else:  # Not through a PuzzleSource, which needs targets.
            if "split" in arguments:
                refuse_split_of_given_puzzles()
            self._given = as_puzzle_set(arguments["puzzles"])
            room = Settings(**arguments).num_fragments or max(len(p.fragments) for p in self._given)
            self.fragments = check_count("num_fragments", room, 1)
            self.arguments = {"puzzles": len(self._given)}
        default = _MATCHES_EACH * self.fragments
        self.matches = default if most is None else check_count("max_matches", most, 1)
        if pool is not None:
            self._stored, self.fragments, self.matches, stored = read_index(pool).values()
            differs = most not in (None, self.matches) or (arguments and stored != self.arguments)
            if differs or function or self._given:
                raise ValueError(f"{pool} was not saved with these arguments. Give pool alone.")
            self.arguments = stored

    def seeded(self, seed: int) -> np.random.Generator:
        return self._generated.seeded(seed) if self._generated else seeded_rng(seed)

    def next_episode(self, rng: np.random.Generator) -> Episode:
        if self._pool is not None:
            return read_episode(self._pool, int(rng.random() * self._stored))
        if self._given is not None:
            return self.episode_of(self._given.entry(int(rng.random() * len(self._given))))
        assert self._generated is not None
        return self.episode_of(self._generated.next_entry(rng))

    def episode_of(self, entry: PuzzleEntry) -> Episode:
        if (count := len(entry.puzzle.fragments)) > self.fragments:
            raise ValueError(
                f"The puzzle does not fit these spaces: it needs num_fragments={count}."
            )
        return episode_of(entry, self._function, self.matches)


def episode_of(
    entry: PuzzleEntry, function: MatchFunction | None = None, most: int | None = None
) -> Episode:
    puzzle, solution = without_outline(entry.puzzle), entry.solution
    prepared = prepare(puzzle, ranked_matches(puzzle, function)[:most])
    return Episode(prepared, truth_of(prepared, solution) if solution else None, entry)
