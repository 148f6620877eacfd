"""The threads that carry out a batch's orders together."""

import os
import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cache, cached_property
from typing import Any

import numba
import numpy as np

from ..arrays import Array, Ints
from ..kernels import orders
from ..kernels.boards import Boards, Rules
from ..kernels.coverage import FIRST_ROOM, GROWTH, Workspace, new_workspace
from ..kernels.cutting import CutRings, new_cut_rings
from ..kernels.orders import Job, Tools
from ..kernels.resetting import Recipe

# Waking a thread takes as long as a whole step of a few hundred boards. So a thread that has run
# out of work looks for more so many times, which is a fraction of a millisecond, before it sleeps.
_PATIENCE = 100_000
# Enough for the threads to finish together, and few enough that taking one costs nothing.
_CHUNKS_PER_THREAD = 16
# Numbers enough to fill two cache lines, which processors fetch together.
_MARGIN = 16


class Crew:
    """The calling thread, and `threads` - 1 more. If the arrays are replaced, so is the crew."""

    def __init__(
        self, boards: Boards, rules: Rules, recipe: Recipe, job: Job, threads: int
    ) -> None:
        chunks = 1 if threads == 1 else _CHUNKS_PER_THREAD
        job = job._replace(threads=threads, chunks=chunks)
        self._shared = (boards, rules, recipe, job)
        self._equip(FIRST_ROOM)

    def carry_out(self) -> bool:
        """False, with nothing done, if any board's action is outside the space."""
        while True:
            if len(self._tools) > 1:
                self._wake_others()
            outcome = self._kernel(*self._arguments(orders.CALLER))
            if outcome == orders.OTHERS_BUSY:
                outcome = self._await_others()
            if outcome != orders.CRAMPED:
                return outcome == orders.DONE
            self._equip(GROWTH * len(self._tools[0].work.stack))

    @cached_property
    def _kernel(self) -> Callable[..., int]:
        return _compiled_for(orders.carry_out, *self._arguments(orders.CALLER))

    def _arguments(self, thread: int) -> tuple[Any, ...]:
        return (*self._shared, self._tools[thread], thread, _PATIENCE)

    def _equip(self, room: int) -> None:
        boards, rules, recipe, job = self._shared
        slots, vertices = boards.available.shape[1], recipe.targets.shape[1]
        self._tools = [
            Tools(
                Workspace(*map(_set_apart, new_workspace(room))),
                CutRings(*map(_set_apart, new_cut_rings(slots, vertices))),
                _set_apart(np.zeros(slots, np.int64)),
            )
            for _ in range(job.threads)
        ]
        # Threads that still hold the old tools watch the old counters, and so find no more work.
        self._shared = (boards, rules, recipe, job._replace(counters=_new_counters(job.threads)))
        self._others: list[Future[int] | None] = [None] * (job.threads - 1)

    def _wake_others(self) -> None:
        for thread, running in enumerate(self._others, 1):
            if running is None or running.done():
                arguments = self._arguments(thread)
                self._others[thread - 1] = thread_pool().submit(self._kernel, *arguments)

    def _await_others(self) -> int:
        """Their chunks are slow, or they have lost their cores, perhaps to this very thread."""
        counters = self._shared[3].counters
        while counters[orders.UNFINISHED]:
            time.sleep(1e-5)
        return orders.CRAMPED if counters[orders.CRAMPED_BOARDS] else orders.DONE


def _compiled_for(kernel: Any, *arguments: Any) -> Callable[..., int]:
    """The kernel's code for arguments of just these types, which it then takes on trust.

    Telling the types of dozens of arrays at every call would take longer than a step.
    """
    return kernel.compile(tuple(map(numba.typeof, arguments)))  # type: ignore[no-any-return]


def thread_pool() -> ThreadPoolExecutor:
    return _pool_of(os.getpid())


@cache
def _pool_of(process: int) -> ThreadPoolExecutor:
    """One for each process, since a fork leaves its parent's threads behind."""
    return ThreadPoolExecutor(thread_name_prefix="shape-assembly")


def _set_apart(array: Array) -> Array:
    """Zeros like it, which share no cache line with what another thread writes."""
    return np.zeros(array.size + 2 * _MARGIN, array.dtype)[_MARGIN:-_MARGIN].reshape(array.shape)


def _new_counters(threads: int) -> Ints:
    return np.zeros(orders.FIRST_SHARE + threads * orders.COUNTER_SPACING, np.int64)
