"""What `FlatAction`'s stride costs: the true solution, rounded to the rows and columns it keeps."""

import gymnasium as gym
import numpy as np
from recording import record

from shape_assembly_env.wrappers import FlatAction


def rounded_iou(env, stride, seed):
    env.reset(seed=seed)
    board, lines = env.unwrapped, np.arange(stride // 2, 128, stride)
    for fragment, pose in enumerate(board.solution.poses):
        nearest = np.abs(lines - board.canvas.exact_pixel(fragment, pose)[:, None]).argmin(1)
        info = env.step(np.ravel_multi_index((fragment, *nearest), (8, len(lines), len(lines))))[4]
    return info["iou"]


if __name__ == "__main__":
    rows = []
    for stride in (1, 2, 4, 8, 16):
        env = FlatAction(gym.make("ShapeAssembly-v0", split="test"), stride)
        iou = np.mean([rounded_iou(env, stride, seed) for seed in range(200)])
        rows.append((stride, f"{env.action_space.n:,}", f"{iou:.3f}"))
    record("stride_cost", ("Stride", "Actions", "IoU of the rounded solution"), rows)
