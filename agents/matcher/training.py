"""The matcher in torch, and training it to pick each point's mate among all of its puzzle's.

`inference` computes the same in NumPy.
"""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from shape_assembly_env import Agent, make_agent

from ..training.curriculum import Curriculum
from ..training.learner import NetworkLearner, NetworkTraining
from ..training.machine import mixed_precision
from .dataset import MateSample, sample_of
from .inference import EPSILON, TrainedMatcher
from .points import FEATURES, Points

# Rows are padded to a multiple of this, since the CPU's products are compiled for each new shape.
_ROWS = 128
_TARGETS = ["random", "random", "random", "square", "l-shape"]
# For each cut, the environment's `noise` and its `chips` to train on, one at a time.
_WEAR: dict[str, tuple[list[float], list[float]]] = {
    "fracture": ([0, 0, 0.003, 0.008, 0.012], [0.02, 0.03, 0.03, 0.04, 0.05, 0.05, 0.05, 0.06]),
    "jigsaw": ([0, 0, 0, 0.002, 0.006], [0.03, 0.055]),
    "bsp": ([0, 0.005], [0.03]),
    "voronoi": ([0, 0, 0.005], [0.03, 0.05, 0.05]),
    "crossing": ([0.008], []),
}
_QUERIES = 512
_SOLVER_EVALUATIONS = 3000  # About two seconds for each validation puzzle.


@dataclass(frozen=True)
class MatcherConfig:
    width: int = 96
    dilations: tuple[int, ...] = (1, 2, 4, 8, 16, 1, 3, 9)
    dimensions: int = 32


class MatcherNetwork(nn.Module):
    """Residual, dilated convolutions round each ring."""

    def __init__(self, config: MatcherConfig) -> None:
        super().__init__()
        self.config, width = config, config.width
        self.stem = nn.Linear(FEATURES, width)
        self.mix = nn.ModuleList(nn.Linear(3 * width, width) for _ in config.dilations)
        self.back = nn.ModuleList(nn.Linear(width, width, bias=False) for _ in config.dilations)
        self.context = nn.Linear(width, width, bias=False)
        self.head = nn.Linear(width, 2 * config.dimensions + 1)

    def forward(self, points: Points) -> tuple[Tensor, Tensor]:
        """What a `Matcher` returns, for the points of one puzzle."""
        device, dilations = self.stem.weight.device, self.config.dilations
        count = len(points)
        padding = ((0, -count % _ROWS), (0, 0))
        features = np.pad(points.features(), padding)
        hidden = self.stem(torch.from_numpy(features).to(device))
        for block, dilation in enumerate(dilations):
            if block == len(dilations) // 2:  # The whole puzzle shows how it was cut and worn.
                hidden = hidden + self.context(_normalised(hidden[:count]).relu().mean(0))
            taps = points.ahead(np.array([0, dilation, -dilation])).T
            rows = torch.from_numpy(np.pad(taps, padding).ravel()).to(device)
            around = _normalised(hidden).index_select(0, rows).view(len(hidden), -1)
            hidden = hidden + self.back[block](self.mix[block](around).relu())
        with torch.autocast(device.type, enabled=False):  # Scores are small differences.
            output = self.head(_normalised(hidden[:count]).float())
        return output[:, :-1], output[:, -1]


def _normalised(hidden: Tensor) -> Tensor:
    return functional.layer_norm(hidden, hidden.shape[-1:], eps=EPSILON)


@dataclass(frozen=True, kw_only=True)
class MatcherTraining(NetworkTraining):
    """Train the solver's matcher on solved puzzles, which it warps and wears in further ways."""

    name = "matcher"
    default_scenarios = tuple(
        {"target": _TARGETS, "num_fragments": (8, 36), "cuts": cuts, kind: amount}
        for cuts, wear in _WEAR.items()
        for kind, amounts in zip(("noise", "chips"), wear, strict=True)
        for amount in amounts
    )

    validation_puzzles: int = 4
    """Puzzles of each scenario in a validation."""
    batch_size: int = 3
    """Puzzles in a gradient step."""

    def learner(self, curriculum: Curriculum, device: torch.device) -> "MatcherLearner":
        curriculum.check_solved()
        network = self.initial_network(MatcherNetwork, MatcherConfig)
        return MatcherLearner(self, curriculum, device, network)


class MatcherLearner(NetworkLearner[MatcherTraining, MatcherNetwork]):
    measure = "accuracy"

    def agent(self) -> Agent:
        weights = {name: each.numpy(force=True) for name, each in self.network.state_dict().items()}
        matcher = TrainedMatcher(weights, self.network.config.dilations)
        solver: Agent = make_agent("solver", matcher=matcher, evaluations=_SOLVER_EVALUATIONS)
        return solver

    def update(self, progress: float, rng: np.random.Generator) -> dict[str, float]:
        solutions = [self.curriculum.solution(rng) for _ in range(self.config.batch_size)]
        samples = [sample_of(solution, _QUERIES, rng) for solution in solutions]
        loss = -torch.cat([self._log_likelihoods(sample) for sample in samples]).mean()
        self.optimiser.step(loss, progress)
        return {"loss": loss.item()}

    @torch.no_grad()
    def validate(self) -> list[float]:
        """For each scenario, the mean probability that it gives to the right answer."""
        accuracies = []
        for source in self.curriculum.validation_sources():
            rng, logs = source.seeded(0), []
            for _ in range(self.config.validation_puzzles):
                solution = source.next_entry(rng).solution
                assert solution is not None
                logs.append(self._log_likelihoods(sample_of(solution, _QUERIES, rng)))
            accuracies.append(torch.cat(logs).exp().mean().item())
        return accuracies

    def _log_likelihoods(self, sample: MateSample) -> Tensor:
        """(Q,) of each true mate, give or take a step, or of having none."""
        points, queries, mates = sample
        with mixed_precision(self.device):
            vectors, no_match = self.network(points)
        swapped = vectors.roll(vectors.shape[1] // 2, 1)
        own, no_match = vectors[queries], no_match[queries]
        logs = torch.cat([own @ swapped.T, no_match[:, None]], 1).log_softmax(1)
        near_mate = points.ahead(np.array([-1, 0, 1])).T[mates]
        columns = np.column_stack([near_mate, np.full(len(mates), len(points))])
        is_wrong = (mates >= 0)[:, None] != np.array([True, True, True, False])
        picked = logs.gather(1, torch.from_numpy(columns).to(self.device))
        return picked.masked_fill(torch.from_numpy(is_wrong).to(self.device), -1e9).logsumexp(1)
