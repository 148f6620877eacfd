"""What is read from public drawings, and how soon.

Example: python benchmarks/drawings.py FOLDER. The results' index lists the files; those that
are not somewhere under FOLDER are skipped.
"""

import sys
import time
from pathlib import Path

from recording import record

from shape_assembly_env.files import load_readings

SOURCES = {
    "affinity-115.svg": "mchrisman/jigsawGenerator",
    "fractal.svg": "proceduraljigsaw/Fractalpuzzlejs",
    "generator-150.svg": "Draradech/jigsaw",
    "generator-1000.svg": "Draradech/jigsaw",
    "generator-hex-91.svg": "Draradech/jigsaw",
    "german-states.geo.json": "isellsoap/deutschlandGeoJSON",
    "inkscape-jigsaw.svg": "Neon22/inkscape-jigsaw",
    "inkscape-tangram.svg": "floe/surfacecast",
    "portland.dxf": "querry43/portland-puzzle",
    "usa-map.svg": "marmooo/usa-map-puzzle",
}
HEADING = ("File", "From, or made with", "Pieces", "Share of the target", "Set aside", "Seconds")


def what_is_read(path):
    began = time.process_time()
    reading = load_readings(path, None)[0]
    seconds, puzzle = time.process_time() - began, reading.puzzle
    area = sum(fragment.area for fragment in puzzle.fragments)
    return [
        path.name,
        f"[{SOURCES[path.name]}](https://github.com/{SOURCES[path.name]})",
        f"{len(puzzle.fragments):,}",
        f"{area / puzzle.target.area:.3f}",
        len(reading.unused),
        f"{seconds:.2f}",
    ]


if __name__ == "__main__":
    paths = [path for name in SOURCES for path in Path(sys.argv[1]).rglob(name)]
    for path in {path.suffix: path for path in paths}.values():
        what_is_read(path)  # So that importing a format's libraries is not timed.
    record("drawings", HEADING, [what_is_read(path) for path in paths])
