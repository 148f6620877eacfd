"""A session of games, with hints, the agents' scores and recording. It does not use pygame.

Agents work on a thread, one request at a time, so that the window stays responsive.
"""

from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple, cast

import numpy as np

from ..canvas import Canvas
from ..evaluation.agent import Agent, Explanation, NotApplicable
from ..evaluation.games import Game, append_game, scenarios_of
from ..evaluation.harness import Harness, poses_of
from ..evaluation.result import Result
from ..evaluation.runner import plan_trials
from ..evaluation.trial import play_trial, ready_agent
from ..internal.arrays import Array, Observation
from ..puzzle import Assembly, Puzzle
from .snapping import Proposal
from .state import GameState


class Hint(NamedTuple):
    placement: Proposal
    explanation: Explanation | None


class _OneShotAsSteps:
    """Plays a one-shot agent's answer one fragment at a time, ignoring the player's moves."""

    obs_type, continuous = "pixels", True

    def __init__(self, agent: Any) -> None:
        self._agent = agent

    def reset(self, puzzle: Puzzle, canvas: Canvas, rng: np.random.Generator) -> None:
        self._canvas, self._poses = canvas, poses_of(self._agent, puzzle, rng, canvas)

    def act(self, obs: Observation, assembly: Assembly) -> Array:
        for fragment, pose in enumerate(self._poses):
            if pose and not assembly.poses[fragment]:
                return self._canvas.action(fragment, pose)
        raise NotApplicable("It leaves the other fragments out.")


class _AgentWorker:
    """Computes hints and the agents' results, on the agents' thread."""

    _current: tuple[str, object] | None = None

    def hint(self, name: str, game: Game) -> Hint:
        agent = ready_agent(name, "")
        stepping = cast(Agent, agent if hasattr(agent, "act") else _OneShotAsSteps(agent))
        env, obs, _ = game.replay(stepping.obs_type)
        if self._current != (name, game.entry):  # Otherwise it may go on with its plan.
            self._current = None
            self._harness = Harness(stepping, env)
            self._current = name, game.entry
        before = env.assembly
        if env.step(self._harness.action(obs, before))[4]["invalid_action"]:
            raise ValueError("It chose a fragment that is placed already.")
        poses = enumerate(env.assembly.poses)
        (placement,) = (Proposal(i, pose) for i, pose in poses if pose and not before.poses[i])
        explanation = Explanation(*agent.explain()) if hasattr(agent, "explain") else None
        return Hint(placement, explanation)

    def result(self, name: str, game: Game) -> Result:
        """How the agent does on the game's puzzle, from the start."""
        self._current = None
        unplayed = scenarios_of([replace(game, actions=())])
        (trial,) = plan_trials([name], unplayed, saved=False)
        return play_trial(trial)


class Session:
    """One of the `agents` gives hints, at first the first. All are scored when a game ends."""

    def __init__(
        self,
        games: Iterator[Game],
        agents: Sequence[str],
        watching: bool = False,
        record: Path | None = None,
    ) -> None:
        self._games, self._record = games, record
        self._thread, self._worker = ThreadPoolExecutor(1), _AgentWorker()
        self.agents, self.agent, self.watching = agents, agents[0], watching
        self.snapping, self.helping = True, False
        self.rivals: dict[str, Future[Result]] = {}
        self._asked: Future[Hint] | None = None
        self.hint: Hint | None = None
        self.next_puzzle()

    @property
    def thinking(self) -> bool:
        return self._asked is not None

    def next_puzzle(self) -> None:
        for rival in self.rivals.values():
            rival.cancel()
        self.state, self.rivals, self.message = GameState(next(self._games)), {}, ""
        self._recorded: list[object] = []
        self._forget_hint()

    def next_agent(self) -> None:
        self.agent = self.agents[(self.agents.index(self.agent) + 1) % len(self.agents)]
        self._forget_hint()

    def ask(self) -> None:
        """Have the agent suggest a placement."""
        if not self.thinking and not self.state.finished:
            self.message, self._asked_about = "", self.state.shown
            game = replace(self.state.game, actions=self._asked_about)
            self._asked = self._thread.submit(self._worker.hint, self.agent, game)

    def confirm(self) -> None:
        """Place what is held, or else play the hint."""
        if self.hint and not self.state.held:
            self.state.take(self.hint.placement)
        self.state.place()

    def update(self) -> None:
        """Take in what the player and the agents have done since the last frame."""
        state = self.state
        if state.shown != self._asked_about:
            self._forget_hint()
        if self._asked and self._asked.done():
            asked, self._asked = self._asked, None
            if error := asked.exception():
                self.message = f"{self.agent} has no hint: {error}"
            else:
                self.hint = asked.result()
                state.game = replace(state.game, hinted=True)
        if self.watching and not (self.hint or self.message):
            self.ask()
        if state.finished and sorted(state.game.actions) not in self._recorded:
            self._recorded.append(sorted(state.game.actions))
            self._save()
            if not self.rivals:
                for name in self.agents:
                    self.rivals[name] = self._thread.submit(self._worker.result, name, state.game)

    def close(self) -> None:
        """Cancel pending work. Python waits for a running request at exit, or torch could crash."""
        self._thread.shutdown(wait=False, cancel_futures=True)

    def _save(self) -> None:
        if self._record:
            try:
                append_game(self._record, self.state.game)
                self.message = f"Saved to {self._record}."
            except OSError as error:
                self.message = f"The game was not saved: {error}"

    def _forget_hint(self) -> None:
        if self._asked:
            self._asked.cancel()
        self._asked, self._asked_about = None, self.state.shown
        self.hint = None
