"""Writing puzzles, with their solutions, in our own format."""

import os
from collections.abc import Iterable
from pathlib import Path

from ..internal.limits import MAX_FILE_BYTES, check_face_pixels
from ..internal.storage import write_file
from ..puzzle import Assembly, Puzzle
from ..puzzle_set import PuzzleSet
from .formats.geojson.faces import pixels_of
from .formats.geojson.writing import as_line, puzzle_document


def save_puzzles(
    path: str | os.PathLike[str],
    puzzles: Puzzle | Assembly | Iterable[Puzzle | Assembly],
    solutions: Iterable[Assembly | None] | None = None,
) -> None:
    """Write a .jsonl file that `load_puzzles` reads back, or a .geojson file of one puzzle.

    A puzzle is saved with its solution if that is in `solutions`, if `puzzles` is a `PuzzleSet`
    that holds it, or if the solved `Assembly` is given in place of the puzzle. Faces are kept
    exactly.
    """
    if isinstance(puzzles, PuzzleSet) and solutions is None:
        solutions = puzzles.solutions
    given = [puzzles] if isinstance(puzzles, Puzzle | Assembly) else list(puzzles)
    if not given:
        raise ValueError("There are no puzzles to save.")
    if solutions is None:
        solutions = [each if isinstance(each, Assembly) else None for each in given]
    saved = PuzzleSet([e.puzzle if isinstance(e, Assembly) else e for e in given], solutions)
    for index, (puzzle, solution) in enumerate(zip(saved, saved.solutions, strict=True)):
        if solution is not None and solution.puzzle.fragments != puzzle.fragments:
            raise ValueError(f"Solution {index} is of another puzzle than puzzle {index}.")
    path = Path(path)
    check_puzzle_path(path, len(saved))
    check_face_pixels(sum(pixels_of(puzzle.faces or ()) for puzzle in saved))
    documents = map(puzzle_document, saved, saved.solutions)
    content = "".join(map(as_line, documents))
    if len(content) > MAX_FILE_BYTES:
        raise ValueError(
            f"{path} would pass the limit of {MAX_FILE_BYTES // 2**20} MiB. Split the puzzles."
        )
    write_file(path, content)


def check_puzzle_path(path: Path, count: int) -> None:
    suffix = path.suffix.lower()
    if suffix != ".jsonl" and not (count == 1 and suffix in (".geojson", ".json")):
        raise ValueError(
            f"Cannot write {count} to {path}. Name a .jsonl file, or a .geojson for one puzzle."
        )
