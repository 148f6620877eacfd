"""Writing answers in the format that a file's extension names."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from ..answer import Answer
from ..drawing.animation import as_gif, stages_of
from ..drawing.frame import frame_png
from ..drawing.numbered import answer_png
from ..drawing.svg import answer_svg
from ..files.formats.geojson.writing import answer_document, as_line
from ..numbering import Corrections
from ..scans.scan import Scan
from ..storage import write_file

_SUFFIXES = (".geojson", ".json", ".jsonl", ".svg", ".dxf", ".png", ".gif", ".html")
_PICTURE_HEIGHT = 900


class Output(NamedTuple):
    answers: Sequence[Answer]
    scan: Scan | None = None  # what the puzzle was read from, if that was pictures
    clean: bool = False  # whether a PNG is to have no numbers or lines
    command: str = ""  # that solves again,
    corrections: Corrections | None = None  # and what was added to it


def check_output(path: Path, count: int) -> None:
    """Before the work, so that none is lost."""
    if path.suffix.lower() not in _SUFFIXES or path.is_dir():
        raise ValueError(f"Cannot write {path}. Name a file that ends in {', '.join(_SUFFIXES)}.")
    if count > 1 and path.suffix.lower() != ".jsonl":
        raise ValueError(
            f"There are {count} puzzles. Write a .jsonl file, or choose one by --index."
        )
    path.parent.mkdir(parents=True, exist_ok=True)


def write_answers(path: Path, output: Output) -> None:
    write_file(path, _content(path.suffix.lower(), output))


def _content(suffix: str, output: Output) -> str | bytes:
    answer, scan = output.answers[0], output.scan
    match suffix:
        case ".svg":
            return answer_svg(answer)
        case ".dxf":
            from ..files.formats.dxf.writing import assembly_dxf  # ezdxf is slow to import.

            return assembly_dxf(answer)
        case ".html":
            from ..pages.guide.page import guide_html  # So is Jinja.

            return guide_html(answer, scan, command=output.command, corrections=output.corrections)
        case ".png" if output.clean:
            from ..drawing.finished import finished_png  # So is SciPy.

            return finished_png(answer)
        case ".png" if scan or answer.puzzle.target is None:
            return answer_png(answer, scan)
        case ".png":
            return frame_png(answer, _PICTURE_HEIGHT)
        case ".gif":
            return as_gif([stages_of(answer)])
    return "".join(as_line(answer_document(each)) for each in output.answers)
