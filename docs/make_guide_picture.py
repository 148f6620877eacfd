"""The guide to the shipped sheet, on a desk and on a phone. It needs `make browsers`.

Run: python docs/make_guide_picture.py
"""

import io
import runpy
import tempfile
from pathlib import Path

from PIL import Image

from shape_assembly_env.cli import main

DOCS = Path(__file__).parent
DRIVING = runpy.run_path(str(DOCS.parent / "tests" / "browser" / "driving.py"))
SCREENS, GAP, STEP = [(1040, 640), (375, 640)], 24, 9

with tempfile.TemporaryDirectory() as folder, DRIVING["chromium"]() as driver:
    main(["solve", "sheet", "-o", page := f"{folder}/guide.html"])
    browser = DRIVING["Browser"](driver)
    browser.open(page)
    browser.click("#next", STEP)
    picture = Image.new("RGB", (SCREENS[0][0] + GAP + SCREENS[1][0], SCREENS[0][1]), "#9aa0ab")
    for size, left in zip(SCREENS, (0, SCREENS[0][0] + GAP), strict=True):
        browser.open(page, size)
        picture.paste(Image.open(io.BytesIO(driver.get_screenshot_as_png())), (left, 0))
picture.save(DOCS / "images" / "guide.jpg", quality=85)
