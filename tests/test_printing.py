"""Pictures on generated puzzles, and what their faces must not give away."""

import hashlib
import json
import pickle
import shutil
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest
import shapely
from helpers import RING, STAR, solution_of
from PIL import Image

from shape_assembly_env import Face, Pose, Puzzle, PuzzleSource
from shape_assembly_env.generation.printing import photos
from shape_assembly_env.generation.scramble import scramble_puzzle, upright_face
from shape_assembly_env.generation.settings import CUTS
from shape_assembly_env.geometry import box_centre, longer_side
from shape_assembly_env.puzzle import moved_face

SPLITS = ("train", "validation", "test")
TURNED = {"rotations": "free", "flips": True}
SCENARIOS = [
    *({"cuts": cuts, **TURNED} for cuts in CUTS),
    {"cuts": "tiles", "num_fragments": 9, "rotations": 4, "flips": True, "missing": 2},
    {"cuts": "jigsaw", "target": STAR, "chips": 0.02, "noise": 0.002, "rotations": 8},
    {"target": ["hexagon", shapely.box(5, 5, 8, 7)], "missing": 1, "eroded": 2, "distorted": 2},
    {"target": RING, "num_fragments": (2, 5), **TURNED},
]


def ramps(size, rng):
    """Red tells the column, and green the row."""
    row, column = (np.indices((size, size)) + 0.5) / size * 255
    return np.dstack([column, row, np.full_like(row, 200)]).round().astype(np.uint8)


def static(size, rng):
    return rng.integers(0, 256, (size, size, 3), np.uint8)


def white(size, rng):
    return np.full((size, size, 3), 255, np.uint8)


def pixel_centres(face):
    """(H, W) points of the fragment."""
    row, column = np.indices(face.image.shape[:2]) + 0.5
    pixels = np.dstack([column, row]) - face.transform[:, 2]
    return shapely.points(pixels @ np.linalg.inv(face.transform[:, :2]).T)


def colour_of(puzzle):
    return tuple(puzzle.faces[0].colours_at(puzzle.fragments[0].centroid.coords[0]).round())


@pytest.mark.parametrize("scenario", SCENARIOS)
def test_the_same_fragments_show_the_picture_where_they_lay(scenario):
    plain, printed = solution_of(**scenario), solution_of(**scenario, picture=ramps)
    assert replace(printed.puzzle, faces=None) == plain.puzzle and printed.poses == plain.poses
    puzzle = printed.puzzle
    for shape, face, pose in zip(puzzle.fragments, puzzle.faces, printed.poses, strict=True):
        rim = shapely.get_coordinates(shape.segmentize(shape.length / 200))
        points = np.vstack([rim, shape.representative_point().coords])
        x, y = ((pose.move(points) - box_centre(puzzle.target)) / longer_side(puzzle.target)).T
        expected = np.column_stack([255 * (0.5 + x), 255 * (0.5 - y), np.full(len(x), 200)])
        np.testing.assert_allclose(face.colours_at(points), expected, atol=4)


@pytest.mark.parametrize("scenario", SCENARIOS[:-2])
def test_the_kernels_give_the_very_same_faces(scenario):
    source = PuzzleSource(**scenario, picture="generated")
    for draw in source.seeded(0).random((3, source.draw_size)):
        if rings := source.generator.ring_puzzle(draw, source.num_fragments):
            faces = source.entry_for(draw).puzzle.faces
            for face, ring_face in zip(faces, rings.print_faces(), strict=True):
                assert np.array_equal(face.image, ring_face.image)


@pytest.mark.parametrize("scenario", [SCENARIOS[4], SCENARIOS[5], *SCENARIOS[7:]])
def test_a_face_shows_nothing_outside_its_fragment(scenario):
    first = solution_of(**scenario, picture=static)
    target, shape, face = first.puzzle.target, first.puzzle.fragments[0], first.puzzle.faces[0]

    def changed_elsewhere(size, rng):
        row, column = ((np.indices((size, size)) + 0.5) / size - 0.5) * longer_side(target)
        x, y = box_centre(target)
        own = shapely.contains_xy(first.placed[0].buffer(1e-5 * target.length), x + column, y - row)
        return np.where(own[..., None], static(size, rng), 255).astype(np.uint8)

    second = solution_of(**scenario, picture=changed_elsewhere).puzzle
    assert second.faces[0] == face and second.faces[1] != first.puzzle.faces[1]
    pixels_away = shapely.distance(pixel_centres(face), shape) * face.transform[0, 0]
    assert not face.image[pixels_away > 1.8].any() and face.image[pixels_away == 0].all()


def test_the_outline_alone_decides_a_faces_grid_and_its_filled_pixels():
    tiles = solution_of(cuts="tiles", num_fragments=25, rotations=4, flips=True, picture=white)
    assert len(set(tiles.puzzle.faces)) == 1
    puzzle = solution_of(cuts="jigsaw", **TURNED, picture=white).puzzle
    sheet = Face(white(600, None), [[128, 0, 300], [0, -128, 300]])
    for shape, face in zip(puzzle.fragments, puzzle.faces, strict=True):
        height, width, _ = face.image.shape
        assert face.transform.tolist() == [[128, 0, width / 2], [0, -128, height / 2]]
        for pose in (Pose(0, 0), Pose(0.7531, -1.1, 33.3, True)):
            assert np.array_equal(upright_face(sheet, shape, pose).image, face.image)


def test_blur_tells_neither_turn_nor_place():
    """Blur lowers the contrast of static. Bilinear interpolation fails the same measure."""
    sheet = Face(static(400, np.random.default_rng(0)), [[1, 0, 200], [0, -1, 200]])
    tile, points = shapely.box(-60, -60, 60, 60), np.indices((120, 120)).T - 59.5
    poses = [Pose(0, 0), Pose(0.5, 0), Pose(0.5, 0.5), Pose(0.25, 7, 90), Pose(3, 3, 30, True)]
    ours = [upright_face(sheet, tile, pose).image[3:-3, 3:-3].std() for pose in poses]
    naive = [moved_face(sheet, pose.inverse()).colours_at(points).std() for pose in poses]
    assert max(ours) / min(ours) < 1.04 and max(naive) / min(naive) > 1.5


@pytest.mark.parametrize("rotations", [4, 8])
def test_tiles_that_lie_between_pixels_are_as_sharp_as_the_others(rotations):
    arguments = {"cuts": "tiles", "num_fragments": 9, "rotations": rotations, "picture_size": 500}
    contrasts = []
    for face in solution_of(**arguments, picture=static).puzzle.faces:
        row, column = np.array(face.image.shape[:2]) // 2
        middle = face.image[row - 55 : row + 55, column - 55 : column + 55].astype(float)
        contrasts += [np.diff(middle, axis=axis).std() for axis in (0, 1)]
    assert max(contrasts) / min(contrasts) < 1.04


def test_scrambling_an_assembled_puzzle_keeps_what_each_fragment_shows():
    halves = [shapely.box(0, 0, 2, 3), shapely.box(2, 0, 3, 3)]
    sheet = Face(ramps(90, None), [[30, 0, 0], [0, -30, 90]])
    solution = scramble_puzzle(Puzzle(None, halves, "free", True, faces=[sheet] * 2), "free", 3)
    for face, pose in zip(solution.puzzle.faces, solution.poses, strict=True):
        points = np.array([[0, 0], [0.3, 0.2]])
        assert face.transform[0, 1] == face.transform[1, 0] == 0
        assert np.abs(face.colours_at(points) - sheet.colours_at(pose.move(points))).max() < 1.5
    with pytest.raises(ValueError, match="Check the face's transform"):
        upright_face(Face(sheet.image, sheet.transform * 1e6), halves[0], Pose(0, 0))


def test_generated_pictures_vary_and_never_change():
    source = PuzzleSource(cuts="tiles", num_fragments=4, picture="generated", resolution=64)
    puzzles = [source.next_entry(source.seeded(seed)).puzzle for seed in range(40)]
    images = np.array([[face.image for face in puzzle.faces] for puzzle in puzzles])
    assert len({image.tobytes() for image in images.reshape(160, -1)}) == 160
    assert np.median(images.std((2, 3))) > 15 and images.mean((1, 2, 3, 4)).std() > 25
    assert hashlib.sha256(images.tobytes()).hexdigest()[:16] == "2e5803f1227cb131"


def test_picture_size_sets_the_faces_pixels_but_not_what_they_show():
    coarse, fine = (
        solution_of(cuts="tiles", num_fragments=4, picture="generated", picture_size=size).puzzle
        for size in (128, 256)
    )
    for small, large in zip(coarse.faces, fine.faces, strict=True):
        shrunk = large.image.reshape(64, 2, 64, 2, 3).mean((1, 3))
        assert np.abs(small.image - shrunk).mean() < 5
    many = solution_of(cuts="tiles", num_fragments=100, picture=white).puzzle
    assert many.faces[0].image.shape == (32, 32, 3)


def test_a_photo_is_upright_and_covers_the_target(tmp_path):
    photo, exif = Image.fromarray(ramps(120, None)).resize((120, 80)), Image.Exif()
    exif[0x0112] = 6  # It lies on its side.
    photo.rotate(90, expand=True).save(tmp_path / "photo.jpg", exif=exif, quality=95)
    arguments = {"target": shapely.box(0, 0, 3, 2), "num_fragments": 1}
    (face,) = solution_of(**arguments, picture=tmp_path / "photo.jpg").puzzle.faces
    corners = face.colours_at([[-1.5, 1], [1.5, -1]])
    np.testing.assert_allclose(corners, [[0, 0, 200], [255, 255, 200]], atol=8)


def test_what_is_transparent_is_printed_white():
    clear = solution_of(picture=lambda size, rng: Image.new("RGBA", (9, 5), (200, 0, 0, 0)))
    assert colour_of(clear.puzzle) == (255, 255, 255)


def save_photos(folder, numbers):
    folder.mkdir(exist_ok=True)
    for number in numbers:
        Image.new("RGB", (40, 40), (number, 9, 9)).save(folder / f"{number}.png")


def photos_by_split(folder):
    found = []
    for split in SPLITS:
        source = PuzzleSource(picture=folder, split=split, num_fragments=1, resolution=8)
        source, rng = pickle.loads(pickle.dumps(source)), source.seeded(0)
        draws = 250 if split == "train" else 60
        found.append({colour_of(source.next_entry(rng).puzzle)[0] for _ in range(draws)})
    return found


def test_a_folder_is_divided_among_the_splits_for_good(tmp_path):
    save_photos(tmp_path, range(30))
    before = photos_by_split(tmp_path)
    assert sorted(number for split in before for number in split) == list(range(30))
    assert all(before) and len(before[0]) > 15
    save_photos(tmp_path / "more", range(30, 36))
    for number in range(30):
        shutil.copy(tmp_path / f"{number}.png", tmp_path / "more" / f"copy {29 - number}.png")
    (tmp_path / "notes.txt").write_text("Not a picture.")
    after = photos_by_split(tmp_path)
    assert [split & set(range(30)) for split in after] == before
    assert sum(map(len, after)) == 36


def test_an_empty_split_is_refused_and_borrows_no_photo(tmp_path):
    save_photos(tmp_path, range(30))
    for number in photos_by_split(tmp_path)[2]:
        (tmp_path / f"{number:.0f}.png").unlink()
    with pytest.raises(ValueError, match=r"none falls in the test split.*add more pictures"):
        PuzzleSource(picture=tmp_path, split="test")
    (tmp_path / "drawing.svg").write_text("<svg/>")
    with pytest.warns(UserWarning, match="left out: drawing.svg"):
        PuzzleSource(picture=tmp_path)


def test_threads_share_a_folder_while_its_cache_fills_and_is_cleared(tmp_path, monkeypatch):
    save_photos(tmp_path, range(250))
    own = photos.photos_of(tmp_path, "train") * 3
    monkeypatch.setattr(photos, "_kept", {})
    monkeypatch.setattr(photos, "_KEPT_BYTES", 150 * photos.decoded(own[0], 8, 8).nbytes)
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-6)
    try:
        with ThreadPoolExecutor(4) as pool:
            shared = list(pool.map(lambda photo: photos.decoded(photo, 8, 8), own))
    finally:
        sys.setswitchinterval(interval)
    assert np.array_equal(shared, [photos.decoded(photo, 8, 8) for photo in own])


def test_a_description_changes_with_the_picture(tmp_path):
    def described(picture):
        return json.dumps(PuzzleSource(picture=picture).describe())

    def edited(size, rng):
        return static(size, rng)

    edited.__qualname__, path = "white", tmp_path / "0.png"
    save_photos(tmp_path, range(2))
    seen = [described(each) for each in (None, "generated", white, edited, path)]
    (tmp_path / "1.png").replace(path)
    assert len({*seen, described(path)}) == 6 and "picture" not in seen[0]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"picture": "generate"}, 'no file or folder generate. picture is "generated"'),
        ({"picture": ""}, "picture is empty"),
        ({"picture": np.zeros((9, 9, 3))}, "function of .size, rng., not ndarray"),
        ({"picture": lambda size, rng: rng.random((size, size, 3))}, "uint8 RGB .* float64"),
        ({"picture": lambda size, rng: None}, "uint8 RGB"),
        ({"picture": __file__}, "test_printing.py"),
        ({"picture_size": 64}, "needs a picture"),
        ({"picture": "generated", "picture_size": 10**5}, "from 8 to 2048"),
    ],
)
def test_bad_pictures_name_their_cause(arguments, cause):
    with pytest.raises((ValueError, FileNotFoundError), match=cause):
        solution_of(**arguments)
