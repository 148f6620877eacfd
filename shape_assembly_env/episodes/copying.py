"""Copies of observations, which callers may keep and change."""

import weakref

import numpy as np

from ..arrays import Array, Ints

# The system maps memory of about this size afresh for every array, and taking in new pages costs
# several times the copy itself.
_LARGE_BYTES = 2**22
# A caller usually holds one observation while it asks for the next.
_MOST_SPARES = 2


class Recycler:
    """A large array gets the memory of an earlier one, once nothing refers to that any more."""

    def __init__(self) -> None:
        self._spares: dict[int, list[Array]] = {}

    def empty_like(self, source: Array) -> Array:
        if source.nbytes < _LARGE_BYTES:
            return np.empty(source.shape, source.dtype)
        spares = self._spares.setdefault(source.nbytes, [])
        memory = spares.pop() if spares else np.empty(source.nbytes, np.uint8)
        # Every view of the copy keeps this array alive, since it is the last before the buffer.
        lent = np.frombuffer(memory.data, source.dtype)
        weakref.finalize(lent, _keep, spares, memory).atexit = False
        return lent.reshape(source.shape)

    def __reduce__(self) -> tuple[type["Recycler"], tuple[()]]:
        return Recycler, ()


def copy_rows(source: Array, copy: Array, inked: Ints | None) -> None:
    """If it is pictures, `inked` may say how far from its middle row each one has any ink."""
    middle = source.shape[-1] // 2
    # Blanking is about twice as fast as copying, so it pays where most rows are blank.
    if inked is not None and (reach := int(inked.max())) < middle // 2:
        copy.fill(0)
        source, copy = (each[..., middle - reach : middle + reach, :] for each in (source, copy))
    copy[...] = source


def _keep(spares: list[Array], memory: Array) -> None:
    if len(spares) < _MOST_SPARES:
        spares.append(memory)
