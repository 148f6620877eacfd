"""Several actions from one pass of the network, for the solver and for training."""

import numpy as np

from shape_assembly_env.internal.arrays import Floats
from shape_assembly_env.joining import rules
from shape_assembly_env.joining.rules import Position

from .inference import Prediction

_THRESHOLDS = (-1.0, 4.0)  # Loosening undoes the joins below a random logit between these,
_LOOSENING_NOISE = 1.5  # give or take about this.


def make_joins(
    position: Position, prediction: Prediction, scores: Floats, most: int, least: float = -np.inf
) -> Position:
    """With the node that scores best, and others that reach `least` and still fit."""
    free = np.flatnonzero(~prediction.graph.satisfied)
    made, allowed = 0, position.may_join
    for node in free[np.argsort(-scores[free], kind="stable")]:
        if made == most or (made and scores[node] < least):
            break
        if allowed[join := int(prediction.graph.nodes[node])]:
            position = rules.joined(position, join)
            made, allowed = made + 1, position.may_join
    return position


def undo_doubtful_joins(
    position: Position, prediction: Prediction, rng: np.random.Generator
) -> Position:
    """Without a random set of joins, in which doubtful ones are likelier."""
    made = prediction.graph.made
    logits = prediction.join_logits[made] + _LOOSENING_NOISE * rng.normal(size=made.sum())
    threshold = max(rng.uniform(*_THRESHOLDS), logits.min(initial=np.inf))
    return rules.undone(position, prediction.graph.nodes[made][logits <= threshold].tolist())
