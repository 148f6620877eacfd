"""Training `frn-vertex` on solved puzzles."""

from dataclasses import dataclass

import numpy as np
import torch

from shape_assembly_env import PAPER_TARGETS
from shape_assembly_env.checks import check_count, check_positive

from ..training.config import Training
from ..training.curriculum import Curriculum
from ..training.optimiser import Optimiser
from .agent import FrnVertexAgent
from .cuts import block_cuts, line_cuts, random_hulls
from .lessons import lessons_of, taught_states
from .network import CornerConfig, CornerNetwork

_TARGETS = ["square", "pentagon", "hexagon", "octagon", "l-shape"]
_FREE = {"target": _TARGETS, "rotations": "free"}
_LINES = _FREE | {"target": random_hulls(24), "cuts": line_cuts, "num_fragments": (5, 16)}


@dataclass(frozen=True, kw_only=True)
class FrnVertexTraining(Training):
    """Train the relation network over corners on solved puzzles."""

    name = "frn-vertex"
    default_scenarios = (
        _FREE | {"num_fragments": (4, 24)},
        _FREE | {"target": list(PAPER_TARGETS), "num_fragments": (16, 40)},
        {"target": _TARGETS, "num_fragments": (4, 16)},
        _FREE | {"cuts": block_cuts, "target": "square", "num_fragments": (6, 16)},
        {"cuts": block_cuts, "num_fragments": (6, 14)},
        {"cuts": block_cuts, "num_fragments": (8, 24)},
        _FREE | {"cuts": "crossing", "num_fragments": (6, 20), "noise": 0.005},
        _LINES | {"noise": 0.005},
        _LINES | {"noise": 0.009},
    )

    episodes: int = 32
    """Episodes played for each update."""
    batch_size: int = 48
    """States in a gradient step."""
    learning_rate: float = 4e-3
    """The peak rate."""

    def learner(self, curriculum: Curriculum, device: torch.device) -> "FrnVertexLearner":
        check_count("episodes", self.episodes, 1)
        check_count("batch_size", self.batch_size, 1)
        check_positive("learning_rate", self.learning_rate)
        curriculum.check_solved()
        return FrnVertexLearner(self, curriculum, device)


def first_network(config: Training) -> CornerNetwork:
    if config.start_from:
        return FrnVertexAgent(config.start_from).network
    return CornerNetwork(CornerConfig())


class FrnVertexLearner:
    def __init__(
        self, config: FrnVertexTraining, curriculum: Curriculum, device: torch.device
    ) -> None:
        self.config, self.curriculum = config, curriculum
        self.network = self.trained = first_network(config).to(device)
        self._optimiser = Optimiser(self.network.parameters(), config.learning_rate)
        self.optimisers = self._optimiser.parts

    def agent(self) -> FrnVertexAgent:
        return FrnVertexAgent(self.network)

    def update(self, progress: float, rng: np.random.Generator) -> dict[str, float]:
        solutions = [self.curriculum.solution(rng) for _ in range(self.config.episodes)]
        states = taught_states(self.network, solutions, rng)
        batches = max(1, len(states) // self.config.batch_size)
        losses = []
        for batch in np.array_split(rng.permutation(len(states)), batches):
            loss = self.network.loss(lessons_of(self.network, [states[each] for each in batch]))
            self._optimiser.step(loss, progress)
            losses.append(loss.item())
        return {"loss": float(np.mean(losses))}
