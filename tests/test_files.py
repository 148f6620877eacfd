import json
import pickle
from dataclasses import replace
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
import shapely
from helpers import STORED, command, complaint, solution_of
from PIL import Image, ImageDraw

from shape_assembly_agents import solve
from shape_assembly_env import (
    Answer,
    Assembly,
    Pose,
    Puzzle,
    PuzzleSource,
    Seam,
    load_puzzles,
    save_puzzles,
)
from shape_assembly_env.evaluation.registry import SOLVER

SQUARE = [[0, 0], [4, 0], [4, 4], [0, 4], [0, 0]]
LOOSE = [
    [[10, 0], [14, 0], [10, 4], [10, 0]],
    [[20, 0], [24, 0], [22, 2], [20, 0]],
    [[30, 0], [32, 2], [30, 4], [30, 0]],
]
PIECES = '<polygon points="10,0 14,0 10,4"/><path d="M20 0h4l-2 2z"/><path d="M30 0l2 2l-2 2z"/>'
BORDER = '<rect width="40" height="20" fill="none" stroke="red"/>'


def document(change=lambda ring: ring, roles=("target", "fragment")):
    features = [
        {
            "type": "Feature",
            "properties": {"role": roles[min(i, 1)], "id": f"s{i}"},
            "geometry": {"type": "Polygon", "coordinates": [change(ring)]},
        }
        for i, ring in enumerate([SQUARE, *LOOSE])
    ]
    return {
        "type": "FeatureCollection",
        "puzzle": {"format": 1, "rotations": 4},
        "features": features,
    }


def load(text, name="puzzle.geojson", **options):
    Path(name).write_bytes(text.encode())
    return load_puzzles(name, **options)


def load_svg(body, page="", **options):
    namespaces = 'xmlns="http://www.w3.org/2000/svg" '
    namespaces += 'xmlns:inkscape="http://www.inkscape.org/namespaces/inkscape"'
    return load(f"<svg {namespaces} {page}>{body}</svg>", "puzzle.svg", **options)


def areas(puzzles):
    return [puzzles[0].target.area, *sorted(shapely.area(puzzles[0].fragments))]


def test_generated_sets_come_back_with_their_solutions():
    command(
        "generate --count 3 --target l-shape --rotations 4 --flips --split validation -o set.jsonl"
    )
    puzzles, expected = (
        load_puzzles("set.jsonl"),
        solution_of(2, target="l-shape", rotations=4, flips=True),
    )
    assert puzzles[2].fragments == expected.puzzle.fragments
    assert (puzzles[2].rotations, puzzles[2].flips, puzzles.solutions[2].poses) == (
        4,
        True,
        expected.poses,
    )


def test_saved_puzzles_keep_whole_and_partial_solutions_and_a_missing_target():
    whole = solution_of(num_fragments=3, rotations=4)
    partial = replace(whole, poses=[None, *whole.poses[1:]])
    loose = Puzzle(None, whole.puzzle.fragments, "free", properties=[{"unit": "mm"}, {}, {}, {}])
    solutions = [whole, partial, Assembly(loose, whole.poses), None]
    save_puzzles("set.jsonl", [*solutions[:3], loose])
    saved = load_puzzles("set.jsonl")
    assert list(saved) == [whole.puzzle, whole.puzzle, loose, loose]
    assert list(saved.solutions) == solutions and saved[3].properties[0] == {"unit": "mm"}
    lines = Path("set.jsonl").read_text().splitlines()
    assert [json.loads(line)["puzzle"]["format"] for line in lines] == [3] * 4
    save_puzzles("again.jsonl", saved)
    assert Path("again.jsonl").read_text().splitlines() == lines
    with pytest.raises(ValueError, match="another puzzle"):
        save_puzzles("set.jsonl", [solution_of().puzzle], [whole])


def test_a_null_name_falls_back_on_the_files():
    text = json.dumps(document()).replace('"format": 1', '"format": 1, "name": null')
    assert load(text, "tiles.geojson")[0].name == "tiles"


def test_stored_puzzles_of_format_1_open_whole():
    puzzles = load_puzzles(STORED / "puzzles-1.jsonl")
    assert [(p.name, len(p.fragments), p.rotations, p.flips) for p in puzzles] == [
        ("train-0", 3, 4, True)
    ]
    assert puzzles.solutions[0].iou == pytest.approx(1)


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + json.dumps(document(), indent=2).replace("\n", "\r\n"),
        json.dumps(document(lambda ring: ring[::-1])),
        json.dumps(document(lambda ring: [*ring[1:], ring[1]])),
        json.dumps(document(lambda ring: [point for point in ring for _ in range(2)])),
        json.dumps(document(lambda ring: [np.mean(ring[:2], 0).tolist(), *ring[1:]])),
        json.dumps(document(lambda ring: [[*point, 7] for point in ring])),
        json.dumps([document()]),
        json.dumps(document()).replace(": 1,", ": 1.0,").replace(": 4}", ": 4.0}"),
        json.dumps(document(roles=("Target", " FRAGMENT"))),
    ],
)
def test_files_as_people_save_them_give_the_clean_result(text):
    assert load(text)[0] == load(json.dumps(document()))[0]


@pytest.mark.parametrize(("scale", "offset"), [(1e-12, 0), (1e12, 0), (0.1, 1e8), (1e-3, -5e6)])
def test_tiny_huge_and_distant_coordinates_are_solved(scale, offset):
    puzzle = load(json.dumps(document(lambda ring: (np.array(ring) * scale + offset).tolist())))[0]
    assert solve(puzzle, evaluations=500).iou > 0.9999


def test_an_outline_may_touch_itself():
    bow = [[0, 0], [2, 0], [2, 2], [4, 2], [4, 8], [2, 8], [2, 2], [0, 2], [0, 0]]
    assert (
        load(json.dumps(document(lambda ring: bow if ring is SQUARE else ring)))[0].target.area
        == 16
    )


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ('"format": 1', '"format": 4', "line 2: .*Upgrade"),
        ("[14, 0], [10, 4]", "[14, 4], [14, 0], [10, 3]", "line 2: Shape 's1' crosses itself"),
        ("[14, 0]", "[NaN, 0]", "Shape 's1' .*NaN"),
        ("[10, 0]", "[NaN, 0]", "Shape 's1' .*NaN"),
        ("[14, 0]", '"x"', "Shape 's1' has a malformed geometry"),
        ('"fragment"', '"piece"', "Unknown role 'piece'"),
        ('"fragment"', '"target"', "Several features"),
        ("[4, 0], [4, 4], [0, 4]", "[40, 0], [40, 40], [0, 40]", "0.01 times .* factor of 10"),
        ('"features"', '"shapes"', "line 2: This is no GeoJSON"),
        ("}]}", "}", "line 2 is not valid JSON"),
    ],
)
def test_a_malformed_file_is_refused_with_its_line(old, new, cause):
    good = json.dumps(document())
    with pytest.raises(ValueError, match=cause):
        load(f"{good}\n{good.replace(old, new)}\n", "set.jsonl")


@pytest.mark.parametrize("name", ["a.geojson", "a.svg", "a.dxf", "a.csv"])
def test_empty_and_oversized_files_are_refused(name):
    with pytest.raises(ValueError, match="empty"):
        load(" \n", name)
    with Path(name).open("wb") as file:
        file.truncate(2**30)
    with pytest.raises(ValueError, match="1,024 MiB; the limit"):
        load_puzzles(name)


def test_an_assembled_drawing_is_scrambled_and_keeps_its_answer():
    pieces = solution_of(target="hexagon").placed
    features = [
        {"properties": {"name": i}, "geometry": p.__geo_interface__} for i, p in enumerate(pieces)
    ]
    text = json.dumps({"type": "FeatureCollection", "features": features})
    puzzles = load(text)
    assert "union" in puzzles.notes[0] and puzzles[0].target.area == pytest.approx(0.75)
    assert puzzles[0] == load(text)[0] != load(text, seed=1)[0]
    for properties, placed in zip(
        puzzles[0].properties[1:], puzzles.solutions[0].placed, strict=True
    ):
        assert placed.hausdorff_distance(pieces[properties["name"]]) < 1e-12
    assert all(abs(fragment.centroid.x) < 0.3 for fragment in puzzles[0].fragments)


@pytest.mark.parametrize(
    "target",
    [
        '<rect id="target" width="4" height="4"/>',
        '<rect inkscape:label="Target" width="4" height="4" fill="none"/>',
        '<g inkscape:label="target"><g transform="scale(2)"><rect width="2" height="2"/></g></g>',
        '<path d="M0 0H4V4H0V0" fill="none" stroke="red"/>',
        '<symbol id="s"><rect width="4" height="4"/></symbol><use href="#s"/>',
    ],
)
def test_svg_targets_are_marked_or_inferred(target):
    unseen = (
        '<text>7</text><g style="display:none"><circle r="9"/></g>'
        '<circle r="9" visibility="hidden"/>'
        '<circle r="9" opacity="0"/><mask><circle r="9"/></mask><image href="absent.png"/>'
    )
    assert areas(load_svg(unseen + PIECES + target)) == [16, 4, 4, 8]


def test_svg_comes_in_the_pages_unit_with_y_up():
    body = f'<g transform="translate(1 2)"><rect id="target" width="4" height="4"/>{PIECES}</g>'
    puzzle = load_svg(body, 'width="100mm" height="100mm" viewBox="0 0 50 50"')[0]
    assert puzzle.target.bounds == pytest.approx((2, -12, 10, -4))
    assert puzzle.properties[0]["unit"] == "mm"


def test_svg_curves_arcs_and_holes_keep_their_area():
    washer = '<path d="M-9 0A9 9 0 0 0 9 0A9 9 0 0 0 -9 0Z M-5 0A5 5 0 0 1 5 0A5 5 0 0 1 -5 0Z"/>'
    body = (
        f'<g transform="skewX(30)"><circle id="target" r="9"/>{washer}<circle cx="30" r="5"/></g>'
    )
    assert areas(load_svg(body)) == pytest.approx(np.pi * np.array([81, 25, 56]), rel=2e-3)


@pytest.mark.parametrize(
    "cuts",
    [
        '<path d="M10 0V20M10 5H40"/>',
        '<path d="M10 .3V19.8"/><line x1="10.4" y1="5" x2="39.7" y2="5"/>',
        '<polyline points="10,-3 10,25"/><path d="M9.7 5H44"/>',
    ],
)
@pytest.mark.parametrize(
    "page", ["", '<rect x="-20" y="-20" width="90" height="90" fill="white"/>']
)
def test_cut_lines_are_snapped_and_become_pieces(cuts, page):
    puzzles = load_svg(f'{page}{BORDER}<g stroke="red" fill="none">{cuts}</g>')
    assert areas(puzzles) == pytest.approx([800, 150, 200, 450])
    assert puzzles.solutions[0].iou == pytest.approx(1)


def test_a_kerf_between_assembled_pieces_is_part_of_the_target():
    puzzles = load_svg('<rect width="10" height="20"/><rect x="10.1" width="20" height="20"/>')
    assert areas(puzzles) == pytest.approx([602, 200, 400])


def test_a_close_background_is_not_taken_for_the_target():
    pieces = '<rect width="10" height="20"/><rect x="10" width="20" height="20"/>'
    puzzles = load_svg(f'<rect x="-1" y="-1" width="32" height="22" fill="white"/>{pieces}')
    assert areas(puzzles) == pytest.approx([600, 200, 400]) and "only the page" in puzzles.notes[0]


def test_lines_alone_can_draw_the_border_too():
    lines = '<path stroke="red" fill="none" d="M0 0H40M40 0V20M40 20H0M0 20V0M10 0V20"/>'
    assert areas(load_svg(lines)) == pytest.approx([800, 200, 600])


def test_a_target_may_be_named_built_in_or_in_another_file():
    loose = PIECES + '<rect id="tile" x="50" width="3" height="3"/>'
    assert load_svg(loose)[0].target is None
    assert areas(load_svg(loose, target="tile"))[0] == 9
    assert areas(load_svg(loose, target="hexagon"))[0] == pytest.approx(25)
    Path("frame.svg").write_text(
        '<svg width="1in" height="1in" viewBox="0 0 96 96"><rect width="5" height="5"/></svg>'
    )
    assert areas(load_svg(loose, target="frame.svg"))[0] == pytest.approx(25)


def test_svg_follows_no_entity_and_no_endless_clone():
    Path("inside.xml").write_text(PIECES)
    with pytest.raises(ValueError, match="undefined entity"):
        load('<!DOCTYPE svg [<!ENTITY e SYSTEM "inside.xml">]><svg>&e;</svg>', "a.svg")
    with pytest.raises(ValueError, match="without end"):
        load_svg('<g id="a"><use href="#a"/></g>')
    doubling = "".join(
        f'<g id="g{i}">' + f'<use href="#g{i + 1}"/>' * 2 + "</g>" for i in range(40)
    )
    with pytest.raises(ValueError, match="the limit is"):
        load_svg(doubling)


def large_set():
    """The last puzzle has most fragments, and the one before it most vertices."""
    lines = [json.dumps(document())] * 150
    lines[3] = json.dumps(document(lambda ring: [point for point in ring for _ in range(9)]))
    lines[7] = lines[7].replace('"rotations": 4', '"rotations": 6, "flips": true')
    lines[-2] = lines[-2].replace("[4, 4], [0, 4]", "[4, 4], [2, 4.1], [0, 4]")
    last = document()
    last["features"].append(last["features"][-1])
    return [*lines[:-1], json.dumps(last)]


def test_a_large_set_is_read_as_it_is_used():
    lines = large_set()
    lines[120] = lines[120].replace("[14, 0]", '"x"')
    lines[130] = lines[130].replace(":", "", 1)
    puzzles = load("\n".join(lines), "set.jsonl")
    assert len(puzzles) == 150 and puzzles[-1].name == "set-150" and puzzles[5] is puzzles[5]
    assert [p.name for p in puzzles[10:][::-1][:2]] == ["set-150", "set-149"]
    assert puzzles.solutions[0] is None and len(puzzles.divide(0.9, 0.1, seed=1)[0]) == 135
    with pytest.raises(ValueError, match="line 121: Shape 's1' has a malformed"):
        puzzles[120]
    with pytest.raises(ValueError, match="line 121: Shape 's1' has a malformed"):
        PuzzleSource(puzzles=puzzles)
    with pytest.raises(ValueError, match="line 131 is not valid JSON"):
        PuzzleSource(puzzles=puzzles[121:])
    command("solve set.jsonl --index 149")


def test_a_large_set_sizes_an_environment_as_a_list_would():
    puzzles = load("\n".join(large_set()), "set.jsonl")
    for given in (puzzles, pickle.loads(pickle.dumps(puzzles)), list(puzzles)):
        source = PuzzleSource(puzzles=given, obs_type="vertices")
        sizes = source.num_fragments, source.max_vertices, source.rotations, source.flips
        assert sizes == (4, 5, 12, True)


@pytest.fixture
def stand_in(monkeypatch):
    """In the solver's place: it moves nothing, claims two groups, and runs out of time."""
    limits = []

    def answer(puzzle, time_limit, progress=None, picture=None):
        limits.append(time_limit)
        poses, seams = [Pose(0, 0)] * len(puzzle.fragments), (Seam((0, 2), 0.5),)
        return Answer(puzzle, poses, groups=((0, 2), (1,)), seams=seams, out_of_time=True)

    monkeypatch.setattr(SOLVER.replace(":", "."), answer)
    load(json.dumps(document()))
    return limits


def test_with_no_target_the_command_reports_groups_and_seams(stand_in, capsys):
    for suffix in ("geojson", "svg", "png", "html", "dxf"):
        command(f"solve puzzle.geojson --target none -o out.{suffix}")
    said = capsys.readouterr()
    assert "3 pieces in 2 groups, the largest of 2; 1 seam, 1 doubtful" in said.out
    assert "--time-limit 180" in said.out and "IoU" not in said.out and stand_in[0] == 60
    joins = {"groups": [[0, 2], [1]], "seams": [{"fragments": [0, 2], "confidence": 0.5}]}
    assert json.loads(Path("out.geojson").read_text())["answer"] == joins
    stored = json.loads(ElementTree.parse("out.svg").find("{*}metadata").text)
    assert stored == {"poses": [{"x": 0, "y": 0, "angle": 0, "flip": False}] * 3, **joins}
    assert load_puzzles("out.geojson")[0].target is None


def test_pictures_are_one_puzzle_and_are_never_replaced(stand_in):
    Path("scans").mkdir()
    for name, count in (("a", 2), ("b", 1)):
        sheet = Image.new("RGB", (400, 200), "white")
        for left in range(40, 200 * count, 200):
            ImageDraw.Draw(sheet).polygon([(left, 40), (left + 120, 50), (left + 30, 160)], "navy")
        sheet.save(f"scans/{name}.png", dpi=(254, 254))
    puzzle = load_puzzles("scans")[0]
    assert puzzle.fragments == load_puzzles(["scans/a.png", "scans/b.png"])[0].fragments
    assert (puzzle.target, puzzle.flips, puzzle.properties[0]) == (None, False, {"unit": "mm"})
    assert shapely.area(puzzle.fragments) == pytest.approx([70.5] * 3, rel=0.05)
    command("solve scans/a.png scans/b.png -o guide.html")
    for _ in range(2):
        command("solve scans -o scans/solved.png")
    assert "never replaced" in complaint("solve scans -o scans/b.png")


def test_the_answer_is_written_though_nobody_reads_the_report(stand_in, monkeypatch):
    def closed(text):
        if text:
            raise BrokenPipeError

    monkeypatch.setattr("sys.stdout.write", closed)
    with pytest.raises(SystemExit):
        command("solve puzzle.geojson -o out.svg")
    assert Path("out.svg").exists() and stand_in == [10]


def test_a_filled_target_with_a_piece_left_over_is_not_called_exact(capsys):
    load(large_set()[-1])
    command("solve puzzle.geojson")
    said = capsys.readouterr().out
    assert "1 piece left over" in said and "exact" not in said
