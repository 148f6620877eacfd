"""Prepared puzzles, and a folder that stores them: pool.json, and two files for each puzzle."""

import json
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import numpy as np

from ..files import load_puzzles
from ..files.saving import save_puzzles
from ..internal.storage import atomic_write, check_format, errors_at, read_bytes, write_file
from ..puzzle import Puzzle
from ..puzzle_set import PuzzleEntry
from ..tracing import without_outline
from .fitting import Candidates, Prepared, Shapes
from .truth import Truth

FORMAT = 1
INDEX = "pool.json"


@dataclass(frozen=True, eq=False)
class Episode:
    """What stays the same from a reset to the next."""

    prepared: Prepared
    truth: Truth | None
    origin: PuzzleEntry | Path

    @cached_property
    def entry(self) -> PuzzleEntry:
        """Steps need no polygons, so a stored puzzle is read only when it is asked for."""
        origin = self.origin
        return load_puzzles(origin).entry(0) if isinstance(origin, Path) else origin

    @cached_property
    def puzzle(self) -> Puzzle:
        return without_outline(self.entry.puzzle)


def write_index(folder: Path, index: dict[str, Any]) -> None:
    write_file(folder / INDEX, json.dumps({"format": FORMAT, **index}))


def read_index(folder: Path) -> dict[str, Any]:
    with errors_at(folder / INDEX):
        index = json.loads(read_bytes(folder / INDEX))
        check_format(index["format"], FORMAT, "pool")
        return {name: index[name] for name in ("episodes", "fragments", "matches", "arguments")}


def write_episode(folder: Path, number: int, episode: Episode) -> None:
    prepared, entry, truth = episode.prepared._asdict(), episode.entry, episode.truth
    arrays = prepared.pop("shapes")._asdict() | prepared.pop("candidates")._asdict() | prepared
    arrays |= {f"true_{name}": array for name, array in truth._asdict().items()} if truth else {}
    save_puzzles(folder / f"{number}.geojson", entry.puzzle, [entry.solution])
    with atomic_write(folder / f"{number}.npz") as temporary:
        np.savez(temporary, **arrays)


def read_episode(folder: Path, number: int) -> Episode:
    path = folder / f"{number}.npz"
    try:
        with path.open("rb") as file, errors_at(path), np.load(file) as arrays:
            shapes = Shapes(*(arrays[name] for name in Shapes._fields))
            candidates = Candidates(*(arrays[name] for name in Candidates._fields))
            rest = arrays["frames"], arrays["colours"], bool(arrays["turns"])
            true = [arrays[f"true_{name}"] for name in Truth._fields if "true_pairs" in arrays]
    except (BadZipFile, EOFError) as error:
        raise ValueError(f"{path} is damaged ({error}). Save the pool again.") from None
    truth = Truth(*true) if true else None
    return Episode(Prepared(shapes, candidates, *rest), truth, path.with_suffix(".geojson"))
