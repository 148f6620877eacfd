"""The one way to draw an assembly: frames, animations and galleries."""

import io

import numpy as np
import pytest
import shapely
from helpers import solution_of
from PIL import Image, ImageColor

from shape_assembly_env import Assembly, Pose, Puzzle, evaluate
from shape_assembly_env.drawing import palette
from shape_assembly_env.drawing.animation import stages_of
from shape_assembly_env.drawing.frame import HEIGHT, draw_frame, frames_of
from shape_assembly_env.pages.report.gallery import gallery_png

# The pixels of a target's side, in a frame.
SIDE = HEIGHT / 1.2


def where(picture, colour):
    return (np.asarray(picture) == ImageColor.getrgb(colour)).all(2)


@pytest.mark.parametrize(("scale", "offset"), [(1, 0), (1e-9, 0), (1, 1e9)])
def test_a_frame_shows_gaps_overlap_and_overhang_where_they_are(scale, offset):
    half = shapely.box(0, 0, scale / 2, scale)
    target = shapely.box(offset, 0, offset + scale, scale)
    poses = [Pose(offset - 0.1 * scale, 0), Pose(offset + 0.2 * scale, 0), Pose(1e12, 0), None]
    frame = draw_frame(Assembly(Puzzle(target, [half] * 4), poses))
    spans = {
        palette.OVERHANG: (-0.1, 0),
        palette.fragment_colour(0): (0, 0.2),
        palette.OVERLAP: (0.2, 0.4),
        palette.fragment_colour(1): (0.4, 0.7),
        palette.GAP: (0.7, 1),
    }
    for colour, span in spans.items():
        columns = np.flatnonzero(where(frame[100:200], colour).mean(0) > 0.2)
        assert (columns[[0, -1]] - 0.1 * SIDE) / SIDE == pytest.approx(span, abs=0.01)
    in_tray = [where(frame[:, HEIGHT:], palette.fragment_colour(i)).any() for i in range(4)]
    assert in_tray == [False, False, False, True]


def test_an_island_in_a_fragments_hole_is_drawn():
    island, ring = shapely.box(4, 4, 6, 6), shapely.box(0, 0, 10, 10) - shapely.box(2, 2, 8, 8)
    frame = draw_frame(Assembly(Puzzle(None, [shapely.MultiPolygon([island, ring])]), [Pose(0, 0)]))
    assert where(frame, palette.fragment_colour(0))[HEIGHT // 2, HEIGHT // 2]


def test_an_animations_frames_are_those_of_its_stages():
    stages = stages_of(solution_of(num_fragments=5))
    for frame, stage in zip(frames_of(stages), stages, strict=True):
        assert np.abs(np.asarray(frame, int) - draw_frame(stage)).mean() < 0.1


def test_no_panel_of_the_gallery_reaches_a_caption():
    gallery = Image.open(io.BytesIO(gallery_png(evaluate("random,oracle", episodes=2))))
    blank = where(gallery, palette.PAPER)[:, 140:].all(1)
    # The agents, two rows of boards with their captions, and the key.
    assert (blank[:-1] & ~blank[1:]).sum() == 6
