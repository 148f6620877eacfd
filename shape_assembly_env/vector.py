"""`gym.make_vec("ShapeAssembly-v0", n)`: many boards at once, in compiled code, on threads."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import joblib
import numpy as np
from gymnasium.error import ResetNeeded
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from numpy.typing import ArrayLike

from .env import ShapeAssemblyEnv, action_space, observation_space
from .episodes.batch import Episodes, State
from .episodes.source import PuzzleSource
from .internal.arrays import Array, Flags, Observation, Picture
from .internal.checks import check_choice, check_count
from .kernels.boards import NO_STEP_LIMIT
from .kernels.streams import generator_of, stream_of
from .puzzle_set import PuzzleEntry
from .rendering import RENDER_FPS

_INFO = [(name, f"_{name}") for name in ("iou", "coverage", "is_success", "invalid_action")]


class ShapeAssemblyVectorEnv(VectorEnv[Observation, ArrayLike, Array]):
    """Many environments in one compiled batch, with the same results as a `SyncVectorEnv`.

    `threads` is the most to use, and defaults to the number of cores. A step wakes only as many as
    it can keep busy. With `copy=False`, observations are read-only views that the next step or
    reset overwrites. `max_episode_steps` truncates episodes as it does in `gym.make`.
    `disable_env_checker` is accepted because `gym.make` accepts it, and is ignored.
    """

    continuous = False
    """Whether actions are real numbers."""

    def __init__(
        self,
        num_envs: int = 1,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        threads: int | None = None,
        *,
        copy: bool = True,
        max_episode_steps: int | None = None,
        disable_env_checker: bool | None = None,
        **arguments: Any,
    ) -> None:
        step_limit = NO_STEP_LIMIT
        if max_episode_steps not in (None, -1):  # As `gym.make` spells no limit.
            step_limit = check_count("max_episode_steps", max_episode_steps, 1)
        source = PuzzleSource(**arguments)
        settings = source.settings
        check_choice("render_mode for a batch", settings.render_mode, (None, "rgb_array"))
        self.num_envs = check_count("num_envs", num_envs, 1, 2**20)
        threads = joblib.cpu_count() if threads is None else check_count("threads", threads, 1)
        self._episodes = Episodes(source, self.num_envs, self.continuous, threads, step_limit)
        self.copy = bool(copy)
        self.autoreset_mode = AutoresetMode(autoreset_mode)
        self.render_mode = settings.render_mode
        self.metadata = {
            "autoreset_mode": self.autoreset_mode,
            "render_modes": ["rgb_array"],
            "render_fps": RENDER_FPS,
        }
        self.single_observation_space = observation_space(self._episodes)
        self.single_action_space = action_space(self._episodes)
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)
        self.action_space = batch_space(self.single_action_space, self.num_envs)

        for board in range(self.num_envs):
            self._episodes.streams[board] = stream_of(np.random.Generator(np.random.PCG64()))
        self._everyone = np.ones(self.num_envs, bool)

    def reset(
        self,
        *,
        seed: int | Sequence[int | None] | None = None,
        options: dict[str, Any] | None = None,
    ) -> tuple[Observation, dict[str, Any]]:
        """Reset board i with `seed + i`. Options: `reset_mask`, `puzzle` and `num_fragments`."""
        options = dict(options or {})
        mask = self._checked_mask(options.pop("reset_mask", None))
        entry, seeds = self._episodes.chosen(options), self._seeds(seed)
        chosen = np.flatnonzero(mask).tolist()
        anew = [board for board in chosen if seeds[board] is not None or "num_fragments" in options]
        self._episodes.set_counts(anew, options)
        if isinstance(seed, int):
            super().reset(seed=seed)
        with self._episodes:
            for board in chosen:
                if seeds[board] is not None:
                    rng = self._episodes.source.seeded(seeds[board])
                    self._episodes.streams[board] = stream_of(rng)
            if entry is None:
                self._episodes.restart(mask)
            else:
                self._episodes.load(chosen, entry)
        return self._observe(), self._infos(mask)

    def step(self, actions: ArrayLike) -> tuple[Observation, Array, Array, Array, dict[str, Any]]:
        """Place one fragment on each board. If any action is outside the space, none is played.

        A board that is resetting itself ignores its action, whatever the numbers.
        """
        episodes, mode = self._episodes, self.autoreset_mode
        restarting = episodes.accept(actions)
        if restarting and mode is AutoresetMode.DISABLED:
            raise ResetNeeded(
                f"Environment {episodes.over.argmax()} is over, and autoreset is disabled. "
                'Call reset(options={"reset_mask": terminated | truncated}).'
            )
        with episodes:
            if restarting:
                episodes.plan_restart(episodes.over)
            episodes.step()
            stats = episodes.stats
            rewards, terminated = stats["reward"].copy(), stats["terminated"].copy()
            truncated = stats["truncated"].copy()
            finals = {}
            if mode is AutoresetMode.SAME_STEP and (over := terminated | truncated).any():
                finals = self._restart_finished(over)
            return self._observe(), rewards, terminated, truncated, finals | self._infos()

    def action_masks(self) -> Flags:
        """The concatenated masks of each board, as (num_envs, sum of the action's sizes)."""
        return self._episodes.action_masks(slice(None))

    @cached_property
    def envs(self) -> Sequence[ShapeAssemblyEnv]:
        """Each board as a single environment, which can do everything but step by itself."""
        return [_BatchMember(self, board) for board in range(self.num_envs)]

    def call(self, name: str, *arguments: Any, **keywords: Any) -> tuple[Any, ...]:
        """Call the method `name` on each environment, or read it if it is an attribute."""
        members = [getattr(env, name) for env in self.envs]
        return tuple(each(*arguments, **keywords) if callable(each) else each for each in members)

    def get_attr(self, name: str) -> tuple[Any, ...]:
        """Each environment's value of `name`, such as "puzzle" or "assembly"."""
        return self.call(name)

    def set_attr(self, name: str, values: Any) -> None:
        """Set an attribute of each environment, to one value or to each of a list or tuple."""
        each = values if isinstance(values, list | tuple) else [values] * self.num_envs
        if len(each) != self.num_envs:
            raise ValueError(f"Give one value, or {self.num_envs}; not {len(each)}.")
        for env, value in zip(self.envs, each, strict=True):
            setattr(env, name, value)

    def render(self) -> tuple[Picture, ...] | None:
        """A picture of each board, if `render_mode` is "rgb_array"."""
        return None if self.render_mode is None else self.call("render")

    def _observe(self) -> Observation:
        if self.copy:
            return self._episodes.observer.copy(slice(None))
        views = {name: view[:] for name, view in self._episodes.observer.views.items()}
        for view in views.values():
            view.flags.writeable = False  # The next step builds on them.
        return views

    def _restart_finished(self, over: Flags) -> dict[str, Any]:
        finals = {"final_info": self._infos(over), "_final_info": over, "_final_obs": over.copy()}
        finals["final_obs"] = final_obs = np.full(self.num_envs, None)
        for board in np.flatnonzero(over).tolist():
            final_obs[board] = self._episodes.observer.copy(board)
        self._episodes.restart(over)
        return finals

    def _infos(self, mask: Flags | None = None) -> dict[str, Any]:
        infos, stats = {}, self._episodes.stats
        for name, has_name in _INFO:
            infos[name] = stats[name].copy() if mask is None else stats[name] * mask
            infos[has_name] = (self._everyone if mask is None else mask).copy()
        return infos

    def _seeds(self, seed: int | Sequence[int | None] | None) -> Sequence[int | None]:
        if seed is None:
            return [None] * self.num_envs
        if not isinstance(seed, Sequence | np.ndarray):
            return range(check_count("seed", seed, 0), seed + self.num_envs)
        if len(seed) != self.num_envs:
            raise ValueError(f"Give one seed, or {self.num_envs}; not {len(seed)}.")
        return [each if each is None else check_count("seed", each, 0) for each in seed]

    def _checked_mask(self, given: ArrayLike | None) -> Flags:
        mask = np.ones(self.num_envs, bool) if given is None else np.array(given)
        if mask.dtype != bool or mask.shape != (self.num_envs,):
            raise ValueError(f"reset_mask must be an array of {self.num_envs} bools.")
        if not mask.all():
            self._episodes.check_ready(" It must be of every environment: leave out reset_mask.")
        return mask


class ShapeAssemblyContinuousVectorEnv(ShapeAssemblyVectorEnv):
    """The vector environment with continuous actions."""

    continuous = True


class _BatchMember(ShapeAssemblyEnv):
    """One board of a vector environment. Its state lives in the batch."""

    def __init__(self, batch: ShapeAssemblyVectorEnv, board: int) -> None:
        self._episodes, self._board = batch._episodes, board
        self.continuous = batch.continuous
        self.render_mode, self.spec = batch.render_mode, batch.spec
        self.observation_space = batch.single_observation_space
        self.action_space = batch.single_action_space

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        self._np_random = generator_of(self._ready_episodes().streams[self._board])
        return super().reset(seed=seed, options=options)

    def step(self, action: ArrayLike) -> tuple[Observation, float, bool, bool, dict[str, Any]]:
        raise ValueError("The environments of a batch step together. Call the batch's step().")

    def set_state(self, state: State) -> Observation:
        self._episodes.check_ready()
        return super().set_state(state)

    def _restart(self, entry: PuzzleEntry | None) -> None:
        super()._restart(entry)
        self._episodes.streams[self._board] = stream_of(self.np_random)
