"""The puzzles that a run trains on, and the ones that it validates on."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from shape_assembly_env import Assembly, Canvas, PuzzleSource, get_task
from shape_assembly_env.episodes.source import as_puzzle_set

Arguments = dict[str, Any]


class Curriculum:
    """The puzzles to train and validate on.

    `given` are the environment's arguments. If none of them chooses puzzles, they are added to each
    of the `defaults`. The outcome is `scenarios`, a list of such arguments, with a `PuzzleSource`
    for each in `sources`. Of a file's puzzles, the last tenth is held out for validation.

    `given` may also hold `continuous=True`, which is kept as the attribute `continuous`. Validation
    is then in `ShapeAssemblyContinuous-v0`, and rotations may be free. Defaults with free
    rotations need no such flag. With `task`, a task's name, `given` holds nothing else.
    """

    def __init__(self, given: Arguments, defaults: Sequence[Arguments] = ({},)) -> None:
        if given.get("split", "train") != "train":
            raise ValueError("Training draws from the train split alone. Leave out split.")
        given = dict(given)
        self.continuous = bool(given.pop("continuous", False))
        self.task = get_task(given.pop("task")) if "task" in given else None
        if self.task:
            if given or self.continuous:
                raise ValueError("A task fixes its own puzzles and actions. Give it alone.")
            given = self.task.arguments_for("train")
            self.continuous = "continuous" in self.task.conditions
        rules_only = set(given) <= {"resolution", "reward_type", "success_iou", "split"}
        if rules_only and any(default.get("rotations") == "free" for default in defaults):
            self.continuous = True
        if given.get("rotations") == "free" and not self.continuous:
            raise ValueError("Free rotations need continuous actions. Add --continuous.")
        self._conditions = {"continuous": True} if self.continuous else {}
        self._held_out: Arguments = {"split": "validation"}
        if given.get("puzzles") is not None:
            puzzles = as_puzzle_set(given["puzzles"])
            if len(puzzles) < 2:
                raise ValueError("Training needs two puzzles or more: one is kept for validation.")
            cut = len(puzzles) - max(1, len(puzzles) // 10)
            given["puzzles"] = puzzles[:cut]
            self._held_out = {"puzzles": puzzles[cut:]}
        self.scenarios = [default | given for default in defaults] if rules_only else [given]
        self.sources = [PuzzleSource(**scenario) for scenario in self.scenarios]
        self.resolution = self.sources[0].resolution

    def solution(self, rng: np.random.Generator) -> Assembly:
        """The solution of a random training puzzle."""
        return self._draw(rng)[0]

    def example(self, rng: np.random.Generator) -> tuple[Assembly, Canvas]:
        """The solution of a random training puzzle, and its canvas."""
        solution, source = self._draw(rng)
        return solution, Canvas(solution.puzzle, self.resolution, source.rotations, source.flips)

    def check_solved(self) -> None:
        """Refuse given puzzles that lack a solution, before any time is spent on training."""
        puzzles = self.scenarios[0].get("puzzles")
        for number, solution in enumerate(puzzles.solutions if puzzles else (), 1):
            if solution is None or None in solution.poses:
                raise ValueError(
                    f"This agent learns from solutions, and puzzle {number} has none. "
                    "`shape-assembly generate` and `solve` write files that do."
                )

    def validation(self) -> list[Arguments]:
        """`evaluate`'s arguments for each scenario's validation puzzles."""
        if self.task:
            return [{"task": self.task, "split": "validation"}]
        return [arguments | self._held_out | self._conditions for arguments in self.scenarios]

    def validation_sources(self) -> list[PuzzleSource]:
        """A source of each scenario's validation puzzles, for a learner that scores itself."""
        return [PuzzleSource(**scenario | self._held_out) for scenario in self.scenarios]

    def describe(self) -> list[Arguments]:
        """Every argument of each scenario, as JSON, for the weights' record."""
        task = {"task": self.task.name} if self.task else {}
        return [source.describe() | self._conditions | task for source in self.sources]

    def _draw(self, rng: np.random.Generator) -> tuple[Assembly, PuzzleSource]:
        source = self.sources[rng.integers(len(self.sources))]
        solution = source.next_entry(rng).solution
        if solution is None:
            raise ValueError("An example needs a solution, and a training puzzle has none.")
        return solution, source
