"""Batches that worker processes make, and a replay buffer from which a GPU draws them.

A GPU takes many steps in the time that a core needs to make one batch, so it reuses recent ones.
"""

from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, Generic, TypeVar

import numpy as np
import torch
from threadpoolctl import threadpool_limits
from torch.utils import data

Batch = TypeVar("Batch", bound=tuple[Any, ...])  # A named tuple of arrays, or of more such tuples.
_CAPACITY = 100


class ReplayBuffer(Generic[Batch]):
    """With no workers, each batch is made when it is drawn, so that a run repeats exactly."""

    def __init__(
        self, make: Callable[[np.random.Generator], Batch], workers: int, device: torch.device
    ) -> None:
        self._make, self._workers, self._device = make, workers, device
        self._batches: deque[Batch] = deque(maxlen=_CAPACITY)
        self._coming: Future[Batch] | None = None
        self._receiver = ThreadPoolExecutor(1)
        self.made = 0

    def draw(self, rng: np.random.Generator) -> Batch:
        """Its arrays are tensors on the device."""
        if not self._workers:
            self.made += 1
            return on_device(self._make(rng), self._device)
        if self._coming is None:
            stream = _Stream(self._make, rng.spawn(self._workers))
            self._loader = iter(
                data.DataLoader(stream, None, num_workers=self._workers, in_order=False)
            )
            self._coming = self._receiver.submit(self._receive)
        if self._coming.done() or not self._batches:
            self._batches.append(self._coming.result())
            self._coming = self._receiver.submit(self._receive)
            self.made += 1
        return self._batches[rng.integers(len(self._batches))]

    def _receive(self) -> Batch:
        batch: Batch = next(self._loader)
        return on_device(batch, self._device)


def on_device(batch: Batch, device: torch.device) -> Batch:
    def moved(part: Any) -> Any:
        if hasattr(part, "_fields"):
            return type(part)(*map(moved, part))
        is_array = isinstance(part, np.ndarray | torch.Tensor)
        return torch.as_tensor(part, device=device) if is_array else part

    result: Batch = moved(batch)
    return result


class _Stream(data.IterableDataset[Batch]):
    def __init__(
        self, make: Callable[[np.random.Generator], Batch], rngs: list[np.random.Generator]
    ) -> None:
        self._make, self._rngs = make, rngs

    def __iter__(self) -> Iterator[Batch]:
        worker = data.get_worker_info()
        assert worker is not None
        with threadpool_limits(1):
            while True:
                yield self._make(self._rngs[worker.id])
