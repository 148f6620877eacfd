"""Prepared puzzles to learn from. Each is made when it is first needed, and then kept on disk."""

import json
from collections.abc import Sequence
from hashlib import sha256
from pathlib import Path
from typing import Any

from shape_assembly_env import PuzzleSource
from shape_assembly_env.joining.pool import Episode, read_episode, write_episode
from shape_assembly_env.joining.source import episode_of
from shape_assembly_env.puzzle_set import PuzzleEntry

from ..matcher.augmentation import augmented

_FEW, _SOME, _MANY = (8, 24), (18, 40), (30, 48)
_WORN_OR_GIVEN = {"noise", "chips", "puzzles"}
_PRINTED = {"picture": "generated"}
# For each cut: how many scenarios, their numbers of fragments, and their wear. Where most are
# missing, the rest stand for strangers. Those with no wear get that of the matcher's training.
_WEAR: dict[str, list[tuple[int, tuple[int, int], dict[str, Any]]]] = {
    "voronoi": [
        (3, _SOME, {"noise": 0.01, "flips": True}),
        (1, _FEW, {"noise": 0.02, "flips": True}),
        (1, _MANY, {"noise": 0.005, "missing": 8}),
        (1, _SOME, {"chips": 0.03}),
        (2, _SOME, {"chips": 0.05, **_PRINTED}),
        (3, _SOME, {}),
        (1, (48, 80), {}),
    ],
    "fracture": [
        (5, _SOME, {"chips": 0.05}),
        (1, _FEW, {"chips": 0.06}),
        (4, _MANY, {"chips": 0.03, "missing": 12}),
        (1, (56, 64), {"chips": 0.02, "missing": 48}),
        (1, _SOME, {"chips": 0.04, "missing": 4, "flips": True}),
        (1, _SOME, {"chips": 0.04, "missing": 4, **_PRINTED}),
        (1, _FEW, {"chips": 0.015, "missing": 3}),
        (1, _SOME, {"noise": 0.012}),
        (1, _FEW, {"missing": 3}),
        (1, _FEW, {}),
        (1, _SOME, {}),
    ],
    "bsp": [
        (1, _SOME, {"noise": 0.005}),
        (1, _FEW, {"chips": 0.03}),
        (1, _FEW, {"missing": 4}),
    ],
    "crossing": [(1, _SOME, {"noise": 0.012})],
    "jigsaw": [
        (1, _SOME, {"noise": 0.012, "missing": 3}),
        (1, _FEW, {"chips": 0.055}),
        (2, _SOME, {}),
    ],
}
SCENARIOS = tuple(
    {"target": "random", "rotations": "free", "cuts": cuts, "num_fragments": counts, **wear}
    for cuts, kinds in _WEAR.items()
    for repeats, counts, wear in kinds
    for _ in range(repeats)
)


class Dataset:
    """Puzzle n is that of seed n, from the scenarios in turn."""

    def __init__(self, scenarios: Sequence[dict[str, Any]], folder: Path) -> None:
        self._scenarios = scenarios
        self._sources = [PuzzleSource(**{"rotations": "free"} | each) for each in scenarios]
        described = (json.dumps(source.describe(), sort_keys=True) for source in self._sources)
        self._folders = [folder / sha256(each.encode()).hexdigest()[:16] for each in described]

    def __getitem__(self, number: int) -> Episode:
        scenario = number % len(self._sources)
        source, folder = self._sources[scenario], self._folders[scenario]
        if not (folder / f"{number}.npz").exists():
            entry = source.next_entry(rng := source.seeded(number))
            if entry.solution and not self._scenarios[scenario].keys() & _WORN_OR_GIVEN:
                solution = augmented(entry.solution, rng)
                entry = PuzzleEntry(solution.puzzle, solution)
            write_episode(folder, number, episode_of(entry))
        return read_episode(folder, number)
