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
from .dataset import TileSample, cut_into_tiles, generated_pictures, load_photos
from .strips import FEATURES, INPUTS, MATE_SIGNS, TAIL, WEARS, Windows

_QUERIES = 192  # sides of each picture whose mate is sought
_HARD_NEGATIVES = 12  # for each of them


@dataclass(frozen=True)
class ColourConfig:
    width: int = 128
    layers: int = 2


class ColourNetwork(nn.Module):
    """A residual perceptron that gives each point its features, and the variance of each."""

    def __init__(self, config: ColourConfig) -> None:
        super().__init__()
        self.config, width = config, config.width
        self.stem = nn.Linear(INPUTS, width)
        self.layers = nn.ModuleList(nn.Linear(width, width) for _ in range(config.layers))
        self.heads = nn.Parameter(torch.zeros(len(WEARS), 2 * FEATURES * (width + 1)))
        # The logarithm of each point's weight. It is small, since near points are correlated.
        self.log_says = nn.Parameter(torch.full((len(WEARS),), -2.0))

    def forward(self, windows: Windows, wear: int) -> tuple[Tensor, Tensor]:
        """The features and their variances, each (P, FEATURES)."""
        inputs, origins, units = (torch.from_numpy(each).to(self.heads.device) for each in windows)
        hidden = self.stem(inputs).relu()
        for layer in self.layers:
            hidden = hidden + layer(hidden).relu()
        head = self.heads[wear].view(-1, 2 * FEATURES)
        features, log_variances = torch.addmm(head[-1], hidden, head[:-1] / 4).chunk(2, 1)
        return origins + units * features, units.square() * log_variances.clamp(-8, 8).exp()

    def scores(self, own: list[Tensor], other: list[Tensor], wear: int) -> Tensor:
        """The log-likelihood, by Student's t, that two sides' outputs face each other."""
        variances = own[1] + other[1]
        distances = (own[0] - other[0] * own[0].new_tensor(MATE_SIGNS)).square() / variances
        costs = TAIL * distances.sum(-1).log1p() + variances.log().sum(-1) / 2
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
        network = self.initial_network(ColourNetwork, ColourConfig)
        return ColourLearner(self, curriculum, device, network)


class ColourLearner(NetworkLearner[ColourTraining, ColourNetwork]):
    measure = "accuracy"

    def __post_init__(self) -> None:
        super().__post_init__()
        self._training, self._validation = self._pictures("train"), self._pictures("validation")

    def update(self, progress: float, rng: np.random.Generator) -> dict[str, float]:
        wear = int(rng.integers(len(WEARS)))
        loss = -self._log_probs(self._training, wear, rng).mean()
        self.optimiser.step(loss, progress)
        return {"loss": loss.item()}

    @torch.no_grad()
    def validate(self) -> list[float]:
        """For each kind of wear, the mean probability that it gives to the right answer."""
        rng = np.random.default_rng(0)
        accuracies = []
        for wear in range(len(WEARS)):
            rounds = range(self.config.validation_puzzles)
            log_probs = [self._log_probs(self._validation, wear, rng) for _ in rounds]
            accuracies.append(torch.cat(log_probs).exp().mean().item())
        return accuracies

    def _pictures(self, split: str) -> list[Picture]:
        photos = load_photos(Path(self.config.photos), split) if self.config.photos else []
        return photos if photos and split == "validation" else photos + generated_pictures(split)

    def _log_probs(self, pictures: list[Picture], wear: int, rng: np.random.Generator) -> Tensor:
        """(Q,) the log-probabilities of the true mates, for some sides of a random picture."""
        sample = cut_into_tiles(pictures[rng.integers(len(pictures))], WEARS[wear], rng)
        outputs = self.network(sample.windows, wear)
        sides = [each.view(sample.sides, -1, FEATURES) for each in outputs]
        queries, keys = _mine_negatives(sample, sides[0].detach(), sides[1].detach(), rng)
        own = [each[queries, None] for each in sides]
        others = [e.flip(1).index_select(0, keys.ravel()).unflatten(0, keys.shape) for e in sides]
        return self.network.scores(own, others, wear).log_softmax(1)[:, 0]


def _mine_negatives(
    sample: TileSample, features: Tensor, variances: Tensor, rng: np.random.Generator
) -> tuple[Tensor, Tensor]:
    """(Q,) query sides. The keys of each are its mate, and then those of the nearest colours."""
    pairs = rng.permutation(np.vstack([sample.mates, sample.mates[:, ::-1]]))[:_QUERIES]
    queries, mates = torch.from_numpy(pairs).to(features.device).T
    colours = features[..., :3] - features[..., :3].mean((0, 1))
    weights = 1 / variances[queries, :, :3].flatten(1)
    facing = colours.flip(1).flatten(1)
    distances = weights @ facing.square().T - 2 * (weights * colours[queries].flatten(1)) @ facing.T
    for known in (queries, mates):
        distances.scatter_(1, known[:, None], torch.inf)
    negatives = distances.topk(_HARD_NEGATIVES, largest=False).indices
    return queries, torch.column_stack([mates, negatives])
