from functools import cache

import numpy as np
import pytest
from helpers import make

from shape_assembly_env import evaluate, make_agent
from shape_assembly_env.evaluation.harness import Harness
from shape_assembly_env.evaluation.registry import AGENTS

TARGETS = {"target": ["square", "pentagon", "hexagon"], "split": "validation"}
QUICK = {"bo": "bo(evaluations=32)", "solver": "solver(evaluations=100)"}


@pytest.mark.parametrize(
    ("agent", "episodes", "scenario", "least"),
    [
        ("oracle", 20, {}, 0.98),
        ("greedy", 40, {}, 0.965),
        ("greedy(beam=8)", 6, {}, 0.98),
        ("sa", 4, {}, 0.84),
        ("bo", 1, {}, 0.78),
        ("frn-paper", 20, {}, 0.93),
        ("ppo-vertex", 10, {}, 0.98),
        ("frn", 40, {}, 0.94),
        ("ppo", 20, {}, 0.95),
        ("frn-fit", 3, {"rotations": 4}, 0.975),
        ("frn-fit", 2, {"num_fragments": 16}, 0.96),
        ("solver", 6, {"rotations": 20, "flips": True, "num_fragments": 16}, 0.975),
    ],
)
def test_agents_are_as_good_as_they_should_be(agent, episodes, scenario, least):
    assert evaluate([agent], episodes=episodes, **TARGETS, **scenario).summary[0].iou > least


@cache
def iou_after_taking_over(name, seed):
    """From a position with two fragments in their true places."""
    agent = make_agent(QUICK.get(name, name))
    env = make(obs_type=agent.obs_type).unwrapped
    env.reset(seed=seed)
    for fragment in (0, 5):
        obs = env.step(env.canvas.action(fragment, env.solution.poses[fragment]))[0]
    Harness(agent, env)
    for _ in range(6):
        obs, _, terminated, _, info = env.step(agent.act(obs, env.assembly))
    assert terminated
    return info["iou"]


@pytest.mark.parametrize("name", [name for name in AGENTS if name not in ("random", "frn-join")])
def test_any_agent_can_take_over_an_episode(name):
    by_chance = max(iou_after_taking_over("random", seed) for seed in range(10))
    assert iou_after_taking_over(name, 0) > by_chance


@pytest.mark.parametrize("name", ["greedy(beam=4)", "frn-paper", "frn", "frn-fit", "ppo"])
def test_pixel_agents_play_without_any_polygon(name):
    env, agent = make().unwrapped, make_agent(name)
    obs, _ = env.reset(seed=0)
    real = env.canvas

    class PicturesOnly:
        resolution, orientations, picture, pack = 128, 1, real.picture, real.pack
        puzzle = type("Counted", (), {"fragments": [None] * 8})

    agent.reset(None, PicturesOnly, np.random.default_rng(0))
    for _ in range(8):
        obs, _, _, _, info = env.step(agent.act(obs, None))
    assert info["iou"] > 0.7


@pytest.mark.parametrize("name", ["frn", "ppo"])
def test_an_explanation_is_two_distributions_that_favour_the_action(name):
    env, agent = make().unwrapped, make_agent(name)
    obs, _ = env.reset(seed=1)
    Harness(agent, env)
    fragment, row, column = agent.act(obs, env.assembly)
    selection, placement = agent.explain()
    assert [selection.sum(), placement.sum()] == pytest.approx([1, 1])
    assert selection[fragment] > 1.1 / 8 and placement[row, column] == placement.max() > 0.01


def test_the_table_says_what_help_each_agent_has():
    assert all(make_agent(name).aids for name in AGENTS)
    comparison = evaluate("greedy,greedy(beam=2)", episodes=1, num_fragments=2)
    assert [row.aids for row in comparison.summary] == ["maps", "maps, search"]
    assert "maps, search" in str(comparison)


def test_every_agent_plays_with_continuous_actions():
    agents = {name: QUICK.get(name, name) for name in AGENTS}
    comparison = evaluate(agents, episodes=1, continuous=True, split="validation")
    ious = {result.agent: result.iou for result in comparison.results if result.status == "played"}
    assert min(ious.pop("solver"), ious.pop("oracle")) > 0.9999
    assert ious.pop("random") < min(ious.values()) and len(ious) == len(AGENTS) - 4


def test_the_solver_takes_over_a_continuous_episode_unrounded():
    env = make(continuous=True, rotations="free").unwrapped
    env.reset(seed=0)
    obs = env.step(env.canvas.action(3, env.solution.poses[3]))[0]
    seat = Harness(make_agent(QUICK["solver"]), env)
    for _ in range(7):
        obs, _, _, _, info = env.step(seat.action(obs, env.assembly))
    assert info["iou"] > 0.999


def test_the_solver_plays_with_the_outline_hidden():
    scenario = {"puzzles": "jigsaw", "hide_outline": True}
    (row,) = evaluate("solver(evaluations=5000)", **scenario).summary
    assert (row.reads, row.recall) == ("fragments only", 1)


def test_the_solver_rounds_at_least_as_well_as_the_oracle():
    solver, oracle = evaluate("solver,oracle", episodes=8, **TARGETS).summary
    assert solver.iou > oracle.iou


def test_vgan_says_where_it_cannot_apply():
    (row,) = evaluate("vgan", target="hexagon", episodes=2).summary
    assert row.puzzles == 0 and "4 vertices" in row.note


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("gready", "Choose from random"),
        ("nowhere:Agent", "Cannot load"),
        ("greedy(width=2)", "options are: beam"),
        ("json:JSONDecoder", "no agent"),
    ],
)
def test_a_bad_agent_name_says_why(name, cause):
    with pytest.raises(ValueError, match=cause):
        make_agent(name)
