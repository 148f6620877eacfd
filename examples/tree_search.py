"""A beam search over the environment itself, with `get_state` and `set_state`."""

from itertools import product

import gymnasium as gym
import numpy as np

import shape_assembly_env  # noqa: F401 - registers the environment

WIDTH, SIDE = 12, 16

env = gym.make("ShapeAssembly-v0", num_fragments=4, resolution=SIDE).unwrapped
env.reset(seed=0)
beam = [(0.0, env.get_state())]
for fragment in np.argsort([-fragment.area for fragment in env.puzzle.fragments]):
    children = []
    for (_, state), row, column in product(beam, range(SIDE), range(SIDE)):
        env.set_state(state)
        info = env.step((fragment, row, column))[4]
        # Among places that gain the same, prefer the edge, which leaves the most room.
        outwards = np.hypot(row - SIDE / 2, column - SIDE / 2) / SIDE
        children.append((info["iou"] + 0.1 * outwards, env.get_state()))
    beam = sorted(children, key=lambda child: -child[0])[:WIDTH]
env.set_state(beam[0][1])
print(f"IoU {env.assembly.iou:.3f}")
