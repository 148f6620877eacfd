"""`shape-assembly solve`."""

import pkgutil
import sys
import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Any, Literal

import tyro

from ..checks import check_count
from ..compiling import plain_interrupts
from ..evaluation.registry import SOLVER, SOLVER_WARM_UP
from ..files import load_readings
from ..files.output import check_output, write_assemblies
from ..files.reading import Reading, as_drawn
from ..progress import waiting
from .flags import parse, refuse_to_replace


@dataclass(frozen=True, kw_only=True)
class Solve:
    """Put pieces together, exactly if they allow it. Ctrl-C keeps the best so far.

    Example: shape-assembly solve tangram -o tangram.svg
    """

    files: tyro.conf.Positional[tuple[Path, ...]] = (Path("tangram"),)
    """GeoJSON, JSON Lines, SVG, CSV or pictures; or one of tangram, cross, tile, jigsaw."""
    out: Annotated[Path | None, tyro.conf.arg(aliases=["-o"])] = None
    """Where to write: .geojson, .svg, .png or .gif; .jsonl for several puzzles."""
    time_limit: float = 10.0
    """Seconds for each puzzle."""
    index: int | None = None
    """Solve only this puzzle of the file, counting from 0."""
    target: str | None = None
    """The target, if the file does not mark it: a shape's id, a file, or a name such as square."""
    rotations: int | Literal["free"] | None = None
    """Pieces turn by multiples of 360 degrees / ROTATIONS; as the file says, or else freely."""
    flips: bool = False
    """Pieces may be mirrored. Where a file does not say, loose ones may."""
    no_flips: bool = False
    """Pieces may not be mirrored."""
    seed: int = 0
    """Scrambles a drawing that lies assembled."""


def run(words: Sequence[str]) -> None:
    options = parse(Solve, "solve", words)
    if options.flips and options.no_flips:
        raise ValueError("Give --flips or --no-flips, not both.")
    flips = options.flips if options.flips or options.no_flips else None
    readings = load_readings(options.files, options.target, options.rotations, flips, options.seed)
    if options.index is not None:
        readings = [readings[check_count("index", options.index, 0, len(readings) - 1)]]
    if options.out:
        refuse_to_replace(options.out, *options.files, options.target)
        check_output(options.out, len(readings))
    with waiting("Loading the solver; the first time, it is compiled"):
        pkgutil.resolve_name(SOLVER_WARM_UP)()
    assemblies, interrupted = [], False
    try:
        for reading in readings:
            answer = _solve(reading, options, flips)
            assemblies.append(as_drawn(answer, reading) if reading.scrambled else answer)
            if interrupted := answer.interrupted:
                break
    except KeyboardInterrupt:  # Between two puzzles.
        interrupted = True
    if options.out and assemblies:
        write_assemblies(options.out, assemblies)
        print(f"Wrote {options.out}.")
    if interrupted:
        raise KeyboardInterrupt


@plain_interrupts()
def _solve(reading: Reading, options: Solve, flips: bool | None) -> Any:
    given = reading.puzzle
    rules = {"rotations": options.rotations, "flips": flips}
    puzzle = replace(given, **{k: v for k, v in rules.items() if v is not None})  # type: ignore[arg-type]
    name = "".join(filter(str.isprintable, puzzle.name))
    if reading.note:
        turning = "turn freely" if puzzle.rotations == "free" else f"take {puzzle.rotations} turns"
        mirroring = "may" if puzzle.flips else "may not"
        print(f"{reading.note} Pieces {turning}, and {mirroring} be mirrored.", file=sys.stderr)
    began = time.perf_counter()
    with waiting(name, options.time_limit):
        answer = pkgutil.resolve_name(SOLVER)(puzzle, options.time_limit)
    seconds, placed = time.perf_counter() - began, sum(map(bool, answer.poses))
    verdict = "exact" if answer.exact else "not exact"
    print(
        f"{name}: IoU {answer.iou:.4f}, {verdict}; {placed} of {len(answer.poses)} pieces placed "
        f"in {seconds:.2f} s"
    )
    return answer
