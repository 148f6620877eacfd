"""A face as data."""

import pickle

import numpy as np
import pytest
import shapely

from shape_assembly_env import Face, Pose, Puzzle
from shape_assembly_env.puzzle import moved_face

IMAGE = np.arange(18, dtype=np.uint8).reshape(2, 3, 3)
UPRIGHT = [[1, 0, 0], [0, -1, 2]]
BOX = shapely.box(0, 0, 3, 2)


def test_the_first_pixel_spans_zero_to_one():
    colours = Face(IMAGE, UPRIGHT).colours_at([(0.5, 1.5), (1, 1.5), (2.5, 0.5), (9, -9)])
    assert colours[:, 0].tolist() == [0, 1.5, 15, 15]


def test_a_moved_face_stays_on_its_fragment():
    face, pose = Face(IMAGE, UPRIGHT), Pose(40, -7, 33, flip=True)
    points = np.random.default_rng(0).random((20, 2)) * (3, 2)
    assert np.allclose(
        moved_face(face, pose).colours_at(pose.move(points)), face.colours_at(points)
    )


def test_puzzles_are_equal_only_if_their_faces_are():
    printed = Puzzle(BOX, [BOX], faces=[Face(IMAGE, UPRIGHT)])
    copy = pickle.loads(pickle.dumps(printed))
    assert copy == printed and hash(copy) == hash(printed)
    assert not copy.faces[0].image.flags.writeable
    assert printed != Puzzle(BOX, [BOX]) and printed.faces[0] != Face(IMAGE[::-1], UPRIGHT)


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: Face(IMAGE / 255, UPRIGHT), "uint8"),
        (lambda: Face(IMAGE[..., 0], UPRIGHT), r"\(H, W, 3\)"),
        (lambda: Face(IMAGE, np.eye(3)), "2 x 3"),
        (lambda: Face(IMAGE, [[1, 2, 0], [2, 4, 0]]), "invertible"),
        (lambda: Puzzle(BOX, [BOX], faces=[IMAGE]), "a Face for each"),
        (lambda: Puzzle(BOX, [BOX, BOX], faces=[Face(IMAGE, UPRIGHT)]), "2 fragments and 1 faces"),
    ],
)
def test_bad_faces_are_refused_with_their_cause(make, cause):
    with pytest.raises(ValueError, match=cause):
        make()
