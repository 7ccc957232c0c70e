"""Gathers and scatters."""

from collections.abc import Callable

import paddle

from ..device import Device, Value


def _take_along_axis(_device: Device, arr: Value, indices: Value, axis: int) -> list[Value]:
    """The kernel is never given a negative axis: paddle.take_along_axis adds the rank first."""
    rank = len(arr.shape)
    return [paddle._C_ops.take_along_axis(arr, indices, axis + rank if -rank <= axis < 0 else axis)]


IRREGULAR: dict[str, Callable[..., list[Value]]] = {"take_along_axis": _take_along_axis}
