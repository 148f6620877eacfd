"""Confidences are probabilities, and decide which joins are made."""

from dataclasses import replace

import numpy as np
import pytest
from helpers import solution_of
from test_matcher import is_right

from shape_assembly_agents import matches, solve
from shape_assembly_agents.solver.confidence import probabilities
from shape_assembly_env import Assembly, get_task, recall_at, score


def crumbled(seed):
    truth = solution_of(seed, cuts="fracture", num_fragments=24, chips=0.05, rotations="free")
    return Assembly(replace(truth.puzzle, target=None), truth.poses)


def test_confidences_add_up_to_the_number_of_right_seams():
    expected = right = made = 0
    for truth in map(crumbled, range(4)):
        answer = solve(truth.puzzle, evaluations=700, least_confidence=0)
        expected += sum(seam.confidence for seam in answer.seams)
        right += sum(is_right(seam.fragments, answer, truth) for seam in answer.seams)
        made += len(answer.seams)
    assert right < 0.8 * made and expected == pytest.approx(right, abs=0.15 * made)


def test_a_higher_least_confidence_leaves_more_groups_apart():
    puzzle = crumbled(1).puzzle
    bold, wary = (solve(puzzle, evaluations=700, least_confidence=each) for each in (0, 0.9))
    assert len(bold.groups) < len(wary.groups)
    with pytest.raises(ValueError, match="least_confidence"):
        solve(puzzle, least_confidence=1.5)


def test_the_confidences_of_tiles_matches_add_up_to_the_number_that_are_right():
    truth = get_task("worn-tiles-v3").puzzles("validation", 1).solutions[0]
    found = [match for match in matches(truth.puzzle) if match.confidence > 0.05]
    right = sum(recall_at([match], truth, 1) > 0 for match in found)
    assert sum(match.confidence for match in found) == pytest.approx(right, rel=0.25)


def test_features_beyond_the_fitted_range_count_as_at_its_bounds():
    def rated(thickness):
        return probabilities(
            "exact", np.array([[thickness, 0, 0.5]]), np.array([[0, 1]]), np.ones(1)
        )

    assert rated(1e3) == rated(1e9) != rated(-1e3)


def test_many_worn_polygons_are_still_parsed():
    truth = get_task("many-bsp-v3").puzzles("validation", 2).solutions[1]
    assert score(solve(truth.puzzle, evaluations=8000), truth).assembled > 0.5
