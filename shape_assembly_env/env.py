"""`ShapeAssembly-v0` and `ShapeAssemblyContinuous-v0`: Gymnasium's interface over one board."""

from typing import Any

import numpy as np
from gymnasium import spaces
from gymnasium.error import ResetNeeded
from numpy.typing import ArrayLike

from .canvas import Canvas
from .episodes.batch import Episodes, State
from .episodes.source import PuzzleSource
from .internal.arrays import Flags, Observation
from .puzzle import Assembly, Puzzle
from .puzzle_set import PuzzleEntry
from .rendering import RenderedEnv


class ShapeAssemblyEnv(RenderedEnv):
    """The environment in which fragments are placed, one a step, to cover a target.

    The return is the final IoU. The keyword arguments are described in docs/environment.md.
    """

    continuous = False
    """Whether actions are real numbers."""
    _board = 0  # Its index in `_episodes`.

    def __init__(self, **arguments: Any) -> None:
        source = PuzzleSource(**arguments)
        self._episodes = Episodes(source, 1, self.continuous)
        self.render_mode = source.settings.render_mode
        self.observation_space = observation_space(self._episodes)
        self.action_space = action_space(self._episodes)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        """Begin a new puzzle, or the one in `options["puzzle"]`.

        `options["num_fragments"]` holds until a later reset gives another, or gives a seed.
        """
        episodes = self._episodes
        entry = episodes.chosen(options)
        if seed is not None or (options and "num_fragments" in options):
            episodes.set_counts([self._board], options)
        if seed is not None:
            super().reset(seed=seed)
            self._np_random = episodes.source.seeded(seed)
        with episodes:
            self._restart(entry)
        obs, _, _, _, info = self._outcome()
        return obs, info

    def step(self, action: ArrayLike) -> tuple[Observation, float, bool, bool, dict[str, Any]]:
        """Place one fragment. An action outside the space raises `ValueError`."""
        if self._episodes.accept(np.array([action])):
            raise ResetNeeded("The episode is over. Call reset() before step().")
        with self._episodes:
            self._episodes.execute(self._board, self._board + 1)
        return self._outcome()

    def action_masks(self) -> Flags:
        """One mask for each entry of the action, concatenated, as sb3-contrib expects."""
        return self._episodes.action_masks(self._board)

    def get_state(self) -> State:
        """A snapshot of the episode, for `set_state`. It omits the random stream of puzzles."""
        return self._ready_episodes().state(self._board)

    def set_state(self, state: State) -> Observation:
        """Restore a snapshot from `get_state`, and return its observation."""
        self._episodes.check_state(state)
        with self._episodes:
            self._episodes.restore(self._board, state)
        return self._outcome()[0]

    @property
    def puzzle(self) -> Puzzle:
        """The puzzle in play."""
        return self._ready_episodes().loader.entry(self._board).puzzle

    @property
    def solution(self) -> Assembly | None:
        """The true assembly, where one is known. It is for teachers and tests, not for agents."""
        return self._ready_episodes().loader.entry(self._board).solution

    @property
    def canvas(self) -> Canvas:
        """The grid of pixels over the puzzle in play."""
        return self._ready_episodes().loader.canvas(self._board)

    @property
    def assembly(self) -> Assembly:
        """What has been placed so far."""
        return self._ready_episodes().assembly(self._board)

    def _ready_episodes(self) -> Episodes:
        self._episodes.check_ready()
        return self._episodes

    def _restart(self, entry: PuzzleEntry | None) -> None:
        if entry is None:
            draw = self.np_random.random(self._episodes.source.draw_size)
            self._episodes.restart_with(self._board, draw)
        else:
            self._episodes.load([self._board], entry)

    def _outcome(self) -> tuple[Observation, float, bool, bool, dict[str, Any]]:
        stats = self._episodes.stats.item(self._board)
        iou, coverage, reward, is_success, invalid_action, terminated, truncated = stats[:7]
        obs = self._episodes.observer.copy(self._board)
        info = {
            "iou": iou,
            "coverage": coverage,
            "is_success": is_success,
            "invalid_action": invalid_action,
        }
        if self.render_mode == "human":
            self.render()
        return obs, reward, terminated, truncated, info


class ShapeAssemblyContinuousEnv(ShapeAssemblyEnv):
    """The environment with continuous actions, which also allows `rotations="free"`.

    `ContinuousCanvas` describes the actions. `action_masks()` marks the available fragments.
    """

    continuous = True


def action_space(episodes: Episodes) -> spaces.Space[Any]:
    if episodes.continuous:
        return spaces.Box(-1, 1, (episodes.action_length,), np.float32)
    return spaces.MultiDiscrete(list(episodes.action_sizes))


def observation_space(episodes: Episodes) -> spaces.Space[Any]:
    entries: dict[str, spaces.Space[Any]] = {}
    for name, view in episodes.observer.views.items():
        if name == "available":
            entries[name] = spaces.MultiBinary(view.shape[1])
        elif view.dtype == np.uint8:
            entries[name] = spaces.Box(0, 255, view.shape[1:], np.uint8)
        else:
            entries[name] = spaces.Box(-1, 1, view.shape[1:], np.float32)
    return spaces.Dict(entries)
