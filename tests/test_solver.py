import json
from dataclasses import replace
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
import shapely
from helpers import RING, STAR, command, complaint, shapely_iou, solution_of
from PIL import Image
from shapely.geometry import shape

from shape_assembly_agents import solve
from shape_assembly_agents.solver import budget
from shape_assembly_agents.solver.exact.anchors import anchors_of, exact_problem_of
from shape_assembly_agents.solver.exact.search import ExactSearch
from shape_assembly_env import Pose, Puzzle, PuzzleSource, load_puzzles, neighbours
from shape_assembly_env.files import SHIPPED
from shape_assembly_env.generation.scramble import scramble_puzzle

UNLIMITED = budget.Budget(np.inf)
TWO_PARTS = shapely.MultiPolygon([shapely.box(0, 0, 2, 1), shapely.box(3, 0, 4, 2)])
PENTOMINOES = [
    "01 02 10 11 21",
    "00 01 02 03 04",
    "00 01 02 03 10",
    "00 01 11 12 13",
    "00 01 10 11 20",
    "00 01 02 11 21",
    "00 02 10 11 12",
    "00 10 20 21 22",
    "00 10 11 21 22",
    "01 10 11 12 21",
    "01 10 11 12 13",
    "00 01 11 21 22",
]


def freely_turned(target, pieces, flips=False):
    return scramble_puzzle(Puzzle(target, pieces, "free", flips), "free", 0).puzzle


def assert_solved(puzzle, least=0.999, evaluations=3000):
    """Judged by shapely, from the poses alone."""
    answer = solve(puzzle, evaluations=evaluations)
    assert shapely_iou(puzzle.target, answer.placed) >= least
    for pose in filter(None, answer.poses):
        assert puzzle.flips or not pose.flip
        if puzzle.rotations != "free":
            steps = pose.angle * puzzle.rotations / 360
            assert steps == pytest.approx(round(steps))
    return answer


@pytest.mark.parametrize(
    "scenario",
    [
        {},
        {"num_fragments": 64, "rotations": 20, "target": "pentagon"},
        {"num_fragments": 64, "rotations": 20, "cuts": "voronoi"},
        {"num_fragments": 256},
        {"num_fragments": 16, "rotations": 4, "cuts": "mondrian"},
        {"target": STAR, "num_fragments": 12, "rotations": 6, "flips": True},
        {"target": RING, "num_fragments": 3, "rotations": 4},
        {"target": TWO_PARTS, "cuts": "voronoi"},
    ],
)
def test_exact_puzzles_are_solved(scenario):
    for seed in range(3):
        assert assert_solved(solution_of(seed, **scenario).puzzle).exact


@pytest.mark.parametrize("name", sorted(set(SHIPPED) - {"sheet", "photo"}))
def test_the_shipped_puzzles_are_solved(name):
    assert_solved(load_puzzles(name)[0])


@pytest.mark.parametrize("name", ["sheet", "photo"])
def test_a_shipped_picture_becomes_one_rectangle(name, capsys):
    command(f"solve {name} -o solved.geojson")
    assert "20 pieces in 1 group" in capsys.readouterr().out
    features = json.loads(Path("solved.geojson").read_text())["features"]
    whole = shapely.union_all([shape(feature["geometry"]) for feature in features])
    assert whole.area > 0.98 * whole.envelope.area


@pytest.mark.parametrize("digits", [8, 6, 4])
def test_it_finds_the_files_precision_itself(digits):
    solution = solution_of(num_fragments=12, target="l-shape")
    puzzle = freely_turned(solution.puzzle.target, solution.placed, flips=True)
    rounded = [shapely.transform(f, lambda p: p.round(digits)) for f in puzzle.fragments]
    assert_solved(replace(puzzle, fragments=rounded))


def test_a_large_rounded_file_is_solved_by_the_exact_search_alone():
    solution = solution_of(num_fragments=100, cuts="voronoi")
    puzzle = freely_turned(solution.puzzle.target, solution.placed)
    rounded = shapely.transform(puzzle.fragments, lambda points: points.round(7))
    answer = assert_solved(replace(puzzle, fragments=rounded))
    assert min(seam.confidence for seam in answer.seams) > 0.98


def test_pieces_may_have_holes_several_parts_and_hairline_spikes():
    spiked = shapely.Polygon(
        [(1, 1), (2, 1), (2, 1.5), (2.4, 1.5 + 1e-9), (2, 1.5 + 2e-9), (2, 2), (1, 2)]
    )
    pair = shapely.MultiPolygon([shapely.box(3, 0, 4, 1), shapely.box(3, 2, 4, 3)])
    assert_solved(
        freely_turned(shapely.box(0, 0, 4, 3), [RING, spiked, pair, shapely.box(3, 1, 4, 2)])
    )


@pytest.mark.parametrize("memory", [2**28, 0])
def test_the_search_is_complete_with_or_without_room_for_a_beam(memory, monkeypatch):
    monkeypatch.setattr("shape_assembly_agents.solver.exact.search._MEMORY", memory)
    cells = [
        [shapely.box(int(x), int(y), int(x) + 1, int(y) + 1) for x, y in p.split()]
        for p in PENTOMINOES
    ]
    pieces = [shapely.union_all(each) for each in cells]
    search = ExactSearch(
        exact_problem_of(Puzzle(shapely.box(0, 0, 10, 6), pieces, 4, True)), 1e-9, UNLIMITED
    )
    assert len(list(search.steps())) > 12 and search.solved
    impossible = ExactSearch(
        exact_problem_of(Puzzle(shapely.box(0, 0, 5, 3), pieces[7:10], 4, True)), 1e-9, UNLIMITED
    )
    assert sum(impossible.steps()) and not impossible.solved


def test_identical_pieces_and_symmetric_turns_count_once():
    squares = [shapely.box(0, 0, 1, 1)] * 3 + [shapely.box(0, 0, 1, 3)]
    anchors = anchors_of(
        exact_problem_of(Puzzle(shapely.box(0, 0, 3, 2), squares, 4, True)), 1e-9, UNLIMITED
    )
    assert anchors.twin.tolist() == [-1, 0, 1, -1]
    assert np.bincount(anchors.fragment[anchors.by_angle]).tolist() == [1, 1, 1, 2]


@pytest.mark.parametrize(
    "damage", [{"eroded": 8, "damage": 0.05}, {"eroded": 3}, {"distorted": 3}, {"missing": 1}]
)
def test_worn_and_incomplete_sets_come_close_to_their_true_assembly(damage):
    truth = solution_of(**damage)
    answer = assert_solved(freely_turned(truth.puzzle.target, truth.placed), truth.iou - 0.02, 6000)
    assert not answer.exact and all(answer.poses)


def test_a_roughly_cut_jigsaw_is_put_together():
    truth = load_puzzles("jigsaw").solutions[0]
    rough = [
        shapely.transform(p, lambda xy, k=k: xy + 0.1 * np.sin(xy[:, ::-1] / 5 + k))
        for k, p in enumerate(truth.placed)
    ]
    assert_solved(freely_turned(truth.puzzle.target, rough), 0.99, 1500)


def test_shapes_thinner_than_the_loosest_tolerance_are_still_placed():
    pieces = [shapely.box(0, 0, 400, 0.0095), shapely.box(0, 0, 590, 0.01)]
    assert all(solve(Puzzle(shapely.box(0, 0, 1000, 0.01), pieces), evaluations=300).poses)


def test_surplus_pieces_are_left_out():
    puzzle = solution_of().puzzle
    answer = assert_solved(
        replace(puzzle, fragments=[shapely.box(0, 0, 0.31, 0.4), *puzzle.fragments])
    )
    assert answer.poses[0] is None


def test_fragments_that_fit_nowhere_are_still_packed():
    puzzle = replace(solution_of().puzzle, target=shapely.Point(0, 0).buffer(0.565))
    answer = assert_solved(puzzle, 0.8, 20_000)
    assert not answer.out_of_time


def test_an_exact_answer_has_its_seams_and_doubts_those_of_standard_shapes():
    truth = solution_of(cuts="voronoi")
    answer = solve(truth.puzzle)
    assert answer.groups == (tuple(range(8)),)
    assert [pair for pair, confidence in answer.seams if confidence > 0.98] == neighbours(truth)
    assert {seam.confidence for seam in solve(load_puzzles("tangram")[0]).seams} == {0.5}


def test_many_equal_arcs_and_a_dense_outline_do_not_stall_the_exact_search():
    ticks = np.linspace(0, 2 * np.pi, 2400, endpoint=False)
    radii = 1 + 0.05 * np.abs(np.sin(30 * ticks))
    cog = shapely.Polygon(np.column_stack([np.cos(ticks), np.sin(ticks)]) * radii[:, None])
    problem = exact_problem_of(Puzzle(shapely.box(0, 0, 4, 2), [cog, cog], "free"))
    anchors = anchors_of(problem, 1e-9, UNLIMITED)
    convex = np.count_nonzero(anchors.edges["angle"] < np.pi)
    assert anchors.twin.tolist() == [-1, 0] and 0 < len(anchors.by_angle) == convex / 60


def test_solve_writes_poses_that_move_the_files_own_shapes(capsys):
    pieces, name = solution_of(target="hexagon", num_fragments=4).placed, '<b a="1">&\x01'
    features = [
        {"properties": {"name": name, "n": i}, "geometry": p.__geo_interface__}
        for i, p in enumerate(pieces)
    ]
    Path("in.geojson").write_text(json.dumps({"features": features}))
    for extension in ("geojson", "svg", "png", "gif"):
        command(f"solve in.geojson -o out.{extension}")
    assert "IoU 1.0000, exact" in capsys.readouterr().out
    for feature in json.loads(Path("out.geojson").read_text())["features"][1:]:
        properties = feature["properties"]
        moved = Pose(**properties["pose"]).apply(pieces[properties["n"]])
        assert (
            moved.hausdorff_distance(shape(feature["geometry"])) < 1e-9
            and properties["name"] == name
        )
    labels = [
        value
        for e in ElementTree.parse("out.svg").iter()
        for key, value in e.items()
        if "label" in key
    ]
    assert labels.count('<b a="1">&\ufffd') == 4
    with Image.open("out.gif") as animation:
        assert animation.n_frames == 5
    assert "never replaced" in complaint("solve in.geojson -o ./in.geojson")
    assert ".svg" in complaint("solve in.geojson -o out.pdf")


def test_svg_comes_back_in_its_own_unit():
    command("solve jigsaw -o out.svg")
    assert ElementTree.parse("out.svg").getroot().get("width").endswith("mm")
    assert load_puzzles("out.svg")[0].target.bounds == pytest.approx(
        load_puzzles("jigsaw")[0].target.bounds, abs=3
    )
    assert load_puzzles("out.svg")[0].target.area == pytest.approx(
        load_puzzles("jigsaw")[0].target.area
    )


@pytest.mark.parametrize("seed", [0, 1, 4])
def test_a_loose_tiling_is_tightened_although_it_fills_its_target(seed):
    source = PuzzleSource(rotations="free", num_fragments=8, split="validation", noise=1e-4)
    solution = source.next_entry(source.seeded(seed)).solution
    assert solve(solution.puzzle, evaluations=3000).iou == pytest.approx(solution.iou, abs=2e-5)
