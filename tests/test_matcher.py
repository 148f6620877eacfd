"""The matcher, and what the solver makes of worn, repeating and mirrored pieces."""

import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
import shapely
import torch
from helpers import solution_of
from test_seams import PLENTY, jigsaw, loose, scanned

from shape_assembly_agents import load_matcher, solve
from shape_assembly_agents.matcher.dataset import sample_of
from shape_assembly_agents.matcher.points import Points, resampled
from shape_assembly_agents.matcher.training import MatcherConfig, MatcherNetwork
from shape_assembly_agents.solver.retracing import retraced
from shape_assembly_agents.weights.reading import shipped
from shape_assembly_agents.weights.store import load_weights
from shape_assembly_env import Assembly, Canvas, Pose, Puzzle, evaluate, neighbours, score
from shape_assembly_env.geometry import ring_of
from shape_assembly_env.pictures import guide_html
from shape_assembly_env.tracing import TracedCanvas

WORN_FRACTURE = {"cuts": "fracture", "num_fragments": 12, "noise": 0.012, "rotations": "free"}


def hidden(truth):
    return Assembly(replace(truth.puzzle, target=None), truth.poses)


def outlines_of(truth):
    unit = np.sqrt(shapely.area(truth.placed)).mean()
    rings = [resampled(ring_of(shape) @ (1, 1j) / unit) for shape in truth.placed]
    return [np.column_stack([ring.real, ring.imag]) for ring in rings]


def sure_pairs(answer):
    return [seam.fragments for seam in answer.seams if seam.confidence >= 0.9]


def is_right(pair, answer, truth):
    both = Puzzle(None, [truth.puzzle.fragments[i] for i in pair], "free")
    found, true = (Assembly(both, [each.poses[i] for i in pair]) for each in (answer, truth))
    return pair in neighbours(truth) and score(found, true).recall == 1


def test_numpy_gives_what_torch_gives_wherever_the_outlines_lie():
    outlines = outlines_of(solution_of(**WORN_FRACTURE))
    network = load_weights(None, MatcherNetwork, MatcherConfig, "matcher")
    with torch.no_grad():
        expected = network(Points([outline @ (1, 1j) for outline in outlines]))
    moved = [Pose(k, -3, 50 * k).move(outline) for k, outline in enumerate(outlines)]
    for ours, theirs in zip(load_matcher()(moved), expected, strict=True):
        assert ours == pytest.approx(theirs.numpy(), abs=2e-3)


def test_a_samples_mates_face_each_other_and_the_rim_has_none():
    truth = hidden(solution_of(cuts="voronoi", num_fragments=9))
    for seed in range(6):
        points, asked, mates = sample_of(truth, 300, np.random.default_rng(seed))
        own, other = asked[mates >= 0], mates[mates >= 0]
        assert 0.3 < len(own) / len(asked) < 0.85
        assert (points.ring[own] != points.ring[other]).all()
        assert np.median((points.tangents()[own] * points.tangents()[other].conj()).real) < -0.9


def test_worn_fractures_are_solved_by_the_matcher_and_not_without_it():
    def blind(outlines):
        count = sum(map(len, outlines))
        return np.zeros((count, 2)), np.zeros(count)

    truth = hidden(solution_of(**WORN_FRACTURE))
    assert score(solve(truth.puzzle, evaluations=3000), truth).assembled > 0.9
    assert score(solve(truth.puzzle, evaluations=1000, matcher=blind), truth).recall < 0.5


def test_the_answer_depends_on_neither_the_threads_nor_how_the_matcher_is_given():
    puzzle = hidden(solution_of(**WORN_FRACTURE)).puzzle
    one = solve(puzzle, evaluations=400, threads=1)
    assert (
        one.seams and solve(puzzle, evaluations=400, threads=3, matcher=shipped("matcher")) == one
    )


@pytest.mark.parametrize(
    ("matcher", "cause"),
    [
        (3, "function or a file"),
        ("frn", "for the agent frn"),
        (lambda outlines: (np.zeros((5, 2)), np.zeros(5)), "must return finite arrays"),
    ],
)
def test_a_bad_matcher_is_refused_with_its_cause(matcher, cause):
    with pytest.raises(ValueError, match=cause):
        solve(loose(jigsaw()).puzzle, matcher=matcher)


def test_solving_imports_no_torch():
    code = (
        "import sys, dataclasses, shape_assembly_env as env;"
        "from shape_assembly_agents import solve;"
        "answer = solve(dataclasses.replace(env.load_puzzles('jigsaw')[0], target=None));"
        "sys.exit('torch' in sys.modules or len(answer.groups) > 1)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.parametrize(
    ("scenario", "known"),
    [
        ({"num_fragments": 16, "noise": 0.005}, True),
        ({"num_fragments": 16, "noise": 0.005, "flips": True}, False),
        ({"num_fragments": 16, "noise": 0.015, "cuts": "crossing"}, True),
        ({"num_fragments": 16, "noise": 0.005, "cuts": "voronoi"}, True),
    ],
)
def test_worn_straight_cuts_are_put_back(scenario, known):
    truth = solution_of(1, rotations="free", **scenario)
    truth = truth if known else hidden(truth)
    assert score(solve(truth.puzzle, evaluations=3000), truth).assembled > 0.8


def test_retracing_halves_the_error_of_a_traced_polygon():
    true = solution_of(cuts="voronoi", rotations=4).puzzle
    canvas = TracedCanvas(Canvas(true))
    before, after = (
        shapely.area(shapely.symmetric_difference(each.fragments, true.fragments)).sum()
        for each in (canvas.puzzle, retraced(canvas))
    )
    assert after < before / 2


@pytest.mark.parametrize("cuts", ["bsp", "voronoi", "jigsaw"])
def test_puzzles_are_solved_from_their_pixels(cuts):
    terms = {"num_fragments": 12, "rotations": 4, "pixels_only": True, "split": "validation"}
    (row,) = evaluate(["solver(evaluations=3000)"], episodes=1, cuts=cuts, **terms).summary
    assert row.assembled > 0.85


def test_sure_seams_are_right_and_doubtful_ones_often_are_not():
    sure, doubtful = [], []
    for seed in range(3):
        for scenario in (WORN_FRACTURE, {"num_fragments": 14, "noise": 0.012, "rotations": "free"}):
            truth = hidden(solution_of(seed, **scenario))
            answer = solve(truth.puzzle, evaluations=1200)
            for pair, confidence in answer.seams:
                (sure if confidence >= 0.9 else doubtful).append(is_right(pair, answer, truth))
    assert len(sure) > 40 and np.mean(sure) >= 0.98
    assert len(doubtful) > 20 and np.mean(doubtful) < 0.9


def test_a_die_that_repeats_gives_doubt_and_a_note():
    """Each edge has one knob, whose place depends only on whether its row or column is odd."""

    def knob(column, row, upright):
        along = 0.38 + 0.16 * (column % 2) + 0.08 * (row % 2)
        centre = (column + 1.09, row + along) if upright else (column + along, row + 1.09)
        return shapely.Point(centre).buffer(0.14)

    def piece(column, row):
        shape = shapely.box(column, row, column + 1, row + 1)
        for upright, place, last in ((True, column, 5), (False, row, 3)):
            if place < last:
                shape = shape.union(knob(column, row, upright))
            if place:
                shape = shape.difference(knob(column - upright, row - (not upright), upright))
        return shape

    truth = loose(scanned([piece(column, row) for column in range(6) for row in range(4)]))
    answer = solve(truth.puzzle, evaluations=2000)
    assert len(answer.seams) > 20 and "Shapes repeat" in answer.notes[0]
    assert answer.notes[0] in guide_html(answer, None)
    wrong = [seam for seam in answer.seams if not is_right(seam.fragments, answer, truth)]
    assert len(wrong) > 5 and max(seam.confidence for seam in wrong) < 0.9
    distinct = solve(loose(scanned(jigsaw())).puzzle)
    assert distinct.notes == () and len(sure_pairs(distinct)) == len(distinct.seams) == 17


@pytest.mark.parametrize("bend", [0.004, 0.006])
def test_two_parts_of_a_jigsaw_are_not_glued_by_their_rims(bend):
    whole = np.array(solution_of(cuts="jigsaw", num_fragments=36).placed)
    across = shapely.get_coordinates(shapely.centroid(whole))[:, 0]
    sides = whole[np.abs(across - 0.5) > 1 / 6]
    # A camera bends straight rims a little.
    dense = shapely.segmentize(sides, 0.01)
    bent = shapely.transform(dense, lambda xy: xy + bend * np.sin(25 * xy[:, ::-1]))
    answer = solve(loose(scanned(bent)).puzzle, evaluations=3000)
    assert [len(group) for group in answer.groups] == [12, 12]


def test_corners_that_merely_touch_are_no_seams():
    """Each row of the jigsaw is shifted a little, so that diagonal neighbours meet."""
    rng, cells = np.random.default_rng(0), list(np.ndindex(3, 3))
    pieces = {(x, y): shapely.box(x + 0.14 * y, y, x + 0.14 * y + 1, y + 1) for x, y in cells}
    sides = [(a, b) for a in cells for b in ((a[0] + 1, a[1]), (a[0], a[1] + 1)) if b in pieces]
    for own, other in sides:
        end = np.subtract(other, own)
        middle = np.add(own, (0.5 + 0.14 * own[1], 0.5))
        centre = middle + 0.58 * end + rng.uniform(-0.12, 0.12) * end[::-1]
        knob = shapely.LineString([centre, centre + rng.uniform(-0.1, 0.1, 2)]).buffer(0.15)
        pieces[own], pieces[other] = pieces[own] | knob, pieces[other] - knob
    truth = loose(scanned(list(pieces.values())))
    answer = solve(truth.puzzle, evaluations=3000)
    assert len(neighbours(truth)) > len(sides) == len(answer.seams)
    assert score(answer, truth).recall == 1


def test_a_sheet_that_lies_the_other_way_up_is_named():
    shapes = scanned(jigsaw())
    shapes[::2] = [Pose(900, 0, flip=True).apply(shape) for shape in shapes[::2]]
    sheets = [{}, *({"sheet": f"{'ba'[k % 2]}.jpg"} for k in range(len(shapes)))]
    answer = solve(Puzzle(None, shapes, "free", properties=sheets), evaluations=PLENTY)
    assert "b.jpg seem to lie the other way up" in answer.notes[-1]
    likely = [pair for pair, confidence in answer.seams if confidence > 0.5]
    assert len(likely) > 3 and all(first % 2 == second % 2 for first, second in likely)


def test_progress_never_claims_more_than_the_largest_group():
    first = scanned(jigsaw())
    second = [shapely.transform(shape, lambda xy: 1.3 * xy + 900) for shape in first[:4]]
    reports = []
    answer = solve(loose([*first, *second]).puzzle, evaluations=3000, progress=reports.append)
    assert len(answer.groups) > 1 and max(reports) == reports[-1] == len(answer.groups[0])
