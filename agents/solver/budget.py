"""How long a search may go on."""

import time
from collections.abc import Iterator


class Budget:
    """Seconds, or a number of positions tried, which makes the answer the same on any machine."""

    def __init__(self, seconds: float, evaluations: int | None = None) -> None:
        self._seconds, self._evaluations = seconds, evaluations
        self._began, self._spent = time.perf_counter(), 0

    @property
    def used(self) -> float:
        """From 0, and 1 or more once it is over."""
        if self._evaluations is not None:
            return self._spent / self._evaluations
        return (time.perf_counter() - self._began) / self._seconds

    def spend(self, evaluations: int) -> None:
        self._spent += evaluations

    def run(self, steps: Iterator[int], share: float = 1.0) -> bool:
        """Take steps for up to `share` of the whole. True if they came to their end."""
        until = min(1.0, self.used + share)
        while self.used < until:
            evaluations = next(steps, None)
            if evaluations is None:
                return True
            self.spend(evaluations)
        return False
