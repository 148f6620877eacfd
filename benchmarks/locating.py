"""Pieces against the box's picture: on public photos, and on generated lids.

Example: python benchmarks/locating.py FOLDER PICTURES. The index lists the public sets,
which must be somewhere under FOLDER. Those with no truth are drawn in the folder PICTURES. It takes
about three minutes on one core.
"""

import csv
import sys
import time
from dataclasses import replace
from pathlib import Path

import lids
import numpy as np
from recording import record

from shape_assembly_agents import locate, solve
from shape_assembly_env.answer import SURE_CONFIDENCE
from shape_assembly_env.drawing.numbered import places_png
from shape_assembly_env.pictures import answer_png, read_scan

HEADING = ("Pieces", "Count given", "First place right", "Sure", "Sure and wrong", "CPU seconds")
MAZE_CELLS = 36, 28
GENERATED = (
    ("jigsaw", 100, lids.artwork),
    ("jigsaw", 225, lids.maze),
    ("voronoi", 48, lids.artwork),
)
HANDFUL = 16


def some_of(puzzle, chosen):
    return replace(
        puzzle,
        fragments=[puzzle.fragments[i] for i in chosen],
        faces=[puzzle.faces[i] for i in chosen],
        properties=[puzzle.properties[0], *(puzzle.properties[i + 1] for i in chosen)],
    )


def measured(name, puzzle, picture, count, pictures, judge=None):
    """`judge` takes the first places' (N, 2) x and y, and tells which are right."""
    began = time.process_time()
    places = locate(puzzle, picture, count)
    seconds = time.process_time() - began
    drawn = places_png(picture, {str(number): own for number, own in enumerate(places, 1)})
    (pictures / f"{name}.png").write_bytes(drawn)
    is_sure = np.array([own[0].confidence >= SURE_CONFIDENCE for own in places])
    right = wrong = ""
    if judge:
        is_right = judge(np.array([own[0][:2] for own in places]))
        right, wrong = f"{is_right.sum()} of {len(places)}", np.sum(is_sure & ~is_right)
    sure = f"{is_sure.sum()} of {len(places)}"
    return name, "yes" if count else "no", right, sure, wrong, f"{seconds:.1f}"


def maze(folder, pictures):
    with (folder / "truth.csv").open(encoding="utf-8", newline="") as file:
        cells = {row["file"]: (int(row["col"]), int(row["row"])) for row in csv.DictReader(file)}
    puzzle = read_scan(folder / "pieces").puzzle()
    truth = np.array([cells[each["sheet"]] for each in puzzle.properties[1:]])

    def judge(firsts):
        return (np.ceil(firsts * MAZE_CELLS) == truth).all(1)

    return measured("maze", puzzle, folder / "picture.png", np.prod(MAZE_CELLS), pictures, judge)


def fresco(folder, pictures):
    """By `solve`. The truth is where the middle of each fragment's own picture goes."""
    truth = {f"frag_eroded_{n:.0f}.png": (x, -y) for n, x, y, _ in np.loadtxt(folder / "truth.txt")}
    began = time.process_time()
    scan = read_scan(folder / "fragments")
    answer = solve(scan.puzzle(), evaluations=10**4, threads=1, picture=folder / "picture.jpg")
    seconds = time.process_time() - began
    (pictures / "fresco.png").write_bytes(answer_png(answer))
    placed = [(sheet, answer.poses[i]) for sheet in scan.sheets for i in sheet.fragments]
    placed = [(sheet, pose) for sheet, pose in placed if pose]
    own = [(sheet, pose) for sheet, pose in placed if sheet.name in truth]
    errors = np.array([pose.move(np.divide(s.size, 2)) - truth[s.name] for s, pose in own])
    right = np.sum(np.hypot(*(errors - np.median(errors, 0)).T) < 5)
    strangers = f"{len(placed) - len(own)} of {len(scan.sheets) - len(truth)} strangers"
    counts = f"{right} of {len(truth)}", f"{len(placed)} placed"
    wrong = f"{len(own) - right}, and {strangers}"
    return "fresco, by `solve`, with reading", "no", *counts, wrong, f"{seconds:.1f}"


def generated(seed, cuts, count, paint, pictures):
    box = lids.box(seed, cuts, count, paint=paint)
    box.lid.save(picture := pictures / "lid.png")
    chosen = np.random.default_rng(seed).permutation(len(box.truth))[:HANDFUL]

    def judge(firsts):
        return np.hypot(*(firsts - box.truth[chosen]).T) < 0.2 / count**0.5

    name, puzzle = f"generated {paint.__name__}, {cuts}-{count}", box.solution.puzzle
    return measured(name, some_of(puzzle, chosen), picture, count, pictures, judge)


def rows(folder, pictures):
    sets = next(folder.rglob("with-picture"))
    yield fresco(sets / "fresco", pictures)
    yield maze(sets / "maze", pictures)
    for number in (1, 5):
        piece = read_scan(sets / "lids" / f"piece-{number}.jpg").puzzle()
        yield measured(f"lid-{number}", piece, sets / "lids" / f"lid-{number}.jpg", None, pictures)
    cartoon = read_scan(next(folder.rglob("cartoon-100"))).puzzle()
    ten = some_of(cartoon, np.random.default_rng(0).permutation(len(cartoon.fragments))[:10])
    yield measured("cartoon-100", cartoon, sets / "cartoon-100.jpg", 100, pictures)
    yield measured("cartoon-100, 10 at random", ten, sets / "cartoon-100.jpg", None, pictures)
    for seed, case in enumerate(GENERATED):
        yield generated(seed, *case, pictures)


if __name__ == "__main__":
    folder, pictures = map(Path, sys.argv[1:])
    pictures.mkdir(parents=True, exist_ok=True)
    table = []
    for row in rows(folder, pictures):
        print(*row, sep=" | ", flush=True)
        table.append(row)
    record("locating", HEADING, table)
