"""SciPy's sparse matrices. A model takes a byte for every column, so they are made dense."""

from collections.abc import Iterator
from typing import Any

import numpy as np

import ratoon._core as _core

CELLS_AT_ONCE = 1 << 24


def dense(matrix: Any) -> Any:
    """Of a CSR matrix. Wide numbers become 32-bit floats if that changes none of them."""
    if matrix.dtype.itemsize > 4 and np.array_equal(matrix.data.astype(np.float32), matrix.data):
        matrix = matrix.astype(np.float32)
    rows, columns = matrix.shape
    size = float(rows) * columns * (matrix.dtype.itemsize + 1)
    _core.require_memory(size, f"X, as {rows} dense rows of {columns} columns,")
    return matrix.toarray()


def batches(matrix: Any) -> Iterator[Any]:
    """Its rows, so few at a time that they are small even when dense."""
    if matrix.ndim != 2 or 0 in matrix.shape:
        yield matrix
        return
    matrix, step = matrix.tocsr(), max(1, CELLS_AT_ONCE // matrix.shape[1])
    for first in range(0, matrix.shape[0], step):
        yield matrix[first : first + step]
