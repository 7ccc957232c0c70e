"""A gradient that is rows and values, as the dense tensor that the suite compares."""

from collections.abc import Sequence

import numpy as np

from .tensors import Tensor


def added_up(rows: Sequence[int], values: Tensor, height: int) -> Tensor:
    """In double precision and rounded at the end, since this sum is no work of the backend's."""
    given = values.array
    if values.dtype == "bfloat16":
        given = (given.astype(np.uint32) << 16).view(np.float32)
    indices = np.asarray(rows, np.int64)
    if (indices < 0).any():  # NumPy would count it from the end
        raise IndexError(f"a sparse gradient has the row {indices.min()}")
    total = np.zeros((height, *values.shape[1:]), np.promote_types(given.dtype, np.float64))
    with np.errstate(all="ignore"):
        np.add.at(total, indices, given)
        dense = total.astype(given.dtype)
    if values.dtype != "bfloat16":
        return Tensor.of(dense)
    bits = dense.view(np.uint32)
    nearest_even = (bits + 0x7FFF + (bits >> 16 & 1)) >> 16
    return Tensor.of(np.where(np.isnan(dense), 0x7FC0, nearest_even).astype(np.uint16))
