"""How long the whole command takes on a scanned jigsaw, from launch to the written picture.

Example: python benchmarks/command_speed.py FOLDER/jigsaw-49. Give the folder of another checkout
after it, and that one is timed in turns with this one. Its times are printed, and not stored.
"""

import os
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from recording import record

RUNS = 5


def seconds(checkout, pieces, scratch):
    """On the clock, and of the processors. Python's bytecode is kept, as in an installation."""
    variables = os.environ | {
        "PYTHONPATH": os.pathsep.join([str(checkout), str(checkout / ".packages")]),
        "PYTHONPYCACHEPREFIX": scratch,
        "PYTHONDONTWRITEBYTECODE": "",
    }
    command = [sys.executable, "-m", "shape_assembly_env", "solve", pieces, "-o", "out.png"]
    before = np.array([time.perf_counter(), used()])
    subprocess.run(command, cwd=scratch, env=variables, check=True, capture_output=True)
    return np.array([time.perf_counter(), used()]) - before


def used():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


if __name__ == "__main__":
    pieces, *others = (Path(word).resolve() for word in sys.argv[1:])
    checkouts = [Path(__file__).resolve().parents[1], *others]
    with tempfile.TemporaryDirectory() as scratch:
        runs = [[seconds(each, pieces, scratch) for each in checkouts] for _ in range(1 + RUNS)]
    ours, *theirs = np.median(runs[1:], axis=0)  # The first run compiles.
    for other, times in zip(others, theirs, strict=True):
        for clock, own, its in zip(("the clock", "the processors"), ours, times, strict=True):
            print(f"By {clock}: {its:.2f} s in {other}, {its / own:.2f} times ours")
    row = (pieces.name, *(f"{each:.2f}" for each in ours))
    record("command_speed", ("Pieces", "Seconds", "Seconds of all processors"), [row])
