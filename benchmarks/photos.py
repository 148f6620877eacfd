"""The solver on phone photos, with and without the camera's correction.

Example: python benchmarks/photos.py FOLDER. The results' index lists the files; those that
are not somewhere under FOLDER are skipped. Name a second folder, and the answers are drawn there.
"""

import sys
import time
from dataclasses import replace
from pathlib import Path

import shapely
from recording import record

from shape_assembly_agents import solve
from shape_assembly_agents.solver.warm_up import compile_searches
from shape_assembly_env import load_puzzles
from shape_assembly_env.answer import SURE_CONFIDENCE
from shape_assembly_env.geometry import union_of
from shape_assembly_env.pictures import answer_png

SETS = (
    "cloth-24.jpg",
    "cloth-touching-24.jpg",
    "cloth-49.jpg",
    "beige-49.jpg",
    "table-54.jpg",
    "glare-16.jpg",
    "paper-100",
    "sherds-14.jpg",
)
LIMIT = 60  # seconds, as the command allows
HEADING = (
    "Photos",
    "Largest group",
    "Hull filled",
    "Overlap",
    "Sure seams",
    "Seconds",
    "Uncorrected: group; hull filled; sure seams",
    "Corrected",
)


def figures(answer):
    """Of the largest group: its size, the share of its hull that it fills, and its overlap."""
    shapes = shapely.make_valid([answer.placed[index] for index in answer.groups[0]])
    union = union_of(shapes)
    sure = sum(seam.confidence >= SURE_CONFIDENCE for seam in answer.seams)
    return (
        f"{len(shapes)} of {len(answer.poses)}",
        f"{union.area / union.convex_hull.area:.3f}",
        f"{max(0, 1 - union.area / shapely.area(shapes).sum()):.1%}",
        f"{sure} of {len(answer.seams)}",
    )


def row(path, drawings):
    puzzle = load_puzzles(path)[0]
    began = time.perf_counter()
    answer = solve(puzzle, LIMIT)
    seconds = time.perf_counter() - began
    for folder in drawings:
        folder.mkdir(parents=True, exist_ok=True)
        (folder / f"{path.stem}.png").write_bytes(answer_png(answer))
    if answer.puzzle is puzzle:
        return path.stem, *figures(answer), f"{seconds:.1f}", "", "nothing"
    # Fragments that name no sheet are not corrected.
    group, filled, _, sure = figures(solve(replace(puzzle, properties=()), LIMIT))
    corrected = answer.notes[0].removeprefix("Corrected the camera in ").rstrip(".")
    return path.stem, *figures(answer), f"{seconds:.1f}", f"{group}; {filled}; {sure}", corrected


if __name__ == "__main__":
    folder, *drawings = map(Path, sys.argv[1:])
    compile_searches()
    record("photos", HEADING, [row(path, drawings) for name in SETS for path in folder.rglob(name)])
