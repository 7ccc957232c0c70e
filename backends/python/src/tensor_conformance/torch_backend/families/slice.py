"""Reading and writing a box of a tensor.

PyTorch has no negative steps. Such a box is the same elements in rising order, flipped.
"""

from collections.abc import Sequence

import torch
from torch import Tensor

from ..kernel import Kernel, Scalar, by_autograd, cast_scalar


def _rising_box(
    x: Tensor, axes: list[int], starts: list[int], ends: list[int], steps: list[int]
) -> tuple[Tensor, list[int]]:
    """A view, and the axes along which it is still to be flipped."""
    box, falling = x.view_as(x), []
    for axis, start, end, step in zip(axes, starts, ends, steps, strict=True):
        bounds = (start, end, step)
        if step < 0:
            rising = range(x.size(axis))[start:end:step][::-1]
            bounds = (rising.start, rising.stop, rising.step) if rising else (0, 0, 1)
            falling.append(axis)
        box = torch.ops.aten.slice(box, axis, *bounds)
    return box, falling


def _without(box: Tensor, axes: list[int]) -> Tensor:
    """By a view, since `squeeze` passes over an axis that is longer than 1."""
    return box.view([length for d, length in enumerate(box.shape) if d not in axes])


def _slice(
    input: Tensor,
    axes: list[int],
    starts: list[int],
    ends: list[int],
    infer_flags: list[int],
    decrease_axis: list[int],
) -> Tensor:
    for i, flag in enumerate(infer_flags):
        if (flag, starts[i], ends[i]) == (-1, -1, 0) and axes[i] % input.ndim in decrease_axis:
            ends = [*ends[:i], input.size(axes[i]), *ends[i + 1 :]]
    return _without(_rising_box(input, axes, starts, ends, [1] * len(axes))[0], decrease_axis)


def _strided_slice(
    x: Tensor, axes: list[int], starts: list[int], ends: list[int], strides: list[int]
) -> Tensor:
    box, falling = _rising_box(x, axes, starts, ends, strides)
    return box.flip(falling) if falling else box


def _assign(
    x: Tensor, values: Tensor, decrease_axes: list[int], none_axes: list[int], **bounds: list[int]
) -> Tensor:
    box, falling = _rising_box(x, **bounds)
    shape = []
    for d in range(box.ndim):
        shape += [1] * none_axes.count(d) + ([] if d in decrease_axes else [box.size(d)])
    shape += [1] * sum(d >= box.ndim for d in none_axes)
    spread = values.expand([1] * (values.ndim - len(shape)) + shape).reshape(box.shape)
    box.copy_(spread.flip(falling) if falling else spread)
    return x


def _assign_scalars(
    x: Tensor, shape: list[int], values: list[Scalar], **attrs: list[int]
) -> Tensor:
    tensor = torch.tensor([cast_scalar(value, x.dtype) for value in values], dtype=x.dtype)
    return _assign(x, tensor.view(shape), **attrs)


def _on_a_copy(assign: Kernel) -> Kernel:
    return lambda x, **arguments: assign(x.clone(), **arguments)


def _from_any_x(forward: Kernel) -> Kernel:
    """The gradient op is not given x, on which its result does not depend."""

    def gradient(out_grad: Tensor, **arguments: object) -> Tensor | Sequence[Tensor]:
        return by_autograd(forward)(x=torch.zeros_like(out_grad), out_grad=out_grad, **arguments)

    return gradient


KERNELS: dict[str, Kernel] = {
    "slice": _slice,
    "slice_grad": by_autograd(_slice),
    "strided_slice": _strided_slice,
    "strided_slice_grad": by_autograd(_strided_slice),
    "set_value": _on_a_copy(_assign_scalars),
    "set_value_grad": _from_any_x(_on_a_copy(_assign_scalars)),
    "set_value_with_tensor": _on_a_copy(_assign),
    "set_value_with_tensor_grad": _from_any_x(_on_a_copy(_assign)),
}

IN_PLACE_KERNELS: dict[str, Kernel] = {
    "set_value": _assign_scalars,
    "set_value_with_tensor": _assign,
}
