"""Writing answers in the format that a file's extension names."""

from collections.abc import Sequence
from pathlib import Path

from ..answer import Answer
from ..drawing.animation import as_gif, stages_of
from ..drawing.frame import frame_png
from ..drawing.numbered import answer_png
from ..drawing.svg import answer_svg
from ..files.formats.geojson.writing import answer_document, as_line
from ..pages.guide.page import guide_html
from ..scans.scan import Scan
from ..storage import write_file

_SUFFIXES = (".geojson", ".json", ".jsonl", ".svg", ".dxf", ".png", ".gif", ".html")
_PICTURE_HEIGHT = 900


def check_output(path: Path, count: int) -> None:
    """Before the work, so that none is lost."""
    if path.suffix.lower() not in _SUFFIXES or path.is_dir():
        raise ValueError(f"Cannot write {path}. Name a file that ends in {', '.join(_SUFFIXES)}.")
    if count > 1 and path.suffix.lower() != ".jsonl":
        raise ValueError(
            f"There are {count} puzzles. Write a .jsonl file, or choose one by --index."
        )
    path.parent.mkdir(parents=True, exist_ok=True)


def write_answers(path: Path, answers: Sequence[Answer], scan: Scan | None = None) -> None:
    """`scan` is what the puzzle was read from, if that was pictures."""
    write_file(path, _content(path.suffix.lower(), answers, scan))


def _content(suffix: str, answers: Sequence[Answer], scan: Scan | None) -> str | bytes:
    answer = answers[0]
    match suffix:
        case ".svg":
            return answer_svg(answer)
        case ".dxf":
            from ..files.formats.dxf.writing import assembly_dxf  # ezdxf is slow to import.

            return assembly_dxf(answer)
        case ".html":
            return guide_html(answer, scan)
        case ".png" if scan or answer.puzzle.target is None:
            return answer_png(answer, scan)
        case ".png":
            return frame_png(answer, _PICTURE_HEIGHT)
        case ".gif":
            return as_gif([stages_of(answer)])
    return "".join(as_line(answer_document(each)) for each in answers)
