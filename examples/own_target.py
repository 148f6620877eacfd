"""Any polygon can be the target. This cuts a star, assembles it and saves the picture."""

import gymnasium as gym
import numpy as np
from PIL import Image

from shape_assembly_env import make_agent

angles, radii = np.arange(10) * np.pi / 5, np.tile([1.0, 0.5], 5)
star = np.column_stack([radii * np.sin(angles), radii * np.cos(angles)])

env = gym.make("ShapeAssembly-v0", target=star, num_fragments=6, render_mode="rgb_array")
obs, info = env.reset(seed=0)
board, agent = env.unwrapped, make_agent("greedy", beam=8)
agent.reset(board.puzzle, board.canvas, np.random.default_rng(0))
for _ in board.puzzle.fragments:
    obs, reward, terminated, truncated, info = env.step(agent.act(obs, board.assembly))
Image.fromarray(env.render()).save("star.png")
print(f"IoU {info['iou']:.3f}; see star.png")
