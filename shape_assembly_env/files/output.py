"""Writing assemblies in the format that a file's extension names."""

from collections.abc import Callable, Sequence
from pathlib import Path

from ..display.animation import as_gif, stages_of
from ..plotting.frame import scene_png
from ..puzzle import Assembly, scene_of
from ..storage import write_file
from . import geojson
from .svg_output import assembly_svg


def _as_geojson(assembly: Assembly) -> str:
    return geojson.as_line(geojson.assembly_document(assembly))


_WRITERS: dict[str, Callable[[Assembly], str | bytes]] = {
    ".geojson": _as_geojson,
    ".json": _as_geojson,
    ".jsonl": _as_geojson,
    ".svg": assembly_svg,
    ".png": lambda assembly: scene_png(scene_of(assembly), 900),
    ".gif": lambda assembly: as_gif([stages_of(assembly)]),
}


def check_output(path: Path, count: int) -> None:
    """Before the work, so that none is lost."""
    if path.suffix.lower() not in _WRITERS or path.is_dir():
        raise ValueError(f"Cannot write {path}. Name a file that ends in {', '.join(_WRITERS)}.")
    if count > 1 and path.suffix.lower() != ".jsonl":
        raise ValueError(
            f"There are {count} puzzles. Write a .jsonl file, or choose one by --index."
        )
    path.parent.mkdir(parents=True, exist_ok=True)


def write_assemblies(path: Path, assemblies: Sequence[Assembly]) -> None:
    check_output(path, len(assemblies))
    if len(assemblies) > 1:
        write_file(path, "".join(map(_as_geojson, assemblies)))
    else:
        write_file(path, _WRITERS[path.suffix.lower()](assemblies[0]))
