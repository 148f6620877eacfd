"""From the paths that a user gives to pages of pixels."""

from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

from natsort import natsorted, ns

from ...internal.limits import MAX_FRAGMENTS
from ..scan import SUFFIXES
from .raster import Page, is_our_drawing, raster_pages


def pictures_in(paths: Sequence[Path]) -> tuple[dict[str, Path], list[str]]:
    """Each picture once, by the name that people will see; and what else the folders hold."""
    found: dict[Path, Path] = {}
    skipped = []
    for path in paths:
        if not path.exists():
            raise FileNotFoundError(f"There is no file or folder {path}. Check the path.")
        # So that page2 precedes page10.
        inside = natsorted(path.iterdir(), alg=ns.IGNORECASE | ns.PATH) if path.is_dir() else [path]
        chosen = [file for file in inside if file is path or _is_picture(file)]
        if not chosen:
            raise ValueError(f"{path} holds no pictures. Their names end in {', '.join(SUFFIXES)}.")
        found |= {file.resolve(): file for file in chosen}
        skipped += [file for file in inside if file.resolve() not in found]
    if not 0 < len(found) <= MAX_FRAGMENTS:
        raise ValueError(f"Give from 1 to {MAX_FRAGMENTS:,} pictures, not {len(found):,}.")
    # The names go into files that people pass on, so those that repeat get a number, not a folder.
    counts, seen, pictures = Counter(path.name for path in found.values()), Counter[str](), {}
    for path in found.values():
        seen[path.name] += 1
        pictures[f"{path.name} ({seen[path.name]})" if counts[path.name] > 1 else path.name] = path
    return pictures, [file.name + "/" * file.is_dir() for file in skipped]


def pages_of(path: Path, name: str) -> Iterator[Page]:
    if path.suffix.lower() != ".pdf":
        return raster_pages(path, name)
    from .pdf import pdf_pages  # PDFium is slow to import.

    return pdf_pages(path, name)


def _is_picture(file: Path) -> bool:
    named_so = file.suffix.lower() in SUFFIXES and not file.name.startswith(".")
    return named_so and file.is_file() and not is_our_drawing(file)
