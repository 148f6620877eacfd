"""How many pieces are found in photos and scans that we did not make, and how quickly.

Example: python benchmarks/reading.py FOLDER. docs/real-pieces.md lists the public files; those that
are not somewhere under FOLDER are skipped. The pictures at the limits are made here.
"""

import resource
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import numpy as np
from PIL import Image
from recording import record

from shape_assembly_env.files import SHIPPED
from shape_assembly_env.pictures import read_scan

RIGHT_COUNTS = {
    "cloth-24.jpg": 24,
    "cloth-touching-24.jpg": 24,
    "cloth-49.jpg": "49, and 2 strays",
    "beige-49.jpg": 49,
    "table-54.jpg": 54,
    "glare-16.jpg": 16,
    "paper-100": 100,
    "slanted-wood.jpg": "over 200",
    "sherds-14.jpg": 14,
    "lamp-1.jpg": 1,
    "backing-1.jpg": 1,
    "labelled-144.png": 144,
    "jigsaw-49": 49,
    "jigsaw-208": 208,
    "jigsaw-208-fronts": 208,
    "pale-on-white.png": 15,
    "dark-on-black.jpg": 30,
}
HEADING = (
    "Pictures",
    "Megapixels",
    "Pieces",
    "Found",
    "Doubtful",
    "CPU seconds",
    "Peak memory, MB",
)


def at_the_limits(folder):
    """The most pixels, with the fewest and the most pieces; and with none."""
    photo = Image.open(SHIPPED["photo"])
    photo.resize((10320, 7740)).save(path := folder / "`photo`, enlarged.jpg")
    yield path, 20
    tiled = np.tile(photo.resize((1032, 774)), (10, 10, 1))
    Image.fromarray(tiled).save(path := folder / "`photo`, 100 times.jpg")
    yield path, 2000
    noise = np.random.default_rng(0).integers(256, size=(387, 516, 3), dtype=np.uint8)
    Image.fromarray(noise).resize((10320, 7740)).save(path := folder / "Noise.jpg")
    yield path, 0


def measured(path):
    read_scan(SHIPPED["sheet"])  # So that imports are not counted.
    began = time.process_time()
    try:
        found = read_scan(path).properties
    except ValueError:
        found = ()
    seconds, peak = time.process_time() - began, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return len(found), sum("doubt" in each for each in found), f"{seconds:.1f}", peak // 1024


def row(path, right):
    sizes = [Image.open(file).size for file in (path.iterdir() if path.is_dir() else [path])]
    with ProcessPoolExecutor(
        1, get_context("forkserver")
    ) as process:  # For its own peak of memory.
        figures = process.submit(measured, path).result()
    return path.stem, f"{np.prod(sizes, axis=1).sum() / 1e6:.0f}", right, *figures


if __name__ == "__main__":
    find = Path(sys.argv[1]).rglob
    rows = [row(path, right) for name, right in RIGHT_COUNTS.items() for path in find(name)]
    with tempfile.TemporaryDirectory() as folder:
        rows += [row(*case) for case in at_the_limits(Path(folder))]
    record("reading", HEADING, rows)
