"""The vector environment's speed and growth, beside other environments where they are installed."""

import importlib.util

import gymnasium as gym
import numpy as np
from recording import record
from timing import batch_stepper, rates, resident_mib, stepper

OTHERS = {"minigrid": "MiniGrid-Empty-8x8-v0", "gym_pusht": "gym_pusht/PushT-v0"}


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
            work = batch_stepper(count, obs_type=obs_type)
            rate = rates({"": work}, rounds=3)[""]
            each = (resident_mib() - before) * 1024 / count
            rows.append((obs_type, count, f"{1e6 / rate:.2f}", f"{each:.0f}"))
            del work
    return rows


if __name__ == "__main__":
    batch_stepper(2, obs_type="vertices")()  # So that loading the kernels is not counted as memory.
    heading = ("Observation", "Environments", "µs per step of one", "KiB per environment")
    record("vector_growth", heading, growth())
    workers = {
        "CartPole-v1, one": stepper(gym.make("CartPole-v1")),
        "Ours, 256, vertices": batch_stepper(256, obs_type="vertices"),
        "Ours, 256, pixels": batch_stepper(256),
    }
    for module, name in OTHERS.items():
        if importlib.util.find_spec(module):
            workers[f"{name}, one"] = stepper(gym.make(f"{module}:{name}"))
    if importlib.util.find_spec("jumanji"):
        workers["Jumanji FlatPack-v0, 256"] = flat_pack()
    rate = rates(workers)
    rows = [(n, f"{r:,.0f}", f"{r / rate['CartPole-v1, one']:.2g}") for n, r in rate.items()]
    record("vector_speed", ("Environment", "Steps a second", "Against CartPole"), rows)
