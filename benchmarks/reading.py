"""How many pieces are found in photos and scans that we did not make, and how quickly.

Example: python benchmarks/reading.py FOLDER. The results' index lists the files; those that
are not somewhere under FOLDER are skipped. The pictures at the limits are made here.

Name the folder of an older checkout too, and its speed is compared with this one's instead.
"""

import os
import resource
import subprocess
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
    "cartoon-100": 100,
    "cut-card-5.jpg": 5,
    "blue-cloth-24.jpg": 24,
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
TIMED = ("backs-1008", "tarts-324", "masks-64")
SPEED_HEADING = ("Work", "Older: seconds; CPU", "Now: seconds; CPU", "Times as fast")
# It runs in either checkout, and leaves out imports.
TIMED_READING = """
import sys, time
from shape_assembly_env.files import SHIPPED
from shape_assembly_env.scans import read_scan
read_scan(SHIPPED["sheet"])
began = time.perf_counter(), time.process_time()
read_scan(sys.argv[1])
print(time.perf_counter() - began[0], time.process_time() - began[1])
"""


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


def python_in(checkout, *arguments):
    """What it prints, with that checkout's packages in place of the installed ones."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "shape_assembly_env").symlink_to(checkout / "shape_assembly_env")
        Path(folder, "shape_assembly_agents").symlink_to(checkout / "agents")
        Path(folder, "shape_assembly_baselines").symlink_to(checkout / "baselines")
        variables = os.environ | {"PYTHONPATH": folder}
        command = [sys.executable, *arguments]
        return subprocess.check_output(command, cwd=folder, env=variables, text=True)


def whole_command(checkout, pictures):
    """The seconds and CPU seconds from the shell to the guide."""
    began = os.times()
    python_in(checkout, "-m", "shape_assembly_env", "solve", pictures, "-o", "guide.html")
    spent = np.subtract(os.times(), began)
    return spent[4], spent[2] + spent[3]


def speed_row(work, older, now):
    times = (f"{seconds:.1f}; {cpu:.1f}" for seconds, cpu in (older, now))
    return work, *times, f"{older[0] / now[0]:.1f}"


def speed_rows(folder, older):
    here, boxes = Path(__file__).resolve().parents[1], [next(folder.rglob(n)) for n in TIMED]
    times = [
        [np.float64(python_in(each, "-c", TIMED_READING, box).split()) for each in (older, here)]
        for box in boxes
    ]
    rows = [speed_row(f"Reading {name}", *each) for name, each in zip(TIMED, times, strict=True)]
    # The first run compiles any kernel that is not in the cache.
    _, whole = (whole_command(here, boxes[0]) for _ in range(2))
    return [*rows, speed_row(f"{TIMED[0]} to a guide, against reading it", times[0][0], whole)]


if __name__ == "__main__":
    public, *checkout = (Path(each).resolve() for each in sys.argv[1:])
    if checkout:
        record("reading_speed", SPEED_HEADING, speed_rows(public, *checkout))
        sys.exit()
    rows = [row(path, right) for name, right in RIGHT_COUNTS.items() for path in public.rglob(name)]
    with tempfile.TemporaryDirectory() as folder:
        rows += [row(*case) for case in at_the_limits(Path(folder))]
    record("reading", HEADING, rows)
