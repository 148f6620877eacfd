"""Training frn-join from solutions, in the positions that its own choices lead to."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from shape_assembly_env.internal.arrays import Array, Floats
from shape_assembly_env.joining import rules
from shape_assembly_env.joining.observing import Observer
from shape_assembly_env.joining.pool import Episode
from shape_assembly_env.joining.rules import Position
from shape_assembly_env.joining.truth import Truth, lying_ious, right_share
from shape_assembly_env.scores.pairs import RIGHT_PAIR_IOU

from ..inference import inference_only
from ..training.curriculum import Curriculum
from ..training.learner import NetworkLearner, NetworkTraining
from .agent import JoinAgent
from .dataset import SCENARIOS, Dataset
from .graph import Graph
from .inference import JoinScorer
from .moves import make_joins, undo_doubtful_joins
from .network import JoinNetwork
from .propagation import JoinConfig

_MENDABLE_IOUS = (0.35, 0.75)  # Between these, ICP is ever likelier to mend a join.
_POSITIONS = 11  # of each episode, besides its start
_GUIDANCE = 20.0  # A guided move adds this to the logits of the true joins.
_TEMPERATURE = 0.5


@dataclass(frozen=True, kw_only=True)
class JoinTraining(NetworkTraining):
    """Train the policy for ShapeAssemblyJoin-v0, which the solver also uses."""

    name = "frn-join"
    default_scenarios = SCENARIOS

    validation_puzzles: int = 2
    """Puzzles of each scenario in a validation."""
    batch_size: int = 1
    """Episodes in a gradient step."""
    pool_size: int = 3000
    """Training puzzles. Finding their candidates takes longer than learning from them once."""
    pool: Path | None = None
    """The folder that keeps those prepared puzzles, for later runs too; OUT/pool by default."""

    def learner(self, curriculum: Curriculum, device: torch.device) -> "JoinLearner":
        curriculum.check_solved()
        return JoinLearner(self, curriculum, device, self.initial_network(JoinNetwork, JoinConfig))


class JoinLearner(NetworkLearner[JoinTraining, JoinNetwork]):
    measure = "assembled"

    def __post_init__(self) -> None:
        super().__post_init__()
        config, curriculum = self.config, self.curriculum
        folder = config.pool or (config.out or Path("runs", config.name)) / "pool"
        held_out = [
            {key: value for key, value in each.items() if key != "continuous"}
            for each in curriculum.validation()
            if not curriculum.task
        ]
        self.training_set = Dataset(curriculum.scenarios, folder)
        self._validation = Dataset(held_out, folder)

    def agent(self) -> JoinAgent:
        return JoinAgent(self.model)

    def update(self, progress: float, rng: np.random.Generator) -> dict[str, float]:
        numbers = rng.integers(self.config.pool_size, size=self.config.batch_size).tolist()
        loss = torch.stack([self._loss(self.training_set[each], rng) for each in numbers]).mean()
        self.optimiser.step(loss, progress)
        return {"loss": loss.item()}

    def _loss(self, episode: Episode, rng: np.random.Generator) -> Tensor:
        """Dataset aggregation: any position has labels, whoever's mistakes led there."""
        assert episode.truth is not None
        outputs = [self.network.head.bias[:, None][:, :0]]  # Some puzzles have no candidates.

        def model(graph: Graph) -> Array:
            outputs.append(self.network(graph))
            return outputs[-1].numpy(force=True)

        position, observe = rules.start(episode.prepared), Observer(episode.prepared)
        scorer, fragments = JoinScorer(model, observe(position)), len(position.groups)
        prediction, ious = scorer.first, [episode.truth.ious]
        guided = rng.uniform(-1, 1)  # So half of the episodes have some guided moves.
        for _ in range(_POSITIONS):
            if prediction.graph.satisfied.all():
                position = undo_doubtful_joins(position, prediction, rng)
            else:
                scores = prediction.join_logits + _TEMPERATURE * rng.gumbel(
                    size=len(prediction.join_logits)
                )
                scores += _GUIDANCE * (rng.random() < guided) * (ious[-1] > _MENDABLE_IOUS[0])
                joins = int(rng.integers(1, 2 + fragments // 3))
                position = make_joins(position, prediction, scores, joins)
            prediction = scorer(observe(position))
            ious.append(ious_of(prediction.graph, episode.truth, position))
        loss = cross_entropies(torch.cat(outputs, 1), np.concatenate(ious)).sum()
        return loss / fragments / (1 + _POSITIONS)

    def validate(self) -> list[float]:
        """By greedy joins, none of which is taken back."""
        scenarios, each = len(self.curriculum.scenarios), self.config.validation_puzzles
        shares = [self._played(self._validation[number]) for number in range(scenarios * each)]
        return list(np.reshape(shares, (each, scenarios)).mean(0))

    def _played(self, episode: Episode) -> float:
        assert episode.truth is not None
        position, observe = rules.start(episode.prepared), Observer(episode.prepared)
        scorer = JoinScorer(self.model, observe(position))
        while not (prediction := scorer(observe(position))).graph.satisfied.all():
            position = make_joins(position, prediction, prediction.join_logits, 1)
        return right_share(episode.truth, position)

    def model(self, graph: Graph) -> Array:
        with inference_only():
            return np.asarray(self.network(graph).cpu())


def ious_of(graph: Graph, truth: Truth, position: Position) -> Floats:
    """Of each node with the truth: as it would be made, or if it is satisfied, as it lies."""
    lying = np.zeros((len(position.groups),) * 2)
    lying[tuple(truth.pairs.T)] = lying_ious(truth, position).repeat(2)
    first, second = position.prepared.candidates.pairs[graph.nodes].T
    return np.where(graph.satisfied, lying[first, second], truth.ious[graph.nodes])


def cross_entropies(outputs: Tensor, ious: Floats) -> Tensor:
    """(2, M) for the two logits of a `Prediction`."""
    labels = np.stack([np.interp(ious, _MENDABLE_IOUS, (0, 1)), ious > RIGHT_PAIR_IOU])
    return functional.binary_cross_entropy_with_logits(
        outputs[:2], outputs.new_tensor(labels), reduction="none"
    )
