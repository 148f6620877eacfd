"""The shipped sheet, and what a person at the table gets: the PNGs and the guide."""

import html
import io
import re
import runpy
from dataclasses import replace
from itertools import combinations, groupby
from math import dist
from pathlib import Path

import numpy as np
import pytest
import shapely
from helpers import ROOT
from PIL import Image, ImageColor

from shape_assembly_agents.solver.camera.correction import RELIT
from shape_assembly_env import Pose, Puzzle
from shape_assembly_env.answer import Answer, Seam
from shape_assembly_env.drawing import palette
from shape_assembly_env.drawing.numbered import answer_png, scan_png
from shape_assembly_env.drawing.palette import DOUBT
from shape_assembly_env.drawing.panels import answer_panel, given_panel
from shape_assembly_env.pages.guide import guide_html
from shape_assembly_env.pages.guide.directions import building_order, pieces_of
from shape_assembly_env.scans import read_scan

MAKER = runpy.run_path(str(ROOT / "docs" / "make_sheet.py"))
MM = 25.4 / MAKER["DPI"]


@pytest.fixture(scope="module")
def scan():
    return read_scan(MAKER["SHEET"])


@pytest.fixture(scope="module")
def truth(scan):
    """For each fragment, its true outline on the sheet and the pose that takes it home."""
    sheet, shapes, poses = MAKER["scattered"]()
    found = []
    for shape, pose in zip(shapes, poses, strict=True):
        lying = Pose(MM * pose.x, MM * (sheet.height - pose.y), -pose.angle)
        found.append((lying.apply(shapely.transform(shape, lambda p: p * (MM, -MM))), lying))
    nearest = shapely.STRtree([shape for shape, _ in found]).nearest(scan.outlines)
    return [(found[index][0], found[index][1].inverse()) for index in nearest]


@pytest.fixture(scope="module")
def answer(scan, truth):
    """The right one, whose first seam is doubtful."""
    placed = [pose.apply(shape).buffer(0.1) for shape, pose in truth]
    pairs = shapely.STRtree(placed).query(placed, "intersects").T.tolist()
    seams = [Seam((a, b), 1) for a, b in pairs if a < b and (placed[a] & placed[b]).area > 1]
    return Answer(
        Puzzle(None, scan.outlines, "free", name="sheet"),
        [pose for _, pose in truth],
        groups=(tuple(range(len(truth))),),
        seams=(seams[0]._replace(confidence=0.4), *seams[1:]),
    )


def pixels_of(png, colour):
    counts = Image.open(io.BytesIO(png)).getcolors(2**20)
    return sum(count for count, each in counts if each == ImageColor.getrgb(colour))


def test_the_shipped_sheet_is_its_scripts_and_is_read_to_a_fifth_of_a_pixel(scan, truth):
    assert (len(scan.outlines), scan.unit) == (20, "mm")
    assert not any("doubt" in each for each in scan.properties)
    for outline, (shape, _) in zip(scan.outlines, truth, strict=True):
        assert (outline ^ shape).area / shape.length < MM / 5
    assert MAKER["SHEET"].stat().st_size < 200_000


@pytest.mark.parametrize(("flip", "with_faces"), [(False, True), (True, True), (True, False)])
def test_the_result_is_the_painting_again(scan, answer, flip, with_faces):
    scan = scan if with_faces else replace(scan, faces=())
    poses = [pose.followed_by(Pose(0, 0, flip=flip)) for pose in answer.poses]
    panel = answer_panel(replace(answer, poses=poses), scan)
    box = tuple(shapely.total_bounds(list(panel.shapes.values())))
    painting = MAKER["painting"](np.random.default_rng(MAKER["SEED"]))
    drawn = np.asarray(panel.image.resize(painting.size, box=box), float)
    assert np.median(np.abs(drawn[:, :: -1 if flip else 1] - painting)) < 2


def test_only_doubtful_seams_are_red(scan, answer):
    (remark,) = answer_panel(answer, scan).remarks
    red = pixels_of(answer_png(answer, scan), DOUBT)
    assert 1500 < 5 * remark.length < red < 12 * remark.length


def test_the_picture_of_a_scan_shows_its_doubts_and_is_not_read_as_a_scan(scan):
    doubted = replace(scan, properties=({"number": 1, "doubt": "faint"}, *scan.properties[1:]))
    png = scan_png(doubted)
    assert 1 < pixels_of(png, DOUBT) / (scan.outlines[0].length / MM) < 4
    Path("seen.png").write_bytes(png)
    with pytest.raises(ValueError, match="holds no pictures"):
        read_scan(Path())


def test_fragments_with_no_scan_are_flat_and_those_with_no_pose_lie_below():
    framed = shapely.box(0, 0, 1, 1) - shapely.box(0.3, 0.3, 0.7, 0.7)
    puzzle = Puzzle(shapely.box(0, 0, 2, 1), [framed, shapely.box(0, 0, 1, 1)])
    panel = answer_panel(Answer(puzzle, [Pose(0, 0), None]), None)
    centres = [shape.centroid.coords[0] for shape in panel.shapes.values()]
    colours = [ImageColor.getrgb(each) for each in (palette.GAP, palette.fragment_colour(1))]
    assert [panel.image.getpixel((int(x), int(y))) for x, y in centres] == colours
    assert panel.shapes[1].bounds[1] > panel.shapes[0].bounds[3]
    assert panel.title == "2 pieces; 1 with no place, at the bottom"
    assert shapely.disjoint(*given_panel(puzzle).shapes.values())


def test_a_thousand_fragments_leave_room_for_their_numbers():
    puzzle = Puzzle(None, [shapely.box(0, 0, 1e-6, 1e-6)] * 1000)
    poses = [Pose(index % 40 * 1e-6, index // 40 * 1e-6) for index in range(1000)]
    panel = answer_panel(Answer(puzzle, poses), None)
    assert panel.number_size >= 15 and panel.shapes[0].area ** 0.5 > 4 * panel.number_size


def test_another_puzzles_scan_is_refused(scan):
    with pytest.raises(ValueError, match="20 fragments and the answer has 1"):
        answer_png(Answer(Puzzle(None, [shapely.box(0, 0, 1, 1)]), [Pose(0, 0)]), scan)


def test_the_guide_says_how_to_turn_each_piece_and_what_it_joins():
    ids = [{}, *({"id": name} for name in "ABC")]
    puzzle = Puzzle(None, [shapely.box(0, 0, 1, 1)] * 3, "free", True, properties=ids)
    poses = [Pose(1, 0, 89), Pose(1, 0, 270, True), Pose(4, 0)]
    answer = Answer(puzzle, poses, groups=((0, 1), (2,)), seams=(Seam((0, 1), 0.5),))
    words = " ".join(
        re.sub(r"<[^>]*>", "", guide_html(answer).split('<div id="paper">')[1]).split()
    )
    assert "1. Piece A. Turn it 90° anticlockwise. 2. Piece B. Flip it over, left to right" in words
    assert "then turn it 90° clockwise. It joins A (doubtful)." in words
    assert "No place was found for C." in words


def test_the_guide_leaves_the_camera_to_the_terminal(scan, answer):
    notes = ("Corrected the camera in a.jpg (foreshortening by 1%).", RELIT, "Shapes repeat.")
    page = guide_html(replace(answer, notes=notes), scan)
    assert [note in page for note in notes] == [False, False, True]


def test_the_guide_needs_no_other_file_and_keeps_names_as_text(scan, answer):
    name = "</script><b>Tom & 'Jerry'.jpg"
    named = replace(
        scan,
        sheets=(replace(scan.sheets[0], name=name),),
        properties=tuple({**each, "sheet": name} for each in scan.properties),
        notes=(name, name),
    )
    page = guide_html(
        replace(answer, puzzle=replace(answer.puzzle, name=name)), named, command=name
    )
    assert "<b>Tom" not in page and page.count("</script>") == 4 and name in html.unescape(page)
    assert set(re.findall(r'(?:href|src)="(\w+)', page)) == {"data"}


@pytest.mark.parametrize("sheets", [1, 2, 7])
def test_each_piece_joins_one_that_is_laid_and_no_sheet_is_left_too_early(sheets):
    answer, spots = grid(16, 13)
    sheet_of = np.random.default_rng(sheets).integers(sheets, size=len(spots)).tolist()
    order = order_of(answer, sheet_of, spots)
    assert sorted(order) == list(spots) and (sheets > 1 or order[0] == 0)
    for step in range(1, len(order)):
        laid = set(order[:step])
        ready = {i for pair, _ in answer.seams if laid & {*pair} for i in pair} - laid
        here = {index for index in ready if sheet_of[index] == sheet_of[order[step - 1]]}
        assert order[step] in (here or ready)
    visits, row_by_row = (len([*groupby(each, sheet_of.__getitem__)]) for each in (order, spots))
    assert visits <= max(1, row_by_row / 6)


def test_a_doubtful_seam_is_crossed_last_and_groups_are_built_in_turn():
    answer, spots = grid(6, 1)
    seams = [Seam((2, 3), 0.5), Seam((2, 4), 1), Seam((4, 5), 1), Seam((0, 1), 1)]
    answer = replace(answer, seams=seams, groups=((2, 3, 4, 5), (0, 1)))
    assert order_of(answer, [0] * 6, spots) == [2, 4, 5, 3, 0, 1]


def test_a_piece_with_no_place_is_in_no_step_even_if_it_has_a_seam():
    answer, spots = grid(3, 1)
    assert order_of(replace(answer, groups=((0, 1), (2,))), [0] * 3, spots) == [0, 1]


def test_building_begins_with_a_part_that_is_built():
    answer, spots = grid(6, 1)
    properties = [{}, *({"built": index == 4} for index in spots)]
    answer = replace(answer, puzzle=replace(answer.puzzle, properties=properties))
    assert order_of(answer, [0] * 6, spots)[:2] == [4, 3]
    assert "You have built this part already." in guide_html(answer).split("<script id")[0]


def order_of(answer, sheets, spots):
    pieces = zip(pieces_of(answer, None), sheets, strict=True)
    return building_order(answer, [replace(piece, sheet=sheet) for piece, sheet in pieces], spots)


def grid(columns, rows):
    spots = {index: divmod(index, rows) for index in range(columns * rows)}
    seams = [Seam((a, b), 1) for a, b in combinations(spots, 2) if dist(spots[a], spots[b]) == 1]
    puzzle = Puzzle(None, [shapely.box(0, 0, 1, 1)] * len(spots))
    return Answer(puzzle, [Pose(*spot) for spot in spots.values()], seams=seams), spots
