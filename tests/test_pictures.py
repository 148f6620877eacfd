"""Reading pieces from pictures that are painted here, so that their true outlines are known."""

import json
import struct
import subprocess
import sys
from functools import cache
from pathlib import Path

import numpy as np
import pypdfium2 as pdfium
import pytest
import shapely
from PIL import ExifTags, Image, ImageDraw, ImageOps
from scipy.ndimage import gaussian_filter
from shapely import affinity

from shape_assembly_env import load_puzzles
from shape_assembly_env.scans import combining, faces, read_scan
from shape_assembly_env.scans.decoding import pages_of, raster

SIZE = WIDTH, HEIGHT = 300, 200
SIDE = 56
BLACK, WHITE, CARD, BLUE = (25, 25, 25), (240, 240, 238), (170, 165, 160), (70, 130, 200)


def piece(x, y, angle=0):
    """A square with a knob and a socket, which is unlike its mirror image."""
    knob, socket = shapely.Point(0.62, 0.1).buffer(0.19), shapely.Point(0, 0.4).buffer(0.19)
    shape = affinity.rotate((shapely.box(-0.5, -0.5, 0.5, 0.5) | knob) - socket, angle, (0, 0))
    return affinity.affine_transform(shape, (SIDE, 0, 0, SIDE, x, y))


PIECES = [piece(55.3, 140.6, 10), piece(160.7, 145.2, 200), piece(100.1, 52.4, 310)]


@cache
def coverage(shapes, zoom=1):
    """Each pixel's share, from 16 samples. The shapes have y up."""
    x, y = np.meshgrid(*((np.arange(4 * zoom * side) + 0.5) / (4 * zoom) for side in SIZE))
    inside = np.zeros(x.shape, bool)
    for shape in shapes:
        left, low, right, high = (4 * zoom * np.array(shape.bounds)).clip(0).astype(int)
        box = slice(low, high + 1), slice(left, right + 1)
        inside[box] |= shapely.contains_xy(shape, x[box], y[box])
    return inside[::-1].reshape(zoom * HEIGHT, 4, -1, 4).mean(axis=(1, 3))[..., None]


def painted(shapes=PIECES, face=CARD, ground=BLACK, shadow=0, blur=0.6, noise=1.5, zoom=1):
    covered = coverage(tuple(shapes), zoom)
    shade = shadow * gaussian_filter(np.roll(covered, (5, 3), (0, 1)), (4, 4, 0))
    colours = covered * face + (1 - covered) * (1 - shade) * ground
    colours = gaussian_filter(colours, (blur, blur, 0))
    colours += np.random.default_rng(0).normal(0, noise, colours.shape)
    return Image.fromarray(colours.clip(0, 255).round().astype(np.uint8))


def read(image, name="sheet.png", **options):
    image.save(name, **options)
    return read_scan(Path(name))


def assert_outlines(scan, shapes=PIECES, pixel=1, within=0.15):
    """`within` bounds the mean distance, in pixels, between each outline and its shape's."""
    assert len(scan.outlines) == len(shapes)
    for outline, shape in zip(scan.outlines, shapes, strict=True):
        found = shapely.transform(outline, lambda points: points / pixel)
        assert (found ^ shape).area / shape.length < within


def doubts(scan):
    return [each.get("doubt") for each in scan.properties]


UNEVEN = np.linspace(1, 0.6, WIDTH)[:, None]
STRIPES = np.where(np.arange(WIDTH)[:, None] % 16 < 8, (220, 60, 50), (250, 220, 90))
SCENES = {
    "light on dark": {},
    "dark on light": {"face": BLACK, "ground": WHITE},
    "printed, on a colour": {"face": STRIPES, "ground": (30, 110, 70)},
    "with shadows": {"face": BLUE, "ground": WHITE, "shadow": 0.5},
    "grey, with shadows": {"face": (110, 110, 110), "ground": WHITE, "shadow": 0.3},
    "pale, with shadows": {"face": (255, 255, 255), "ground": (228, 228, 228), "shadow": 0.3},
    "unevenly lit": {"face": UNEVEN * BLUE, "ground": UNEVEN * WHITE},
    "grainy": {"noise": 12},
}


@pytest.mark.parametrize("scene", SCENES)
def test_outlines_are_true_to_a_fraction_of_a_pixel_and_in_reading_order(scene):
    scan = read(painted(**SCENES[scene]))
    assert_outlines(scan, within=0.2 if scene in ("with shadows", "grainy") else 0.15)
    assert scan.unit == "px" and scan.notes == ("Found 3 pieces on sheet.png.",)
    assert json.dumps(scan.properties[2]) == '{"number": 3, "sheet": "sheet.png"}'


def test_a_blurred_photo_is_read_as_well_as_a_smaller_sharp_one():
    assert_outlines(read(painted(blur=3, zoom=2)), pixel=2, within=0.3)


def test_a_straight_side_needs_few_vertices_and_too_many_are_thinned(monkeypatch):
    box = shapely.box(40.25, 30.5, 250.75, 160.25)
    (outline,) = read(painted([box], noise=0)).outlines
    assert outline.bounds == pytest.approx(box.bounds, abs=0.25)
    assert len(outline.exterior.coords) < 60
    monkeypatch.setattr(combining, "_VERTEX_BUDGET", 150)
    scan = read(painted())
    assert shapely.get_num_coordinates(scan.outlines).sum() <= 150
    assert "limit on vertices" in scan.notes[1]
    assert_outlines(scan, within=0.3)


@pytest.mark.parametrize(
    ("mode", "name"),
    [("L", "a.jpg"), ("P", "a.png"), ("CMYK", "a.JPEG"), ("RGBA", "a.tif"), ("I;16", "a.png")],
)
def test_every_colour_mode_gives_the_same_outlines(mode, name):
    image = painted()
    if mode == "I;16":
        image = Image.fromarray(np.asarray(image.convert("L"), np.uint16) * 257)
    assert_outlines(read(image.convert(mode, palette=Image.Palette.ADAPTIVE), name), within=0.2)


def test_cut_outs_are_traced_by_their_opacity_even_if_cropped_to_their_box():
    image = Image.new("RGBA", SIZE, "black")
    image.putalpha(Image.fromarray(np.uint8(255 * coverage(tuple(PIECES))[..., 0])))
    assert_outlines(read(image))
    image.putalpha(Image.fromarray(np.uint8(255 * coverage((piece(50, 50),))[..., 0])))
    (outline,) = read(image.crop(image.getbbox())).outlines
    assert outline.area == pytest.approx(piece(0, 0).area, rel=0.04)


@pytest.mark.parametrize("name", ["a.jpg", "a.tif"])
def test_a_picture_on_its_side_is_turned_upright_with_its_resolutions(name):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    stored = painted().resize((2 * WIDTH, HEIGHT)).transpose(Image.Transpose.ROTATE_90)
    scan = read(stored, name, exif=exif, dpi=(100, 200))
    assert scan.unit == "mm"
    assert_outlines(scan, pixel=0.254, within=0.25)


def test_a_cameras_or_a_screens_resolution_is_not_believed():
    exif = Image.Exif()
    exif[ExifTags.IFD.Exif] = {ExifTags.Base.FocalLength: 4.2}
    assert read(painted(), "a.jpg", exif=exif, dpi=(300, 300)).unit == "px"
    assert read(painted(), dpi=(96, 96)).unit == "px"


def test_a_folder_is_read_in_natural_order_and_on_one_scale():
    painted(PIECES[:1]).save("page2.png", dpi=(100, 100))
    painted(PIECES[1:2], zoom=2).save("Page10.png", dpi=(200, 200))
    painted(PIECES[2:]).save("page11.png")
    for stray in ("notes.txt", "._page2.png"):
        Path(stray).write_text("no picture")
    scan = read_scan(Path(), Path("page2.png"))
    assert_outlines(scan, pixel=0.254)
    assert [sheet.name for sheet in scan.sheets] == ["page2.png", "Page10.png", "page11.png"]
    assert scan.notes[2] == "Skipped, as no pictures of pieces: ._page2.png, notes.txt."
    assert "No resolution is given in page11.png" in scan.notes[1]


def test_each_page_of_a_tiff_is_a_sheet():
    scan = read(painted(PIECES[:2]), "a.tif", save_all=True, append_images=[painted(PIECES[2:])])
    assert_outlines(scan)
    assert scan.properties[2]["sheet"] == "a.tif, page 2"


def test_a_tiffs_thumbnail_is_no_sheet():
    thumbnail = painted().resize((150, 100))
    thumbnail.encoderinfo = {"tiffinfo": {254: 1}}
    scan = read(painted(), "a.tif", save_all=True, append_images=[thumbnail])
    assert_outlines(scan)
    assert scan.notes == ("Found 3 pieces on a.tif.",)


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize("name", ["a.png", "a.tif", "a.avif", "a.heic"])
def test_every_orientation_is_set_upright_once(name, orientation):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = orientation
    stored = Image.new("L", (48, 32))
    stored.paste(255, (0, 0, 16, 16))
    stored.copy().save(name, exif=exif.tobytes())
    stored.info["exif"] = exif.tobytes()
    (page,) = raster.raster_pages(Path(name), name)
    upright = np.asarray(ImageOps.exif_transpose(stored)) > 128
    assert np.array_equal(np.asarray(page.image)[..., 0] > 128, upright)


def test_odd_exif_tags_do_no_harm():
    entries = struct.pack("<HHHIIHHI4sI", 2, 274, 3, 1, 6, 282, 2, 3, b"72", 0)
    exif = b"Exif\0\0II*\0\x08\0\0\0" + entries
    assert_outlines(read(painted().rotate(90, expand=True), "a.jpg", exif=exif), within=0.2)
    assert "EXIF data of sheet.png is damaged" in read(painted(), exif=b"not EXIF").notes[1]


def test_a_jpeg_may_lack_its_end_marker_but_not_its_pixels():
    whole = read(painted(), "a.jpg")
    data = Path("a.jpg").read_bytes()
    Path("a.jpg").write_bytes(data[:-2])
    assert read_scan("a.jpg").outlines == whole.outlines
    Path("a.jpg").write_bytes(data[: len(data) // 2])
    with pytest.raises(ValueError, match="truncated"):
        read_scan("a.jpg")


@pytest.mark.parametrize(("angle", "expand"), [(2, True), (3, False), (30, True)])
@pytest.mark.parametrize("scene", ["light on dark", "unevenly lit"])
def test_the_transparent_corners_of_a_straightened_sheet_are_background(scene, angle, expand):
    image = painted(**SCENES[scene]).convert("RGBA")
    scan = read(image.rotate(angle, Image.Resampling.BICUBIC, expand))
    assert shapely.area(scan.outlines) == pytest.approx([PIECES[0].area] * 3, rel=0.02)
    assert scan.notes[1:] == ("The transparent margin of sheet.png is taken for background.",)


def test_a_printed_rectangle_that_is_cut_out_is_one_piece():
    print_ = Image.fromarray(np.uint8(np.broadcast_to(STRIPES, (HEIGHT, WIDTH, 3))))
    (outline,) = read(print_.convert("RGBA").rotate(20, expand=True)).outlines
    assert outline.area == pytest.approx(WIDTH * HEIGHT, rel=0.02)


def test_what_phones_and_office_scanners_write_is_read_from_a_folder():
    names = ["1.HEIC", "2.avif", "3.jfif", "4.pdf"]
    for name in names:
        painted(PIECES[:1]).save(name, quality=95)
    Path("more").mkdir()
    scan = read_scan(Path())
    assert_outlines(scan, PIECES[:1] * 4, within=0.2)
    assert scan.unit == "px" and [sheet.name for sheet in scan.sheets] == names
    assert scan.notes[1] == "Skipped, as no pictures of pieces: more/."


def test_each_page_of_a_pdf_is_read_at_its_own_resolution_and_size():
    painted(PIECES[:1]).save("first.pdf", resolution=100, quality=95)
    painted(PIECES[1:2], zoom=2).rotate(90, expand=True).save("turned.pdf", resolution=200)
    painted(PIECES[2:]).save("inner.pdf", quality=95)
    document = pdfium.PdfDocument("first.pdf")
    document.import_pages(pdfium.PdfDocument("turned.pdf"))
    document[1].set_rotation(90)
    form = pdfium.PdfDocument("inner.pdf").page_as_xobject(0, document).as_pageobject()
    form.transform(pdfium.PdfMatrix().scale(0.72, 0.72).translate(50.3, 400))
    page = document.new_page(595, 842)
    page.insert_obj(form)
    page.gen_content()
    document.save("a.pdf")
    sizes = [page.image.size for page in pages_of(Path("a.pdf"), "a.pdf")]
    assert sizes == [SIZE, (2 * WIDTH, 2 * HEIGHT), SIZE]
    scan = read_scan("a.pdf")
    assert_outlines(scan, pixel=0.254, within=0.2)
    assert scan.unit == "mm" and scan.properties[2]["sheet"] == "a.pdf, page 3"


def test_faces_show_the_print_and_nothing_of_the_background():
    x, y = np.meshgrid(np.arange(WIDTH) + 0.5, HEIGHT - np.arange(HEIGHT) - 0.5)
    painted(face=np.dstack([100 + x / 2, 100 + y / 2, 0 * x + 200])).save("a.png", dpi=(127, 127))
    puzzle = load_puzzles("a.png")[0]
    for fragment, face in zip(puzzle.fragments, puzzle.faces, strict=True):
        points = shapely.get_coordinates(fragment.buffer(-1))
        assert face.colours_at(points)[:, :2] == pytest.approx(100 + 2.5 * points, abs=8)
        # An outline cuts across the cusps beside its knob, and so takes in a few darker pixels.
        assert (face.image[..., 2] < 180).mean() < 0.005 and len(face.image) > SIDE
    assert load_puzzles("a.png", target="square")[0].faces == puzzle.faces


def test_every_short_cut_is_told(monkeypatch):
    monkeypatch.setattr(faces, "_MOST_PIXELS", 2000)
    notes = " ".join(read(painted(), save_all=True, append_images=[painted([])]).notes)
    assert "main one of the 2 pictures" in notes and "faces keep only" in notes


def test_dust_writing_and_the_scanners_rim_are_set_aside():
    image = painted()
    pen = ImageDraw.Draw(image)
    pen.rectangle((0, 0, WIDTH - 1, HEIGHT - 1), outline="white", width=4)
    pen.line([(180, 170), (200, 120), (220, 170), (240, 120), (260, 170)], "white", 4)
    pen.ellipse((250, 40, 256, 46), "white")
    scan = read(image)
    assert_outlines(scan)
    assert scan.notes[1].startswith("Ignored 2 marks")


def test_a_label_among_jigsaw_pieces_is_set_aside_but_a_small_scrap_is_not():
    jigsaw = [piece(45 + 85 * i, 160 - 70 * j) for j in range(2) for i in range(3)]
    scrap = shapely.Polygon([(190, 4), (220, 24), (250, 4), (250, 28), (220, 48), (190, 28)])
    scan = read(painted([*jigsaw, scrap, shapely.box(30, 12, 130, 45)]))
    assert_outlines(scan, [*jigsaw, scrap], within=0.2)
    assert doubts(scan) == [None] * 6 + ["unusually small"]


def test_the_table_around_a_sheet_of_paper_is_not_the_background():
    image = Image.new("RGB", (WIDTH + 80, HEIGHT + 80), (120, 80, 40))
    image.paste(painted(face=BLUE, ground=WHITE), (40, 40))
    assert_outlines(read(image), [affinity.translate(shape, 40, 40) for shape in PIECES])


def test_pieces_that_touch_are_parted_and_named():
    touching = [piece(60, 145), piece(60 + 1.3 * SIDE, 145)]
    scan = read(painted([*touching, PIECES[2], piece(230, 60)]))
    assert_outlines(scan, [*touching, PIECES[2], piece(230, 60)], within=0.3)
    assert doubts(scan) == ["touches another"] * 2 + [None] * 2
    assert "pieces 1, 2." in scan.notes[1]


def test_a_piece_that_crosses_the_edge_is_left_out_and_one_that_grazes_it_is_named():
    scan = read(painted([*PIECES, piece(WIDTH - 5, 150), piece(WIDTH - 0.71 * SIDE, 50, 20)]))
    assert doubts(scan) == [None] * 3 + ["touches the edge"]
    assert "1 shape cut off by the edge of sheet.png" in scan.notes[1]


def test_a_piece_nearly_as_dark_as_the_lid_is_found():
    scan = read(painted(face=np.where(np.arange(WIDTH)[:, None] < 100, (36, 36, 36), CARD)))
    assert_outlines(scan, within=0.5)


def test_bad_pictures_are_refused_by_name_with_the_cause(monkeypatch):
    painted([]).save("blank.png")
    Image.new("RGBA", SIZE).save("clear.png")
    painted([piece(5, 100)]).save("cut.png")
    clouds = np.random.default_rng(0).integers(0, 256, (20, 30, 3), np.uint8)
    Image.fromarray(clouds).resize(SIZE).save("busy.png")
    Image.new("RGB", (8, 8)).save("tiny.png")
    Path("words.png").write_text("no picture")
    Path("words.pdf").write_text("no picture")
    Image.new("1", (2000, 2000)).save("huge.pdf")
    painted().save("short.heic")
    Path("short.heic").write_bytes(Path("short.heic").read_bytes()[:-300])
    Path("short.png").write_bytes(Path("cut.png").read_bytes()[:5000])
    Image.new("1", (2000, 2000)).save("huge.png")
    monkeypatch.setattr(raster, "MAX_PIXELS", 1_000_000)
    Path("empty").mkdir()
    for name, cause in {
        "blank.png": "No pieces were found.*another colour",
        "clear.png": "No pieces were found",
        "cut.png": "No pieces were found.*wholly in the picture",
        "busy.png": "No pieces were found",
        "tiny.png": "only 8 x 8 pixels",
        "words.png": "not a picture",
        "short.png": "truncated",
        "short.heic": "cannot be read",
        "words.pdf": "cannot be read",
        "huge.pdf": "over 1 million pixels",
        "huge.png": "over 1 million pixels",
        "empty": "holds no pictures",
    }.items():
        with pytest.raises(ValueError, match=cause) as refusal:
            read_scan(Path(name))
        assert name in str(refusal.value)


def test_opencv_is_imported_only_to_read_a_picture():
    check = "import sys, shape_assembly_env.pages.guide; sys.exit('cv2' in sys.modules)"
    subprocess.run([sys.executable, "-c", check], check=True)
