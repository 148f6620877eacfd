"""The finder in torch, and training it on generated photos of the environment's fragments.

`inference` runs it in ONNX Runtime. After a change to the network, call `export_graphs`.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise
from typing import Any

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits, relu

from shape_assembly_env import Puzzle
from shape_assembly_env.internal.arrays import Array

from ..training.curriculum import Curriculum
from ..training.learner import NetworkLearner, NetworkTraining
from ..training.machine import mixed_precision
from .dataset import render_close_up, render_overview, sample_crop, sample_strip
from .inference import FEATURES, graph_file

_CUTS = [
    *(("tiles", count, 0, 0) for count in (4, 6, 9, 12, 16)),
    ("jigsaw", 16, 0, 0),
    ("jigsaw", 12, 0, 0.015),
    ("fracture", 9, 0, 0),
    ("fracture", 9, 0, 0.03),
    ("voronoi", 9, 0.005, 0.03),
    ("bsp", 6, 0, 0),
]
# Rendering a photo costs more than learning from it once. So an update samples from a replay buffer
# of recent photos, and adds only a few overviews, and half as many close-ups.
_BUFFER_SIZE = 400
_NEW_PHOTOS = 2
_PHOTOS_PER_PUZZLE = 6


@dataclass(frozen=True)
class FinderConfig:
    """The channels at each level of the two U-Nets."""

    masks: tuple[int, ...] = (16, 32, 56, 72)
    edges: tuple[int, ...] = (24, 32, 48)


class FinderNetwork(nn.Module):
    """`masks` sees a small copy of a picture, and `edges` a strip along one piece's outline."""

    def __init__(self, config: FinderConfig) -> None:
        super().__init__()
        self.config = config
        self.masks, self.edges = UNet(config.masks, 2), UNet(config.edges, 2)


class UNet(nn.Module):
    """Each level, even the first, halves the picture. Each has residual convolutions."""

    def __init__(self, widths: Sequence[int], outputs: int) -> None:
        super().__init__()
        self.down = nn.ModuleList(nn.Conv2d(a, b, 2, 2) for a, b in pairwise([FEATURES, *widths]))
        self.before = nn.ModuleList(_convolutions(w, 2 if n else 1) for n, w in enumerate(widths))
        self.after = nn.ModuleList(_convolutions(width, 1) for width in widths)
        self.up = nn.ModuleList(
            nn.ConvTranspose2d(b, a, 2, 2) for a, b in pairwise([outputs, *widths])
        )

    def forward(self, features: Tensor) -> Tensor:
        """(B, H, W, FEATURES) -> (B, H, W, outputs) logits."""
        hidden = features.permute(0, 3, 1, 2)
        skipped = []
        for down, before in zip(self.down, self.before, strict=True):
            hidden = before(down(hidden))
            skipped.append(hidden)
        for level in reversed(range(len(skipped))):
            hidden = self.up[level](self.after[level](hidden))
            if level:
                hidden = hidden + skipped[level - 1]
        return hidden.permute(0, 2, 3, 1).to(torch.float32)


class _Residual(nn.Conv2d):
    def forward(self, hidden: Tensor) -> Tensor:
        return relu(hidden + super().forward(hidden), inplace=True)


def _convolutions(width: int, count: int) -> nn.Sequential:
    return nn.Sequential(*(_Residual(width, width, 3, padding=1) for _ in range(count)))


def export_graphs() -> None:
    """Write the two U-Nets as ONNX graphs, which take their weights when they are loaded."""
    import onnx  # Only developers need it.

    example = (torch.zeros(1, 32, 32, FEATURES),)
    for part, unet in FinderNetwork(FinderConfig()).named_children():
        path = graph_file(part)
        torch.onnx.export(
            unet, example, path, input_names=["features"], opset_version=17, dynamo=False
        )
        model = onnx.load(path)
        for end in (*model.graph.input, *model.graph.output):
            end.type.tensor_type.ClearField("shape")  # Pictures come in any size.
        for tensor in model.graph.initializer:
            onnx.external_data_helper.set_external_data(tensor, "weights")
            tensor.ClearField("raw_data")
        onnx.save(model, path)


@dataclass(frozen=True, kw_only=True)
class FinderTraining(NetworkTraining):
    """Train the finder, which reads pictures of pieces, on generated photos of puzzles."""

    name = "finder"
    default_scenarios = tuple(
        {"cuts": cuts, "num_fragments": n, "noise": noise, "chips": chips, "picture": "generated"}
        for cuts, n, noise, chips in _CUTS
    )

    validation_puzzles: int = 8
    crops: int = 16
    """Crops of whole photos in a gradient step."""
    strips: int = 20
    """Strips along outlines in a gradient step."""

    def learner(self, curriculum: Curriculum, device: torch.device) -> "FinderLearner":
        network = self.initial_network(FinderNetwork, FinderConfig)
        return FinderLearner(self, curriculum, device, network)


class FinderLearner(NetworkLearner[FinderTraining, FinderNetwork]):
    measure = "accuracy"

    def __post_init__(self) -> None:
        super().__post_init__()
        # Photos are numbered, and a checkpoint keeps the count, so a resumed run sees the same.
        self.trained = nn.ModuleDict({"network": self.network})
        self.trained.register_buffer("photos", torch.tensor(0))
        self._puzzle = lru_cache(2 * _BUFFER_SIZE // _PHOTOS_PER_PUZZLE)(self._draw_puzzle)
        self._photo = lru_cache(3 * _BUFFER_SIZE)(self._render_photo)

    def update(self, progress: float, rng: Generator) -> dict[str, float]:
        count = int(self.trained.get_buffer("photos").add_(_NEW_PHOTOS))
        first = max(0, count - _BUFFER_SIZE)
        overviews = rng.integers(first, count, self.config.crops).tolist()
        close_ups = (rng.integers(first, count, self.config.strips) // 2).tolist()
        crops = [sample_crop(rng, self._photo(render_overview, n)) for n in overviews]
        strips = [sample_strip(rng, self._photo(render_close_up, n)) for n in close_ups]
        logits, labels = self._predict("masks", crops)
        masks = binary_cross_entropy_with_logits(logits, labels[..., :2], labels[..., 2:])
        logits, labels = self._predict("edges", strips)
        top, wall = -(logits.log_softmax(2) * labels).sum(2).mean((0, 1))
        self.optimiser.step(4 * masks + top + wall / 2, progress)
        return {"mask_loss": masks.item(), "edge_loss": top.item()}

    @torch.no_grad()
    def validate(self) -> list[float]:
        """For each scenario, the mean of the masks' IoU and the share of edges within a step."""
        accuracies = []
        for source in self.curriculum.validation_sources():
            rng = source.seeded(0)
            puzzles = [source.next_entry(rng).puzzle for _ in range(self.config.validation_puzzles)]
            crops = [sample_crop(rng, render_overview(rng, puzzle)) for puzzle in puzzles]
            logits, labels = self._predict("masks", crops)
            found, covered = logits[..., 0] > 0, labels[..., 0] > 0.5
            iou = (found & covered).sum() / (found | covered).sum().clamp(min=1)
            strips = [sample_strip(rng, render_close_up(rng, puzzle)) for puzzle in puzzles]
            logits, labels = self._predict("edges", strips)
            near = (labels.gather(2, logits.argmax(2, True)) > 0).sum() / labels.sum().clamp(min=1)
            accuracies.append(float(iou + near) / 2)
        return accuracies

    def _predict(self, part: str, samples: Sequence[tuple[Array, Array]]) -> tuple[Tensor, Tensor]:
        """One U-Net's logits for a batch, and its labels."""
        features, labels = (
            torch.from_numpy(np.stack(each)).to(self.device) for each in zip(*samples, strict=True)
        )
        with mixed_precision(self.device):
            return self.network.get_submodule(part)(features), labels

    def _render_photo(self, render: Callable[[Generator, Puzzle], Any], number: int) -> Any:
        return render(self._rng(1, number), self._puzzle(number // _PHOTOS_PER_PUZZLE))

    def _draw_puzzle(self, number: int) -> Puzzle:
        rng, sources = self._rng(0, number), self.curriculum.sources
        return sources[rng.integers(len(sources))].next_entry(rng).puzzle

    def _rng(self, stream: int, number: int) -> Generator:
        key = (0, 0, number, stream)  # The train split's, and longer than any update's.
        return np.random.default_rng(np.random.SeedSequence(self.config.seed, spawn_key=key))
