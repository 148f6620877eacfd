"""The puzzles that a run trains on, and the ones that it validates on."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from shape_assembly_env import Assembly, Canvas
from shape_assembly_env.evaluation.scenario import Scenario, describe_arguments
from shape_assembly_env.puzzle_set import PuzzleSet
from shape_assembly_env.settings import Settings
from shape_assembly_env.source import Source, as_puzzle_set

Arguments = dict[str, Any]


class Curriculum:
    """A trainer's default scenarios, or the user's one if they gave any flag that makes puzzles.

    Of a file's puzzles, the last tenth is held out for validation.
    """

    def __init__(self, given: Arguments, defaults: Sequence[Arguments]) -> None:
        if given.get("split", "train") != "train":
            raise ValueError("Training draws from the train split alone. Leave out split.")
        self._held_out: PuzzleSet | None = None
        if given.get("puzzles") is not None:
            puzzles = as_puzzle_set(given["puzzles"])
            if len(puzzles) < 2:
                raise ValueError("Training needs two puzzles or more: one is kept for validation.")
            cut = len(puzzles) - max(1, len(puzzles) // 10)
            given, self._held_out = given | {"puzzles": puzzles[:cut]}, puzzles[cut:]
        rules_only = set(given) <= {"resolution", "reward_type", "success_iou", "split"}
        self.scenarios = [default | given for default in defaults] if rules_only else [given]
        self.sources = [Source(Settings(**scenario)) for scenario in self.scenarios]
        self.resolution = self.sources[0].settings.resolution

    def example(self, rng: np.random.Generator) -> tuple[Assembly, Canvas]:
        """A solved training puzzle."""
        source = self.sources[rng.integers(len(self.sources))]
        deal = source.next_deal(rng)
        assert deal.solution is not None
        return deal.solution, Canvas(deal.puzzle, self.resolution, source.rotations, source.flips)

    def check_solved(self) -> None:
        puzzles = self.scenarios[0].get("puzzles")
        for number, solution in enumerate(puzzles.solutions if puzzles else (), 1):
            if solution is None or None in solution.poses:
                raise ValueError(
                    f"This agent learns from solutions, and puzzle {number} has none. "
                    "`shape-assembly generate` and `solve` write files that do."
                )

    def validation(self, episodes: int) -> list[Scenario]:
        scenarios = []
        for number, arguments in enumerate(self.scenarios):
            held_out = {"split": "validation", "puzzles": self._held_out}
            scenarios.append(Scenario(str(number), arguments | held_out, episodes))
        return scenarios

    def describe(self) -> list[Arguments]:
        return [describe_arguments(scenario) for scenario in self.scenarios]
