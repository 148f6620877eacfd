"""Real runs in the RL libraries that are not dependencies, where they are installed.

Each function holds the lines that its library needs.
"""

import importlib.util
import os
import tempfile
from importlib.metadata import version
from pathlib import Path

import gymnasium as gym
import numpy as np
from recording import record

from shape_assembly_env import make_agent
from shape_assembly_env.wrappers import FlatAction, FlatVector


def flat_env(_config=None):
    env = gym.make("shape_assembly_env:ShapeAssembly-v0", obs_type="vertices")
    return FlatAction(FlatVector(env), stride=16)


def torchrl():
    import torch
    from tensordict.nn import TensorDictModule
    from torchrl.envs import GymWrapper
    from torchrl.modules import MLP, ProbabilisticActor, ValueOperator
    from torchrl.objectives import ClipPPOLoss

    batch = gym.make_vec("ShapeAssembly-v0", 4, autoreset_mode="SameStep", obs_type="vertices")
    rollout = GymWrapper(batch, categorical_action_encoding=True).rollout(
        20, break_when_any_done=False
    )
    assert rollout["next", "done"].any()

    env = GymWrapper(flat_env(), categorical_action_encoding=True)
    (inputs,), actions = env.observation_spec["observation"].shape, int(env.action_spec.n)
    logits = TensorDictModule(MLP(inputs, actions), ["observation"], ["logits"])
    actor = ProbabilisticActor(
        logits, ["logits"], distribution_class=torch.distributions.Categorical, return_log_prob=True
    )
    loss = ClipPPOLoss(actor, ValueOperator(MLP(inputs, 1), ["observation"]))
    optimiser, before = torch.optim.Adam(loss.parameters()), next(actor.parameters()).clone()
    for _ in range(3):
        with torch.no_grad():
            steps = env.rollout(128, actor, break_when_any_done=False)
        losses = loss(steps)
        optimiser.zero_grad()
        (losses["loss_objective"] + losses["loss_critic"]).backward()
        optimiser.step()
    assert not torch.equal(before, next(actor.parameters()))
    return "3 PPO updates; a rollout of the vector environment"


def rllib():
    import ray
    from ray.rllib.algorithms.ppo import PPOConfig
    from ray.tune import register_env

    ray.init(address="local", include_dashboard=False, num_cpus=1)
    register_env("assembly", flat_env)
    config = PPOConfig().environment("assembly").env_runners(num_env_runners=0)
    algorithm = config.training(train_batch_size_per_learner=256, num_epochs=1).build_algo()
    results = [algorithm.train() for _ in range(3)]
    ray.shutdown()
    assert 0 < results[-1]["env_runners"]["episode_return_mean"] < 1
    return "3 PPO iterations"


def minari():
    import minari

    env = minari.DataCollector(gym.make("ShapeAssembly-v0"))
    board, played = env.unwrapped, []
    for seed in range(3):
        obs, _ = env.reset(seed=seed)
        oracle = make_agent("oracle", solution=board.solution)
        oracle.reset(board.puzzle, board.canvas, np.random.default_rng(0))
        for _ in board.puzzle.fragments:
            obs, _, _, _, info = env.step(oracle.act(obs, board.assembly))
        played.append(info["iou"])
    env.create_dataset("shape-assembly/oracle-v0")

    dataset = minari.load_dataset("shape-assembly/oracle-v0")
    again = dataset.recover_environment()
    for seed, episode in enumerate(dataset):
        obs, _ = again.reset(seed=seed)
        assert np.array_equal(obs["fragments"], episode.observations["fragments"][0])
        assert [again.step(action)[1] for action in episode.actions] == episode.rewards.tolist()
        assert np.isclose(episode.rewards.sum(), played[seed])
    return "3 oracle episodes stored, loaded and replayed"


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as home:
        # Ray stays on loopback. With no such file it would ask cloud metadata services where it is.
        Path(home, "ray_bootstrap_config.yaml").write_text("{}")
        os.environ.update(
            HOME=home, RAY_USAGE_STATS_ENABLED="0", RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER="0"
        )
        checks = {
            "TorchRL": ("torchrl", torchrl),
            "RLlib": ("ray", rllib),
            "Minari": ("minari", minari),
        }
        rows = [
            (name, version(package), version("gymnasium"), check())
            for name, (package, check) in checks.items()
            if importlib.util.find_spec(package)
        ]
    record("libraries", ("Library", "Version", "Gymnasium", "What ran"), rows)
