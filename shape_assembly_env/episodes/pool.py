"""A thread pool that shares out a batch's boards, or the solver's work.

It uses bare locks and queues, which Ctrl-C cannot leave in a broken state. Inside
`concurrent.futures` it can leave a lock held, and the process then never exits.
"""

import os
from collections import deque
from collections.abc import Callable
from functools import cache, partial
from itertools import pairwise
from queue import SimpleQueue
from threading import RLock, Thread
from time import perf_counter, thread_time

Work = Callable[[int, int], None]
# Waking a thread costs tens of microseconds, so a chunk must take at least this long.
_CHUNK_SECONDS = 3.5e-4
# Enough that a thread that is late or slow holds nobody up for long.
_CHUNKS_PER_THREAD = 4
# When other programs use the cores, threads only slow each other. So if they kept fewer than
# _MIN_CORES busy during a trial period, the caller works alone for _REST_SECONDS.
_MIN_CORES, _TRIAL_SECONDS, _REST_SECONDS = 1.1, 0.1, 1.0


class Pool:
    """The calling thread, and as many as `threads` - 1 more when they would help."""

    def __init__(self, count: int, threads: int) -> None:
        self._count, self._threads = count, min(count, threads)
        self._last_seconds: dict[str, float] = {}
        self._rest = self._trial = self._trial_cpu = 0.0
        self._chunks: deque[tuple[int, int]] = deque()
        self._busy: list[RLock] = []

    def run(self, kind: str, work: Work) -> None:
        """Call `work(first, stop)` over all boards. The last run of a `kind` predicts its cost."""
        expected, began = self._last_seconds.get(kind, 0.0), perf_counter()
        if expected < 2 * _CHUNK_SECONDS or self._threads == 1 or self._rest > 0:
            work(0, self._count)
            self._last_seconds[kind] = seconds = perf_counter() - began
            self._rest -= seconds
            return
        most_chunks = min(self._count, int(expected / _CHUNK_SECONDS))
        threads = min(self._threads, most_chunks)
        cpu = self.share(work, threads * min(_CHUNKS_PER_THREAD, most_chunks // threads))
        self._last_seconds[kind] = cpu or expected  # On Windows, that clock seldom ticks.
        self._trial += perf_counter() - began
        self._trial_cpu += cpu
        if self._trial > _TRIAL_SECONDS:
            self._rest = _REST_SECONDS if self._trial_cpu < _MIN_CORES * self._trial else 0.0
            self._trial = self._trial_cpu = 0.0

    def join(self) -> None:
        """Drop the chunks that nobody has begun, and wait for the rest."""
        self._chunks.clear()
        for busy in self._busy:
            busy.acquire()  # Never released, so a thread that wakes late does nothing.
        self._busy = []

    def __reduce__(self) -> tuple[type["Pool"], tuple[int, int]]:
        return Pool, (self._count, self._threads)

    def share(self, work: Work, chunks: int) -> float:
        """Share the work in so many `chunks`, whatever its cost. Return its CPU seconds."""
        waiting = self._chunks = deque(
            pairwise(self._count * n // chunks for n in range(chunks + 1))
        )
        seconds: list[float] = []
        errors: list[Exception] = []

        def assist(busy: RLock) -> None:
            if busy.acquire(blocking=False):
                try:  # From the far end, so that a board tends to stay in one core's cache.
                    seconds.append(_work_through(waiting.pop, work))
                except Exception as error:
                    waiting.clear()
                    errors.append(error)
                finally:
                    busy.release()

        self._busy = [RLock() for _ in range(min(self._threads, chunks) - 1)]
        try:
            for worker, busy in enumerate(self._busy):
                _tasks_of(os.getpid(), worker).put(partial(assist, busy))
            seconds.append(_work_through(waiting.popleft, work))
        finally:
            self.join()
        if errors:
            raise errors[0]
        return sum(seconds)


def _work_through(next_chunk: Callable[[], tuple[int, int]], work: Work) -> float:
    began = thread_time()
    while True:
        try:
            first, stop = next_chunk()
        except IndexError:
            return thread_time() - began
        work(first, stop)


@cache
def _tasks_of(process: int, worker: int) -> SimpleQueue[Callable[[], None]]:
    """Start a worker thread and return its queue. A forked process needs new ones."""
    tasks: SimpleQueue[Callable[[], None]] = SimpleQueue()

    def serve() -> None:
        while True:
            tasks.get()()

    Thread(target=serve, name=f"shape-assembly-{worker}", daemon=True).start()
    return tasks
