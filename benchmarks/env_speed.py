"""The single environment's speed, memory and start-up. Takes about a minute."""

import subprocess
import sys
import time

import gymnasium as gym
from plain_env import PlainEnv
from recording import record
from timing import rates, resident_mib, stepper, valid_actions

import shape_assembly_env  # noqa: F401

FIRST_STEP = (
    "import gymnasium, shape_assembly_env; env = gymnasium.make('ShapeAssembly-v0'); "
    "env.reset(); env.step([0, 1, 1])"
)


def ours(fragments=8, **arguments):
    env = gym.make("ShapeAssembly-v0", num_fragments=fragments, **arguments)
    return stepper(env, valid_actions(fragments, 64))


def memory_growth():
    """In MiB, over a million steps."""
    work, peaks = ours(), []
    for steps in (10_000, 1_000_000):
        while steps > 0:
            steps -= work()
        peaks.append(resident_mib())
    return peaks[1] - peaks[0]


def start_up():
    began = time.perf_counter()
    subprocess.run([sys.executable, "-c", FIRST_STEP], check=True)
    return time.perf_counter() - began


if __name__ == "__main__":
    growth = memory_growth()
    rate = rates(
        {
            "pixels": ours(),
            "vertices": ours(obs_type="vertices"),
            "64": ours(64),
            "cartpole": stepper(gym.make("CartPole-v1")),
            "plain": stepper(PlainEnv(), valid_actions(8, 64)),
        }
    )
    rows = [
        ("Steps a second, pixels", f"{rate['pixels']:,.0f}"),
        ("Steps a second, vertices", f"{rate['vertices']:,.0f}"),
        ("Pixels against CartPole-v1", f"{rate['pixels'] / rate['cartpole']:.2f} times"),
        ("Pixels against plain shapely and Pillow", f"{rate['pixels'] / rate['plain']:.1f} times"),
        ("Cost of a step with 64 fragments against 8", f"{rate['pixels'] / rate['64']:.1f} times"),
        ("Memory gained over a million steps", f"{growth:.1f} MiB"),
        (
            "Import to first step, compiled already",
            f"{sorted(start_up() for _ in range(3))[1]:.2f} s",
        ),
    ]
    record("env_speed", ("Measure", "Figure"), rows)
