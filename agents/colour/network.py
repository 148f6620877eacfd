"""The colour network in torch, for training. `inference` computes the same in NumPy."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn

from .strips import INPUTS, MATE_SIGNS, TAIL, TRAITS, WEARS, Windows


@dataclass(frozen=True)
class ColourConfig:
    width: int = 128
    layers: int = 2


class ColourNetwork(nn.Module):
    """A residual perceptron that gives each point its traits, and how far to trust each."""

    def __init__(self, config: ColourConfig) -> None:
        super().__init__()
        self.config, width = config, config.width
        self.stem = nn.Linear(INPUTS, width)
        self.layers = nn.ModuleList(nn.Linear(width, width) for _ in range(config.layers))
        self.heads = nn.Parameter(torch.zeros(len(WEARS), 2 * TRAITS * (width + 1)))
        # Near points say much the same, so each counts for only this share of a verdict.
        self.log_says = nn.Parameter(torch.full((len(WEARS),), -2.0))

    def forward(self, windows: Windows, wear: int) -> tuple[Tensor, Tensor]:
        """The traits and their variances, each (P, TRAITS)."""
        inputs, origins, units = (torch.from_numpy(each).to(self.heads.device) for each in windows)
        hidden = self.stem(inputs).relu()
        for layer in self.layers:
            hidden = hidden + layer(hidden).relu()
        head = self.heads[wear].view(-1, 2 * TRAITS)
        traits, spreads = torch.addmm(head[-1], hidden, head[:-1] / 4).chunk(2, 1)
        return origins + units * traits, units.square() * spreads.clamp(-8, 8).exp()

    def scores(self, own: tuple[Tensor, Tensor], other: tuple[Tensor, Tensor], wear: int) -> Tensor:
        """Of seams whose (..., points, TRAITS) face each other: Student's t, at each point."""
        variances = own[1] + other[1]
        misses = (own[0] - other[0] * own[0].new_tensor(MATE_SIGNS)).square() / variances
        costs = TAIL * misses.sum(-1).log1p() + variances.log().sum(-1) / 2
        return -self.log_says[wear].exp() * costs.sum(-1)
