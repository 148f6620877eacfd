"""The grid search on jigsaws, strips and cut rectangles. test_tiles.py has it on tiles."""

import textwrap
from dataclasses import replace
from functools import cache
from itertools import pairwise
from types import SimpleNamespace

import numpy as np
import pytest
import shapely
from helpers import command, solution_of
from PIL import Image, ImageDraw, ImageFont
from scipy.ndimage import gaussian_filter

from shape_assembly_agents import solve
from shape_assembly_agents.solver.budget import Budget, OutOfTime
from shape_assembly_agents.solver.grid.beliefs import propagate
from shape_assembly_agents.solver.grid.board import (
    GridRules,
    MateLists,
    board_of,
    objective,
    seams_of,
)
from shape_assembly_agents.solver.grid.growth import Preferences, grow
from shape_assembly_agents.solver.grid.repair import repair
from shape_assembly_env import (
    Assembly,
    Face,
    Pose,
    Puzzle,
    get_task,
    neighbours,
    save_puzzles,
    score,
)
from shape_assembly_env.kernels.streams import seeded_stream

ENOUGH = 3000  # evaluations


@cache
def jigsaw(seed=0, count=48, target=((0, 0), (8, 0), (8, 6), (0, 6)), **options):
    options = {"rotations": "free", "chips": 0.01} | options
    return solution_of(seed, cuts="jigsaw", num_fragments=count, target=list(target), **options)


def some_of(truth, kept=None):
    """With no target."""
    kept, puzzle = range(len(truth.poses)) if kept is None else kept, truth.puzzle
    fragments = [puzzle.fragments[piece] for piece in kept]
    smaller = Puzzle(None, fragments, puzzle.rotations, puzzle.flips)
    return Assembly(smaller, [truth.poses[piece] for piece in kept])


def cells_of(truth):
    return np.floor(shapely.get_coordinates(shapely.centroid(truth.placed))).astype(int).tolist()


def with_more(puzzle, fragments):
    return Puzzle(None, [*puzzle.fragments, *fragments], "free")


def sure(answer):
    return {seam.fragments for seam in answer.seams if seam.confidence >= 0.9}


def sides_shared(truth):
    cells = np.array(cells_of(truth))
    return {(a, b) for a, b in neighbours(truth) if np.abs(cells[a] - cells[b]).sum() == 1}


@pytest.mark.parametrize(
    "options", [{}, {"rotations": 1}, {"rotations": 20, "flips": True}, {"chips": 0.03}]
)
def test_a_box_comes_out_whole_with_true_poses_and_says_its_size(options):
    truth = some_of(jigsaw(**options))
    answer = solve(truth.puzzle, evaluations=ENOUGH)
    assert score(answer, truth).assembled > 0.98 and dict(answer.seams).keys() == sides_shared(
        truth
    )
    assert len(answer.seams) - len(sure(answer)) <= ("chips" in options)
    (grid,) = answer.grids
    assert str(grid) == "6 rows and 8 columns, complete." and not answer.notes
    x, y = shapely.get_coordinates(shapely.centroid(answer.placed))[np.array(grid.cells)].T
    assert (np.diff(x, axis=0) > 0).all() and (np.diff(y, axis=1) < 0).all()


def test_a_box_fills_a_target_that_stands_upright():
    truth = jigsaw(target=((0, 0), (6, 0), (6, 8), (0, 8)))
    answer = solve(truth.puzzle, evaluations=ENOUGH)
    assert score(answer, truth).in_place == 1 and answer.iou > truth.iou - 0.002
    assert (answer.grids[0].rows, answer.grids[0].columns) == (8, 6)


def test_missing_pieces_leave_named_places_that_strangers_do_not_take(capsys):
    cells = cells_of(jigsaw())
    truth = some_of(jigsaw(), [i for i, cell in enumerate(cells) if cell not in ([2, 2], [7, 3])])
    puzzle = with_more(truth.puzzle, jigsaw(1).puzzle.fragments[:2])
    answer = solve(puzzle, evaluations=ENOUGH)
    assert answer.groups[0] == tuple(range(46)) and sure(answer) <= sides_shared(truth)
    assert answer.grids[0].empty in ([(2, 7), (3, 2)], [(2, 5), (3, 0)])
    save_puzzles("box.jsonl", [puzzle])
    command("solve box.jsonl")
    assert "The puzzle has 6 rows and 8 columns, with 2 empty places" in capsys.readouterr().out


def test_two_mixed_boxes_are_not_glued_along_their_borders():
    answer = solve(with_more(jigsaw().puzzle, jigsaw(1).puzzle.fragments), evaluations=ENOUGH)
    assert sorted(answer.groups) == [tuple(range(48)), tuple(range(48, 96))]
    assert [str(grid) for grid in answer.grids] == ["6 rows and 8 columns, complete."] * 2


def test_two_boxes_that_each_lack_a_piece_need_no_other_search(monkeypatch):
    monkeypatch.setattr("shape_assembly_agents.solver.solve.assemble", None)
    puzzle = with_more(some_of(jigsaw(), range(47)).puzzle, jigsaw(1).puzzle.fragments[1:])
    answer = solve(puzzle, evaluations=ENOUGH)
    assert sorted(answer.groups) == [tuple(range(47)), tuple(range(47, 94))]


def test_two_far_corners_stay_apart_and_are_called_parts():
    cells = np.array(cells_of(jigsaw()))
    truth = some_of(jigsaw(), np.flatnonzero((cells < 3).all(1) | (cells >= (5, 3)).all(1)))
    answer = solve(truth.puzzle, evaluations=ENOUGH)
    assert {seam.fragments for seam in answer.seams} == sides_shared(truth)
    assert [grid.is_closed for grid in answer.grids] == [False, False]
    assert "part of a larger puzzle" in str(answer.grids[0])


def test_badly_traced_pieces_still_find_their_places():
    truth, rng = some_of(jigsaw()), np.random.default_rng(0)
    fragments = list(truth.puzzle.fragments)
    for piece in range(4):
        for share in rng.random(2):  # Shadows that were taken for the piece.
            spot = fragments[piece].exterior.interpolate(share, normalized=True)
            fragments[piece] = shapely.Polygon((fragments[piece] | spot.buffer(0.13)).exterior)
    answer = solve(replace(truth.puzzle, fragments=fragments), evaluations=ENOUGH)
    assert {seam.fragments for seam in answer.seams} == sides_shared(truth)


def test_what_is_only_partly_a_grid_reaches_the_free_form_search():
    truth = some_of(solution_of(cuts="jigsaw", num_fragments=22, rotations="free"))
    answer = solve(truth.puzzle, evaluations=ENOUGH)
    assert score(answer, truth).recall > 0.95 and len(answer.groups) == 1 and not answer.grids


def test_time_that_runs_out_in_the_other_search_costs_none_of_the_grids_seams(monkeypatch):
    def out_of_time(*_):
        raise OutOfTime

    monkeypatch.setattr("shape_assembly_agents.solver.solve.assemble", out_of_time)
    truth = some_of(solution_of(cuts="jigsaw", num_fragments=22, rotations="free"))
    answer = solve(truth.puzzle, evaluations=ENOUGH)
    assert answer.out_of_time and answer.grids and score(answer, truth).recall > 0.3


def test_corrections_are_kept_and_cost_few_other_seams():
    truth = some_of(jigsaw())
    true = sorted(sides_shared(truth))
    answer = solve(truth.puzzle, evaluations=ENOUGH, together=[true[0]], apart=[true[-1]])
    found = dict(answer.seams)
    assert found[true[0]] == 1 and true[-1] not in found and not answer.notes
    assert len(set(true) - set(found)) <= 4


def test_one_sheet_of_many_that_lies_the_other_way_up_is_named():
    puzzle, sheets = some_of(jigsaw()).puzzle, np.arange(48) // 8
    fragments = [
        Pose(2 * (piece % 4), 2 * (piece // 4 % 2), flip=sheets[piece] == 4).apply(shape)
        for piece, shape in enumerate(puzzle.fragments)
    ]
    properties = [{}, *({"sheet": f"{sheet}.jpg"} for sheet in sheets)]
    answer = solve(Puzzle(None, fragments, "free", properties=properties), evaluations=ENOUGH)
    assert [note[:20] for note in answer.notes] == ["Pieces of 4.jpg seem"]


def cut_from(pixels, shapes, rotations, target=None):
    """The shapes lie on the picture, in its pixels with y up."""
    rng, fragments, faces, poses = np.random.default_rng(0), [], [], []
    for shape in rng.permutation(shapes):
        pose = Pose(*shape.centroid.coords[0], rng.uniform(0, 360) * (rotations == "free"))
        origin, *ends = pose.move(np.array([[0, 0], [1, 0], [0, 1]])) * (1, -1) + (0, len(pixels))
        fragments.append(pose.inverse().apply(shape))
        faces.append(Face(pixels, np.column_stack([*(ends - origin), origin])))
        poses.append(pose)
    return Assembly(Puzzle(target, fragments, rotations, faces=faces), poses)


def test_a_shredded_page_is_put_back():
    page, rng = Image.new("RGB", (360, 600), "white"), np.random.default_rng(0)
    words = ["".join(rng.choice(list("etaoinshrdlu"), rng.integers(2, 9))) for _ in range(500)]
    text = "\n".join(textwrap.wrap(" ".join(words), 60))
    ImageDraw.Draw(page).text((12, 5), text, "black", ImageFont.load_default(15))
    strips = [shapely.box(left, 0, left + 24, 600) for left in range(0, 360, 24)]
    truth = cut_from(np.asarray(page), strips, 1, shapely.box(0, 0, 360, 600))
    assert score(solve(truth.puzzle, evaluations=ENOUGH), truth).in_place == 1


def test_rectangles_that_were_cut_by_hand_are_put_back(monkeypatch):
    monkeypatch.setattr("shape_assembly_agents.solver.solve.assemble", None)
    rng = np.random.default_rng(0)
    smooth = gaussian_filter(rng.normal(size=(240, 400, 3)), (8, 8, 0))
    pixels = (128 + 40 * smooth / smooth.std()).clip(0, 255).astype(np.uint8)
    corners = np.stack(np.meshgrid([5, 95, 205, 295, 395], [5, 75, 165, 235], indexing="ij"), -1)
    corners = corners + rng.uniform(-3, 3, corners.shape)
    shapes = [
        shapely.Polygon([left[row], right[row], right[row + 1], left[row + 1]])
        for left, right in pairwise(corners)
        for row in range(3)
    ]
    truth = cut_from(pixels, shapes, "free")
    answer = solve(truth.puzzle, evaluations=ENOUGH)
    assert score(answer, truth).recall == 1 and answer.grids[0].rows == 3


def test_a_seam_that_closes_a_loop_beats_a_likelier_one():
    """Pieces 0 to 3 make a square. By its score alone, piece 4 lies to the right of piece 0."""
    scores = {(1, 7): 0.0, (0, 10): 9.0, (4, 14): 9.0, (9, 15): 9.0, (1, 19): 1.0}
    compatibility = SimpleNamespace(
        scores=lambda pairs: np.full(len(pairs), -30.0),
        sides=SimpleNamespace(partners=100),
        budget=Budget(10),
    )
    pairs, values = np.array(list(scores)), np.array(list(scores.values()))
    beliefs = propagate(compatibility, pairs, values, np.zeros(20))
    true, false = (beliefs.pairs.tolist().index(pair) for pair in ([1, 7], [1, 19]))
    assert beliefs.unary[true] < beliefs.unary[false]
    assert beliefs.with_loops[true] > beliefs.with_loops[false]


@pytest.mark.parametrize("seed", range(5))
def test_growth_and_repair_agree_with_a_full_recomputation(seed):
    rng, count = np.random.default_rng(seed), 12
    table = np.triu(rng.uniform(0.1, 8, (4 * count, 4 * count)), 1)
    table += table.T
    starts, mates = np.arange(0, table.size + 1, len(table)), np.tile(range(len(table)), len(table))
    candidates = MateLists(starts, mates, table.ravel(), table.ravel())
    nothing = np.full(len(table), -1)
    rules = GridRules(candidates, nothing > 0, nothing, 1, (4, 3), True, 0.0, 8.0)

    def total(places):
        cells = {(x, y): divmod(bottom, 4) for x, y, bottom in places.tolist() if bottom >= 0}
        return sum(
            table[4 * piece + (turn + way) % 4, 4 * other[0] + (other[1] + way + 2) % 4]
            for (x, y), (piece, turn) in cells.items()
            for way, cell in ((1, (x + 1, y)), (2, (x, y + 1)))
            if (other := cells.get(cell))
        )

    board, stream = board_of(np.array([[0, 0, 0]] + [[0, 0, -1]] * 11), 4), seeded_stream(seed)
    greedy, totals = Preferences(0.0, nothing, 0.0, 0.0), []
    assert grow(rules, board, greedy, stream) == count - 1
    for _ in range(10):
        totals.append(round(total(board.places), 9))
        assert objective(rules, seams_of(candidates, board))[1] == pytest.approx(totals[-1])
        assert sorted(np.ptp(board.places[:, :2], axis=0)) == [2, 3]
        repair(rules, board, 10, stream)
    assert totals == sorted(totals) and totals[-1] > totals[0]
    # The last piece is turned as is best.
    places = board.places.copy()
    places[5, 2] = -1
    grow(rules, board := board_of(places, 4), greedy, stream)
    turns = [np.vstack([places[:5], [*places[5, :2], 20 + turn], places[6:]]) for turn in range(4)]
    assert total(board.places) == pytest.approx(max(map(total, turns)))


def test_a_small_group_survives_a_repair_of_its_holes_that_undoes_it():
    solution = get_task("unseen-cuts-v3").puzzles("test", 2).solutions[1]
    answer = solve(replace(solution.puzzle, target=None), evaluations=4000)
    assert score(answer, solution).assembled > 0.1
