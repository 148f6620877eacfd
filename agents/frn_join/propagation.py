"""The network's arithmetic, once for both NumPy and torch, so that the solver needs no torch.

Each round passes messages shaped like those of belief propagation, on several learned channels.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from .graph import Graph
from .sparse import Sparse

Tensor = Any  # or an array
# How many sets of channels each relation gives a node.
RELATIONS = {"rivals": 2, "loops": 2, "allies": 1, "groups": 1, "puzzle": 1}
_MOST_LOG_ODDS = 8.0
_LEAST_LOG_ODDS = -12.0


@dataclass(frozen=True)
class JoinConfig:
    width: int = 48
    channels: int = 8
    rounds: int = 5
    relations: tuple[str, ...] = tuple(RELATIONS)


def propagate(
    weights: Mapping[str, Tensor],
    config: JoinConfig,
    graph: Graph,
    library: Any,
    times: Callable[[Tensor, Sparse], Tensor],
) -> Tensor:
    """(3, M): each node's two logits, as in `Prediction`, and a state value for PPO.

    `library` is numpy or torch, and `times` multiplies one of its tensors by a sparse matrix.
    """
    count = len(graph.nodes)

    def layer(name: str, inputs: Tensor) -> Tensor:
        return weights[f"{name}.weight"] @ inputs + weights[f"{name}.bias"][:, None]

    def twice(values: Tensor) -> Tensor:
        return library.stack([values, values], 2).reshape(len(values), -1)

    def of_both(odds: Tensor) -> list[Tensor]:
        """Of a node's two sides or ends, in no order."""
        logs = library.log1p(odds)
        first, second = logs[:, ::2], logs[:, 1::2]
        return [(first + second) / 4, abs(first - second) / 2]

    def message(relation: str, logits: Tensor, number: int) -> list[Tensor]:
        if relation == "groups":
            return [times(times(logits / 2, graph.group_means), graph.groups)]
        odds = library.exp(logits)
        if relation == "rivals":
            everyone = times(times(own := twice(odds), graph.claims), graph.claim_means)
            return of_both((everyone - own).clip(min=0))
        if relation == "loops":
            log_beliefs = logits - library.log1p(odds)
            closure = layer(f"closure.{number}", graph.loop_features).clip(max=_MOST_LOG_ODDS)
            loops = times(library.exp(times(log_beliefs, graph.loops) + closure), graph.loop_ends)
            return of_both(loops * twice(library.exp(-log_beliefs)))
        if relation == "allies":
            return [library.log1p(times(odds, graph.allies))]
        return [library.broadcast_to((logits @ odds[0] / odds[0].sum())[:, None], logits.shape)]

    hidden = layer("embedding", layer("stem", graph.features).clip(min=0))
    for number in range(config.rounds):
        inputs = [_normalised(hidden)]
        logits = (2 * layer(f"send.{number}", inputs[0])).clip(_LEAST_LOG_ODDS, _MOST_LOG_ODDS)
        for sent in zip(config.relations, logits.reshape(-1, config.channels, count), strict=True):
            inputs += message(*sent, number)
        mixed = layer(f"mix.{number}", library.concatenate(inputs)).clip(min=0)
        hidden = hidden + layer(f"back.{number}", mixed)
    return 2 * layer("head", _normalised(hidden))


def _normalised(hidden: Tensor) -> Tensor:
    return hidden * ((hidden * hidden).mean(0) + 1e-5) ** -0.5
