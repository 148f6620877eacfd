"""How long a search may go on.

The searches decide what to do next by the work that they have done, never by the clock. So a longer
limit only ever adds to what a shorter one did.
"""

import time
from collections.abc import Iterator
from contextlib import contextmanager


class OutOfTime(Exception):
    """Raised through a search, which keeps its best so far."""


class Budget:
    """Seconds, or a number of evaluations, which makes the answer the same on any machine.

    An evaluation is a unit of work that takes about a millisecond at most.
    """

    def __init__(self, seconds: float, evaluations: int | None = None) -> None:
        self._deadline, self._evaluations = time.perf_counter() + seconds, evaluations
        self.spent = 0.0

    def spend(self, evaluations: float) -> None:
        self.spent += evaluations
        self.check()

    @contextmanager
    def paused(self) -> Iterator[None]:
        """Stop the clock."""
        began = time.perf_counter()
        yield
        self._deadline += time.perf_counter() - began

    def check(self, ahead: float = 0.0) -> None:
        """Raise OutOfTime if it is over, or would be after `ahead` seconds of unbroken work."""
        if self._evaluations is None:
            if time.perf_counter() + ahead > self._deadline:
                raise OutOfTime
        elif self.spent > self._evaluations:
            raise OutOfTime
