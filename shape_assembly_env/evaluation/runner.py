"""A comparison: every agent on every puzzle, with results saved as they finish."""

import math
import os
import sys
from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path
from typing import Any

from ..internal.checks import check_count
from ..internal.compiling import plain_interrupts
from ..internal.progress import progress_bar
from ..internal.storage import locked
from ..internal.wording import shareable_name, without_folders
from ..puzzle import Assembly
from ..tracing import without_outline
from .agent import AnyAgent
from .identity import agent_digest, ignoring_self_changes
from .registry import split_agents
from .result import Result, append_result
from .resuming import reusable_results
from .scenario import Conditions, Scenario
from .summary import Summary, grouped, summarise
from .table import as_markdown
from .tasks import Task, get_task, scenario_of, with_work_budget
from .trial import Trial, ready_agent
from .workers import play_locally, play_on_ray

RESULTS_FILE = "results.jsonl"
Agents = str | Sequence[str | AnyAgent] | Mapping[str, str | AnyAgent]


class Comparison:
    """The results of several agents on the same puzzles. It prints as a Markdown table.

    `results` has a `Result` for each agent and puzzle, and `summary` a `Summary` for each agent and
    scenario. Agents are ranked by `assembled` in a task, with faces, or where the outline was
    hidden, and otherwise by IoU. A task's summary has the best agent first.
    """

    def __init__(self, results: Sequence[Result], scenarios: Sequence[Scenario] = ()) -> None:
        self.results = tuple(results)
        self._scenarios = {scenario.name: scenario for scenario in scenarios}
        order = list(dict.fromkeys(result.scenario for result in results))
        tasks = {result.scenario for result in results if result.in_task}

        def rank(row: Summary) -> tuple[int, float]:
            score = getattr(row, row.ranked_by) if row.scenario in tasks else 0
            return order.index(row.scenario), math.inf if math.isnan(score) else -score

        rows = map(summarise, grouped(results).values())
        self.summary = tuple(sorted(rows, key=rank))

    def assembly(self, result: Result) -> Assembly:
        """What the agent built."""
        puzzle = self._scenarios[result.scenario].entry(result.index).puzzle
        puzzle = without_outline(puzzle) if result.outline_hidden else puzzle
        return Assembly(puzzle, result.poses or [None] * len(puzzle.fragments))

    def solution(self, result: Result) -> Assembly | None:
        """The true assembly of the result's puzzle, if it is known."""
        return self._scenarios[result.scenario].entry(result.index).solution

    def __repr__(self) -> str:
        return as_markdown(self.summary)


@plain_interrupts()
def evaluate(
    agents: Agents,
    *,
    episodes: int | None = None,
    seed: int = 0,
    jobs: int = 1,
    ray: str | None = None,
    out: str | os.PathLike[str] | None = None,
    progress: bool = False,
    remeasure: bool = False,
    continuous: bool = False,
    hide_outline: bool = False,
    pixels_only: bool = False,
    time_limit: float | None = None,
    task: str | Task | None = None,
    **arguments: Any,
) -> Comparison:
    """Run each agent on the same puzzles, and return a `Comparison`.

    `agents` are names or objects, in a list or in a mapping from labels. Other keywords are the
    environment's arguments. The puzzles are those of seeds `seed` to `seed + episodes - 1` (100 by
    default) in the test split, or all of `puzzles`. `jobs` spreads the work over processes, and
    `ray` over the cluster at that address. With `out`, a folder, results are saved as they finish,
    and a repeated call resumes. `remeasure` replaces these agents' saved results instead.

    `continuous` plays `ShapeAssemblyContinuous-v0`. `hide_outline` gives agents no target,
    and `pixels_only` gives agents only pictures and outlines traced from them. `time_limit` is in
    seconds for each puzzle: what an agent has not placed by then counts as wrong.

    A `task`, or its name, fixes the puzzles and the conditions. Only `split` and `episodes` may
    then be chosen.
    """
    conditions = Conditions(continuous, hide_outline, pixels_only, time_limit)
    arguments |= conditions.given()
    if task is None:
        target = arguments.get("target", "square")
        name = target if isinstance(target, str) and arguments.get("puzzles") is None else "puzzles"
        scenarios = [Scenario(name, arguments, episodes, seed)]
    else:
        scenarios = [task_scenario(task, arguments, episodes, seed)]
    trials = plan_trials(agents, scenarios, saved=out is not None)
    folder = None if out is None else Path(out)
    with locked(folder) if folder else nullcontext():
        results = play_trials(trials, jobs, ray, folder, progress, remeasure)
    return Comparison(results, scenarios)


def task_scenario(
    task: str | Task, arguments: Mapping[str, Any], episodes: int | None, seed: int
) -> Scenario:
    task = task if isinstance(task, Task) else get_task(task)
    if fixed := [name for name in arguments if name != "split"] + ["seed"] * bool(seed):
        raise ValueError(
            f"The task {task.name} fixes its own puzzles and conditions. Leave out "
            f"{', '.join(fixed)}, or give a task's arguments without its name."
        )
    return scenario_of(task, arguments.get("split", "test"), episodes)


def plan_trials(
    agents: Agents,
    scenarios: Sequence[Scenario],
    saved: bool,
    most_episodes: Mapping[str, int] | None = None,
) -> list[Trial]:
    """Check that each agent loads, and list the trials. `most_episodes` caps slow agents."""
    labelled = _labelled(agents)
    if all(scenario.task and not scenario.conditions.time_limit for scenario in scenarios):
        labelled |= {key: with_work_budget(a) for key, a in labelled.items() if isinstance(a, str)}
    digests = {
        label: agent_digest(agent) if saved or isinstance(agent, str) else ""
        for label, agent in labelled.items()
    }
    for label, agent in labelled.items():
        ready_agent(agent, digests[label])
    trials = []
    for scenario in scenarios:
        blanks = [scenario.blank_result(index, "", "") for index in range(scenario.episodes)]
        for label, agent in labelled.items():
            for blank in blanks[: (most_episodes or {}).get(label)]:
                named = replace(blank, agent=label, agent_digest=digests[label])
                arguments, seed = scenario.setup(blank.index)
                trials.append(Trial(agent, arguments, seed, named, scenario.conditions))
    return trials


def play_trials(
    trials: Sequence[Trial],
    jobs: int,
    ray: str | None,
    out: Path | None,
    progress: bool,
    remeasure: bool,
) -> list[Result]:
    """Each trial's result: read from `out`, which the caller has locked, or else played."""
    check_count("jobs, unless -1 for every core,", 1 if jobs == -1 else jobs, 1, 1024)
    path = out / RESULTS_FILE if out else None
    agents = {trial.blank.agent: trial.agent for trial in trials if path}
    with ignoring_self_changes(agents.values()):
        done = reusable_results(path, trials, remeasure) if path and path.exists() else {}
        if done:
            print(
                f"Reusing {len(done):,} of {len(trials):,} results from {path}. "
                "To play them again, add --remeasure (remeasure=True).",
                file=sys.stderr,
            )
        waiting = [trial for trial in trials if trial.blank.key not in done]
        with progress_bar(progress) as bar:
            task = bar.add_task("", total=len(trials), completed=len(trials) - len(waiting))
            for result in play_on_ray(waiting, ray) if ray else play_locally(waiting, jobs):
                done[result.key] = result = replace(result, note=without_folders(result.note))
                if path:
                    append_result(path, result)
                bar.update(task, advance=1, description=f"{result.scenario}: {result.agent}")
    return [done[trial.blank.key] for trial in trials]


def _labelled(agents: Agents) -> dict[str, str | AnyAgent]:
    if isinstance(agents, Mapping):
        labelled = dict(agents)
    else:
        listed = split_agents(agents) if isinstance(agents, str) else list(agents)
        labelled = {
            shareable_name(a) if isinstance(a, str) else type(a).__name__: a for a in listed
        }
        if len(labelled) < len(listed):
            raise ValueError("Two agents have the same name. List each once, or give labels.")
    if not labelled:
        raise ValueError("Name at least one agent, such as greedy.")
    return labelled
