"""The colour network in torch, and training it to pick each side's mate among its look-alikes.

`inference` computes the same in NumPy.
"""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from shape_assembly_env.internal.arrays import Picture

from ..training.curriculum import Curriculum
from ..training.learner import NetworkLearner, NetworkTraining
from .dataset import Sample, generated_pictures, photos_in, sample_of
from .strips import INPUTS, MATE_SIGNS, TAIL, TRAITS, WEARS, Windows

_RIVALS, _QUESTIONS = 12, 192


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


@dataclass(frozen=True, kw_only=True)
class ColourTraining(NetworkTraining):
    """Train the solver's colour network on pictures, which it cuts into tiles and wears."""

    name = "colour"
    default_scenarios = ({"picture": "generated", "cuts": "tiles"},)

    photos: Path | None = None
    """A folder of .jpg and .png files to learn from, beside the generated pictures."""
    validation_puzzles: int = 24
    """Pictures for each kind of wear in a validation."""

    def learner(self, curriculum: Curriculum, device: torch.device) -> "ColourLearner":
        return ColourLearner(self, curriculum, device)


class ColourLearner(NetworkLearner[ColourTraining, ColourNetwork]):
    measure = "accuracy"

    def __init__(
        self, config: ColourTraining, curriculum: Curriculum, device: torch.device
    ) -> None:
        network = config.first_network(ColourNetwork, ColourConfig)
        super().__init__(config, curriculum, device, network)
        self._training, self._validation = self._pictures("train"), self._pictures("validation")

    def update(self, progress: float, rng: np.random.Generator) -> dict[str, float]:
        wear = int(rng.integers(len(WEARS)))
        loss = -self._log_chances(self._training, wear, rng).mean()
        self.optimiser.step(loss, progress)
        return {"loss": loss.item()}

    @torch.no_grad()
    def validate(self) -> list[float]:
        """For each kind of wear, the mean chance that it gives to the right answer."""
        rng, rounds, accuracies = np.random.default_rng(0), self.config.validation_puzzles, []
        for wear in range(len(WEARS)):
            log_chances = [self._log_chances(self._validation, wear, rng) for _ in range(rounds)]
            accuracies.append(torch.cat(log_chances).exp().mean().item())
        return accuracies

    def _pictures(self, split: str) -> list[Picture]:
        photos = photos_in(Path(self.config.photos), split) if self.config.photos else []
        return photos if photos and split == "validation" else photos + generated_pictures(split)

    def _log_chances(self, pictures: list[Picture], wear: int, rng: np.random.Generator) -> Tensor:
        """(Q,) of some sides' true mates."""
        sample = sample_of(pictures[rng.integers(len(pictures))], WEARS[wear], rng)
        traits, variances = (
            each.view(sample.sides, -1, TRAITS) for each in self.network(sample.windows, wear)
        )
        asked, offered = _questions(sample, traits.detach(), variances.detach(), rng)
        own = traits[asked, None], variances[asked, None]
        others = [
            each.flip(1).index_select(0, offered.ravel()).unflatten(0, offered.shape)
            for each in (traits, variances)
        ]
        return self.network.scores(own, (others[0], others[1]), wear).log_softmax(1)[:, 0]


def _questions(
    sample: Sample, traits: Tensor, variances: Tensor, rng: np.random.Generator
) -> tuple[Tensor, Tensor]:
    """(Q,) sides, and for each its mate and then the rivals whose colours come nearest."""
    pairs = rng.permutation(np.vstack([sample.mates, sample.mates[:, ::-1]]))[:_QUESTIONS]
    asked, mates = torch.from_numpy(pairs).to(traits.device).T
    colours = traits[..., :3] - traits[..., :3].mean((0, 1))
    weights = 1 / variances[asked, :, :3].flatten(1)
    facing = colours.flip(1).flatten(1)
    misses = weights @ facing.square().T - 2 * (weights * colours[asked].flatten(1)) @ facing.T
    for known in (asked, mates):
        misses.scatter_(1, known[:, None], torch.inf)
    return asked, torch.column_stack([mates, misses.topk(_RIVALS, largest=False).indices])
