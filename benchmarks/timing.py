"""Rates measured side by side, so that their ratios hold whatever else the machine does."""

import time
from itertools import cycle

import gymnasium as gym
import numpy as np


def rates(workers, seconds=0.4, rounds=7, clock=time.perf_counter):
    """Each worker's median steps a second. A worker does some steps and returns how many."""
    found = {name: [] for name in workers}
    for work in workers.values():
        work()
    for _ in range(rounds):
        for name, work in workers.items():
            began, steps = clock(), 0
            while clock() - began < seconds:
                steps += work()
            found[name].append(steps / (clock() - began))
    return {name: float(np.median(values)) for name, values in found.items()}


def valid_actions(fragments, count):
    """Each fragment in turn, at random pixels, so that no step is a cheap invalid one."""
    actions = np.random.default_rng(0).integers(128, size=(count * fragments, 3))
    actions.T[0] = np.arange(len(actions)) % fragments
    return actions


def stepper(env, actions=None):
    """A worker that plays an environment on and on, resets included."""
    env.reset(seed=0)
    actions = [env.action_space.sample() for _ in range(512)] if actions is None else list(actions)
    stream = cycle(actions)

    def work():
        for _ in range(64):
            _, _, terminated, truncated, _ = env.step(next(stream))
            if terminated or truncated:
                env.reset()
        return 64

    return work


def batch_stepper(count, name="ShapeAssembly-v0", **arguments):
    """A worker that plays whole episodes in a vector environment, at random.

    The step that only resets is timed, but not counted.
    """
    envs = gym.make_vec(f"shape_assembly_env:{name}", count, **arguments)
    envs.reset(seed=0)
    envs.action_space.seed(0)
    fragments = envs.single_observation_space["available"].n
    played = np.array([[envs.action_space.sample() for _ in range(fragments)] for _ in range(8)])
    if not envs.unwrapped.continuous:  # So that no step is a cheap invalid one.
        played[..., 0] = np.arange(fragments)[:, None]
    episodes = cycle(played)

    def work():
        actions = next(episodes)
        for action in (*actions, actions[0]):
            envs.step(action)
        return fragments * count

    return work
