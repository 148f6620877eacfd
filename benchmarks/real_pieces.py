"""The solver on scans, worn polygons, drawings and maps that we did not make.

Example: python benchmarks/real_pieces.py FOLDER. The results' index lists the files; those that
are not somewhere under FOLDER are skipped. It takes about 10 minutes on one core.
"""

import resource
import sys
import time
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
import shapely
from judging import calibration_error, judged_seams, sure_and_right
from recording import record
from solver import turned_freely

from shape_assembly_agents import solve
from shape_assembly_agents.solver.warm_up import compile_searches
from shape_assembly_env import (
    PAPER_TARGETS,
    Assembly,
    Pose,
    Puzzle,
    PuzzleSource,
    load_puzzles,
    score,
)
from shape_assembly_env.answer import SURE_CONFIDENCE as SURE
from shape_assembly_env.geometry import union_of

NO_TRUTH = {
    "torn-9": 5,
    "jigsaw-12": 5,
    "jigsaw-49": 5,
    "colour-32.png": 5,
    "baffler-69.csv": 5,
    "jigsaw-208": 60,
}
DRAWINGS = {
    "generator-150.svg": 10,
    "generator-hex-91.svg": 10,
    "fractal.svg": 10,
    "jigsaw-150.svg": 10,
    "generator-1000.svg": 60,
    "usa-map.svg": 20,
    "german-states.geo.json": 20,
    "map-with-uneven-borders.svg": 20,
    "portland.dxf": 20,
}


class Run(NamedTuple):
    answer: Assembly
    seconds: float


def timed(puzzle, limit):
    began = time.perf_counter()
    return Run(solve(puzzle, limit, threads=1), time.perf_counter() - began)


def some_of(truth, kept):
    puzzle = Puzzle(None, [truth.puzzle.fragments[i] for i in kept], "free")
    return Assembly(puzzle, [truth.poses[i] for i in kept])


def white_truth(path):
    puzzle = load_puzzles(path)[0]
    rows = np.loadtxt(path.with_name("white-1000-truth.csv"), delimiter=",", skiprows=1)
    poses = {int(name): Pose(x, y, angle) for name, x, y, angle in rows}
    return Assembly(puzzle, [poses[int(each["id"])] for each in puzzle.properties[1:]])


def row_with_truth(name, limit, truths, hide=False):
    runs = [timed(replace(t.puzzle, target=None) if hide else t.puzzle, limit) for t in truths]
    pairs = [(run.answer, truth) for run, truth in zip(runs, truths, strict=True)]
    scores = [score(*pair) for pair in pairs]
    judged = [seam for pair in pairs for seam in judged_seams(*pair)]
    known = runs[0].answer.puzzle.target is not None
    ious = [f"{np.mean([each.iou for each in side]):.4f}" for side in zip(*pairs, strict=True)]
    seconds = [run.seconds for run in runs]
    return (
        name,
        "known" if known else "unknown",
        f"{np.nanmean([each.recall for each in scores]):.1%}",
        f"{np.nanmean([each.precision for each in scores]):.1%}",
        f"{ious[0]} ({ious[1]})" if known else "",
        sure_and_right(judged),
        f"{calibration_error(judged):.3f}",
        limit,
        f"{np.median(seconds):.1f}",
        f"{max(seconds):.1f}",
    )


def row_without_truth(name, limit, puzzle, sources=None):
    """`sources` says which box each fragment came from, if there were several."""
    answer, seconds = timed(puzzle, limit)
    fills, overlaps = [], []
    for group in answer.groups:
        shapes = shapely.make_valid([answer.placed[i] for i in group])
        union = union_of(shapes)
        fills.append(f"{union.area / union.convex_hull.area:.3f}")
        overlaps.append(1 - union.area / shapely.area(shapes).sum())
    sizes = " + ".join(str(len(group)) for group in answer.groups)
    if sources is not None:
        pure = all(len({sources[i] for i in group}) == 1 for group in answer.groups)
        sizes += ", unmixed" if pure else ", mixed"
    doubtful = f"{sum(seam.confidence < SURE for seam in answer.seams)} of {len(answer.seams)}"
    return name, sizes, ", ".join(fills), f"{max(overlaps):.1%}", doubtful, limit, f"{seconds:.1f}"


def rows_without_truth(find):
    puzzles = {name: load_puzzles(path)[0] for name in NO_TRUTH for path in find(name)}
    for name, puzzle in puzzles.items():
        yield row_without_truth(name, NO_TRUTH[name], puzzle)
    boxes = [puzzles[n].fragments for n in ("jigsaw-49", "baffler-69.csv") if n in puzzles]
    if len(boxes) == 2:
        mixed = [
            (shapely.transform(shape, lambda xy, b=box: xy / np.median(shapely.area(b)) ** 0.5), k)
            for k, box in enumerate(boxes)
            for shape in box
        ]
        fragments, sources = zip(*np.random.default_rng(0).permutation(mixed), strict=True)
        name = "jigsaw-49 mixed with baffler-69"
        yield row_without_truth(name, 60, Puzzle(None, fragments, "free"), sources)


def rows_with_truth(find):
    for truth in map(white_truth, find("white-1000.csv")):
        yield row_with_truth("white-1000.csv", 60, [truth])
        kept = np.sort(np.random.default_rng(0).permutation(1000)[:900])
        yield row_with_truth("white-1000.csv, less a tenth", 60, [some_of(truth, kept)])
    for name in ("crossing-light.jsonl", "crossing-heavy.jsonl"):
        for path in find(name):
            for hide in (True, False):
                yield row_with_truth(name, 2, list(load_puzzles(path).solutions), hide)
    for name, limit in DRAWINGS.items():
        for path in find(name):
            yield row_with_truth(name, limit, [turned_freely(load_puzzles(path).solutions[0])])
    source = PuzzleSource(target=list(PAPER_TARGETS), num_fragments=256, missing=1, split="test")
    truths = [source.next_entry(source.seeded(seed)).solution for seed in range(10)]
    yield row_with_truth("Ours: 256 of the paper's fragments, 1 missing", 10, truths)


if __name__ == "__main__":
    find = Path(sys.argv[1]).rglob
    compile_searches()
    heading = (
        "Pieces",
        "Pieces in each group",
        "Share of hull filled",
        "Overlap",
        "Doubtful seams",
    )
    record("real_scans", (*heading, "Limit, s", "Seconds"), list(rows_without_truth(find)))
    heading = ("Pieces", "Outline", "Recall", "Precision", "IoU (true)", "Sure seams right")
    heading += ("Calibration error", "Limit, s", "Median, s", "Most, s")
    record("real_truth", heading, list(rows_with_truth(find)))
    print(f"Peak memory: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024:.0f} MiB")
