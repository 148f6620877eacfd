"""Puzzle files. Each format's module gives `Drawing`s, and `reading` makes puzzles of them."""

import os
from collections.abc import Sequence
from pathlib import Path

from .. import scans as pictures
from ..checks import check_count
from ..generation.targets import TARGETS
from ..geometry import Shape
from ..puzzle import Rotations
from ..puzzle_set import PuzzleSet
from ..storage import located
from .contents import Drawing, Figure, Source
from .formats import csv_table
from .formats.geojson import reading as geojson
from .interpretation.choosing import NO_TARGET, outline_of
from .interpretation.reading import Readings, Request
from .large_set import puzzle_set

Paths = str | os.PathLike[str] | Sequence[str | os.PathLike[str]]
SHIPPED = {path.stem: path for path in sorted((Path(__file__).parents[1] / "puzzles").glob("*.*"))}


def load_puzzles(
    path: Paths,
    *,
    target: str | os.PathLike[str] | None = None,
    pieces: str | None = None,
    rotations: Rotations | None = None,
    flips: bool | None = None,
    seed: int = 0,
) -> PuzzleSet:
    """The puzzles of a GeoJSON, JSON Lines, SVG, DXF or CSV file, or a shipped puzzle by its name.

    A picture of real pieces, a list of pictures or a folder of them gives one puzzle.

    `target` and `pieces` each name a shape, a group, a layer or a colour in the file. `target` may
    also be a built-in target, another file, or "none" for a puzzle with no outline. `rotations`
    and `flips` apply where the file does not say. Pieces that lie assembled are scrambled by
    `seed`. The result's `solutions` and `notes` give each puzzle's true assembly, if it is known,
    and how its drawing was read. In a file of over 100 puzzles, each is read when it is first used.
    """
    readings = load_readings(path, target, pieces, rotations, flips, seed)
    return puzzle_set(readings, range(len(readings)))


def load_readings(
    path: Paths,
    target: str | os.PathLike[str] | None = None,
    pieces: str | None = None,
    rotations: Rotations | None = None,
    flips: bool | None = None,
    seed: int = 0,
) -> Readings:
    check_count("seed", seed, 0)
    drawings = _drawings(path)
    chosen: str | Drawing | None = None if target is None else str(target)
    if target is not None and chosen not in (*TARGETS, NO_TARGET) and Path(target).is_file():
        chosen = _drawings(target)[0]
    return Readings(drawings, Request(chosen, pieces, rotations, flips, seed))


def load_target(path: str | os.PathLike[str]) -> Shape:
    """The shape marked as a file's target, or else all its shapes together."""
    drawing = _drawings(path)[0]
    with located(drawing.place):
        return outline_of(drawing)


def _drawings(given: Paths) -> Sequence[Drawing]:
    names = [given] if isinstance(given, str | os.PathLike) else given
    paths = [Path(n) if Path(n).is_file() else SHIPPED.get(str(n), Path(n)) for n in names]
    if all(path.is_dir() or path.suffix.lower() in pictures.SUFFIXES for path in paths):
        return [_scanned(paths)]
    if len(paths) > 1:
        raise ValueError("Only pictures can be read together. Give any other file by itself.")
    path, suffix = paths[0], paths[0].suffix.lower()
    if suffix in (".geojson", ".json", ".jsonl"):
        return geojson.read_drawings(path)
    if suffix == ".csv":
        return [csv_table.read_drawing(path)]
    if suffix == ".svg":
        from .formats.svg import reading as svg  # Its libraries are slow to import.

        return [svg.read_drawing(path)]
    if suffix == ".dxf":
        from .formats.dxf import reading as dxf  # So is ezdxf.

        return [dxf.read_drawing(path)]
    raise ValueError(
        f"Cannot read {path}. Give a .geojson, .json, .jsonl, .svg, .dxf or .csv file, pictures or "
        f"a folder of them, or a shipped puzzle: {', '.join(SHIPPED)}."
    )


def _scanned(paths: Sequence[Path]) -> Drawing:
    scan = pictures.read_scan(*paths)
    figures = [
        Figure(outline, Source(str(properties["number"])), dict(properties))
        for outline, properties in zip(scan.outlines, scan.properties, strict=True)
    ]
    place, name = str(paths[0]), paths[0].resolve().stem
    unit = {"unit": scan.unit}
    return Drawing(
        place, name, figures, no_target=True, properties=unit, notes=scan.notes, scan=scan
    )
