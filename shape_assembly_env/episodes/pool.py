"""Threads that share the boards of a batch, and sleep in between.

It is built on bare locks and queues, which Ctrl-C cannot catch half-way. One that lands inside
`concurrent.futures` can leave a lock held, and the process then never exits.
"""

import os
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from functools import cache, partial
from itertools import pairwise
from queue import SimpleQueue
from threading import RLock, Thread
from time import perf_counter

Work = Callable[[int, int], None]
# Waking a thread costs tens of microseconds, so less work than this is not worth handing over.
_CHUNK_SECONDS = 2.5e-4
# Enough that a thread that is late or slow holds nobody up for long.
_CHUNKS_PER_THREAD = 4


class Pool:
    """The calling thread, and as many as `threads` - 1 more when there is work enough for them."""

    def __init__(self, count: int, threads: int) -> None:
        self._count, self._threads = count, threads
        self._seconds: dict[str, float] = {}
        self._chunks: deque[tuple[int, int]] = deque()
        self._busy: list[RLock] = []

    def run(self, kind: str, work: Work) -> None:
        """Call `work(first, stop)` for all the boards. Work of one `kind` takes about as long."""
        worth = min(self._count, int(self._seconds.get(kind, 0) / _CHUNK_SECONDS))
        if (threads := min(self._threads, worth)) > 1:
            chunks = threads * min(_CHUNKS_PER_THREAD, worth // threads)
            self._seconds[kind] = self._share(work, threads, chunks)
        else:
            began = perf_counter()
            work(0, self._count)
            self._seconds[kind] = perf_counter() - began

    def join(self) -> None:
        """Drop the chunks that nobody has begun, and wait for the rest."""
        self._chunks.clear()
        for busy in self._busy:
            busy.acquire()  # For good, which turns away a thread that has not yet woken.
        self._busy = []

    def __reduce__(self) -> tuple[type["Pool"], tuple[int, int]]:
        return Pool, (self._count, self._threads)

    def _share(self, work: Work, threads: int, chunks: int) -> float:
        edges = [self._count * chunk // chunks for chunk in range(chunks + 1)]
        waiting = self._chunks = deque(pairwise(edges))
        seconds: list[float] = []
        errors: list[Exception] = []

        def take(next_chunk: Callable[[], tuple[int, int]]) -> None:
            while chunk := _or_none(next_chunk):
                began = perf_counter()
                work(*chunk)
                seconds.append(perf_counter() - began)

        def help_out(busy: RLock) -> None:
            if busy.acquire(blocking=False):
                try:
                    take(waiting.pop)  # From the far end, so that boards keep to one core's cache.
                except Exception as error:
                    errors.append(error)
                finally:
                    busy.release()

        self._busy = [RLock() for _ in range(threads - 1)]
        try:
            for worker, busy in enumerate(self._busy):
                _tasks_of(os.getpid(), worker).put(partial(help_out, busy))
            take(waiting.popleft)
        finally:
            self.join()
        if errors:
            raise errors[0]
        return sum(seconds)


def _or_none(next_chunk: Callable[[], tuple[int, int]]) -> tuple[int, int] | None:
    with suppress(IndexError):
        return next_chunk()
    return None


@cache
def _tasks_of(process: int, worker: int) -> SimpleQueue[Callable[[], None]]:
    """A thread's queue. Each process has its own, since a fork leaves the threads behind."""
    tasks: SimpleQueue[Callable[[], None]] = SimpleQueue()

    def serve() -> None:
        while True:
            tasks.get()()

    Thread(target=serve, name=f"shape-assembly-{worker}", daemon=True).start()
    return tasks
