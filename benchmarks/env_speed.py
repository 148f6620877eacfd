"""The environment's speed in each kind of scenario, beside others where they are installed.

It counts the processor time of one thread. benchmarks/thread_speed.py measures a second.
"""

import importlib.util
import tempfile
import time
from pathlib import Path

import gymnasium as gym
from plain_env import PlainEnv
from recording import record
from timing import batch_stepper, rates, stepper, valid_actions

from shape_assembly_env import PuzzleSource, save_puzzles

BATCH = 256
YARDSTICK = "CartPole-v1"
OTHERS = {"minigrid": "MiniGrid-Empty-8x8-v0", "gym_pusht": "gym_pusht/PushT-v0"}
TILES = {"cuts": "tiles", "num_fragments": 9, "picture": "generated", "resolution": 96}
BATCHED = {
    "Vertices": {},
    "Continuous actions, free rotations": {
        "name": "ShapeAssemblyContinuous-v0",
        "rotations": "free",
    },
    "Voronoi": {"cuts": "voronoi"},
    "4 eroded": {"eroded": 4},
    "Crossing cuts, noise 0.005": {"cuts": "crossing", "noise": 0.005},
    "Fracture": {"cuts": "fracture"},
    "Jigsaw": {"cuts": "jigsaw"},
    "Pixels": {"obs_type": "pixels"},
    "Pixels, `copy=False`": {"obs_type": "pixels", "copy": False},
    "Colour: 9 tiles at 96 pixels, each puzzle with a new picture": {"obs_type": "colour", **TILES},
}


def single(fragments=8, **arguments):
    env = gym.make("ShapeAssembly-v0", num_fragments=fragments, **arguments)
    return stepper(env, valid_actions(fragments, 64))


def batched(**arguments):
    return batch_stepper(BATCH, **{"obs_type": "vertices", "threads": 1, **arguments})


def from_file():
    source = PuzzleSource(cuts="voronoi")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "puzzles.jsonl")
        save_puzzles(path, [source.next_entry(source.seeded(seed)).puzzle for seed in range(100)])
        return batched(puzzles=path)


def workers():
    """By their name and their number of environments."""
    yield (YARDSTICK, 1), stepper(gym.make(YARDSTICK))
    for module, name in OTHERS.items():
        if importlib.util.find_spec(module):
            yield (name, 1), stepper(gym.make(f"{module}:{name}"))
    yield ("This game in plain shapely and Pillow", 1), stepper(PlainEnv(), valid_actions(8, 64))
    yield ("Pixels", 1), single()
    yield ("Pixels, 64 fragments", 1), single(64)
    yield ("Vertices", 1), single(obs_type="vertices")
    for name, arguments in BATCHED.items():
        yield (name, BATCH), batched(**arguments)
    yield ("A file of 100 Voronoi puzzles", BATCH), from_file()


if __name__ == "__main__":
    rate = rates(dict(workers()), seconds=0.25, rounds=5, clock=time.process_time)
    rows = [(*key, f"{r:,.0f}", f"{r / rate[YARDSTICK, 1]:.2g}") for key, r in rate.items()]
    record("env_speed", ("Scenario", "Environments", "Steps a second", "Against CartPole"), rows)
