"""`shape-assembly generate`."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated

import tyro

from ..evaluation.scenario import Scenario
from ..files import geojson
from ..files.storage import write_file
from ..limits import MAX_FILE_BYTES, check_count
from .flags import ScenarioFlags, parse, refuse_to_replace


@dataclass(frozen=True, kw_only=True)
class Generate:
    """Write a set of puzzles with their solutions, one on each line.

    Example: shape-assembly generate --count 100 --cuts voronoi -o voronoi.jsonl
    """

    out: Annotated[Path, tyro.conf.arg(aliases=["-o"])]
    """A .jsonl file, or a .geojson file for one puzzle."""
    count: int | None = None
    """How many puzzles: 100 in a .jsonl file, unless given."""
    seed: int = 0
    """The first puzzle's seed, in the train split unless --split says otherwise."""
    scenario: ScenarioFlags


def run(words: Sequence[str]) -> None:
    options = parse(Generate, "generate", words)
    out, single = options.out, options.out.suffix.lower() in (".geojson", ".json")
    count = check_count(
        "count", (1 if single else 100) if options.count is None else options.count, 1, 10**6
    )
    if out.suffix.lower() != ".jsonl" and not (single and count == 1):
        raise ValueError(
            f"Cannot write {count} to {out}. Name a .jsonl file, or a .geojson for one."
        )
    refuse_to_replace(out, options.scenario.puzzles, *(options.scenario.target or "").split(","))
    arguments = {"split": "train", **options.scenario.arguments(options.seed)}
    scenario, lines = Scenario("", arguments, count, options.seed), []
    for index in range(scenario.episodes):
        deal = scenario.deal(index)
        name = deal.puzzle.name or f"{arguments['split']}-{options.seed + index}"
        lines.append(
            geojson.as_line(geojson.puzzle_document(replace(deal.puzzle, name=name), deal.solution))
        )
        if index == 0 and 1.1 * len(lines[0]) * scenario.episodes > MAX_FILE_BYTES:
            raise ValueError(
                f"The file would pass the limit of {MAX_FILE_BYTES // 2**20} MiB. Lower --count."
            )
    write_file(out, "".join(lines))
    print(f"Wrote {len(lines)} puzzle{'s' * (len(lines) > 1)} to {out}.")
