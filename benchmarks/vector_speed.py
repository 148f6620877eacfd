"""The vector environment's speed and growth, beside other environments where they are installed."""

import importlib.util
from itertools import cycle

import gymnasium as gym
import numpy as np
from recording import record
from timing import rates, resident_mib, stepper, valid_actions

import shape_assembly_env  # noqa: F401

OTHERS = {"minigrid": "MiniGrid-Empty-8x8-v0", "gym_pusht": "gym_pusht/PushT-v0"}


def batch(count, **arguments):
    """A worker that plays whole episodes. The step that only resets is timed, but not counted."""
    envs = gym.make_vec("ShapeAssembly-v0", count, **arguments)
    obs, _ = envs.reset(seed=0)
    episodes = cycle(valid_actions(8, 8, (count,)).reshape(8, 8, count, 3))

    def work():
        actions = next(episodes)
        for action in (*actions, actions[0]):
            envs.step(action)
        return 8 * count

    return work, obs


def copier(obs):
    def work():
        for array in obs.values():
            array.copy()
        return len(obs["available"])

    return work


def flat_pack():
    import jax
    import jumanji
    from jumanji.wrappers import VmapAutoResetWrapper

    env = VmapAutoResetWrapper(jumanji.make("FlatPack-v0"))
    step = jax.jit(env.step)
    state, _ = env.reset(jax.random.split(jax.random.PRNGKey(0), 256))
    actions = np.random.default_rng(0).integers(env.action_spec.num_values, size=(256, 4))

    def work():
        nonlocal state
        for _ in range(env.num_blocks):  # One whole episode.
            state, _ = jax.block_until_ready(step(state, actions))
        return 256 * env.num_blocks

    return work


def growth():
    rows = []
    for obs_type in ("vertices", "pixels"):
        for count in (256, 640, 2560):
            before = resident_mib()
            work, _obs = batch(count, obs_type=obs_type)
            rate = rates({"": work}, rounds=3)[""]
            each = (resident_mib() - before) * 1024 / count
            rows.append((obs_type, count, f"{1e6 / rate:.2f}", f"{each:.0f}"))
            del work, _obs
    return rows


if __name__ == "__main__":
    batch(2, obs_type="vertices")[0]()  # So that loading the kernels is not counted as memory.
    heading = ("Observation", "Environments", "µs per step of one", "KiB per environment")
    record("vector_growth", heading, growth())
    pixels, obs = batch(256)
    workers = {
        "CartPole-v1, one": stepper(gym.make("CartPole-v1")),
        "Ours, 256, vertices": batch(256, obs_type="vertices")[0],
        "Ours, 256, pixels": pixels,
        "numpy, copying those pixels": copier(obs),
    }
    for module, name in OTHERS.items():
        if importlib.util.find_spec(module):
            workers[f"{name}, one"] = stepper(gym.make(f"{module}:{name}"))
    if importlib.util.find_spec("jumanji"):
        workers["Jumanji FlatPack-v0, 256"] = flat_pack()
    rate = rates(workers)
    rows = [(n, f"{r:,.0f}", f"{r / rate['CartPole-v1, one']:.2g}") for n, r in rate.items()]
    record("vector_speed", ("Environment", "Steps a second", "Against CartPole"), rows)
