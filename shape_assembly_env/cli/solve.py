"""`shape-assembly solve`."""

import pkgutil
import sys
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import chain, count
from pathlib import Path
from typing import Annotated, Any

import tyro

from ..answer import SURE_CONFIDENCE, Answer, default_time_limit, remarks_on
from ..drawing.frame import as_gif, frame_png, stages_of
from ..drawing.numbered import answer_png
from ..drawing.svg import answer_svg
from ..evaluation.registry import SOLVER
from ..files.formats.geojson.writing import answer_document, as_line
from ..files.interpretation.omission import leaving_out
from ..files.interpretation.reading import Reading, as_drawn
from ..files.readings import CHECKED_AT_ONCE, Readings
from ..internal.checks import check_count
from ..internal.compiling import plain_interrupts
from ..internal.launch import safe_interrupts
from ..internal.progress import waiting
from ..internal.storage import write_file
from ..internal.wording import counted
from ..numbering import Corrections
from ..scans.scan import Scan
from .corrections import check_numbering, check_numbers, corrections_in, numbering_of, revised
from .flags import ListFlag, OutFlag, TurningFlags, printable

_Pairs = tyro.conf.UseAppendAction[Annotated[tuple[str, ...], tyro.conf.arg(metavar="A+B,...")]]
SUFFIXES = (".geojson", ".json", ".jsonl", ".svg", ".dxf", ".png", ".gif", ".html")
_PICTURE_HEIGHT = 900


@dataclass(frozen=True, kw_only=True)
class SolveFlags(TurningFlags):
    """Put pieces together, with or without an outline. Ctrl-C keeps the best so far.

    Example: shape-assembly solve tangram -o tangram.svg
    """

    out: OutFlag[Path | None] = None
    """Where to write: .png, .html, .svg, .dxf, .geojson or .gif; .jsonl for several puzzles."""
    time_limit: float | None = None
    """Seconds for each puzzle: 10, but with no target or over 100 pieces, 60 per 1,000 pieces."""
    index: int | None = None
    """Solve only this puzzle of the file, counting from 0."""
    clean: bool = False
    """Write the finished picture as a .png, at full resolution, with no numbers or lines. With
    --tile, a .png is always clean."""
    picture: Path | None = None
    """The picture that the pieces make, such as a photo of the box's lid."""
    together: _Pairs = ()
    """These pieces join, by the numbers that the pictures and the guide show: 3+7,8+15."""
    apart: _Pairs = ()
    """These pieces do not join."""
    leave_out: ListFlag = ()
    """These shapes are no pieces: 12,40. The others keep their numbers."""
    numbering: str | None = None
    """From the guide: refuse its corrections if the pieces have been renumbered since."""


@safe_interrupts(sigterm=True)
def run(options: SolveFlags) -> None:
    rules = options.rules()
    corrections = corrections_in(options.together, options.apart, options.leave_out)
    if options.clean and not (options.out and options.out.suffix.lower() == ".png"):
        raise ValueError("--clean writes a picture. Add -o and a name that ends in .png.")
    options.check_out(options.out, *SUFFIXES)
    readings = options.readings(**rules)
    indices = _chosen(readings, options, corrections)
    clean = options.clean or options.tile is not None
    command = f"--numbering {numbering_of(readings.kept(indices[0]).puzzle)}"
    answers, scan, report = [], None, ""
    try:
        for index in indices:
            print(report, end="")
            reading, report = leaving_out(readings[index], corrections.left_out), ""
            answer, report = _solve(reading, options, corrections)
            answers += [as_drawn(answer, reading)] if options.out else []
            scan = reading.scan
            if answer.interrupted:
                raise KeyboardInterrupt
    finally:
        # The last report waits for the file, so that a closed pipe costs no answer.
        if options.out and answers:
            is_finished = len(answers) == len(indices) and not any(map(_is_cut_short, answers))
            path = options.out if is_finished else _vacant_path(options.out)
            content = _content(path, answers, scan, clean, command=command, corrections=corrections)
            write_file(path, content)
            if path != options.out:
                report += printable(f"Kept {options.out}, since this search was cut short. ")
            report += printable(f"Wrote {path}.") + "\n"
        print(report, end="")


def _chosen(readings: Readings, options: SolveFlags, corrections: Corrections) -> Sequence[int]:
    """The puzzles to solve. Their faults are raised here, before any work is done."""
    indices: Sequence[int] = range(len(readings))
    if options.index is not None:
        indices = [check_count("index", options.index, 0, len(readings) - 1)]
    holds_one = options.out and options.out.suffix.lower() != ".jsonl"
    if len(indices) > 1 and (holds_one or any(corrections)):
        remedy = "Choose" if any(corrections) else "Write a .jsonl file, or choose"
        raise ValueError(f"There are {len(indices)} puzzles. {remedy} one by --index.")
    for index in indices[:CHECKED_AT_ONCE]:
        puzzle = readings.kept(index).puzzle
        if options.numbering is not None:
            check_numbering(options.numbering, puzzle)
        check_numbers(corrections, puzzle)
        if options.clean and not puzzle.faces:
            raise ValueError("--clean needs pieces with a picture on them, and these are blank.")
    return indices


@plain_interrupts()
def _solve(reading: Reading, options: SolveFlags, corrections: Corrections) -> tuple[Answer, str]:
    """The answer, and the lines that report it."""
    puzzle = replace(reading.puzzle, **options.rules())
    name = printable(puzzle.name)
    if reading.note:
        turns = puzzle.rotations
        turning = {"free": "turn freely", 1: "do not turn"}.get(turns, f"take {turns} turns")
        mirroring = "may" if puzzle.flips else "may not"
        _remark(f"{reading.note} Pieces {turning}, and {mirroring} be mirrored.")
    limit = default_time_limit(puzzle) if options.time_limit is None else options.time_limit
    solve, began = pkgutil.resolve_name(SOLVER), time.perf_counter()
    with waiting(name, limit):
        answer = solve(puzzle, limit, picture=options.picture)
        if (corrections.together or corrections.apart) and not answer.interrupted:
            answer = revised(answer, corrections, time_limit=limit, picture=options.picture)
    report = f"{name}: {_outcome(answer)} in {time.perf_counter() - began:.2f} s\n"
    report += "".join(printable(note) + "\n" for note in remarks_on(answer))
    if answer.out_of_time:
        report += f"The time ran out. More may help: try --time-limit {3 * limit:g}.\n"
    return answer, report


def _outcome(answer: Answer) -> str:
    count, placed = len(answer.poses), sum(map(bool, answer.poses))
    doubtful = sum(seam.confidence < SURE_CONFIDENCE for seam in answer.seams)
    seams = f"{counted(len(answer.seams), 'seam')}, {doubtful:,} doubtful"
    if answer.puzzle.target is None:
        largest = f", the largest of {len(answer.groups[0]):,}" if len(answer.groups) > 1 else ""
        groups = counted(len(answer.groups), "group")
        return f"{counted(count, 'piece')} in {groups}{largest}; {seams}; found"
    if not answer.fills_target:
        verdict = "not exact"
    elif placed < count:
        verdict = f"filled, but with {counted(count - placed, 'piece')} left over"
    else:
        verdict = "exact" if answer.exact else "filled, but the fit does not prove the picture"
    if answer.puzzle.faces and not answer.exact:
        verdict += f"; {seams}"
    return f"IoU {answer.iou:.4f}, {verdict}; {placed:,} of {counted(count, 'piece')} placed"


def _remark(text: str) -> None:
    with suppress(BrokenPipeError):  # Nobody is reading, but the answer may still be wanted.
        print(printable(text), file=sys.stderr, flush=True)


def _is_cut_short(answer: Answer) -> bool:
    """Whether its search was stopped while a better answer could still be found."""
    is_sure = all(seam.confidence >= SURE_CONFIDENCE for seam in answer.seams)
    is_whole = answer.puzzle.target is None and len(answer.groups) == 1 and is_sure
    return (answer.interrupted or answer.out_of_time) and not (is_whole or answer.exact)


def _vacant_path(path: Path) -> Path:
    """`path` unless it holds something, and otherwise a new name beside it."""
    others = (path.with_stem(f"{path.stem}-unfinished-{number}") for number in count(1))
    return next(p for p in chain([path], others) if not (p.exists() and p.stat().st_size))


def _content(
    out: Path, answers: Sequence[Answer], scan: Scan | None, clean: bool, **for_guide: Any
) -> str | bytes:
    """In the format that the file's extension names."""
    answer = answers[0]
    match out.suffix.lower():
        case ".svg":
            return answer_svg(answer)
        case ".dxf":
            from ..files.formats.dxf.writing import assembly_dxf  # ezdxf is slow to import.

            return assembly_dxf(answer)
        case ".html":
            from ..pages.guide import guide_html  # So is Jinja.

            return guide_html(answer, scan, **for_guide)
        case ".png" if clean:
            from ..drawing.finished import finished_png  # So is OpenCV.

            return finished_png(answer, scan)
        case ".png" if scan or answer.puzzle.target is None:
            return answer_png(answer, scan)
        case ".png":
            return frame_png(answer, _PICTURE_HEIGHT)
        case ".gif":
            return as_gif([stages_of(answer)])
    return "".join(as_line(answer_document(each)) for each in answers)
