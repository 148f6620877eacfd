"""Each kind of sheet that people draw, around one puzzle: a pentagon in five pieces."""

import json
from pathlib import Path

import numpy as np
import pytest
import shapely
from helpers import command, complaint
from PIL import Image
from shapely import LineString, Point, Polygon, affinity, box

from shape_assembly_env import load_puzzles
from shape_assembly_env.geometry import union_of

TARGET = Polygon([(0, 0), (90, 0), (100, 45), (50, 80), (-5, 50)])
CUTS = [
    LineString([(40, 0), (48, 38), (50, 80)]),
    LineString([(-2, 20), (20, 31), (48, 38), (96, 27)]),
    LineString([(20, 31), (17, 62)]),
]
PIECES = list(
    shapely.polygonize([shapely.union_all([TARGET.boundary, *CUTS], grid_size=1e-9)]).geoms
)
AREAS = sorted(shapely.area(PIECES))
PEN = 'fill="none" stroke="red"'
BLUE = 'fill="none" stroke="blue"'
PAINT = 'fill="teal"'
DOTS = [piece.centroid.buffer(2) for piece in PIECES]
BLOB = Point(45, 35).buffer(22)


def laid_out(shapes):
    """One for each piece, moved as its piece is into a row beside the target."""
    return [
        affinity.translate(affinity.rotate(s, 50 * i, p.centroid), 170 + 90 * i - p.centroid.x, 0)
        for i, (s, p) in enumerate(zip(shapes, PIECES, strict=True))
    ]


LOOSE = laid_out(PIECES)


def data(*shapes):
    rings = [line for s in shapes for line in shapely.get_parts(s.boundary if s.area else s)]
    points = [" ".join(f"{x:.9f},{-y:.9f}" for x, y in ring.coords) for ring in rings]
    return " ".join(f"M{each}" for each in points)


def path(*shapes, style=PEN):
    return f'<path d="{data(*shapes)}" fill-rule="evenodd" {style}/>'


def paths(shapes, style=PEN):
    return "".join(path(shape, style=style) for shape in shapes)


def segments(shapes, gap=0):
    corners = [shapely.get_coordinates(shape) for shape in shapes]
    edges = [LineString(ring[i : i + 2]) for ring in corners for i in range(len(ring) - 1)]
    order = np.random.default_rng(0).permutation(len(edges))
    return paths(shortened(edges[i].reverse() if i % 2 else edges[i], gap) for i in order)


def shortened(line, gap):
    return shapely.ops.substring(line, gap, line.length - gap) if gap else line


def load(body, **options):
    Path("sheet.svg").write_text(f'<svg xmlns="http://www.w3.org/2000/svg">{body}</svg>')
    return load_puzzles("sheet.svg", **options)


def assert_read(puzzles, areas=AREAS, target=TARGET.area, rel=1e-4):
    puzzle = puzzles[0]
    assert sorted(shapely.area(puzzle.fragments)) == pytest.approx(sorted(areas), rel=rel)
    assert (puzzle.target and puzzle.target.area) == (target and pytest.approx(target, rel=rel))


MARKED = path(TARGET, style=f'id="target" {PEN}')
PUZZLES = {
    "cut lines": path(TARGET) + paths(CUTS),
    "cut lines, marked": MARKED + paths(CUTS),
    "cut lines on paint": path(TARGET, style='fill="tan"') + paths(CUTS),
    "segments in place": segments([TARGET, *CUTS]),
    "in place": paths(PIECES),
    "in place, painted": paths(PIECES, 'fill="tan"'),
    "in an outline": path(TARGET) + paths(PIECES),
    "loose": path(TARGET) + paths(LOOSE),
    "loose, marked": MARKED + paths(LOOSE),
    "loose segments": segments([TARGET, *LOOSE]),
}
BOX = [box(0, -150, 110, -40), box(120, -150, 230, -40), box(0, -175, 110, -160)]
CLUTTER = {
    "a page": lambda shapes: path(box(-80, -90, 700, 200), style='fill="white"'),
    "a sheet's edge": lambda shapes: path(box(-80, -90, 700, 200).buffer(9), style=BLUE),
    "dots": lambda shapes: paths([s.centroid.buffer(2) for s in shapes], PAINT),
    "rings": lambda shapes: paths([s.centroid.buffer(2) for s in shapes], BLUE),
    "ticks": lambda shapes: paths(
        [
            LineString([(c.x - 3, c.y), (c.x, c.y - 2), (c.x + 3, c.y + 3)])
            for c in shapely.centroid(shapes)
        ]
    ),
    "artwork": lambda shapes: path(BLOB, style=PAINT),
    "outlined artwork": lambda shapes: path(BLOB, style=BLUE),
    "a star": lambda shapes: '<path d="M60,-8 66,-26 51,-15 69,-15 54,-26Z" fill="gold"/>',
    "a bar": lambda shapes: path(box(0, -40, 300, -35)),
    "a caption": lambda shapes: path(
        *(Point(x, -30).buffer(3) for x in range(0, 80, 9)), style='fill="teal" stroke="none"'
    ),
    "box parts": lambda shapes: paths(BOX),
}


@pytest.mark.parametrize("clutter", CLUTTER)
@pytest.mark.parametrize("kind", PUZZLES)
def test_other_things_on_the_sheet_are_set_aside_and_named(kind, clutter):
    other = CLUTTER[clutter](LOOSE if "loose" in kind else PIECES)
    if (kind, clutter) == ("in place, painted", "a caption"):  # Painted alike, it would be islands.
        other = other.replace('stroke="none"', 'stroke="teal"')
    puzzles = load(other + PUZZLES[kind])
    assert_read(puzzles)
    assert "Set aside" in puzzles.notes[0] and "--pieces" in puzzles.notes[0]
    assert (puzzles.solutions[0] is None) == ("loose" in kind)


def retraced():
    way = [(0, 0), (40, 0), (48, 38), (50, 80), (48, 38), (96, 27), (48, 38), (20, 31), (17, 62)]
    back = [(20, 31), (-2, 20), (20, 31), (48, 38), (40, 0), *TARGET.exterior.coords[1:]]
    return LineString([*way, *back])


SAME_PUZZLE = {
    **PUZZLES,
    "fills and strokes": paths(PIECES, PAINT) + paths(PIECES),
    "fills and cut lines": paths(PIECES, PAINT) + path(TARGET) + paths(CUTS),
    "loose fills and strokes": paths([TARGET, *LOOSE], PAINT) + paths([TARGET, *LOOSE]),
    "outlines twice, as segments": segments(PIECES),
    "cuts twice, stopping short": path(TARGET) + 2 * paths(shortened(cut, 0.4) for cut in CUTS),
    "cuts twice, one in segments": path(TARGET)
    + paths(shortened(c, 0.4) for c in CUTS)
    + segments(shortened(c, 0.4) for c in CUTS),
    "a mosaic under the cuts": paths(
        [TARGET & box(-9, 0, 200, 50), TARGET & box(-9, 50, 200, 99)], PAINT
    )
    + path(TARGET)
    + paths(CUTS),
    "loose segments with gaps": MARKED + segments(LOOSE, gap=0.02),
    "gaps in every outline": paths(
        shortened(LineString(s.exterior), 0.1) for s in [TARGET, *LOOSE]
    ),
    "one closed stroke": path(retraced()),
    "one path of outlines": path(*PIECES),
    "one path of loose pieces": MARKED + path(*LOOSE, style=PAINT),
    "one path of it all": path(TARGET, *LOOSE),
    "two paths of loose pieces": path(TARGET) + path(*LOOSE[:2]) + path(*LOOSE[2:], style=BLUE),
    "a sheet in the same path": path(box(-80, -90, 700, 200), TARGET, *LOOSE),
    "a tray": path(box(-20, -20, 120, 100) - TARGET, style=PAINT) + paths(LOOSE),
    "a tray of two shapes": paths([box(-20, -20, 120, 100), TARGET, *LOOSE]),
    "a narrow frame": path(TARGET.buffer(3)) + paths(PIECES),
    "a frame and box parts": paths([TARGET.buffer(6), *PIECES, *BOX]),
    "two sheets": paths([box(-20, -20, 120, 100), TARGET, box(125, -60, 600, 140), *LOOSE]),
    "in place beside an outline": paths([*PIECES, affinity.translate(TARGET, 150)]),
    "some in place, some loose": paths([TARGET, *PIECES[:3], *LOOSE[3:]]),
    "a road over closed pieces": paths(PIECES) + path(LineString([(-9, 9), (120, 50)]), style=BLUE),
    "hatching over cuts": path(TARGET)
    + paths(CUTS)
    + paths([LineString([(x, 8), (x + 9, 50)]) for x in (25, 35, 60)], BLUE),
    "a flush background": path(TARGET.envelope, style='fill="white"') + PUZZLES["cut lines"],
    "over the page's edge": CLUTTER["a page"](PIECES) + paths(BOX) + PUZZLES["cut lines"],
    "box parts that share cuts": paths([*BOX, box(110, -150, 120, -40)]) + PUZZLES["in place"],
    "all at once": PUZZLES["in place"]
    + "".join(
        CLUTTER[c](PIECES) for c in ("a page", "dots", "ticks", "artwork", "a bar", "box parts")
    ),
    "cuts in a tray": path(box(-20, -20, 120, 100) - TARGET) + paths(CUTS),
    "in a pile": MARKED
    + paths(affinity.translate(p, -p.centroid.x, -p.centroid.y) for p in PIECES),
    "in a pile, unmarked": paths(
        affinity.translate(p, -p.centroid.x, -p.centroid.y) for p in [TARGET, *PIECES]
    ),
}


@pytest.mark.parametrize("kind", SAME_PUZZLE)
def test_each_way_of_drawing_gives_the_same_puzzle(kind):
    assert_read(load(SAME_PUZZLE[kind]), rel=3e-3)


@pytest.mark.parametrize("kerf", [0.2, 1.6])
@pytest.mark.parametrize("kind", ["parts", "holes", "strokes"])
def test_kerfs_and_outlined_strokes_leave_the_pieces_between_them(kind, kerf):
    inset = [piece.buffer(-kerf / 2, join_style="mitre") for piece in PIECES]
    strokes = [line.buffer(kerf / 2) for line in (TARGET.exterior, *CUTS)]
    body = {
        "parts": path(*inset, style=PAINT),
        "holes": path(TARGET.buffer(kerf / 2), *inset, style=PAINT),
        "strokes": paths(strokes, PAINT),
    }[kind]
    puzzles = load(body)
    assert_read(puzzles, shapely.area(inset), TARGET.buffer(-kerf / 2).area, rel=3e-3)
    assert puzzles.solutions[0].iou > 0.94


@pytest.mark.parametrize("kind", ["cut lines", "in place", "segments in place"])
def test_islands_belong_to_the_puzzle(kind):
    islands = [Point(125, 20).buffer(9), Polygon([(110, 60), (130, 65), (118, 80)])]
    areas = list(shapely.area(islands))
    assert_read(load(PUZZLES[kind] + paths(islands)), AREAS + areas, TARGET.area + sum(areas))


@pytest.mark.parametrize(
    ("holed", "style"),
    [
        (path(TARGET - DOTS[1].buffer(4)), PEN),
        (path(TARGET - DOTS[1].buffer(4)), 'fill="white"'),
        (paths([TARGET, DOTS[1].buffer(4)]), PEN),
    ],
    ids=["outlined", "painted", "on both"],
)
def test_a_shape_on_a_loose_piece_is_a_hole_if_the_areas_say_so(holed, style):
    hole = laid_out(DOTS)[1].buffer(4)
    areas = [piece.area - hole.area * (piece is LOOSE[1]) for piece in LOOSE]
    assert_read(load(holed + paths(LOOSE) + path(hole, style=style)), areas, sum(areas))


@pytest.mark.parametrize(
    "rest",
    [
        path(TARGET) + CLUTTER["a bar"](LOOSE),
        MARKED + paths(BOX),
        path(TARGET.buffer(3) - TARGET),
        path(TARGET) + CLUTTER["a page"](LOOSE) + CLUTTER["dots"](LOOSE),
    ],
    ids=["a bar", "box parts", "a tray", "a page"],
)
def test_worn_pieces_still_find_their_target(rest):
    worn = [piece.buffer(-0.4) for piece in LOOSE]
    assert_read(load(rest + paths(worn)), shapely.area(worn))


def test_a_frame_that_is_cut_with_the_puzzle_is_a_piece_of_it():
    frame = TARGET.buffer(9)
    assert_read(
        load(path(frame) + PUZZLES["cut lines"]),
        [*AREAS, frame.area - TARGET.area],
        frame.area,
        1e-3,
    )


def test_a_slight_crossing_is_mended_and_a_gross_one_refused_where_the_file_has_it():
    square = '<path d="M0 0H20V20H0V11L-.4 11.4H.2L0 10Z"/><path d="M20 0H50V20H20Z"/>'
    puzzles = load(square)
    assert_read(puzzles, [400, 600], 1000, rel=1e-3)
    assert "self-crossing is mended in shape 1" in puzzles.notes[0]
    bow = f'<path id="bow" transform="translate(300 90) scale(2)" d="M0 0L8 6V0L0 6Z" {PEN}/>'
    with pytest.raises(ValueError, match=r"Shape 'bow' crosses itself at \(4, 3\)"):
        load(PUZZLES["loose"] + bow)


@pytest.mark.parametrize("other", ["", CLUTTER["a page"](LOOSE), CLUTTER["dots"](LOOSE)])
def test_loose_pieces_alone_have_no_target(other):
    puzzles = load(other + paths(LOOSE))
    assert_read(puzzles, target=None)
    assert "No shape could be the target" in puzzles.notes[0]
    assert_read(load(other + paths(LOOSE), target="hexagon"))


def test_two_loose_pieces_that_touch_are_no_puzzle_of_their_own():
    assert_read(load(paths([*PIECES[:2], *LOOSE[2:]])), target=None)


@pytest.mark.parametrize(
    "kind", ["cut lines", "cut lines, marked", "in an outline", "loose, marked"]
)
def test_no_target_can_be_asked_for(kind):
    puzzles = load(PUZZLES[kind], target="none")
    assert_read(puzzles, target=None)
    if "loose" not in kind:
        assert union_of(puzzles.solutions[0].placed).area == pytest.approx(TARGET.area)


def test_equally_good_readings_are_both_named():
    side = TARGET.area**0.5
    body = (
        path(TARGET, style=f'id="house" {PEN}')
        + path(box(0, -150, side, side - 150))
        + paths(LOOSE)
    )
    with pytest.raises(ValueError, match=r"equally good(?=.*--target house)(?=.*--target 2)"):
        load(body)
    assert load(body, target="2")[0].target.length == pytest.approx(4 * side)
    assert_read(load(body, target="house"))


@pytest.mark.parametrize("target", ["Tray", "tray", "blue", "#00F", "0000ff", None])
@pytest.mark.parametrize("pieces", ["Cut me", "red", "a,b"])
def test_the_target_and_pieces_are_chosen_by_layer_or_colour(target, pieces):
    spare = paths(
        [affinity.translate(piece, 0, 150) for piece in LOOSE], 'fill="none" stroke="green"'
    )
    chosen = f'<g class="a">{paths(LOOSE[:2])}</g><g id="b">{paths(LOOSE[2:])}</g>'
    body = f'<g id="Tray">{path(TARGET, style=BLUE)}</g><g aria-label="Cut me">{chosen}</g>{spare}'
    puzzles = load(body, target=target, pieces=pieces)
    assert_read(puzzles)
    assert "5 shapes not among --pieces" in puzzles.notes[0]


def test_pieces_may_name_the_cuts_and_target_a_layer_of_segments():
    road = path(LineString([(-9, 9), (120, 50)]), style=BLUE)
    border = path(TARGET, style='fill="none" stroke="black"')
    assert_read(load(border + road + paths(CUTS), pieces="red"))
    assert_read(load(f'<g id="edge">{segments([TARGET])}</g>{paths(CUTS)}', target="edge"))
    with pytest.raises(ValueError, match=r"Unknown pieces 'pink'.*'#ff0000'"):
        load(border + paths(CUTS), pieces="pink")


def test_a_tangle_of_lines_is_refused():
    grid = "".join(f"M{i} 0V300M0 {i}H300" for i in range(300))
    with pytest.raises(ValueError, match="cross more than 20,000 times"):
        load(f'<path d="{grid}" {PEN}/>')


def test_gis_files_keep_their_crs_and_ids_and_are_wound_rightly():
    crs = {"type": "name", "properties": {"name": "EPSG:25832"}}
    mirrored = [affinity.scale(piece, -1, 1) for piece in LOOSE]
    shapes = [
        shapely.GeometryCollection([TARGET, Point(1, 1)]),
        *mirrored,
        shapely.MultiPoint([(0, 0)]),
    ]
    features = [
        {"id": i, "properties": {"role": None, "id": f"p{i}"}, "geometry": shape.__geo_interface__}
        for i, shape in enumerate(shapes)
    ]
    Path("in.geojson").write_text(json.dumps({"crs": crs, "features": features}))
    assert_read(load_puzzles("in.geojson"))
    command("solve in.geojson -o out.geojson")
    written = json.loads(Path("out.geojson").read_text())
    assert written["crs"] == crs and set(written["answer"]) == {"groups", "seams"}
    for number, feature in enumerate(written["features"]):
        assert (feature["id"], feature["properties"]["id"]) == (number, f"p{number}")
        assert shapely.geometry.shape(feature["geometry"]).exterior.is_ccw
        assert number == 0 or feature["properties"]["pose"]["flip"]


def test_an_enclave_on_a_map_is_a_piece():
    features = [{"geometry": shape.__geo_interface__} for shape in (*PIECES, DOTS[0])]
    Path("map.geojson").write_text(json.dumps({"features": features}))
    areas = [PIECES[0].area - DOTS[0].area, *shapely.area([*PIECES[1:], DOTS[0]])]
    assert_read(load_puzzles("map.geojson"), areas)


def test_one_piece_is_counted_in_the_singular(capsys):
    square = [{"geometry": BOX[0].__geo_interface__}]
    Path("one.geojson").write_text(json.dumps({"features": square}))
    command("show one.geojson --target none")
    assert "one: 1 piece, and no target." in capsys.readouterr().out


def test_show_draws_the_target_the_pieces_and_the_rest(capsys):
    load(PUZZLES["cut lines"] + paths(BOX))
    command("show sheet.svg -o read.png")
    said = capsys.readouterr().out
    assert "5 pieces, and a target of area" in said and "3 shapes lying beside" in said
    with Image.open("read.png") as picture:
        colours = {colour for _, colour in picture.getcolors(2**24)}
    assert {(0x14, 0x56, 0xD8), (0xFF, 0x91, 0x00)} <= colours
    assert ".png" in complaint("show sheet.svg -o read.svg")
