"""Teaching frn-join from solutions, in the positions that its own choices lead to."""

from copy import deepcopy
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
import torch
from torch.nn import functional

from shape_assembly_env.joining import rules
from shape_assembly_env.joining.observing import Observer
from shape_assembly_env.joining.pool import Episode
from shape_assembly_env.joining.truth import right_share

from ..training.curriculum import Curriculum
from ..training.learner import NetworkLearner, NetworkTraining
from ..training.replay import ReplayBuffer
from .agent import JoinAgent
from .dataset import SCENARIOS, Dataset
from .inference import JoinModel, JoinScorer
from .moves import make_joins
from .network import JoinNetwork
from .propagation import JoinConfig
from .rollouts import JoinBatch, rollouts

_SYNCHRONISED_SHARE = 0.05  # Of the updates, after which the workers get the new weights.


@dataclass(frozen=True, kw_only=True)
class JoinTraining(NetworkTraining):
    """Train the policy for ShapeAssemblyJoin-v0, which the solver also uses."""

    name = "frn-join"
    default_scenarios = SCENARIOS
    minimums: ClassVar = {"workers": 0}

    validation_puzzles: int = 2
    """Puzzles of each scenario in a validation."""
    batch_size: int = 1
    """Episodes in a gradient step."""
    workers: int = 0
    """Processes that make batches for a GPU, which then reuses each. The run does not repeat."""
    pool_size: int = 3000
    """Training puzzles. Finding their candidates takes longer than learning from them once."""
    pool: Path | None = None
    """The folder that keeps those prepared puzzles, for later runs too; OUT/pool by default."""

    def learner(self, curriculum: Curriculum, device: torch.device) -> "JoinLearner":
        curriculum.check_solved()
        return JoinLearner(self, curriculum, device, self.initial_network(JoinNetwork, JoinConfig))


class JoinLearner(NetworkLearner[JoinTraining, JoinNetwork]):
    measure = "assembled"

    def __init__(
        self,
        config: JoinTraining,
        curriculum: Curriculum,
        device: torch.device,
        network: JoinNetwork,
    ) -> None:
        super().__init__(config, curriculum, device, network)
        folder = config.pool or (config.out or Path("runs", config.name)) / "pool"
        held_out = [
            {key: value for key, value in each.items() if key != "continuous"}
            for each in curriculum.validation()
            if not curriculum.task
        ]
        self.training_set = Dataset(curriculum.scenarios, folder)
        self._validation = Dataset(held_out, folder)
        self._actor = deepcopy(network).cpu().share_memory()  # The workers play its weights.
        self._replay = ReplayBuffer(self._random_batch, config.workers, device)

    def agent(self) -> JoinAgent:
        return JoinAgent(self.latest_model())

    def latest_model(self) -> JoinModel:
        self._actor.load_state_dict(self.network.state_dict())
        return self._actor.in_numpy()

    def update(self, progress: float, rng: np.random.Generator) -> dict[str, float]:
        if not self.config.workers or rng.random() < _SYNCHRONISED_SHARE:
            self.latest_model()
        batch: Any = self._replay.draw(rng)
        loss = functional.binary_cross_entropy_with_logits(
            self.network(batch.graph)[:2], batch.labels, batch.weights, reduction="sum"
        )
        self.optimiser.step(loss, progress)
        return {"loss": loss.item(), "episodes": self._replay.made * self.config.batch_size}

    def _random_batch(self, rng: np.random.Generator) -> JoinBatch:
        numbers = rng.integers(self.config.pool_size, size=self.config.batch_size).tolist()
        episodes = [self.training_set[number] for number in numbers]
        return rollouts(episodes, self._actor.in_numpy(), rng)

    def validate(self) -> list[float]:
        """By greedy joins, none of which is taken back."""
        scenarios, each = len(self.curriculum.scenarios), self.config.validation_puzzles
        model = self.latest_model()
        shares = [_play(model, self._validation[number]) for number in range(scenarios * each)]
        return list(np.reshape(shares, (each, scenarios)).mean(0))


def _play(model: JoinModel, episode: Episode) -> float:
    assert episode.truth is not None
    position, observe = rules.start(episode.prepared), Observer(episode.prepared)
    scorer = JoinScorer(model, observe(position))
    while not (prediction := scorer(observe(position))).graph.satisfied.all():
        position = make_joins(position, prediction, prediction.join_logits, 1)
    return right_share(episode.truth, position)
