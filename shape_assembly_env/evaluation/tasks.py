"""A task of the open suite, and the ways to its puzzles."""

from collections.abc import Mapping
from copy import deepcopy
from dataclasses import dataclass, fields
from typing import Any

import gymnasium as gym

from ..data import PuzzleData
from ..generation.settings import GeneratorSettings
from ..internal.arrays import Observation
from ..internal.checks import check_choice
from ..puzzle_set import PuzzleSet
from .catalogue import EASY_V3, OPEN_V2, OPEN_V3
from .scenario import Scenario

# About as much work as the solver does in ten seconds.
_EVALUATIONS = 15_000
_ON_PIXELS = ("frn", "ppo", "greedy(beam=8)", "frn-fit", "frn-vertex")
_ON_POLYGONS = ("greedy", "frn-fit(beam=1)", "frn-vertex")

_CHOOSING_PUZZLES = {"puzzles", "seed", *(field.name for field in fields(GeneratorSettings))}


@dataclass(frozen=True)
class Task:
    """A frozen benchmark, from `get_task`. Puzzle i of a split is that of seed i.

    `arguments` are the environment's, and `conditions` are the keywords of `evaluate` that say what
    an agent is given. The first `episodes` puzzles of the test split decide its score. If
    `training` is given, it replaces `arguments` in the train and validation splits.
    """

    name: str
    arguments: Mapping[str, Any]
    conditions: Mapping[str, Any]
    episodes: int
    training: Mapping[str, Any] | None = None

    @property
    def environment(self) -> str:
        """The id of the environment that `make_env`, and the task's own id, open."""
        if self.conditions.get("hide_outline") and self.name not in OPEN_V2:
            return "ShapeAssemblyJoin-v0"
        if self.conditions.get("continuous"):
            return "ShapeAssemblyContinuous-v0"
        return "ShapeAssembly-v0"

    def arguments_for(self, split: str) -> dict[str, Any]:
        """The environment's arguments that give the puzzles of a split, `split` among them."""
        arguments = self.training if self.training and split != "test" else self.arguments
        return {**arguments, "split": split}

    def puzzles(self, split: str = "test", episodes: int | None = None) -> PuzzleSet:
        """The task's puzzles with their solutions, in the order in which `evaluate` plays them."""
        scenario = scenario_of(self, split, episodes)
        entries = [scenario.entry(index) for index in range(scenario.episodes)]
        return PuzzleSet([each.puzzle for each in entries], [each.solution for each in entries])

    def make_env(self, split: str = "train", **options: Any) -> gym.Env[Observation, Any]:
        """Make the task's environment, with `options` such as `obs_type`.

        `reset(seed=i)` begins puzzle i. Without a seed, `reset` cycles through the task's puzzles,
        or in the train split draws new ones. The environment of a v2 task always shows the outline.
        """
        env = gym.make(self.environment, **self._with(split, options))
        return env if split == "train" else InOrder(env, self.episodes)

    def data(self, split: str = "train", episodes: int | None = None, **options: Any) -> PuzzleData:
        """The task's puzzles as training batches, with only the inputs that its conditions allow.

        `options` are such as `batch_size`. The train split has a million puzzles unless `episodes`
        says otherwise.
        """
        if episodes is None:
            episodes = 10**6 if split == "train" else self.episodes
        given = {key: True for key in ("hide_outline", "pixels_only") if self.conditions.get(key)}
        return PuzzleData(**self._with(split, options), **given, episodes=episodes)

    def _with(self, split: str, options: Mapping[str, Any]) -> dict[str, Any]:
        if fixed := sorted(_CHOOSING_PUZZLES.intersection(options)):
            raise ValueError(
                f"The task {self.name} fixes its own puzzles. Leave out {', '.join(fixed)}, or "
                "give its `arguments`, with your changes, to the environment or to PuzzleData."
            )
        return {**self.arguments_for(split), **options}


class InOrder(gym.Wrapper[Observation, Any, Observation, Any], gym.utils.RecordConstructorArgs):
    """Gives each unseeded reset the next seed, starting again at 0 after `episodes`."""

    def __init__(self, env: gym.Env[Observation, Any], episodes: int) -> None:
        gym.utils.RecordConstructorArgs.__init__(self, episodes=episodes)
        super().__init__(env)
        self._episodes, self._next = episodes, 0

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        seed = self._next if seed is None else seed
        self._next = (seed + 1) % self._episodes
        return self.env.reset(seed=seed, options=options)


TASKS = {
    name: Task(name, arguments, conditions, 100, training)
    for name, (arguments, conditions, training) in (OPEN_V3 | EASY_V3 | OPEN_V2).items()
}
# "open" is always the newest suite.
TASK_SUITES = {
    suite: [TASKS[name] for name in names]
    for suite, names in {"open": OPEN_V3, "open-v3": OPEN_V3, "open-v2": OPEN_V2}.items()
}


def get_task(name: str) -> Task:
    """The task of that name, such as "crumbled-fracture-v3". docs/open-suite.md lists them."""
    check_choice("task", name, tuple(TASKS))
    return deepcopy(TASKS[name])


def task_env(task: str, split: str = "train", **options: Any) -> gym.Env[Observation, Any]:
    """What `gymnasium.make` calls for a task's id."""
    return get_task(task).make_env(split, **options)


def task_vector_env(task: str, split: str = "train", **options: Any) -> Any:
    """What `gymnasium.make_vec` calls for a task's id, with `num_envs` among the options."""
    chosen = get_task(task)
    return gym.make_vec(chosen.environment, **chosen._with(split, options))


def scenario_of(task: Task, split: str = "test", episodes: int | None = None) -> Scenario:
    arguments = {**task.arguments_for(split), **task.conditions}
    count = task.episodes if episodes is None else episodes
    return Scenario(task.name, arguments, count, task=True)


def our_agents(task: Task) -> list[str]:
    """The built-in agents that a task is run with by default."""
    stepping: tuple[str, ...] = _ON_PIXELS if "pixels_only" in task.conditions else _ON_POLYGONS
    stepping = ("greedy", "frn-join") if "hide_outline" in task.conditions else stepping
    return [*stepping, "glue", "solver", "oracle"]


def with_work_budget(agent: str) -> str:
    """Give "solver" a budget of work instead of a time limit, so that its scores repeat."""
    return f"solver(evaluations={_EVALUATIONS})" if agent == "solver" else agent
