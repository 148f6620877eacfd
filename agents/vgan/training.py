"""Adversarial training of V-GAN."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import softplus

from shape_assembly_env.geometry import padded_ring
from shape_assembly_env.internal.arrays import Floats

from ..frn.dataset import teaching_order
from ..inference import tensor_for
from ..training.curriculum import Curriculum
from ..training.learner import NetworkTraining
from ..weights.store import load_tensors, restore
from .agent import VganAgent, VganConfig, VganGenerator, discriminator


@dataclass(frozen=True, kw_only=True)
class VganTraining(NetworkTraining):
    """Train V-GAN on solved puzzles whose fragments do not turn."""

    name = "vgan"
    default_scenarios = ({"target": "square"},)
    minimums: ClassVar = {"batch_size": 2}

    minutes: float = 2
    """The time budget."""
    examples: int = 3200
    """The number of training puzzles."""
    batch_size: int = 128
    """Puzzles in a batch."""
    learning_rate: float = 1e-4
    """Adam's rate, for both networks."""

    def learner(self, curriculum: Curriculum, device: torch.device) -> "VganLearner":
        curriculum.check_solved()
        return VganLearner(self, curriculum, device)


class VganLearner:
    def __init__(self, config: VganTraining, curriculum: Curriculum, device: torch.device) -> None:
        source = curriculum.sources[0]
        if source.orientations > 1:
            raise ValueError("V-GAN cannot turn or mirror fragments. Train it without those.")
        self.config = config
        shape = VganConfig(source.num_fragments, source.max_vertices)
        self.network, self._critic = VganGenerator(shape), discriminator(shape)
        if config.start_from:
            restore(self.network, load_tensors(config.start_from, "vgan")[0])
        self.trained = nn.ModuleList([self.network, self._critic]).to(device)
        self.optimisers = [
            torch.optim.Adam(part.parameters(), config.learning_rate, (0.5, 0.999), fused=True)
            for part in self.trained
        ]
        rng = source.seeded(config.seed)
        examples = [_placed_vertices(curriculum, shape, rng) for _ in range(config.examples)]
        self._assemblies = np.array(examples, np.float32)

    def agent(self) -> VganAgent:
        return VganAgent(self.network)

    def update(self, progress: float, rng: np.random.Generator) -> dict[str, float]:
        count, fragments = self._assemblies.shape[:2]
        puzzles = rng.integers(count, size=(self.config.batch_size, 1))
        orders = rng.random((len(puzzles), fragments)).argsort(1)
        # True assemblies stay in teaching order, without which a perceptron cannot tell a tiling
        # from a heap. The generator gets its fragments shuffled, as it does at play.
        real = tensor_for(self.network, self._assemblies[puzzles[:, 0]])
        shuffled = tensor_for(self.network, self._assemblies[puzzles, orders])
        centred = shuffled - (shuffled.amin(2, keepdim=True) + shuffled.amax(2, keepdim=True)) / 2
        present = centred.flatten(2).any(2)[..., None, None]
        fake = centred + present * self.network(centred)[:, :, None]
        losses = softplus(-self._critic(real)) + softplus(self._critic(fake.detach()))
        return {
            "discriminator_loss": _descend(self.optimisers[1], losses.mean()),
            "generator_loss": _descend(self.optimisers[0], softplus(-self._critic(fake)).mean()),
        }


def _descend(optimiser: torch.optim.Optimizer, loss: Tensor) -> float:
    optimiser.zero_grad()
    loss.backward()
    optimiser.step()
    return loss.item()


def _placed_vertices(curriculum: Curriculum, shape: VganConfig, rng: np.random.Generator) -> Floats:
    """(N, V, 2) a true assembly, in the observation's units and vertex order."""
    solution, canvas = curriculum.example(rng)
    vertices = np.zeros((shape.fragments, shape.vertices, 2))
    order = teaching_order(solution, canvas, by_corners=False)
    for slot, placed in enumerate(filter(None, (solution.placed[index] for index in order))):
        vertices[slot] = (padded_ring(placed, shape.vertices) - canvas.centre) / canvas.side
    return vertices
