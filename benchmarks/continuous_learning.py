"""Stock PPO and SAC on the tiny configuration, with continuous actions."""

import time

from recording import record
from stable_baselines3 import PPO, SAC
from stable_baselines3.common.evaluation import evaluate_policy
from stable_baselines3.common.vec_env import VecMonitor

from shape_assembly_agents import Sb3VecEnv

TINY = {"num_fragments": 2, "obs_type": "vertices", "continuous": True}
COMMON = {"policy": "MultiInputPolicy", "learning_rate": 2e-3, "gamma": 1, "seed": 0}


def mean_iou(model):
    test = VecMonitor(Sb3VecEnv(32, split="test", **TINY))
    test.seed(0)
    return f"{evaluate_policy(model, test, 320)[0]:.3f}"


if __name__ == "__main__":
    narrow, small = {"log_std_init": -1}, {"net_arch": [64, 64]}
    ppo = PPO(env=Sb3VecEnv(32, **TINY), n_steps=32, batch_size=256, policy_kwargs=narrow, **COMMON)
    sac = SAC(env=Sb3VecEnv(16, **TINY), ent_coef=0.005, policy_kwargs=small, **COMMON)
    rows = []
    for model, steps in ((ppo, 60_000), (sac, 24_000)):
        before, began = mean_iou(model), time.perf_counter()
        model.learn(steps)
        seconds = f"{time.perf_counter() - began:.0f}"
        rows.append((type(model).__name__, f"{steps:,}", seconds, before, mean_iou(model)))
    heading = ("Algorithm", "Steps", "Seconds", "Test IoU, untrained", "Test IoU, trained")
    record("continuous_learning", heading, rows)
