"""Puzzle files. Each format's module gives `Drawing`s, and `reading` makes puzzles of them."""

import os
from pathlib import Path

from ..checks import check_count
from ..generation.targets import TARGETS
from ..geometry import Shape
from ..puzzle import Rotations
from ..puzzle_set import PuzzleSet
from ..storage import located
from . import geojson
from .drawing import Drawing
from .reading import Reading, outline_of, read_puzzle

SHIPPED = {path.stem: path for path in sorted((Path(__file__).parents[1] / "puzzles").glob("*.*"))}


def load_puzzles(
    path: str | os.PathLike[str],
    *,
    target: str | os.PathLike[str] | None = None,
    rotations: Rotations | None = None,
    flips: bool | None = None,
    seed: int = 0,
) -> PuzzleSet:
    """The puzzles of a GeoJSON, JSON Lines or SVG file, or the shipped puzzle of that name.

    `target` is a shape's id in the file, a built-in target's name, or another file. `rotations`
    and `flips` apply where the file does not say. Pieces that lie assembled are scrambled by
    `seed`. The result's `solutions` and `notes` give each puzzle's true assembly, if it is known,
    and how its drawing was read.
    """
    readings = load_readings(path, target, rotations, flips, seed)
    return PuzzleSet(*zip(*(reading[:3] for reading in readings), strict=True))


def load_readings(
    path: str | os.PathLike[str],
    target: str | os.PathLike[str] | None,
    rotations: Rotations | None,
    flips: bool | None,
    seed: int,
) -> list[Reading]:
    check_count("seed", seed, 0)
    drawings = _drawings(path)
    chosen: str | Drawing | None = None if target is None else str(target)
    if target is not None and str(target) not in TARGETS and Path(target).is_file():
        chosen = _drawings(target)[0]
    readings = []
    for drawing in drawings:
        with located(drawing.place):
            readings.append(read_puzzle(drawing, chosen, rotations, flips, seed))
    return readings


def load_target(path: str | os.PathLike[str]) -> Shape:
    """The shape marked as a file's target, or else all its shapes together."""
    return outline_of(_drawings(path)[0])


def _drawings(given: str | os.PathLike[str]) -> list[Drawing]:
    path = Path(given)
    if str(given) in SHIPPED and not path.is_file():
        path = SHIPPED[str(given)]
    if path.suffix.lower() == ".svg":
        from . import svg  # svgelements is slow to import.

        return [svg.read_drawing(path)]
    if path.suffix.lower() in (".geojson", ".json", ".jsonl"):
        return geojson.read_drawings(path)
    raise ValueError(
        f"Cannot read {given}. Give a .geojson, .json, .jsonl or .svg file, or a shipped puzzle: "
        f"{', '.join(SHIPPED)}."
    )
