"""The flags by which a person corrects `shape-assembly solve`, and the numbers that they use."""

import json
import re
from dataclasses import replace
from pathlib import Path
from threading import Event

import pytest
from helpers import command, complaint, solution_of
from PIL import Image, ImageDraw
from serving import jigsaw_pictures

from shape_assembly_agents import solve
from shape_assembly_agents.solver import revising
from shape_assembly_env import Answer, Pose, Seam, neighbours, save_puzzles, score
from shape_assembly_env.evaluation.registry import REVISER, SOLVER
from shape_assembly_env.numbering import Contradiction, numbers_of
from shape_assembly_env.pictures import read_scan


@pytest.fixture
def asked(monkeypatch):
    """What the solver is given. In its place, nothing is moved."""
    calls = []

    def solve(puzzle, time_limit, **_):
        calls.append((puzzle, {}))
        return Answer(puzzle, [Pose(0, 0)] * len(puzzle.fragments))

    def revise(answer, **pairs):
        calls[-1][1].update({key: [*map(tuple, pairs[key])] for key in ("together", "apart")})
        if len(pairs["together"]) > 2:
            raise Contradiction(pairs["together"][1:], "these pieces would overlap")
        return answer

    monkeypatch.setattr(SOLVER.replace(":", "."), solve)
    monkeypatch.setattr(REVISER.replace(":", "."), revise)
    rows = (f"{i},{x + 9 * i},{y}" for i in range(5) for x, y in ((0, 0), (2 + i, 0), (0, 3)))
    Path("five.csv").write_text("\n".join(["piece,x,y", *rows]))
    return calls


def photograph(name, sides):
    """A row of triangles."""
    Path("photos").mkdir(exist_ok=True)
    step = max(sides) + 80
    sheet = Image.new("RGB", (step * len(sides) + 40, step + 40), "white")
    for place, side in enumerate(sides):
        left = 60 + step * place
        corners = [(left, 60), (left + side, 70), (left + side / 4, 60 + side)]
        ImageDraw.Draw(sheet).polygon(corners, "navy")
    sheet.save(f"photos/{name}.png")


def guide_data():
    page = Path("guide.html").read_text(encoding="utf-8")
    return json.loads(re.search(r'application/json">(.*)</script>', page)[1])


def test_flags_are_in_the_numbers_that_people_see_and_add_up(asked):
    command(
        "solve five.csv --together 0+3 --leave-out #1 --together #4+2, --apart 3+4 -o a.geojson"
    )
    ((puzzle, pairs),) = asked
    assert numbers_of(puzzle) == ["0", "2", "3", "4"]
    assert pairs == {"together": [(0, 2), (3, 1)], "apart": [(2, 3)]}
    command("solve a.geojson")
    assert numbers_of(asked[1][0]) == ["0", "2", "3", "4"]


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--together 1+2 --apart 2+1", "on 2+1: --together and --apart both name"),
        ("--apart 1+1", "on 1+1: the two numbers are the same"),
        ("--together 1+2 --leave-out 2", "on 1+2: --leave-out names one"),
        ("--leave-out 0 --together 1+2,2+3,3+4", "on 2+3, 3+4: these pieces would overlap."),
        ("--apart 1+5 --leave-out 9", "There is no piece 5, 9 among these 5."),
        ("--together 1,2", "--together takes pairs of pieces, such as 3+7,8+15, not '1'"),
        ("--apart 1+2+3", "--apart takes pairs"),
        ("--leave-out 0,1,2,3,4", "Every piece is left out"),
    ],
)
def test_corrections_that_cannot_hold_get_a_message_and_cost_no_file(asked, flags, cause):
    Path("guide.html").write_text("the last one")
    assert cause in complaint(f"solve five.csv -o guide.html {flags}")
    assert Path("guide.html").read_text() == "the last one"


def test_corrections_are_for_one_puzzle(asked):
    command("generate --count 2 -o two.jsonl")
    assert "--index" in complaint("solve two.jsonl --apart 1+2")


def test_a_piece_keeps_its_number_when_a_shape_is_left_out_or_a_photo_is_added(asked):
    photograph("b", [120, 130])
    photograph("c", [140, 150])
    command("solve photos -o guide.html --time-limit 5")
    before = guide_data()
    photograph("a", [160])  # Its name comes first.
    again = f"solve photos -o guide.html {before['command']} --leave-out=2"
    assert "The pieces have changed" in complaint(again)
    Path("photos/a.png").rename("photos/d.png")
    command(again)
    after = guide_data()
    assert [(each["number"], each["sheet"]) for each in after["pieces"]] == [
        ("1", 0), ("3", 1), ("4", 1), ("5", 2)
    ]  # fmt: skip
    keys = [[each["key"] for each in guide["pieces"]] for guide in (before, after)]
    assert keys[1][:3] == [keys[0][0], *keys[0][2:]]
    assert asked[0][0].name == asked[1][0].name == "photos"  # The browser remembers by this too.
    assert re.fullmatch(r"--numbering 5-\w+", after["command"])


def test_a_later_photo_of_far_larger_pieces_renumbers_none():
    photograph("1", [70, 80, 75])
    before = read_scan("photos").outlines
    photograph("2", [560, 600])
    after = read_scan("photos").outlines
    assert [each.area for each in after[:3]] == pytest.approx([each.area for each in before])


@pytest.fixture(scope="module")
def jigsaw():
    """A solved one of 8 x 8 pieces, and its solution."""
    truth = solution_of(cuts="jigsaw", num_fragments=64, rotations="free", noise=0.0005)
    truth = replace(truth, puzzle=replace(truth.puzzle, target=None))
    return solve(truth.puzzle, evaluations=20_000), truth


@pytest.fixture
def no_whole_search(monkeypatch):
    monkeypatch.setattr(revising, "solve", None)


def swapped(answer, first, second):
    """With two pieces in each other's places, and doubts about them."""
    other = {first: second, second: first}
    poses = list(answer.poses)
    for piece in other:
        (x, y), (u, v) = (answer.placed[each].centroid.coords[0] for each in (piece, other[piece]))
        poses[piece] = poses[piece].followed_by(Pose(u - x, v - y))
    seams = (
        Seam(tuple(sorted(other.get(i, i) for i in pair)), 0.5 if other.keys() & pair else sure)
        for pair, sure in answer.seams
    )
    return replace(answer, poses=poses, seams=tuple(seams))


def test_a_correction_that_agrees_moves_nothing(jigsaw, no_whole_search, monkeypatch):
    monkeypatch.setattr(revising, "GridSearch", None)
    cells = jigsaw[0].grids[0].cells
    answer = swapped(jigsaw[0], cells[1][1], cells[6][6])
    doubt = next(pair for pair, sure in answer.seams if sure == 0.5)
    revised = revising.revise(answer, together=[doubt], apart=[(cells[0][0], cells[7][7])])
    assert revised.poses == answer.poses and dict(revised.seams)[doubt] == 1


@pytest.mark.parametrize(("verdict", "quarters"), [("apart", 1), ("together", 2)])
def test_one_correction_mends_a_swap_and_keeps_the_way_up(
    jigsaw, no_whole_search, verdict, quarters
):
    right, truth = jigsaw
    cells = right.grids[0].cells
    right = replace(right, poses=[p.followed_by(Pose(0, 0, 90 * quarters)) for p in right.poses])
    pair = (cells[6][6] if verdict == "apart" else cells[1][1], cells[1][2])
    revised = revising.revise(swapped(right, cells[1][1], cells[6][6]), **{verdict: [pair]})
    assert dict(revised.seams).keys() == dict(right.seams).keys()
    assert score(revised, truth).recall == 1
    for old, new in zip(right.placed, revised.placed, strict=True):
        assert old.centroid.distance(new.centroid) < 0.1 * old.area**0.5


def test_pieces_that_are_marked_apart_never_stay_side_by_side():
    Path("photo.jpg").write_bytes(jigsaw_pictures(12, 640)[0])
    answer = solve(read_scan("photo.jpg").puzzle(), evaluations=2000)
    assert len(answer.seams) == 17
    for pair, _ in answer.seams:
        assert pair not in neighbours(revising.revise(answer, apart=[pair], evaluations=300))


def test_a_withdrawn_correction_is_undone(jigsaw, no_whole_search):
    answer, pair = jigsaw[0], tuple(sorted(jigsaw[0].grids[0].cells[3][3:5]))
    parted = revising.revise(answer, apart=[pair])
    assert pair not in dict(parted.seams) and len(parted.groups[0]) >= 62
    assert dict(revising.revise(parted, withdrawn=[pair]).seams).keys() == dict(answer.seams).keys()


@pytest.mark.parametrize(
    ("cell", "other"), [((0, 0), (5, 4)), ((0, 0), (7, 7)), ((2, 2), (5, 4))], ids=str
)
@pytest.mark.parametrize("confidence", [0.85, 0.99])
def test_a_correction_that_would_tear_the_answer_apart_is_refused(jigsaw, cell, other, confidence):
    cells = jigsaw[0].grids[0].cells
    pair = tuple(sorted(cells[row][column] for row, column in (cell, other)))
    seams = (
        Seam(ends, confidence if {*ends} & {*pair} else sure) for ends, sure in jigsaw[0].seams
    )
    with pytest.raises(Contradiction, match="fit") as refusal:
        revising.revise(replace(jigsaw[0], seams=tuple(seams)), together=[pair], evaluations=2000)
    assert refusal.value.pairs == (pair,)


@pytest.mark.parametrize("search", ["nearby", "whole"])
def test_a_correction_that_is_stopped_keeps_the_answer(jigsaw, monkeypatch, search):
    if search == "whole":
        monkeypatch.setattr(revising, "_MOST_LOOSE", -1)
    answer, stop = jigsaw[0], Event()
    stop.set()
    kept = revising.revise(answer, apart=[answer.seams[0].fragments], stop=stop)
    assert (kept.poses, kept.seams) == (answer.poses, answer.seams)
    assert "could not be followed" in kept.notes[-1]


def test_a_piece_that_is_left_out_stays_out_when_its_neighbours_are_searched(
    jigsaw, no_whole_search
):
    answer, cells = jigsaw[0], jigsaw[0].grids[0].cells
    left_out, pair = [[cells[3][3]]], cells[3][4:6]
    without = revising.revise(answer, left_out=left_out)
    assert without.groups[1:] == ((cells[3][3],),)
    assert revising.revise(without, left_out=left_out, withdrawn=[pair]).groups == without.groups
    assert len(revising.revise(without, withdrawn=left_out).groups) == 1


def test_the_command_refuses_a_false_together_and_keeps_the_guide(jigsaw):
    cells = jigsaw[0].grids[0].cells
    first, second = sorted([cells[0][0] + 1, cells[5][4] + 1])
    save_puzzles("box.geojson", [jigsaw[0].puzzle])
    Path("guide.html").write_text("the last one")
    said = complaint(f"solve box.geojson --target none --together {first}+{second} -o guide.html")
    assert f"Cannot follow the corrections on {first}+{second}: they " in said
    assert Path("guide.html").read_text() == "the last one"
