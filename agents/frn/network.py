"""The Fragment Relation Network: two encoders, FRAM, FRN-Sel and FRN-Loc.

B counts states, N candidates (a fragment in one orientation), R pixels a side, D the width.
"""

from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from .fram import Fram, perceptron


@dataclass(frozen=True)
class FrnConfig:
    resolution: int = 128
    view: int = 64  # Pictures are averaged down to this side,
    stem: int = 4  # and the first convolution strides by this.
    channels: tuple[int, ...] = (32, 48, 64)
    width: int = 128
    hidden: int = 256
    heads: int = 4
    layers: int = 2
    aggregation: str = "fram"

    def __post_init__(self) -> None:
        if self.resolution % self.grid:
            raise ValueError(f"FRN needs a resolution that is a multiple of {self.grid}.")

    @property
    def grid(self) -> int:
        """The side of the finest feature map."""
        return self.view // self.stem


class Relations(NamedTuple):
    """What selection and placement share."""

    skips: list[Tensor]  # the remaining shape's feature maps, finest first
    candidates: Tensor  # (B, N, 3 D) each one's own vector, its related one, and the summary
    present: Tensor  # (B, N)


class Frn(nn.Module):
    def __init__(self, config: FrnConfig) -> None:
        super().__init__()
        self.config = config
        width = config.width
        self.remaining_encoder = Encoder(config)
        self.fragment_encoder = Encoder(config)
        self.tokeniser = perceptron(2 * width, config.hidden, width)
        self.fram = Fram(width, config.hidden, config.heads, config.layers, config.aggregation)
        self.selector = perceptron(3 * width, width, 1)
        self.decoder = Decoder(config)

    def encode(self, pictures: Tensor) -> Tensor:
        """(N, R, R) uint8 pictures of candidates to (N, D). One call serves a whole episode."""
        vectors: Tensor = self.fragment_encoder(pictures)[0]
        return vectors

    def relate(self, remaining: Tensor, vectors: Tensor, present: Tensor) -> Relations:
        """From (B, R, R) uint8 remaining shapes, (B, N, D) vectors and their (B, N) mask."""
        shape, skips = self.remaining_encoder(remaining)
        tokens = self.tokeniser(torch.cat([vectors, shape[:, None].expand_as(vectors)], -1))
        related, summary = self.fram(tokens, present)
        candidates = torch.cat([vectors, related, summary[:, None].expand_as(related)], -1)
        return Relations(skips, candidates, present)

    def select(self, relations: Relations) -> Tensor:
        """FRN-Sel: (B, N) logits."""
        logits: Tensor = self.selector(relations.candidates)[..., 0].float()
        return logits.masked_fill(~relations.present, -torch.inf)

    def locate(self, relations: Relations, chosen: Tensor) -> Tensor:
        """FRN-Loc: (B, R, R) logits for the (B,) chosen candidates."""
        candidate = relations.candidates[torch.arange(len(chosen)), chosen]
        logits: Tensor = self.decoder(relations.skips, candidate)
        return logits.float()


class Encoder(nn.Module):
    coordinates: Tensor

    def __init__(self, config: FrnConfig) -> None:
        super().__init__()
        self.view = config.view
        axis = torch.linspace(-1, 1, config.view)
        planes = [torch.ones(config.view, config.view), *torch.meshgrid(axis, axis, indexing="ij")]
        self.register_buffer("coordinates", torch.stack(planes, -1) / 255, persistent=False)
        first = config.channels[0]
        entries = [_convolution(3, first, max(config.stem, 3), config.stem)]
        entries += [_convolution(*pair, stride=2) for pair in pairwise(config.channels)]
        self.stages = nn.ModuleList(
            nn.Sequential(entry, _convolution(channels, channels))
            for entry, channels in zip(entries, config.channels, strict=True)
        )
        self.head = nn.Sequential(
            nn.Flatten(),
            nn.Linear(_bottleneck_size(config), config.width),
            nn.LayerNorm(config.width),
        )

    def forward(self, pictures: Tensor) -> tuple[Tensor, list[Tensor]]:
        small = functional.adaptive_avg_pool2d(pictures.float(), self.view)
        # The mask, and the mask times each coordinate, laid out channels-last.
        features = (small[..., None] * self.coordinates).permute(0, 3, 1, 2)
        skips = []
        for stage in self.stages:
            features = stage(features)
            skips.append(features)
        return self.head(features.permute(0, 2, 3, 1)), skips


class Decoder(nn.Module):
    """Takes the chosen candidate at the bottleneck, and as a scale and shift on each skip."""

    def __init__(self, config: FrnConfig) -> None:
        super().__init__()
        channels, width = config.channels, config.width
        self.condition = nn.Sequential(perceptron(3 * width, config.hidden, width), nn.ReLU())
        self.bottleneck = nn.Linear(width, _bottleneck_size(config))
        self.modulations = nn.ModuleList(nn.Linear(width, 2 * count) for count in channels)
        self.stages = nn.ModuleList(_convolution(count, count) for count in channels)
        self.enlargements = nn.ModuleList(
            nn.ConvTranspose2d(coarse, fine, 2, 2) for fine, coarse in pairwise(channels)
        )
        zoom = config.resolution // config.grid
        self.head = nn.Sequential(
            _convolution(channels[0], channels[0]),
            nn.Conv2d(channels[0], zoom**2, 1),
            nn.PixelShuffle(zoom),
        )

    def forward(self, skips: list[Tensor], candidate: Tensor) -> Tensor:
        condition = self.condition(candidate)
        count, channels, side, _ = skips[-1].shape
        features = self.bottleneck(condition).view(count, side, side, channels).permute(0, 3, 1, 2)
        for level in reversed(range(len(skips))):
            scale, shift = self.modulations[level](condition)[..., None, None].chunk(2, 1)
            features = self.stages[level](features + skips[level] * (1 + scale) + shift)
            if level:
                features = self.enlargements[level - 1](features)
        logits: Tensor = self.head(features)[:, 0]
        return logits


def _convolution(inputs: int, outputs: int, kernel: int = 3, stride: int = 1) -> nn.Sequential:
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, kernel, stride, (kernel - stride + 1) // 2, bias=False),
        nn.BatchNorm2d(outputs),
        nn.ReLU(inplace=True),
    )


def _bottleneck_size(config: FrnConfig) -> int:
    return config.channels[-1] * (config.grid >> (len(config.channels) - 1)) ** 2
