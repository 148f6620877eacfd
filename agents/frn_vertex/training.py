"""Training `frn-vertex` on solved puzzles."""

from dataclasses import dataclass
from itertools import chain

import numpy as np
import torch

from shape_assembly_env import PAPER_TARGETS
from shape_assembly_env.internal.arrays import Ints, Observation

from ..training.curriculum import Curriculum
from ..training.learner import NetworkLearner, NetworkTraining
from .agent import CORNER_AGENTS, FrnVertexAgent
from .cuts import block_cuts, line_cuts, random_hulls
from .dataset import collate, collect_states
from .network import CornerConfig, CornerNetwork

_TARGETS = ["square", "pentagon", "hexagon", "octagon", "l-shape"]
_FREE = {"target": _TARGETS, "rotations": "free"}
_LINES = _FREE | {"target": random_hulls(40), "cuts": line_cuts, "num_fragments": (5, 16)}


@dataclass(frozen=True, kw_only=True)
class FrnVertexTraining(NetworkTraining):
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
        _LINES | {"noise": 0.004},
        _LINES | {"noise": 0.006},
        _LINES | {"noise": 0.009},
    )

    episodes: int = 48
    """Episodes played for each update."""
    batch_size: int = 64
    """States in a gradient step."""
    epochs: int = 2
    """Passes over each update's episodes."""

    def learner(self, curriculum: Curriculum, device: torch.device) -> "FrnVertexLearner":
        curriculum.check_solved()
        network = self.initial_network(CornerNetwork, CornerConfig, *CORNER_AGENTS)
        return FrnVertexLearner(self, curriculum, device, network)


class FrnVertexLearner(NetworkLearner[FrnVertexTraining, CornerNetwork]):
    def agent(self) -> FrnVertexAgent:
        return FrnVertexAgent(self.network)

    def update(self, progress: float, rng: np.random.Generator) -> dict[str, float]:
        solutions = [self.curriculum.solution(rng) for _ in range(self.config.episodes)]
        states = collect_states(self.network, solutions, rng)
        losses = []
        for batch in chain(*(self._batches(states, rng) for _ in range(self.config.epochs))):
            loss = self.network.loss(collate(self.network, [states[each] for each in batch]))
            self.optimiser.step(loss, progress)
            losses.append(loss.item())
        return {"loss": float(np.mean(losses))}

    def _batches(self, states: list[Observation], rng: np.random.Generator) -> list[Ints]:
        """Length bucketing: states of about one size go together, which saves most padding."""
        sizes = [len(state["fragment_corners"]) for state in states]
        order = np.argsort(sizes * rng.uniform(1, 2, len(states)))
        batches = np.array_split(order, max(1, len(states) // self.config.batch_size))
        return [batches[each] for each in rng.permutation(len(batches))]
