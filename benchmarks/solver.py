"""The solver on generated and public puzzles, beside sparrow where PyPI's spyrrow is installed.

Example: python benchmarks/solver.py FOLDER. The index lists the public files; those that are
not somewhere under FOLDER are skipped. Without spyrrow, its stored figures are kept.
"""

import csv
import importlib.util
import resource
import sys
import time
from pathlib import Path

import numpy as np
from recording import RESULTS, record

from shape_assembly_agents import solve
from shape_assembly_agents.solver.warm_up import compile_searches
from shape_assembly_env import Assembly, Pose, Puzzle, load_puzzles
from shape_assembly_env.evaluation.scenario import Scenario
from shape_assembly_env.generation.scramble import scramble_puzzle
from shape_assembly_env.generation.targets import PAPER_TARGETS

PAPER = {"target": list(PAPER_TARGETS)}
# Name, seconds allowed, number of puzzles, and the environment's arguments.
GENERATED = [
    *(
        (
            f"Paper's, {count} fragments, {f'{turns} rotations' if turns > 1 else 'fixed'}",
            2,
            100,
            PAPER | {"num_fragments": count, "rotations": turns},
        )
        for count, turns in ((8, 1), (8, 4), (8, 20), (16, 1), (16, 4), (16, 20), (64, 20))
    ),
    (
        "Voronoi, 64 fragments, 20 rotations",
        2,
        100,
        PAPER | {"num_fragments": 64, "rotations": 20, "cuts": "voronoi"},
    ),
    ("Paper's, 256 fragments, fixed", 30, 40, PAPER | {"num_fragments": 256}),
    (
        "Mondrian, 16 fragments, 4 rotations",
        5,
        100,
        {"num_fragments": 16, "rotations": 4, "cuts": "mondrian"},
    ),
]
WORN = [
    (
        "12 fragments, all eroded by 5%, free",
        10,
        30,
        PAPER | {"num_fragments": 12, "eroded": 12, "damage": 0.05},
    ),
    (
        "12 fragments, 6 eroded by 5%, free",
        10,
        6,
        PAPER | {"num_fragments": 12, "eroded": 6, "damage": 0.05},
    ),
    ("12 fragments, 1 missing, free", 10, 6, PAPER | {"num_fragments": 12, "missing": 1}),
]
FILES = {
    "terashima-convex.jsonl": 2,
    "terashima-concave.jsonl": 2,
    "dighe2.geojson": 2,
    "terashima-turned.jsonl": 5,
    "tangrams.jsonl": 1,
    "stomachion.geojson": 10,
    "united-states.geojson": 10,
    "inkscape-tangram.svg": 60,
    "inkscape-jigsaw.svg": 60,
    "affinity-115.svg": 60,
    "german-states.geo.json": 10,
}
SPARROW_SECONDS, SPARROW_PUZZLES = 5, 3


def turned_freely(solution):
    """The same fragments at any angles, not just the steps that the environment plays."""
    return scramble_puzzle(Puzzle(solution.puzzle.target, solution.placed, "free"), "free", 0)


def cases(folder):
    """Each row's name, seconds, puzzles, and true assemblies where known."""
    for name, seconds, count, arguments in GENERATED + WORN:
        scenario = Scenario(name, arguments, count)
        solutions = [scenario.entry(index).solution for index in range(count)]
        solutions = [turned_freely(s) for s in solutions] if name.endswith("free") else solutions
        yield name, seconds, [solution.puzzle for solution in solutions], solutions
    for name, seconds in FILES.items():
        for path in folder.rglob(name) if folder else ():
            puzzles = load_puzzles(path)
            solutions = [solution and turned_freely(solution) for solution in puzzles.solutions]
            yield (
                name,
                seconds,
                [s.puzzle if s else p for s, p in zip(solutions, puzzles, strict=True)],
                solutions,
            )


def sparrow(puzzle):
    """Its shortest strip as high as the square, laid over the square."""
    import spyrrow

    left, bottom, _, top = puzzle.target.bounds
    scale, turns = 1000 / (top - bottom), puzzle.rotations
    angles = None if turns == "free" else [360 * step / turns for step in range(turns)]
    items = [
        spyrrow.Item(str(index), [(scale * x, scale * y) for x, y in f.exterior.coords], 1, angles)
        for index, f in enumerate(puzzle.fragments)
    ]
    # A hair higher, or pieces that span the square would not fit at all.
    instance = spyrrow.StripPackingInstance("", 1000.2, items)
    config = spyrrow.StripPackingConfig(
        total_computation_time=SPARROW_SECONDS, num_workers=1, seed=0
    )
    placed = sorted(instance.solve(config).placed_items, key=lambda item: int(item.id))
    moves = [np.array(item.translation) / scale + (left, bottom) for item in placed]
    return Assembly(
        puzzle, [Pose(*move, item.rotation) for move, item in zip(moves, placed, strict=True)]
    )


def sparrow_cell(name, puzzles):
    def is_square(shape):
        return np.isclose(shape.length**2, 16 * shape.area) and np.isclose(
            shape.envelope.area, shape.area
        )

    squares = [p for p in puzzles if is_square(p.target) and len(p.fragments) <= 64][
        :SPARROW_PUZZLES
    ]
    if not squares:
        return ""
    if not importlib.util.find_spec("spyrrow"):
        with (RESULTS / "solver.csv").open(encoding="utf-8", newline="") as file:
            return next((cells[-1] for cells in csv.reader(file) if cells[0] == name), "")
    ious = np.array([sparrow(puzzle).iou for puzzle in squares])
    # It leaves hairline gaps even in the right arrangement, so it gets a lower bar.
    return f"{(ious >= 0.99).sum()} of {len(ious)}; {ious.mean():.3f}"


def row(name, seconds, puzzles, solutions):
    ious, times = [], []
    for puzzle in puzzles:
        began = time.perf_counter()
        answer = solve(puzzle, seconds, threads=1)
        times.append(1000 * (time.perf_counter() - began))
        ious.append(answer.iou)
    truth = f"{np.mean([s.iou for s in solutions]):.4f}" if solutions[0] else ""
    solved = f"{(np.array(ious) >= 0.999).sum()} of {len(ious)}"
    figures = f"{np.mean(ious):.4f}", truth, f"{np.median(times):,.0f}", f"{max(times):,.0f}"
    return name, seconds, solved, *figures, sparrow_cell(name, puzzles)


if __name__ == "__main__":
    compile_searches()  # Compiling is not solving.
    rows = [row(*case) for case in cases(Path(sys.argv[1]) if sys.argv[1:] else None)]
    heading = (
        "Puzzles",
        "Limit, s",
        "Solved",
        "IoU",
        "True IoU",
        "Median, ms",
        "Most, ms",
        "sparrow: at 0.99; IoU",
    )
    record("solver", heading, rows)
    print(f"Peak memory: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024:.0f} MiB")
