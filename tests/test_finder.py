"""The finder's networks, the photos that it learns from, and what it makes of hard ones."""

import io
import os
import runpy
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import shapely
import torch
from helpers import ROOT, command, complaint
from PIL import Image
from safetensors.numpy import save_file

from shape_assembly_agents.finder import dataset, finding, inference, training
from shape_assembly_agents.finder.inference import FEATURES, OnnxUNet
from shape_assembly_agents.finder.instances import Instance, find_instances
from shape_assembly_agents.finder.photos.pieces import built_part
from shape_assembly_agents.finder.photos.textures import blurred, coverage, noise, to_rgb
from shape_assembly_agents.finder.strips import OFFSETS, normals_of, unroll
from shape_assembly_agents.finder.tracing import Trace
from shape_assembly_agents.finder.training import FinderConfig, FinderNetwork
from shape_assembly_agents.weights.reading import read_weights, shipped
from shape_assembly_env import PuzzleSource
from shape_assembly_env.files import SHIPPED
from shape_assembly_env.pictures import read_scan, scan_png
from shape_assembly_env.scans import reading

CIRCLE = np.exp(2j * np.pi * np.arange(200) / 200).view(float).reshape(-1, 2)


@pytest.fixture(scope="module")
def true_rings():
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(ROOT / "docs")
        return runpy.run_path(str(ROOT / "docs" / "make_photo.py"))["photographed"]()[1]


def errors(scan, rings, zoom=1):
    """The mean distance of each true ring from its outline, in the shipped photo's pixels."""
    assert len(scan.outlines) == len(rings)
    height = scan.sheets[0].size[1]
    found = shapely.transform(scan.outlines, lambda points: np.abs(points - (0, height)) / zoom)
    return [
        shapely.area(shapely.symmetric_difference(found, true)).min() / true.length
        for true in map(shapely.Polygon, rings)
    ]


@pytest.mark.filterwarnings("ignore::DeprecationWarning")  # The newer exporter needs onnxscript.
@pytest.mark.parametrize(("part", "anew"), [("masks", False), ("edges", False), ("edges", True)])
def test_onnx_runtime_computes_what_torch_does(part, anew, monkeypatch):
    if anew:
        for module in (inference, training):
            monkeypatch.setattr(module, "graph_file", lambda name: Path(f"{name}.onnx"))
        training.export_graphs()
    torch.manual_seed(0)
    network = FinderNetwork(FinderConfig())
    features = np.random.default_rng(0).standard_normal((48, 32, FEATURES), np.float32)
    weights = {name: tensor.numpy() for name, tensor in network.state_dict().items()}
    expected = network.get_submodule(part)(torch.from_numpy(features)[None])[0].detach()
    assert OnnxUNet(weights, part)(features) == pytest.approx(expected.numpy(), abs=1e-4)


def test_a_strips_truth_lies_on_the_edge_in_its_picture():
    ring = 60 + 40 * CIRCLE * (1, 0.7)
    picture = np.uint8(np.dstack([200 * coverage((120, 120), [ring])] * 3))
    rng, misses = np.random.default_rng(0), []
    for _ in range(10):
        features, shares = dataset.sample_strip(
            rng, dataset.CloseUp(picture, np.zeros(2), ring, 60)
        )
        slopes = np.abs(np.diff(features[..., 1], axis=1))
        seen = slopes @ (OFFSETS[1:] - 0.5) / slopes.sum(axis=1).clip(1e-9)
        misses.extend(seen - shares[..., 0] @ OFFSETS)
    assert np.median(np.abs(misses)) < 0.4


def test_a_seed_gives_one_photo_whose_pieces_are_kept_apart():
    source = PuzzleSource(cuts="tiles", num_fragments=4, picture="generated")
    puzzle = source.next_entry(source.seeded(0)).puzzle
    first, again = (dataset.render_overview(np.random.default_rng(3), puzzle) for _ in range(2))
    assert np.array_equal(first.picture, again.picture) and first.picture.std() > 5
    covered, apart = first.labels[..., 0], first.labels[..., 1]
    assert (apart <= covered).all() and 0 < apart.mean() < 0.8


@pytest.mark.parametrize("zoom", [0.45, 1, 2.2])
def test_the_shipped_photo_is_read_to_its_tops_at_any_size(true_rings, zoom):
    photo = Image.open(SHIPPED["photo"])
    photo.resize([round(zoom * side) for side in photo.size]).save("photo.bmp")
    assert np.mean(errors(read_scan("photo.bmp"), true_rings, zoom)) < 0.4 / min(1, zoom)


def test_a_hands_shadow_and_glare_lose_no_piece(true_rings):
    photo = np.asarray(Image.open(SHIPPED["photo"]), float)
    y, x = np.indices(photo.shape[:2])[..., None]
    photo *= np.clip(np.hypot(x - 500, y - 1200) / 30 - 18, 0.45, 1)
    photo += (255 - photo) * 0.6 * np.exp(-((np.hypot(x - 1200, y - 300) / 300) ** 2))
    Image.fromarray(np.uint8(photo)).save("photo.bmp")
    scan = read_scan("photo.bmp")
    assert np.mean(errors(scan, true_rings)) < 0.6 and "cut off" not in " ".join(scan.notes)


def found_in(picture):
    detections = finding.find_pieces(np.uint8(picture.clip(0, 255)), "finder", 100)
    return [each.outline for each in detections if each.certainty > 0.75]


def assert_found(outlines, shapes, within):
    assert len(outlines) == len(shapes)
    for shape in shapes:
        assert min((outline ^ shape).area for outline in outlines) / shape.length < within


def covered_by(shapes, extent):
    return to_rgb(coverage(extent, [shapely.get_coordinates(shape) for shape in shapes]))


def test_long_soft_shadows_on_plain_ground_are_no_part_of_the_pieces():
    rng, extent = np.random.default_rng(0), (400, 600)
    places = [(x, y) for x in (90, 280, 470) for y in (100, 290)]
    shapes = [shapely.Polygon(at + CIRCLE[::29] * rng.uniform(40, 65, (7, 1))) for at in places]
    top = covered_by(shapes, extent)
    background = 240 - 50 * blurred(np.roll(top, (8, 25), (0, 1)), 4)
    clay = (170, 140, 110) * to_rgb(1 + 0.1 * noise(rng, extent, 4))
    assert_found(found_in(background * (1 - top) + clay * top), shapes, within=0.5)


def test_strips_are_whole_though_their_print_has_patches_in_the_tables_colour():
    extent, table = (420, 480), (150, 90, 60)
    shapes = [shapely.box(60 + y / 10, y, 380 + y / 10, y + 60) for y in (30, 130, 230, 330)]
    rng, top = np.random.default_rng(0), covered_by(shapes, extent)
    colours = np.array([(235, 230, 225), (60, 130, 140), table, (30, 25, 25)])
    print_ = colours[np.digitize(noise(rng, extent, 14), (-0.7, 0, 0.5))]
    background = table * (1 - 0.5 * blurred(np.roll(top, 1, 0), 2))
    assert_found(found_in(background * (1 - top) + print_ * top), shapes, within=1)


@pytest.mark.parametrize("side", [5, 14])
def test_a_built_part_is_one_find_with_its_gap_and_loose_pieces_keep_their_knobs(side):
    def piece(x, y):
        knobs = shapely.MultiPoint([(x + 45, y + 20), (x + 20, y + 45)]).buffer(7)
        sockets = shapely.MultiPoint([(x + 5, y + 20), (x + 20, y + 5)]).buffer(7)
        return (shapely.box(x, y, x + 40, y + 40) | knobs) - sockets

    built = [piece(40 * i + 40, 40 * j + 40) for i, j in np.ndindex(side, side) if (i, j) != (2, 2)]
    loose = [piece(40 * side + 90, y) for y in (40, 110, 180)]
    extent, rng = (40 * side + 90, 40 * side + 180), np.random.default_rng(0)
    top = covered_by(built + loose, extent)
    seams = covered_by([shape.buffer(-0.6) for shape in built + loose], extent)
    print_ = (170, 150, 120) + 25 * np.dstack([noise(rng, extent, 50) for _ in range(3)])
    outlines = found_in((30, 45, 40) * (1 - top) + print_ * top * (0.6 + 0.4 * seams))
    assert_found(outlines, [shapely.union_all(built, grid_size=0.01), *loose], within=0.7)
    assert sorted(len(outline.interiors) for outline in outlines) == [0, 0, 0, 1]


def test_a_generated_built_parts_pieces_neither_overlap_nor_leave_cracks():
    source = PuzzleSource(cuts="tiles", num_fragments=4)
    puzzle = source.next_entry(source.seeded(0)).puzzle
    pieces = built_part(np.random.default_rng(1), puzzle, (144, 144), 30)
    shapes = shapely.make_valid([shapely.Polygon(piece.ring) for piece in pieces])
    union = shapely.union_all(shapes, grid_size=0.01)
    assert union.area == pytest.approx(shapely.area(shapes).sum(), rel=0.002) and len(shapes) > 8
    assert union.length < 0.7 * shapely.length(shapes).sum()


def test_a_strip_may_be_longer_than_opencv_allows():
    picture = np.uint8(np.dstack([np.arange(200)[:, None].repeat(50, 1)] * 3))
    rows = np.arange(40_000) % 200
    points = np.column_stack([np.full(len(rows), 25), rows + 0.5])
    assert (rows == unroll(picture, points, 0 * points + (1, 0))[..., 0].T).all()


def test_patches_are_parted_where_pieces_touch_but_not_along_their_print():
    probabilities = np.zeros((60, 260, 2), np.float32)
    for left in (5, 50, 95, 150, 184):
        probabilities[15:45, left : left + 30] = 1
    probabilities[27:33, 180:184, 0] = 1  # The last two touch.
    probabilities[:, 19:21, 1] = 0  # The first has a line across it,
    probabilities[15:45, 64:66] = 0.2  # and the second a band in the ground's colour.
    patches = sorted(find_instances(probabilities, 0.5), key=lambda patch: patch.ring[0, 0])
    assert [patch.touches for patch in patches] == [False, False, False, True, True]
    assert [patch.size for patch in patches] == pytest.approx([60] * 5, rel=0.03)


def test_a_piece_that_touches_a_built_part_comes_off_it():
    probabilities = np.zeros((500, 560, 2), np.float32)
    probabilities[10:490, 10:490] = probabilities[100:140, 494:534] = 1
    probabilities[114:126, 490:494, 0] = 1
    sizes = sorted(patch.size for patch in find_instances(probabilities, 1))
    assert sizes == pytest.approx([40, 480], rel=0.03)


@pytest.mark.parametrize(
    ("inside", "outside", "flaw"),
    [
        (130, 120, "faint edge"),
        (30, 40, "in shadow"),
        (240, 230, "in glare"),
        (0, 120, "unclear edge"),
    ],
)
def test_a_doubt_names_its_cause(inside, outside, flaw):
    rings = [(x, 50) + 30 * CIRCLE for x in (50, 150, 250)]
    columns = np.arange(300)
    table, print_ = np.where(columns < 100, outside, 120), np.where(columns < 100, inside, 20)
    picture = np.uint8(np.dstack([table + (print_ - table) * coverage((100, 300), rings)] * 3))
    traces = [
        Trace(ring, normals_of(ring), np.full(200, confidences))
        for ring, confidences in zip(rings, (0.3, 1, 1), strict=True)
    ]
    patches = [Instance(ring, [], 53, 0.95, 1, 0, False) for ring in rings]
    assert list(finding.find_flaws(picture, patches, traces, 1)) == [flaw, None, None]


def test_outlines_show_on_their_own_colour():
    image = Image.new("RGB", (600, 400), "#00c853")
    image.paste("#00a040", (200, 120, 400, 280))
    image.save("green.png")
    drawn = np.asarray(Image.open(io.BytesIO(scan_png(read_scan("green.png")))).convert("RGB"))
    across = drawn[len(drawn) * 2 // 5, 50:-50].min(axis=1)
    assert across.max() > 120


def test_a_picture_of_too_many_pieces_is_refused(monkeypatch):
    monkeypatch.setattr(reading, "_MOST_PIECES", 10)
    with pytest.raises(ValueError, match=r"sheet.jpg: It seems to hold 2\d pieces; the limit"):
        read_scan(SHIPPED["sheet"])


def test_ones_own_weights_are_used(capsys):
    command(f"show photo --finder {shipped('finder')}")
    assert "20 pieces" in capsys.readouterr().out
    blind = read_weights(shipped("finder"), "numpy")[0]
    blind["masks.up.0.bias"] = blind["masks.up.0.bias"] - 1000  # No pixel is covered.
    save_file(blind, "blind.safetensors")
    assert "No pieces were found" in complaint("show photo --finder blind.safetensors")
    assert "for the agent matcher, not finder" in complaint("show photo --finder matcher")


def test_the_shipped_weights_are_small_and_began_at_a_clean_commit():
    assert len(read_weights(shipped("finder"), "numpy")[1]["started_from"]["commit"]) == 12
    assert shipped("finder").stat().st_size < 2e6


def test_onnx_runtime_is_told_to_send_no_telemetry():
    assert os.environ["ORT_DISABLE_TELEMETRY"] == "1"


def test_reading_a_photo_imports_no_torch():
    check = "import sys, shape_assembly_env as s; s.load_puzzles('photo')"
    check += "; sys.exit('torch' in sys.modules)"
    subprocess.run([sys.executable, "-c", check], check=True)
