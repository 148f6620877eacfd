"""The solver on printed pieces: tiles, a repeating die, and worn fragments.

Example: python benchmarks/printed_pieces.py FOLDER. docs/solver.md lists the public pictures, which
must be somewhere under FOLDER. It takes about a quarter of an hour on one core. Add `tiles` or
`fragments` for only that table.
"""

import resource
import sys
import time
from pathlib import Path

import numpy as np
from PIL import Image
from printing import TILE, of_task, repeating_die, tiles
from recording import record

from shape_assembly_agents import solve
from shape_assembly_agents.solver.warm_up import compile_searches
from shape_assembly_env import score

# About 10 and 60 seconds of work. Unlike a time limit, they give the same on a busy machine.
EVALUATIONS, LARGE_EVALUATIONS = 10_000, 60_000
# Each row's pictures, what it says of them, the arguments of `tiles`, and the published figures.
TILE_ROWS = [
    ("mit-432", "turns known", {}, "95.1, 95.7, 95.6"),
    ("mit-432", "turns unknown", {"turned": True}, "90.4"),
    ("mit-432", "turns known, 1 pixel worn off each side", {"worn": 1}, ""),
    ("mit-432", "turns known, 2 pixels worn off each side", {"worn": 2}, ""),
    ("bgu-3300", "turns known", {}, "92.8, 93.0"),
]


def side_pairs(poses):
    """Which side of which tile lies against which, as the papers count: blank tiles differ."""
    first = next(filter(None, poses))
    cells = {
        (round((pose.x - first.x) / TILE), round((pose.y - first.y) / TILE)): (tile, pose.angle)
        for tile, pose in enumerate(poses)
        if pose
    }
    pairs = set()
    for (x, y), (tile, angle) in cells.items():
        for heading, beside in ((0, (x + 1, y)), (90, (x, y + 1))):
            if beside in cells:
                other, turn = cells[beside]
                sides = round(heading - angle) % 360, round(heading + 180 - turn) % 360
                pairs.add(frozenset(zip((tile, other), sides, strict=True)))
    return pairs


def tile_accuracy(answer, truth):
    """Groups lie apart by less than a tile, so only their own seams count."""
    true, group_of = side_pairs(truth.poses), {t: g[0] for g in answer.groups for t in g}
    found = set()
    for group in (group for group in answer.groups if len(group) > 1):
        own = [pose if group_of[t] == group[0] else None for t, pose in enumerate(answer.poses)]
        found |= side_pairs(own)
    return len(found & true) / len(true)


def played(truths, accuracy, evaluations=EVALUATIONS):
    """The mean accuracy, and the mean and the most processor seconds."""
    outcomes = []
    for truth in truths:
        began = time.process_time()
        answer = solve(truth.puzzle, evaluations=evaluations, threads=1)
        taken = time.process_time() - began
        outcomes.append((accuracy(answer, truth), taken))
    accuracies, times = np.transpose(outcomes)
    return f"{100 * accuracies.mean():.1f}", f"{times.mean():.1f}, {times.max():.1f}"


def tile_rows(pictures):
    for name, kind, options, published in TILE_ROWS:
        evaluations, results = LARGE_EVALUATIONS if name == "bgu-3300" else EVALUATIONS, []
        for frame in (True, False):
            rng = np.random.default_rng(0)
            truths = (tiles(pixels, rng, frame=frame, **options) for pixels in pictures[name])
            results.append(played(truths, tile_accuracy, evaluations))
        yield f"{name}, {kind}", len(pictures[name]), *results[0], results[1][0], published


def fragment_rows(pictures):
    rng = np.random.default_rng(0)
    rows = {"A die that repeats every 3 pieces": [repeating_die(each, rng) for each in pictures]}
    for task in ("no-outline-fracture-v2", "no-outline-bsp-v2"):
        rows[f"`{task}`"] = [of_task(task, "test", *each) for each in enumerate(pictures)]
    for name, truths in rows.items():
        yield name, len(truths), *played(truths, lambda *both: score(*both).recall)


def shown(rows):
    for row in rows:
        print(*row, sep=" | ", flush=True)
        yield row


if __name__ == "__main__":
    folder, parts = Path(sys.argv[1]), sys.argv[2:] or ("tiles", "fragments")
    paths = {
        "mit-432": sorted(next(folder.rglob("mit-432")).iterdir()),
        "bgu-3300": [next(folder.rglob("bgu-3300.jpg"))],
    }
    pictures = {
        name: [np.asarray(Image.open(path).convert("RGB")) for path in own]
        for name, own in paths.items()
    }
    compile_searches()
    figures = "Pictures", "Right, %", "Mean and most CPU seconds"
    if "tiles" in parts:
        rows = list(shown(tile_rows(pictures)))
        record("tiles", ("Tiles", *figures, "With no frame, %", "Published, %"), rows)
        print(f"Peak memory: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20:.2f} GB")
    if "fragments" in parts:
        rows = list(shown(fragment_rows(pictures["mit-432"])))
        record("printed_pieces", ("Pieces", *figures), rows)
