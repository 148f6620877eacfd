"""An agent's time on one puzzle, and the limit on it."""

import platform
import signal
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from llvmlite.binding import get_host_cpu_name


class OutOfTime(BaseException):
    """Not an Exception, so that an agent's own `except Exception` lets it through."""


class Clock:
    """Counts only the time inside `running`, and so never the environment's own."""

    def __init__(self, limit: float | None = None) -> None:
        self.limit, self.seconds, self.cpu_seconds = limit, 0.0, 0.0

    @contextmanager
    def running(self) -> Iterator[None]:
        """Raises `OutOfTime` at the limit where the system allows, and otherwise afterwards."""
        start, cpu_start = time.perf_counter(), time.process_time()
        try:
            with _alarm(None if self.limit is None else self.limit - self.seconds):
                yield
        finally:
            self.seconds += time.perf_counter() - start
            self.cpu_seconds += time.process_time() - cpu_start
        if self.expired:
            raise OutOfTime

    @property
    def expired(self) -> bool:
        return self.limit is not None and self.seconds >= self.limit


def processor() -> str:
    """Such as "x86_64 znver4". On virtual machines, the brand's name often hides the generation."""
    return f"{platform.machine()} {get_host_cpu_name()}"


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
