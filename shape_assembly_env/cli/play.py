"""`shape-assembly play`."""

import secrets
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import count
from pathlib import Path

import tyro

from ..drawing.window import check_display
from ..episodes.source import PuzzleSource
from ..evaluation.games import Game, GameSettings, load_games
from ..evaluation.registry import split_agents
from ..evaluation.runner import task_scenario
from ..evaluation.scenario import Scenario
from ..evaluation.tasks import get_task
from ..evaluation.trial import ready_agent
from ..game.app import FIRST_SIZE, play
from ..game.session import Session
from ..internal.storage import check_writable
from ..puzzle import Rotations
from .flags import ScenarioFlags


@dataclass(frozen=True, kw_only=True)
class PlayFlags:
    """Assemble puzzles by hand, or watch an agent do it. F1 lists the keys.

    Example: shape-assembly play --target hexagon --rotations 4 --record games.jsonl
    """

    file: tyro.conf.Positional[Path | None] = None
    """A puzzle file, or a shipped puzzle: tangram, cross, tile, jigsaw."""
    seed: int | None = None
    """The first puzzle's seed, as `compare` counts them; a random one unless given."""
    agent: str | None = None
    """Watch this agent, a step at a time."""
    agents: str = "frn,greedy,frn-fit,solver,oracle"
    """Those that give hints, and whose scores stand beside yours at the end. For a puzzle with a
    picture, they are oracle,solver unless given."""
    record: Path | None = None
    """Add each finished game to this file, for `compare --games`."""
    continuous: bool = False
    """Play ShapeAssemblyContinuous-v0, which does not round poses. A picture implies it."""
    task: str | None = None
    """Play a task of the open suite that gives the outline."""
    scenario: ScenarioFlags


def run(options: PlayFlags) -> None:
    if options.agent and options.record:
        raise ValueError("--record keeps people's games, not those of --agent. Leave one out.")
    if options.file and options.scenario.puzzles:
        raise ValueError("Give the puzzle file once, with or without --puzzles.")
    if options.record and options.record.exists() and options.record.stat().st_size:
        load_games(options.record)  # So that games are never added to some other file.
    elif options.record:
        check_writable(options.record)
    flags = replace(options.scenario, puzzles=options.file or options.scenario.puzzles)
    if flags.picture and flags.picture_size is None:
        flags = replace(flags, picture_size=FIRST_SIZE[1])
    seed = secrets.randbelow(10**6) if options.seed is None else options.seed
    arguments = flags.arguments(seed)
    arguments |= {"continuous": True} if options.continuous else {}
    if options.task:
        arguments = task_scenario(options.task, arguments, None, 0).arguments
        conditions = get_task(options.task).conditions
        if conditions.get("hide_outline"):
            raise ValueError(f"The game needs an outline, and {options.task} hides it.")
        arguments |= {"continuous": "continuous" in conditions}
    scenario = Scenario("", arguments, None, seed)
    # The default agents load later, behind the open window.
    named = [] if options.agents == PlayFlags.agents else split_agents(options.agents)
    others, first = split_agents(options.agents), scenario.entry(0)
    if first.puzzle.faces:
        # Poses that are rounded to pixels would leave cracks in the picture, and the hints of
        # agents that pack by shape alone would spoil it.
        scenario = Scenario("", arguments | {"continuous": True}, None, seed)
        others = named or (["oracle", "solver"] if first.solution else ["solver"])
    agents = list(dict.fromkeys(filter(None, [options.agent, *others])))
    if not agents:
        raise ValueError("Name at least one agent, such as greedy.")
    check_display()
    for name in filter(None, [options.agent, *named]):
        ready_agent(name, "")
    play(Session(games_of(scenario), agents, bool(options.agent), options.record))


def games_of(scenario: Scenario) -> Iterator[Game]:
    """New games without end. A file's puzzles come round again."""
    for number in count():
        index = number % len(scenario.puzzles) if scenario.puzzles else number
        source, entry = PuzzleSource(**scenario.setup(index)[0]), scenario.entry(index)
        if not scenario.puzzles:
            assert entry.solution is not None
            puzzle = replace(entry.puzzle, name=f"seed {scenario.seed + index}")
            entry = replace(entry, puzzle=puzzle, solution=replace(entry.solution, puzzle=puzzle))
        continuous = scenario.conditions.continuous
        # A file's free turns are played in steps where actions are pixels. The flag is refused.
        free = source.free if continuous else source.settings.rotations == "free"
        rotations: Rotations = "free" if free else source.rotations
        rules = (source.resolution, rotations, source.flips, source.settings.success_iou)
        yield Game(entry, GameSettings(*rules, continuous))
