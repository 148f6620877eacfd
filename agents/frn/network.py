"""The Fragment Relation Network: two encoders, FRAM, FRN-Sel and FRN-Loc.

B counts states, N candidates (a fragment in one orientation), R pixels a side, D the width.
"""

from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from .corner import CornerFinder, Corners, shifted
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
    corners: bool = True

    def __post_init__(self) -> None:
        if self.resolution % self.grid:
            raise ValueError(f"FRN needs a resolution that is a multiple of {self.grid}.")

    @property
    def grid(self) -> int:
        """The side of the finest feature map."""
        return self.view // self.stem


class Encoded(NamedTuple):
    vectors: Tensor  # (B, D)
    maps: list[Tensor]  # finest first
    corners: Corners | None

    def codes(self) -> Tensor:
        """(B, D + 2) all that is kept of a candidate: its vector, then its corner or its centre."""
        if self.corners is None:
            return functional.pad(self.vectors, (0, 2))
        return torch.cat([self.vectors, self.corners.likeliest().detach()], 1)


class Relations(NamedTuple):
    """What selection and placement share."""

    remaining: Encoded
    handles: Tensor  # (B, N, 2) the point of each candidate that the decoder places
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

    def encode(self, pictures: Tensor) -> Encoded:
        """From (N, R, R) uint8 pictures of candidates. One call serves a whole episode."""
        encoded: Encoded = self.fragment_encoder(pictures)
        return encoded

    def relate(self, remaining: Tensor, codes: Tensor, present: Tensor) -> Relations:
        """From (B, R, R) uint8 remaining shapes, (B, N, D + 2) codes and their (B, N) mask."""
        shape: Encoded = self.remaining_encoder(remaining)
        vectors, handles = codes[..., :-2], codes[..., -2:]
        tokens = self.tokeniser(torch.cat([vectors, shape.vectors[:, None].expand_as(vectors)], -1))
        related, summary = self.fram(tokens, present)
        candidates = torch.cat([vectors, related, summary[:, None].expand_as(related)], -1)
        return Relations(shape, handles, candidates, present)

    def select(self, relations: Relations) -> Tensor:
        """FRN-Sel: (B, N) logits."""
        logits: Tensor = self.selector(relations.candidates)[..., 0].float()
        return logits.masked_fill(~relations.present, -torch.inf)

    def locate(self, relations: Relations, chosen: Tensor) -> Tensor:
        """FRN-Loc: (B, R, R) logits for the (B,) chosen candidates."""
        maps = self.locate_handle(relations, chosen)
        handles = relations.handles[torch.arange(len(chosen)), chosen]
        return shifted(maps, handles) if self.config.corners else maps

    def locate_handle(self, relations: Relations, chosen: Tensor) -> Tensor:
        candidate = relations.candidates[torch.arange(len(chosen)), chosen]
        logits: Tensor = self.decoder(relations.remaining.maps, candidate)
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
        self.head = nn.Linear(_bottleneck_size(config), config.width)
        self.norm = nn.LayerNorm(config.width)
        sizes = config.channels, config.width, config.grid, config.resolution
        self.finder = CornerFinder(*sizes) if config.corners else None

    def forward(self, pictures: Tensor) -> Encoded:
        small = functional.adaptive_avg_pool2d(pictures.float(), self.view)
        # The mask, and the mask times each coordinate, laid out channels-last.
        features = (small[..., None] * self.coordinates).permute(0, 3, 1, 2)
        maps = []
        for stage in self.stages:
            features = stage(features)
            maps.append(features)
        at_corner, corners = self.finder(maps) if self.finder else (0, None)
        whole = self.head(features.permute(0, 2, 3, 1).flatten(1))
        return Encoded(self.norm(whole / 2 + at_corner), maps, corners)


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
