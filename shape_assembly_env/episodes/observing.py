"""Observations: views of the boards, and copies that callers may keep and change."""

import weakref
from functools import cached_property
from typing import Any

import numpy as np

from ..internal.arrays import Array, Observation, Picture
from ..kernels.boards import Boards
from .pool import Pool

# Up to this size, a plain copy is faster than sharing the work.
_SMALL_BYTES = 2**19
# From this size, each new array is mapped afresh, and its page faults cost several times the copy.
_LARGE_BYTES = 2**22
# A caller usually holds one observation while it asks for the next.
_MAX_SPARES = 2


class BatchObserver:
    """Builds observations. For colour ones, `paint_colours` fills (B, N + 1, 3, R, R) `colours`."""

    def __init__(self, boards: Boards, obs_type: str, pool: Pool) -> None:
        self._pool, self._obs_type = pool, obs_type
        # `with_capacity` never replaces these arrays.
        self._shown = boards.available, boards.pictures, boards.outlines, boards.poses
        count, shapes, side, _ = boards.pictures.shape
        self.colours: Picture | None = None
        if obs_type == "colour":
            self.colours = np.zeros((count, shapes, 3, side, side), np.uint8)
        self._spares: dict[int, list[Array]] = {}
        self._is_large = sum(view.nbytes for view in self.views.values()) > _SMALL_BYTES

    @cached_property
    def views(self) -> Observation:
        """The observation of all boards, as views of the kernels' arrays."""
        available, pictures, outlines, poses = self._shown
        count = len(available)
        if self._obs_type == "vertices":
            return {
                "available": available,
                "poses": poses.reshape(count, -1),
                "target": outlines[:, 0].reshape(count, -1),
                "vertices": outlines[:, 1:].reshape(count, -1),
            }
        shown = {"fragments": pictures[:, 1:]}
        if self.colours is not None:
            planes = self.colours.reshape(count, -1, *pictures.shape[2:])
            shown = {"board": planes[:, :3], "fragments": planes[:, 3:]}
        return {"available": available, **shown, "remaining": pictures[:, :1]}

    def copy(self, index: int | slice) -> Observation:
        """A copy of the observation of one board, or of all."""
        if self._is_large and (isinstance(index, slice) or len(self.views["available"]) == 1):
            return {name: copy[index] for name, copy in self._large_copy().items()}
        return {name: view[index].copy() for name, view in self.views.items()}

    def _large_copy(self) -> Observation:
        """Copy the observation of all boards, on the pool's threads."""
        copies = {name: self._empty_like(view) for name, view in self.views.items()}

        def work(first: int, stop: int) -> None:
            for name, view in self.views.items():
                copies[name][first:stop] = view[first:stop]

        self._pool.run("copy", work)
        return copies

    def __getstate__(self) -> dict[str, Any]:
        """Leave out the views, which pickling would turn into separate arrays."""
        return {name: kept for name, kept in vars(self).items() if name != "views"} | {
            "_spares": {}
        }

    def _empty_like(self, source: Array) -> Array:
        """Allocate an array. A large one reuses the memory of an earlier one that was released."""
        if source.nbytes < _LARGE_BYTES:
            return np.empty(source.shape, source.dtype)
        spares = self._spares.setdefault(source.nbytes, [])
        memory = spares.pop() if spares else np.empty(source.nbytes, np.uint8)
        # Every view of the copy keeps this array alive, since it is the last before the buffer.
        lent = np.frombuffer(memory.data, source.dtype)
        weakref.finalize(lent, _keep, spares, memory).atexit = False
        return lent.reshape(source.shape)


def _keep(spares: list[Array], memory: Array) -> None:
    if len(spares) < _MAX_SPARES:
        spares.append(memory)
