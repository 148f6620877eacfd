"""The board of corners, the network that reads it, and the wrapper and policy for SB3."""

import gymnasium as gym
import numpy as np
import pytest
import shapely
import torch
from gymnasium.utils.env_checker import check_env
from helpers import RING, STAR, make, solution_of
from stable_baselines3 import PPO

from shape_assembly_agents import CornerActions, CornerPolicy
from shape_assembly_agents.frn_vertex.board import (
    LENGTHS,
    SIZE,
    STRETCHES,
    TURNS,
    CornerBoard,
    CornerMove,
    convex_corners,
    pad_batch,
    regrow,
)
from shape_assembly_agents.frn_vertex.cuts import block_cuts, line_cuts, random_hulls
from shape_assembly_agents.frn_vertex.dataset import Teacher
from shape_assembly_agents.inference import tensors_for
from shape_assembly_agents.networks import CornerNetwork
from shape_assembly_env import Assembly, Pose, Puzzle, evaluate, make_agent, score

FREE = {"continuous": True, "rotations": "free", "split": "validation"}
L_SHAPE = shapely.Polygon([(0, 0), (3, 0), (3, 1), (1, 1), (1, 2), (0, 2)])


def test_a_corner_is_described_by_the_outline_around_it():
    corners = convex_corners([RING, L_SHAPE.reverse()])
    assert corners.owners.tolist() == [0] * 4 + [1] * 5  # A hole's corners are not convex.
    (described,) = corners.descriptions[(corners.places == (3, 1)).all(1)]
    assert np.degrees(described[TURNS]) == pytest.approx([90, -90, 90, 90, 90])
    assert described[LENGTHS].tolist() == [2, 1, 1, 3, 1, 2]
    assert described[SIZE] == 2


def test_an_edge_of_the_gap_shows_where_two_placed_fragments_meet():
    blocks = [shapely.box(0, 0, 1, 1), shapely.box(1, 0, 3, 1), shapely.box(0, 1, 3, 4)]
    board = CornerBoard(Puzzle(shapely.box(0, 0, 3, 4), blocks))
    for fragment in (0, 1):
        board.place(fragment, Pose(0, 0))
    assert len(board.gap.places) == 4
    bottom_left = board.gap.descriptions[board.gap.places.sum(1).argmin()]
    unit = 2  # The square root of the mean area.
    assert unit * bottom_left[LENGTHS][:2] == pytest.approx([3, 3])
    assert unit * bottom_left[STRETCHES] == pytest.approx([1, 3])


def teachers_assembly(solution):
    teacher, poses = Teacher(solution), [None] * len(solution.poses)
    for _ in solution.poses:
        log_weights = teacher.log_weights()
        move = CornerMove(*np.unravel_index(log_weights.argmax(), log_weights.shape))
        fragment, poses[fragment] = teacher.board.pose(move)
        teacher.play(move)
    return Assembly(solution.puzzle, poses)


@pytest.mark.parametrize(
    "scenario",
    [
        {"target": "pentagon", "rotations": "free", "num_fragments": 24},
        {"target": "hexagon", "rotations": 20, "flips": True},
        {"target": STAR, "cuts": "voronoi", "rotations": "free"},
        {"target": shapely.transform(RING, lambda xy: 1e4 * xy + 1e6), "rotations": 4},
        {"cuts": block_cuts, "num_fragments": 14},
        {"target": random_hulls(3), "cuts": line_cuts, "rotations": "free"},
    ],
)
def test_corner_moves_can_rebuild_a_solution_exactly(scenario):
    for seed in range(3):
        assert teachers_assembly(solution_of(seed, **scenario)).iou > 0.9999


def test_worn_fragments_get_their_area_back_and_keep_their_tips():
    needle = shapely.Polygon([(0, 0), (9, 0), (0, 0.5)])
    worn = np.array([RING, needle.reverse(), L_SHAPE])
    grown = regrow(worn, 0.2)
    assert shapely.area(grown).sum() - shapely.area(worn).sum() == pytest.approx(0.2, rel=0.01)
    assert shapely.contains(grown, worn).all()
    assert shapely.hausdorff_distance(grown, worn).max() < 0.01


def test_wear_does_not_add_up_along_the_moves():
    solution = solution_of(cuts="crossing", num_fragments=16, noise=0.005, rotations="free")
    assembly = teachers_assembly(solution)
    assert score(assembly, solution).recall == 1 and assembly.iou > solution.iou - 0.003


def test_the_teacher_accepts_every_turn_of_a_symmetric_target():
    def right_pairs(rotations):
        log_weights = Teacher(solution_of(rotations=rotations)).log_weights()
        return (log_weights.max(2) > -1).sum()

    assert [right_pairs(1), right_pairs(2), right_pairs("free")] == [4, 8, 16]


@torch.no_grad()
def test_the_network_is_blind_to_order_padding_and_how_fragments_arrive_turned():
    torch.manual_seed(0)
    network, puzzle = CornerNetwork().eval(), solution_of(rotations="free").puzzle
    obs = CornerBoard(puzzle).observation()
    plain = network(tensors_for(network, pad_batch([obs])))
    assert plain.logits.std() > 1e-3

    order = np.random.default_rng(0).permutation(32)
    shuffled = obs | {"fragment_corners": obs["fragment_corners"][order]}
    batch = pad_batch([shuffled], {"fragment_corners": 40, "gap_corners": 9})
    logits, values, _ = network(tensors_for(network, batch))
    torch.testing.assert_close((logits[:, :32, :4], values), (plain.logits[:, order], plain.values))
    assert logits.flatten().softmax(0).view_as(logits)[:, :32, :4].sum() == pytest.approx(1)

    turned = [Pose(5, 0, 37 * k).apply(each) for k, each in enumerate(puzzle.fragments)]
    obs = CornerBoard(Puzzle(puzzle.target, turned, "free")).observation()
    logits = network.logits(tensors_for(network, pad_batch([obs])))
    expected = plain.logits.flatten().sort().values
    torch.testing.assert_close(logits.flatten().sort().values, expected, atol=1e-3, rtol=0)


def test_untrained_it_plays_about_as_well_as_random_moves():
    env, by_chance, untrained = CornerActions(make(**FREE)), [], []
    env.action_space.seed(0)
    for seed in range(12):
        env.reset(seed=seed)
        by_chance.append(sum(env.step(env.action_space.sample())[1] for _ in range(8)))
        torch.manual_seed(seed)
        agent = make_agent("ppo-vertex", weights=CornerNetwork())
        untrained.append(evaluate([agent], episodes=1, seed=seed, **FREE).summary[0].iou)
    assert np.mean(untrained) == pytest.approx(np.mean(by_chance), abs=0.1)


@pytest.mark.parametrize(
    ("agent", "scenario", "least"),
    [
        ("frn-vertex", {"episodes": 10}, 0.999),
        ("frn-vertex", {"episodes": 2, "cuts": "voronoi", "num_fragments": 40}, 0.999),
        ("ppo-vertex", {"episodes": 10}, 0.99),
    ],
)
def test_the_shipped_networks_place_fragments_exactly(agent, scenario, least):
    assert evaluate(agent, **FREE, **scenario).summary[0].iou > least


def test_roundings_to_pixels_do_not_add_up():
    scenario = {"num_fragments": 32, "resolution": 64, "split": "validation", "episodes": 2}
    ours, oracle = evaluate("frn-vertex,oracle", **scenario).summary
    assert ours.iou == pytest.approx(oracle.iou, abs=0.002)


def test_too_many_corners_are_refused():
    disc = shapely.Point(0, 0).buffer(1, 128)
    (row,) = evaluate("frn-vertex", puzzles=[Puzzle(disc, [disc] * 5)]).summary
    assert "up to 2,048 convex corners" in row.note
    with pytest.raises(ValueError, match="has 32 convex corners"):
        CornerActions(make(), max_corners=20).reset(seed=0)


@pytest.mark.filterwarnings("ignore:.*different from the unwrapped version")
@pytest.mark.parametrize("scenario", [{}, {"puzzles": "tangram", "continuous": True}])
def test_the_wrapper_is_an_environment_in_which_every_action_is_a_move(scenario):
    env = CornerActions(make(**scenario))
    check_env(env, skip_render_check=True)
    env.reset(seed=0)
    env.action_space.seed(0)
    steps = [env.step(env.action_space.sample()) for _ in env.unwrapped.puzzle.fragments]
    assert steps[-1][2] and sum(step[1] for step in steps) == pytest.approx(steps[-1][4]["iou"])
    with pytest.raises(gym.error.ResetNeeded):
        env.step([0, 0, 0])
    with pytest.raises(ValueError, match="An action lies in"):
        env.step([0, 0, 3])


def test_the_policy_scores_its_actions_alike_and_reloads():
    model = PPO(CornerPolicy, CornerActions(make()), n_steps=16, batch_size=16, n_epochs=1, seed=0)
    model.learn(16).save("model")
    model.policy.save("policy")
    obs, _ = model.policy.obs_to_tensor(model.env.reset())
    actions, values, log_probs = model.policy(obs)
    for policy in (PPO.load("model").policy, CornerPolicy.load("policy")):
        torch.testing.assert_close(policy.evaluate_actions(obs, actions)[:2], (values, log_probs))
    with pytest.raises(ValueError, match="needs the wrapper CornerActions"):
        PPO(CornerPolicy, make())
