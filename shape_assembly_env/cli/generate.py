"""`shape-assembly generate`."""

from dataclasses import dataclass, replace
from pathlib import Path

from ..evaluation.scenario import Scenario
from ..files.formats.geojson.faces import pixels_of
from ..files.formats.geojson.writing import as_line, puzzle_document
from ..files.saving import check_puzzle_path, save_puzzles
from ..internal.checks import check_count
from ..internal.limits import MAX_FILE_BYTES, check_face_pixels
from ..internal.progress import waiting
from ..internal.storage import check_writable
from ..internal.wording import counted
from .flags import OutFlag, ScenarioFlags, refuse_to_replace


@dataclass(frozen=True, kw_only=True)
class GenerateFlags:
    """Write a set of puzzles with their solutions, one on each line.

    Example: shape-assembly generate --count 100 --cuts voronoi -o voronoi.jsonl
    """

    out: OutFlag[Path]
    """A .jsonl file, or a .geojson file for one puzzle."""
    count: int | None = None
    """How many puzzles: 100 in a .jsonl file, unless given."""
    seed: int = 0
    """The first puzzle's seed, in the train split unless --split says otherwise."""
    scenario: ScenarioFlags


def run(options: GenerateFlags) -> None:
    out, single = options.out, options.out.suffix.lower() in (".geojson", ".json")
    usual_count = 1 if single else 100
    count = check_count("count", usual_count if options.count is None else options.count, 1, 10**6)
    check_puzzle_path(out, count)
    refuse_to_replace(out, options.scenario.puzzles, *(options.scenario.target or "").split(","))
    check_writable(out)
    arguments = options.scenario.arguments(options.seed)
    scenario = Scenario("", arguments, count, options.seed, default_split="train")
    with waiting("Cutting the first puzzle"):
        first = scenario.entry(0)
    line = as_line(puzzle_document(first.puzzle, first.solution))
    if 1.1 * len(line) * scenario.episodes > MAX_FILE_BYTES:  # Before the work, not after it.
        raise ValueError(
            f"The file would pass the limit of {MAX_FILE_BYTES // 2**20} MiB. Lower --count."
        )
    check_face_pixels(pixels_of(first.puzzle.faces or ()) * scenario.episodes)
    with waiting("Cutting the puzzles"):
        entries = [scenario.entry(index) for index in range(scenario.episodes)]
    puzzles = [
        replace(entry.puzzle, name=entry.puzzle.name or f"{scenario.split}-{seed}")
        for seed, entry in enumerate(entries, options.seed)
    ]
    save_puzzles(out, puzzles, [entry.solution for entry in entries])
    print(f"Wrote {counted(len(puzzles), 'puzzle')} to {out}.")
