"""Stable-Baselines3's PPO with our policy. Give a number of steps: 25000 takes a few minutes."""

import sys

from stable_baselines3 import PPO
from stable_baselines3.common.evaluation import evaluate_policy
from stable_baselines3.common.vec_env import VecMonitor

from shape_assembly_agents import FragmentPolicy, Sb3VecEnv

steps = int(sys.argv[1]) if len(sys.argv) > 1 else 512
env = VecMonitor(Sb3VecEnv(32))
model = PPO(FragmentPolicy, env, 1e-3, n_steps=8, n_epochs=1, gamma=1, gae_lambda=1, seed=0)
model.learn(steps)
validation = VecMonitor(Sb3VecEnv(16, split="validation"))
iou, _ = evaluate_policy(model, validation, n_eval_episodes=16)
print(f"IoU {iou:.3f} after {steps} steps")
