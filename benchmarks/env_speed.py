"""The single environment's speed, memory and growth. Takes under a minute."""

import time

import gymnasium as gym
from plain_env import PlainEnv
from recording import record
from timing import rates, resident_mib, stepper, valid_actions

import shape_assembly_env  # noqa: F401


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


def pixel_episode(fragments):
    """Its seconds, and the bytes of all its observations."""
    env = gym.make("ShapeAssembly-v0", num_fragments=fragments)
    began, size = time.perf_counter(), 0
    env.reset(seed=0)
    for action in valid_actions(fragments, 1):
        obs = env.step(action)[0]
        size += sum(array.nbytes for array in obs.values())
    return time.perf_counter() - began, size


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
    small, large = pixel_episode(1000), pixel_episode(2048)
    rows = [
        ("Steps a second, pixels", f"{rate['pixels']:,.0f}"),
        ("Steps a second, vertices", f"{rate['vertices']:,.0f}"),
        ("Pixels against CartPole-v1", f"{rate['pixels'] / rate['cartpole']:.2f} times"),
        ("Pixels against plain shapely and Pillow", f"{rate['pixels'] / rate['plain']:.1f} times"),
        ("Cost of a step with 64 fragments against 8", f"{rate['pixels'] / rate['64']:.1f} times"),
        ("Memory gained over a million steps", f"{growth:.1f} MiB"),
        ("A pixel episode of 2,048 fragments", f"{large[0]:.1f} s"),
        ("Its time against one of 1,000", f"{large[0] / small[0]:.1f} times"),
        ("Its observations against those of 1,000", f"{large[1] / small[1]:.1f} times"),
    ]
    record("env_speed", ("Measure", "Figure"), rows)
