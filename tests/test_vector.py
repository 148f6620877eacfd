import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import data_equivalence
from gymnasium.vector import AsyncVectorEnv, AutoresetMode, SyncVectorEnv
from helpers import SCENARIOS, make


def native(count, **arguments):
    return gym.make_vec("ShapeAssembly-v0", count, **arguments)


def assert_in_step(ours, theirs, steps):
    assert data_equivalence(ours.reset(seed=5), theirs.reset(seed=5))
    ours.action_space.seed(0)
    episodes = 0
    for _ in range(steps):
        actions = ours.action_space.sample()
        outcome = ours.step(actions)
        assert data_equivalence(outcome, theirs.step(actions))
        assert np.array_equal(ours.action_masks(), theirs.call("action_masks"))
        over = outcome[2] | outcome[3]
        episodes += over.sum()
        if ours.autoreset_mode is AutoresetMode.DISABLED and over.any():
            resets = [envs.reset(options={"reset_mask": over}) for envs in (ours, theirs)]
            assert data_equivalence(*resets)
    assert episodes >= ours.num_envs


@pytest.mark.parametrize("mode", AutoresetMode)
@pytest.mark.parametrize("number", range(len(SCENARIOS)))
def test_equal_to_the_sync_vector_env(number, mode):
    arguments = {
        **SCENARIOS[number],
        "resolution": 32,
        "obs_type": ("pixels", "vertices")[number % 2],
    }
    ours = native(3, autoreset_mode=mode, threads=2, **arguments)
    theirs = SyncVectorEnv([lambda: make(**arguments)] * 3, autoreset_mode=mode)
    assert ours.metadata["autoreset_mode"] is mode
    assert_in_step(ours, theirs, 36)


@pytest.mark.parametrize("context", ["fork", "spawn"])
def test_equal_to_environments_in_other_processes(context):
    def factory():
        return gym.make("shape_assembly_env:ShapeAssembly-v0", num_fragments=2)

    theirs = AsyncVectorEnv([factory] * 2, context=context)
    assert_in_step(native(2, num_fragments=2, threads=2), theirs, 8)
    theirs.close()


def test_a_batch_renders_each_board():
    envs, single = native(2, render_mode="rgb_array"), make(render_mode="rgb_array")
    envs.reset(seed=0)
    single.reset(seed=1)
    assert np.array_equal(envs.render()[1], single.render())


def test_one_bad_action_moves_no_board():
    envs = native(2)
    envs.reset(seed=0)
    with pytest.raises(ValueError, match=r"\[0, 128, 0\]"):
        envs.step([[0, 0, 0], [0, 128, 0]])
    assert envs.action_masks().all()
