"""Puzzle files. Each format's module gives `Drawing`s, and `reading` makes puzzles of them."""

import os
from collections.abc import Sequence
from pathlib import Path

from ..checks import check_count
from ..generation.targets import TARGETS
from ..geometry import Shape
from ..puzzle import Rotations
from ..puzzle_set import PuzzleSet
from ..storage import located
from . import csv_table, geojson, pictures
from .drawing import Drawing, Figure
from .reading import Reading, outline_of, read_puzzle

Paths = str | os.PathLike[str] | Sequence[str | os.PathLike[str]]
SHIPPED = {path.stem: path for path in sorted((Path(__file__).parents[1] / "puzzles").glob("*.*"))}


def load_puzzles(
    path: Paths,
    *,
    target: str | os.PathLike[str] | None = None,
    rotations: Rotations | None = None,
    flips: bool | None = None,
    seed: int = 0,
) -> PuzzleSet:
    """The puzzles of a GeoJSON, JSON Lines, SVG or CSV file, of pictures, or a shipped puzzle.

    `target` is a shape's id in the file, a built-in target's name, another file, or "none".
    `rotations` and `flips` apply where the file does not say. Pieces that lie assembled are
    scrambled by `seed`. The result's `solutions` and `notes` give each puzzle's true assembly, if
    it is known, and how its drawing was read.
    """
    readings = load_readings(path, target, rotations, flips, seed)
    return PuzzleSet(*zip(*(reading[:3] for reading in readings), strict=True))


def load_readings(
    path: Paths,
    target: str | os.PathLike[str] | None,
    rotations: Rotations | None,
    flips: bool | None,
    seed: int,
) -> list[Reading]:
    check_count("seed", seed, 0)
    drawings = _drawings(path)
    chosen: str | Drawing | None = None if target is None else str(target)
    if target is not None and str(target) not in (*TARGETS, "none") and Path(target).is_file():
        chosen = _drawings(target)[0]
    readings = []
    for drawing in drawings:
        with located(drawing.place):
            readings.append(read_puzzle(drawing, chosen, rotations, flips, seed))
    return readings


def load_target(path: str | os.PathLike[str]) -> Shape:
    """The shape marked as a file's target, or else all its shapes together."""
    return outline_of(_drawings(path)[0])


def _drawings(given: Paths) -> list[Drawing]:
    names = [given] if isinstance(given, str | os.PathLike) else given
    paths = [Path(n) if Path(n).is_file() else SHIPPED.get(str(n), Path(n)) for n in names]
    if all(path.is_dir() or path.suffix.lower() in pictures.SUFFIXES for path in paths):
        scan = pictures.read_scan(paths)
        figures = [Figure(o, dict(p)) for o, p in zip(scan.outlines, scan.properties, strict=True)]
        name = paths[0].resolve().stem
        return [Drawing(str(paths[0]), name, figures, unit=scan.unit, no_target=True, scan=scan)]
    if len(paths) > 1:
        raise ValueError("Only pictures can be read together. Give one other file at a time.")
    path = paths[0]
    if path.suffix.lower() == ".csv":
        return [csv_table.read_drawing(path)]
    if path.suffix.lower() == ".svg":
        from . import svg  # svgelements is slow to import.

        return [svg.read_drawing(path)]
    if path.suffix.lower() in (".geojson", ".json", ".jsonl"):
        return geojson.read_drawings(path)
    raise ValueError(
        f"Cannot read {path}. Give a .geojson, .json, .jsonl, .svg or .csv file, pictures, or a "
        f"shipped puzzle: {', '.join(SHIPPED)}."
    )
