"""A step's results, copied into new arrays by the very threads that made them.

Were the caller to copy them afterwards, it would work alone, and pull every board's memory from
another core's cache. The other threads are already inside the kernel when the new arrays are made,
so they can only be told their addresses.
"""

import ctypes
from collections.abc import Sequence

import numpy as np

from ..arrays import Array, Observation
from ..kernels.orders import COPY


class Handover:
    """Copies `groups` of arrays that have a contiguous row for each board.

    A group's copies share one block of memory, so keeping one of them keeps them all.
    """

    def __init__(self, groups: Sequence[Observation]) -> None:
        self._sources = groups  # Their addresses hold for as long as they are kept.
        self._kinds = [
            np.dtype([(name, each.dtype, each.shape) for name, each in group.items()], align=True)
            for group in groups
        ]
        rows = []
        for block, (group, kind) in enumerate(zip(groups, self._kinds, strict=True)):
            for name, each in group.items():
                offset = kind.fields[name][1]  # type: ignore[index]
                rows.append((each.ctypes.data, each.strides[0], each[:1].nbytes, block, offset))
        self.copies = np.array(rows, COPY)
        self.addresses = np.zeros(len(groups), np.int64)
        self._blocks: list[Array] = [np.empty(0)] * len(groups)

    def open(self) -> None:
        """Have the kernel fill new blocks."""
        for index, kind in enumerate(self._kinds):
            self._blocks[index] = block = np.empty(kind.itemsize, np.uint8)
            # Several times quicker than the array's own `ctypes.data`.
            self.addresses[index] = ctypes.addressof(ctypes.c_char.from_buffer(block.data))

    def close(self) -> list[Observation]:
        """Each group's copies. The kernel writes to them no more."""
        self.addresses.fill(0)
        copies = []
        for group, kind, block in zip(self._sources, self._kinds, self._blocks, strict=True):
            record: Array = np.ndarray((), kind, block)
            copies.append({name: record[name] for name in group})
        return copies
