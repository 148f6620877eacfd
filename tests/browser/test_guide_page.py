"""The guide, used as a person would."""

import io
import json
import re
import shlex
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import shapely
from driving import DESKTOP, PHONE, SMALL_PHONE, lies_inside
from helpers import command, solution_of
from PIL import Image, ImageDraw
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.support.select import Select

from shape_assembly_env import Answer, Pose, Puzzle, Seam, neighbours
from shape_assembly_env.drawing.painting import as_data_url
from shape_assembly_env.numbering import Corrections
from shape_assembly_env.pictures import Scan, Sheet, guide_html

SIDE, PER_SHEET = 5, 9
CHOSEN = "#result .chosen text"


@pytest.fixture(scope="session")
def jigsaw():
    """The right answer, with three doubtful seams, and its scan of three sheets."""
    solution = solution_of(cuts="jigsaw", num_fragments=SIDE**2)
    placed = shapely.transform(solution.placed, lambda points: 300 * points)
    cell = 2.2 * placed[0].area ** 0.5
    outlines, poses, sheets = [], [], []
    for index, shape in enumerate(placed):
        spot = (np.array(divmod(index % PER_SHEET, 3)) + 0.5) * cell
        lying = Pose(*-shapely.get_coordinates(shape.centroid)[0]).followed_by(Pose(*spot, 40))
        outlines.append(lying.apply(shape))
        poses.append(lying.inverse())
    for start in range(0, len(outlines), PER_SHEET):
        held = range(len(outlines))[start : start + PER_SHEET]
        image = Image.new("RGB", (600, 600))
        for index in held:
            corners = shapely.get_coordinates(outlines[index]) * (1, -1) * 200 / cell + (0, 600)
            ImageDraw.Draw(image).polygon(corners.ravel().tolist(), "teal")
        image.save(jpeg := io.BytesIO(), "JPEG")
        sheets.append(Sheet(f"tray {len(sheets) + 1}.jpg", (3 * cell,) * 2, jpeg.getvalue(), held))
    properties = tuple({"number": index + 1} for index in range(len(outlines)))
    scan = Scan(tuple(outlines), properties, "px", ("Found 25 pieces.",), tuple(sheets))
    pairs = neighbours(solution)
    seams = tuple(Seam(pair, 0.25 * k if k in (1, 2, 3) else 1) for k, pair in enumerate(pairs))
    groups = (tuple(range(len(outlines))),)
    return Answer(
        Puzzle(None, outlines, "free", name="box"), poses, groups=groups, seams=seams
    ), scan


@pytest.fixture(scope="session")
def jigsaw_page(jigsaw):
    return guide_html(*jigsaw, command="again")


@pytest.fixture(scope="session")
def thousand_page():
    """Tiles in 40 columns, numbered from 0. The last has no place."""
    tiles = [shapely.box(i % 40, i // 40, i % 40 + 1, i // 40 + 1) for i in range(1000)]
    puzzle = Puzzle(None, tiles, properties=[{}, *({"id": index} for index in range(1000))])
    return guide_html(Answer(puzzle, [Pose(0, 0)] * 999 + [None]))


def with_tiny_pictures(page):
    """They take the same room on paper, and print far faster."""
    tiny = as_data_url(Image.radial_gradient("L").resize((8, 8)).convert("RGB"), 80)
    return re.sub(r'data:image/jpeg[^"]+', tiny, page)


def show(browser, page, size=DESKTOP):
    Path("guide.html").write_text(page, encoding="utf-8")
    browser.open("guide.html", size)


def chosen(browser):
    return [int(number) - 1 for number in browser.texts(CHOSEN)]


def find(browser, text):
    browser.one("#find").clear()
    browser.one("#find").send_keys(text)


def lay(browser, count):
    """From the start. It returns the pieces in their order."""
    browser.click("#next")
    laid = []
    for _ in range(count):
        laid += chosen(browser)
        browser.press(Keys.ENTER)
    return laid


def in_green(browser):
    return sorted(int(number) - 1 for number in browser.texts("#result .numbers .laid"))


def flags(browser):
    return browser.one("#command").get_property("value")


def are_in_view(browser, picture, selector):
    (view,), boxes = browser.boxes(f"{picture} .view"), browser.boxes(f"{picture} {selector}")
    return boxes and all(lies_inside(box, view) for box in boxes)


def test_a_puzzle_is_built_step_by_step_and_stays_so(browser, jigsaw, jigsaw_page):
    show(browser, jigsaw_page)
    laid, seams = [], [{*seam.fragments} for seam in jigsaw[0].seams]
    for _ in range(4):
        browser.click("#next")
        (piece,) = chosen(browser)
        joined = [str(other + 1) for other in sorted(laid) if {piece, other} in seams]
        assert browser.texts("#directions button") == joined and bool(joined) == bool(laid)
        assert f"tray {piece // PER_SHEET + 1}.jpg. Turn it 40° clockwise." in browser.text("#card")
        assert browser.texts("#sheet .chosen text") == [str(piece + 1)]
        laid.append(piece)
    browser.click("#back")
    assert chosen(browser) == [laid[2]]

    browser.driver.get("about:blank")
    browser.open("guide.html")
    assert chosen(browser) == [laid[2]] and browser.text("#position") == "Step 3 of 25"
    in_full = browser.texts("#result .numbers :not(.faded)")
    assert in_full == [str(index + 1) for index in sorted(laid[:3])]
    browser.click("#next")
    browser.press(*[Keys.ENTER] * 22)
    assert (browser.text("#subject"), browser.text("#progress")) == ("Finished", "25 of 25 laid")

    browser.click("[data-mode=overview]")
    browser.click("#start-over")
    browser.driver.switch_to.alert.accept()
    browser.driver.refresh()
    assert browser.text("#next") == "Start"


def test_a_browser_that_stores_nothing_says_so_and_goes_on(browser, jigsaw_page):
    show(browser, jigsaw_page)
    assert not browser.text("#alerts")
    browser.run("Storage.prototype.setItem = () => { throw new DOMException('Full'); }")
    browser.click("#next", 3)
    assert "loses your place" in browser.text("#alerts")
    assert browser.text("#position") == "Step 3 of 25"


@pytest.mark.parametrize("step", [0, 2])
def test_a_later_answer_names_the_piece_that_lies_wrongly(browser, jigsaw, jigsaw_page, step):
    answer, scan = jigsaw
    show(browser, jigsaw_page)
    laid = lay(browser, 4)
    wrong = laid.pop(step)
    seams = tuple(seam for seam in answer.seams if wrong not in seam.fragments)
    show(browser, guide_html(replace(answer, seams=seams), scan))
    assert in_green(browser) == sorted(laid)
    assert f"Take up piece {wrong + 1}." in browser.text("#alerts")
    browser.click("#misplaced button")
    assert not browser.text("#alerts") and in_green(browser) == sorted(laid)


def test_a_later_answer_keeps_the_way_up_and_goes_on_from_what_is_laid(
    browser, jigsaw, jigsaw_page
):
    answer, scan = jigsaw
    show(browser, jigsaw_page)
    browser.click("#turn")
    for number in ("1", "2"):  # Out of turn.
        find(browser, number)
        browser.click("#is-laid")
    browser.click("#next")
    before = browser.text("#card"), browser.boxes(CHOSEN)[0]
    assert "Turn it 130° clockwise. It joins" in before[0]
    poses = [pose.followed_by(Pose(0, 0, 180)) for pose in answer.poses]
    show(browser, guide_html(replace(answer, poses=poses), scan))
    assert browser.text("#card") == before[0]
    assert browser.boxes(CHOSEN)[0] == pytest.approx(before[1], abs=2)


def test_what_an_older_guide_stored_is_kept(browser, jigsaw_page):
    show(browser, jigsaw_page)
    browser.run("""
        const { pieces } = JSON.parse(document.querySelector("#guide").textContent);
        const first = pieces[0], second = pieces[Object.keys(first.seams)[0]];
        const set = (key, value) => localStorage[`shape-assembly/1/${key}`] = JSON.stringify(value);
        set("laid/box: a guide", {[first.key]: [], [second.key]: [first.key]});
        set(`marks/box: a guide/${first.key}/[]`, [
            {verdict: "apart", numbers: ["20", "19"]},
            {verdict: "together", numbers: ["24", "25"]},
            {verdict: "left_out", numbers: ["25"]},
        ]);
    """)
    browser.driver.refresh()
    assert len(in_green(browser)) == 2 and flags(browser) == "again --apart 19+20 --leave-out 25"


def test_a_double_tap_acts_once_and_back_takes_up_the_last_piece(browser, jigsaw_page):
    show(browser, jigsaw_page, PHONE)
    for step in (1, 2):
        browser.double_tap("#next")
        assert browser.text("#position") == f"Step {step} of 25"
    first = in_green(browser)
    find(browser, "25")
    browser.click("#is-laid")
    browser.click("#next")
    browser.click("#back")
    assert in_green(browser) == first and chosen(browser) == [24]


def test_find_is_a_text_box_with_a_number_pad(browser, jigsaw_page):
    show(browser, jigsaw_page, PHONE)
    find(browser, "2" + Keys.LEFT + "1")
    assert chosen(browser) == [11] and browser.one("#find").get_attribute("inputmode") == "numeric"
    browser.press(Keys.ENTER)
    assert chosen(browser) == [11] and browser.driver.switch_to.active_element.tag_name == "svg"
    assert browser.one("#find").get_property("value") == ""


def test_the_next_step_forgets_a_zoom(browser, jigsaw_page):
    show(browser, jigsaw_page, PHONE)
    browser.click("#next")
    ((left, _, right, _),) = browser.boxes("#result .image")
    browser.click("#result .zoom-in", 3)
    browser.click("#next")
    (box,) = browser.boxes("#result .image")
    assert box[2] - box[0] == pytest.approx(right - left, rel=0.1)


def test_where_scripts_do_not_run_the_printed_form_shows(browser, jigsaw_page):
    show(browser, re.sub(r"<script.*?</script>", "", jigsaw_page, flags=re.DOTALL), PHONE)
    assert not browser.text("#screen") and "1. Piece" in browser.text("#paper")
    picture = browser.boxes("#paper figure > svg")[0]
    assert lies_inside(picture, (0, 0, *PHONE)) and picture[3] - picture[1] > 200


def test_answered_doubts_leave_the_count_and_build_follows_them(browser, jigsaw, jigsaw_page):
    show(browser, jigsaw_page)
    browser.click("[data-mode=doubts]")
    for left, verdict in ((2, "apart"), (1, "together"), ("", "together")):
        browser.click(f"[data-verdict={verdict}]")
        assert browser.text("[data-mode=doubts]") == f"Doubts {left}".strip()
        assert len(browser.texts("#remarks-0 [display=inline]")) == (left or 0)
    browser.click("[data-mode=overview]")
    assert {*lay(browser, 24)} == {*in_green(browser)} and "Nearly" in browser.text("#subject")
    assert len({*jigsaw[0].seams[1].fragments} - {*in_green(browser)}) == 1


@pytest.mark.parametrize("size", [DESKTOP, PHONE])
def test_each_doubt_is_shown_close_up_and_alone(browser, jigsaw, jigsaw_page, size):
    show(browser, jigsaw_page, size)
    browser.click("#result .zoom-in", 3)
    browser.click("[data-mode=doubts]")
    for seam in jigsaw[0].seams[1:4]:
        assert chosen(browser) == sorted(seam.fragments)
        assert are_in_view(browser, "#result", ".chosen > *")
        (view,), (ring,) = browser.boxes("#result .view"), browser.boxes("#result .ring")
        assert max(np.subtract(ring[2:], ring[:2]) / np.subtract(view[2:], view[:2])) > 0.3
        assert browser.one("#result .remarks").value_of_css_property("visibility") == "hidden"
        browser.press(Keys.RIGHT)
    assert browser.text("#position") == "Doubt 3 of 3"


def test_a_mark_stays_until_it_is_removed_or_contradicted_by_name(browser, jigsaw, jigsaw_page):
    first, second = (tuple(str(i + 1) for i in s.fragments) for s in jigsaw[0].seams[1:3])
    show(browser, jigsaw_page)
    for button in ("[data-mode=doubts]", "[data-verdict=together]", "[data-verdict=apart]"):
        browser.click(button)
    # The command was copied before the second mark was made.
    given = Corrections(together=(first,), left_out=("26",))
    show(browser, guide_html(*jigsaw, command="again", corrections=given))
    joined, parted = "+".join(first), "+".join(second)
    assert flags(browser) == f"again --together {joined} --apart {parted} --leave-out 26"
    browser.click("#solve-again")
    browser.double_tap("#marks li:nth-child(2) button")
    browser.driver.refresh()
    assert flags(browser) == f"again --apart {parted} --leave-out 26"
    show(browser, jigsaw_page)
    assert flags(browser) == f"again --apart {parted}"
    find(browser, second[0])
    browser.click("#is-left-out")
    assert flags(browser) == f"again --leave-out {second[0]}"
    assert f"before: {second[0]} and {second[1]} do not fit" in browser.text("#alerts")


def test_a_mark_that_the_solver_could_not_follow_asks_for_no_new_answer(browser, jigsaw):
    joined = {frozenset(seam.fragments) for seam in jigsaw[0].seams}
    other = next(str(i + 1) for i in range(1, SIDE**2) if {0, i} not in joined)
    given = Corrections(together=(("1", other),))
    show(browser, guide_html(*jigsaw, command="again", corrections=given))
    assert f"could not follow: 1 and {other} fit together" in browser.text("#alerts")
    find(browser, "25")
    browser.click("#is-left-out")
    assert "need a new answer" in browser.text("#alerts")


def test_with_no_command_the_page_gives_a_call_that_counts_from_0(browser, jigsaw):
    show(browser, guide_html(*jigsaw))
    browser.click("#solve-again")
    browser.one("[name=first]").send_keys("3", Keys.TAB, "99", Keys.ENTER)
    assert not browser.texts("#marks li")
    browser.press(Keys.BACKSPACE, Keys.ENTER)
    said = browser.one("#command").get_property("value")
    assert said == "solve(puzzle, together=[(2, 8)], apart=[])"


def test_the_pages_flags_work_when_pasted_into_a_shell(browser, monkeypatch, tmp_path):
    solution = solution_of(num_fragments=4)
    pair = neighbours(solution)[0]
    shapes = [solution.placed[index] for index in (*pair, *{0, 1, 2, 3} - {*pair})]
    names = ["a'b", "$x", "*", "d"]
    features = [
        {"type": "Feature", "properties": {"id": name}, "geometry": shape.__geo_interface__}
        for name, shape in zip(names, shapes, strict=True)
    ]
    (folder := tmp_path / "Tom's `puzzles`").mkdir()
    monkeypatch.chdir(folder)
    Path("-$a;b.geojson").write_text(
        json.dumps({"type": "FeatureCollection", "features": features})
    )
    command("solve ./-$a;b.geojson --target none --seed 3 --out guide.html --leave-out d")
    browser.open("guide.html")
    browser.click("#solve-again")
    browser.one("[name=first]").send_keys("a'b", Keys.TAB, "$x", Keys.ENTER)
    browser.click("#copy")
    pasted = browser.one("#command").get_property("value")
    assert shlex.split(pasted)[-4:] == ["--together", "$x+a'b", "--leave-out", "d"]

    own = f"{shlex.quote(sys.executable)} -m shape_assembly_env solve './-$a;b.geojson' --seed 3"
    subprocess.run(f"{own} --target none -o guide.html {pasted}", shell=True, check=True)
    assert '"together": [["$x", "a\\u0027b"]]' in Path("guide.html").read_text(encoding="utf-8")
    browser.driver.refresh()
    assert browser.one("#command").get_property("value") == pasted
    assert sorted(browser.texts("#result .numbers text")) == sorted(names[:3])


def test_arrows_keep_to_their_row_also_after_find_and_zoom(browser, jigsaw, jigsaw_page):
    centres = shapely.get_coordinates(shapely.centroid(jigsaw[0].placed))
    rows = np.argsort(-centres[:, 1]).reshape(SIDE, SIDE)
    rows = [sorted(row.tolist(), key=lambda index: centres[index, 0]) for row in rows]
    show(browser, jigsaw_page)
    find(browser, str(rows[2][0] + 1) + Keys.ENTER)
    walked = []
    for key in [Keys.LEFT, *[Keys.RIGHT] * SIDE]:
        browser.press(key)
        walked += chosen(browser)
    assert walked == [*rows[2], rows[2][-1]]
    browser.click("#result .zoom-in", 2)
    browser.press(*[Keys.UP] * SIDE)
    assert chosen(browser) == [rows[0][-1]] and are_in_view(browser, "#result", ".chosen text")

    browser.press(Keys.ESCAPE)
    assert not chosen(browser) and "Turn" not in browser.text("#card")


def test_a_tap_chooses_a_piece_and_a_drag_only_moves_the_picture(browser, jigsaw_page):
    show(browser, jigsaw_page)
    Select(browser.one("#sheet select")).select_by_visible_text("tray 2.jpg")
    browser.click("#sheet [data-index='13']")
    assert chosen(browser) == [13]
    browser.click("#sheet .zoom-in", 4)
    (before,) = browser.boxes("#sheet .chosen text")
    assert are_in_view(browser, "#sheet", ".chosen text")
    ActionChains(browser.driver).drag_and_drop_by_offset(
        browser.one("#sheet .view"), 40, 0
    ).perform()
    assert browser.boxes("#sheet .chosen text")[0][0] == pytest.approx(before[0] + 40, abs=1)
    assert chosen(browser) == [13] and browser.text("#sheet option:checked") == "tray 2.jpg"


@pytest.mark.parametrize("size", [PHONE, PHONE[::-1], SMALL_PHONE], ids=str)
def test_on_a_phone_a_whole_step_is_in_view(browser, jigsaw_page, size):
    show(browser, jigsaw_page, size)
    browser.click("#next")
    for _ in range(4):
        browser.press(Keys.ENTER)
        for box in browser.boxes("#directions, #close-ups, select, .view, #back, #next"):
            assert lies_inside(box, (0, 0, *size))
        (footer,), shown = browser.boxes("footer"), browser.boxes("#close-ups svg, .view")
        assert len(shown) == 4 and all(box[1] + 35 < box[3] <= footer[1] for box in shown)
        assert lies_inside(*browser.boxes("#directions"), *browser.boxes("#card"))
        assert browser.text("#sheet option:checked") in browser.text("#directions")
        assert all(are_in_view(browser, each, ".chosen text") for each in ("#sheet", "#result"))


def test_among_a_thousand_pieces_find_zooms(browser, thousand_page):
    show(browser, thousand_page, PHONE)
    assert browser.text("#unplaced") == "No place was found for 999"
    assert "start at 0" in browser.text("#card")
    find(browser, "#500")
    assert browser.text("#subject") == "Piece 500" and are_in_view(browser, "#result", ".chosen *")
    for picture in ("#result", "#sheet"):
        ((_, top, _, bottom),) = browser.boxes(f"{picture} .numbers :nth-child(502)")
        assert bottom - top >= 11
    find(browser, "1000")
    assert browser.text("#card") == "There is no piece 1000"


def test_a_thousand_numbers_are_printed_large_enough_to_read(browser, thousand_page):
    show(browser, with_tiny_pictures(thousand_page))
    parts = [page for page in browser.printed() if "Where each piece goes: row" in page.words]
    assert len(parts) > 1 and all(page.pictures for page in parts)
    browser.run("document.documentElement.className = ''")
    legible = set()
    for place in range(1, len(parts) + 1):
        part = f"#paper figure:nth-of-type({place}) > svg"
        (frame,), boxes = browser.boxes(part), browser.boxes(f"{part} text")
        numbers = zip(browser.texts(f"{part} text"), boxes, strict=True)
        assert all(lies_inside(box, frame) for box in boxes)
        legible |= {int(n) for n, box in numbers if box[3] - box[1] > 9}
    assert legible == {*range(1000)}


def test_the_printed_guide_has_turns_and_doubts_and_is_the_same_after_a_zoom(browser, jigsaw_page):
    show(browser, jigsaw_page)
    pages = browser.printed()
    words = " ".join(page.words for page in pages)
    assert words.count("Turn it 40° clockwise.") == 25
    assert sorted(map(int, re.findall(r"(\d+) ?\. ?Piece \d+", words))) == [*range(1, 26)]
    assert re.findall(r"\d+ and \d+ ?: (\d+)%", words) == ["25", "50", "75"]
    find(browser, "7")
    browser.click("#result .zoom-in", 3)
    browser.click("#sheet .zoom-in", 3)
    assert browser.printed() == pages


def test_no_printed_heading_is_stranded_wherever_a_page_ends(browser, jigsaw_page):
    show(browser, with_tiny_pictures(jigsaw_page))
    for space in range(0, 81, 8):
        browser.run(f"document.querySelector('#paper h1').style.marginBottom = '{space}mm'")
        for words, pictures, _ in browser.printed():
            assert ("Doubtful seams" in words) <= ("25%" in words)
            assert ("The order of building" in words) <= ("Turn it 40°" in words)
            assert not re.search(r"From tray \d.jpg$", words)
            assert len(re.findall(r"piece goes|(?<!From )tray", words)) <= pictures
