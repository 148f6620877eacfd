"""Pieces against the box's picture."""

import runpy
from dataclasses import replace
from functools import cache, partial
from pathlib import Path

import numpy as np
import pytest
from PIL import ExifTags, Image

from shape_assembly_agents import locate, solve
from shape_assembly_env import Face, Puzzle, save_puzzles, score
from shape_assembly_env.cli import main
from shape_assembly_env.pictures import finished_png, guide_html, read_scan

LIDS = runpy.run_path(str(Path(__file__).parents[1] / "benchmarks" / "lids.py"))
SEED = 1


def blots(side, across, seed):
    """A picture with no plain part, so that every piece can be found."""
    colours = np.random.default_rng(seed).integers(30, 220, (round(4 * across),) * 2 + (3,))
    return np.asarray(Image.fromarray(colours.astype(np.uint8)).resize((side, side)))


box = cache(partial(LIDS["box"], paint=blots))


def some_of(puzzle, count):
    return Puzzle(None, puzzle.fragments[:count], "free", faces=puzzle.faces[:count])


def turns_from_truth(poses, solution):
    pairs = zip(poses, solution.poses, strict=False)
    return np.array([abs((own.angle - true.angle + 180) % 360 - 180) for own, true in pairs if own])


@pytest.mark.parametrize(("cuts", "given", "count"), [("jigsaw", 1, None), ("voronoi", 6, 16)])
def test_a_few_pieces_are_found_on_a_slanted_lid_in_other_colours(cuts, given, count):
    solution, lid, truth = box(SEED, cuts, 16, 0.6)
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    lid.rotate(90, expand=True).save("lid.jpg", exif=exif, quality=90)
    places = locate(some_of(solution.puzzle, given), "lid.jpg", count)
    firsts = [own[0] for own in places]
    assert np.array([each[:2] for each in firsts]) == pytest.approx(truth[:given], abs=0.02)
    assert turns_from_truth(firsts, solution).max() < 20
    assert all(0.5 < sum(each.confidence for each in own) <= 1 + 1e-9 for own in places)


def test_a_wrong_picture_is_noticed_and_a_right_one_turns_the_answer_upright():
    solution, lid, truth = box(SEED, "jigsaw", 16, 0.3)
    lid.save("lid.png")
    box(SEED + 2, "jigsaw", 16, 0.3).lid.resize((100, 100)).save("other.png")
    with pytest.warns(UserWarning, match="not found"):
        places = locate(some_of(solution.puzzle, 4), "other.png", 16)
    assert max(own[0].confidence for own in places) < 0.7
    plain = solve(solution.puzzle, evaluations=5000)
    misled = solve(solution.puzzle, evaluations=5000, picture="other.png")
    assert replace(misled, notes=plain.notes) == plain
    assert "not found" in misled.notes[-1]

    upright = solve(solution.puzzle, evaluations=5000, picture="lid.png")
    lid.rotate(180).save("lid.png")
    inverted = solve(solution.puzzle, evaluations=5000, picture="lid.png")
    assert turns_from_truth(upright.poses, solution).max() < 2
    assert turns_from_truth(inverted.poses, solution).min() > 178
    assert upright.grids[0].cells[0][0] == inverted.grids[0].cells[3][3] == truth.sum(1).argmin()


def test_eroded_fragments_are_placed_by_the_picture_and_strangers_are_left_out():
    solution, lid, _ = box(SEED, "voronoi", 12, 0, eroded=12, damage=0.3)
    lid.save("fresco.png")
    own = solution.puzzle
    stranger = Face(255 - own.faces[0].image[::-1], own.faces[0].transform)
    puzzle = Puzzle(None, [*own.fragments, own.fragments[0]], "free", faces=[*own.faces, stranger])
    answer = solve(puzzle, evaluations=1, picture="fresco.png")
    assert answer.poses[-1] is None
    assert score(replace(solution, poses=answer.poses[:-1]), solution).assembled > 0.9
    assert finished_png(answer).startswith(b"\x89PNG")
    assert "<html" in guide_html(answer, None)


def test_the_picture_orders_tiles_whose_edges_show_nothing():
    solution, lid, _ = box(SEED, "tiles", 9, 0, pixels=64)
    lid.save("lid.png")
    faces = []
    for face in solution.puzzle.faces:
        image = np.full_like(face.image, 128)
        image[7:-7, 7:-7] = face.image[7:-7, 7:-7]
        faces.append(Face(image, face.transform))
    puzzle = replace(solution.puzzle, faces=faces)
    plain, led = (solve(puzzle, evaluations=3000, picture=each) for each in (None, "lid.png"))
    recalls = [score(replace(solution, poses=each.poses), solution).recall for each in (plain, led)]
    assert recalls[0] < recalls[1] == 1


def test_a_tiny_cut_out_is_read():
    image = Image.new("RGBA", (24, 20))
    image.paste("red", (5, 4, 17, 16))
    image.save("crumb.png")
    assert read_scan("crumb.png").outlines[0].area == pytest.approx(144, rel=0.05)


def test_the_command_prints_and_draws_the_places_and_refuses_bad_input(capsys):
    solution, lid, truth = box(SEED, "jigsaw", 16, 0.3)
    lid.save("lid.png")
    save_puzzles("pieces.jsonl", [some_of(solution.puzzle, 2)])
    command = ["locate", "pieces.jsonl", "--count", "16", "--picture"]
    main([*command, "lid.png", "-o", "places.png"])
    number, across, *_ = capsys.readouterr().out.splitlines()[2].split()
    assert (number, float(across[:-1])) == ("1", pytest.approx(100 * truth[0, 0], abs=2))
    assert (np.asarray(Image.open("places.png")) == (0, 255, 0)).all(2).any()
    for words, cause in [
        ([*command, "lost.png"], "no file lost.png"),
        ([*command, "pieces.jsonl"], "not a picture"),
        ([*command, "lid.png", "-o", "lid.png"], "never replaced"),
        (["solve", "tangram", "--picture", "lid.png"], "a print on them"),
    ]:
        with pytest.raises(SystemExit, match=cause):
            main(words)
