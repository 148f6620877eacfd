"""What is read from drawings, and how soon a large set is ready.

Example: python benchmarks/drawings.py FOLDER. Every drawing under FOLDER is read; docs/puzzles.md
says where the public ones come from.
"""

import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import gymnasium as gym
from recording import record

from shape_assembly_env import load_puzzles
from shape_assembly_env.files import load_readings

SUFFIXES = (".svg", ".dxf", ".json")
TARGETS = {"one-path-loose": "square", "stops-early": "square", "target-is-layer": "Outline"}
LARGE = 20_000
# A large set is this many different puzzles, over and over: each line costs the same to read.
DIFFERENT = 200
ROUNDS = 3


def what_is_read(path):
    target = TARGETS.get(path.stem)
    began = time.process_time()
    reading = load_readings(path, target)[0]
    seconds, puzzle = time.process_time() - began, reading.puzzle
    area = sum(fragment.area for fragment in puzzle.fragments)
    return [
        path.name + (f", `--target {target}`" if target else ""),
        f"{len(puzzle.fragments):,}",
        f"{puzzle.target.area:,.0f}" if puzzle.target else "none",
        f"{area / puzzle.target.area:.3f}" if puzzle.target else "",
        len(reading.unused),
        f"{seconds:.2f}",
    ]


def command_seconds(*words):
    """Of processor time, start-up included."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run(
        [sys.executable, "-m", "shape_assembly_env", *words], check=True, capture_output=True
    )
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def own_seconds(work):
    began = time.process_time()
    work()
    return time.process_time() - began


def loading_rows(folder):
    few, one, large = (str(folder / f"{name}.jsonl") for name in ("few", "one", "large"))
    command_seconds("generate", "--count", str(DIFFERENT), "-o", few)
    lines = Path(few).read_text().splitlines(keepends=True)
    Path(one).write_text(lines[0])
    Path(large).write_text("".join(lines) * (LARGE // DIFFERENT))
    works = {
        "`solve --index 0`, a file of 1 puzzle": lambda: command_seconds(
            "solve", one, "--index", "0"
        ),
        f"`solve --index 0`, a file of {LARGE:,}": lambda: command_seconds(
            "solve", large, "--index", "0"
        ),
        f"`load_puzzles`, {LARGE:,}": lambda: own_seconds(lambda: load_puzzles(large)),
        f"`gym.make(puzzles=...)` and a reset, {LARGE:,}": lambda: own_seconds(
            lambda: gym.make("ShapeAssembly-v0", puzzles=large).reset(seed=0)
        ),
        f"Using each of {DIFFERENT} puzzles": lambda: own_seconds(lambda: list(load_puzzles(few))),
    }
    return [[name, f"{min(work() for _ in range(ROUNDS)):.2f}"] for name, work in works.items()]


def main(folder):
    paths = [path for path in Path(folder).rglob("*") if path.suffix in SUFFIXES]
    paths.sort(key=lambda path: (len(path.parts), path.name))
    for path in {path.suffix: path for path in paths}.values():
        what_is_read(path)  # So that importing a format's libraries is not timed.
    heading = ["File", "Pieces", "Target's area", "Pieces' share of it", "Set aside", "Seconds"]
    record("drawings", heading, [what_is_read(path) for path in paths])
    with tempfile.TemporaryDirectory() as scratch:
        record("large_sets", ["Work", "Seconds"], loading_rows(Path(scratch)))


if __name__ == "__main__":
    main(sys.argv[1])
