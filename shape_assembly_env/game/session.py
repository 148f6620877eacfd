"""Puzzle after puzzle, with hints, rivals and recording. No pygame."""

from collections.abc import Iterator, Sequence
from concurrent.futures import Future
from dataclasses import replace
from pathlib import Path

from ..evaluation.games import Game, append_game
from ..evaluation.result import Result
from .hints import AgentWorker, Hint
from .state import GameState


class Session:
    """`agents` give hints, the first until another is chosen, and are the rivals at the end."""

    def __init__(
        self,
        games: Iterator[Game],
        agents: Sequence[str],
        watching: bool = False,
        record: Path | None = None,
    ) -> None:
        self._games, self._record, self._worker = games, record, AgentWorker()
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
            self.message, self._position = "", self.state.shown
            self._asked = self._worker.hint(
                self.agent, replace(self.state.game, actions=self._position)
            )

    def confirm(self) -> None:
        """Place what is held, or else play the hint."""
        if self.hint and not self.state.held:
            self.state.take(self.hint.placement)
        self.state.place()

    def update(self) -> None:
        """Take in what the player and the agents have done since the last frame."""
        state = self.state
        if state.shown != self._position:
            self._forget_hint()
        if self._asked and self._asked.done():
            asked, self._asked = self._asked, None
            if error := asked.exception():
                self.message = f"{self.agent} has no hint: {error}"
            else:
                self.hint = asked.result()
                state.mark_hinted()
        if self.watching and not (self.hint or self.message):
            self.ask()
        if state.finished and sorted(state.game.actions) not in self._recorded:
            self._recorded.append(sorted(state.game.actions))
            self._save()
            self.rivals = self.rivals or {
                name: self._worker.result(name, state.game) for name in self.agents
            }

    def close(self) -> None:
        self._worker.close()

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
        self._asked, self._position = None, self.state.shown
        self.hint = None
