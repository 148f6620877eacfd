"""The solver on printed pieces: a repeating die, and worn fragments.

Example: python benchmarks/printed_pieces.py FOLDER. The index lists the public pictures, which
must be somewhere under FOLDER. It takes about five minutes on one core.
"""

import sys
import time
from pathlib import Path

import numpy as np
from PIL import Image
from printing import of_task, repeating_die
from recording import record

from shape_assembly_agents import solve
from shape_assembly_agents.solver.warm_up import compile_searches
from shape_assembly_env import score

# About 10 seconds of work. Unlike a time limit, it gives the same on a busy machine.
EVALUATIONS = 10_000


def played(truths):
    """The mean recall, and the mean and the most processor seconds."""
    outcomes = []
    for truth in truths:
        began = time.process_time()
        answer = solve(truth.puzzle, evaluations=EVALUATIONS, threads=1)
        taken = time.process_time() - began
        outcomes.append((score(answer, truth).recall, taken))
    accuracies, times = np.transpose(outcomes)
    return f"{100 * accuracies.mean():.1f}", f"{times.mean():.1f}, {times.max():.1f}"


def fragment_rows(pictures):
    rng = np.random.default_rng(0)
    rows = {"A die that repeats every 3 pieces": [repeating_die(each, rng) for each in pictures]}
    for task in ("no-outline-fracture-v2", "no-outline-bsp-v2"):
        rows[f"`{task}`"] = [of_task(task, "test", *each) for each in enumerate(pictures)]
    for name, truths in rows.items():
        yield name, len(truths), *played(truths)


def shown(rows):
    for row in rows:
        print(*row, sep=" | ", flush=True)
        yield row


if __name__ == "__main__":
    paths = sorted(next(Path(sys.argv[1]).rglob("mit-432")).iterdir())
    pictures = [np.asarray(Image.open(path).convert("RGB")) for path in paths]
    compile_searches()
    heading = "Pieces", "Pictures", "Right, %", "Mean and most CPU seconds"
    record("printed_pieces", heading, list(shown(fragment_rows(pictures))))
