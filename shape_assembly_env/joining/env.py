"""`ShapeAssemblyJoin-v0`: Gymnasium's interface over the rules."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import gymnasium as gym
from gymnasium.error import ResetNeeded

from ..episodes.source import as_puzzle_set
from ..internal.arrays import Flags, Observation
from ..internal.checks import check_choice, check_count
from ..matching import MatchFunction
from ..puzzle import Assembly, Puzzle
from ..rendering import RenderedEnv
from ..scores import assembled_share
from . import rules
from .observing import Observer, observation_space
from .pool import Episode, write_episode, write_index
from .source import JoinSource
from .truth import right_share, true_action

_STEPS_EACH = 4


@dataclass(frozen=True, eq=False)
class JoinState:
    """An episode so far. It is opaque, immutable and picklable, and it holds the solution."""

    episode: Episode
    position: rules.Position
    steps_left: int
    paid: float = 0.0


class ShapeAssemblyJoinEnv(RenderedEnv):
    """Join fragments with no outline. The return is `score(assembly, solution).assembled`.

    The keyword arguments are described in docs/joining.md.
    """

    def __init__(
        self,
        matches: MatchFunction | None = None,
        max_matches: int | None = None,
        pool: str | os.PathLike[str] | None = None,
        reward_type: str = "dense",
        render_mode: str | None = None,
        **arguments: Any,
    ) -> None:
        check_choice("reward_type", reward_type, ("dense", "sparse"))
        check_choice("render_mode", render_mode, (None, *self.metadata["render_modes"]))
        if "obs_type" in arguments:
            raise ValueError("This environment has one kind of observation. Leave out obs_type.")
        self._is_dense, self.render_mode = reward_type == "dense", render_mode
        self._state: JoinState | None = None
        self._observer: Observer | None = None
        self._source = JoinSource(
            arguments, matches, max_matches, None if pool is None else Path(pool)
        )
        sizes = self._source.fragments, self._source.matches
        self.observation_space = observation_space(*sizes)
        self.action_space = gym.spaces.Discrete(sum(sizes) + 1)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        """Begin a new puzzle, or the `Puzzle` or solved `Assembly` in `options["puzzle"]`."""
        for name in options or ():
            check_choice("reset option", name, ("puzzle",))
        if seed is not None:
            super().reset(seed=seed)
            self._np_random = self._source.seeded(seed)
        if options:
            episode = self._source.episode_of(as_puzzle_set([options["puzzle"]]).entry(0))
        else:
            episode = self._source.next_episode(self.np_random)
        position = rules.start(episode.prepared)
        steps = _STEPS_EACH * len(position.groups)
        return self.set_state(JoinState(episode, position, steps)), {"invalid_action": False}

    def step(self, action: Any) -> tuple[Observation, float, bool, bool, dict[str, Any]]:
        """Join, take out or stop. An action that is masked costs a step, and changes nothing."""
        old, matches = self.get_state(), self._source.matches
        if not old.steps_left:
            raise ResetNeeded("The episode is over. Call reset() before step().")
        if not self.action_space.contains(action):
            raise ValueError(f"An action must lie in {self.action_space}, and {action!r} does not.")
        action, position, left = int(action), old.position, old.steps_left - 1
        is_valid = bool(self._mask[action])
        if action == len(self._mask) - 1:
            left = 0
        elif is_valid and action < matches:
            position = rules.joined(position, action)
        elif is_valid:
            position = rules.without_fragment(position, action - matches)
        episode, paid = old.episode, old.paid
        if not left and (solution := episode.entry.solution):
            paid = assembled_share(Assembly(episode.puzzle, rules.laid_out(position)), solution)
        elif episode.truth and self._is_dense:
            paid = right_share(episode.truth, position)
        obs = self.set_state(JoinState(episode, position, left, paid))
        return obs, paid - old.paid, not left, False, {"invalid_action": not is_valid}

    def action_masks(self) -> Flags:
        """Which actions change anything, as sb3-contrib expects. Stopping is always among them."""
        self.get_state()
        return self._mask.copy()

    def true_action(self) -> int:
        """A teacher's action in any position, from the solution. It is not for agents."""
        state = self.get_state()
        if state.episode.truth is None:
            raise ValueError("No solution of this puzzle is known.")
        action = true_action(state.episode.truth, state.position, self._source.matches)
        return len(self._mask) - 1 if action is None else action

    def get_state(self) -> JoinState:
        """The episode so far, for `set_state`. It leaves out the stream of later puzzles."""
        if self._state is None:
            raise ResetNeeded("There is no puzzle yet. Call reset() first.")
        return self._state

    def set_state(self, state: JoinState) -> Observation:
        """Go back or on to a state, and return its observation."""
        fragments, matches = self._source.fragments, self._source.matches
        is_state = isinstance(state, JoinState)
        if (
            not is_state
            or len(state.position.groups) > fragments
            or len(state.position.fits) > matches
        ):
            raise ValueError("Give a state from get_state of a join environment of these sizes.")
        if self._observer is None or self._observer.prepared is not state.position.prepared:
            self._observer = Observer(state.position.prepared, fragments, matches)
        obs = self._observer(state.position, state.steps_left)
        self._state, self._mask = state, obs["mask"] > 0
        if self.render_mode == "human":
            self.render()
        return obs

    def save_pool(self, folder: str | os.PathLike[str], episodes: int) -> None:
        """Prepare the puzzles of seeds 0 to `episodes` - 1, and store them for `pool=folder`."""
        folder, source = Path(folder), self._source
        if folder.exists() and any(folder.iterdir()):
            raise ValueError(f"{folder} is not empty. Save the pool in a new folder.")
        index = {name: getattr(source, name) for name in ("fragments", "matches", "arguments")}
        for number in range(check_count("episodes", episodes, 1)):
            write_episode(folder, number, source.next_episode(source.seeded(number)))
            write_index(folder, {"episodes": number + 1, **index})  # So that Ctrl-C loses nothing.

    @property
    def puzzle(self) -> Puzzle:
        """The puzzle in play, with no target."""
        return self.get_state().episode.puzzle

    @property
    def solution(self) -> Assembly | None:
        """The true assembly, where one is known. It is for teachers and tests, not for agents."""
        return self.get_state().episode.entry.solution

    @property
    def assembly(self) -> Assembly:
        """The groups side by side. A loose fragment is a group of one."""
        return Assembly(self.puzzle, rules.laid_out(self.get_state().position))
