"""Dataset aggregation: the positions that a policy's own choices lead to, with their labels."""

from typing import NamedTuple

import numpy as np

from shape_assembly_env.internal.arrays import Array, Floats
from shape_assembly_env.joining import rules
from shape_assembly_env.joining.observing import Observer
from shape_assembly_env.joining.pool import Episode
from shape_assembly_env.joining.rules import Position
from shape_assembly_env.joining.truth import Truth, lying_ious
from shape_assembly_env.scores.pairs import RIGHT_PAIR_IOU

from .graph import Graph, batch_of
from .inference import JoinModel, JoinScorer
from .moves import make_joins, undo_doubtful_joins

_MENDABLE_IOUS = (0.35, 0.75)  # Between these, ICP is ever likelier to mend a join.
_POSITIONS = 11  # of each episode, besides its start
_GUIDANCE = 20.0  # A guided move adds this to the logits of the true joins.
_TEMPERATURE = 0.5


class JoinBatch(NamedTuple):
    graph: Graph
    labels: Array  # (2, M) for the two logits of a `Prediction`
    weights: Array  # (M,) under which every puzzle counts alike


def rollouts(episodes: list[Episode], model: JoinModel, rng: np.random.Generator) -> JoinBatch:
    graphs, ious, weights = [], [], []
    for episode in episodes:
        for graph, own in _rollout(episode, model, rng):
            graphs.append(graph)
            ious.append(own)
            weights.append(np.full(len(own), 1 / len(episode.prepared.frames), np.float32))
    labels = labels_of(np.concatenate(ious))
    return JoinBatch(batch_of(graphs), labels, np.concatenate(weights) / len(graphs))


def _rollout(
    episode: Episode, model: JoinModel, rng: np.random.Generator
) -> list[tuple[Graph, Floats]]:
    """In half of the episodes, some moves are guided, so that good assemblies are seen too."""
    assert episode.truth is not None
    position, observe = rules.start(episode.prepared), Observer(episode.prepared)
    scorer, guided_share = JoinScorer(model, observe(position)), rng.uniform(-1, 1)
    prediction, ious = scorer.first, episode.truth.ious
    seen = [(prediction.graph, ious)]
    for _ in range(_POSITIONS):
        if prediction.graph.satisfied.all():
            position = undo_doubtful_joins(position, prediction, rng)
        else:
            scores = prediction.join_logits + _TEMPERATURE * rng.gumbel(size=len(ious))
            scores += _GUIDANCE * (rng.random() < guided_share) * (ious > _MENDABLE_IOUS[0])
            joins = int(rng.integers(1, 2 + len(position.groups) // 3))
            position = make_joins(position, prediction, scores, joins)
        prediction = scorer(observe(position))
        ious = ious_of(prediction.graph, episode.truth, position)
        seen.append((prediction.graph, ious))
    return seen


def ious_of(graph: Graph, truth: Truth, position: Position) -> Floats:
    """Of each node with the truth: as it would be made, or if it is satisfied, as it lies."""
    lying = np.zeros((len(position.groups),) * 2)
    lying[tuple(truth.pairs.T)] = lying_ious(truth, position).repeat(2)
    first, second = position.prepared.candidates.pairs[graph.nodes].T
    return np.where(graph.satisfied, lying[first, second], truth.ious[graph.nodes])


def labels_of(ious: Floats) -> Array:
    return np.array([np.interp(ious, _MENDABLE_IOUS, (0, 1)), ious > RIGHT_PAIR_IOU], np.float32)
