"""How long a search may go on, and on how many threads.

The searches decide what to do next by the work that they have done, never by the clock. So a longer
limit only ever adds to what a shorter one did.
"""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from threading import Event
from typing import TypeVar

from numba.core import event

from shape_assembly_env.episodes.pool import Pool

Outcome = TypeVar("Outcome")


class OutOfTime(Exception):
    """Raised through a search, which keeps its best so far."""


class Budget:
    """Seconds, or a number of evaluations, which makes the answer the same however fast it runs.

    An evaluation is a unit of work that takes about a millisecond.
    """

    def __init__(self, seconds: float, evaluations: int | None = None, threads: int = 1) -> None:
        self._deadline, self._evaluations = time.perf_counter() + seconds, evaluations
        self._threads, self._compiling = threads, event.TimingListener()
        self.spent = 0.0
        self.stop = Event()  # Another thread sets it to end the time.

    def spend(self, evaluations: float) -> None:
        self.spent += evaluations
        self.check()

    def check(self, ahead: float = 0.0) -> None:
        """Raise OutOfTime if it is over, or would be after `ahead` seconds of unbroken work."""
        if self.stop.is_set():
            raise OutOfTime
        if self._evaluations is None:
            excused = self._compiling.duration if self._compiling.done else 0.0
            if time.perf_counter() + ahead > self._deadline + excused:
                raise OutOfTime
        elif self.spent > self._evaluations:
            raise OutOfTime

    @contextmanager
    def excusing_compilation(self) -> Iterator[None]:
        """Stop the clock while numba compiles kernels, or loads them from the disk."""
        with event.install_listener("numba:compiler_lock", self._compiling):
            yield

    def in_parts(
        self, work: Callable[[slice], Outcome], count: int, at_once: int, cost: float = 0.0
    ) -> list[Outcome]:
        """Do `work` on slices of `count` things, which `cost` so many evaluations each.

        The threads share the parts. Those do not depend on how many threads there are, so neither
        does the answer.
        """
        self.spend(cost * count)
        parts = [slice(start, min(start + at_once, count)) for start in range(0, count, at_once)]
        outcomes: dict[int, Outcome] = {}

        def work_on(first: int, stop: int) -> None:
            for part in range(first, stop):
                outcomes[part] = work(parts[part])
                self.check()

        Pool(len(parts), self._threads).share(work_on, max(1, len(parts)))
        return [outcomes[part] for part in range(len(parts))]
