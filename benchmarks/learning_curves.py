"""`train ppo` from scratch on three seeds, beside stock MaskablePPO given the same time.

Takes about 15 minutes on one core.
"""

import tempfile
import time

import numpy as np
import torch
from matplotlib.figure import Figure
from recording import IMAGES, record
from sb3_contrib import MaskablePPO
from stable_baselines3.common.vec_env import VecMonitor
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from shape_assembly_agents import Sb3VecEnv
from shape_assembly_env import evaluate
from shape_assembly_env.cli import main

UPDATES, STEPS_PER_UPDATE = 100, 32 * 8
PUZZLES = 200


def ours(seed):
    """The curve, as rows of minutes, steps and training IoU, and the test IoU at its end."""
    with tempfile.TemporaryDirectory() as out:
        options = f"--target square --updates {UPDATES} --validations 1 --seed {seed}"
        began = time.time()
        main(["train", "ppo", *options.split(), "--out", out])
        events = EventAccumulator(out).Reload().Scalars("episode_iou")
        curve = [((e.wall_time - began) / 60, e.step * STEPS_PER_UPDATE, e.value) for e in events]
        agent = f"ppo(weights={out}/weights.safetensors)"
        return np.array(curve), evaluate([agent], episodes=PUZZLES).summary[0].iou


def stock(minutes):
    torch.set_num_threads(1)
    env = VecMonitor(Sb3VecEnv(32, threads=1, obs_type="vertices"))
    model = MaskablePPO("MultiInputPolicy", env, n_steps=64, batch_size=256, gamma=1.0, seed=0)
    curve, began = [], time.time()
    while time.time() - began < 60 * minutes:
        model.learn(1, reset_num_timesteps=False)
        iou = np.mean([episode["r"] for episode in model.ep_info_buffer])
        curve.append(((time.time() - began) / 60, model.num_timesteps, iou))
    test = Sb3VecEnv(PUZZLES, obs_type="vertices", split="test")
    test.seed(0)
    obs, returns = test.reset(), 0
    for _ in range(8):
        actions, _ = model.predict(obs, action_masks=test.action_masks(), deterministic=True)
        obs, rewards, _, _ = test.step(actions)
        returns += rewards
    return np.array(curve), returns.mean()


if __name__ == "__main__":
    runs = {f"ppo, seed {seed}": ours(seed) for seed in range(3)}
    runs["stock MaskablePPO"] = stock(max(curve[-1, 0] for curve, _ in runs.values()))
    figure = Figure((6.5, 3.4), dpi=120, layout="constrained")
    axes = figure.subplots()
    for name, (curve, _) in runs.items():
        axes.plot(curve[:, 0], curve[:, 2], label=name)
    axes.set(xlabel="minutes on one thread", ylabel="IoU of training episodes")
    axes.grid(alpha=0.25)
    axes.legend()
    figure.savefig(IMAGES / "learning.png")
    rows = [
        (name, f"{curve[-1, 0]:.1f}", f"{curve[-1, 1]:,.0f}", f"{iou:.3f}")
        for name, (curve, iou) in runs.items()
    ]
    record("learning", ("Run", "Minutes", "Steps", "Test IoU"), rows)
