"""The harness around an agent: what it is shown, checks of what it returns, and its clock."""

import inspect
import signal
import threading
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..canvas import Canvas
from ..continuous_canvas import ContinuousCanvas
from ..env import ShapeAssemblyEnv
from ..internal.arrays import Observation
from ..internal.launch import on_signals
from ..joining.env import ShapeAssemblyJoinEnv
from ..puzzle import Assembly, Pose, Puzzle, puzzle_digest
from ..tracing import TracedCanvas, traced_puzzle, without_outline
from .agent import JOINS, Agent, AnyAgent, NotApplicable, OneShotAgent
from .registry import agent_factory
from .scenario import Conditions

# In degrees. An angle this near a whole turn is rounding, and no turn.
_NO_TURN = 1e-6


class TimeLimitError(BaseException):
    """Not an Exception, so that an agent's own `except Exception` lets it through."""


class Clock:
    """Times the agent. Only the time inside `running` counts, so the environment's does not."""

    def __init__(self, limit: float | None = None) -> None:
        self.limit, self.seconds, self.cpu_seconds = limit, 0.0, 0.0

    @contextmanager
    def running(self) -> Iterator[None]:
        """Raises `TimeLimitError` at the limit if a timer signal works here, or else afterwards."""
        start, cpu_start = time.perf_counter(), time.process_time()
        try:
            with _alarm(None if self.limit is None else self.limit - self.seconds):
                yield
        finally:
            self.seconds += time.perf_counter() - start
            self.cpu_seconds += time.process_time() - cpu_start
        if self.expired:
            raise TimeLimitError

    @property
    def expired(self) -> bool:
        return self.limit is not None and self.seconds >= self.limit


@contextmanager
def _alarm(seconds: float | None) -> Iterator[None]:
    """Raise `TimeLimitError` after `seconds`, except on Windows or off the main thread."""
    in_main_thread = threading.current_thread() is threading.main_thread()
    if seconds is None or not in_main_thread or not hasattr(signal, "setitimer"):
        yield
        return
    with on_signals([signal.SIGALRM], _raise_timeout):
        try:
            signal.setitimer(signal.ITIMER_REAL, seconds)
            yield
        finally:
            signal.setitimer(signal.ITIMER_REAL, 0)


def _raise_timeout(*_: object) -> None:
    raise TimeLimitError


class Harness:
    """Connects a stepping agent to an environment, and resets it for the current puzzle."""

    def __init__(
        self,
        agent: Agent,
        env: ShapeAssemblyEnv,
        clock: Clock | None = None,
        pixels_only: bool = False,
    ) -> None:
        self._agent, self._clock = agent, clock or Clock()
        self._true_canvas = canvas = env.canvas
        if is_oracle(agent):
            agent.solution = env.solution  # type: ignore[attr-defined]
        elif pixels_only:
            if agent.obs_type == "vertices":
                raise NotApplicable("It needs the exact vertices, and only pixels are given.")
            canvas = TracedCanvas(canvas)
        if isinstance(canvas, ContinuousCanvas) and not getattr(agent, "continuous", False):
            canvas = canvas.pixels
        self._canvas, rng = canvas, _generator_for(canvas.puzzle)
        with self._clock.running():
            agent.reset(canvas.puzzle, canvas, rng)

    def action(self, obs: Observation, assembly: Assembly) -> ArrayLike:
        """The agent's next action, as the environment takes it."""
        seen = Assembly(self._canvas.puzzle, assembly.poses)
        with self._clock.running():
            action = self._agent.act(obs, seen)
        if isinstance(self._true_canvas, ContinuousCanvas) and not self._canvas.continuous:
            self._canvas.pose(action)  # Raises for what is no action of its own canvas.
            return self._true_canvas.from_pixels(action)
        return action


def join_player(agent: Any) -> Agent:
    player: Agent = getattr(agent, "joining", agent)
    if getattr(player, "obs_type", None) != JOINS:
        raise NotApplicable("The outline is hidden, and it makes no joins.")
    return player


def join_steps(agent: Agent, env: ShapeAssemblyJoinEnv, clock: Clock) -> Iterator[Assembly]:
    """The assembly after each of the agent's steps. It sees no reward, and no `info`."""
    if is_oracle(agent):
        agent.teacher = env.true_action  # type: ignore[attr-defined]
    obs, assembly, over = env.set_state(env.get_state()), env.assembly, False
    with clock.running():
        agent.reset(env.puzzle, None, _generator_for(env.puzzle))  # type: ignore[arg-type]
    while not over:
        with clock.running():
            obs, _, over, _, _ = env.step(agent.act(obs, assembly))
        yield (assembly := env.assembly)


def is_one_shot(agent: AnyAgent, conditions: Conditions) -> bool:
    """Whether to call `assemble`. An agent with `act` too steps only in the plain pixel game."""
    if not hasattr(agent, "assemble") or getattr(agent, "obs_type", None) == JOINS:
        return False
    traces = conditions.pixels_only and not is_oracle(agent)
    return not hasattr(agent, "act") or conditions.continuous or conditions.hide_outline or traces


def one_shot_poses(
    agent: OneShotAgent,
    canvas: Canvas,
    solution: Assembly | None,
    conditions: Conditions,
    clock: Clock,
) -> tuple[Pose | None, ...]:
    """Run a one-shot agent, and check its poses against the puzzle's turns and flips."""
    if is_oracle(agent):
        agent.solution, puzzle = solution, canvas.puzzle  # type: ignore[attr-defined]
    else:
        puzzle = given_puzzle(canvas, conditions)
    seen = TracedCanvas(canvas) if conditions.pixels_only and _takes_canvas(agent) else canvas
    rng = _generator_for(puzzle)
    with clock.running():
        poses = poses_of(agent, puzzle, rng, None if conditions.hide_outline else seen)
    check_turns(poses, canvas, conditions)
    return poses


def check_turns(poses: Sequence[Pose | None], canvas: Canvas, conditions: Conditions) -> None:
    for index, pose in enumerate(poses):
        if pose and pose.flip and not canvas.flips:
            raise ValueError(f"It mirrored fragment {index}, which this puzzle does not allow.")
        turned = pose and abs((pose.angle + 180) % 360 - 180) > _NO_TURN
        if turned and canvas.rotations == 1 and not conditions.hide_outline:
            raise ValueError(f"It turned fragment {index}, which this puzzle does not allow.")


def poses_of(
    agent: OneShotAgent, puzzle: Puzzle, rng: np.random.Generator, canvas: Canvas | None
) -> tuple[Pose | None, ...]:
    """What `assemble` returns, as one pose or `None` for each fragment."""
    answer = agent.assemble(puzzle, rng, **({"canvas": canvas} if _takes_canvas(agent) else {}))
    poses = answer.poses if isinstance(answer, Assembly) else answer
    if not isinstance(poses, Iterable):
        raise ValueError(f"assemble must return a Pose for each fragment, not {answer!r}.")
    return tuple(Assembly(puzzle, tuple(poses)).poses)


def _takes_canvas(agent: OneShotAgent) -> bool:
    return "canvas" in inspect.signature(agent.assemble).parameters


def given_puzzle(canvas: Canvas, conditions: Conditions) -> Puzzle:
    if conditions.hide_outline:
        return without_outline(canvas.puzzle)
    return traced_puzzle(canvas) if conditions.pixels_only else canvas.puzzle


def reads_label(agent: AnyAgent, conditions: Conditions) -> str:
    """The "Reads" column: the agent's own `reads`, unless the conditions give it less."""
    default = "polygons" if hasattr(agent, "assemble") else "not stated"
    stated = str(getattr(agent, "reads", default))
    if is_oracle(agent) or (stated == "pixels" and not conditions.hide_outline):
        return stated
    if conditions.pixels_only:
        return "traced pixels"
    return "fragments only" if conditions.hide_outline else stated


def is_oracle(agent: AnyAgent) -> bool:
    return type(agent) is agent_factory("oracle")


def _generator_for(puzzle: Puzzle) -> np.random.Generator:
    """The agent's random generator. It is seeded by the visible puzzle, so it leaks nothing."""
    return np.random.Generator(np.random.PCG64(int.from_bytes(puzzle_digest(puzzle))))
