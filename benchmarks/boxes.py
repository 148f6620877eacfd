"""The solver on whole jigsaws, as people scanned or photographed them.

Example: python benchmarks/boxes.py FOLDER PICTURES. The index lists the public sets; any that
are not somewhere under FOLDER are skipped. Each answer is drawn in the folder PICTURES, since most
sets have no truth. It takes about five minutes on one core, most of it for reading.
"""

import csv
import resource
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import shapely
from recording import record

from shape_assembly_agents import solve
from shape_assembly_env import load_puzzles
from shape_assembly_env.answer import SURE_CONFIDENCE
from shape_assembly_env.pictures import answer_png, read_scan

SETS = (
    "cut-print-9.jpg",
    "paper-100",
    "backs-208",
    "owl-300",
    "tarts-324",
    "butterflies-513",
    "backs-1008",
    "fronts-3168",
)
HEADING = (
    "Box",
    "Largest group",
    "Rows x columns",
    "True neighbours",
    "Sure seams",
    "Sure seams right",
    "CPU seconds",
    "Peak memory, MB",
)


def true_pairs(path, scan):
    """The file has each piece's row, column, and centroid as shares of its sheet."""
    with path.open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file))
    centres, pieces = shapely.get_coordinates(shapely.centroid(scan.outlines)), {}
    sheets = {sheet.name: sheet for sheet in scan.sheets}
    for row in rows:
        sheet = sheets[row["sheet"]]
        place = np.multiply([float(row["x"]), 1 - float(row["y"])], sheet.size)
        nearest = np.linalg.norm(centres[sheet.fragments] - place, axis=1).argmin()
        pieces[int(row["row"]), int(row["column"])] = sheet.fragments[nearest]
    return {
        tuple(sorted((piece, pieces[beside])))
        for (row, column), piece in pieces.items()
        for beside in ((row + 1, column), (row, column + 1))
        if beside in pieces
    }


def measured(path, pictures):
    solve(load_puzzles("photo")[0], threads=1)  # Loads the kernels.
    scan = read_scan(path)
    puzzle, began = scan.puzzle(), time.process_time()
    answer = solve(puzzle, threads=1)
    seconds, peak = time.process_time() - began, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    (pictures / f"{path.stem}.png").write_bytes(answer_png(answer))
    seams = {seam.fragments for seam in answer.seams}
    sure = {seam.fragments for seam in answer.seams if seam.confidence >= SURE_CONFIDENCE}
    truth = path.with_suffix(".csv")
    true = true_pairs(truth, scan) if truth.exists() else None
    return (
        path.stem,
        f"{len(answer.groups[0]):,} of {len(answer.poses):,}",
        f"{answer.grids[0].rows} x {answer.grids[0].columns}" if answer.grids else "",
        f"{len(seams & true) / len(true):.1%}" if true else "",
        f"{len(sure):,} of {len(seams):,}",
        f"{len(sure & true) / len(sure):.1%}" if true else "",
        f"{seconds:.1f}",
        peak // 1024,
    )


def rows(folder, pictures):
    for path in (path for name in SETS for path in folder.rglob(name)):
        # A process of its own has its own peak of memory.
        with ProcessPoolExecutor(1, get_context("forkserver")) as process:
            row = process.submit(measured, path, pictures).result()
        print(*row, sep=" | ", flush=True)
        yield row


if __name__ == "__main__":
    folder, pictures = map(Path, sys.argv[1:])
    pictures.mkdir(parents=True, exist_ok=True)
    record("boxes", HEADING, list(rows(folder, pictures)))
