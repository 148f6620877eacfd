"""V-GAN's two perceptrons, with the follow-up paper's layers."""

from dataclasses import dataclass
from itertools import pairwise

from torch import Tensor, nn

_WIDTHS = (128, 64, 32)


@dataclass(frozen=True)
class VganConfig:
    fragments: int = 8
    vertices: int = 4


class Generator(nn.Module):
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
