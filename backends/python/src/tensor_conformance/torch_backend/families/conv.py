"""Convolutions and pooling. PyTorch has its channels first, and pads both ends of an axis alike."""

from collections.abc import Callable, Sequence

import torch
from torch import Tensor
from torch.nn import functional

from ...backend import Unsupported
from ..kernel import Kernel, by_autograd


def _in_format(data_format: str, x: Tensor, function: Callable[[Tensor], Tensor]) -> Tensor:
    """PyTorch would take an image of a lower rank for one sample, so it is asked for the rank."""
    if data_format not in ("NCHW", "NHWC", "NCDHW", "NDHWC"):
        raise Unsupported(f"PyTorch has no format to take {data_format} for")
    x = x.permute(*range(len(data_format)))
    return function(x) if data_format[1] == "C" else function(x.movedim(-1, 1)).movedim(1, -1)


def _ends(
    x: Tensor, sizes: Sequence[int], strides: list[int], paddings: list[int], algorithm: str
) -> tuple[list[int], list[int]]:
    """The padding before each spatial axis, and that after it."""
    lengths = x.shape[2:]
    if algorithm == "EXPLICIT":
        per_end = len(paddings) == 2 * len(lengths)
        return (paddings[::2], paddings[1::2]) if per_end else (paddings, paddings)
    if algorithm == "VALID":
        return [0] * len(lengths), [0] * len(lengths)
    if algorithm != "SAME":
        raise Unsupported(f"PyTorch has no padding to take {algorithm} for")
    totals = [
        max(size - 1 - (length - 1) % stride, 0)
        for length, size, stride in zip(lengths, sizes, strides, strict=True)
    ]
    return [total // 2 for total in totals], [total - total // 2 for total in totals]


def _padded(x: Tensor, before: list[int], after: list[int], value: float = 0) -> Tensor:
    ends = [end for pair in reversed(list(zip(before, after, strict=True))) for end in pair]
    return functional.pad(x, ends, value=value)


def _convolution(function: Callable[..., Tensor]) -> Kernel:
    def kernel(
        input: Tensor,
        filter: Tensor,
        *,
        strides: list[int],
        paddings: list[int],
        padding_algorithm: str,
        dilations: list[int],
        groups: int,
        data_format: str,
    ) -> Tensor:
        def convolve(x: Tensor) -> Tensor:
            before, after = _ends(x, filter.shape[2:], strides, paddings, padding_algorithm)
            dilation = 1 if padding_algorithm == "SAME" else dilations
            if before == after:
                return function(x, filter, None, strides, before, dilation, groups)
            return function(_padded(x, before, after), filter, None, strides, 0, dilation, groups)

        return _in_format(data_format, input, convolve)

    return kernel


def _conv2d_transpose(
    x: Tensor,
    filter: Tensor,
    *,
    strides: list[int],
    paddings: list[int],
    output_padding: list[int],
    output_size: list[int],
    padding_algorithm: str,
    groups: int,
    dilations: list[int],
    data_format: str,
) -> Tensor:
    def convolve(x: Tensor) -> Tensor:
        sizes = filter.shape[2:]
        before, after = _ends(x, sizes, strides, paddings, padding_algorithm)
        dilation = [1, 1] if padding_algorithm == "SAME" else dilations
        extra = output_padding or [0, 0]
        if output_size:
            axes = zip(
                output_size, x.shape[2:], strides, sizes, dilation, before, after, strict=True
            )
            extra = [
                size - (n - 1) * s - d * (k - 1) - 1 + b + a for size, n, s, k, d, b, a in axes
            ]
        padding = before if before == after else [0, 0]
        out = torch.conv_transpose2d(x, filter, None, strides, padding, extra, groups, dilation)
        if before == after:
            return out
        return _padded(out, [-end for end in before], [-end for end in after])

    return _in_format(data_format, x, convolve)


def _pool2d(
    x: Tensor,
    *,
    kernel_size: list[int],
    strides: list[int],
    paddings: list[int],
    ceil_mode: bool,
    exclusive: bool,
    data_format: str,
    pooling_type: str,
    global_pooling: bool,
    adaptive: bool,
    padding_algorithm: str,
) -> Tensor:
    if pooling_type not in ("max", "avg"):
        raise Unsupported(f"PyTorch has no {pooling_type} pooling")

    def pool(x: Tensor) -> Tensor:
        if global_pooling or adaptive:
            shape = [1, 1] if global_pooling else kernel_size
            if pooling_type == "max":
                return torch._C._nn.adaptive_max_pool2d(x, shape)[0]
            return torch._C._nn.adaptive_avg_pool2d(x, shape)
        before, after = _ends(x, kernel_size, strides, paddings, padding_algorithm)
        if before != after:
            if pooling_type == "avg" and exclusive:
                raise Unsupported("PyTorch cannot leave uneven padding out of a mean")
            x = _padded(x, before, after, -torch.inf if pooling_type == "max" else 0)
            before = [0, 0]
        if pooling_type == "max":
            return torch.max_pool2d(x, kernel_size, strides, before, ceil_mode=ceil_mode)
        return functional.avg_pool2d(x, kernel_size, strides, before, ceil_mode, not exclusive)

    return _in_format(data_format, x, pool)


_FORWARD: dict[str, Kernel] = {
    "conv2d": _convolution(torch.conv2d),
    "depthwise_conv2d": _convolution(torch.conv2d),
    "conv3d": _convolution(torch.conv3d),
    "conv2d_transpose": _conv2d_transpose,
    "pool2d": _pool2d,
}

KERNELS = _FORWARD | {f"{op}_grad": by_autograd(kernel) for op, kernel in _FORWARD.items()}
