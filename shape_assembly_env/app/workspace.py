"""One puzzle while the app runs. One thread solves, corrects and draws it, in the order asked."""

import pkgutil
from collections.abc import Collection
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from pathlib import Path
from threading import Event
from typing import Any

from ..answer import Answer
from ..evaluation.registry import REVISER, SOLVER
from ..numbering import Contradiction, numbers_of
from ..pages.guide import guide_page, sheet_figures
from ..pages.guide.directions import fingerprint
from ..scans.combining import combine
from .folder import Folder

_TIME_LIMIT = 600  # It is generous, since the person can stop the search.


class PuzzleWorkspace(Folder):
    def __init__(self, path: Path) -> None:
        super().__init__(path)
        self.stop = Event()
        self._joined = 0  # pieces in the search's largest group
        self._guide = ""
        self._worker = ThreadPoolExecutor(1)
        self._job: Future[Any] = self._worker.submit(lambda: None)

    def status(self) -> dict[str, Any]:
        job = self._job
        # In this order, so that the record is never older than the end of the work.
        work = {"busy": not job.done(), "error": job.done() and str(job.exception() or "")}
        stored = {"record": self.record, "solved": self.is_solved(), "hasBox": self.box.exists()}
        return {**work, **stored, "joined": self._joined}

    def update(self, anew: bool = False, withdrawn: Collection[str] = ()) -> Future[Any]:
        """Have `answer` and the guide follow the marks, after a whole search if `anew`."""
        if self._job.done():  # Otherwise a stop that is under way would be lost.
            self.stop.clear()
        self._job = self._worker.submit(self._update, anew, withdrawn)
        return self._job

    def current_guide(self) -> str:
        if not (self._guide and self.is_solved()):
            self.update().result()
        return self._guide

    def _update(self, anew: bool, withdrawn: Collection[str]) -> None:
        if not (anew or self.is_solved()):
            raise ValueError("These photos have not been put together yet.")
        self._joined = 0
        sources, box = self.sources(), self.box if self.box.exists() else None
        options = {"time_limit": _TIME_LIMIT, "stop": self.stop, "picture": box}
        if anew or not self._guide:
            self._guide, self.scan = "", combine(self.pages(), choices=self.record.shapes)
            puzzle, progress = self.scan.puzzle(), partial(setattr, self, "_joined")
            found: Any = anew and pkgutil.resolve_name(SOLVER)(puzzle, progress=progress, **options)
            anew &= not (self.stop.is_set() and self.is_solved())  # A finished answer is kept.
            self.answer: Answer = found if anew else self.load_answer(puzzle)
            self._sheets = sheet_figures(self.answer, self.scan)
        revised = self._revised(withdrawn, options)
        # A mark that moves nothing stays out of the answer, so that removing it leaves no trace.
        if dict(revised.seams).keys() != dict(self.answer.seams).keys():
            self.answer, anew = revised, True
        if anew or not self._guide:
            app = {"revision": self.record.revision + anew, "name": self.record.name}
            self._guide = guide_page(self.answer, self.scan, self._sheets, app=app)
        if anew:
            self.save_answer(self.answer, sources)

    def _revised(self, withdrawn: Collection[str], options: dict[str, Any]) -> Answer:
        """Of marks that cannot all hold, the latest is refused."""
        indices = {fingerprint(outline): i for i, outline in enumerate(self.scan.outlines)}
        marks: dict[str, Any] = dict.fromkeys(withdrawn, "withdrawn") | self.record.marks
        pieces = {key: {indices.get(name) for name in key.split("+")} for key in marks}
        known = [key for key in marks if None not in pieces[key]]  # Others' photos are gone.
        given = {kind: [pieces[k] for k in known if marks[k] == kind] for kind in marks.values()}
        try:
            return pkgutil.resolve_name(REVISER)(self.answer, **given, **options)  # type: ignore[no-any-return]
        except Contradiction as error:
            *_, latest = (key for key in known if any(map(pieces[key].issubset, error.pairs)))
            numbers = numbers_of(self.answer.puzzle)
            pairs = ", ".join(f"{numbers[a]} and {numbers[b]}" for a, b in error.pairs)
            self.change(marks={latest: None}, refusals={latest: f"{pairs}: {error.reason}."})
            return self._revised({*withdrawn} - {latest}, options)
