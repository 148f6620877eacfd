"""The finished picture, painted from a scan's own pixels."""

import io
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
import pytest
import shapely
from helpers import command
from PIL import Image

from shape_assembly_agents.solver.camera.photos import TILT, Photos
from shape_assembly_env import Answer, Face, Pose
from shape_assembly_env.drawing import finished
from shape_assembly_env.evaluation.registry import SOLVER
from shape_assembly_env.pictures import finished_png, read_scan

SIDE, MARGIN = 600, 100
IN_PLACE = Pose(0, 0)


def printed(width=SIDE, grain=1.2):
    """So fine that a face cannot hold it."""
    noise = cv2.GaussianBlur(np.random.default_rng(0).normal(size=(SIDE, width, 3)), (0, 0), grain)
    return (128 + 30 * noise / noise.std()).clip(0, 255).astype(np.uint8)


def sheet_with(piece):
    """On a transparent background, whose hidden colour is magenta."""
    height, width = piece.shape[:2]
    sheet = Image.new("RGBA", (width + 2 * MARGIN, height + 2 * MARGIN), (255, 0, 255, 0))
    sheet.paste(Image.fromarray(piece), (MARGIN, MARGIN))
    return sheet


def pixels_of(answer, scan):
    return np.asarray(Image.open(io.BytesIO(finished_png(answer, scan))))


def error_between(found, wanted, inset=12):
    assert found.shape == wanted.shape
    return np.abs(found.astype(int) - wanted)[inset:-inset, inset:-inset].mean()


def test_the_command_paints_every_page_from_its_own_pixels_with_no_crack(monkeypatch):
    whole = printed(2 * SIDE)
    left, right = map(sheet_with, (whole[:, : SIDE - 4], whole[:, SIDE:]))
    left.save("scraps.tif", save_all=True, append_images=[right])
    poses = [IN_PLACE, Pose(SIDE, 0)]
    monkeypatch.setattr(SOLVER.replace(":", "."), lambda puzzle, *_, **__: Answer(puzzle, poses))
    command("solve scraps.tif --clean -o out.png")
    found = np.asarray(Image.open("out.png"))
    assert error_between(found, whole) < 4  # Outlines are traced to a fraction of a pixel.
    assert (found[..., 0].astype(int) - found[..., 1]).max() < 220  # No magenta shows.


def test_sheets_of_two_resolutions_are_painted_at_the_finer():
    whole = printed(2 * SIDE, grain=4)
    sheet_with(cv2.resize(whole[:, :SIDE], (300, 300))).save("1.png", dpi=(254, 254))
    sheet_with(whole[:, SIDE:]).save("2.png", dpi=(508, 508))
    scan = read_scan("1.png", "2.png")
    answer = Answer(scan.puzzle(), [Pose(-10, -10), Pose(25, -5)])
    assert error_between(pixels_of(answer, scan), whole) < 1


@pytest.fixture
def one_piece():
    sheet_with(printed(grain=4)).save("piece.png")
    return read_scan("piece.png")


def test_it_follows_the_solvers_corrections_of_camera_and_light(one_piece):
    photos = Photos(one_piece.puzzle())
    cameras = photos.upright()
    cameras[:, TILT] = 0.1, 0.05
    puzzle = photos.corrected(cameras)
    (face,) = puzzle.faces
    darker = Face((face.image * (0.8, 0.9, 1) + (9, 0, 0)).round().astype(np.uint8), face.transform)
    found = pixels_of(Answer(replace(puzzle, faces=[darker]), [IN_PLACE]), one_piece)
    rows, columns = np.random.default_rng(0).integers(20, SIDE - 20, (2, 2000))
    seen = (MARGIN + columns + 0.5) + 1j * (MARGIN + SIDE - rows - 0.5)
    flat = photos.rectify(cameras, seen, 0) + photos.centres[0]
    left, _, _, top = puzzle.fragments[0].bounds
    colours = found[(top - flat.imag).astype(int), (flat.real - left).astype(int), :3]
    wanted = printed(grain=4)[rows, columns] * (0.8, 0.9, 1) + (9, 0, 0)
    assert np.abs(colours - wanted).mean() < 2.5


def test_background_that_an_outline_took_in_gives_way_to_its_neighbour():
    green = np.full((SIDE, SIDE, 3), (0, 160, 0), np.uint8)
    sheet_with(green).save("both.tif", save_all=True, append_images=[sheet_with(green)])
    scan = read_scan("both.tif")
    bulge = shapely.box(600, 300, 760, 400)
    for index in (0, 1):
        outlines, poses = list(scan.outlines), [Pose(SIDE, 0)] * 2
        outlines[index], poses[index] = outlines[index].union(bulge), IN_PLACE
        wrong = replace(scan, outlines=tuple(outlines))
        assert np.abs(pixels_of(Answer(wrong.puzzle(), poses), wrong) - green[0, 0]).max() == 0


def test_too_large_a_picture_is_scaled_down_with_a_warning(one_piece, monkeypatch):
    monkeypatch.setattr(finished, "_MOST_PIXELS", 300**2)
    with pytest.warns(UserWarning, match="50% of the pieces' resolution"):
        assert pixels_of(Answer(one_piece.puzzle(), [IN_PLACE]), one_piece).shape == (300, 300, 3)


def test_a_picture_that_has_changed_is_not_painted(one_piece):
    sheet_with(printed()).save("piece.png")
    for _ in ("changed", "removed"):
        with pytest.raises(ValueError, match=r"piece\.png was changed or moved"):
            finished_png(Answer(one_piece.puzzle(), [IN_PLACE]), one_piece)
        Path("piece.png").unlink(missing_ok=True)
