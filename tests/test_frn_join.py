"""The join network: its graph, its two implementations, its play, and its use in the solver."""

import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
import shapely
import torch
from test_joining import make
from test_matches import solved, true_matches

from shape_assembly_agents import matches, solve
from shape_assembly_agents.frn_join.graph import GraphBuilder
from shape_assembly_agents.frn_join.inference import JoinScorer, shipped_join_model
from shape_assembly_agents.frn_join.network import JoinNetwork
from shape_assembly_agents.frn_join.propagation import JoinConfig
from shape_assembly_agents.solver.freeform.search import stages
from shape_assembly_agents.weights.store import load_weights
from shape_assembly_env import (
    Match,
    Pose,
    Puzzle,
    PuzzleSource,
    evaluate,
    make_agent,
    recall_at,
    score,
)
from shape_assembly_env.tracing import without_outline

GLASS = {"cuts": "voronoi", "num_fragments": 16, "noise": 0.012, "flips": True, "target": "random"}


def dense(matrix):
    array = np.zeros(matrix.shape)
    np.add.at(array, (matrix.rows, matrix.columns), matrix.values)
    return array


@pytest.fixture
def wall():
    """A long brick under two squares: three true joins, and one that puts 2 in the place of 1."""
    ways = [(0, 1, 0, 1), (0, 2, 1, 1), (2, 1, -1, 0), (0, 2, 0, 1)]
    found = [Match(a, b, Pose(x, y), 0.5) for a, b, x, y in ways]
    bricks = [shapely.box(0, 0, 2, 1), shapely.box(0, 0, 1, 1), shapely.box(0, 0, 1, 1)]
    return make(puzzles=Puzzle(None, bricks), matches=lambda _: found)


def test_the_graph_has_the_loops_rivals_and_allies_that_the_geometry_has(wall):
    obs = wall.reset(seed=0)[0]
    relations = GraphBuilder(obs)
    graph = relations.graph(obs)
    assert dense(graph.loops).T.tolist() == [[1, 1, 1, 0]]
    claims = dense(graph.claims).reshape(4, 2, -1).sum(1)
    shared = claims @ claims.T
    assert shared[0, 3] >= 4 and shared[0, 1] <= 2
    graph = relations.graph(wall.step(0)[0], np.zeros(4))
    assert graph.nodes.tolist() == [0, 1, 2] and graph.satisfied.tolist() == [True, False, False]
    assert dense(graph.allies) == pytest.approx(
        np.array([[0, 0, 0], [0, 0, 1], [0, 1, 0]]), abs=0.05
    )
    graph = relations.graph(wall.step(1)[0], np.zeros(4))
    assert graph.satisfied.all() and graph.made.tolist() == [True, True, False]


def test_numpy_and_torch_agree():
    env = make(**GLASS)
    scorer = JoinScorer(shipped_join_model(), env.reset(seed=0)[0])
    for _ in range(6):
        prediction = scorer(env.step(env.true_action())[0])
    network = load_weights(None, JoinNetwork, JoinConfig, "frn-join")
    with torch.no_grad():
        assert network(prediction.graph)[0].numpy() == pytest.approx(
            prediction.join_logits, abs=1e-2
        )


def test_it_beats_greedy_choice_among_the_same_candidates():
    conditions = {"continuous": True, "hide_outline": True, "rotations": "free"}
    summary = evaluate(["frn-join", "greedy"], episodes=3, **GLASS, **conditions).summary
    scores = {row.agent: row.assembled for row in summary}
    assert scores["frn-join"] > scores["greedy"] + 0.25


@pytest.mark.parametrize("given", [lambda _: [], None], ids=["no candidates", "true ones"])
def test_it_plays_a_callers_own_candidates(given):
    solution, agent = solved(cuts="voronoi", num_fragments=6), make_agent("frn-join")
    env = make(puzzles=solution, matches=given or (lambda _: true_matches(solution)))
    obs, total, over = env.reset(seed=0)[0], 0, False
    agent.reset(env.puzzle, None, np.random.default_rng(0))
    while not over:
        obs, reward, over, _, info = env.step(agent.act(obs, env.assembly))
        total += reward
        assert not info["invalid_action"]
    assert total == pytest.approx(0 if given else 1)


def test_the_confidences_of_matches_add_up_to_the_number_that_are_right():
    solution = solved(cuts="fracture", num_fragments=12, chips=0.035)
    found = [match for match in matches(solution.puzzle) if match.confidence > 0.02]
    right = [recall_at([match], solution, 1) > 0 for match in found]
    assert sum(match.confidence for match in found) == pytest.approx(sum(right), rel=0.3)
    assert np.mean(right[:8]) > 0.8


def test_the_solver_gains_by_it_and_still_follows_corrections(monkeypatch):
    solution = solved(**GLASS | {"num_fragments": 24})
    puzzle = without_outline(solution.puzzle)
    answer = solve(puzzle, evaluations=6000)
    first, second = max(answer.seams, key=lambda seam: seam.confidence).fragments
    corrected = solve(puzzle, evaluations=6000, apart=[(first, second)])
    assert (first, second) not in [seam.fragments for seam in corrected.seams]
    confirmed = solve(puzzle, evaluations=6000, together=[(first, second)])
    assert dict(confirmed.seams)[first, second] == 1
    monkeypatch.setattr(stages, "MOST_FRAGMENTS", 0)
    by_hand = solve(puzzle, evaluations=6000)
    for each in (answer, confirmed):
        assert score(each, solution).assembled > score(by_hand, solution).assembled + 0.2


def test_sherds_of_different_pots_get_no_sure_seam():
    source = PuzzleSource(cuts="fracture", num_fragments=16, chips=0.03, rotations="free")
    pots = [source.next_entry(source.seeded(seed)).puzzle for seed in range(14)]
    strangers = replace(without_outline(pots[0]), fragments=[pot.fragments[0] for pot in pots])
    answer = solve(strangers, evaluations=4000)
    assert all(seam.confidence < 0.9 for seam in answer.seams) and len(answer.groups) > 3


def test_matches_need_no_torch():
    code = (
        "import sys, shape_assembly_agents as agents, shape_assembly_env as env;"
        "assert agents.matches(env.load_puzzles('tangram')[0]) and 'torch' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
