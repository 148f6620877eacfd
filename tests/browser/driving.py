"""Real browsers, driven as a person would, with no way beyond loopback."""

import base64
import math
import os
import shutil
import sysconfig
import time
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

import pypdfium2
import shapely
from selenium import webdriver
from selenium.common import JavascriptException
from selenium.webdriver.common.by import By
from selenium.webdriver.common.print_page_options import PrintOptions
from selenium.webdriver.support.wait import WebDriverWait

DESKTOP, PHONE, SMALL_PHONE = (1280, 800), (375, 640), (320, 500)
# In seconds and pixels. The pages take two taps that are closer than this for one.
_DOUBLE_TAP, _SAME_PLACE = 0.42, 40
_A4 = {"width": 21.0, "height": 29.7}
_RECORD_ERRORS = """() => {
    window.errors = [];
    addEventListener("error", (event) => errors.push(event.message));
    addEventListener("unhandledrejection", (event) => errors.push(`${event.reason}`));
}"""
_TAP_TWICE = """const { x, y, width, height } = arguments[0].getBoundingClientRect();
    const at = { clientX: x + width / 2, clientY: y + height / 2, detail: 1, bubbles: true };
    for (const tap of [new MouseEvent("click", at), new MouseEvent("click", at)]) {
        document.elementFromPoint(at.clientX, at.clientY).dispatchEvent(tap);
    }"""


def program(*names):
    """Selenium would download what it is not given, so each program is found here."""
    path = os.pathsep.join([sysconfig.get_path("scripts"), os.environ["PATH"]])
    return next(filter(None, (shutil.which(name, path=path) for name in names)), None)


def _required(*names):
    found = program(*names)
    assert found, f"{names[0]} is not installed. Run: make browsers"
    return found


def _steerable(options):
    """Only BiDi can make a window as narrow as a phone. The tests answer a page's questions."""
    options.enable_bidi, options.unhandled_prompt_behavior = True, "ignore"
    return options


def chromium():
    options = _steerable(webdriver.ChromeOptions())
    options.binary_location = _required("chromium", "google-chrome")
    flags = "--headless --disable-gpu --disable-quic --disable-component-update"
    for flag in (*flags.split(), "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"):
        options.add_argument(flag)
    if os.geteuid() == 0:
        options.add_argument("--no-sandbox")
    return webdriver.Chrome(options, webdriver.ChromeService(_required("chromedriver")))


def firefox():
    options = _steerable(webdriver.FirefoxOptions())
    options.binary_location = _required("firefox-esr", "firefox")
    options.add_argument("--headless")
    options.set_preference("network.dns.disabled", True)
    return webdriver.Firefox(options, webdriver.FirefoxService(_required("geckodriver")))


def lies_inside(box, outer):
    return shapely.box(*outer).buffer(0.5).contains(shapely.box(*box))


class PrintedPage(NamedTuple):
    words: str  # Firefox prints a picture's numbers as shapes, so they are not among these.
    pictures: int
    pixels: bytes


class Browser:
    def __init__(self, driver):
        self.driver, self._last_tap = driver, (0, (0, 0))
        driver.script.pin(_RECORD_ERRORS)

    def open(self, path, size=DESKTOP):
        viewport = {"width": size[0], "height": size[1]}
        tab = self.driver.current_window_handle
        self.driver.browsing_context.set_viewport(context=tab, viewport=viewport)
        self.driver.get(path if "://" in str(path) else Path(path).resolve().as_uri())

    def run(self, script, *arguments):
        return self.driver.execute_script(script, *arguments)

    def one(self, selector):
        return self.driver.find_element(By.CSS_SELECTOR, selector)

    def text(self, selector):
        return " ".join(self.one(selector).text.split())

    def texts(self, selector):
        script = "return [...document.querySelectorAll(arguments[0])].map(e => e.textContent)"
        return self.run(script, selector)

    def click(self, selector, times=1):
        for _ in range(times):
            left, top, right, bottom = self.boxes(selector)[0]
            (then, there), here = self._last_tap, ((left + right) / 2, (top + bottom) / 2)
            if math.dist(here, there) < _SAME_PLACE and "zoom" not in selector:
                time.sleep(max(0, then + _DOUBLE_TAP - time.monotonic()))
            self.one(selector).click()
            self._last_tap = time.monotonic(), here

    def double_tap(self, selector):
        """By a script, since on a busy machine the driver's two clicks can be far apart."""
        time.sleep(_DOUBLE_TAP)
        self.run(_TAP_TWICE, self.one(selector))
        time.sleep(_DOUBLE_TAP)

    def wait_for(self, selector, words=""):
        """Until such an element is in view, with these words in it."""
        script = """return [...document.querySelectorAll(arguments[0])]
            .some(e => e.checkVisibility() && e.textContent.includes(arguments[1]))"""
        WebDriverWait(self.driver, 180, 0.1, [JavascriptException]).until(
            lambda _: self.run(script, selector, words), f"No {selector} says {words!r}."
        )

    def send(self, label, *paths):
        self.one(f"{label} input").send_keys("\n".join(str(Path(p).resolve()) for p in paths))

    def press(self, *keys):
        webdriver.ActionChains(self.driver).send_keys(*keys).perform()

    def boxes(self, selector):
        """On the screen, as (left, top, right, bottom)."""
        return self.run(
            """return [...document.querySelectorAll(arguments[0])]
                .map(e => e.getBoundingClientRect())
                .map(b => [b.left, b.top, b.right, b.bottom])""",
            selector,
        )

    def pdf(self):
        options = PrintOptions()
        options.set_page_size(_A4)
        options.shrink_to_fit = False  # That would hide a table that is too wide.
        return pypdfium2.PdfDocument(base64.b64decode(self.driver.print_page(options)))

    def printed(self):
        with closing(self.pdf()) as pdf:
            return [
                PrintedPage(
                    " ".join(page.get_textpage().get_text_bounded().split()),
                    len([*page.get_objects([pypdfium2.raw.FPDF_PAGEOBJ_IMAGE])]),
                    page.render(0.5).to_pil().tobytes(),
                )
                for page in pdf
            ]
