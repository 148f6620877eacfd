"""Which files are meant by the paths that a user gives."""

from collections.abc import Sequence
from pathlib import Path

from natsort import natsorted, ns

from ..limits import MAX_FRAGMENTS
from .decoding import is_our_drawing


def pictures_in(paths: Sequence[Path], suffixes: Sequence[str]) -> dict[str, Path]:
    """Each picture once, by the name that people will see. A folder's page2 precedes its page10."""
    given = [found for path in map(Path, paths) for found in _listed(path, suffixes)]
    pictures = list({path.resolve(): path for path in given}.values())
    if not 0 < len(pictures) <= MAX_FRAGMENTS:
        raise ValueError(f"Give from 1 to {MAX_FRAGMENTS:,} pictures, not {len(pictures):,}.")
    by_name = {path.name: path for path in pictures}
    return by_name if len(by_name) == len(pictures) else {str(path): path for path in pictures}


def _listed(path: Path, suffixes: Sequence[str]) -> list[Path]:
    if path.is_file():
        return [path]
    if not path.is_dir():
        raise FileNotFoundError(f"There is no file or folder {path}. Check the path.")
    pictures = [
        file
        for file in path.iterdir()
        if file.suffix.lower() in suffixes
        and not file.name.startswith(".")
        and file.is_file()
        and not is_our_drawing(file)
    ]
    if not pictures:
        raise ValueError(f"{path} holds no pictures. Their names end in {', '.join(suffixes)}.")
    return natsorted(pictures, key=lambda file: file.name, alg=ns.IGNORECASE | ns.PATH)
