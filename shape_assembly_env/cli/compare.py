"""`shape-assembly compare`."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from rich.console import Console

from ..evaluation import table
from ..evaluation.games import human_results, load_games, scenarios_of
from ..evaluation.runner import Comparison, plan_trials, play_trials, task_scenario
from ..evaluation.scenario import Conditions, Scenario
from ..evaluation.suites import SUITES, Published, Suite
from ..evaluation.tasks import TASK_SUITES, get_task, our_agents
from ..evaluation.trial import Trial
from ..generation.targets import PAPER_TARGETS
from ..internal.progress import waiting
from ..internal.storage import locked
from ..pages.report import write_report
from .flags import ScenarioFlags

_DEFAULT_AGENTS = "random,greedy,frn,oracle"
_ONE_SHOT_AGENTS = "solver,oracle"


@dataclass(frozen=True, kw_only=True)
class CompareFlags:
    """Put agents through the same puzzles, print the table and write a report.

    Example: shape-assembly compare --agents "greedy,greedy(beam=8),frn" --target hexagon
    """

    agents: str | None = None
    """Names or module:Class, with commas; random,greedy,frn,oracle unless given."""
    suite: Literal["paper", "hard", "open", "open-v3", "open-v2"] | None = None
    """Standard scenarios and agents. open, now open-v3, has tasks that ours do not solve."""
    task: str | None = None
    """A task of the open suite, such as many-bsp-v3; several, with commas. It takes --split."""
    games: Path | None = None
    """Games recorded by `play`. The agents play their puzzles, beside a human row."""
    episodes: int | None = None
    """Puzzles in each scenario: 100, a task's own or all of a file's, unless given."""
    seed: int = 0
    """The first puzzle's seed."""
    out: Path | None = None
    """The folder for results and report; one under results/ unless given. A stopped run goes on."""
    remeasure: bool = False
    """Play again, in place of the results that the folder holds for these agents."""
    jobs: int = 1
    """Processes to use; -1 for every core."""
    ray: str | None = None
    """The address of a Ray cluster to use instead."""
    conditions: Conditions
    scenario: ScenarioFlags


def run(options: CompareFlags) -> None:
    names = dict.fromkeys(map(str.strip, options.task.split(","))) if options.task else {}
    tasks = [*map(get_task, names), *TASK_SUITES.get(options.suite or "", [])]
    flags = replace(options.scenario, split=None) if tasks else options.scenario
    if sum(map(bool, [options.suite, options.task, options.games, flags != ScenarioFlags()])) > 1:
        raise ValueError(
            "--suite, --task, --games and the scenario flags each choose the puzzles. Give one."
        )
    conditions, episodes, seed = options.conditions.given(), options.episodes, options.seed
    if options.games and conditions:
        raise ValueError("Agents play --games on the terms that the person had. Give no others.")
    suite, results = SUITES.get(options.suite or ""), []
    if tasks:
        given = options.scenario.arguments() | conditions
        scenarios = [task_scenario(task, given, episodes, seed) for task in tasks]
    elif suite:
        scenarios = [
            Scenario(name, {**given, **conditions}, episodes or max(suite.agents.values()), seed)
            for name, given in suite.scenarios.items()
        ]
    elif options.games:
        games = load_games(options.games)[:episodes]
        scenarios, results = scenarios_of(games), human_results(games)
    else:
        scenarios = _flagged_scenarios(options)
    with waiting("Loading the agents"):
        trials = _trials(scenarios, suite, options)
    out = options.out or _default_folder(trials)
    with locked(out):
        results += play_trials(trials, options.jobs, options.ray, out, True, options.remeasure)
        order = [scenario.name for scenario in scenarios]
        results.sort(key=lambda result: order.index(result.scenario))
        report(Comparison(results, scenarios), out, suite.published if suite else None)


def _trials(
    scenarios: Sequence[Scenario], suite: Suite | None, options: CompareFlags
) -> list[Trial]:
    if not options.agents and scenarios[0].task:
        plans = (plan_trials(our_agents(get_task(each.name)), [each], True) for each in scenarios)
        return [trial for plan in plans for trial in plan]
    default = _ONE_SHOT_AGENTS if options.conditions.hide_outline else _DEFAULT_AGENTS
    most_episodes = suite.agents if suite and not options.episodes else None
    agents = options.agents or (list(suite.agents) if suite else default)
    return plan_trials(agents, scenarios, True, most_episodes)


def report(comparison: Comparison, out: Path, published: Published | None = None) -> None:
    # Wide enough for any table: a narrow terminal wraps lines, where rich would cut figures off.
    Console(width=1000).print(table.as_rich(comparison.summary, published))
    print("", *table.notes(comparison.summary), sep="\n", flush=True)
    with waiting("Drawing the report"):
        write_report(comparison, out, published)
    print(f"Wrote {out / 'report.html'} and {out / 'gallery.png'}, with the tables and results.")


def _flagged_scenarios(options: CompareFlags) -> list[Scenario]:
    flags = options.scenario
    arguments = flags.arguments(options.seed) | options.conditions.given()
    if flags.puzzles is not None:
        return [Scenario(flags.puzzles.stem, arguments, options.episodes)]
    default = ("square",) if flags.cuts == "tiles" else PAPER_TARGETS  # Tiles need a rectangle.
    targets = flags.targets() or {name: name for name in default}
    return [
        Scenario(name, arguments | {"target": target}, options.episodes, options.seed)
        for name, target in targets.items()
    ]


def _default_folder(trials: Sequence[Trial]) -> Path:
    """The same command finds the same folder again, and no other command does."""
    plan = [(trial.blank.key, trial.blank.settings, trial.blank.agent_digest) for trial in trials]
    return Path("results", hashlib.sha256(json.dumps(plan).encode()).hexdigest()[:8])
