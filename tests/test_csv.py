from pathlib import Path

import pytest
import shapely

from shape_assembly_env import load_puzzles

CLEAN = "piece,x,y\n7,0,0\n7,4.5,0\n7,0,2\n3,4.5,0\n3,4.5,2\n3,2,3\n3,0,2\n"


def load(text, **options):
    Path("pieces.csv").write_bytes(text.encode())
    return load_puzzles("pieces.csv", **options)


def test_a_table_is_loose_fragments_in_its_own_order():
    puzzles = load(CLEAN)
    puzzle = puzzles[0]
    assert (puzzle.target, puzzle.rotations, puzzle.flips) == (None, "free", False)
    assert list(shapely.area(puzzle.fragments)) == [4.5, 6.75]
    assert puzzle.properties[1:] == ({"id": 7}, {"id": 3}) and puzzles.solutions[0] is None
    squared = load(CLEAN, target="square")[0]
    assert squared.target.area == pytest.approx(11.25) and squared.fragments == puzzle.fragments


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace(",", ";").replace(".", ","),
        CLEAN.replace(",", "\t").replace("piece", "Piece").replace("x", " X "),
        CLEAN.replace("7,", "7.0,", 2).replace("\n3", "\n\n,,\n3"),
        CLEAN.replace("4.5", '"4,5"'),
        "Outlines of 2 May\n\n" + CLEAN,
        "\n".join(",".join(["n", *row.split(",")[::-1]]) for row in CLEAN.split()),
        CLEAN + "7,0,0\n",
    ],
)
def test_tables_as_people_save_them_give_the_clean_result(text):
    puzzle, clean = load(text)[0], load(CLEAN)[0]
    assert puzzle == clean and puzzle.properties == clean.properties


def test_ids_may_be_names():
    assert load(CLEAN.replace("7,", "côté,"))[0].properties[1] == {"id": "côté"}


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("piece", "part", "No line names the columns piece, x and y"),
        ("7,4.5,0", "7,4,5,0", "Line 3 has 4 values"),
        ("7,4.5,0", "7,nan,0", "Line 3: x is 'nan'"),
        ("7,4.5,0", "7,4.5", "Line 3 has no y"),
        ("7,4.5,0", '7,"1,004.5",0', "Line 3: x is '1,004.5'"),
        ("7,4.5,0", '7,"1,004",0', "Line 5: x is '4.5'.*line 3"),
        ("7,4.5,0", "8,4.5,0", "Piece 7, from line 2, has 2 rows"),
        ("3,4.5,2\n3,2,3", "3,2,3\n3,4.5,2", "Shape 3 crosses itself"),
    ],
)
def test_a_fault_is_named_with_its_line(old, new, cause):
    with pytest.raises(ValueError, match=cause):
        load(CLEAN.replace(old, new))
