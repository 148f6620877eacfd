"""The trained network in NumPy, and what it believes about one puzzle."""

import os
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from shape_assembly_env.internal.arrays import Array, Observation

from ..weights.reading import read_weights, shipped
from .graph import Graph, Relations
from .propagation import JoinConfig, propagate
from .sparse import times

JoinModel = Callable[[Graph], Array]  # as `propagate`


class Beliefs(NamedTuple):
    graph: Graph
    worth: Array  # (M,) the logit that a node is near enough to the truth to be made
    right: Array  # (M,) the logit that it lies right, by the rule of `Score.precision`


class Judge:
    """The first pass is over all candidates. Later ones take its logits as their prior."""

    def __init__(self, model: JoinModel, obs: Observation) -> None:
        self._model, self.relations = model, Relations(obs)
        self.first = self._beliefs(self.relations.graph(obs))

    def __call__(self, obs: Observation) -> Beliefs:
        return self._beliefs(self.relations.graph(obs, self.first.worth))

    def _beliefs(self, graph: Graph) -> Beliefs:
        outputs = self._model(graph) if len(graph.nodes) else np.zeros((2, 0))
        return Beliefs(graph, outputs[0], outputs[1])


def load_join_model(path: str | os.PathLike[str]) -> JoinModel:
    weights, record = read_weights(Path(path), "numpy", "frn-join")
    config = JoinConfig(**record["network"])
    return partial(propagate, weights, config, library=np, times=times)


@cache
def shipped_join_model() -> JoinModel:
    return load_join_model(shipped("frn-join"))
