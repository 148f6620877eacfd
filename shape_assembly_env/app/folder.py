"""A puzzle's folder. Each file is written whole or not at all, and before puzzle.json names it."""

from collections.abc import Iterator
from dataclasses import fields, replace
from functools import cache
from pathlib import Path
from threading import Lock
from typing import Any, Literal, get_type_hints

import cv2
import msgspec
import numpy as np
import shapely

from ..answer import Answer
from ..face import Face
from ..internal.storage import check_format, errors_at, write_file
from ..puzzle import Puzzle
from ..scans.combining import Verdict, verdicts_on
from ..scans.reading import read_pages
from ..scans.scan import Findings, stamp_of

FORMAT = 1
MOST_PHOTOS = 200
# An answer's outlines, faces and transforms are its own, since the solver corrects the camera.
_Pieces = list[tuple[shapely.Polygon, bytes, list[list[float]]]]


class Changes(msgspec.Struct):
    """What browsers write, entry by entry, so that two can do so at once. `None` removes one."""

    laid: dict[str, list[str] | None] = {}  # each piece, and those that it was laid against
    marks: dict[str, Literal["together", "apart", "left_out"] | None] = {}  # on "A+B" or "A"
    refusals: dict[str, str | None] = {}  # of marks, until the person has seen them
    shapes: dict[str, bool | None] = {}  # whether "page/position" is a piece
    view: dict[str, int | None] = {}  # how the picture is turned


class Record(Changes):
    name: str = ""
    format: int = FORMAT
    photos: dict[int, str | None] = {}  # the name that each had when it was sent
    last_photo: int = 0
    solved_from: str = ""  # the photos and shapes of the answer
    revision: int = 0  # of the answer


def as_json(value: object) -> bytes:
    def plain(item: Any) -> object:
        if isinstance(item, Path):
            return item.name  # So that the folder can be moved.
        return item.__geo_interface__ if isinstance(item, shapely.Polygon) else item.tolist()

    return msgspec.json.encode(value, enc_hook=plain)


class Folder:
    def __init__(self, path: Path) -> None:
        self.path, self.box = path, path / "box.jpg"
        self._writing, self._adding = Lock(), Lock()
        self._encoded_puzzle: Puzzle | None = None
        self._pages_of = cache(lambda photo: self._load(f"{photo}.json", list[Findings]))
        with errors_at(path):
            check_format(self._load("puzzle.json", dict)["format"], FORMAT, "puzzle folder")
            self.record: Record = self._load("puzzle.json", Record)

    def change(self, **members: Any) -> None:
        with self._writing:
            for name, entries in members.items():
                if isinstance(entries, dict):
                    merged = getattr(self.record, name) | entries
                    members[name] = {key: each for key, each in merged.items() if each is not None}
            record = msgspec.structs.replace(self.record, **members)
            write_file(self.path / "puzzle.json", as_json(record))
            self.record = record

    def pages(self) -> list[Findings]:
        pages = (page for photo in self.record.photos for page in self._pages_of(photo))
        return [replace(p, source=p.source._replace(stamp=stamp_of(p.source.path))) for p in pages]

    def sources(self) -> str:
        return as_json([[*self.record.photos], sorted(self.record.shapes.items())]).decode()

    def is_solved(self) -> bool:
        return self.record.solved_from == self.sources()

    def verdicts(self) -> Iterator[tuple[Findings, list[Verdict]]]:
        """With coarse outlines in the page's own pixels, for drawing."""
        for page, own in zip(pages := self.pages(), verdicts_on(pages), strict=True):
            coarse = shapely.simplify([each.outline for each in page.detections], 1)
            yield page, [v._replace(outline=coarse[v.position]) for v in own]

    def add_photo(self, name: str, content: bytes) -> None:
        with self._adding:
            if len(self.record.photos) >= MOST_PHOTOS:
                raise ValueError(f"A puzzle holds {MOST_PHOTOS} photos at most. Remove one first.")
            photo = self.record.last_photo + 1
            path = self.path / f"{photo}.{'pdf' if content.startswith(b'%PDF') else 'picture'}"
            try:
                write_file(path, content)
                write_file(path.with_suffix(".json"), as_json(read_pages({f"Photo {photo}": path})))
            except ValueError:
                path.unlink()
                raise
            self.change(photos={photo: name}, last_photo=photo)

    def remove_photo(self, photo: int) -> None:
        self.change(photos={photo: None})
        for path in self.path.glob(f"{photo}.*"):
            path.unlink()

    def save_answer(self, answer: Answer, solved_from: str) -> None:
        if (puzzle := answer.puzzle) is not self._encoded_puzzle:  # Most corrections keep it.
            pairs = zip(puzzle.fragments, puzzle.faces or (), strict=True)
            rows = [(s, cv2.imencode(".jpg", f.image)[1].data, f.transform) for s, f in pairs]
            self._encoded_puzzle, self._pieces = puzzle, msgspec.Raw(as_json(rows))
        stored = {field.name: getattr(answer, field.name) for field in fields(answer)[1:]}
        write_file(self.path / "answer.json", as_json([self._pieces, stored]))
        self.change(solved_from=solved_from, revision=self.record.revision + 1)

    def load_answer(self, puzzle: Puzzle) -> Answer:
        pieces, stored = self._load("answer.json", tuple[_Pieces, dict[str, Any]])
        outlines, jpegs, transforms = zip(*pieces, strict=True)
        images: Any = (cv2.imdecode(np.frombuffer(j, np.uint8), cv2.IMREAD_COLOR) for j in jpegs)
        puzzle = replace(puzzle, fragments=outlines, faces=[*map(Face, images, transforms)])
        types = get_type_hints(Answer)
        return Answer(puzzle, **{key: msgspec.convert(stored[key], types[key]) for key in stored})

    def _load(self, name: str, kind: Any) -> Any:
        def restored(wanted: type, value: Any) -> object:
            return self.path / Path(value).name if wanted is Path else shapely.geometry.shape(value)

        return msgspec.json.decode((self.path / name).read_bytes(), type=kind, dec_hook=restored)
