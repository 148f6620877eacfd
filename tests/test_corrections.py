"""The flags by which a person corrects `shape-assembly solve`, and the numbers that they use."""

import json
import re
from pathlib import Path

import pytest
from helpers import command, complaint
from PIL import Image, ImageDraw

from shape_assembly_env import Answer, Pose
from shape_assembly_env.evaluation.registry import SOLVER
from shape_assembly_env.numbering import Contradiction, numbers_of
from shape_assembly_env.pictures import read_scan


@pytest.fixture
def asked(monkeypatch):
    """What the solver is given. In its place, nothing is moved."""
    calls = []

    def solve(puzzle, time_limit, progress, picture, **pairs):
        calls.append((puzzle, pairs))
        if len(pairs.get("together", ())) > 2:
            raise Contradiction(pairs["together"][1:], "these pieces would overlap")
        return Answer(puzzle, [Pose(0, 0)] * len(puzzle.fragments))

    monkeypatch.setattr(SOLVER.replace(":", "."), solve)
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
