"""A named, numbered list of puzzles: the same for every agent."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import fields
from typing import Any

import shapely

from ..generation.targets import read_targets
from ..limits import check_count
from ..puzzle import Puzzle
from ..settings import Settings
from ..source import Deal, Source, as_puzzle_set
from .result import Result

DEFAULT_EPISODES = 100


class Scenario:
    """Puzzle i is the i-th given one, or what the environment deals for `seed + i`."""

    def __init__(
        self, name: str, arguments: Mapping[str, Any], episodes: int | None = None, seed: int = 0
    ) -> None:
        self.name = name
        self.seed = check_count("seed", seed, 0)
        self.episodes = (
            DEFAULT_EPISODES if episodes is None else check_count("episodes", episodes, 1)
        )
        self.arguments = {"split": "test", **arguments}
        for name in ("obs_type", "render_mode"):
            if name in arguments:
                raise ValueError(f"A comparison sets {name} itself. Leave it out.")
        given = self.arguments.pop("puzzles", None)
        self.puzzles = None if given is None else as_puzzle_set(given)[:episodes]
        if self.puzzles is None:
            self._source = Source(Settings(**self.arguments))
        else:
            self.episodes = len(self.puzzles)
            for puzzle in self.puzzles:  # Each is played in an environment of its own size.
                Source(Settings(**self.arguments, puzzles=[puzzle]))

    def deal(self, index: int) -> Deal:
        if self.puzzles is not None:
            return Deal(self.puzzles[index], self.puzzles.solutions[index])
        return self._source.next_deal(self._source.seeded(self.seed + index))

    def setup(self, index: int) -> tuple[dict[str, Any], int]:
        """The environment's arguments and the seed that give puzzle `index`."""
        if self.puzzles is None:
            return self.arguments, self.seed + index
        return {**self.arguments, "puzzles": self.puzzles[index : index + 1]}, 0

    def blank_result(self, index: int, agent: str, digest: str) -> Result:
        """With all that decides puzzle `index` and its rules, and nothing played yet."""
        arguments, seed = self.setup(index)
        settings = {**describe_arguments(arguments), "seed": seed}
        return Result(
            agent=agent, agent_digest=digest, scenario=self.name, settings=settings, index=index
        )


def describe_arguments(arguments: Mapping[str, Any]) -> dict[str, Any]:
    """Every argument that shapes puzzles or scores, as JSON. Given puzzles become a digest."""
    settings = Settings(**arguments)
    described = {field.name: getattr(settings, field.name) for field in fields(Settings)}
    del described["obs_type"], described["render_mode"]
    targets = [settings.target] if isinstance(settings.target, str) else settings.target
    if not isinstance(targets, list | tuple) or not all(isinstance(t, str) for t in targets):
        described["target"] = [target.wkt for target in read_targets(settings.target)]
    if settings.puzzles is not None:
        digests = b"".join(map(puzzle_digest, as_puzzle_set(settings.puzzles)))
        described["puzzles"] = hashlib.sha256(digests).hexdigest()[:16]
    return json.loads(json.dumps(described, default=lambda number: number.item()))  # type: ignore[no-any-return]


def puzzle_digest(puzzle: Puzzle) -> bytes:
    """A hash of what an agent can see of the puzzle, blind to the last bits of rounding."""
    points = shapely.get_coordinates([puzzle.target, *puzzle.fragments]) / puzzle.target.length
    rules = f"{puzzle.rotations} {puzzle.flips}".encode()
    return hashlib.sha256((points.round(9) + 0.0).tobytes() + rules).digest()
