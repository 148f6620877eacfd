"""What `random` and `greedy` do in `ShapeAssemblyJoin-v0`."""

import numpy as np

from shape_assembly_env import Assembly, Puzzle
from shape_assembly_env.internal.arrays import Array, Observation
from shape_assembly_env.joining.observing import FEATURES

# Chosen on validation puzzles. The confidence is left out, since frn-join's network gives it.
_WEIGHTS = {"score_0": 0.8, "contact": 0.3, "seams": 0.2, "overlap": -5, "depth": -3}


class RandomJoins:
    """Any action that is not masked."""

    obs_type = "joins"
    reads = "polygons"
    aids = "matches"
    face_aids = "colour"

    def reset(self, puzzle: Puzzle, canvas: None, rng: np.random.Generator) -> None:
        self._rng = rng

    def act(self, obs: Observation, assembly: Assembly) -> int:
        return int(self._rng.choice(np.flatnonzero(obs["mask"])))


class GreedyJoins(RandomJoins):
    """The join with the highest weighted sum of features, until none is left. It undoes nothing."""

    @staticmethod
    def scores(obs: Observation) -> Array:
        return obs["features"].reshape(-1, len(FEATURES)) @ [_WEIGHTS.get(f, 0) for f in FEATURES]

    def act(self, obs: Observation, assembly: Assembly) -> int:
        scores = self.scores(obs)
        allowed = np.flatnonzero(obs["mask"][: len(scores)])
        return int(allowed[scores[allowed].argmax()]) if len(allowed) else len(obs["mask"]) - 1
