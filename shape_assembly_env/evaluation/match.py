"""One agent on one puzzle: step by step through the environment, or with all poses at once."""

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
from . import seat
from .agent import JOINS, Agent, AnyAgent, NotApplicable
from .registry import AGENTS, checked_agent, make_agent, parse_agent
from .result import SCORING, Result
from .scenario import Conditions
from .seat import Clock, OutOfTime, SteppingSeat
from .summary import scored


@dataclass(frozen=True)
class Match:
    """All that a worker needs. `blank` is the result with nothing played yet."""

    agent: str | AnyAgent
    arguments: dict[str, Any]
    seed: int
    blank: Result
    conditions: Conditions


def play_match(match: Match) -> Result:
    agent = ready_agent(match.agent, match.blank.agent_digest)
    if match.conditions.hide_outline and not seat.plays_at_once(agent, match.conditions):
        agent = getattr(agent, "joining", agent)  # It has aids of its own.
    reads = seat.what_it_reads(agent, match.conditions)
    aids = str(getattr(agent, "aids", "not stated"))
    # Such as "x86_64 znver4". On virtual machines, the brand's name often hides the generation.
    processor = f"{platform.machine()} {get_host_cpu_name()}"
    result = replace(match.blank, reads=reads, aids=aids, processor=processor)
    source = PuzzleSource(**match.arguments)
    entry = source.next_entry(source.seeded(match.seed))
    assembly = Assembly(entry.puzzle, [None] * len(entry.puzzle.fragments))
    clock = Clock(match.conditions.time_limit)
    try:
        with plain_interrupts():
            # An agent that fails keeps the last assembly that it reached.
            for assembly in _assemblies(agent, match, source, entry, clock):  # noqa: B007
                pass
    except NotApplicable as error:
        result = replace(result, status="not applicable", note=str(error))
        return with_true_scores(result, entry.solution) if result.in_task else result
    except (Exception, OutOfTime) as error:  # One agent's fault must not stop the comparison.
        note = f"{type(error).__name__}: {error}"
        # Compiled code passes an alarm on as another error, so the clock is asked as well.
        if isinstance(error, OutOfTime) or clock.expired:
            note = f"Over the limit of {clock.limit:g} s."
        result = replace(result, status="failed", note=note)
    if entry.puzzle.faces and (face_aids := getattr(agent, "face_aids", None)) is not None:
        aids = f"{aids}, {face_aids}" if face_aids else aids
        result = replace(result, reads=f"{reads.removesuffix(' only')}, faces", aids=aids)
    timed = replace(result, seconds=clock.seconds, cpu_seconds=clock.cpu_seconds)
    return with_true_scores(with_assembly(timed, assembly), entry.solution)


def _assemblies(
    agent: Any, match: Match, source: PuzzleSource, entry: PuzzleEntry, clock: Clock
) -> Iterator[Assembly]:
    """What the agent has built after each of its moves."""
    if seat.plays_at_once(agent, match.conditions):
        canvas = canvas_for(source, entry.puzzle)
        poses = seat.poses_at_once(agent, canvas, entry.solution, match.conditions, clock)
        yield Assembly(entry.puzzle, poses)
    elif match.conditions.hide_outline:
        player = seat.join_player(agent)
        given = entry.solution if seat.is_oracle(agent) and entry.solution else entry.puzzle
        options = getattr(player, "join_options", {})
        env = ShapeAssemblyJoinEnv(puzzles=given, num_fragments=source.num_fragments, **options)
        with clock.running():  # Finding the candidates is part of the work, as for the solver.
            env.reset()
        yield from seat.join_steps(player, env, clock)
    else:
        yield from _step_by_step(agent, match, clock)


def _step_by_step(agent: Agent, match: Match, clock: Clock) -> Iterator[Assembly]:
    if agent.obs_type == JOINS:
        raise NotApplicable("It makes joins, and so plays only where the outline is hidden.")
    kind = ShapeAssemblyContinuousEnv if match.conditions.continuous else ShapeAssemblyEnv
    try:
        env = kind(**match.arguments, obs_type=agent.obs_type)
        obs, _ = env.reset(seed=match.seed)
    except ValueError as error:  # The puzzle was made already, so it is its observation or action.
        raise NotApplicable(str(error)) from None
    player = SteppingSeat(agent, env, clock, match.conditions.pixels_only)
    assembly, over = env.assembly, False
    while not over:
        obs, _, terminated, truncated, _ = env.step(player.action(obs, assembly))
        assembly, over = env.assembly, terminated or truncated
        yield assembly


def with_assembly(result: Result, assembly: Assembly) -> Result:
    """The result with the assembly's poses, and its scores of packing."""
    result, target = replace(result, poses=tuple(assembly.poses)), assembly.puzzle.target
    if target is None or result.outline_hidden:
        return replace(result, iou=math.nan, coverage=math.nan)
    best_iou = min(1.0, shapely.area(assembly.puzzle.fragments).sum() / target.area)
    enough = result.settings["success_iou"] * best_iou * (1 - IOU_ROUNDING)
    is_success = result.status == "played" and bool(assembly.iou >= enough)
    return replace(result, iou=assembly.iou, coverage=assembly.coverage, is_success=is_success)


def with_true_scores(result: Result, solution: Assembly | None) -> Result:
    """The result with its scores against the solution, if that is known."""
    if solution is None or not any(solution.poses):
        return result
    puzzle = without_outline(solution.puzzle) if result.outline_hidden else solution.puzzle
    assembly = Assembly(puzzle, result.poses or [None] * len(puzzle.fragments))
    result = replace(result, **asdict(score(assembly, solution)))
    if result.settings["reward_type"] == "in_place":
        return replace(result, is_success=result.status == "played" and result.in_place == 1)
    return result


def rescored(result: Result, arguments: dict[str, Any], seed: int) -> Result:
    """Scored from its poses by today's rules. With none, a task gives those of placing nothing."""
    result = replace(result, scoring=SCORING)
    if not scored([result]):
        return result
    source = PuzzleSource(**arguments)
    return with_true_scores(result, source.next_entry(source.seeded(seed)).solution)


def ready_agent(agent: str | AnyAgent, digest: str) -> AnyAgent:
    if isinstance(agent, str):
        return _made_once(agent, digest)
    return checked_agent(agent, type(agent).__name__)


@lru_cache(maxsize=32)
def _made_once(name: str, digest: str) -> AnyAgent:
    """The digest is in the key so that retrained weights are loaded again."""
    agent: AnyAgent = make_agent(name)
    if parse_agent(name)[0] in AGENTS and getattr(agent, "obs_type", None) != JOINS:
        # A move on a throwaway puzzle, so that compiling is not timed as the first one's.
        agent = cast(Agent, agent)
        env = ShapeAssemblyEnv(num_fragments=2, obs_type=agent.obs_type)
        obs, _ = env.reset(seed=0)
        with suppress(NotApplicable), warnings.catch_warnings(action="ignore"):
            SteppingSeat(agent, env).action(obs, env.assembly)
    return agent
