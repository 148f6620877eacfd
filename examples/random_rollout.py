"""One episode of random actions, with the mask that keeps them to available fragments."""

import gymnasium as gym
import numpy as np

import shape_assembly_env  # noqa: F401 - registers the environment

env = gym.make("ShapeAssembly-v0")
obs, info = env.reset(seed=0)
env.action_space.seed(0)
any_pixel = np.ones(128, np.int8)
over = False
while not over:
    action = env.action_space.sample(mask=(obs["available"], any_pixel, any_pixel))
    obs, reward, terminated, truncated, info = env.step(action)
    over = terminated or truncated
    print(f"fragment {action[0]} at row {action[1]:3}, column {action[2]:3}: {reward:+.3f}")
print(f"IoU {info['iou']:.3f}")
