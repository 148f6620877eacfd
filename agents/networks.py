"""The relation networks as torch modules: load one, train it in your own loop, and save it."""

import os
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from shape_assembly_env import Assembly, Canvas

from .frn.agent import FRN_AGENTS, FrnAgent
from .frn.dataset import Lessons, demonstrate, make_batch
from .frn.network import Frn, FrnConfig, FrnOutputs
from .frn_vertex.agent import CORNER_AGENTS, FrnVertexAgent
from .frn_vertex.dataset import corner_lessons
from .frn_vertex.network import CornerConfig, CornerNetwork, CornerOutputs
from .weights.store import load_tensors, save_tensors, sizes_of

__all__ = [
    "CornerConfig",
    "CornerNetwork",
    "CornerOutputs",
    "Frn",
    "FrnConfig",
    "FrnOutputs",
    "Lessons",
    "corner_lessons",
    "frn_lessons",
    "load_network",
    "save_network",
]


def load_network(weights: str | os.PathLike[str]) -> Frn | CornerNetwork:
    """The network of frn, frn-paper, frn-vertex or ppo-vertex, by that name or from a file.

    It is on the CPU, in evaluation mode.
    """
    agent = load_tensors(Path(weights))[1]["agent"]
    if agent in FRN_AGENTS:
        return FrnAgent(weights).network
    if agent in CORNER_AGENTS:
        return FrnVertexAgent(weights).network
    found = f"is for the agent {agent}" if agent else "does not say which network it is for"
    raise ValueError(f"{weights} {found}. Use make_agent(NAME, weights=...).network.")


def save_network(network: Frn | CornerNetwork, path: str | os.PathLike[str]) -> None:
    """Save the weights and the sizes, for `load_network`, `make_agent` and `--start-from`."""
    if not isinstance(network, Frn | CornerNetwork):
        raise ValueError(f"Give an Frn or a CornerNetwork, not {type(network).__name__}.")
    agent = "frn" if isinstance(network, Frn) else "frn-vertex"
    save_tensors(Path(path), network.state_dict(), {"agent": agent, "network": sizes_of(network)})


def frn_lessons(
    network: Frn, solutions: Sequence[Assembly], rng: np.random.Generator, jitter: float = 1.0
) -> Lessons:
    """A batch for `Frn.losses`, of every state of each solution, in the network's teaching order.

    Earlier placements stray by up to `jitter` pixels, as they do in play.
    """
    config = network.config
    episodes = [
        demonstrate(solution, Canvas(solution.puzzle, config.resolution), by_corners=config.corners)
        for solution in solutions
    ]
    return make_batch(episodes, jitter, rng).to(next(network.parameters()).device)
