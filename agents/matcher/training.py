"""The matcher in torch, and training it to pick each point's mate among all of its puzzle's.

`inference` computes the same in NumPy.
"""

from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, ClassVar

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from shape_assembly_env import Agent, PuzzleSource, make_agent

from ..training.curriculum import Curriculum
from ..training.learner import NetworkLearner, NetworkTraining
from ..training.machine import mixed_precision
from ..training.replay import ReplayBuffer, on_device
from .dataset import MateBatch, batch_of, sample_of
from .inference import EPSILON, TrainedMatcher
from .points import FEATURES

_TARGETS = ["random", "random", "random", "square", "l-shape"]
# For each cut, the environment's `noise` and its `chips` to train on, one at a time.
_WEAR: dict[str, tuple[list[float], list[float]]] = {
    "fracture": ([0, 0, 0, 0.003, 0.008, 0.012], [0.02, 0.03, 0.03, 0.04, 0.05, 0.05, 0.05, 0.06]),
    "jigsaw": ([0, 0, 0, 0.002, 0.006], [0.03, 0.055]),
    "bsp": ([0, 0.005], [0.03]),
    "voronoi": ([0, 0, 0, 0, 0.005], [0.03, 0.05, 0.05]),
    "crossing": ([0.008], []),
}
_QUERIES = 768  # points of each puzzle
_SOLVER_EVALUATIONS = 3000  # About two seconds for each validation puzzle.


@dataclass(frozen=True)
class MatcherConfig:
    width: int = 128
    dilations: tuple[int, ...] = (1, 2, 4, 8, 16, 1, 3, 9, 27, 1, 2, 5)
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

    def forward(self, batch: Any) -> tuple[Tensor, Tensor]:
        """What a `Matcher` returns, for the points of a `MateBatch` of tensors."""
        hidden, dilations = self.stem(batch.features).float(), self.config.dilations
        numbers = torch.arange(len(hidden), device=hidden.device)
        members = (numbers >= batch.keys[:, :1]) & (numbers <= batch.keys.amax(1, keepdim=True))
        members = members.float()
        for block, dilation in enumerate(dilations):
            if block == len(dilations) // 2:  # The whole puzzle shows how it was cut and worn.
                means = members @ _normalised(hidden).relu() / members.sum(1, keepdim=True)
                hidden = hidden + members.T @ self.context(means)
            steps = torch.stack([numbers, numbers + dilation, numbers - dilation]) - batch.firsts
            taps = (batch.firsts + steps % batch.counts).T.flatten()
            around = _normalised(hidden).index_select(0, taps).view(len(hidden), -1)
            hidden = hidden + self.back[block](self.mix[block](around).relu())
        with torch.autocast(hidden.device.type, enabled=False):  # Scores are small differences.
            output = self.head(_normalised(hidden))
        return output[:, :-1], output[:, -1]


def _normalised(hidden: Tensor) -> Tensor:
    return functional.layer_norm(hidden, hidden.shape[-1:], eps=EPSILON)


@dataclass(frozen=True, kw_only=True)
class MatcherTraining(NetworkTraining):
    """Train the solver's matcher on solved puzzles, which it warps and wears in further ways."""

    name = "matcher"
    minimums: ClassVar = {"workers": 0}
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
    workers: int = 0
    """Processes that make batches for a GPU, which then reuses each. The run does not repeat."""

    def learner(self, curriculum: Curriculum, device: torch.device) -> "MatcherLearner":
        curriculum.check_solved()
        network = self.initial_network(MatcherNetwork, MatcherConfig)
        return MatcherLearner(self, curriculum, device, network)


class MatcherLearner(NetworkLearner[MatcherTraining, MatcherNetwork]):
    measure = "accuracy"

    @cached_property
    def _replay(self) -> ReplayBuffer[MateBatch]:
        make = partial(_random_batch, self.curriculum, self.config.batch_size)
        return ReplayBuffer(make, self.config.workers, self.device)

    def agent(self) -> Agent:
        weights = {name: each.numpy(force=True) for name, each in self.network.state_dict().items()}
        matcher = TrainedMatcher(weights, self.network.config.dilations)
        solver: Agent = make_agent("solver", matcher=matcher, evaluations=_SOLVER_EVALUATIONS)
        return solver

    def update(self, progress: float, rng: np.random.Generator) -> dict[str, float]:
        loss = -self._log_likelihoods(self._replay.draw(rng)).mean()
        self.optimiser.step(loss, progress)
        return {"loss": loss.item(), "puzzles": self._replay.made * self.config.batch_size}

    @torch.no_grad()
    def validate(self) -> list[float]:
        """For each scenario, the mean probability that it gives to the right answer."""
        accuracies = []
        for arguments in self.curriculum.validation():
            source = PuzzleSource(**{k: v for k, v in arguments.items() if k != "continuous"})
            rng, samples = source.seeded(0), []
            for _ in range(self.config.validation_puzzles):
                solution = source.next_entry(rng).solution
                assert solution is not None
                samples.append(sample_of(solution, _QUERIES, rng))
            batch = on_device(batch_of(samples), self.device)
            accuracies.append(self._log_likelihoods(batch).exp().mean().item())
        return accuracies

    def _log_likelihoods(self, batch: Any) -> Tensor:
        """(B, Q) of each true mate, give or take a step, or of having none."""
        with mixed_precision(self.device):
            vectors, no_match = self.network(batch)
        keys = vectors.roll(vectors.shape[1] // 2, 1)[batch.keys]
        scores = (vectors[batch.queries] @ keys.mT).masked_fill(batch.keys[:, None] < 0, -1e9)
        no_match = no_match[batch.queries]
        of_mate = scores.gather(2, batch.answers.clip(min=0)).logsumexp(2)
        right = torch.where(batch.answers[..., 0] < 0, no_match, of_mate)
        return right - torch.logaddexp(scores.logsumexp(2), no_match)


def _random_batch(curriculum: Curriculum, size: int, rng: np.random.Generator) -> MateBatch:
    return batch_of([sample_of(curriculum.solution(rng), _QUERIES, rng) for _ in range(size)])
