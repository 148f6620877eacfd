"""The Fragment Relation Network: two encoders, FRAM, FRN-Sel and FRN-Loc.

B counts states, N candidates (a fragment in one orientation), R pixels a side, D the width.
"""

from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from ..training.machine import mixed_precision
from .corner import CornerPointer, CornerPrediction, shift_maps
from .dataset import Lessons
from .fram import Fram, perceptron

_LEAST_SPREAD = 0.5  # Pixels. No corner can be told more finely from a picture.


@dataclass(frozen=True)
class FrnConfig:
    """The sizes of an `Frn`. `corners` adds `frn`'s corner pointer, which the paper's lacks.

    Pictures are averaged down to a side of `view`, and the first convolution strides by `stem`.
    `aggregation` is "fram", "mean", "max" or "none".
    """

    resolution: int = 128
    view: int = 64
    stem: int = 4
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
    corners: CornerPrediction | None

    def codes(self) -> Tensor:
        """(B, D + 2) each candidate's embedding, and then its anchor: its corner or centre."""
        if self.corners is None:
            return functional.pad(self.vectors, (0, 2))
        return torch.cat([self.vectors, self.corners.likeliest().detach()], 1)


class FrnRelations(NamedTuple):
    """What selection and placement share."""

    remaining: Encoded
    anchors: Tensor  # (B, N, 2) the point of each candidate that the decoder places
    candidates: Tensor  # (B, N, 3 D) each one's own vector, its related one, and the summary
    present: Tensor  # (B, N)
    tokens: Tensor  # (B, N, D) what FRAM was given


class FrnOutputs(NamedTuple):
    """Logits: `selection` (B, N) of the candidates, and `placement` (B, R, R) of the chosen one.

    `attention` is (B, layers, heads, N, N), if it was asked for.
    """

    selection: Tensor
    placement: Tensor
    attention: Tensor | None


class Frn(nn.Module):
    """The network of `frn` and `frn-paper`. A candidate is a fragment in one orientation."""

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

    def forward(
        self,
        remaining: Tensor,
        pictures: Tensor,
        present: Tensor,
        chosen: Tensor | None = None,
        attention: bool = False,
    ) -> FrnOutputs:
        """From uint8 remaining shapes (B, R, R), candidates (B, N, R, R) and their mask (B, N).

        The placement is that of the (B,) `chosen` candidates, or else of the likeliest.
        """
        present = present.bool()
        codes = self.encode(pictures.flatten(0, 1)).codes().unflatten(0, present.shape)
        relations = self.relate(remaining, codes, present)
        selection = self.select(relations)
        placement = self.locate(relations, selection.argmax(1) if chosen is None else chosen)
        weights = self.fram.attention(relations.tokens, present) if attention else None
        return FrnOutputs(selection, placement, weights)

    def losses(self, lessons: Lessons, blur: float = 0.5) -> tuple[Tensor, Tensor]:
        """The paper's selection and placement losses, on a batch from `frn_lessons`.

        `blur` is the sigma of the position label in pixels, and 0 makes it one-hot. With a corner
        pointer, the second includes the pointer's own loss.
        """
        with mixed_precision(lessons.pictures.device):
            fragments = self.encode(lessons.pictures)
            codes = fragments.codes()[lessons.candidates]
            relations = self.relate(lessons.remaining, codes, lessons.present)
            selection = self.select(relations)
            maps = self._locate_anchor(relations, lessons.chosen)
        blur = max(blur, 1e-3)
        places = lessons.pixels
        pointing = maps.new_zeros(())
        if fragments.corners and relations.remaining.corners:
            corners = lessons.corners[lessons.candidates.gather(1, lessons.chosen[:, None])[:, 0]]
            places = places + corners[:, :2]
            on_canvas = torch.cat([places - len(maps[0]) / 2, corners[:, 2:]], 1)
            spread = max(blur, _LEAST_SPREAD)
            pointing = fragments.corners.loss(lessons.corners, spread) / 2
            pointing += relations.remaining.corners.loss(on_canvas, 2 * spread) / 2
        offsets = torch.arange(maps.shape[1], device=maps.device) - places[..., None]
        rows, columns = (-(offsets**2) / (2 * blur**2)).softmax(-1).unbind(1)
        log_maps = maps.flatten(1).log_softmax(1).view_as(maps)
        placement = -(rows[:, None] @ log_maps @ columns[..., None]).mean()
        return functional.cross_entropy(selection, lessons.chosen), placement + pointing

    def encode(self, pictures: Tensor) -> Encoded:
        """From (N, R, R) uint8 pictures of candidates. One call serves a whole episode."""
        encoded: Encoded = self.fragment_encoder(pictures)
        return encoded

    def relate(self, remaining: Tensor, codes: Tensor, present: Tensor) -> FrnRelations:
        """From (B, R, R) uint8 remaining shapes, (B, N, D + 2) codes and their (B, N) mask."""
        shape: Encoded = self.remaining_encoder(remaining)
        vectors, anchors = codes[..., :-2], codes[..., -2:]
        tokens = self.tokeniser(torch.cat([vectors, shape.vectors[:, None].expand_as(vectors)], -1))
        related, summary = self.fram(tokens, present)
        candidates = torch.cat([vectors, related, summary[:, None].expand_as(related)], -1)
        return FrnRelations(shape, anchors, candidates, present, tokens)

    def select(self, relations: FrnRelations) -> Tensor:
        """FRN-Sel: (B, N) logits."""
        logits: Tensor = self.selector(relations.candidates)[..., 0].float()
        return logits.masked_fill(~relations.present, -torch.inf)

    def locate(self, relations: FrnRelations, chosen: Tensor) -> Tensor:
        """FRN-Loc: (B, R, R) logits for the (B,) chosen candidates."""
        maps = self._locate_anchor(relations, chosen)
        anchors = relations.anchors[torch.arange(len(chosen)), chosen]
        return shift_maps(maps, anchors) if self.config.corners else maps

    def _locate_anchor(self, relations: FrnRelations, chosen: Tensor) -> Tensor:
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
        self.finder = CornerPointer(*sizes) if config.corners else None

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
