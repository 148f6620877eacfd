"""The free-form search while it works: its running scores, and the drafts that it would answer."""

from dataclasses import replace

import numpy as np
import pytest
from helpers import solution_of
from test_camera import photographed

from shape_assembly_agents import solve
from shape_assembly_agents.solver.budget import Budget
from shape_assembly_agents.solver.freeform.matching.problem import problem_of
from shape_assembly_agents.solver.freeform.search import joins
from shape_assembly_agents.solver.freeform.search.state import SearchState
from shape_assembly_agents.solver.searching import Assumptions
from shape_assembly_env import Assembly, score


def running_and_true_scores(state):
    """The true ones are from a state that is built from the same poses, and from scratch."""
    fresh = SearchState(state.problem, state.noise, state.groups.label, state.groups.poses.copy())
    fresh.groups.used[:] = state.groups.used
    assert state.groups.sizes.tolist() == fresh.groups.sizes.tolist()
    seams = state.seams.copy()
    joins.measure_seams(fresh.model, fresh.groups.poses, seams)
    assert state.seams["evidence"] == pytest.approx(seams["evidence"], abs=1e-3)
    work, scores = joins.new_workspace(state.bodies), np.empty(len(state.candidates))
    every = np.arange(len(scores))
    joins.score_joins(fresh.model, fresh.groups, state.candidates, every, scores, work)
    never_updated = state.candidates["evidence"]
    return np.array([state.scores, scores, never_updated])[:, ~state.stale].clip(0)


@pytest.mark.parametrize("has_target", [False, True])
@pytest.mark.parametrize("cuts", ["voronoi", "fracture"])
@pytest.mark.parametrize(("count", "most_wrong"), [(20, 0.008), (40, 0.06)])
def test_running_scores_equal_a_full_recomputation(count, most_wrong, cuts, has_target):
    """In a group of over 24, a change far from a join is noticed only when the join is tried."""
    puzzle = solution_of(cuts=cuts, num_fragments=count, rotations="free").puzzle
    puzzle = puzzle if has_target else replace(puzzle, target=None)
    problem = problem_of(puzzle, Assumptions(), Budget(np.inf))
    state, checks = SearchState(problem, problem.noise), []
    state.use(problem.candidates(problem.proposals, state.noise))
    for _ in range(2):
        state.grow(on_join=lambda: checks.append(running_and_true_scores(state)))
        assert state.count <= 2
        assert len(state.cut(np.isin(joins.pairs_of(state.seams), [3, 4, 12]).any(1)))
        checks.append(running_and_true_scores(state))
    running, true, never_updated = np.hstack(checks)
    possible = np.count_nonzero(true)
    assert np.count_nonzero(np.abs(running - true) > 0.5) <= most_wrong * possible
    assert np.count_nonzero(np.abs(never_updated - true) > 0.5) > possible > 300


@pytest.mark.parametrize("seed", [10, 11])
def test_more_work_loses_no_true_seams_among_worn_sherds(seed):
    truth = solution_of(seed, cuts="fracture", num_fragments=16, noise=0.018, rotations="free")
    truth = Assembly(replace(truth.puzzle, target=None), truth.poses)
    answers = [solve(truth.puzzle, evaluations=work) for work in (300, 600, 1500)]
    recalls = [score(answer, truth).recall for answer in answers]
    assert recalls[0] > 0.2 and recalls == sorted(recalls)


def test_a_finished_draft_outlasts_half_grown_ones_under_other_cameras(freeform_only):
    puzzle, reports = photographed((5, 1)), []
    answer = solve(puzzle, evaluations=20_000, progress=reports.append)
    assert "camera" in answer.notes[0] and reports == sorted(reports)
    assert reports[0] < reports[-1] == len(puzzle.fragments)
