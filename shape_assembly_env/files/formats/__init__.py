"""Bytes to outlines and back, in one module or folder for each format."""

from dataclasses import replace
from pathlib import Path

from ...internal.limits import MAX_CSV_BYTES, MAX_DXF_BYTES, MAX_FILE_BYTES, MAX_SVG_BYTES
from ...internal.storage import errors_at, read_bytes
from ..contents import Drawing
from . import csv_table
from .geojson.reading import Documents

Drawings = list[Drawing] | Documents
# The vector formats, each with its size limit in bytes.
SIZE_LIMITS = {
    **dict.fromkeys((".geojson", ".json", ".jsonl"), MAX_FILE_BYTES),
    ".svg": MAX_SVG_BYTES,
    ".dxf": MAX_DXF_BYTES,
    ".csv": MAX_CSV_BYTES,
}


def drawings_in(path: Path) -> Drawings:
    suffix = path.suffix.lower()
    with errors_at(path):
        data = read_bytes(path, SIZE_LIMITS[suffix])
        if not data.removeprefix(b"\xef\xbb\xbf").strip():
            raise ValueError("The file is empty.")
        match suffix:
            case ".csv":
                drawing = csv_table.drawing_of(_text(data))
            case ".svg":
                from .svg import reading as svg  # Its libraries are slow to import.

                drawing = svg.drawing_of(data)
            case ".dxf":
                from .dxf import reading as dxf  # So is ezdxf.

                drawing = dxf.drawing_of(data)
            case _:
                return Documents(path, _text(data))
    return [replace(drawing, place=str(path), name=path.stem)]


def _text(data: bytes) -> str:
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise ValueError(f"Byte {error.start} is not UTF-8. Save the file as UTF-8.") from None
