"""Copies of observations, which callers may keep and change."""

import weakref
from itertools import pairwise

import numpy as np

from ..arrays import Array, Ints
from .crew import thread_pool

# The system maps memory of about this size afresh for every array, and taking in new pages costs
# several times the copy itself.
_LARGE_BYTES = 2**22
# A caller usually holds one observation while it asks for the next.
_MOST_SPARES = 2


class Copier:
    """A large copy goes into the memory of an earlier one, once nothing refers to that any more."""

    def __init__(self, threads: int = 1) -> None:
        self._threads = threads
        self._spares: dict[int, list[Array]] = {}

    def __call__(self, source: Array, inked: Ints | None = None) -> Array:
        """If it is pictures, `inked` may say how far from its middle row each one has any ink."""
        if source.nbytes < _LARGE_BYTES:
            return source.copy()
        spares = self._spares.setdefault(source.nbytes, [])
        memory = spares.pop() if spares else np.empty(source.nbytes, np.uint8)
        # Every view of the copy keeps this array alive, since it is the last before the buffer.
        lent = np.frombuffer(memory.data, source.dtype)
        weakref.finalize(lent, _keep, spares, memory).atexit = False
        copy = lent.reshape(source.shape)
        middle = source.shape[-1] // 2
        reach = middle if inked is None else int(inked.max())
        # Blanking is about twice as fast as copying, so it pays where most rows are blank.
        band = slice(middle - reach, middle + reach) if reach < middle // 2 else None
        edges = np.linspace(0, len(source), self._threads + 1).astype(int).tolist()
        own, *others = ((source[a:b], copy[a:b], band) for a, b in pairwise(edges))
        copying = [thread_pool().submit(_copy_into, *share) for share in others]
        _copy_into(*own)
        for each in copying:
            each.result()
        return copy

    def __reduce__(self) -> tuple[type["Copier"], tuple[int]]:
        return Copier, (self._threads,)


def _copy_into(source: Array, copy: Array, band: slice | None) -> None:
    if band is None:
        copy[...] = source
    else:
        copy.fill(0)
        copy[..., band, :] = source[..., band, :]


def _keep(spares: list[Array], memory: Array) -> None:
    if len(spares) < _MOST_SPARES:
        spares.append(memory)
