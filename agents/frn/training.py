"""Supervised training of FRN: `frn`, `frn-paper`, and the paper's own settings for a GPU."""

import warnings
from dataclasses import dataclass, replace
from typing import ClassVar, Literal

import numpy as np
import torch
from torch import nn

from shape_assembly_baselines.fit.beam import BeamState
from shape_assembly_baselines.fit.pictures import erased
from shape_assembly_baselines.greedy import Greedy
from shape_assembly_env import PAPER_TARGETS, Assembly
from shape_assembly_env.internal.checks import check_count

from ..training.curriculum import Curriculum
from ..training.learner import NetworkLearner, NetworkTraining
from ..weights.store import load_tensors, restore
from .agent import FRN_AGENTS, FrnAgent
from .dataset import Demonstration, Lessons, Step, demonstrate, make_batch
from .network import Frn, FrnConfig

PAPER_NETWORK = FrnConfig(
    view=128, stem=1, channels=(16, 32, 64), width=256, hidden=2048, heads=8, corners=False
)
PAPER_TRAINING_PUZZLES = 3200  # 64% of 5,000
PAPER_EPISODES = 4  # 32 states
PAPER_RATES = (5e-4, 2e-3)  # selection, placement
_LAST_BLUR = 0.5
_RELABELLING_BEAM = 4


@dataclass(frozen=True, kw_only=True)
class FrnPaperTraining(NetworkTraining):
    """Train the Fragment Relation Network by the paper's method, at a size that suits a CPU."""

    name = "frn-paper"
    default_scenarios = tuple({"target": target} for target in PAPER_TARGETS)
    distributes = True
    sizes = FrnConfig(channels=(24, 48, 64), corners=False)
    selection_weight = 2
    jitter = 1.5  # Pixels by which earlier placements may stray, as they do in play.
    # Pixels of blur in the position labels. Without a corner pointer, the first predictions are far
    # out, and only a wide label draws them nearer.
    first_blur = 2.6
    mistakes = 0

    aggregation: Literal["fram", "mean", "max", "none"] = "fram"
    """How fragments learn of each other."""
    episodes: int = 10
    """Whole episodes in a batch."""
    learning_rate: float = 3e-3

    def learner(self, curriculum: Curriculum, device: torch.device) -> "FrnLearner":
        return FrnLearner(self, curriculum, device, self._network(self.sizes, curriculum))

    def _network(self, sizes: FrnConfig, curriculum: Curriculum) -> Frn:
        sizes = replace(sizes, resolution=curriculum.resolution, aggregation=self.aggregation)
        network = _FrnInTraining(sizes)
        if self.start_from:
            restore(network, load_tensors(self.start_from, self.name, *FRN_AGENTS)[0])
        return network


@dataclass(frozen=True, kw_only=True)
class FrnTraining(FrnPaperTraining):
    """Train the Fragment Relation Network with a corner pointer, on solved puzzles."""

    name = "frn"
    minimums: ClassVar = {"mistakes": 0}
    sizes = FrnConfig()
    selection_weight = 5
    jitter = 1.0
    first_blur = 0.9

    preset: Literal["default", "paper"] = "default"
    """paper: no pointer, and the paper's widths, 3,200 puzzles, labels, batches and rates."""
    mistakes: int = 0
    """How many of a batch's episodes go on from the network's own likeliest mistake."""

    def learner(self, curriculum: Curriculum, device: torch.device) -> "FrnLearner":
        check_count("mistakes", self.mistakes, 0, self.episodes)
        if self.preset != "paper":
            return super().learner(curriculum, device)
        if self.mistakes:
            warnings.warn("mistakes has no effect with the paper's preset.", stacklevel=1)
        return PaperLearner(self, curriculum, device, self._network(PAPER_NETWORK, curriculum))


class _FrnInTraining(Frn):
    """DistributedDataParallel shares gradients only through a module's `forward`."""

    forward = Frn.losses  # type: ignore[assignment]


class FrnLearner(NetworkLearner[FrnPaperTraining, Frn]):
    """Fresh puzzles in every batch, and labels that sharpen as it goes."""

    def __post_init__(self) -> None:
        super().__post_init__()
        self.curriculum.check_solved()
        self.losses: nn.Module = self.network
        if torch.distributed.is_initialized():
            self.losses = nn.parallel.DistributedDataParallel(self.losses)

    def agent(self) -> FrnAgent:
        return FrnAgent(self.network)

    def update(self, progress: float, rng: np.random.Generator) -> dict[str, float]:
        config = self.config
        examples = [self.curriculum.example(rng) for _ in range(config.episodes)]
        episodes = [demonstrate(*each, by_corners=config.sizes.corners) for each in examples]
        for index in range(config.mistakes):
            episodes[index] = inject_mistake(self.network, episodes[index], rng)
        batch = make_batch(episodes, config.jitter, rng).to(self.device)
        blur = config.first_blur + (_LAST_BLUR - config.first_blur) * progress
        selection, placement = self.losses(batch, blur)
        self.optimiser.step(config.selection_weight * selection + placement, progress)
        return {"selection_loss": selection.item(), "placement_loss": placement.item()}


class PaperLearner(FrnLearner):
    """Appendix C: a fixed set of puzzles, and one Adam update for each loss in turn."""

    def __post_init__(self) -> None:
        super().__post_init__()
        named = list(self.network.named_parameters())
        self.optimisers = [
            torch.optim.Adam(
                [p for name, p in named if not name.startswith(other)], rate, fused=True
            )
            for other, rate in zip(("decoder", "selector"), PAPER_RATES, strict=True)
        ]

    def update(self, progress: float, rng: np.random.Generator) -> dict[str, float]:
        numbers = rng.integers(PAPER_TRAINING_PUZZLES, size=PAPER_EPISODES).tolist()
        examples = [self.curriculum.example(self.curriculum.sources[0].seeded(n)) for n in numbers]
        episodes = [demonstrate(*example, by_corners=False) for example in examples]
        batch = make_batch(episodes, 0.0, rng).to(self.device)
        metrics = {}
        for turn, name in enumerate(("selection_loss", "placement_loss")):
            losses = self.losses(batch, 0.0)
            self.network.zero_grad()
            # The zero term gives every parameter a gradient, as DistributedDataParallel expects.
            (losses[turn] + 0 * losses[1 - turn]).backward()
            self.optimisers[turn].step()
            metrics[name] = losses[turn].item()
        return metrics


def inject_mistake(network: Frn, episode: Demonstration, rng: np.random.Generator) -> Demonstration:
    """FRN makes its own likeliest mistake, and a search labels the rest of the episode.

    A network that has seen only flawless episodes is lost after one wrong fragment, though the rest
    can often still cover nearly everything.
    """
    canvas, steps, _ = episode
    if len(steps) < 3:
        return episode
    batch = make_batch([episode], 0.0, rng)
    when, wrong = _sample_mistake(network, batch, canvas.orientations, rng)
    corners = batch.corners[:, :2].numpy()
    pixel = steps[when].pixel + corners[steps[when].candidate] - corners[wrong]
    played = [*steps[:when], Step(wrong, pixel.clip(0, canvas.resolution - 1))]

    row, column = np.rint(played[-1].pixel).astype(int)
    free = erased(batch.remaining[when].numpy(), batch.pictures[wrong].numpy(), row, column)
    placed = [step.candidate // canvas.orientations for step in played]
    relabeller = Greedy(_RELABELLING_BEAM)
    relabeller.reset(canvas.puzzle, canvas, rng)
    plan = relabeller.plan(BeamState(free, ~np.isin(np.arange(len(steps)), placed)))
    poses = {action[0]: canvas.pose(action) for action in map(relabeller.action, plan)}
    rest = demonstrate(Assembly(canvas.puzzle, [*map(poses.get, range(len(steps)))]), canvas).labels
    return Demonstration(canvas, [*steps[: when + 1], *rest], [*played, *rest])


@torch.no_grad()
def _sample_mistake(
    network: Frn, batch: Lessons, orientations: int, rng: np.random.Generator
) -> tuple[int, int]:
    """A state and a wrong fragment's candidate, drawn by how much the network favours it."""
    batch = batch.to(next(network.parameters()).device)
    codes = network.eval().encode(batch.pictures).codes()[batch.candidates]
    logits = network.select(network.relate(batch.remaining, codes, batch.present))
    network.train()
    right = batch.candidates // orientations == batch.chosen[:, None] // orientations
    log_probs = logits.log_softmax(1).masked_fill(right, -torch.inf).cpu().numpy()
    drawn = (log_probs + rng.gumbel(size=log_probs.shape)).argmax()
    return divmod(int(drawn), len(logits[0]))
