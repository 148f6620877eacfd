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
from ..pages.guide import guide_page, sheets_of
from ..pages.guide.directions import fingerprint
from .folder import Folder

_TIME_LIMIT = 600  # It is generous, since the person can stop the search.


class Workspace(Folder):
    def __init__(self, path: Path) -> None:
        super().__init__(path)
        self.stop, self.joined, self.guide = Event(), 0, ""
        self._worker = ThreadPoolExecutor(1)
        self._job: Future[Any] = self._worker.submit(lambda: None)

    def status(self) -> dict[str, Any]:
        job, parts = self._job, {"record": self.record, "hasBox": self.box.exists()}
        work = {"busy": not job.done(), "error": job.done() and str(job.exception() or "")}
        return parts | work | {"solved": self.is_solved(), "joined": self.joined}

    def update(self, anew: bool = False, withdrawn: Collection[str] = ()) -> Future[Any]:
        """Have `answer` and `guide` follow the marks, after a whole search if `anew`."""
        self._job = self._worker.submit(self._update, anew, withdrawn)
        return self._job

    def current_guide(self) -> str:
        if not (self.guide and self.is_solved()):
            self.update().result()
        return self.guide

    def _update(self, anew: bool, withdrawn: Collection[str]) -> None:
        if not (anew or self.is_solved()):
            raise ValueError("These photos have not been put together yet.")
        self.stop.clear()
        self.joined, sources, box = 0, self.sources(), self.box if self.box.exists() else None
        options = {"time_limit": _TIME_LIMIT, "stop": self.stop, "picture": box}
        if anew or not self.guide:
            self.guide, self.scan = "", self.combined()
            puzzle, progress = self.scan.puzzle(), partial(setattr, self, "joined")
            found = anew and pkgutil.resolve_name(SOLVER)(puzzle, progress=progress, **options)
            anew &= not (self.stop.is_set() and self.is_solved())
            self.answer: Answer = (anew and found) or self.load_answer(puzzle)
            self._sheets = sheets_of(self.answer, self.scan)
        old, self.answer = self.answer, self._revised(withdrawn, options)
        is_new = anew or dict(old.seams).keys() != dict(self.answer.seams).keys()
        if is_new or not self.guide:
            app = {"revision": self.record.revision + is_new, "name": self.record.name}
            self.guide = guide_page(self.answer, self.scan, self._sheets, app=app)
        if is_new:
            self.save_answer(self.answer, sources)

    def _revised(self, withdrawn: Collection[str], options: dict[str, Any]) -> Answer:
        """Of marks that cannot all hold, the latest is refused."""
        index = {fingerprint(outline): i for i, outline in enumerate(self.scan.outlines)}
        named = {key: key.split("+") for key in (*self.record.marks, *withdrawn)}
        of = {key: sorted(index[k] for k in n) for key, n in named.items() if {*n} <= index.keys()}
        marks = [(of[key], verdict) for key, verdict in self.record.marks.items() if key in of]
        together = [pair for pair, verdict in marks if verdict == "together"]
        apart = [pair for pair, verdict in marks if verdict == "apart"]
        apart += [[*p] for p, _ in self.answer.seams for i in p if ([i], "left_out") in marks]
        gone = [of[key] for key in withdrawn if key in of]
        try:
            return pkgutil.resolve_name(REVISER)(self.answer, together, apart, gone, **options)  # type: ignore[no-any-return]
        except Contradiction as error:
            latest = next(key for key in reversed(of) if tuple(of[key]) in error.pairs)
            numbers = numbers_of(self.answer.puzzle)
            pairs = ", ".join(f"{numbers[a]} and {numbers[b]}" for a, b in error.pairs)
            self.change(marks={latest: None}, refusals={latest: f"{pairs}: {error.reason}."})
            return self._revised((), options)
