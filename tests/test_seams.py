"""The free-form search, on fragments whose true places are known."""

from dataclasses import replace
from itertools import count

import numpy as np
import pytest
import shapely
from helpers import STAR, shapely_iou, solution_of
from shapely.ops import split

from shape_assembly_agents import solve
from shape_assembly_agents.solver import budget
from shape_assembly_agents.solver.freeform.geometry.distance import gap_at
from shape_assembly_agents.solver.freeform.geometry.outlines import outlines_of
from shape_assembly_agents.solver.freeform.matching.problem import problem_of
from shape_assembly_agents.solver.graphs import strengths_of
from shape_assembly_agents.solver.searching import Assumptions
from shape_assembly_env import Assembly, Pose, Puzzle, load_puzzles, neighbours, score
from shape_assembly_env.generation.scramble import scramble_puzzle

PLENTY = 50_000  # evaluations


def loose(in_place, target=None, rotations="free", flips=False):
    return scramble_puzzle(Puzzle(target, in_place, rotations, flips), rotations, 1)


def scanned(shapes, fatness=0.0):
    """Each outline wavers by itself, by about 0.3% of its size, and is a little fat or thin."""
    size = np.mean(shapely.area(shapes)) ** 0.5

    def wavering(phase):
        return lambda xy: xy + 0.003 * size * np.sin(xy[:, ::-1] * 9 / size + phase)

    grown = shapely.segmentize(shapely.buffer(shapes, fatness * size), size / 50)
    return [shapely.transform(shape, wavering(2.3 * k)) for k, shape in enumerate(grown)]


def jigsaw():
    return load_puzzles("jigsaw").solutions[0].placed


def torn(number=7, seed=0):
    """Voronoi cells of the unit square, under a warp that makes their seams rough."""
    rng = np.random.default_rng(seed)
    waves, phases = rng.normal(0, 25, (2, 24)), rng.uniform(0, 7, 24)
    heights = rng.normal(0, 0.0025, (24, 2))
    cells = solution_of(seed, cuts="voronoi", num_fragments=number).placed
    dense = shapely.segmentize(cells, 0.004)

    def warp(points):  # Point by point, so that a ring's first and last are rounded alike.
        return [point + np.sin(point @ waves + phases) @ heights for point in points]

    return list(shapely.transform(dense, warp))


def assert_right(truth, least=1.0):
    answer = solve(truth.puzzle, evaluations=PLENTY)
    assert score(answer, truth).recall >= least and not answer.out_of_time
    assert sorted(sum(answer.groups, ())) == list(range(len(truth.poses)))
    return answer


@pytest.mark.parametrize("fatness", [-0.006, 0.004])
def test_a_scanned_jigsaw_needs_no_outline_and_ends_upright(fatness):
    truth = loose(scanned(jigsaw(), fatness))
    answer = assert_right(truth)
    assert len(answer.groups) == 1
    sure = {seam.fragments for seam in answer.seams if seam.confidence >= 0.9}
    assert sure >= set(neighbours(truth))
    whole = shapely.GeometryCollection(answer.placed).convex_hull
    assert whole.area > 0.97 * whole.envelope.area


@pytest.mark.parametrize(
    ("rotations", "flips"), [("free", True), (4, False), (3, True), (1, False)]
)
def test_torn_fragments_keep_to_the_allowed_turns(rotations, flips):
    answer = assert_right(loose(torn(), None, rotations, flips))
    for pose in answer.poses:
        assert flips or not pose.flip
        assert rotations == "free" or pose.angle * rotations % 360 == 0


def test_two_puzzles_in_one_box_come_apart_and_a_stranger_stays_alone():
    first = scanned(jigsaw()[1:])
    scale = (np.mean(shapely.area(first)) * 7) ** 0.5
    second = scanned([shapely.transform(shape, lambda xy: (xy + 3) * scale) for shape in torn()])
    stranger = shapely.transform(torn(seed=1)[0], lambda xy: (xy - 3) * scale)
    truth = loose([*first, *second, stranger])
    answer = assert_right(truth)
    assert [len(group) for group in answer.groups] == [len(first), 7, 1]
    assert score(answer, truth).precision == 1
    hulls = [shapely.MultiPolygon([answer.placed[i] for i in g]).convex_hull for g in answer.groups]
    assert shapely.union_all(hulls).area == pytest.approx(shapely.area(hulls).sum())


def test_sherds_of_different_pots_have_no_sure_seam():
    pots = (solution_of(seed, cuts="fracture", num_fragments=12, chips=0.01) for seed in range(14))
    strangers = Puzzle(None, [pot.placed[0] for pot in pots], "free")
    answer = solve(strangers, evaluations=3000, least_confidence=0)
    assert answer.seams and max(seam.confidence for seam in answer.seams) <= 0.5


def test_a_damaged_fragment_is_still_taken_in():
    shapes = scanned(jigsaw())
    bite = shapes[5].exterior.interpolate(0.4, normalized=True).buffer(0.2 * shapes[5].area ** 0.5)
    shapes[5] = max(shapely.get_parts(shapes[5].difference(bite)), key=shapely.area)
    assert len(assert_right(loose(shapes)).groups) == 1


def test_a_finely_drawn_outline_gives_the_answer_of_a_coarse_one():
    coarse = loose(torn(4))
    fine = replace(coarse.puzzle, fragments=shapely.segmentize(coarse.puzzle.fragments, 2e-4))
    assert shapely.get_num_coordinates(fine.fragments).max() > 10_000
    answers = [solve(puzzle, evaluations=PLENTY) for puzzle in (coarse.puzzle, fine)]
    assert answers[0].groups == answers[1].groups == ((0, 1, 2, 3),)
    assert score(Assembly(coarse.puzzle, answers[1].poses), answers[0]).overlap > 0.999


def test_the_iou_of_a_dense_assembly_is_exact():
    truth = solution_of(target=STAR, num_fragments=4)
    dense = replace(truth.puzzle, fragments=shapely.segmentize(truth.puzzle.fragments, 0.004))
    poses = [pose.followed_by(Pose(0.3 * k, 0, k)) for k, pose in enumerate(truth.poses)]
    coarse, fine = Assembly(truth.puzzle, poses), Assembly(dense, poses)
    assert (fine.iou, fine.coverage) == pytest.approx((coarse.iou, coarse.coverage), abs=1e-9)


@pytest.mark.parametrize("known", [False, True])
def test_worn_crossing_cuts_are_put_back(known):
    rng, target = np.random.default_rng(0), shapely.Polygon([(0, 0), (9, 1), (10, 8), (1, 10)])
    cells = [target]
    for line in ([(-1, 3), (11, 6)], [(2, -1), (5, 11)], [(8, -1), (6.5, 11)]):
        cells = [part for cell in cells for part in split(cell, shapely.LineString(line)).geoms]
    corners = [shapely.get_coordinates(c.buffer(-0.04, join_style="mitre"))[:-1] for c in cells]
    worn = [shapely.Polygon(each + rng.uniform(-0.03, 0.03, each.shape)) for each in corners]
    assert_right(loose(worn, target if known else None))


@pytest.mark.parametrize(
    ("scenario", "known"),
    [
        ({"num_fragments": 64, "missing": 1}, True),
        ({"num_fragments": 12, "eroded": 12, "damage": 0.05}, True),
        ({"num_fragments": 16, "cuts": "voronoi"}, False),
    ],
)
def test_polygons_are_put_back_where_the_exact_search_cannot_work(scenario, known):
    cut = solution_of(**scenario)
    answer = assert_right(loose(cut.placed, cut.puzzle.target if known else None))
    assert not known or shapely_iou(cut.puzzle.target, answer.placed) > cut.iou - 1e-3


def test_look_alikes_do_not_make_a_large_exact_jigsaw_seem_worn():
    puzzle = replace(solution_of(cuts="jigsaw", num_fragments=1000).puzzle, target=None)
    noise = problem_of(puzzle, Assumptions(), budget.Budget(np.inf)).noise
    assert noise.tolerance < 0.003 and noise.gap < 0.001


def test_one_fragment_is_a_group_of_one():
    answer = solve(Puzzle(None, [shapely.box(0, 0, 2, 1)], "free"))
    assert (answer.groups, answer.seams, answer.exact) == (((0,),), (), False) and all(answer.poses)


def test_the_clock_and_ctrl_c_both_end_it_with_the_best_so_far(monkeypatch, freeform_only):
    puzzle, ticks, joined = loose(scanned(jigsaw())).puzzle, count(), {}
    solve(puzzle, evaluations=1000)
    clock = type("Clock", (), {"perf_counter": lambda: next(ticks)})
    monkeypatch.setattr(budget, "time", clock)
    solve(puzzle, 1e6, progress=lambda number: joined.setdefault(number, next(ticks)))
    halfway = joined[min(number for number in joined if number >= len(puzzle.fragments) / 2)]

    ticks = count()
    answer = solve(puzzle, halfway)
    assert next(ticks) < halfway + 10 and answer.out_of_time and not answer.interrupted
    assert 1 < len(answer.groups) < len(puzzle.fragments) and all(answer.poses)

    def impatient(number):
        if number == len(puzzle.fragments):
            raise KeyboardInterrupt

    answer = solve(puzzle, 1e6, progress=impatient)
    assert answer.interrupted and not answer.out_of_time and answer.seams


def test_gaps_equal_shapelys_distances():
    shape = shapely.transform(torn(3)[0], lambda xy: 2 * xy)
    distances = outlines_of([shape], None, 0.0, budget.Budget(np.inf))[0].distances
    points = np.random.default_rng(0).uniform(-0.1, 2.1, (3000, 2))
    expected = shapely.distance(shapely.points(points), shape.boundary)
    expected *= np.where(shapely.contains_xy(shape, *points.T), -1, 1)
    near = np.abs(expected) < 0.03
    found = [gap_at(distances, 0, complex(*point), 0.1)[0] for point in points[near]]
    assert near.sum() > 100 and found == pytest.approx(expected[near], abs=2e-3)


def test_a_hairline_spike_has_the_outside_on_both_its_sides():
    disc = shapely.Point(0, 0).buffer(0.5)
    spiked = disc.union(shapely.Polygon([(0, 0), (2, 0.3), (0, 1e-9)]))
    distances = outlines_of([spiked], None, 0.0, budget.Budget(np.inf))[0].distances
    for side in (1, -1):
        assert gap_at(distances, 0, (1.2 + side * 0.1j) * np.exp(1j * np.arctan(0.15)), 0.2)[
            0
        ] == pytest.approx(0.1)


def test_a_loop_is_as_strong_as_its_weakest_seam():
    pairs = np.array([(0, 1), (1, 2), (0, 2), (2, 3), (0, 3)])
    strengths = strengths_of(pairs, np.array([9.0, 7, 5, 8, -1]), 4)
    assert strengths.loop.tolist() == [5, 5, 5, 0, 0]
    assert strengths.cut.tolist() == [13, 11, -np.inf, 7, -np.inf]
    assert strengths.widest_path.tolist() == [9, 7, 7, 8, 7]


def test_corrections_outweigh_the_evidence_and_those_that_cannot_hold_are_named():
    truth = loose(scanned(jigsaw()))
    true = neighbours(truth)
    answer = solve(truth.puzzle, evaluations=3000, together=[true[0][::-1]], apart=[true[-1]])
    seams = dict(answer.seams)
    assert seams[true[0]] == 1 and true[-1] not in seams and not answer.notes
    everyone = [(0, other) for other in range(1, len(truth.poses))]
    answer = solve(truth.puzzle, evaluations=1000, together=everyone)
    assert "These corrections could not be followed: 1+" in answer.notes[-1]


def test_constraints_hold_among_worn_sherds_against_any_evidence():
    truth = solution_of(cuts="fracture", num_fragments=10, chips=0.02, rotations="free")
    puzzle = replace(truth.puzzle, target=None)
    surest = max(solve(puzzle, evaluations=1000).seams, key=lambda seam: seam.confidence).fragments
    strangers = next((0, other) for other in range(1, 10) if (0, other) not in neighbours(truth))
    answer = solve(puzzle, evaluations=2000, apart=[surest])
    assert len(answer.seams) > 5 and surest not in dict(answer.seams) and not answer.notes
    assert dict(solve(puzzle, evaluations=2000, together=[strangers]).seams)[strangers] == 1


def test_an_exact_answer_must_follow_corrections_too():
    bars = Puzzle(shapely.box(0, 0, 6, 7), [shapely.box(0, 0, width, 7) for width in (1, 2, 3)])
    for pair in ((0, 1), (0, 2), (1, 2)):
        answer = solve(bars, evaluations=3000, apart=[pair])
        assert answer.exact and pair not in neighbours(answer)


@pytest.mark.parametrize(
    ("corrections", "cause"),
    [
        ({"together": [(0, 1)], "apart": [(1, 0)]}, "both together and apart"),
        ({"together": [(2, 2)]}, "two different pieces"),
        ({"apart": [(0, 99)]}, "A fragment in apart"),
        ({"together": (3, 7)}, "takes pairs of fragments"),
    ],
)
def test_bad_corrections_are_refused(corrections, cause):
    with pytest.raises(ValueError, match=cause):
        solve(loose(jigsaw()).puzzle, **corrections)
