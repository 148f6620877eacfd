"""The standard comparisons, and the figures that the papers published for them."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from ..generation.targets import PAPER_TARGETS

Published = Mapping[tuple[str, str], float]


@dataclass(frozen=True)
class Suite:
    """`agents` gives each agent's number of puzzles. `published` is keyed by scenario and agent."""

    scenarios: Mapping[str, Mapping[str, Any]]
    agents: Mapping[str, int]
    published: Published


_TARGETS = {target: {"target": target} for target in PAPER_TARGETS}
# Table 1 of "Fragment Relation Networks for Geometric Shape Assembly".
_TABLE_1 = {
    "sa": (0.8524, 0.8349, 0.8230),
    "bo": (0.8329, 0.7812, 0.7745),
    "vgan": (0.5615,),
    "frn-paper": (0.8938, 0.9262, 0.9323),
}
# Each scenario, with the IoU of FAN in "Learning to Assemble Geometric Shapes" where it gives one.
_HARD: dict[str, tuple[dict[str, Any], float | None]] = {
    "square": ({}, 0.882),
    "pentagon": ({"target": "pentagon"}, 0.884),
    "hexagon": ({"target": "hexagon"}, 0.882),
    "mondrian": ({"cuts": "mondrian"}, 0.854),
    "16 fragments": ({"num_fragments": 16}, 0.730),
    "32 fragments": ({"num_fragments": 32}, None),
    "64 fragments": ({"num_fragments": 64}, None),
    "4 rotations": ({"rotations": 4}, 0.622),
    "20 rotations": ({"rotations": 20}, 0.519),
    "1 missing": ({"missing": 1}, 0.716),
    "4 eroded": ({"eroded": 4}, 0.803),
    "4 distorted": ({"distorted": 4}, 0.685),
    "octagon": ({"target": "octagon"}, None),
    "l-shape": ({"target": "l-shape"}, None),
}

SUITES = {
    "paper": Suite(
        _TARGETS,
        {"random": 1000, "vgan": 1000, "sa": 100, "bo": 50, "frn-paper": 500, "frn": 1000}
        | {"ppo": 200, "greedy": 1000, "frn-fit": 200, "ppo-vertex": 500, "frn-vertex": 500}
        | {"solver": 200, "oracle": 1000},
        {
            (target, agent): iou
            for agent, row in _TABLE_1.items()
            for target, iou in zip(PAPER_TARGETS, row, strict=False)
        },
    ),
    "hard": Suite(
        {name: arguments for name, (arguments, _) in _HARD.items()},
        {"greedy": 100, "frn-fit(beam=1)": 100, "greedy(beam=8)": 100, "frn-fit": 100}
        | {"ppo-vertex": 100, "frn-vertex": 100, "solver": 100, "oracle": 100},
        {(name, "FAN"): iou for name, (_, iou) in _HARD.items() if iou},
    ),
}
