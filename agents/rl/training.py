"""Training by the IoU reward alone: SB3's PPO, one rollout at a time, and `ppo`'s options."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, ClassVar, cast

import gymnasium as gym
import numpy as np
import torch
from stable_baselines3 import PPO
from stable_baselines3.common.logger import Logger
from stable_baselines3.common.vec_env import DummyVecEnv, VecMonitor, VecTransposeImage

from shape_assembly_env import (
    PAPER_TARGETS,
    Agent,
    ContinuousCanvas,
    PuzzleSource,
    ShapeAssemblyContinuousEnv,
    ShapeAssemblyEnv,
)
from shape_assembly_env.canvas import action_sizes
from shape_assembly_env.internal.arrays import Array

from ..frn.agent import FRN_AGENTS
from ..frn.network import FrnConfig
from ..inference import check_resolution
from ..training.curriculum import Curriculum
from ..training.learner import NetworkTraining
from ..weights.store import load_tensors, restore
from .agent import SMALL_FRN, PpoAgent
from .policy import FragmentPolicy


@dataclass(frozen=True, kw_only=True)
class PpoOptions(NetworkTraining):
    minimums: ClassVar = {"num_envs": 2, "batch_size": 2}

    minutes: float = 10
    num_envs: int = 32
    """Episodes played for each update."""
    batch_size: int = 64
    """States in a gradient step."""
    epochs: int = 1
    """Passes over each update's episodes."""
    learning_rate: float = 1e-3
    """The first rate. From supervised weights, try a tenth of it."""


class RolloutLearner:
    """Trains a policy's `network` on environments that `wrap` adapts. Other keywords are PPO's."""

    def __init__(
        self,
        config: PpoOptions,
        curriculum: Curriculum,
        policy: Any,
        agent: Callable[[Any], Agent],
        wrap: Callable[[ShapeAssemblyEnv], gym.Env[Any, Any]],
        **more: Any,
    ) -> None:
        self.config, scenarios = config, curriculum.scenarios
        kind = ShapeAssemblyContinuousEnv if curriculum.continuous else ShapeAssemblyEnv
        envs = [kind(**scenarios[n % len(scenarios)]) for n in range(config.num_envs)]
        batch = DummyVecEnv([partial(wrap, env) for env in envs])
        steps = max(source.num_fragments for source in curriculum.sources)
        # SB3 wants batches that divide the rollout.
        sizes = [n for n in range(2, config.batch_size + 1) if steps * config.num_envs % n == 0]
        self.model = PPO(
            policy,
            # Without the inner wrapper, SB3 takes an image's shortest axis for its channels.
            VecMonitor(VecTransposeImage(batch, skip=True)),
            n_steps=steps,
            batch_size=max(sizes, default=2),
            n_epochs=config.epochs,
            gamma=1.0,
            stats_window_size=config.num_envs,
            **more,
        )
        self.model.set_logger(Logger(None, []))
        learning: Any = self.model.policy
        self.network = self.trained = learning.network
        self.optimisers = [learning.optimizer]
        self.agent = partial(agent, self.network)

    def update(self, progress: float, rng: np.random.Generator) -> dict[str, float]:
        """One rollout from fresh episodes, and PPO's passes over it."""
        model = self.model
        rate = self.config.learning_rate * (1 - progress)
        model.lr_schedule = lambda _: rate
        model.set_random_seed(int(rng.integers(2**31)))
        model.learn(model.n_steps * model.n_envs, log_interval=None)  # type: ignore[arg-type]
        logged = model.logger.name_to_value
        return {
            "episode_iou": float(np.mean([episode["r"] for episode in model.ep_info_buffer or ()])),
            **{name: float(logged[f"train/{name}"]) for name in ("approx_kl", "value_loss")},
            "entropy": -float(logged["train/entropy_loss"]),
        }


@dataclass(frozen=True, kw_only=True)
class PpoTraining(PpoOptions):
    """Train SB3's PPO on the IoU reward. It can start from the weights of ppo or of frn."""

    name = "ppo"
    default_scenarios = ({"target": list(PAPER_TARGETS)},)

    def learner(self, curriculum: Curriculum, device: torch.device) -> RolloutLearner:
        source = curriculum.sources[0]
        shape = replace(SMALL_FRN, resolution=curriculum.resolution)
        if self.start_from:
            tensors, record = load_tensors(self.start_from, "ppo", *FRN_AGENTS)
            shape = FrnConfig(**record["network"])
            check_resolution(record["agent"], shape.resolution, curriculum.resolution)
        wrap = partial(_with_pixel_actions, source)
        sizes = {"flips": source.flips, "network": shape}
        options = {"device": device, "gae_lambda": 1.0, "policy_kwargs": sizes}
        learner = RolloutLearner(self, curriculum, FragmentPolicy, PpoAgent, wrap, **options)
        if self.start_from:
            restore(learner.network if record["agent"] == "ppo" else learner.network.frn, tensors)
        return learner


def _with_pixel_actions(source: PuzzleSource, env: ShapeAssemblyEnv) -> gym.Env[Any, Any]:
    """The policy chooses pixels, in the continuous environment too."""
    if not env.continuous:
        return env

    def converted(action: Array) -> Array:
        return cast(ContinuousCanvas, env.canvas).from_pixels(action)

    sizes = action_sizes(source.num_fragments, source.resolution, source.orientations)
    return gym.wrappers.TransformAction(env, converted, gym.spaces.MultiDiscrete(list(sizes)))
