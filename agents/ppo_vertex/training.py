"""Training `ppo-vertex` by the IoU reward alone."""

from dataclasses import dataclass
from functools import partial

import torch

from shape_assembly_env import PAPER_TARGETS
from shape_assembly_env.internal.checks import check_positive

from ..frn_vertex.agent import CORNER_AGENTS, PpoVertexAgent
from ..frn_vertex.board import MAX_FRAGMENT_CORNERS
from ..frn_vertex.network import CornerConfig, CornerNetwork
from ..rl.training import PpoOptions, RolloutLearner
from ..training.curriculum import Curriculum
from .policy import CornerPolicy
from .wrapper import CornerActions

_TARGETS = {"target": list(PAPER_TARGETS)}


@dataclass(frozen=True, kw_only=True)
class PpoVertexTraining(PpoOptions):
    """Train the relation network over corners with SB3's PPO, on the IoU reward."""

    name = "ppo-vertex"
    default_scenarios = (
        _TARGETS | {"rotations": "free"},
        _TARGETS,
        _TARGETS | {"rotations": "free", "num_fragments": 16},
    )

    num_envs: int = 48
    """Environments played side by side. They take the scenarios in turn."""
    batch_size: int = 96
    epochs: int = 2
    learning_rate: float = 2e-3
    gae_lambda: float = 0.8
    """How far ahead a move is judged by rewards, rather than by the critic."""

    def learner(self, curriculum: Curriculum, device: torch.device) -> RolloutLearner:
        check_positive("gae_lambda", self.gae_lambda, 1)
        start = self.initial_network(CornerNetwork, CornerConfig, *CORNER_AGENTS)
        sources = curriculum.sources
        corners = max(each.num_fragments * each.max_vertices * (1 + each.flips) for each in sources)
        wrap = partial(CornerActions, max_corners=min(corners, MAX_FRAGMENT_CORNERS))
        sizes = {"network": start.config}
        options = {"device": device, "gae_lambda": self.gae_lambda, "policy_kwargs": sizes}
        learner = RolloutLearner(self, curriculum, CornerPolicy, PpoVertexAgent, wrap, **options)
        learner.network.load_state_dict(start.state_dict())
        return learner
