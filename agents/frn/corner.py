"""A learned pointer to a shape's bottom-left corner. The paper's network has none.

The next fragment's corner goes into the corner of what remains. Features read at the two corners
tell FRN-Sel whether they match. FRN-Loc then only has to mark that point, where it would otherwise
have to add each fragment's own offset to it.
"""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from .fram import perceptron

_REACH = 1.5  # How far a cell may point, in cells.
_EDGE_WEIGHT = 20


class CornerPrediction(NamedTuple):
    """Each cell of the finest feature map predicts the corner's position."""

    log_probs: Tensor  # (B, cells)
    positions: Tensor  # (B, cells, 2) row and column in pixels, from the picture's centre
    edges: Tensor  # (B, 4) the directions of the corner's two edges; only training uses them

    def likeliest(self) -> Tensor:
        return self.positions[torch.arange(len(self.positions)), self.log_probs.argmax(1)]

    def loss(self, labels: Tensor, spread: float) -> Tensor:
        """The log loss of a Laplace mixture, `spread` pixels wide. Labels are (B, 2 + 4)."""
        distances = (self.positions - labels[:, None, :2]).abs().sum(-1)
        pointing = -(self.log_probs - distances / spread).logsumexp(1).mean()
        return pointing + _EDGE_WEIGHT * functional.l1_loss(self.edges, labels[:, 2:])


class CornerPointer(nn.Module):
    cells: Tensor

    def __init__(self, channels: Sequence[int], width: int, grid: int, resolution: int) -> None:
        super().__init__()
        self._cell, self._resolution = resolution / grid, resolution
        axis = (torch.arange(grid) + 0.5) * self._cell - resolution / 2
        self.register_buffer("cells", torch.cartesian_prod(axis, axis), persistent=False)
        self.pointer = nn.Conv2d(channels[0], 3, 3, padding=1)
        self.lean = nn.Parameter(torch.zeros(2))  # A bias that is linear in a cell's position.
        self.reader = perceptron(sum(channels) + 2, width, width)
        self.edges = nn.Linear(width, 4)

    def forward(self, maps: Sequence[Tensor]) -> tuple[Tensor, CornerPrediction]:
        """From feature maps, finest first, to the (B, D) features at the corner, and the corner."""
        pointed = self.pointer(maps[0]).float().flatten(2).mT
        positions = self.cells + _REACH * self._cell * pointed[..., 1:].tanh()
        logits = pointed[..., 0] + (self.cells * self.lean).sum(1)
        probabilities = logits.softmax(1)
        read = [(probabilities[..., None] * positions).sum(1) * (4 / self._resolution)]
        weights = probabilities.view(-1, 1, *maps[0].shape[2:])
        for features in maps:
            scale = weights.shape[2] // features.shape[2]
            coarse = functional.avg_pool2d(weights, scale, divisor_override=1)
            read.append((coarse.flatten(2) @ features.flatten(2).mT)[:, 0].float())
        vectors = self.reader(torch.cat(read, 1))
        edges = self.edges(vectors).float()
        return vectors, CornerPrediction(logits.log_softmax(1), positions, edges)


def shift_maps(maps: Tensor, offsets: Tensor) -> Tensor:
    """Read (B, R, R) logits at each pixel plus its map's (B, 2) offset. Outside is least likely."""
    side = maps.shape[1]
    axis = torch.arange(side, device=maps.device)
    rows, columns = (1 - (axis[:, None] + offsets[..., None, None] - axis).abs()).relu().unbind(1)
    return rows @ (maps - maps.amin((1, 2), keepdim=True)) @ columns.mT
