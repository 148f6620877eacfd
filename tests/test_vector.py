import copy
import pickle
from itertools import cycle
from threading import get_ident

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import data_equivalence
from gymnasium.vector import AsyncVectorEnv, AutoresetMode, SyncVectorEnv
from helpers import CONTINUOUS, IDS, PICTURED, SCENARIOS, make, solution_of

from shape_assembly_env import wrappers
from shape_assembly_env.episodes import pool
from shape_assembly_env.wrappers import vector as vector_wrappers


def native(count, continuous=False, **arguments):
    return gym.make_vec(IDS[continuous], count, **arguments)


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
        if ours.metadata["autoreset_mode"] is AutoresetMode.DISABLED and over.any():
            resets = [envs.reset(options={"reset_mask": over}) for envs in (ours, theirs)]
            assert data_equivalence(*resets)
    assert episodes >= ours.num_envs


@pytest.mark.parametrize("mode", AutoresetMode)
@pytest.mark.parametrize(("number", "scenario"), list(enumerate(SCENARIOS + CONTINUOUS[-5:])))
def test_equal_to_the_sync_vector_env(number, scenario, mode, eager_threads):
    arguments = {
        **scenario,
        "resolution": 32,
        "obs_type": ("pixels", "vertices")[number % 2],
    }
    ours = native(3, autoreset_mode=mode, threads=2, **arguments)
    theirs = SyncVectorEnv([lambda: make(**arguments)] * 3, autoreset_mode=mode)
    assert ours.metadata["autoreset_mode"] is mode
    assert_in_step(ours, theirs, 36)


@pytest.mark.parametrize(("scenario", "mode"), list(zip(PICTURED, cycle(AutoresetMode))))
def test_equal_to_it_with_pictures_and_the_in_place_reward(scenario, mode, eager_threads):
    ours = native(3, autoreset_mode=mode, threads=2, **scenario)
    assert_in_step(ours, SyncVectorEnv([lambda: make(**scenario)] * 3, autoreset_mode=mode), 24)
    ours.reset(seed=1)
    twin = pickle.loads(pickle.dumps(ours))
    true = [env.canvas.action(0, env.solution.poses[0]) for env in ours.envs]
    outcome = ours.step(true)
    assert outcome[1].all() and data_equivalence(outcome, twin.step(true))


@pytest.mark.parametrize("context", ["fork", "spawn"])
def test_equal_to_environments_in_other_processes(context, eager_threads):
    def factory():
        return gym.make("shape_assembly_env:ShapeAssembly-v0", num_fragments=2)

    theirs = AsyncVectorEnv([factory] * 2, context=context)
    assert_in_step(native(2, num_fragments=2, threads=2), theirs, 8)
    theirs.close()


@pytest.mark.parametrize("mode", AutoresetMode)
@pytest.mark.parametrize("limit", [2, 3])
def test_a_step_limit_truncates_as_gymnasiums_wrapper_does(limit, mode):
    arguments = {"num_fragments": 2, "resolution": 16, "max_episode_steps": limit}
    theirs = SyncVectorEnv([lambda: make(**arguments)] * 4, autoreset_mode=mode)
    assert_in_step(native(4, autoreset_mode=mode, **arguments), theirs, 12)


def test_call_answers_for_each_environment():
    ours, theirs = native(3, num_fragments=2), SyncVectorEnv([lambda: make(num_fragments=2)] * 3)
    with pytest.raises(gym.error.ResetNeeded):
        ours.get_attr("puzzle")
    assert_in_step(ours, theirs, 7)
    for name in ("puzzle", "assembly", "solution", "action_space"):
        assert ours.get_attr(name) == theirs.get_attr(name)
    assert np.array_equal(ours.call("action_masks"), theirs.call("action_masks"))
    assert data_equivalence(ours.call("reset", seed=1), theirs.call("reset", seed=1))
    ours.set_attr("label", ["a", "b", "c"])
    assert ours.get_attr("label") == ("a", "b", "c")


def test_one_board_of_a_batch_goes_back_to_its_state():
    envs = native(2, num_fragments=2)
    envs.reset(seed=0)
    envs.step([[0, 40, 40]] * 2)
    state, rewards = envs.call("get_state")[1], envs.step([[1, 90, 90]] * 2)[1]
    envs.envs[1].set_state(state)
    assert envs.step([[1, 90, 90]] * 2)[1].tolist() == [0, rewards[1]]  # The first restarts.


@pytest.mark.parametrize("mode", AutoresetMode)
@pytest.mark.parametrize(
    ("name", "obs_type"),
    [("StackedImage", "pixels"), ("StackedImage", "colour"), ("FlatVector", "vertices")],
)
def test_vector_wrappers_equal_the_single_ones(name, obs_type, mode):
    arguments = {"num_fragments": 2, "resolution": 16, "rotations": 2, "obs_type": obs_type}

    def wrapped(env, module):
        return getattr(module, name)(module.FlatAction(env, stride=8))

    ours = wrapped(native(3, autoreset_mode=mode, **arguments), vector_wrappers)
    theirs = SyncVectorEnv([lambda: wrapped(make(**arguments), wrappers)] * 3, autoreset_mode=mode)
    assert (ours.observation_space, ours.action_space) == (
        theirs.observation_space,
        theirs.action_space,
    )
    assert_in_step(ours, theirs, 10)


@pytest.mark.parametrize("scenario", [{}, {"cuts": "jigsaw", "num_fragments": 2}])
def test_threads_and_views_change_nothing(scenario, eager_threads):
    arguments = {"obs_type": "vertices", "continuous": True, **scenario}
    ours, theirs = (
        native(70, threads=3, copy=False, **arguments),
        native(70, threads=1, **arguments),
    )
    assert_in_step(ours, theirs, 20)
    ours.reset(seed=1)
    twin, actions = copy.deepcopy(ours), ours.action_space.sample()
    assert data_equivalence(ours.step(actions), twin.step(actions))


def test_without_copies_observations_are_read_only_views():
    envs = native(2, copy=False)
    first = envs.reset(seed=0)[0]["remaining"]
    assert first.all() and not first.flags.writeable
    envs.step([[0, 64, 64]] * 2)
    assert not first.all()


@pytest.mark.parametrize(("count", "fragments"), [(40, 8), (2, 400)])
def test_large_observations_are_whole_and_stay_so_while_any_view_is_kept(count, fragments):
    envs, viewed = (
        native(count, num_fragments=fragments, threads=2, copy=c) for c in (True, False)
    )
    viewed.reset(seed=0)
    kept = envs.reset(seed=0)[0]["fragments"][-1, :3]
    expected = kept.copy()
    for fragment in range(6):
        obs, seen = (each.step([[fragment, 64, 64]] * count)[0] for each in (envs, viewed))
        assert all(np.array_equal(obs[name], seen[name]) for name in seen)
        obs["fragments"].fill(1)  # A later copy goes into this memory.
    assert expected.any() and np.array_equal(kept, expected)


def test_a_batch_plays_a_given_puzzle_and_then_its_own_again():
    ours, theirs = native(3, resolution=16), SyncVectorEnv([lambda: make(resolution=16)] * 3)
    options = {"puzzle": solution_of(cuts="jigsaw", num_fragments=2).puzzle}
    assert data_equivalence(*(envs.reset(seed=0, options=options) for envs in (ours, theirs)))
    for fragment in (0, 1, 0, 5):
        assert data_equivalence(*(envs.step([[fragment, 7, 9]] * 3) for envs in (ours, theirs)))
    assert ours.get_attr("puzzle") == theirs.get_attr("puzzle") != (options["puzzle"],) * 3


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


@pytest.mark.parametrize(
    ("continuous", "flat", "good", "junk"),
    [
        (False, False, [0, 3, 3], [-1] * 3),
        (True, False, [0.0] * 3, [np.nan, 7, -9]),
        (False, True, 0, -1),
    ],
)
def test_a_board_that_is_resetting_itself_ignores_its_action(continuous, flat, good, junk):
    arguments = {"continuous": continuous, "num_fragments": 1, "resolution": 8}
    ours = native(2, **arguments)
    ours = vector_wrappers.FlatAction(ours) if flat else ours
    wrapped = wrappers.FlatAction if flat else lambda env: env
    theirs = SyncVectorEnv([lambda: wrapped(make(**arguments))] * 2)
    for envs in (ours, theirs):
        envs.reset(seed=0)
        envs.step(np.array([good, good]))
        envs.reset(options={"reset_mask": np.array([False, True])})
    with pytest.raises(ValueError, match="action"):
        ours.step(np.array([junk, junk]))
    assert data_equivalence(*(envs.step(np.array([junk, good])) for envs in (ours, theirs)))


@pytest.mark.parametrize(
    ("count", "idle_cores", "least", "most"),
    [(100, 2, 0, 0), (4000, 2, 599, 599), (4000, 1, 30, 80)],
)
def test_work_is_shared_only_while_that_pays(count, idle_cores, least, most, monkeypatch):
    """On clocks by which a board takes a microsecond."""
    calls, threads, shared = [], pool.Pool(count, 2), 0

    def cpu_seconds():
        return 1e-6 * sum(stop - first for first, stop, by in calls if by == get_ident())

    def seconds():
        return 1e-6 * count / min(len(calls), idle_cores) if calls else 0.0

    monkeypatch.setattr(pool, "thread_time", cpu_seconds)
    monkeypatch.setattr(pool, "perf_counter", seconds)
    for _ in range(600):
        calls.clear()
        threads.run("step", lambda first, stop: calls.append((first, stop, get_ident())))
        shared += len(calls) > 1
        edges = [edge for first, stop, _ in sorted(calls) for edge in (first, stop)]
        assert [0, *edges[1::2]] == [*edges[::2], count]
    assert least <= shared <= most


def test_an_error_on_any_thread_reaches_the_caller(eager_threads):
    threads = pool.Pool(8, 2)
    threads.run("step", lambda first, stop: None)
    with pytest.raises(ZeroDivisionError):
        threads.run("step", lambda first, stop: 1 / (stop - 8))
