"""How long the search takes on real jigsaws, on one thread and on two.

Example: python benchmarks/solver_speed.py FOLDER. Give the folder of another checkout after it, and
that one is timed in the same run, on the same outlines. Its times are printed, and not stored.
"""

import os
import pickle
import subprocess
import sys
import tempfile
from pathlib import Path

from recording import record

from shape_assembly_env import load_puzzles

SETS = {"jigsaw-49": 5, "jigsaw-208": 2, "white-1000.csv": 1}  # with the number of timed runs
TIMING = """
import pickle, sys, timeit
from shape_assembly_agents import solve
from shape_assembly_env import Puzzle
fragments, runs, options = pickle.load(sys.stdin.buffer)
solve(Puzzle(None, fragments[:12], "free"), evaluations=300)  # It loads the kernels.
puzzle = Puzzle(None, fragments, "free")
print(min(timeit.repeat(lambda: solve(puzzle, 600, **options), number=1, repeat=runs)))
"""


def seconds(checkout, fragments, runs, **options):
    paths = os.pathsep.join([str(checkout), str(checkout / ".packages")])
    with tempfile.TemporaryDirectory() as empty:
        output = subprocess.check_output(
            [sys.executable, "-c", TIMING],
            input=pickle.dumps((fragments, runs, options)),
            cwd=empty,
            env={**os.environ, "PYTHONPATH": paths},
        )
    return float(output)


if __name__ == "__main__":
    folder, *others = (Path(word).resolve() for word in sys.argv[1:])
    ours, rows = Path(__file__).resolve().parents[1], []
    for name, runs in SETS.items():
        for path in folder.rglob(name):
            fragments = load_puzzles(path)[0].fragments
            one, two = (seconds(ours, fragments, runs, threads=threads) for threads in (1, 2))
            rows.append((name, f"{one:.2f}", f"{two:.2f}", f"{one / two:.2f}"))
            for other in others:
                theirs = seconds(other, fragments, runs)
                print(f"{name}: {theirs:.2f} s in {other}, {theirs / two:.2f} times ours")
    record("solver_speed", ("Pieces", "One thread, s", "Two threads, s", "Ratio"), rows)
