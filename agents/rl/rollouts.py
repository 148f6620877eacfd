"""SB3's PPO, one rollout at a time, as the training loop needs it."""

import numpy as np
from stable_baselines3 import PPO


def learn_once(model: PPO, rate: float, rng: np.random.Generator) -> dict[str, float]:
    """One rollout from fresh episodes, and PPO's passes over it. Returns the figures to log."""
    model.lr_schedule = lambda _: rate
    model.set_random_seed(int(rng.integers(2**31)))
    model.learn(model.n_steps * model.n_envs, log_interval=None)  # type: ignore[arg-type]
    logged = model.logger.name_to_value
    return {
        "episode_iou": float(np.mean([episode["r"] for episode in model.ep_info_buffer or ()])),
        **{name: float(logged[f"train/{name}"]) for name in ("approx_kl", "value_loss")},
        "entropy": -float(logged["train/entropy_loss"]),
    }


def largest_divisor(number: int, at_most: int) -> int:
    """SB3 wants batches that divide the rollout."""
    return max((size for size in range(2, at_most + 1) if number % size == 0), default=2)
