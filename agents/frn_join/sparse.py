"""A sparse matrix that costs nothing to build or to transpose, as SciPy's do at every step."""

from typing import NamedTuple

import numpy as np

from shape_assembly_env.internal.arrays import Array, Ints
from shape_assembly_env.internal.compiling import tight_kernel


class Sparse(NamedTuple):
    rows: Ints
    columns: Ints
    values: Array  # float32
    shape: tuple[int, int]

    @property
    def transposed(self) -> "Sparse":
        return Sparse(self.columns, self.rows, self.values, self.shape[::-1])


def sparse(rows: Ints, columns: Ints, shape: tuple[int, int], values: Array | int = 1) -> Sparse:
    return Sparse(rows.copy(), columns.copy(), np.full(len(rows), values, np.float32), shape)


def times(dense: Array, matrix: Sparse) -> Array:
    product = np.zeros((len(dense), matrix.shape[1]), np.float32)
    _add_product(np.ascontiguousarray(dense, np.float32), *matrix[:3], product)
    return product


@tight_kernel
def _add_product(dense: Array, rows: Ints, columns: Ints, values: Array, product: Array) -> None:
    for entry in range(len(rows)):
        row, column, value = np.uint64(rows[entry]), np.uint64(columns[entry]), values[entry]
        for channel in range(len(dense)):
            product[channel, column] += value * dense[channel, row]
