"""How long the app takes over a step and over a correction, with 1,000 pieces, in Chromium.

Example: python benchmarks/app_speed.py. Give a folder of photos to use those instead of generated
ones. It needs `make browsers`.
"""

import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import psutil
from recording import record

from shape_assembly_env import Puzzle
from shape_assembly_env.drawing.panels import given_panel

TESTS = Path(__file__).parents[1] / "tests"
sys.path += [str(TESTS), str(TESTS / "browser")]
from driving import PHONE, Browser, chromium  # noqa: E402
from helpers import solution_of  # noqa: E402
from serving import App, as_jpeg  # noqa: E402

COUNT, IN_A_PHOTO, STEPS = 1000, 100, 10
# Until the screen has been drawn.
STEP = """document.querySelector("#next").click();
requestAnimationFrame(() => setTimeout(arguments[0]));"""


def generated_photos():
    options = {"picture": "generated", "picture_size": 2048, "rotations": "free"}
    puzzle = solution_of(cuts="jigsaw", num_fragments=COUNT, **options).puzzle
    for start in range(0, COUNT, IN_A_PHOTO):
        part = slice(start, start + IN_A_PHOTO)
        batch = Puzzle(None, puzzle.fragments[part], faces=puzzle.faces[part])
        yield as_jpeg(given_panel(batch).image)


def measure(app, browser, key):
    rows, server = [], psutil.Process(app.process.pid)
    driver = psutil.Process(browser.driver.service.process.pid)

    def clocks():
        in_browser = sum(sum(each.cpu_times()[:4]) for each in driver.children(recursive=True))
        return np.array([time.perf_counter(), sum(server.cpu_times()[:2]), in_browser])

    @contextmanager
    def timed(action, times=1):
        time.sleep(1)  # So that the page is at rest, and takes the next tap for a new one.
        before = clocks()
        yield
        rows.append((action, *(f"{seconds / times:.2f}" for seconds in clocks() - before)))

    with timed("The whole search, and its guide"):
        app.ask("POST", f"{key}/solve")
        assert app.rested(key)["solved"]
    browser.open(f"{app.link}{key}/guide", PHONE)
    browser.wait_for("#next", "Start")
    print(browser.text("#card"))
    with timed("A step", STEPS):
        for _ in range(STEPS):
            browser.driver.execute_async_script(STEP)
    for verdict, name in (("together", "agrees"), ("apart", "moves pieces")):
        browser.click("#no-fit")
        browser.run("document.body.id = 'before'")
        with timed(f"A correction that {name}"):
            browser.click(f"[data-verdict={verdict}]")
            if verdict == "apart":
                browser.wait_for("body:not(#before) #position", "Step")
            app.rested(key)
        browser.click("[data-mode=build]")
        browser.click("#next")
    return rows


if __name__ == "__main__":
    given = [
        path.read_bytes() for folder in sys.argv[1:] for path in sorted(Path(folder).iterdir())
    ]
    with tempfile.TemporaryDirectory() as home, App(home) as app, chromium() as driver:
        key = app.ask("POST", "puzzles", value="benchmark")
        for photo in given or generated_photos():
            app.ask("POST", f"{key}/photo", photo)
        rows = measure(app, Browser(driver), key)
    heading = ("Action", "Seconds", "CPU seconds of the server", "CPU seconds of the browser")
    record("app_speed", heading, rows)
