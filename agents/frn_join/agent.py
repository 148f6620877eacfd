"""`frn-join` at play: one pass of the network for each join, and no search."""

import numpy as np

from shape_assembly_env import Assembly, Puzzle
from shape_assembly_env.internal.arrays import Observation

from .inference import JoinModel, JoinScorer, load_join_model, shipped_join_model


class JoinAgent:
    """Makes the likeliest join until none is left. Taking doubtful ones back gained nothing."""

    obs_type = "joins"
    reads = "polygons"
    aids = "matches, teacher"
    face_aids = "colour"

    def __init__(self, weights: str | JoinModel | None = None) -> None:
        weights = weights or shipped_join_model()
        self._model = weights if callable(weights) else load_join_model(weights)

    def reset(self, puzzle: Puzzle, canvas: None, rng: np.random.Generator) -> None:
        self._scorer: JoinScorer | None = None

    def act(self, obs: Observation, assembly: Assembly) -> int:
        self._scorer = self._scorer or JoinScorer(self._model, obs)
        graph, logits, _ = self._scorer(obs)
        if graph.satisfied.all():
            return len(obs["mask"]) - 1
        return int(graph.nodes[np.where(graph.satisfied, -np.inf, logits).argmax()])
