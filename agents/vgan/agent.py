"""V-GAN's two perceptrons, with the follow-up paper's layers, and `vgan` at play."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from torch import Tensor, nn

from shape_assembly_env import Assembly, Canvas, NotApplicable, Puzzle
from shape_assembly_env.internal.arrays import Ints, Observation

from ..inference import inference_only, tensor_for
from ..weights.store import WeightsPath, load_weights

_WIDTHS = (128, 64, 32)


@dataclass(frozen=True)
class VganConfig:
    fragments: int = 8
    vertices: int = 4


class VganGenerator(nn.Module):
    """(B, N, V, 2) centred vertices to (B, N, 2) centres, both in canvas sides."""

    def __init__(self, config: VganConfig) -> None:
        super().__init__()
        self.config = config
        self.layers = nn.Sequential(nn.Flatten())
        for inputs, outputs in pairwise((config.fragments * config.vertices * 2, *_WIDTHS)):
            self.layers.extend([nn.Linear(inputs, outputs), nn.BatchNorm1d(outputs), nn.ReLU()])
        self.layers.append(nn.Linear(_WIDTHS[-1], config.fragments * 2))

    def forward(self, vertices: Tensor) -> Tensor:
        shares: Tensor = self.layers(vertices).tanh().unflatten(1, (-1, 2))
        # Of the room that keeps a fragment on the canvas, which the discriminator is slow to teach.
        return shares * (0.5 - vertices.amax(2))


def discriminator(config: VganConfig) -> nn.Sequential:
    """(B, N, V, 2) placed vertices to the (B, 1) log-odds that they are a true assembly."""
    layers = nn.Sequential(nn.Flatten())
    for inputs, outputs in pairwise((config.fragments * config.vertices * 2, *_WIDTHS, 16)):
        layers.extend([nn.Linear(inputs, outputs), nn.LeakyReLU(0.2), nn.Dropout(0.3)])
    return layers.append(nn.Linear(16, 1))


class VganAgent:
    """Predicts every centre at once from the fragments' vertices, blind to what is placed."""

    obs_type = "vertices"
    reads = "polygons"
    aids = "teacher"

    def __init__(self, weights: WeightsPath | VganGenerator = None) -> None:
        self.network = load_weights(weights, VganGenerator, VganConfig, "vgan")

    def reset(self, puzzle: Puzzle, canvas: Canvas, rng: np.random.Generator) -> None:
        if canvas.orientations > 1:
            raise NotApplicable("V-GAN cannot turn or mirror fragments.")
        self._canvas = canvas

    def act(self, obs: Observation, assembly: Assembly) -> Ints:
        config, side = self.network.config, self._canvas.resolution
        vertices = obs["vertices"].reshape(1, len(obs["available"]), -1, 2)
        if vertices.shape[1:3] != (config.fragments, config.vertices):
            raise NotApplicable(
                f"These V-GAN weights take exactly {config.fragments} fragments of "
                f"{config.vertices} vertices."
            )
        fragment = int(obs["available"].argmax())
        with inference_only():
            x, y = self.network(tensor_for(self.network, vertices))[0, fragment].tolist()
        row, column = (min(side - 1, round(share * side)) for share in (0.5 - y, 0.5 + x))
        return self._canvas.pack(fragment, row, column)
