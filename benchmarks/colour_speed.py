"""The vector environment's speed with pictures, resets included, against CartPole's."""

import gymnasium as gym
from recording import record
from timing import batch_stepper, rates, stepper

TILES = {
    "cuts": "tiles",
    "num_fragments": 9,
    "picture": "generated",
    "obs_type": "colour",
    "resolution": 96,
}
SCENARIOS = {
    "16 environments": (16, {}),
    "64 environments": (64, {}),
    "256 environments": (256, {}),
    "64, with the `in_place` reward": (64, {"reward_type": "in_place"}),
    "64, with that reward and `rotations=4`": (64, {"reward_type": "in_place", "rotations": 4}),
    "64, one thread": (64, {"threads": 1}),
    "64, one thread and `copy=False`": (64, {"threads": 1, "copy": False}),
}

if __name__ == "__main__":
    workers = {"CartPole-v1, one": stepper(gym.make("CartPole-v1"))}
    for name, (count, arguments) in SCENARIOS.items():
        workers[name] = batch_stepper(count, **TILES | arguments)
    rate = rates(workers, seconds=0.25)
    rows = [(n, f"{r:,.0f}", f"{r / rate['CartPole-v1, one']:.3g}") for n, r in rate.items()]
    record("colour_speed", ("Scenario", "Steps a second", "Against CartPole"), rows)
