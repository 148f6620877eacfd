"""The finder in torch, and training it on generated photos of the environment's fragments.

`inference` computes the same in NumPy.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache, partial
from itertools import pairwise
from typing import TypeVar

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor, nn
from torch.nn import functional

from shape_assembly_env import Puzzle, PuzzleSource
from shape_assembly_env.internal.arrays import Array

from ..training.curriculum import Curriculum
from ..training.learner import NetworkLearner, NetworkTraining
from ..training.machine import mixed_precision
from .dataset import close_up_of, crop_sample, overview_of, strip_sample
from .inference import FEATURES

Photo = TypeVar("Photo")
_CUTS = [
    *(("tiles", count, 0, 0) for count in (4, 6, 9, 12, 16)),
    ("jigsaw", 16, 0, 0),
    ("jigsaw", 12, 0, 0.015),
    ("fracture", 9, 0, 0),
    ("fracture", 9, 0, 0.03),
    ("voronoi", 9, 0.005, 0.03),
    ("bsp", 6, 0, 0),
]
# A photo costs more than learning from it once. So an update draws from this many recent ones of
# each kind, and adds only a few: half as many close-ups. A puzzle serves for several photos.
_RECENT = 400
_NEW = 2
_PHOTOS_OF_A_PUZZLE = 6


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
        hidden, skipped = features.permute(0, 3, 1, 2), []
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
        return functional.relu(hidden + super().forward(hidden), inplace=True)


def _convolutions(width: int, count: int) -> nn.Sequential:
    return nn.Sequential(*(_Residual(width, width, 3, padding=1) for _ in range(count)))


@dataclass(frozen=True, kw_only=True)
class FinderTraining(NetworkTraining):
    """Train the finder, which reads pictures of pieces, on generated photos of puzzles."""

    name = "finder"
    default_scenarios = tuple(
        {"cuts": cuts, "num_fragments": n, "noise": noise, "chips": chips, "picture": "generated"}
        for cuts, n, noise, chips in _CUTS
    )

    validation_puzzles: int = 8
    """Puzzles of each scenario in a validation."""
    crops: int = 16
    """Crops of whole photos in a gradient step."""
    strips: int = 20
    """Strips along outlines in a gradient step."""

    def learner(self, curriculum: Curriculum, device: torch.device) -> "FinderLearner":
        return FinderLearner(self, curriculum, device)


class FinderLearner(NetworkLearner[FinderTraining, FinderNetwork]):
    measure = "accuracy"

    def __init__(
        self, config: FinderTraining, curriculum: Curriculum, device: torch.device
    ) -> None:
        network = config.first_network(FinderNetwork, FinderConfig)
        super().__init__(config, curriculum, device, network)
        # Photos are numbered, and a checkpoint keeps the count, so a resumed run sees the same.
        self.trained = nn.ModuleDict({"network": self.network})
        self.trained.register_buffer("photos", torch.tensor(0))
        self._puzzle = lru_cache(2 * _RECENT // _PHOTOS_OF_A_PUZZLE)(self._numbered_puzzle)
        self._overview = lru_cache(2 * _RECENT)(partial(self._numbered_photo, overview_of))
        self._close_up = lru_cache(2 * _RECENT)(partial(self._numbered_photo, close_up_of))

    def update(self, progress: float, rng: Generator) -> dict[str, float]:
        count = int(self.trained.get_buffer("photos").add_(_NEW))
        first = max(0, count - _RECENT)
        crops = rng.integers(first, count, self.config.crops).tolist()
        strips = (rng.integers(first, count, self.config.strips) // 2).tolist()
        logits, truth = self._run("masks", [crop_sample(rng, self._overview(n)) for n in crops])
        masks = functional.binary_cross_entropy_with_logits(logits, truth[..., :2], truth[..., 2:])
        logits, shares = self._run("edges", [strip_sample(rng, self._close_up(n)) for n in strips])
        top, wall = -(logits.log_softmax(2) * shares).sum(2).mean((0, 1))
        self.optimiser.step(4 * masks + top + wall / 2, progress)
        return {"mask_loss": masks.item(), "edge_loss": top.item()}

    @torch.no_grad()
    def validate(self) -> list[float]:
        """For each scenario, the mean of the masks' IoU and the share of edges within a step."""
        accuracies = []
        for arguments in self.curriculum.validation():
            source = PuzzleSource(**{k: v for k, v in arguments.items() if k != "continuous"})
            rng = source.seeded(0)
            puzzles = [source.next_entry(rng).puzzle for _ in range(self.config.validation_puzzles)]
            crops = [crop_sample(rng, overview_of(rng, puzzle)) for puzzle in puzzles]
            logits, truth = self._run("masks", crops)
            found, covered = logits[..., 0] > 0, truth[..., 0] > 0.5
            iou = (found & covered).sum() / (found | covered).sum().clamp(min=1)
            strips = [strip_sample(rng, close_up_of(rng, puzzle)) for puzzle in puzzles]
            logits, shares = self._run("edges", strips)
            near = (shares.gather(2, logits.argmax(2, True)) > 0).sum() / shares.sum().clamp(min=1)
            accuracies.append(float(iou + near) / 2)
        return accuracies

    def _run(self, part: str, samples: Sequence[tuple[Array, Array]]) -> tuple[Tensor, Tensor]:
        """One U-Net's logits, and the truth."""
        features, truth = (
            torch.from_numpy(np.stack(each)).to(self.device) for each in zip(*samples, strict=True)
        )
        with mixed_precision(self.device):
            return self.network.get_submodule(part)(features), truth

    def _numbered_photo(self, take: Callable[[Generator, Puzzle], Photo], number: int) -> Photo:
        return take(self._rng(1, number), self._puzzle(number // _PHOTOS_OF_A_PUZZLE))

    def _numbered_puzzle(self, number: int) -> Puzzle:
        rng, sources = self._rng(0, number), self.curriculum.sources
        return sources[rng.integers(len(sources))].next_entry(rng).puzzle

    def _rng(self, stream: int, number: int) -> Generator:
        key = (0, 0, number, stream)  # The train split's, and longer than any update's.
        return np.random.default_rng(np.random.SeedSequence(self.config.seed, spawn_key=key))
