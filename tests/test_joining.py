"""`ShapeAssemblyJoin-v0`, and playing it in comparisons, by hand and in training."""

import json
import pickle
import shutil
from dataclasses import replace
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
import shapely
from gymnasium.error import ResetNeeded
from gymnasium.utils.env_checker import check_env, data_equivalence
from helpers import RING, STORED, command
from stable_baselines3.common.env_checker import check_env as check_for_sb3
from test_matches import solved, true_matches

from shape_assembly_agents.weights.store import load_tensors
from shape_assembly_baselines.joining import GreedyJoins
from shape_assembly_env import Assembly, Match, Pose, Puzzle, evaluate, get_task, score
from shape_assembly_env.joining.observing import FEATURES

SHERDS = {"cuts": "fracture", "num_fragments": 6, "chips": 0.02}
SCENARIOS = [
    SHERDS,
    {"cuts": "voronoi", "num_fragments": (5, 8), "flips": True, "noise": 0.005},
    {"cuts": "tiles", "num_fragments": 9, "rotations": 4, "picture": "generated"},
    {"cuts": "jigsaw", "num_fragments": 9, "missing": 1, "reward_type": "sparse"},
]
EASY = "crumbled-fracture-easy-v3"


def make(**arguments):
    return gym.make("ShapeAssemblyJoin-v0", **arguments).unwrapped


def rewards_of(env, choose):
    rewards, over = [], False
    while not over:
        obs, reward, over, truncated, _ = env.step(choose())
        assert obs in env.observation_space and not truncated
        assert (obs["mask"] == env.action_masks()).all()
        rewards.append(reward)
    return rewards


def features_of(obs):
    return dict(zip(FEATURES, obs["features"].reshape(-1, len(FEATURES)).T, strict=True))


@pytest.fixture
def squares():
    """Four squares, with the joins 0-1, 0-2, 1-3 and 2-3 of a block, and 3 in the place of 1."""
    ways = [(0, 1, 1, 0), (0, 2, 0, 1), (1, 3, 0, 1), (2, 3, 1, 0), (0, 3, 1, 0)]
    found = [Match(a, b, Pose(x, y), 0.5) for a, b, x, y in ways]
    env = make(
        puzzles=Puzzle(None, [shapely.box(0, 0, 1, 1)] * 4), matches=lambda _: found, max_matches=5
    )
    env.reset(seed=0)
    return env


@pytest.mark.parametrize("scenario", SCENARIOS, ids=str)
def test_both_checkers_pass(scenario):
    env = make(**scenario)
    check_env(env, skip_render_check=True)
    check_for_sb3(env)


@pytest.mark.parametrize("scenario", SCENARIOS, ids=str)
def test_the_true_joins_assemble_the_puzzle_and_any_return_is_the_score(scenario):
    env, rng = make(**scenario, split="validation"), np.random.default_rng(0)
    env.reset(seed=0)
    start = env.get_state()
    assert env.puzzle.target is None
    rewards = rewards_of(env, env.true_action)
    assert sum(rewards) == pytest.approx(score(env.assembly, env.solution).assembled)
    assert sum(rewards) >= 0.9
    assert (rewards[-1] > 0.2) == ("reward_type" in scenario)
    env.set_state(start)
    rewards = rewards_of(env, lambda: rng.choice(np.flatnonzero(env.action_masks()[:-1])))
    assert len(rewards) == 4 * len(env.puzzle.fragments)
    assert sum(rewards) == pytest.approx(score(env.assembly, env.solution).assembled)
    with pytest.raises(ResetNeeded):
        env.step(0)


def test_the_teacher_undoes_wrong_joins():
    env = make(**SHERDS)
    env.reset(seed=0)
    for _ in range(3):
        assert env.step(np.flatnonzero(env.action_masks()[: -1 - 6])[-1])[1] == 0
    assert sum(rewards_of(env, env.true_action)) >= 0.9


def test_a_callers_true_matches_reach_the_whole_score():
    solution = solved(cuts="voronoi", num_fragments=10, flips=True)
    env = make(puzzles=solution, matches=lambda puzzle: puzzle.target or true_matches(solution))
    env.reset(seed=0)
    assert sum(rewards_of(env, env.true_action)) == pytest.approx(1)


def test_features_tell_how_a_join_fits_its_whole_group(squares):
    squares.step(0)
    obs = squares.step(1)[0]
    features = features_of(obs)
    assert obs["groups"].tolist() == [1, 1, 1, 4] and features["made"].tolist() == [1, 1, 0, 0, 0]
    assert features["seams"][2:4].tolist() == [2, 2]
    assert features["contact"][2] == pytest.approx(2, abs=0.2)
    assert features["overlap"][4] > 0.5 and obs["mask"].tolist() == [0, 0, 1, 1, 0, 1, 1, 1, 0, 1]
    same, _, _, _, info = squares.step(4)
    assert info["invalid_action"] and (same["features"] == obs["features"]).all()


def test_a_join_moves_a_whole_group_and_taking_out_splits_it(squares):
    before = squares.set_state(squares.get_state())
    for action in (0, 3, 1):
        squares.step(action)
    assert shapely.union_all(squares.assembly.placed).envelope.area == pytest.approx(4, abs=0.05)
    assert squares.step(5 + 0)[0]["groups"].tolist() == [1, 2, 3, 3]
    after = squares.step(5 + 3)[0]
    for name in ("features", "groups", "mask"):
        assert after[name] == pytest.approx(before[name], abs=1e-6)


@pytest.mark.parametrize(
    "scenario",
    [{"num_fragments": 1}, {"matches": lambda _: []}, {"target": RING, "num_fragments": 2}],
    ids=["one fragment", "no candidates", "a hole"],
)
def test_odd_puzzles_are_played_to_their_end(scenario):
    env = make(**scenario)
    env.reset(seed=0)
    total = sum(rewards_of(env, env.true_action))
    assert total == pytest.approx(np.nan_to_num(score(env.assembly, env.solution).assembled))


def test_no_observation_depends_on_the_solution_or_the_outline():
    solution, env, seen = solved(**SHERDS), make(**SHERDS), []
    for given in (solution, replace(solution.puzzle, target=None)):
        seen.append([env.reset(options={"puzzle": given})[0], *(env.step(a)[0] for a in range(5))])
    assert data_equivalence(*seen, exact=True) and env.solution is None


def test_colours_are_those_of_the_faces():
    env = make(**SCENARIOS[2])
    colours = env.reset(seed=0)[0]["colours"].reshape(9, -1, 3).mean(1)
    means = [
        face.colours_at(each.buffer(-0.01).exterior.segmentize(0.01).coords).mean(0)
        for face, each in zip(env.puzzle.faces, env.puzzle.fragments, strict=True)
    ]
    assert 255 * colours == pytest.approx(np.array(means), abs=15)


def test_a_state_goes_on_alike_in_another_environment_and_renders():
    env, other = make(**SHERDS, render_mode="rgb_array"), make(**SHERDS)
    env.reset(seed=0)
    loose = env.render()
    obs = env.step(0)[0]
    assert (env.render() != loose).any(2).mean() > 0.01
    assert data_equivalence(other.set_state(pickle.loads(pickle.dumps(env.get_state()))), obs)
    assert rewards_of(env, env.true_action) == rewards_of(other, other.true_action)
    with pytest.raises(ValueError, match="these sizes"):
        make(num_fragments=2).set_state(env.get_state())


def test_a_pool_plays_as_new_puzzles_do_and_is_never_replaced():
    env = make(**SCENARIOS[2])
    env.save_pool("pool", 1)
    pooled = make(pool="pool")
    assert data_equivalence(pooled.reset(seed=7), env.reset(seed=0), exact=True)
    assert rewards_of(pooled, pooled.true_action) == pytest.approx(rewards_of(env, env.true_action))
    assert pooled.puzzle.faces == env.puzzle.faces
    assert make(pool="pool", **SCENARIOS[2]).observation_space == env.observation_space
    with pytest.raises(ValueError, match="not saved with these arguments"):
        make(pool="pool", split="test", **SCENARIOS[2])
    with pytest.raises(ValueError, match="not empty"):
        env.save_pool("pool", 1)


def test_a_stored_pool_opens_and_a_newer_or_damaged_one_is_refused():
    env = make(pool=shutil.copytree(STORED / "pool-1", "pool"))
    env.reset(seed=0)
    assert rewards_of(env, env.true_action) == pytest.approx([1 / 3, 2 / 3, 0])
    Path("pool/0.npz").write_bytes(Path("pool/0.npz").read_bytes()[:500])
    with pytest.raises(ValueError, match="damaged"):
        env.reset()
    Path("pool/pool.json").write_text(json.dumps({"format": 2}))
    with pytest.raises(ValueError, match="Upgrade"):
        make(pool="pool")


class Watcher(GreedyJoins):
    join_options = {"max_matches": 30}  # noqa: RUF012

    def reset(self, *given):
        self.seen = [given]

    def act(self, *given):
        self.seen.append(given)
        return super().act(*given)


def test_stepping_agents_play_a_task_with_no_outline_and_see_no_reward():
    watcher = Watcher()
    agents = ["random", "greedy", "oracle(joins=true)", watcher, "sa"]
    summary = evaluate(dict(zip("abcde", agents, strict=True)), task=EASY, episodes=2).summary
    *played, refused = sorted(summary, key=lambda row: row.agent)
    assert played[0].assembled < played[1].assembled <= played[2].assembled > 0.9
    assert [row.aids for row in played[:2]] == ["matches", "matches"]
    assert not any(row.note for row in played) and "makes no joins" in refused.note
    (puzzle, canvas, _), *steps = watcher.seen
    assert puzzle.target is canvas is None and len(steps) > 2
    space = get_task(EASY).make_env(max_matches=30).observation_space
    for obs, assembly in steps:
        assert obs in space and type(assembly) is Assembly and assembly.puzzle == puzzle
    assert "outline is hidden" in evaluate([watcher], episodes=1).summary[0].note


def test_the_game_refuses_a_task_with_no_outline():
    with pytest.raises(SystemExit, match="needs an outline"):
        command(f"play --task {EASY}")


@pytest.mark.parametrize(
    ("learner", "task"),
    [("matcher", EASY), ("frn-join", EASY), ("frn-vertex", "worn-crossing-easy-v3")],
)
def test_training_on_a_task_keeps_the_weights_by_its_score(learner, task):
    command(f"train {learner} --task {task} --updates 1 --validation-puzzles 1 --out run")
    record = load_tensors(Path("run/weights.safetensors"))[1]
    path = "run/weights.safetensors"
    agent = (
        f"solver(matcher={path}, evaluations=3000)"
        if learner == "matcher"
        else f"{learner}(weights={path})"
    )
    (row,) = evaluate([agent], task=task, split="validation", episodes=1).summary
    assert record["score"]["assembled"] == row.assembled != row.iou
    assert record["trained_on"][0]["task"] == task


def test_training_refuses_at_once_a_task_that_the_learner_cannot_play():
    with pytest.raises(SystemExit, match="cannot play"):
        command(f"train frn-vertex --task {EASY} --out run")
    with pytest.raises(SystemExit, match="fixes its own"):
        command(f"train matcher --task {EASY} --cuts bsp")
