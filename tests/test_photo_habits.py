"""Photos as people take them: retakes, built parts, small scraps, backs, and the lid."""

import io
import re
from dataclasses import replace
from functools import cache
from itertools import pairwise
from pathlib import Path

import numpy as np
import pytest
import shapely
from helpers import command
from PIL import Image
from scipy.interpolate import CubicSpline
from shapely import affinity

from shape_assembly_agents import solve
from shape_assembly_env import Answer, Assembly, Pose, Puzzle, neighbours
from shape_assembly_env.drawing.painting import fill_from
from shape_assembly_env.pictures import finished_png, read_scan
from shape_assembly_env.scans.combining import combine, verdicts_on
from shape_assembly_env.scans.reading import read_pages
from shape_assembly_env.scans.scan import Detection, Findings, SheetSource

SIDE, ROOM, GROUND = 90, 165, "#22252a"
PLENTY = 20_000  # evaluations
KNOB = np.array([0, 0.25, 0.41, 0.37 + 0.16j, 0.5 + 0.24j, 0.63 + 0.16j, 0.59, 0.75, 1])
CARD = np.full((8 * SIDE, 8 * SIDE, 3), (175, 165, 145), np.uint8)


@cache
def painting(seed=0):
    blotches = np.random.default_rng(seed).integers(90, 256, (20, 20, 3), np.uint8)
    return np.asarray(Image.fromarray(blotches).resize((8 * SIDE, 8 * SIDE)))


@cache
def jigsaw(columns=4, rows=3, seed=0):
    """Row by row, in the painting's pixels."""
    rng, lines = np.random.default_rng(seed), []
    corners = SIDE * (np.arange(columns + 1) + 1j * np.arange(rows + 1)[:, None])
    for grid in (corners, corners.T):
        for index, line in enumerate(grid):
            for start, end in pairwise(line):
                knots = KNOB + rng.normal(0, 0.014, (9, 2)) @ (1, 1j) + rng.uniform(-0.04, 0.04)
                knots[[0, -1]] = 0, 1
                curve = CubicSpline(range(9), knots)(np.linspace(0, 8, 50)[1:-1])
                curve = (curve if rng.random() < 0.5 else curve.conj())[
                    : 48 * (0 < index < len(grid) - 1)
                ]
                points = np.array([start, *(start + (end - start) * curve), end])
                lines.append(shapely.linestrings(points.real, points.imag))
    pieces = shapely.polygonize(lines).geoms
    assert len(pieces) == columns * rows
    return sorted(pieces, key=lambda each: (each.centroid.y // SIDE, each.centroid.x))


def scattered(shapes, seed=0, turn=360):
    """Poses in rows of four."""
    rng = np.random.default_rng(seed)
    places = [(np.array(divmod(i, 4))[::-1] + 0.6) * ROOM for i in range(len(shapes))]
    return [
        at(shape, *place + rng.uniform(-6, 6, 2), rng.uniform(0, turn))
        for shape, place in zip(shapes, places, strict=True)
    ]


def at(shape, x, y, angle=0):
    return Pose(*shape.centroid.coords[0]).inverse().followed_by(Pose(x, y, angle))


def photo(shapes, poses, picture, size=(700, 530)):
    image = Image.new("RGB", size, GROUND)
    for shape, pose in zip(shapes, poses, strict=True):
        origin, *ends = pose.inverse().move(np.array([[0.0, 0], [1, 0], [0, 1]]))
        fill_from(image, pose.apply(shape), picture, np.column_stack([*(ends - origin), origin]))
    return image


def page(shapes, poses, picture=CARD, view=(1, 0, 0, 1, 0, 0), size=(700, 530)):
    """What a perfect finder would report, through an affine `view`. Nothing is cut off."""
    to_table = np.linalg.inv([[*view[:2], view[4]], [*view[2:4], view[5]], [0, 0, 1]])
    image = photo(shapes, poses, picture, (900, 900))
    image = image.transform(size, Image.Transform.AFFINE, to_table[:2].ravel(), fillcolor=GROUND)
    jpeg = io.BytesIO()
    image.transpose(Image.Transpose.FLIP_TOP_BOTTOM).save(jpeg, "JPEG")
    seen = [affinity.affine_transform(each, view) for each in map(Pose.apply, poses, shapes)]
    detections = [
        Detection(each, 0.0, 0.97) for each in seen if each.within(shapely.box(0, 0, *size))
    ]
    source = SheetSource(Path(), (0, 0), 0, size)
    return Findings(
        f"{hash(view) % 99}.jpg", source, None, jpeg.getvalue(), tuple(detections), 0.0, ()
    )


def counts(*pages):
    return [sum(not each.objection for each in verdicts) for verdicts in verdicts_on(pages)]


SLANTED = 0.05, 0.86, -0.95, 0.08, 20, 680  # and turned by a quarter


@pytest.mark.parametrize("picture", [CARD, painting()], ids=["blank", "printed"])
def test_a_retake_and_an_overlap_count_each_piece_once(picture):
    shapes, poses = jigsaw(), scattered(jigsaw())
    first, again = page(shapes, poses, picture), page(shapes, poses, picture, SLANTED, (560, 760))
    scan = combine([first, again])
    assert len(again.detections) == 12 and scan.outlines == combine([first]).outlines
    assert f"12 shapes on {again.name} had been photographed before" in scan.notes[1]
    top = page(shapes, poses, picture, size=(700, 350))
    bottom = page(shapes, poses, picture, (1.1, 0, 0, 1.1, 0, -190), (780, 400))
    assert len(bottom.detections) == 8 and counts(top, bottom) == [8, 4]


def test_printed_pieces_count_once_even_if_they_were_moved():
    pages = [page(jigsaw(), scattered(jigsaw(), seed), painting()) for seed in (0, 1)]
    assert counts(*pages) == [12, 0]


@pytest.mark.parametrize("turn", [0, 360])
@pytest.mark.parametrize("pictures", [(CARD, CARD), (painting(1), painting(2))])
def test_the_twins_of_a_repeating_die_are_not_merged(pictures, turn):
    shapes = jigsaw(), jigsaw()[::-1]
    pages = [page(shapes[i], scattered(shapes[i], i, turn), pictures[i]) for i in (0, 1)]
    assert counts(*pages) == [12, 12]


@pytest.mark.parametrize("picture", [CARD, painting()], ids=["blank", "printed"])
@pytest.mark.parametrize("count", [1, 12])
def test_identical_tiles_are_not_merged_even_if_they_lie_alike(picture, count):
    tiles = [shapely.box(0, 0, SIDE, SIDE)] * count
    assert counts(*[page(tiles, scattered(tiles, turn=0), picture)] * 2) == [count, count]


def true_pairs(shapes):
    return neighbours(Assembly(Puzzle(None, shapes), [Pose(0, 0)] * len(shapes)))


@pytest.mark.parametrize("loose", [[1, 12, 19], range(10)], ids=["gaps and a hole", "half"])
def test_loose_pieces_go_round_a_built_part_and_into_its_holes(loose):
    pieces = jigsaw(5, 5)
    built = shapely.union_all([each for i, each in enumerate(pieces) if i not in loose])
    shapes = [pieces[i] for i in loose]
    poses = [*scattered(shapes), at(built, 350, 770, 5)]
    photo([*shapes, built], poses, painting(), (700, 1080)).save("table.png")
    scan = read_scan("table.png")
    assert [each.get("built") for each in scan.properties] == [None] * len(loose) + [True]
    answer = solve(scan.puzzle(), evaluations=PLENTY)
    assert [seam.fragments for seam in answer.seams] == true_pairs([*shapes, built])


def test_pieces_in_a_nearer_photo_are_not_taken_for_built_parts():
    far, near = jigsaw()[:8], jigsaw()[8:]
    pages = (
        page(far, scattered(far)),
        page(near, scattered(near), view=(2, 0, 0, 2, 0, 0), size=(1400, 400)),
    )
    assert [each.get("built") for each in combine(pages).properties] == [None] * 12


@cache
def scraps():
    """A page that was torn into four, around a small fifth."""
    rng, along = np.random.default_rng(2), np.linspace(-10, 610, 32)
    tears = [(along, 300 + rng.normal(0, 5, 32).cumsum() / 2), (290 + rng.normal(0, 4, 32), along)]
    tears = [shapely.linestrings(*tear) for tear in tears]
    small = shapely.Polygon([(262, 280), (290, 268), (318, 290), (305, 326), (280, 312)])
    lines = shapely.union_all([*tears, shapely.box(0, 0, 600, 600).exterior])
    return [*(part - small for part in shapely.polygonize(lines.geoms).geoms), small]


def test_a_small_scrap_is_used_and_the_intact_page_is_no_scrap():
    places = (230, 230, 20), (680, 230, 130), (230, 680, 260), (680, 680, 75), (455, 455, 50)
    poses = [at(shape, *place) for shape, place in zip(scraps(), places, strict=True)]
    sheet = page(scraps(), poses, painting(), size=(900, 900))
    intact = page([shapely.box(0, 0, 600, 600)], [Pose(80, 40, 3)], painting(), size=(800, 800))
    assert scraps()[4].area < 0.03 * scraps()[0].area and counts(intact, sheet) == [0, 5]
    answer = solve(combine([sheet]).puzzle(), evaluations=PLENTY)
    whole = shapely.union_all(answer.placed)
    assert len(answer.groups) == 1 and whole.area > 0.98 * whole.oriented_envelope.area


def test_a_small_scrap_is_found_between_large_ones():
    places = (230, 230, 20), (680, 230, 130), (230, 680, 260), (680, 680, 75), (455, 455, 50)
    poses = [at(shape, *place) for shape, place in zip(scraps(), places, strict=True)]
    photo(scraps(), poses, painting(), (900, 900)).save("scraps.png")
    areas = sorted(shapely.area(read_scan("scraps.png").outlines))
    assert areas == pytest.approx(sorted(shapely.area(scraps())), rel=0.1)


def test_a_shape_that_was_set_aside_can_be_kept_and_no_number_moves(capsys):
    shapes = [*jigsaw()[:7], shapely.box(40, 40, 140, 110)]
    photo(shapes, scattered(shapes), painting(), (700, 360)).save("a.png")
    pages = read_pages({"a.png": Path("a.png")})
    assert [each.label for each in combine(pages).sheets[0].set_aside] == ["A"]
    scan = combine(pages, keep=["A"])
    assert [each["number"] for each in scan.properties] == [1, 2, 3, 4, 5, 6, 7, "A"]
    with pytest.raises(ValueError, match="There is no shape B"):
        combine(pages, keep=["B"])
    command("show a.png --keep a")
    assert "8 pieces" in capsys.readouterr().out


def test_the_finished_puzzle_and_the_lid_are_no_sheets():
    whole = shapely.box(0, 0, 4 * SIDE, 3 * SIDE)
    photo([whole], [Pose(60, 40, 4)], painting(), (480, 380)).save("0.png")
    lid = Image.fromarray(painting(3)).resize((400, 400))
    for x, y in (60, 60), (230, 90), (150, 260):
        fill_from(
            lid,
            shapely.Point(x, y).buffer(40) | shapely.box(x, y, x + 80, y + 30),
            CARD // 4,
            np.eye(2, 3),
        )
    lid.save("1.png")
    photo(jigsaw(), scattered(jigsaw()), painting()).save("2.png")
    scan = read_scan(Path())
    assert [len(sheet.fragments) for sheet in scan.sheets] == [0, 0, 12]
    assert scan.notes[1].startswith("No loose pieces are on 0.png, 1.png.")


def photographed(shapes, sheets):
    fragments = list(map(Pose.apply, scattered(shapes), shapes))
    return Puzzle(None, fragments, "free", properties=[{}, *({"sheet": s} for s in sheets)])


@pytest.mark.parametrize("backs", [[7], [1, 2, 12, 19], []])
def test_pieces_that_lie_face_down_are_named_and_a_stray_is_not(backs):
    shapes = [Pose(0, 0, flip=i in backs).apply(each) for i, each in enumerate(jigsaw(5, 4))]
    answer = solve(photographed([*shapes, jigsaw(seed=1)[5]], "a" * 21), evaluations=PLENTY)
    named = re.findall(r"Turn these over.*: (.*)\.", " ".join(answer.notes))
    assert named == [", ".join(str(i + 1) for i in backs)] * bool(backs)
    assert not any(each for (a, b), each in answer.seams if (a in backs) != (b in backs))


def test_each_piece_may_have_a_photo_on_a_scale_of_its_own():
    scales = np.random.default_rng(0).uniform(0.75, 1.25, 20)
    shapes = list(map(affinity.scale, jigsaw(5, 4), scales, scales))
    answer = solve(photographed(shapes, range(1, 21)), evaluations=PLENTY)
    assert [seam.fragments for seam in answer.seams] == true_pairs(jigsaw(5, 4))


def test_a_clipped_knob_leaves_no_hole_in_the_picture_but_a_missing_piece_does():
    whole = page(jigsaw(), [Pose(20, 20)] * 12, painting())
    knobs = jigsaw()[5] - shapely.box(SIDE, SIDE, 2 * SIDE, 2 * SIDE).buffer(5)
    clipped = max(shapely.get_parts(jigsaw()[5] - knobs), key=lambda part: part.area)
    assert clipped.area < 0.97 * jigsaw()[5].area
    detections = (
        *whole.detections[:5],
        Detection(Pose(20, 20).apply(clipped), 0),
        *whole.detections[6:],
    )
    scan = combine([replace(whole, detections=detections)])
    scan = replace(scan, sheets=(replace(scan.sheets[0], source=None),))
    for missing, mode in (None, "RGB"), (6, "RGBA"):
        answer = Answer(scan.puzzle(), [None if i == missing else Pose(0, 0) for i in range(12)])
        assert Image.open(io.BytesIO(finished_png(answer, scan))).mode == mode
