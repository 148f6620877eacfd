"""An agent's time on one puzzle, and the limit on it."""

import signal
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager


class OutOfTime(BaseException):
    """Not an Exception, so that an agent's own `except Exception` lets it through."""


class Clock:
    """Counts only the time inside `running`, and so never the environment's own."""

    def __init__(self, limit: float | None = None) -> None:
        self.limit, self.seconds = limit, 0.0

    @contextmanager
    def running(self) -> Iterator[None]:
        """Raises `OutOfTime` at the limit where the system allows, and otherwise afterwards."""
        start = time.perf_counter()
        try:
            with _alarm(None if self.limit is None else self.limit - self.seconds):
                yield
        finally:
            self.seconds += time.perf_counter() - start
        if self.expired:
            raise OutOfTime

    @property
    def expired(self) -> bool:
        return self.limit is not None and self.seconds >= self.limit


@contextmanager
def _alarm(seconds: float | None) -> Iterator[None]:
    """Python has no such signal on Windows, and handles signals only in the main thread."""
    in_main_thread = threading.current_thread() is threading.main_thread()
    if seconds is None or not in_main_thread or not hasattr(signal, "setitimer"):
        yield
        return
    previous = signal.signal(signal.SIGALRM, _ring)
    try:
        signal.setitimer(signal.ITIMER_REAL, seconds)
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, previous)


def _ring(*_: object) -> None:
    raise OutOfTime
