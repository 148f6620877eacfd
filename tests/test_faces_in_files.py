"""Faces in puzzle files, and shuffled mosaics."""

import base64
import io
import json
import pickle
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import shapely
from helpers import STORED, command, complaint
from PIL import Image

from shape_assembly_env import (
    Answer,
    Assembly,
    Face,
    Pose,
    Puzzle,
    load_puzzles,
    save_puzzles,
)
from shape_assembly_env.evaluation.games import Game, GameSettings, append_game, load_games
from shape_assembly_env.files import load_readings
from shape_assembly_env.files.formats.geojson.writing import answer_document, as_line
from shape_assembly_env.files.interpretation.reading import as_drawn
from shape_assembly_env.internal import limits
from shape_assembly_env.puzzle_set import PuzzleEntry

SQUARE = shapely.box(0, 0, 4, 4)
HALVES = [shapely.Polygon([(0, 0), (4, 0), (0, 4)]), shapely.Polygon([(4, 0), (4, 4), (0, 4)])]
NOISE = np.random.default_rng(0).integers(0, 256, (24, 36, 3), np.uint8)


def colours(points):
    """The picture on the square: red grows with x, and green with y."""
    points = np.asarray(points)
    return np.concatenate([60 * points, np.full_like(points[..., :1], 90)], axis=-1)


def assembled():
    centres = np.stack(np.meshgrid(*[(np.arange(40) + 0.5) / 10] * 2), axis=-1)
    face = Face(colours(centres).round().astype(np.uint8), [[10, 0, 0], [0, 10, 0]])
    return Puzzle(SQUARE, HALVES, 12, True, "halves", faces=[face, face])


def loose(target=SQUARE):
    """With a solution, and faces that no lossy format would keep."""
    poses = [Pose(-10, 0), Pose(-20, 0)]
    shapes = [pose.inverse().apply(half) for pose, half in zip(poses, HALVES, strict=True)]
    faces = [
        Face(NOISE[k:], [[np.pi, 0.1, pose.x * np.pi], [0, -5, 20]]) for k, pose in enumerate(poses)
    ]
    return Assembly(Puzzle(target, shapes, 4, name="loose", faces=faces), poses)


def assert_shows_the_picture(solution):
    puzzle = solution.puzzle
    for shape, face, pose in zip(puzzle.fragments, puzzle.faces, solution.poses, strict=True):
        points = shapely.get_coordinates(shape.buffer(-0.3))
        assert face.colours_at(points) == pytest.approx(colours(pose.move(points)), abs=2)


def data_url(image):
    image.save(png := io.BytesIO(), "PNG")
    return "data:image/png;base64," + base64.b64encode(png.getvalue()).decode()


def test_faces_come_back_exactly():
    plain = replace(loose(), puzzle=replace(loose().puzzle, faces=None))
    solutions = [loose(), loose(None), plain]
    save_puzzles("set.jsonl", solutions)
    for saved, given in zip(load_puzzles("set.jsonl").solutions, solutions, strict=True):
        assert (saved.puzzle.faces, saved.poses) == (given.puzzle.faces, given.poses)
    for target in ("none", "square"):
        assert load_puzzles("set.jsonl", target=target)[0].faces == loose().puzzle.faces
    assert "solution is for its own target" in load_puzzles("set.jsonl", target="square").notes[0]


def test_a_large_set_keeps_its_faces():
    save_puzzles("set.jsonl", [loose()] * 101)
    puzzles = pickle.loads(pickle.dumps(load_puzzles("set.jsonl")))
    assert puzzles[100].faces == puzzles.solutions[7].puzzle.faces == loose().puzzle.faces


def test_a_recorded_game_keeps_its_faces():
    entry = PuzzleEntry(loose().puzzle, loose())
    actions = ((0, -10, 0, 0, False), (1, -20, 0, 0, False))
    append_game(
        Path("games.jsonl"), Game(entry, GameSettings(32, 4, False, 0.9, True), actions, False, 1)
    )
    assert load_games(Path("games.jsonl"))[0].entry.puzzle.faces == entry.puzzle.faces


def test_stored_puzzles_of_format_3_open_whole():
    puzzles = load_puzzles(STORED / "puzzles-3.jsonl")
    assert puzzles[0].target.equals(SQUARE) and puzzles[1].target is None
    for solution in puzzles.solutions:
        assert_shows_the_picture(solution)


def test_assembled_faces_are_scrambled_and_tell_nothing_by_their_grids():
    save_puzzles("a.geojson", assembled())
    angles = set()
    for seed in range(4):
        solution = load_puzzles("a.geojson", seed=seed).solutions[0]
        assert_shows_the_picture(solution)
        angles |= {pose.angle for pose in solution.poses}
        for face in solution.puzzle.faces:
            height, width, _ = face.image.shape
            upright = [[10, 0, width / 2], [0, -10, height / 2]]
            assert face.transform == pytest.approx(np.array(upright))
    assert len(angles) > 3


def test_an_answer_has_the_files_own_pixels_where_the_pieces_lie():
    save_puzzles("a.geojson", assembled())
    reading = load_readings("a.geojson")[0]
    turn = Pose(4, 0, 90)
    poses = [pose.followed_by(turn) for pose in reading.solution.poses]
    answer = as_drawn(Answer(reading.puzzle, poses), reading)
    Path("b.geojson").write_text(as_line(answer_document(answer)))
    written = load_readings("b.geojson")[0].drawn
    for face in written.faces:
        assert np.array_equal(face.image, assembled().faces[0].image)
        assert face.colours_at(turn.move([1, 3])) == pytest.approx(colours([1, 3]), abs=1)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (None, "a face, but not shape 2"),
        ({"image": "face.png"}, "Feature 2: .*starts with 'data:"),
        ({"image": "data:image/png;base64,AAAA"}, "damaged PNG"),
        ({"image": data_url(Image.fromarray(NOISE))[:202]}, "Shape 2: .*damaged PNG"),
        ({"image": data_url(Image.new("RGBA", (2, 2)))}, "opaque PNG"),
        ({"transform": [[1, 0], [0, 1]]}, "Shape 2: .*2 x 3"),
    ],
)
def test_a_bad_face_is_refused_with_its_place(change, cause):
    save_puzzles("a.jsonl", loose())
    document = json.loads(Path("a.jsonl").read_text())
    feature = document["features"][1]
    feature["face"] = change and feature["face"] | change
    Path("a.jsonl").write_text(json.dumps(document))
    with pytest.raises(ValueError, match=f"line 1: .*{cause}"):
        load_puzzles("a.jsonl")


def test_too_many_pixels_are_refused_in_a_file_as_a_whole(monkeypatch):
    save_puzzles("two.jsonl", [loose()] * 2)
    save_puzzles("three.jsonl", [loose()] * 3)
    vast = Face(NOISE[:1, :1], [[900, 0, 0], [0, 900, 0]])
    save_puzzles("vast.jsonl", replace(assembled(), faces=[vast, vast]))
    monkeypatch.setattr(limits, "MAX_FACE_PIXELS", 4000)
    readings = load_readings("two.jsonl")
    assert all(readings[index % 2].puzzle.faces for index in range(6))
    for work in (
        lambda: load_puzzles("three.jsonl"),
        lambda: load_puzzles("vast.jsonl"),
        lambda: save_puzzles("three.jsonl", [loose()] * 3),
    ):
        with pytest.raises(ValueError, match="the limit is 4,000"):
            work()


@pytest.mark.parametrize(("tile", "width", "height"), [(12, 12, 12), ((9, 8), 9, 8)])
def test_a_mosaic_is_cut_into_its_exact_pixels(tile, width, height):
    Image.fromarray(NOISE).save("a.png")
    puzzles = load_puzzles("a.png", tile=tile)
    puzzle = puzzles[0]
    assert puzzle.target.equals(shapely.box(0, 0, 36, 24)) and puzzles.solutions[0] is None
    assert (puzzle.rotations, puzzle.flips) == (1, False)
    corners = [(x, y) for y in range(0, 24, height) for x in range(0, 36, width)]
    for (x, y), shape, face in zip(corners, puzzle.fragments, puzzle.faces, strict=True):
        left, bottom, right, top = shape.bounds
        assert (right - left, top - bottom) == (width, height)
        assert np.array_equal(face.image, NOISE[y : y + height, x : x + width])
        assert np.array_equal(face.colours_at([left + 1.5, top - 0.5]), NOISE[y, x + 1])
    save_puzzles("a.geojson", puzzles)
    saved = load_puzzles("a.geojson")
    assert saved[0] == puzzle and saved.solutions[0] is None
    assert load_puzzles("a.png", tile=tile, rotations=4)[0].rotations == 4


def test_the_commands_read_mosaics_and_poses_move_tiles_from_where_they_lay(capsys):
    for name in ("a.png", "b.png"):
        Image.fromarray(NOISE).save(name)
    command("generate --puzzles . --tile 12 --count 2 -o set.jsonl")
    assert [puzzle.name for puzzle in load_puzzles("set.jsonl")] == ["a", "b"]
    command("show --tile 18x12 a.png -o read.png")
    assert "a: 4 pieces, and a target of area 864." in capsys.readouterr().out
    reading = load_readings("a.png", tile=12)[0]
    moved = as_drawn(Assembly(reading.puzzle, [Pose(6, 6)] * 6), reading)
    assert moved.poses[:2] == (Pose(0, -12), Pose(-12, -12))
    assert "needs a mosaic" in complaint("generate --tile 12 -o new.jsonl")


@pytest.mark.parametrize(
    ("name", "tile", "cause"),
    [
        ("a.png", 10, "10 x 10 pixels do not divide its 36 x 24.*squares of 2, 3, 4, 6, 12;"),
        ("a.png", (9, 7), "would: widths of 4, 6, 9, 12, 18, with heights of 3, 4, 6, 8, 12"),
        ("a.png", 0, "whole number of 1 or more"),
        ("a.png", (4, 4, 4), r"\(width, height\)"),
        ("big.png", 1, "6,400 tiles .* the limit"),
        ("tangram", 12, "cuts pictures"),
    ],
)
def test_a_tile_that_will_not_do_is_refused(name, tile, cause):
    Image.fromarray(NOISE).save("a.png")
    Image.new("RGB", (80, 80)).save("big.png")
    with pytest.raises(ValueError, match=cause):
        load_puzzles(name, tile=tile)
