"""Training `ppo-vertex` by the IoU reward alone."""

from dataclasses import dataclass
from functools import partial

import numpy as np
import torch
from stable_baselines3 import PPO
from stable_baselines3.common.logger import Logger
from stable_baselines3.common.vec_env import DummyVecEnv, VecMonitor

from shape_assembly_env import PAPER_TARGETS, ShapeAssemblyContinuousEnv, ShapeAssemblyEnv
from shape_assembly_env.checks import check_count, check_positive

from ..frn_vertex.agent import PpoVertexAgent
from ..frn_vertex.board import MAX_FRAGMENT_CORNERS
from ..frn_vertex.network import CornerNetwork
from ..frn_vertex.training import first_network
from ..rl.rollouts import largest_divisor, learn_once
from ..training.config import Training
from ..training.curriculum import Arguments, Curriculum
from .policy import CornerPolicy
from .wrapper import CornerActions

_TARGETS = {"target": list(PAPER_TARGETS)}


@dataclass(frozen=True, kw_only=True)
class PpoVertexTraining(Training):
    """Train the relation network over corners with SB3's PPO, on the IoU reward."""

    name = "ppo-vertex"
    default_scenarios = (
        _TARGETS | {"rotations": "free"},
        _TARGETS,
        _TARGETS | {"rotations": "free", "num_fragments": 16},
    )

    minutes: float = 10
    """The time budget. The learning rate's schedule spans it."""
    num_envs: int = 48
    """Environments played side by side. They take the scenarios in turn."""
    batch_size: int = 96
    """States in a gradient step."""
    epochs: int = 2
    """Passes over each update's episodes."""
    learning_rate: float = 2e-3
    """The first rate. From taught weights, try a tenth of it."""
    gae_lambda: float = 0.8
    """How far ahead a move is judged by rewards, rather than by the critic."""

    def learner(self, curriculum: Curriculum, device: torch.device) -> "PpoVertexLearner":
        check_count("epochs", self.epochs, 1)
        check_count("num_envs", self.num_envs, 2)
        check_count("batch_size", self.batch_size, 2)
        check_positive("learning_rate", self.learning_rate)
        check_positive("gae_lambda", self.gae_lambda, 1)
        return PpoVertexLearner(self, curriculum, device)


class PpoVertexLearner:
    def __init__(
        self, config: PpoVertexTraining, curriculum: Curriculum, device: torch.device
    ) -> None:
        self.config, start = config, first_network(config)
        sources, scenarios = curriculum.sources, curriculum.scenarios
        steps = max(source.num_fragments for source in sources)
        corners = max(each.num_fragments * each.max_vertices * (1 + each.flips) for each in sources)
        make = partial(_environment, curriculum.continuous, min(corners, MAX_FRAGMENT_CORNERS))
        envs = [partial(make, scenarios[n % len(scenarios)]) for n in range(config.num_envs)]
        self.model = PPO(
            CornerPolicy,  # type: ignore[arg-type]
            VecMonitor(DummyVecEnv(list(envs))),
            n_steps=steps,
            batch_size=largest_divisor(steps * config.num_envs, config.batch_size),
            n_epochs=config.epochs,
            gamma=1.0,
            gae_lambda=config.gae_lambda,
            stats_window_size=config.num_envs,
            policy_kwargs={"network": start.config},
            device=device,
        )
        self.model.set_logger(Logger(None, []))
        assert isinstance(self.model.policy, CornerPolicy)
        self.network: CornerNetwork = self.model.policy.network
        self.trained = self.network
        self.network.load_state_dict(start.state_dict())
        self.optimisers = [self.model.policy.optimizer]

    def agent(self) -> PpoVertexAgent:
        return PpoVertexAgent(self.network)

    def update(self, progress: float, rng: np.random.Generator) -> dict[str, float]:
        return learn_once(self.model, self.config.learning_rate * (1 - progress), rng)


def _environment(continuous: bool, max_corners: int, arguments: Arguments) -> CornerActions:
    kind = ShapeAssemblyContinuousEnv if continuous else ShapeAssemblyEnv
    return CornerActions(kind(**arguments), max_corners)
