"""A named, numbered list of puzzles, and the conditions under which every agent plays them."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import Any

from ..canvas import Canvas
from ..episodes.settings import SPLITS
from ..episodes.source import PuzzleSource, as_puzzle_set, canvas_for, refuse_split_of_given_puzzles
from ..generation.scramble import concealed
from ..internal.checks import check_choice, check_count, check_positive
from ..puzzle_set import PuzzleEntry, PuzzleSet
from .result import Result

# A day. The system's timer refuses far longer ones.
_MAX_TIME_LIMIT = 86_400
_EPISODES = 100


@dataclass(frozen=True)
class Conditions:
    """How agents act, what they are given, and for how long."""

    continuous: bool = False
    """Play ShapeAssemblyContinuous-v0, where poses are not rounded to pixels."""
    hide_outline: bool = False
    """Give agents the fragments, but not the target. Stepping ones play ShapeAssemblyJoin-v0."""
    pixels_only: bool = False
    """Give agents only pictures, and outlines traced from them."""
    time_limit: float | None = None
    """Seconds for each puzzle. What an agent has not placed by then counts as wrong."""

    def __post_init__(self) -> None:
        for name in ("continuous", "hide_outline", "pixels_only"):
            check_choice(name, getattr(self, name), (False, True))
        if self.time_limit is not None:
            seconds = check_positive("time_limit", self.time_limit, _MAX_TIME_LIMIT)
            object.__setattr__(self, "time_limit", seconds)
        if self.hide_outline and self.pixels_only:
            raise ValueError("The pictures show the outline. Give hide_outline or pixels_only.")

    def given(self) -> dict[str, Any]:
        """The conditions that differ from the default, as stored results list them."""
        return {name: value for name, value in asdict(self).items() if value}


class Scenario:
    """Puzzle i is the i-th given one, or what the environment draws for `seed + i`.

    `arguments` are the environment's, and may also hold the fields of `Conditions`.
    """

    def __init__(
        self,
        name: str,
        arguments: Mapping[str, Any],
        episodes: int | None = None,
        seed: int = 0,
        default_split: str = "test",
        task: bool = False,
    ) -> None:
        self.name, self.task = name, task
        self.seed = check_count("seed", seed, 0)
        self.episodes = check_count("episodes", _EPISODES if episodes is None else episodes, 1)
        self.split = arguments.get("split", default_split)
        check_choice("split", self.split, SPLITS)
        self.arguments = {**arguments, "split": self.split}
        stated = arguments.keys() & asdict(Conditions())
        self.conditions = Conditions(**{name: self.arguments.pop(name) for name in stated})
        for name in ("obs_type", "render_mode"):
            if name in arguments:
                raise ValueError(f"A comparison sets {name} itself. Leave it out.")
        given = self.arguments.pop("puzzles", None)
        self.puzzles = None if given is None else as_puzzle_set(given)[:episodes]
        if self.puzzles is None:
            self._source = PuzzleSource(**self.arguments)
            self._printed = self._source.settings.picture is not None
        else:
            if "split" in arguments:
                refuse_split_of_given_puzzles()
            del self.arguments["split"]
            self.episodes = len(self.puzzles)
            self._printed = any(each and each.puzzle.faces for each in self.puzzles.solutions)
            for puzzle in self.puzzles:  # Each is played in an environment of its own size.
                PuzzleSource(**self.arguments, puzzles=[puzzle])

    def entry(self, index: int) -> PuzzleEntry:
        if self.puzzles is not None:
            return self.puzzles.entry(index)
        return self._source.next_entry(self._source.seeded(self.seed + index))

    def canvas(self, index: int) -> Canvas:
        return canvas_for(self._source_of(index), self.entry(index).puzzle)

    def setup(self, index: int) -> tuple[dict[str, Any], int]:
        """The environment's arguments and the seed that give puzzle `index`, as agents get it."""
        if self.puzzles is None:
            return self.arguments, self.seed + index
        entry = concealed(self.puzzles.entry(index))
        return {**self.arguments, "puzzles": PuzzleSet([entry.puzzle], [entry.solution])}, 0

    def blank_result(self, index: int, agent: str, digest: str) -> Result:
        """A result with the settings of puzzle `index`, and no scores yet."""
        settings = self._source_of(index).describe() | {"split": self.split}
        settings["seed"] = self.seed + index if self.puzzles is None else 0
        return Result(
            agent=agent,
            agent_digest=digest,
            scenario=self.name,
            settings=settings | self.conditions.given(),
            index=index,
            puzzle="" if self.puzzles is None else self.puzzles[index].name,
            in_task=self.task,
            printed=self._printed,
        )

    def _source_of(self, index: int) -> PuzzleSource:
        if self.puzzles is None:
            return self._source
        return PuzzleSource(**self.arguments, puzzles=self.puzzles[index : index + 1])
