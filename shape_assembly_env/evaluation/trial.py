"""A trial: one agent plays one puzzle, step by step or with all poses at once."""

import math
import platform
import warnings
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from functools import lru_cache
from typing import Any, cast

import shapely
from llvmlite.binding import get_host_cpu_name

from ..env import ShapeAssemblyContinuousEnv, ShapeAssemblyEnv
from ..episodes.source import PuzzleSource, canvas_for
from ..internal.compiling import plain_interrupts
from ..joining.env import ShapeAssemblyJoinEnv
from ..kernels.rules import IOU_ROUNDING
from ..puzzle import Assembly
from ..puzzle_set import PuzzleEntry
from ..scores import score
from ..tracing import without_outline
from . import harness
from .agent import JOINS, Agent, AnyAgent, NotApplicable
from .harness import Clock, Harness, TimeLimitError
from .registry import AGENTS, checked_agent, make_agent, parse_agent
from .result import SCORING, Result
from .scenario import Conditions
from .summary import scored


@dataclass(frozen=True)
class Trial:
    """All that a worker needs to run one trial. `blank` is its result before any play."""

    agent: str | AnyAgent
    arguments: dict[str, Any]
    seed: int
    blank: Result
    conditions: Conditions


def play_trial(trial: Trial) -> Result:
    agent = ready_agent(trial.agent, trial.blank.agent_digest)
    if trial.conditions.hide_outline and not harness.is_one_shot(agent, trial.conditions):
        agent = getattr(agent, "joining", agent)  # It has aids of its own.
    reads = harness.reads_label(agent, trial.conditions)
    aids = str(getattr(agent, "aids", "not stated"))
    # Such as "x86_64 znver4". On virtual machines, the brand's name often hides the generation.
    processor = f"{platform.machine()} {get_host_cpu_name()}"
    result = replace(trial.blank, reads=reads, aids=aids, processor=processor)
    source = PuzzleSource(**trial.arguments)
    entry = source.next_entry(source.seeded(trial.seed))
    assembly = Assembly(entry.puzzle, [None] * len(entry.puzzle.fragments))
    clock = Clock(trial.conditions.time_limit)
    try:
        with plain_interrupts():
            # An agent that fails keeps the last assembly that it reached.
            for assembly in _assemblies(agent, trial, source, entry, clock):  # noqa: B007
                pass
    except NotApplicable as error:
        result = replace(result, status="not applicable", note=str(error))
        return with_true_scores(result, entry.solution) if result.in_task else result
    except (Exception, TimeLimitError) as error:  # One agent's fault must not stop the comparison.
        note = f"{type(error).__name__}: {error}"
        # Compiled code turns the timeout into another error, so check the clock too.
        if isinstance(error, TimeLimitError) or clock.expired:
            note = f"Over the limit of {clock.limit:g} s."
        result = replace(result, status="failed", note=note)
    if entry.puzzle.faces and (face_aids := getattr(agent, "face_aids", None)) is not None:
        aids = f"{aids}, {face_aids}" if face_aids else aids
        result = replace(result, reads=f"{reads.removesuffix(' only')}, faces", aids=aids)
    timed = replace(result, seconds=clock.seconds, cpu_seconds=clock.cpu_seconds)
    return with_true_scores(with_assembly(timed, assembly), entry.solution)


def _assemblies(
    agent: Any, trial: Trial, source: PuzzleSource, entry: PuzzleEntry, clock: Clock
) -> Iterator[Assembly]:
    """What the agent has built after each of its moves."""
    if harness.is_one_shot(agent, trial.conditions):
        canvas = canvas_for(source, entry.puzzle)
        poses = harness.one_shot_poses(agent, canvas, entry.solution, trial.conditions, clock)
        yield Assembly(entry.puzzle, poses)
    elif trial.conditions.hide_outline:
        player = harness.join_player(agent)
        given = entry.solution if harness.is_oracle(agent) and entry.solution else entry.puzzle
        options = getattr(player, "join_options", {})
        env = ShapeAssemblyJoinEnv(puzzles=given, num_fragments=source.num_fragments, **options)
        with clock.running():  # Finding the candidates is part of the work, as for the solver.
            env.reset()
        yield from harness.join_steps(player, env, clock)
    else:
        yield from _step_by_step(agent, trial, clock)


def _step_by_step(agent: Agent, trial: Trial, clock: Clock) -> Iterator[Assembly]:
    if agent.obs_type == JOINS:
        raise NotApplicable("It makes joins, and so plays only where the outline is hidden.")
    kind = ShapeAssemblyContinuousEnv if trial.conditions.continuous else ShapeAssemblyEnv
    try:
        env = kind(**trial.arguments, obs_type=agent.obs_type)
        obs, _ = env.reset(seed=trial.seed)
    except ValueError as error:  # The puzzle is valid, so the spaces are at fault.
        raise NotApplicable(str(error)) from None
    player = Harness(agent, env, clock, trial.conditions.pixels_only)
    assembly, over = env.assembly, False
    while not over:
        obs, _, terminated, truncated, _ = env.step(player.action(obs, assembly))
        assembly, over = env.assembly, terminated or truncated
        yield assembly


def with_assembly(result: Result, assembly: Assembly) -> Result:
    """Add the assembly's poses, IoU, coverage and success to the result."""
    result, target = replace(result, poses=tuple(assembly.poses)), assembly.puzzle.target
    if target is None or result.outline_hidden:
        return replace(result, iou=math.nan, coverage=math.nan)
    best_iou = min(1.0, shapely.area(assembly.puzzle.fragments).sum() / target.area)
    enough = result.settings["success_iou"] * best_iou * (1 - IOU_ROUNDING)
    is_success = result.status == "played" and bool(assembly.iou >= enough)
    return replace(result, iou=assembly.iou, coverage=assembly.coverage, is_success=is_success)


def with_true_scores(result: Result, solution: Assembly | None) -> Result:
    """Add the scores that need the solution, if that is known."""
    if solution is None or not any(solution.poses):
        return result
    puzzle = without_outline(solution.puzzle) if result.outline_hidden else solution.puzzle
    assembly = Assembly(puzzle, result.poses or [None] * len(puzzle.fragments))
    result = replace(result, **asdict(score(assembly, solution)))
    if result.settings["reward_type"] == "in_place":
        return replace(result, is_success=result.status == "played" and result.in_place == 1)
    return result


def rescored(result: Result, arguments: dict[str, Any], seed: int) -> Result:
    """Score a stored result again from its poses, by the current rules."""
    result = replace(result, scoring=SCORING)
    if not scored([result]):
        return result
    source = PuzzleSource(**arguments)
    return with_true_scores(result, source.next_entry(source.seeded(seed)).solution)


def ready_agent(agent: str | AnyAgent, digest: str) -> AnyAgent:
    if isinstance(agent, str):
        return _cached_agent(agent, digest)
    return checked_agent(agent, type(agent).__name__)


@lru_cache(maxsize=32)
def _cached_agent(name: str, digest: str) -> AnyAgent:
    """The digest is in the key so that retrained weights are loaded again."""
    agent: AnyAgent = make_agent(name)
    if parse_agent(name)[0] in AGENTS and getattr(agent, "obs_type", None) != JOINS:
        # A move on a throwaway puzzle, so that compiling is not timed as the first one's.
        agent = cast(Agent, agent)
        env = ShapeAssemblyEnv(num_fragments=2, obs_type=agent.obs_type)
        obs, _ = env.reset(seed=0)
        with suppress(NotApplicable), warnings.catch_warnings(action="ignore"):
            Harness(agent, env).action(obs, env.assembly)
    return agent
