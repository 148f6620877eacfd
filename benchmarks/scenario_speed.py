"""The vector environment's speed in each kind of scenario."""

import tempfile
from pathlib import Path

import gymnasium as gym
from recording import record
from timing import batch_stepper, rates, stepper

from shape_assembly_env import PuzzleSource, save_puzzles

ENVIRONMENTS = 256
CONTINUOUS = {"name": "ShapeAssemblyContinuous-v0"}
SCENARIOS = {
    "The paper's puzzles": {},
    "The same, two threads": {"threads": 2},
    "Continuous actions": CONTINUOUS,
    "Continuous actions, two threads": {**CONTINUOUS, "threads": 2},
    "Continuous actions, free rotations": {**CONTINUOUS, "rotations": "free"},
    "Voronoi": {"cuts": "voronoi"},
    "4 eroded": {"eroded": 4},
    "4 distorted": {"distorted": 4},
    "L-shape": {"target": "l-shape"},
    "Crossing cuts, noise 0.005": {"cuts": "crossing", "noise": 0.005},
    "Fracture": {"cuts": "fracture"},
    "Jigsaw": {"cuts": "jigsaw"},
    "Pixels, `copy=False`": {"obs_type": "pixels", "copy": False},
    "Pixels, copied": {"obs_type": "pixels"},
}


def worker(**arguments):
    return batch_stepper(ENVIRONMENTS, **{"obs_type": "vertices", "threads": 1, **arguments})


def file_worker():
    source = PuzzleSource(cuts="voronoi")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "puzzles.jsonl")
        save_puzzles(path, [source.next_entry(source.seeded(seed)).puzzle for seed in range(100)])
        return worker(puzzles=path)


if __name__ == "__main__":
    workers = {"CartPole-v1, one": stepper(gym.make("CartPole-v1"))}
    workers |= {name: worker(**arguments) for name, arguments in SCENARIOS.items()}
    workers["A file of 100 Voronoi puzzles"] = file_worker()
    rate = rates(workers, seconds=0.25, rounds=5)
    rows = [(n, f"{r:,.0f}", f"{r / rate['CartPole-v1, one']:.3g}") for n, r in rate.items()]
    record("scenario_speed", ("Scenario", "Steps a second", "Against CartPole"), rows)
