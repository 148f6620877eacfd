"""Training `ppo` by the IoU reward alone."""

from dataclasses import dataclass, replace

import numpy as np
import torch
from stable_baselines3 import PPO
from stable_baselines3.common.logger import Logger
from stable_baselines3.common.vec_env import VecEnv, VecMonitor

from shape_assembly_env import PAPER_TARGETS
from shape_assembly_env.checks import check_count, check_positive

from ..frn.agent import FRN_AGENTS
from ..frn.network import FrnConfig
from ..inference import check_resolution
from ..training.config import Training
from ..training.curriculum import Curriculum
from ..weights.store import load_tensors, restore
from .agent import PpoAgent
from .network import SMALL_FRN, ActorCritic
from .pixel_actions import PixelActions
from .policy import FragmentPolicy
from .rollouts import largest_divisor, learn_once
from .vec_env import Sb3VecEnv


@dataclass(frozen=True, kw_only=True)
class PpoTraining(Training):
    """Train SB3's PPO on the IoU reward. It can start from the weights of ppo or of frn."""

    name = "ppo"
    default_scenarios = ({"target": list(PAPER_TARGETS)},)

    minutes: float = 10
    """The time budget. The learning rate's schedule spans it."""
    num_envs: int = 32
    """Episodes played for each update."""
    batch_size: int = 64
    """States in a gradient step."""
    epochs: int = 1
    """Passes over each update's episodes."""
    learning_rate: float = 1e-3
    """The first rate. From supervised weights, try a tenth of it."""

    def learner(self, curriculum: Curriculum, device: torch.device) -> "PpoLearner":
        check_count("epochs", self.epochs, 1)
        check_count("num_envs", self.num_envs, 2)
        check_count("batch_size", self.batch_size, 2)
        check_positive("learning_rate", self.learning_rate)
        return PpoLearner(self, curriculum, device)


class PpoLearner:
    def __init__(self, config: PpoTraining, curriculum: Curriculum, device: torch.device) -> None:
        self.config = config
        source = curriculum.sources[0]
        shape = replace(SMALL_FRN, resolution=curriculum.resolution)
        if config.start_from:
            tensors, record = load_tensors(config.start_from, "ppo", *FRN_AGENTS)
            shape = FrnConfig(**record["network"])
            check_resolution(record["agent"], shape.resolution, curriculum.resolution)
        env: VecEnv = Sb3VecEnv(
            config.num_envs, continuous=curriculum.continuous, threads=1, **curriculum.scenarios[0]
        )
        self.model = PPO(
            FragmentPolicy,  # type: ignore[arg-type]
            VecMonitor(PixelActions(env, source) if curriculum.continuous else env),
            n_steps=source.num_fragments,
            batch_size=largest_divisor(config.num_envs * source.num_fragments, config.batch_size),
            n_epochs=config.epochs,
            gamma=1.0,
            gae_lambda=1.0,
            stats_window_size=config.num_envs,
            policy_kwargs={"flips": source.flips, "network": shape},
            device=device,
        )
        self.model.set_logger(Logger(None, []))
        assert isinstance(self.model.policy, FragmentPolicy)
        self.network: ActorCritic = self.model.policy.network
        self.trained = self.network
        self.optimisers = [self.model.policy.optimizer]
        if config.start_from:
            restore(self.network if record["agent"] == "ppo" else self.network.frn, tensors)

    def agent(self) -> PpoAgent:
        return PpoAgent(self.network)

    def update(self, progress: float, rng: np.random.Generator) -> dict[str, float]:
        return learn_once(self.model, self.config.learning_rate * (1 - progress), rng)
