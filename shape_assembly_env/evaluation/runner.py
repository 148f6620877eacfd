"""Every agent on every puzzle, with results saved as they finish."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from ..checks import check_count
from ..compiling import plain_interrupts
from ..progress import progress_bar
from .agent import Agent
from .comparison import Comparison
from .match import Match, agent_digest, ready_agent
from .registry import split_agents
from .result import Result, append_result, load_results
from .scenario import Scenario
from .workers import play_locally, play_on_ray

RESULTS_FILE = "results.jsonl"
Agents = str | Sequence[str | Agent] | Mapping[str, str | Agent]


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
    **arguments: Any,
) -> Comparison:
    """Play each agent on the same puzzles. Other keywords are the environment's arguments.

    `agents` are names or objects, in a list or in a mapping from labels. The puzzles are those of
    seeds `seed` to `seed + episodes - 1` (100 by default) in the test split, or all of `puzzles`.
    `jobs` spreads the work over processes, and `ray` over the cluster at that address. With `out`,
    a folder, results are saved as they finish, and a repeated call goes on where it stopped.
    """
    target = arguments.get("target", "square")
    name = target if isinstance(target, str) and arguments.get("puzzles") is None else "puzzles"
    scenarios = [Scenario(name, arguments, episodes, seed)]
    matches = plan_matches(agents, scenarios, saved=out is not None)
    results = play_matches(matches, jobs, ray, None if out is None else Path(out), progress)
    return Comparison(results, scenarios)


def plan_matches(
    agents: Agents,
    scenarios: Sequence[Scenario],
    saved: bool,
    most_episodes: Mapping[str, int] | None = None,
) -> list[Match]:
    """The matches, once every agent is known to load. `most_episodes` spares the slow ones."""
    labelled = _labelled(agents)
    digests = {
        label: agent_digest(agent) if saved or isinstance(agent, str) else ""
        for label, agent in labelled.items()
    }
    for label, agent in labelled.items():
        ready_agent(agent, digests[label])
    matches = []
    for scenario in scenarios:
        blanks = [scenario.blank_result(index, "", "") for index in range(scenario.episodes)]
        for label, agent in labelled.items():
            for blank in blanks[: (most_episodes or {}).get(label)]:
                named = replace(blank, agent=label, agent_digest=digests[label])
                matches.append(Match(agent, *scenario.setup(blank.index), named))
    return matches


def play_matches(
    matches: Sequence[Match], jobs: int, ray: str | None, out: Path | None, progress: bool
) -> list[Result]:
    check_count("jobs, unless -1 for every core,", 1 if jobs == -1 else jobs, 1, 1024)
    path = out / RESULTS_FILE if out else None
    done = _saved_results(path, matches) if path and path.exists() else {}
    waiting = [match for match in matches if match.blank.key not in done]
    with progress_bar(progress) as bar:
        task = bar.add_task("", total=len(matches), completed=len(matches) - len(waiting))
        for result in play_on_ray(waiting, ray) if ray else play_locally(waiting, jobs):
            done[result.key] = result
            if path:
                append_result(path, result)
            bar.update(task, advance=1, description=f"{result.scenario}: {result.agent}")
    return [done[match.blank.key] for match in matches]


def _labelled(agents: Agents) -> dict[str, str | Agent]:
    if isinstance(agents, Mapping):
        labelled = dict(agents)
    else:
        listed = split_agents(agents) if isinstance(agents, str) else list(agents)
        labelled = {a if isinstance(a, str) else type(a).__name__: a for a in listed}
        if len(labelled) < len(listed):
            raise ValueError("Two agents have the same name. List each once, or give labels.")
    if not labelled:
        raise ValueError("Name at least one agent, such as greedy.")
    return labelled


def _saved_results(path: Path, matches: Sequence[Match]) -> dict[tuple[str, str, int], Result]:
    """More agents or more puzzles may join a saved run. Nothing else may differ."""
    settings = {(m.blank.scenario, m.blank.index): m.blank.settings for m in matches}
    digests = {match.blank.agent: match.blank.agent_digest for match in matches}
    saved = load_results(path)
    for result in saved:
        wanted = settings.get((result.scenario, result.index), result.settings)
        changes = [name for name, value in wanted.items() if result.settings.get(name) != value]
        if (result.scenario, 0) not in settings:
            changes.append(f"scenario {result.scenario!r}")
        if digests.get(result.agent, result.agent_digest) != result.agent_digest:
            changes.append(f"the code or weights of {result.agent}")
        if changes:
            raise ValueError(
                f"{path} holds results made with other settings ({', '.join(changes)}). "
                "Choose another output folder, or delete that file."
            )
    return {result.key: result for result in saved}
