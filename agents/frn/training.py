"""Supervised training of FRN: `frn`, `frn-paper`, and the paper's own settings for a GPU."""

import warnings
from dataclasses import dataclass, replace
from typing import ClassVar, Literal

import numpy as np
import torch
from torch import Tensor, nn

from shape_assembly_baselines.fit.pictures import erased
from shape_assembly_env import PAPER_TARGETS, Assembly, Pose, make_agent
from shape_assembly_env.internal.checks import check_count

from ..training.curriculum import Curriculum
from ..training.learner import NetworkLearner, NetworkTraining
from ..weights.store import load_tensors, restore
from .agent import FRN_AGENTS, FrnAgent
from .dataset import Episode, Lessons, Step, make_lessons, solution_episode
from .network import Frn, FrnConfig

PAPER_NETWORK = FrnConfig(
    view=128, stem=1, channels=(16, 32, 64), width=256, hidden=2048, heads=8, corners=False
)
PAPER_TRAINING_PUZZLES = 3200  # 64% of 5,000
PAPER_EPISODES = 4  # 32 states
PAPER_RATES = (5e-4, 2e-3)  # selection, placement
_LAST_BLUR = 0.5
_RELABELLER = "greedy(beam=4)"


@dataclass(frozen=True)
class Recipe:
    """A network with a corner pointer is taught in the order of corners, others in the paper's."""

    network: FrnConfig
    selection_weight: float = 1.0
    jitter: float = 0.0  # Pixels by which earlier placements may stray, as they do in play.
    first_blur: float = 0.0  # Pixels of blur in the position labels.
    mistakes: int = 0  # Episodes of a batch that go on from the network's own mistake.


_WITH_CORNERS = Recipe(FrnConfig(), selection_weight=5, jitter=1.0, first_blur=0.9)
# Without the pointer, the first guesses are far out, and only a wide label draws them nearer.
_WITHOUT_CORNERS = Recipe(
    FrnConfig(channels=(24, 48, 64), corners=False), selection_weight=2, jitter=1.5, first_blur=2.6
)


@dataclass(frozen=True, kw_only=True)
class FrnPaperTraining(NetworkTraining):
    """Train the Fragment Relation Network by the paper's method, at a size that suits a CPU."""

    name = "frn-paper"
    default_scenarios = tuple({"target": target} for target in PAPER_TARGETS)
    distributes = True

    aggregation: Literal["fram", "mean", "max", "none"] = "fram"
    """How fragments learn of each other."""
    episodes: int = 10
    """Whole episodes in a batch."""
    learning_rate: float = 3e-3
    """The peak rate."""

    def learner(self, curriculum: Curriculum, device: torch.device) -> "FrnLearner":
        return FrnLearner(self, _WITHOUT_CORNERS, curriculum, device)


@dataclass(frozen=True, kw_only=True)
class FrnTraining(FrnPaperTraining):
    """Train the Fragment Relation Network with a corner pointer, on solved puzzles."""

    name = "frn"
    minimums: ClassVar = {"mistakes": 0}

    preset: Literal["default", "paper"] = "default"
    """paper: no pointer, and the paper's widths, 3,200 puzzles, labels, batches and rates."""
    mistakes: int = 0
    """How many of a batch's episodes go on from the network's own likeliest mistake."""

    def learner(self, curriculum: Curriculum, device: torch.device) -> "FrnLearner":
        check_count("mistakes", self.mistakes, 0, self.episodes)
        if self.preset == "paper":
            if self.mistakes:
                warnings.warn("mistakes has no effect with the paper's preset.", stacklevel=1)
            return PaperLearner(self, curriculum, device)
        return FrnLearner(self, replace(_WITH_CORNERS, mistakes=self.mistakes), curriculum, device)


class _Losses(nn.Module):
    """DistributedDataParallel shares gradients only through a module's `forward`."""

    def __init__(self, network: Frn) -> None:
        super().__init__()
        self.network = network

    def forward(self, lessons: Lessons, blur: float) -> tuple[Tensor, Tensor]:
        return self.network.losses(lessons, blur)


class FrnLearner(NetworkLearner[FrnPaperTraining, Frn]):
    """Fresh puzzles in every batch, and labels that sharpen as it goes."""

    def __init__(
        self, config: FrnPaperTraining, recipe: Recipe, curriculum: Curriculum, device: torch.device
    ) -> None:
        curriculum.check_solved()
        self.recipe = recipe
        shape = replace(
            recipe.network, resolution=curriculum.resolution, aggregation=config.aggregation
        )
        super().__init__(config, curriculum, device, Frn(shape))
        if config.start_from:
            restore(self.network, load_tensors(config.start_from, config.name, *FRN_AGENTS)[0])
        self.losses: nn.Module = _Losses(self.network)
        if torch.distributed.is_initialized():
            self.losses = nn.parallel.DistributedDataParallel(self.losses)

    def agent(self) -> FrnAgent:
        return FrnAgent(self.network)

    def update(self, progress: float, rng: np.random.Generator) -> dict[str, float]:
        recipe = self.recipe
        examples = [self.curriculum.example(rng) for _ in range(self.config.episodes)]
        episodes = [
            solution_episode(*example, by_corners=recipe.network.corners) for example in examples
        ]
        for index in range(recipe.mistakes):
            episodes[index] = with_mistake(self.network, episodes[index], rng)
        lessons = make_lessons(episodes, recipe.jitter, rng).to(self.device)
        blur = recipe.first_blur + (_LAST_BLUR - recipe.first_blur) * progress
        selection, placement = self.losses(lessons, blur)
        self.optimiser.step(recipe.selection_weight * selection + placement, progress)
        return {"selection_loss": selection.item(), "placement_loss": placement.item()}


class PaperLearner(FrnLearner):
    """Appendix C: a fixed set of puzzles, and one Adam update for each loss in turn."""

    def __init__(self, config: FrnTraining, curriculum: Curriculum, device: torch.device) -> None:
        super().__init__(config, Recipe(PAPER_NETWORK), curriculum, device)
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
        episodes = [solution_episode(*example, by_corners=False) for example in examples]
        lessons = make_lessons(episodes, 0.0, rng).to(self.device)
        figures = {}
        for turn, name in enumerate(("selection_loss", "placement_loss")):
            losses = self.losses(lessons, 0.0)
            self.network.zero_grad()
            # The zero term gives every parameter a gradient, as DistributedDataParallel expects.
            (losses[turn] + 0 * losses[1 - turn]).backward()
            self.optimisers[turn].step()
            figures[name] = losses[turn].item()
        return figures


def with_mistake(network: Frn, episode: Episode, rng: np.random.Generator) -> Episode:
    """FRN makes its own likeliest mistake, and a search labels the rest of the episode.

    A network that has seen only flawless episodes is lost after one wrong fragment, though the rest
    can often still cover nearly everything.
    """
    canvas, steps, _ = episode
    if len(steps) < 3:
        return episode
    lessons = make_lessons([episode], 0.0, rng)
    when, wrong = _likely_mistake(network, lessons, canvas.orientations, rng)
    corners = lessons.corners[:, :2].numpy()
    pixel = steps[when].pixel + corners[steps[when].candidate] - corners[wrong]
    played = [*steps[:when], Step(wrong, pixel.clip(0, canvas.resolution - 1))]

    pictures, remaining = lessons.pictures.numpy(), lessons.remaining[when].numpy()
    available = np.ones(len(steps), np.int8)
    available[[step.candidate // canvas.orientations for step in played]] = 0
    remaining = erased(remaining, pictures[wrong], *np.rint(played[-1].pixel).astype(int))
    poses: list[Pose | None] = [None] * len(steps)
    relabeller = make_agent(_RELABELLER)
    relabeller.reset(canvas.puzzle, canvas, rng)
    while available.any():
        obs = {"remaining": remaining[None], "available": available}
        action = relabeller.act(obs, Assembly(canvas.puzzle, poses))
        fragment, row, column, orientation = canvas.unpack(action)
        poses[fragment], available[fragment] = canvas.pose(action), 0
        remaining = erased(remaining, canvas.picture(fragment, orientation), row, column)
    rest = solution_episode(Assembly(canvas.puzzle, poses), canvas).labels
    return Episode(canvas, [*steps[: when + 1], *rest], [*played, *rest])


@torch.no_grad()
def _likely_mistake(
    network: Frn, lessons: Lessons, orientations: int, rng: np.random.Generator
) -> tuple[int, int]:
    """A state and a wrong fragment's candidate, drawn by how much the network favours it."""
    lessons = lessons.to(next(network.parameters()).device)
    codes = network.eval().encode(lessons.pictures).codes()[lessons.candidates]
    logits = network.select(network.relate(lessons.remaining, codes, lessons.present))
    network.train()
    right = lessons.candidates // orientations == lessons.chosen[:, None] // orientations
    odds = logits.log_softmax(1).masked_fill(right, -torch.inf).cpu().numpy()
    state, candidate = divmod(int((odds + rng.gumbel(size=odds.shape)).argmax()), odds.shape[1])
    return state, candidate
