"""One agent on one puzzle, through the environment's own `step`."""

import time
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

import numpy as np

from ..compiling import plain_interrupts
from ..env import ShapeAssemblyEnv
from ..puzzle import Assembly, puzzle_digest
from ..scores import score
from .agent import Agent, NotApplicable
from .registry import AGENTS, agent_factory, checked_agent, make_agent, parse_agent
from .result import Result


@dataclass(frozen=True)
class Match:
    """All that a worker needs. `blank` is the result with nothing played yet."""

    agent: str | Agent
    arguments: dict[str, Any]
    seed: int
    blank: Result


def play_match(match: Match) -> Result:
    agent = ready_agent(match.agent, match.blank.agent_digest)
    result = replace(match.blank, reads=str(getattr(agent, "reads", "not stated")))
    try:
        env = ShapeAssemblyEnv(**match.arguments, obs_type=agent.obs_type)
    except ValueError as error:  # The arguments are checked, so it is this type of observation.
        return replace(result, status="not applicable", note=str(error))
    obs, info = env.reset(seed=match.seed)
    seconds, over = 0.0, False
    try:
        with plain_interrupts():
            seconds += introduce(agent, env)
            while not over:
                assembly, start = env.assembly, time.perf_counter()
                action = agent.act(obs, assembly)
                seconds += time.perf_counter() - start
                obs, _, terminated, truncated, info = env.step(action)
                over = terminated or truncated
    except NotApplicable as error:
        return replace(result, status="not applicable", note=str(error))
    except Exception as error:  # One agent's fault must not stop the comparison.
        result = replace(result, status="failed", note=f"{type(error).__name__}: {error}")
    played = replace(
        result,
        puzzle=env.puzzle.name,
        iou=info["iou"],
        coverage=info["coverage"],
        is_success=info["is_success"] and over,
        seconds=seconds,
        poses=tuple(env.assembly.poses),
    )
    return with_true_scores(played, env.solution)


def with_true_scores(result: Result, solution: Assembly | None) -> Result:
    """The result with its scores against the solution, if that is known."""
    if solution is None or not any(solution.poses):
        return result
    scores = score(Assembly(solution.puzzle, result.poses), solution)
    return replace(result, in_place=scores.in_place, recall=scores.recall)


def introduce(agent: Agent, env: ShapeAssemblyEnv) -> float:
    """Reset the agent for the environment's puzzle, and return the seconds that it took."""
    if type(agent) is agent_factory("oracle"):
        agent.solution = env.solution  # type: ignore[attr-defined]
    # Seeded by what the agent sees anyway, so that its generator cannot give the seed away.
    rng = np.random.default_rng(int.from_bytes(puzzle_digest(env.puzzle)))
    puzzle, canvas, start = env.puzzle, env.canvas, time.perf_counter()
    agent.reset(puzzle, canvas, rng)
    return time.perf_counter() - start


def ready_agent(agent: str | Agent, digest: str) -> Agent:
    if isinstance(agent, str):
        return _made_once(agent, digest)
    return checked_agent(agent, type(agent).__name__)


@lru_cache(maxsize=32)
def _made_once(name: str, digest: str) -> Agent:
    """The digest is in the key so that retrained weights are loaded again."""
    agent = make_agent(name)
    if parse_agent(name)[0] in AGENTS:
        # A move on a throwaway puzzle, so that compiling is not timed as the first one's.
        env = ShapeAssemblyEnv(num_fragments=2, obs_type=agent.obs_type)
        obs, _ = env.reset(seed=0)
        with suppress(NotApplicable):
            introduce(agent, env)
            agent.act(obs, env.assembly)
    return agent
