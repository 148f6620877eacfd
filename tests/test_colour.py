"""The colour observation and the in_place reward, against slow references."""

import copy
import pickle
from dataclasses import replace

import numpy as np
import pytest
import shapely
from gymnasium.utils.env_checker import data_equivalence
from helpers import RING, make, solution_of

from shape_assembly_env import Assembly, Face, Pose, Puzzle, PuzzleSet, score

TILES = {"cuts": "tiles", "num_fragments": 9, "picture": "generated", "resolution": 96}
PRINTED = [
    TILES,
    {**TILES, "rotations": 4, "flips": True, "missing": 1},
    {"cuts": "jigsaw", "num_fragments": 4, "picture": "generated", "rotations": 4},
    {"target": "hexagon", "rotations": 12, "flips": True, "chips": 0.03, "picture": "generated"},
    {"target": RING, "num_fragments": 4, "picture": "generated"},
]


def pixel_centres(canvas):
    steps = (np.arange(canvas.resolution) + 0.5) / canvas.resolution - 0.5
    return canvas.centre + canvas.side * np.stack(np.meshgrid(steps, -steps), axis=-1)


def assert_shows(picture, canvas, fragment, pose):
    """Away from the outline, a picture has the colours of the posed face."""
    points = pose.inverse().move(pixel_centres(canvas))
    core = canvas.puzzle.fragments[fragment].buffer(-2 * canvas.side / canvas.resolution)
    inside = shapely.contains_xy(core, points[..., 0], points[..., 1])
    expected = canvas.puzzle.faces[fragment].colours_at(points[inside])
    assert np.abs(picture.transpose(1, 2, 0)[inside] - expected).mean() < 2.5
    return inside.sum()


@pytest.mark.parametrize("continuous", [False, True])
@pytest.mark.parametrize("scenario", PRINTED)
def test_it_is_the_pixel_observation_with_the_faces_on_it(scenario, continuous):
    env, plain = (make(continuous, **scenario, obs_type=kind) for kind in ("colour", "pixels"))
    obs, masks = env.reset(seed=3)[0], plain.reset(seed=3)[0]
    canvas, side, seen = env.unwrapped.canvas, env.unwrapped.canvas.resolution, 0
    for fragment in range(len(canvas.puzzle.fragments)):
        shown = obs["fragments"].reshape(-1, 3, side, side)
        assert np.array_equal(shown.any(1), masks["fragments"] > 0)
        middle = np.mean(np.reshape(canvas.puzzle.fragments[fragment].bounds, (2, 2)), axis=0)
        assert_shows(shown[fragment], canvas, fragment, Pose(*(canvas.centre - middle)))
        row, column = np.random.default_rng(fragment).integers(side // 4, 3 * side // 4, 2)
        action = canvas.pack(fragment, row, column, 5 * fragment % canvas.orientations)
        obs, masks = env.step(action)[0], plain.step(action)[0]
        seen += assert_shows(obs["board"], canvas, fragment, env.unwrapped.assembly.poses[fragment])
        assert np.array_equal(obs["remaining"], masks["remaining"])
        on_target = canvas.target_picture() > 0
        assert np.array_equal(obs["board"].any(0)[on_target], obs["remaining"][0][on_target] == 0)
    assert seen > 1000 and not obs["fragments"].any()


def test_solved_tiles_show_each_tile_exactly_and_a_given_puzzle_looks_the_same():
    env = make(**TILES, obs_type="colour").unwrapped
    first, solution = env.reset(seed=0)[0], env.solution
    assert data_equivalence(env.reset(options={"puzzle": solution})[0], first)
    for fragment, pose in enumerate(solution.poses):
        action = env.canvas.action(fragment, pose)
        board = env.step(action)[0]["board"]
        laid = board[:, action[1] - 16 : action[1] + 16, action[2] - 16 : action[2] + 16]
        assert np.array_equal(laid, first["fragments"][3 * fragment :][:3, 32:64, 32:64])
    assert board.any(0).all()


def one_square(image, density):
    """A square of side 1 in a target of side 2. The image's middle is the square's."""
    face = Face(image, [[density, 0, image.shape[1] / 2], [0, -density, image.shape[0] / 2]])
    puzzle = Puzzle(shapely.box(-1, -1, 1, 1), [shapely.box(-0.5, -0.5, 0.5, 0.5)], 8, faces=[face])
    env = make(puzzles=[puzzle], obs_type="colour", resolution=40)
    pictures = env.reset()[0]["fragments"], env.step([0, 20, 20, 1])[0]["board"]
    return np.concatenate([each[:, each.any(0)] for each in pictures], axis=1).T


@pytest.mark.parametrize("density", [4, 14, 100])
def test_nothing_outside_a_faces_outline_is_seen(density):
    image = np.full((2 * density, 2 * density, 3), (255, 0, 255), np.uint8)
    image[density // 2 : -density // 2, density // 2 : -density // 2] = (0, 90, 0)
    assert {*map(tuple, one_square(image, density).tolist())} == {(0, 90, 0)}


def test_a_fine_face_is_averaged_and_a_black_one_still_shows_its_shape():
    stripes = np.zeros((100, 100, 3), np.uint8)
    stripes[::2] = 200
    assert np.abs(one_square(stripes, 100) - 100.0).mean() < 10
    black = one_square(np.zeros((1, 1, 3), np.uint8), 1)
    assert len(black) > 350 and (black == 1).all()


def test_fragments_without_faces_are_white():
    obs, masks = (make(obs_type=kind).reset(seed=0)[0] for kind in ("colour", "pixels"))
    assert np.array_equal(obs["fragments"], masks["fragments"].repeat(3, axis=0))


def test_the_rendered_frame_shows_the_faces():
    env = make(**TILES, render_mode="rgb_array")
    env.reset(seed=0)
    face = Face(np.full((40, 40, 3), (250, 3, 7), np.uint8), [[90, 0, 20], [0, 90, 20]])
    red = replace(env.unwrapped.puzzle, faces=[face] * 9)
    assert env.unwrapped.assembly.puzzle.faces == env.unwrapped.solution.puzzle.faces is not None
    env.reset(options={"puzzle": red})
    assert (env.render() == (250, 3, 7)).all(2).mean() > 0.02


def halves(size, rng):
    """Blank above and striped below, so that tiles have twins and symmetries."""
    image = np.full((size, size, 3), 200, np.uint8)
    image[size // 2 :, np.arange(size) % (size // 4) < size // 8] = (10, 90, 200)
    return image


def played(env, poses, order=None):
    rewards = []
    for fragment in range(len(poses)) if order is None else order:
        _, reward, _, _, info = env.step(env.unwrapped.canvas.action(fragment, poses[fragment]))
        rewards.append(reward)
    return rewards, info


@pytest.mark.parametrize(
    "scenario",
    [
        *PRINTED,
        {},
        {"puzzles": "tangram"},
        {"cuts": "tiles", "num_fragments": 12, "rotations": 4},
        {"cuts": "tiles", "num_fragments": 16, "rotations": 4, "flips": True, "picture": halves},
        {"cuts": "tiles", "num_fragments": 4, "rotations": "free", "picture": halves},
    ],
)
def test_the_return_is_the_in_place_score(scenario):
    env, rng, returns = make(True, **scenario, reward_type="in_place"), np.random.default_rng(0), []
    for seed in range(6):
        env.reset(seed=seed)
        solution, canvas = env.unwrapped.solution, env.unwrapped.canvas
        poses, count = list(solution.poses), len(solution.poses)
        for fragment in rng.permutation(count)[: seed * count // 5]:  # Ever more go wrong.
            place = solution.placed[rng.integers(count) if rng.random() < 0.6 else fragment]
            turned = canvas.turning(rng.integers(canvas.orientations) * rng.integers(2))
            turned = replace(poses[fragment], x=0, y=0).followed_by(turned)
            offset = np.subtract(
                place.centroid.coords[0],
                turned.apply(solution.puzzle.fragments[fragment]).centroid.coords[0],
            )
            poses[fragment] = turned.followed_by(
                Pose(*offset + rng.normal(0, 0.01 * canvas.side, 2))
            )
        rewards, info = played(env, poses, rng.permutation(count))
        returns.append(sum(rewards))
        assert returns[-1] == pytest.approx(score(env.unwrapped.assembly, solution).in_place)
        assert min(rewards) >= 0 and info["is_success"] == (returns[-1] > 0.999)
    assert returns[0] == pytest.approx(1) and min(returns) < 0.9


def test_any_order_of_tiles_fills_the_target_but_only_the_true_one_is_paid():
    env = make(**TILES, reward_type="in_place")
    env.reset(seed=0)
    rewards, info = played(env, np.roll(env.unwrapped.solution.poses, 1))
    assert info["iou"] == pytest.approx(1) and not any(rewards) and not info["is_success"]
    assert set(info) == {"iou", "coverage", "is_success", "invalid_action"}


def test_a_picture_may_be_laid_turned_whole_but_not_in_two_ways_at_once():
    env = make(True, **TILES, rotations=4, reward_type="in_place").unwrapped
    env.reset(seed=0)
    start, true, middle = env.get_state(), env.solution.poses, env.canvas.centre
    quarter = Pose(*-middle).followed_by(Pose(*middle, 90))
    turned = [pose.followed_by(quarter) for pose in true]
    assert played(env, turned)[0] == pytest.approx([1 / 9] * 9)
    env.set_state(start)
    assert played(env, [*true[:2], *turned[2:]])[0] == pytest.approx(
        np.array([1, 1, 0, 0, 1, 1, 1, 1, 1]) / 9
    )


def test_twins_on_one_place_are_paid_once():
    env = make(cuts="tiles", num_fragments=4, reward_type="in_place")
    env.reset(seed=0)
    assert played(env, [env.unwrapped.solution.poses[2]] * 4)[0] == [0.25, 0, 0, 0]


def test_a_fragment_that_belongs_nowhere_is_not_waited_for():
    solution = solution_of(num_fragments=3)
    partial = Assembly(solution.puzzle, [*solution.poses[:2], None])
    env = make(True, puzzles=PuzzleSet([solution.puzzle], [partial]), reward_type="in_place")
    env.reset()
    rewards, info = played(env, solution.poses)
    assert rewards == [0.5, 0.5, 0] and info["is_success"]


def test_the_reward_needs_a_solution():
    puzzle, env = solution_of().puzzle, make(reward_type="in_place")
    with pytest.raises(ValueError, match="needs the solution"):
        make(puzzles=[puzzle], reward_type="in_place")
    env.reset(seed=0)
    with pytest.raises(ValueError, match="needs the solution"):
        env.reset(options={"puzzle": puzzle})
    env.step([0, 1, 1])


@pytest.mark.parametrize("given", [False, True])
def test_copies_and_states_keep_colours_and_rewards(given):
    env = make(**TILES, obs_type="colour", reward_type="in_place").unwrapped
    env.reset(seed=3)
    env.reset(options={"puzzle": env.solution} if given else None)
    actions = [env.canvas.action(*each) for each in enumerate(env.solution.poses)]
    obs = [env.step(actions[fragment]) for fragment in (0, 0, 4)][-1][0]
    state, copies = env.get_state(), [copy.deepcopy(env), pickle.loads(pickle.dumps(env))]
    expected = env.step(actions[1])
    assert expected[1] == 1 / 9 and data_equivalence(env.set_state(state), obs)
    env.reset()
    env.set_state(pickle.loads(pickle.dumps(state)))
    assert all(data_equivalence(each.step(actions[1]), expected) for each in (env, *copies))
