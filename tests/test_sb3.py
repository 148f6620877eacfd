"""The adapters and our policy, in Stable-Baselines3."""

import gymnasium as gym
import numpy as np
import pytest
import torch
from gymnasium.utils.env_checker import data_equivalence
from helpers import PICTURED, make
from sb3_contrib import MaskablePPO
from stable_baselines3 import DQN, PPO, SAC
from stable_baselines3.common.evaluation import evaluate_policy
from stable_baselines3.common.vec_env import DummyVecEnv, SubprocVecEnv, VecMonitor, VecNormalize

from shape_assembly_agents import FragmentPolicy, Sb3VecEnv
from shape_assembly_env.wrappers import FlatAction, FlatVector, StackedImage

TINY = {"num_fragments": 2, "resolution": 8, "obs_type": "vertices"}


def assert_updates(model, steps):
    before = [parameter.clone() for parameter in model.policy.parameters()]
    model.learn(steps)
    assert not all(map(torch.equal, before, model.policy.parameters()))


@pytest.mark.parametrize("kind", [DummyVecEnv, SubprocVecEnv])
def test_our_vec_env_equals_sb3s(kind):
    arguments = {**TINY, "max_episode_steps": 3}
    ours = Sb3VecEnv(2, **arguments)
    theirs = kind([lambda: gym.make("shape_assembly_env:ShapeAssembly-v0", **arguments)] * 2)
    ours.seed(3), theirs.seed(3)
    assert data_equivalence(ours.reset(), dict(theirs.reset()))
    assert data_equivalence(ours.reset_infos, list(theirs.reset_infos))
    for actions in np.random.default_rng(0).integers((2, 8, 8), size=(12, 2, 3)):
        (obs, rewards, over, infos), expected = ours.step(actions), theirs.step(actions)
        assert data_equivalence(
            (obs, over, infos), (dict(expected[0]), expected[2], list(expected[3]))
        )
        assert rewards == pytest.approx(expected[1])
        assert np.array_equal(ours.env_method("action_masks"), theirs.env_method("action_masks"))
        assert ours.get_attr("assembly", [1]) == theirs.get_attr("assembly", [1])
    restarts = [envs.env_method("reset", seed=4, indices=1) for envs in (ours, theirs)]
    assert data_equivalence(*restarts) and ours.get_attr("puzzle") == theirs.get_attr("puzzle")
    theirs.close()


def test_a_flat_action_stands_for_a_pixel_and_has_its_own_mask():
    env, plain = FlatAction(make(rotations=2), stride=4), make(rotations=2)
    env.reset(seed=0), plain.reset(seed=0)
    index = np.ravel_multi_index((3, 10, 20, 1), (8, 32, 32, 2))
    assert env.step(index)[1] == plain.step([3, 42, 82, 1])[1]
    assert env.action_masks().reshape(8, -1).mean(1).tolist() == [1, 1, 1, 0, 1, 1, 1, 1]


def test_the_stacked_image_keeps_each_shapes_area():
    image, obs = StackedImage(make(), 40).reset(seed=0)[0], make().reset(seed=0)[0]
    assert image.shape == (9, 40, 40)
    assert image[1:].mean((1, 2)) == pytest.approx(obs["fragments"].mean((1, 2)), abs=2)


def test_dqn_updates_on_flat_spaces():
    env = FlatAction(FlatVector(make(obs_type="vertices")), stride=16)
    assert_updates(DQN("MlpPolicy", env, buffer_size=200, learning_starts=20, seed=0), 60)


def test_ppo_updates_on_the_stacked_image():
    env = StackedImage(make(), 40)
    assert_updates(PPO("CnnPolicy", env, n_steps=16, batch_size=16, n_epochs=1, seed=0), 32)


def test_ppo_updates_on_colour_tiles():
    stacked = StackedImage(make(**PICTURED[0]), 40)
    assert stacked.reset(seed=0)[0].shape == (31, 40, 40)
    for policy, env in [("CnnPolicy", stacked), ("MultiInputPolicy", Sb3VecEnv(2, **PICTURED[0]))]:
        assert_updates(PPO(policy, env, n_steps=20, batch_size=20, n_epochs=1, seed=0), 20)
    with pytest.raises(ValueError, match='obs_type="pixels"'):
        PPO(FragmentPolicy, env)


def test_sb3_finds_the_channels_of_many_colour_tiles():
    tiles = {"cuts": "tiles", "picture": "generated", "obs_type": "colour", "resolution": 40}
    env = make(num_fragments=25, **tiles)
    with pytest.raises(ValueError, match="size=79 or more"):
        StackedImage(env, 64)
    stacked = PPO("CnnPolicy", StackedImage(env), n_steps=2, batch_size=2)
    obs = stacked.env.reset()
    assert (obs[0, 0] == 255).all()  # The first channel is what remains of the target.
    model = PPO(
        "MultiInputPolicy", Sb3VecEnv(2, num_fragments=49, **tiles), n_steps=2, batch_size=4
    )
    assert model.observation_space["fragments"].shape == (147, 40, 40)
    assert_updates(model, 4)


@pytest.mark.parametrize("flat", [False, True])
def test_maskable_ppo_never_picks_a_placed_fragment(flat):
    env = FlatAction(FlatVector(make(**TINY)), 2) if flat else VecMonitor(Sb3VecEnv(2, **TINY))
    model = MaskablePPO(
        "MlpPolicy" if flat else "MultiInputPolicy", env, n_steps=32, batch_size=32, seed=0
    )
    assert_updates(model, 64)
    assert {episode["l"] for episode in model.ep_info_buffer} == {2}


def test_stock_ppo_learns_the_tiny_configuration():
    env = VecMonitor(Sb3VecEnv(32, **TINY))
    model = PPO("MultiInputPolicy", env, 2e-3, n_steps=32, batch_size=256, gamma=1, seed=0)
    before, _ = evaluate_policy(model, env, 200, deterministic=False)
    after, _ = evaluate_policy(model.learn(30_000), env, 200)
    assert before < 0.5 and after > 0.65


def test_stock_ppo_learns_the_tiny_configuration_with_continuous_actions():
    env = VecMonitor(Sb3VecEnv(32, continuous=True, **TINY))
    options = {"n_steps": 32, "batch_size": 256, "policy_kwargs": {"log_std_init": -1}}
    model = PPO("MultiInputPolicy", env, 2e-3, gamma=1, seed=0, **options)
    before, _ = evaluate_policy(model, env, 200)
    after, _ = evaluate_policy(model.learn(30_000), env, 200)
    assert before < 0.65 and after > 0.8


def test_stock_sac_runs_with_continuous_actions():
    env = make(continuous=True, rotations="free", flips=True, **TINY)
    model = SAC("MultiInputPolicy", env, buffer_size=100, learning_starts=20, batch_size=8, seed=0)
    assert_updates(model, 30)


@pytest.mark.parametrize("turning", [{}, {"rotations": 4, "flips": True}])
def test_our_policy_starts_uniform_scores_its_actions_alike_and_reloads(turning):
    env = Sb3VecEnv(4, num_fragments=2, resolution=32, **turning)
    options = {"n_steps": 4, "batch_size": 16, "policy_kwargs": {"flips": bool(turning)}}
    model = PPO(FragmentPolicy, env, seed=0, **options)
    obs, _ = model.policy.obs_to_tensor(env.reset())
    uniform = -np.log(env.action_space.nvec.prod())
    assert model.policy(obs)[2].tolist() == pytest.approx([uniform] * 4, abs=1e-3)
    assert_updates(model, 32)
    actions, _, probabilities = model.policy(obs)
    model.save("model")
    assert torch.allclose(PPO.load("model").policy.evaluate_actions(obs, actions)[1], probabilities)


def test_our_policy_saves_and_loads_by_itself_with_its_options():
    env = Sb3VecEnv(2, num_fragments=2, resolution=32, rotations=2, flips=True)
    optimiser = {"optimizer_class": torch.optim.AdamW, "optimizer_kwargs": {"weight_decay": 0.25}}
    options = {"n_steps": 2, "batch_size": 4, "policy_kwargs": {"flips": True, **optimiser}}
    policy = PPO(FragmentPolicy, env, 1e-2, n_epochs=1, seed=0, **options).learn(4).policy
    policy.save("policy")
    loaded, obs = FragmentPolicy.load("policy"), policy.obs_to_tensor(env.reset())[0]
    torch.testing.assert_close(loaded(obs, deterministic=True), policy(obs, deterministic=True))
    assert type(loaded.optimizer) is torch.optim.AdamW
    assert loaded.optimizer.defaults["weight_decay"] == 0.25


def test_vec_normalize_works_as_the_manual_says():
    env = VecNormalize(Sb3VecEnv(64, **TINY), norm_obs_keys=["vertices", "poses"])
    obs = env.reset()
    assert np.abs(obs["vertices"].mean(0)).max() < 0.01 and obs["available"].all()
    pictures = VecNormalize(Sb3VecEnv(2, resolution=32), norm_obs_keys=["remaining"])
    with pytest.raises(ValueError, match="norm_obs=False"):
        PPO(FragmentPolicy, pictures)
