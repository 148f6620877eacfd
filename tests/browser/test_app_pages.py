"""The whole way through the app, on a phone: photos, solving, building, correcting, a restart."""

import io
from functools import cache
from pathlib import Path

import shapely
from driving import PHONE
from PIL import Image, ImageOps
from selenium.webdriver import Keys
from serving import App, blank_jpeg, jigsaw_pictures

PHONE_FLAGS = ("--phone", "--address", "127.0.0.1")
NAME = "</script><b>Tom's"
# Keeps what the page would download.
CATCH_DOWNLOAD = """URL.createObjectURL = (blob) => {
    blob.text().then((text) => document.body.append(Object.assign(
        document.createElement("pre"), {id: "saved", textContent: text, style: "height: 1px"})));
    return "#";
};
HTMLAnchorElement.prototype.click = () => {};"""


@cache
def photo_and_box():
    return jigsaw_pictures(12, 640)


def laid(browser):
    return sorted(browser.texts("#result .numbers .laid"))


def add_and_check_photos(browser, photo):
    files = {"<i>1.jpg": photo, "2.jpg": blank_jpeg(), "3.jpg": b"Dear Tom"}
    for name, content in files.items():
        Path(name).write_bytes(content)
    browser.one("#name").send_keys(NAME, Keys.ENTER)
    browser.wait_for("#puzzle h1", NAME)
    browser.send("#choose", *files)
    browser.wait_for("#alerts", "3.jpg was not used. It is not a picture.")
    browser.click("#alerts button")
    good, blank = browser.texts("#photos .card")
    assert "12 pieces" in good and "<i>1.jpg" in good and "take it again" in blank

    browser.click("#photos .card:last-child")
    browser.wait_for("#remove")
    browser.click("#remove")
    browser.driver.switch_to.alert.accept()
    browser.wait_for("#total", "12 on 1 photo")
    browser.click("#photos .card")
    browser.wait_for("#large [data-key]")
    for count in (11, 12):
        browser.click("#large [data-key]")
        assert browser.text("#photo h1") == f"Photo 1: {count} pieces"
    browser.click("#photo footer .back")
    browser.wait_for("#solve", "12 pieces")


def name_a_false_join(browser):
    """Of two corners that are not side by side."""
    before = browser.text("#card")
    pieces = browser.run("return JSON.parse(document.querySelector('#guide').textContent).pieces")
    first, second, *_ = (each["number"] for each in pieces if len(each["seams"]) == 2)
    browser.click("#solve-again")
    browser.one("[name=first]").send_keys(first, Keys.TAB, second, Keys.ENTER)
    browser.wait_for("#refused", f"Pieces {first} and {second}: they ")
    browser.click("#refused button")
    assert not browser.text("#alerts") and browser.text("#solve-again") == "Marks"
    assert browser.text("#card") == before


def place_one_piece(browser, app, key):
    photo, box = Image.open(io.BytesIO(photo_and_box()[0])), photo_and_box()[1]
    ((_, _, verdicts),) = app.ask("GET", f"{key}/pages")
    left, bottom, right, top = shapely.geometry.shape(verdicts[0][2]).buffer(6).bounds
    piece = photo.crop((left, photo.height - top, right, photo.height - bottom))
    ImageOps.expand(piece, 40, photo.getpixel((0, 0))).save("piece.png")
    Path("box.jpg").write_bytes(box)
    browser.send("#add-box", "box.jpg")
    browser.wait_for("#to-piece")
    browser.click("#to-piece")
    browser.wait_for("#count")
    browser.one("#count").send_keys("12")
    browser.send("#take-piece", "piece.png")
    browser.wait_for("#verdict", "yellow outline")
    assert browser.boxes("#places .place")
    browser.click("#piece .back")


def test_from_photos_to_a_finished_jigsaw(browser):
    with App("puzzles", *PHONE_FLAGS) as app:
        browser.open(app.link, PHONE)
        browser.wait_for("#name")
        add_and_check_photos(browser, photo_and_box()[0])
        browser.click("#solve")
        browser.wait_for("#to-guide")
        browser.click("#to-guide")
        browser.wait_for("#next", "Start")
        browser.click("#turn")
        browser.double_tap("#next")
        browser.click("#next")
        browser.press(*[Keys.ENTER] * 2)
        before, step = laid(browser), browser.text("#card")
        assert len(before) == 3
        name_a_false_join(browser)

        # The piece does fit, so a new answer has no place for one of the two until that is undone.
        browser.click("#no-fit")
        browser.click("[data-verdict=apart]")
        browser.wait_for("body:has(#unplaced)")
        browser.wait_for("#solve-again", "1")
        browser.click("#solve-again")
        browser.click("#marks button")
        browser.wait_for("body:not(:has(#unplaced)) #position", "Step 4")
        assert (laid(browser), browser.text("#card")) == (before, step)
        (key,) = app.ask("GET", "puzzles")
        app.rested(key)

    browser.click("#next")
    browser.wait_for("#alerts", "does not answer")
    with App("puzzles", *PHONE_FLAGS, port=app.address.port) as app:
        browser.wait_for("#alerts", "Open the link")
        browser.open(f"{app.link}{key}/guide", PHONE)
        browser.wait_for("#position", "Step 5")
        assert {*before} < {*laid(browser)}
        # Another device takes the last piece up.
        while len(stored := app.rested(key)["record"]["laid"]) < 4:
            browser.wait_for("#position")
        app.ask("PATCH", f"{key}/status", f'{{"laid": {{"{[*stored][-1]}": null}}}}')
        browser.wait_for("#position", "Step 4")
        assert browser.text("#card") == step

        browser.click("#to-photos")
        browser.wait_for("#save-guide")
        place_one_piece(browser, app, key)
        browser.wait_for("#save-guide")
        browser.run(CATCH_DOWNLOAD)
        browser.click("#save-guide")
        browser.wait_for("#saved")
        Path("saved.html").write_text(browser.texts("#saved")[0], encoding="utf-8")
        assert app.address.path not in browser.texts("#saved")[0]
        assert not browser.run("localStorage.clear(); return errors")

    browser.open("saved.html", PHONE)
    assert browser.text("#card") == step and browser.driver.title == f"{NAME}: a guide"
    browser.click("#next")
    browser.press(*[Keys.ENTER] * 8)
    assert browser.text("#subject") == "Finished"
