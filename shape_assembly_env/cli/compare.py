"""`shape-assembly compare`."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from rich.console import Console

from ..evaluation import table
from ..evaluation.comparison import Comparison
from ..evaluation.conditions import Conditions
from ..evaluation.games import human_results, load_games, scenarios_of
from ..evaluation.match import Match
from ..evaluation.runner import plan_matches, play_matches
from ..evaluation.scenario import Scenario
from ..evaluation.suites import SUITES, Published, Suite
from ..evaluation.summary import ranked_by_recall
from ..generation.targets import PAPER_TARGETS
from ..pages.report import write_report
from ..progress import waiting
from ..storage import locked
from .flags import ScenarioFlags, parse

_DEFAULT_AGENTS = "random,greedy,frn,oracle"
_ONE_SHOT_AGENTS = "solver,oracle"


@dataclass(frozen=True, kw_only=True)
class Compare:
    """Put agents through the same puzzles, print the table and write a report.

    Example: shape-assembly compare --agents "greedy,greedy(beam=8),frn" --target hexagon
    """

    agents: str | None = None
    """Names or module:Class, with commas; random,greedy,frn,oracle unless given."""
    suite: Literal["paper", "hard", "open"] | None = None
    """A standard set of scenarios and agents. open has the tasks that ours do not solve."""
    games: Path | None = None
    """Games recorded by `play`. The agents play their puzzles, beside a human row."""
    episodes: int | None = None
    """Puzzles in each scenario: 100, or all of a file's, unless given."""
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


def run(words: Sequence[str]) -> None:
    options = parse(Compare, "compare", words)
    given = [options.suite, options.games, options.scenario != ScenarioFlags()]
    if sum(map(bool, given)) > 1:
        raise ValueError(
            "--suite, --games and the scenario flags each choose the puzzles. Give one."
        )
    if options.games and options.conditions.given():
        raise ValueError("Agents play --games on the terms that the person had. Give no others.")
    suite, results = SUITES[options.suite] if options.suite else None, []
    if suite:
        scenarios = _suite_scenarios(suite, options)
    elif options.games:
        games = load_games(options.games)[: options.episodes]
        scenarios, results = scenarios_of(games), human_results(games)
    else:
        scenarios = _flagged_scenarios(options)
    with waiting("Loading the agents; the first time, they are compiled"):
        matches = _matches(scenarios, suite, options)
    out = options.out or _default_folder(matches)
    with locked(out):
        results += play_matches(matches, options.jobs, options.ray, out, True, options.remeasure)
        by_recall = bool(suite and suite.frozen)
        results = ranked_by_recall(results) if by_recall else results
        order = [scenario.name for scenario in scenarios]
        results.sort(key=lambda result: order.index(result.scenario))
        _report(Comparison(results, scenarios, by_recall), out, suite.published if suite else {})


def _matches(scenarios: Sequence[Scenario], suite: Suite | None, options: Compare) -> list[Match]:
    most_episodes = suite.agents if suite and not options.episodes else None
    if options.agents or not suite:
        default = _ONE_SHOT_AGENTS if options.conditions.hide_outline else _DEFAULT_AGENTS
        return plan_matches(options.agents or default, scenarios, True, most_episodes)
    matches = []
    for scenario in scenarios:
        agents = list(suite.lineups.get(scenario.name, suite.agents))
        matches += plan_matches(agents, [scenario], True, most_episodes)
    return matches


def _suite_scenarios(suite: Suite, options: Compare) -> list[Scenario]:
    conditions = options.conditions.given()
    if suite.frozen and (conditions or options.seed):
        raise ValueError(
            f"The {options.suite} suite fixes its own seed, actions, inputs and time limit. "
            "Leave those flags out, or give a task's scenario flags instead of --suite."
        )
    episodes = options.episodes or max(suite.agents.values())
    return [
        Scenario(name, {**arguments, **conditions}, episodes, options.seed)
        for name, arguments in suite.scenarios.items()
    ]


def _report(comparison: Comparison, out: Path, published: Published) -> None:
    # Wide enough for any table: a narrow terminal wraps lines, where rich would cut figures off.
    Console(width=1000).print(table.as_rich(comparison.summary, published))
    print("", *table.notes(comparison.summary), sep="\n", flush=True)
    with waiting("Drawing the report"):
        write_report(comparison, out, published)
    print(f"Wrote {out / 'report.html'} and {out / 'gallery.png'}, with the tables and results.")


def _flagged_scenarios(options: Compare) -> list[Scenario]:
    flags = options.scenario
    arguments = flags.arguments(options.seed) | options.conditions.given()
    if flags.puzzles is not None:
        return [Scenario(flags.puzzles.stem, arguments, options.episodes)]
    targets = flags.targets() or {name: name for name in PAPER_TARGETS}
    return [
        Scenario(name, arguments | {"target": target}, options.episodes, options.seed)
        for name, target in targets.items()
    ]


def _default_folder(matches: Sequence[Match]) -> Path:
    """The same command finds the same folder again, and no other command does."""
    plan = [(match.blank.key, match.blank.settings, match.blank.agent_digest) for match in matches]
    return Path("results", hashlib.sha256(json.dumps(plan).encode()).hexdigest()[:8])
