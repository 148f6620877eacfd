"""The solver on printed tiles, where only colour says what goes where."""

import io
from dataclasses import replace
from functools import cache

import numpy as np
import pytest
import shapely
import torch
from helpers import solution_of
from PIL import Image
from scipy.ndimage import gaussian_filter

from shape_assembly_agents import solve
from shape_assembly_agents.colour.dataset import cut_into_tiles
from shape_assembly_agents.colour.inference import shipped_colour_model
from shape_assembly_agents.colour.strips import WEARS
from shape_assembly_agents.colour.training import ColourConfig, ColourNetwork
from shape_assembly_agents.solver.faces import run_score
from shape_assembly_agents.weights.reading import shipped
from shape_assembly_agents.weights.store import load_weights
from shape_assembly_env import Assembly, Face, Pose, Puzzle, make_agent, neighbours, score
from shape_assembly_env.drawing.finished import finished_png

COLUMNS, ROWS, ENOUGH = 6, 4, 600


@cache
def picture(width=COLUMNS * 24, height=ROWS * 24, blur=5):
    noise = np.random.default_rng(0).normal(size=(height, width, 3))
    smooth = gaussian_filter(noise, (blur, blur, 0))
    return (128 + 40 * smooth / smooth.std()).clip(0, 255).astype(np.uint8)


def cut(size=(24, 24), rotations=1, flips=False, worn=0, rubbed=0, frame=True, blur=5):
    """Tiles that lack `worn` pixels on each side, and whose next `rubbed` ones are black."""
    (width, height), rng = size, np.random.default_rng(1)
    pixels, tiles = picture(COLUMNS * width, ROWS * height, blur), []
    for row, column in rng.permutation(list(np.ndindex(ROWS, COLUMNS))):
        image = pixels[row * height :, column * width :][worn : height - worn, worn : width - worn]
        inner = image[rubbed : len(image) - rubbed, rubbed : image.shape[1] - rubbed]
        image = np.pad(inner, ((rubbed, rubbed), (rubbed, rubbed), (0, 0)))
        angle = rng.uniform(0, 360) if rotations == "free" else 360 / rotations * rng.integers(4)
        pose = Pose(0, 0, angle % 360, flips and bool(rng.integers(2)))
        x, y = width / 2 - worn, height / 2 - worn
        to_pixels = pose.move(np.eye(2)).T * [[1], [-1]]
        face = Face(image, np.column_stack([to_pixels, (x, y)]))
        place = Pose((column + 0.5) * width, (ROWS - row - 0.5) * height)
        tiles.append(
            (pose.inverse().apply(shapely.box(-x, -y, x, y)), face, pose.followed_by(place))
        )
    fragments, faces, poses = zip(*tiles, strict=True)
    target = shapely.box(0, 0, COLUMNS * width, ROWS * height) if frame else None
    return Assembly(Puzzle(target, fragments, rotations, flips, faces=faces), poses)


def pixels_of(assembly):
    return np.asarray(Image.open(io.BytesIO(finished_png(assembly))))


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"rotations": 4},
        {"rotations": 4, "frame": False},
        {"rotations": 8, "flips": True},
        {"rotations": "free", "size": (32, 20)},
        {"rotations": 2, "size": (20, 32)},
        {"worn": 1},
        {"worn": 2},
        {"rubbed": 1},
    ],
)
def test_tiles_are_put_back(options):
    truth = cut(**options)
    answer = solve(truth.puzzle, evaluations=ENOUGH)
    found = score(answer, truth)
    assert (found.recall, found.in_place, len(answer.groups)) == (1, 1, 1)
    assert [seam.fragments for seam in answer.seams] == neighbours(truth)
    assert np.mean([seam.confidence >= 0.9 for seam in answer.seams]) > 0.7
    assert not answer.notes


@pytest.mark.parametrize("wear", [{"noise": 0.005}, {"chips": 0.05}])
def test_the_environments_worn_tiles_are_put_back(wear):
    truth = solution_of(
        cuts="tiles", num_fragments=16, picture=lambda *_: picture(96, 96), rotations=4, **wear
    )
    assert score(solve(truth.puzzle, evaluations=2 * ENOUGH), truth).recall > 0.9


def test_with_no_frame_the_print_shows_how_far_apart_worn_tiles_lay():
    truth = cut(worn=2, frame=False, blur=3.5)
    assert score(solve(truth.puzzle, evaluations=ENOUGH), truth).recall > 0.8


def test_the_finished_picture_has_the_very_pixels():
    assert np.array_equal(pixels_of(solve(cut().puzzle)), picture())
    turned = pixels_of(solve(cut(rotations=4).puzzle))
    assert any(np.array_equal(np.rot90(turned, quarters), picture()) for quarters in (0, 2))


def test_the_finished_picture_closes_cracks_and_leaves_holes():
    truth = cut(size=(80, 80), worn=1)
    assert pixels_of(truth).shape[2] == 3  # Nothing is transparent.
    holed = pixels_of(replace(truth, poses=[None, *truth.poses[1:]]))
    assert (holed[2:-2, 2:-2, 3] == 0).sum() == pytest.approx(80**2, rel=0.1)
    with pytest.raises(ValueError, match="No piece found a place"):
        finished_png(replace(truth, poses=[None] * len(truth.poses)))


def test_missing_and_surplus_tiles_cost_only_themselves():
    truth = cut()
    puzzle = truth.puzzle
    fewer = Puzzle(puzzle.target, puzzle.fragments[1:], faces=puzzle.faces[1:])
    answer = solve(fewer, evaluations=ENOUGH)
    assert score(answer, Assembly(fewer, truth.poses[1:])).in_place == 1
    stranger = Face(255 - puzzle.faces[0].image, puzzle.faces[0].transform)
    more = Puzzle(
        puzzle.target, [*puzzle.fragments, puzzle.fragments[0]], faces=[*puzzle.faces, stranger]
    )
    answer = solve(more, evaluations=ENOUGH)
    assert answer.poses[-1] is None and answer.fills_target and answer.groups[1] == (24,)


def test_blank_tiles_fill_their_frame_with_no_sure_seam():
    puzzle = cut().puzzle
    blank = [Face(np.full_like(face.image, 255), face.transform) for face in puzzle.faces]
    answer = solve(replace(puzzle, faces=blank), evaluations=ENOUGH)
    assert answer.fills_target and max(seam.confidence for seam in answer.seams) < 0.9


def test_tiles_follow_corrections():
    truth = cut()
    true = neighbours(truth)
    strangers = next((0, other) for other in range(1, 24) if (0, other) not in true)
    answer = solve(truth.puzzle, evaluations=ENOUGH, together=[strangers], apart=[true[-1]])
    seams = dict(answer.seams)
    assert seams[strangers] == 1 and true[-1] not in seams and not answer.notes


def test_threads_and_a_short_budget_change_nothing_but_the_time():
    puzzle = cut(rotations=4, worn=2).puzzle
    one, two = (solve(puzzle, evaluations=ENOUGH, threads=threads) for threads in (1, 2))
    assert one.poses == two.poses
    assert solve(puzzle, evaluations=1).out_of_time


@pytest.mark.parametrize("wear", range(len(WEARS)))
def test_the_kernel_scores_a_seam_as_training_does(wear):
    sample = cut_into_tiles(picture(280, 280), WEARS[wear], np.random.default_rng(0))
    network = load_weights(None, ColourNetwork, ColourConfig, "colour")
    model, length = shipped_colour_model(), len(sample.windows.inputs) // sample.sides
    features = model(sample.windows, wear)[None]
    with torch.no_grad():
        read = [each.view(sample.sides, length, -1) for each in network(sample.windows, wear)]
        for own, other in (sample.mates[0], (0, 201)):
            sides = [each[own] for each in read], [each[other].flip(0) for each in read]
            expected = network.scores(*sides, wear).item()
            found = model.point_weights[wear] * run_score(
                features, 0, own * length, other * length, length
            )
            assert found == pytest.approx(expected, abs=0.01)


def test_gaps_that_are_too_wide_for_colour_are_called_so():
    wide, narrow = (cut(size=(48, 48), worn=worn, blur=2).puzzle for worn in (8, 0))
    answer = solve(wide, evaluations=ENOUGH)
    assert "too wide" in answer.notes[0] and max(seam.confidence for seam in answer.seams) < 0.9
    assert not solve(narrow, evaluations=ENOUGH).notes


def test_the_agent_passes_its_colour_weights_on():
    with pytest.raises(ValueError, match="for the agent matcher, not colour"):
        make_agent(f"solver(colour={shipped('matcher')})").assemble(cut().puzzle, None)
