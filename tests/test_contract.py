"""What Gymnasium, SB3 and stored experiments rely on."""

import copy
import json
import pickle
import subprocess
import sys

import numpy as np
import pytest
import shapely
from gymnasium.error import ResetNeeded
from gymnasium.utils.env_checker import check_env, data_equivalence
from helpers import CONTINUOUS, PICTURED, RING, SCENARIOS, STORED, make, shapely_iou, solution_of
from shapely import Polygon
from stable_baselines3.common.env_checker import check_env as check_for_sb3

from shape_assembly_baselines.fit.pictures import erased
from shape_assembly_env import Assembly, Puzzle
from shape_assembly_env.geometry import box_centre


@pytest.mark.parametrize("obs_type", ["pixels", "vertices"])
@pytest.mark.parametrize("scenario", SCENARIOS + CONTINUOUS)
def test_both_checkers_pass(scenario, obs_type):
    env = make(**scenario, obs_type=obs_type).unwrapped
    check_env(env, skip_render_check=True)
    check_for_sb3(env)


@pytest.mark.parametrize("scenario", PICTURED)
def test_both_checkers_pass_with_pictures_tiles_and_chips(scenario):
    env = make(**scenario).unwrapped
    check_env(env, skip_render_check=True)
    check_for_sb3(env)


def pictured_trajectory(scenario):
    """The solution, but for two fragments that change places."""
    env = make(**scenario).unwrapped
    first = env.reset(seed=7)[0]
    poses, rewards = env.solution.poses, []
    for fragment, pose in enumerate([poses[1], poses[0], *poses[2:]]):
        obs, reward, *_ = env.step(env.canvas.action(fragment, pose))
        rewards.append(reward)
    return [*rewards, *(float(each.mean()) / 255 for each in (*first.values(), *obs.values()))]


@pytest.mark.parametrize("number", range(len(PICTURED)))
def test_pictures_give_the_recorded_trajectories(number):
    """If this fails, the change needs a new environment id. Do not record them again."""
    recorded = json.loads((STORED / "trajectories-pictured-v0.json").read_text())[number]
    assert pictured_trajectory(PICTURED[number]) == pytest.approx(recorded, abs=1e-4)


def test_both_render_modes_work():
    check_env(make(render_mode="rgb_array", num_fragments=2).unwrapped)
    env = make(render_mode="rgb_array")
    env.reset(seed=0)
    before = env.render()
    env.step([0, 64, 64])
    assert (env.render() != before).any(2).mean() > 0.01


@pytest.mark.parametrize("scenario", SCENARIOS)
def test_random_play_matches_shapely_and_the_pictures(scenario):
    env, total, over = make(**scenario), 0.0, False
    obs, _ = env.reset(seed=1)
    env.action_space.seed(1)
    board = env.unwrapped
    while not over:
        action = env.action_space.sample()
        action[0] = np.flatnonzero(obs["available"])[-1]
        picture = board.canvas.picture(action[0], action[3:].sum())
        remaining = erased(obs["remaining"][0], picture, *action[1:3])
        foreseen = board.canvas.score(board.assembly, [action])[0]
        obs, reward, over, _, info = env.step(action)
        total += reward
        assert np.array_equal(obs["remaining"][0], remaining)
        assert not obs["fragments"][action[0]].any()
        reference = shapely_iou(board.puzzle.target, board.assembly.placed)
        assert [info["iou"], foreseen, board.assembly.iou] == pytest.approx(
            [reference] * 3, abs=1e-9
        )
    assert total == pytest.approx(info["iou"])


@pytest.mark.parametrize("scenario", SCENARIOS)
def test_the_solution_replays_through_step(scenario):
    env = make(**scenario, resolution=512)
    env.reset(seed=2)
    board = env.unwrapped
    for fragment, pose in enumerate(board.solution.poses):
        _, _, terminated, _, info = env.step(board.canvas.action(fragment, pose))
    assert terminated and info["is_success"]
    assert info["iou"] > board.solution.iou - 0.015


@pytest.mark.parametrize("scenario", CONTINUOUS)
def test_the_solution_replays_unrounded_with_continuous_actions(scenario):
    env = make(**scenario)
    env.reset(seed=2)
    board = env.unwrapped
    for fragment, pose in enumerate(board.solution.poses):
        action = board.canvas.action(fragment, pose)
        assert action in env.action_space
        _, _, terminated, _, info = env.step(action)
    assert terminated and info["iou"] == pytest.approx(board.solution.iou, abs=1e-5)


@pytest.mark.parametrize("scenario", CONTINUOUS)
def test_continuous_play_matches_shapely_and_the_pictures(scenario):
    env, over = make(**scenario, resolution=50), False
    obs, _ = env.reset(seed=1)
    env.action_space.seed(1)
    board, canvas = env.unwrapped, env.unwrapped.canvas
    while not over:
        action, available = env.action_space.sample(), obs["available"]
        fragment = np.where(available, action[: len(available)], -2).argmax()
        foreseen = canvas.score(board.assembly, [action])[0]
        obs, _, over, _, info = env.step(action)
        assert board.assembly.poses[fragment] == canvas.pose(action, available)
        middle = (box_centre(board.assembly.placed[fragment]) - canvas.centre) / canvas.side
        assert 2 * middle == pytest.approx(action[len(available) :][:2])
        reference = shapely_iou(board.puzzle.target, board.assembly.placed)
        assert [info["iou"], foreseen] == pytest.approx([reference] * 2, abs=1e-9)
    x, y = np.meshgrid(np.arange(-0.49, 0.5, 0.02), np.arange(0.49, -0.5, -0.02))
    x, y = canvas.centre[0] + canvas.side * x, canvas.centre[1] + canvas.side * y
    covered = np.any([shapely.contains_xy(each, x, y) for each in board.assembly.placed], axis=0)
    assert np.array_equal(obs["remaining"][0] > 0, (canvas.target_picture() > 0) & ~covered)


@pytest.mark.parametrize("scenario", SCENARIOS)
def test_a_pixel_action_does_the_same_in_both_environments(scenario):
    plain, continuous = (make(each, **scenario, obs_type="vertices") for each in (False, True))
    assert data_equivalence(plain.reset(seed=4), continuous.reset(seed=4))
    plain.action_space.seed(4)
    for fragment in range(3):
        action = [fragment, *plain.action_space.sample()[1:]]
        converted = continuous.unwrapped.canvas.from_pixels(action)
        assert data_equivalence(plain.step(action), continuous.step(converted))


@pytest.mark.parametrize("action", [[0, 0, 0], [0, 0, 1.5, 0], [0, np.nan, 0, 0], "abc", None])
def test_a_bad_continuous_action_leaves_the_episode_as_it_was(action):
    env = make(True, num_fragments=2).unwrapped
    env.reset(seed=0)
    with pytest.raises(ValueError, match="4 numbers from -1 to 1"):
        env.step(action)
    assert not any(env.assembly.poses)


def trajectory(scenario):
    env = make(**scenario, obs_type="vertices")
    _obs, _ = env.reset(seed=7)
    sizes = env.action_space.nvec
    actions = [
        [i, 20 + 13 * i % 90, 110 - 17 * i % 90, 3 * i % sizes[-1]][: len(sizes)] for i in range(4)
    ]
    areas = [fragment.area for fragment in env.unwrapped.puzzle.fragments]
    return [*areas, *(env.step(action)[1] for action in actions), env.unwrapped.assembly.iou]


@pytest.mark.parametrize("number", range(len(SCENARIOS)))
def test_v0_gives_the_recorded_trajectories(number):
    """If this fails, the change needs a new environment id. Do not record them again."""
    recorded = json.loads((STORED / "trajectories-v0.json").read_text())[number]
    assert trajectory(SCENARIOS[number]) == pytest.approx(recorded, abs=1e-9)


def continuous_trajectory(scenario):
    env = make(**scenario, obs_type="vertices")
    obs, _ = env.reset(seed=7)
    actions = 2 * np.random.default_rng(0).random((4, *env.action_space.shape)) - 1
    lengths = [fragment.length for fragment in env.unwrapped.puzzle.fragments]
    return [*lengths, *obs["vertices"][:8].tolist(), *(env.step(each)[1] for each in actions)]


@pytest.mark.parametrize("number", range(len(CONTINUOUS)))
def test_continuous_v0_gives_the_recorded_trajectories(number):
    """If this fails, the change needs a new environment id. Do not record them again."""
    recorded = json.loads((STORED / "trajectories-continuous-v0.json").read_text())[number]
    assert continuous_trajectory(CONTINUOUS[number]) == pytest.approx(recorded, abs=1e-7)


def test_an_unavailable_fragment_pays_nothing_until_truncation():
    env = make(num_fragments=2, reward_type="sparse")
    env.reset(seed=0)
    first = env.step([0, 64, 64])
    later = [env.step([0, 9, 9]) for _ in range(3)]
    assert [step[1] for step in (first, *later)] == [0, 0, 0, first[4]["iou"]]
    assert [step[3] for step in later] == [False, False, True]
    assert all(step[4]["invalid_action"] for step in later)
    assert env.unwrapped.action_masks()[:3].tolist() == [False, True, True]
    with pytest.raises(ResetNeeded, match="over"):
        env.step([1, 0, 0])


@pytest.mark.parametrize("scenario", [{}, {"cuts": "voronoi"}])
def test_copies_and_states_keep_the_episode(scenario):
    env = make(**scenario).unwrapped
    env.reset(seed=3)
    env.step([2, 40, 50])
    state, copies = env.get_state(), [copy.deepcopy(env), pickle.loads(pickle.dumps(env))]
    expected = env.step([1, 50, 60])
    env.reset()
    env.set_state(state)
    assert all(data_equivalence(each.step([1, 50, 60]), expected) for each in (env, *copies))


@pytest.mark.parametrize(
    "action", [[8, 0, 0], [0, -1, 0], [0, 0], [0, 0.5, 0], [0, np.nan, 0], "abc", None]
)
def test_a_bad_action_leaves_the_episode_as_it_was(action):
    env = make().unwrapped
    env.reset(seed=0)
    with pytest.raises(ValueError, match="fragment 0-7"):
        env.step(action)
    assert not any(env.assembly.poses)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"target": "blob"}, "Unknown target 'blob'. Choose from square"),
        ({"rotations": "free"}, "Use ShapeAssemblyContinuous-v0"),
        ({"resolution": 65}, "even"),
        ({"target": [(0, 0), (1, 1), (1, 0), (0, 2)]}, "crosses itself"),
        ({"target": Polygon()}, "empty"),
        ({"target": [(0, 0), (1, np.nan), (0, 1)]}, "NaN"),
        ({"num_fragments": 10**9}, "1 to 5000"),
        ({"num_fragments": 2000, "resolution": 2048}, "the limit is"),
        ({"missing": 8}, "one must remain"),
        ({"target": RING, "obs_type": "vertices"}, "holes"),
        ({"puzzles": "tangram", "eroded": 1}, "played as they are"),
        ({"puzzles": "tangram", "picture": "generated"}, "picture cannot apply"),
        ({"puzzles": "tangram", "chips": 0.01}, "chips cannot apply"),
        ({"obs_type": "color"}, "Choose from pixels, vertices, colour"),
    ],
)
def test_bad_arguments_name_their_cause(arguments, cause):
    with pytest.raises(ValueError, match=cause):
        make(**arguments)


def test_reset_plays_a_given_puzzle_or_says_why_not():
    env = make().unwrapped
    with pytest.raises(ResetNeeded, match="reset"):
        env.step([0, 0, 0])
    small = solution_of(num_fragments=3).puzzle
    obs, _ = env.reset(options={"puzzle": small})
    assert obs["available"].tolist() == [1, 1, 1, 0, 0, 0, 0, 0]
    with pytest.raises(ValueError, match="rotations=4"):
        env.reset(options={"puzzle": Puzzle(small.target, small.fragments, 4)})
    half = Assembly(small, [None, *solution_of(num_fragments=3).poses[1:]])
    with pytest.raises(ValueError, match="2 of 3 fragments placed"):
        env.reset(options={"puzzle": half})
    assert env.puzzle is small


def test_a_puzzle_with_no_target_is_refused_with_a_way_out():
    puzzle = Puzzle(None, solution_of().puzzle.fragments)
    with pytest.raises(ValueError, match=r"needs a target.*`solve`"):
        make(puzzles=[puzzle])
    with pytest.raises(ValueError, match="needs a target"):
        make().reset(options={"puzzle": puzzle})
    assert puzzle._repr_png_().startswith(b"\x89PNG")


def test_the_environment_imports_neither_torch_nor_pygame():
    code = (
        "import sys, gymnasium, shape_assembly_env; env = gymnasium.make('ShapeAssembly-v0'); "
        "env.reset(); env.step([0, 0, 0]); assert not {'torch', 'pygame'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
