"""Stock MaskablePPO learns to join worn sherds. Give a number of steps to train for longer."""

import sys
import tempfile
from pathlib import Path

import gymnasium as gym
import numpy as np
from gymnasium.wrappers import FilterObservation
from sb3_contrib import MaskablePPO

import shape_assembly_env  # noqa: F401

SHERDS = {"cuts": "fracture", "num_fragments": 8, "chips": 0.03, "max_matches": 48}


def make(**arguments):
    return FilterObservation(gym.make("ShapeAssemblyJoin-v0", **arguments), ["features"])


def mean_return(env, choose, episodes=20):
    total = 0
    for seed in range(episodes):
        obs, over = env.reset(seed=seed)[0], False
        while not over:
            obs, reward, over, _, _ = env.step(choose(obs, env.unwrapped.action_masks()))
            total += reward
    return total / episodes


def pooled(folder, split, episodes):
    """An environment whose puzzles are prepared once, so that its resets are quick."""
    pool = Path(folder, split)
    make(**SHERDS, split=split).unwrapped.save_pool(pool, episodes)
    return make(pool=pool)


steps = int(sys.argv[1]) if len(sys.argv) > 1 else 4096
with tempfile.TemporaryDirectory() as folder:
    training, validation = pooled(folder, "train", 20), pooled(folder, "validation", 12)
    model = MaskablePPO("MultiInputPolicy", training, 1e-3, n_steps=512, gamma=0.8, seed=0)
    model.learn(steps)

    rng = np.random.default_rng(0)
    before = mean_return(validation, lambda obs, mask: rng.choice(np.flatnonzero(mask)))
    after = mean_return(
        validation, lambda obs, mask: model.predict(obs, action_masks=mask, deterministic=True)[0]
    )
print(f"assembled: {before:.3f} at random, and {after:.3f} after {steps} steps")
