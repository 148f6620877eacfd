"""Pictures of pieces as a drawing of their outlines."""

from collections.abc import Sequence
from pathlib import Path

from ...scans.scan import Scan
from ..contents import Drawing, Figure, Source


def scanned(scan: Scan, paths: Sequence[Path]) -> Drawing:
    figures = [
        Figure(outline, Source(str(properties["number"])), dict(properties), face=face)
        for outline, properties, face in zip(
            scan.outlines, scan.properties, scan.faces, strict=True
        )
    ]
    named_after = next(filter(Path.is_dir, paths), paths[0])
    place, name, unit = str(named_after), named_after.resolve().stem, {"unit": scan.unit}
    return Drawing(
        figures, (), place, name, no_target=True, properties=unit, notes=scan.notes, scan=scan
    )
