"""The trained network in NumPy, and its predictions for one puzzle."""

import os
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from shape_assembly_env.internal.arrays import Array, Observation

from ..weights.reading import read_weights, shipped
from .graph import Graph, GraphBuilder
from .propagation import JoinConfig, propagate
from .sparse import times

JoinModel = Callable[[Graph], Array]  # as `propagate`


class Prediction(NamedTuple):
    graph: Graph
    join_logits: Array  # (M,) that a node is near enough to the truth to be made
    right_logits: Array  # (M,) that it lies right, by the rule of `Score.precision`


class JoinScorer:
    """The first pass is over all candidates. Later ones take its logits as their prior."""

    def __init__(self, model: JoinModel, obs: Observation) -> None:
        self._model, self.builder = model, GraphBuilder(obs)
        self.first = self._predict(self.builder.graph(obs))

    def __call__(self, obs: Observation) -> Prediction:
        return self._predict(self.builder.graph(obs, self.first.join_logits))

    def _predict(self, graph: Graph) -> Prediction:
        outputs = self._model(graph) if len(graph.nodes) else np.zeros((2, 0))
        return Prediction(graph, outputs[0], outputs[1])


def load_join_model(path: str | os.PathLike[str]) -> JoinModel:
    weights, record = read_weights(Path(path), "numpy", "frn-join")
    config = JoinConfig(**record["network"])
    return partial(propagate, weights, config, library=np, times=times)


@cache
def shipped_join_model() -> JoinModel:
    return load_join_model(shipped("frn-join"))
