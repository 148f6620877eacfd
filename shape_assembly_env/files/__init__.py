"""Puzzle files. `formats` turn bytes into `Drawing`s, and `interpretation` those into puzzles."""

import os
from collections.abc import Callable, Sequence
from pathlib import Path

from ..generation.targets import TARGETS
from ..geometry import Shape
from ..internal.checks import check_count
from ..internal.storage import errors_at
from ..puzzle import Rotations
from ..puzzle_set import PuzzleSet
from ..scans import read_scan
from ..scans.scan import SUFFIXES, Scan
from .contents import Drawing
from .formats import SIZE_LIMITS, Drawings, drawings_in
from .interpretation.choosing import NO_TARGET, outline_of
from .interpretation.reading import Request
from .readings import Readings, puzzle_set

Paths = str | os.PathLike[str] | Sequence[str | os.PathLike[str]]
Tile = int | tuple[int, int]
SHIPPED = {path.stem: path for path in sorted((Path(__file__).parents[1] / "puzzles").glob("*.*"))}


def load_puzzles(
    path: Paths,
    *,
    target: str | os.PathLike[str] | None = None,
    pieces: str | None = None,
    rotations: Rotations | None = None,
    flips: bool | None = None,
    seed: int = 0,
    tile: Tile | None = None,
) -> PuzzleSet:
    """Read the puzzles of a GeoJSON, JSON Lines, SVG, DXF or CSV file, or a shipped one by name.

    A picture of real pieces, a list of pictures or a folder of them gives one puzzle, with faces.
    With `tile`, which is a side or (width, height) in pixels, each picture is instead a shuffled
    mosaic. Its tiles are the fragments, its frame is the target, and by default they do not turn.

    `target` and `pieces` each name a shape, a group, a layer or a colour in the file. `target` may
    also be a built-in target, another file, or "none" for a puzzle with no outline. `rotations`
    and `flips` apply where the file does not say. Pieces that lie assembled are scrambled by
    `seed`. The result's `solutions` and `notes` give each puzzle's true assembly, if it is known,
    and how its drawing was read. In a file of over 100 puzzles, each is read when it is first used.
    """
    readings = load_readings(path, target, pieces, rotations, flips, seed, tile)
    return puzzle_set(readings, range(len(readings)))


def load_readings(
    path: Paths,
    target: str | os.PathLike[str] | None = None,
    pieces: str | None = None,
    rotations: Rotations | None = None,
    flips: bool | None = None,
    seed: int = 0,
    tile: Tile | None = None,
    scan: Callable[..., Scan] = read_scan,
) -> Readings:
    check_count("seed", seed, 0)
    drawings = _drawings(path, tile, scan)
    chosen: str | Drawing | None = None if target is None else str(target)
    if target is not None and chosen not in (*TARGETS, NO_TARGET) and Path(target).is_file():
        chosen = _drawings(target)[0]
    return Readings(drawings, Request(chosen, pieces, rotations, flips, seed))


def load_target(path: str | os.PathLike[str]) -> Shape:
    """The shape marked as a file's target, or else all its shapes together."""
    drawing = _drawings(path)[0]
    with errors_at(drawing.place):
        return outline_of(drawing)


def _drawings(
    given: Paths, tile: Tile | None = None, scan: Callable[..., Scan] = read_scan
) -> Drawings:
    names = [given] if isinstance(given, str | os.PathLike) else given
    paths = [Path(n) if Path(n).is_file() else SHIPPED.get(str(n), Path(n)) for n in names]
    if all(path.is_dir() or path.suffix.lower() in SUFFIXES for path in paths):
        from .formats.pictures import mosaics, scanned  # The decoders are slow to import.

        return [scanned(scan(*paths), paths)] if tile is None else mosaics(paths, tile)
    if tile is not None:
        raise ValueError("--tile cuts pictures into tiles. Leave it out for any other file.")
    if len(paths) > 1:
        raise ValueError("Only pictures can be read together. Give any other file by itself.")
    if paths[0].suffix.lower() not in SIZE_LIMITS:
        raise ValueError(
            f"Cannot read {paths[0]}. Give a file that ends in {', '.join(SIZE_LIMITS)}; pictures "
            f"or a folder of them; or a shipped puzzle: {', '.join(SHIPPED)}."
        )
    return drawings_in(paths[0])
