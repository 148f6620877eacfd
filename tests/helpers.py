"""What several test files need."""

from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
import shapely

from shape_assembly_env.cli import main
from shape_assembly_env.evaluation.scenario import Scenario

ROOT = Path(__file__).parents[1]
STORED = Path(__file__).with_name("stored")
RING = shapely.box(0, 0, 3, 3).difference(shapely.box(1, 1, 2, 2))
STAR = [(r * np.sin(k * np.pi / 5), r * np.cos(k * np.pi / 5)) for k, r in enumerate([9, 4] * 5)]
SCENARIOS = [
    {},
    {"target": ["square", "pentagon", "hexagon"], "num_fragments": 5},
    {"target": "hexagon", "rotations": 20, "flips": True},
    {"target": "l-shape", "num_fragments": 6, "rotations": 4},
    {"target": STAR, "cuts": "voronoi", "num_fragments": 7},
    {"cuts": "mondrian", "num_fragments": 16},
    {"target": "pentagon", "cuts": "mondrian"},
    {"missing": 1, "reward_type": "sparse"},
    {"missing": 1, "eroded": 2, "distorted": 2},
    {"puzzles": "tangram"},
]
REAL_CUTS = [
    {"cuts": "crossing", "noise": 0.005, "num_fragments": (5, 9), "rotations": 4},
    {"cuts": "fracture", "target": "pentagon", "num_fragments": 5, "flips": True},
    {"cuts": "jigsaw", "num_fragments": 6, "noise": 0.002},
]
PICTURED = [
    {**scenario, "picture": "generated", "obs_type": "colour", "resolution": 48}
    for scenario in (
        {"cuts": "tiles", "num_fragments": 9, "reward_type": "in_place"},
        {"cuts": "tiles", "num_fragments": (4, 6), "chips": 0.03, "rotations": 4, "missing": 1},
        {"cuts": "jigsaw", "num_fragments": 4, "flips": True, "reward_type": "in_place"},
        {"target": RING, "num_fragments": 3, "reward_type": "in_place"},
        {
            "cuts": "fracture",
            "num_fragments": 4,
            "chips": 0.02,
            "rotations": "free",
            "continuous": True,
        },
        {"cuts": "tiles", "num_fragments": 4, "reward_type": "in_place", "continuous": True},
    )
]
PICTURED += [
    {"puzzles": "tangram", "obs_type": "colour", "reward_type": "in_place"},
    {"cuts": "tiles", "chips": 0.03, "obs_type": "vertices", "reward_type": "in_place"},
]
IDS = ("ShapeAssembly-v0", "ShapeAssemblyContinuous-v0")
CONTINUOUS = [
    {**scenario, "continuous": True}
    for scenario in (
        *SCENARIOS,
        {"rotations": "free", "flips": True, "missing": 1},
        {"target": STAR, "rotations": "free"},
        *REAL_CUTS,
    )
]


def make(continuous=False, **arguments):
    return gym.make(IDS[continuous], **arguments)


def solution_of(seed=0, **arguments):
    return Scenario("", {"split": "validation", **arguments}).entry(seed).solution


def shapely_iou(target, placed):
    """The slow reference."""
    grid = 1e-12 * target.length
    union = shapely.union_all(shapely.make_valid([s for s in placed if s]), grid_size=grid)
    inside = shapely.intersection(union, target, grid_size=grid).area
    return inside / (union.area + target.area - inside)


def command(line):
    main(line.split())


def complaint(line):
    """The one message with which a command ends."""
    with pytest.raises(SystemExit) as stop:
        command(line)
    assert "\n" not in stop.value.code
    return stop.value.code
