"""`train ppo-vertex` from scratch on three seeds, beside stock PPO and SAC given the same time.

Takes about 40 minutes on one core. Our runs stay in runs/curves, and are not trained twice.
"""

import time
from pathlib import Path

import numpy as np
import torch
from kept_runs import trained
from matplotlib.figure import Figure
from recording import IMAGES, record
from stable_baselines3 import PPO, SAC
from stable_baselines3.common.evaluation import evaluate_policy
from stable_baselines3.common.vec_env import VecMonitor
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from shape_assembly_agents import Sb3VecEnv
from shape_assembly_env import evaluate

MINUTES = 7
PUZZLES = 200
FREE = {"continuous": True, "rotations": "free"}
STEPS_PER_UPDATE = 48 * 16
# The settings with which both learn in continuous_learning.py, at lower rates for a longer run.
STOCK = {
    PPO: {"learning_rate": 1e-3, "n_steps": 32, "policy_kwargs": {"log_std_init": -1}},
    SAC: {"ent_coef": 0.005, "policy_kwargs": {"net_arch": [64, 64]}},
}


def ours(seed):
    """The curve, as rows of minutes, steps and training IoU, and the test IoUs at its end."""
    out = Path("runs", "curves", f"seed-{seed}")
    agent = trained("ppo-vertex", f"--minutes {MINUTES} --validations 2 --seed {seed}", out)
    events = EventAccumulator(str(out)).Reload()
    began = events.FirstEventTimestamp()
    curve = [
        ((event.wall_time - began) / 60, event.step * STEPS_PER_UPDATE, event.value)
        for event in events.Scalars("episode_iou")
    ]
    sizes = ({"episodes": PUZZLES}, {"episodes": PUZZLES // 4, "num_fragments": 32})
    return np.array(curve), [evaluate([agent], **FREE, **size).summary[0].iou for size in sizes]


def stock(algorithm):
    torch.set_num_threads(1)
    env = VecMonitor(Sb3VecEnv(32, threads=1, obs_type="vertices", **FREE))
    model = algorithm("MultiInputPolicy", env, batch_size=256, gamma=1, seed=0, **STOCK[algorithm])
    curve, began = [], time.time()
    while time.time() - began < 60 * MINUTES:
        model.learn(4096, reset_num_timesteps=False)
        iou = np.mean([episode["r"] for episode in model.ep_info_buffer])
        curve.append(((time.time() - began) / 60, model.num_timesteps, iou))
    test = VecMonitor(Sb3VecEnv(PUZZLES, obs_type="vertices", split="test", **FREE))
    test.seed(0)
    return np.array(curve), [evaluate_policy(model, test, PUZZLES)[0]]


def draw(runs):
    figure = Figure((6.5, 3.4), dpi=120, layout="constrained")
    axes = figure.subplots()
    for name, (curve, _) in runs.items():
        axes.plot(curve[:, 0], curve[:, 2], label=name, linewidth=1)
    axes.set(xlabel="minutes on one thread", ylabel="IoU of training episodes")
    axes.grid(alpha=0.25)
    axes.legend(loc="center right", bbox_to_anchor=(1, 0.64), ncols=2)
    figure.savefig(IMAGES / "learning.png")


def row_of(name, curve, ious):
    aids = "none" if name.startswith("stock") else "corner moves"
    few, many, *_ = [*(f"{iou:.3f}" for iou in ious), ""]
    return name, aids, f"{curve[-1, 0]:.1f}", f"{curve[-1, 1]:,.0f}", few, many


if __name__ == "__main__":
    runs = {f"ppo-vertex, seed {seed}": ours(seed) for seed in range(3)}
    runs |= {f"stock {algorithm.__name__}": stock(algorithm) for algorithm in STOCK}
    draw(runs)
    heading = ("Run", "Aids", "Minutes", "Steps", "Test IoU, 8 fragments", "32 fragments")
    record("learning", heading, [row_of(name, *run) for name, run in runs.items()])
