"""How the solver's time and memory grow, up to the most fragments that a puzzle may have.

Example: python benchmarks/solver_growth.py. It takes about 10 minutes on one core.
"""

import resource
import time
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from multiprocessing import get_context

import numpy as np
from printing import TILE, tiles
from recording import record
from scipy.ndimage import gaussian_filter

from shape_assembly_agents import solve
from shape_assembly_env import PuzzleSource, score

COUNTS = (625, 1250, 2500, 5000)
LIMIT = 600  # seconds


def jigsaw(count):
    source = PuzzleSource(cuts="jigsaw", num_fragments=count, rotations="free", split="test")
    return source.next_entry(source.seeded(0)).solution


def printed_tiles(count):
    """Of smooth noise, which is as hard in every part and at every size."""
    rng, rows = np.random.default_rng(0), 25 if count < 2500 else 50
    noise = rng.standard_normal((TILE * rows, TILE * count // rows, 3), np.float32)
    smooth = gaussian_filter(noise, (4, 4, 0))
    return tiles(np.uint8((128 + 40 * smooth / smooth.std()).clip(0, 255)), rng, turned=True)


def measured(make, count):
    solve(replace(make(100).puzzle, target=None), LIMIT)  # Loads the kernels.
    truth, began = make(count), time.process_time()
    answer = solve(replace(truth.puzzle, target=None), LIMIT, threads=1)
    seconds, peak = time.process_time() - began, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return f"{score(answer, truth).recall:.1%}", f"{seconds:.1f}", peak // 1024


def rows():
    for name, make in (("Jigsaw", jigsaw), ("Tiles", printed_tiles)):
        for count in COUNTS:
            # A process of its own has its own peak of memory.
            with ProcessPoolExecutor(1, get_context("forkserver")) as process:
                row = name, count, *process.submit(measured, make, count).result()
            print(*row, sep=" | ", flush=True)
            yield row


if __name__ == "__main__":
    heading = "Puzzle", "Pieces", "Recall", "CPU seconds", "Peak memory, MB"
    record("solver_growth", heading, list(rows()))
