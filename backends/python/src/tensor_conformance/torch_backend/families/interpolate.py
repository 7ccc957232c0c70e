"""Resizing images."""

from typing import Any

from torch import Tensor
from torch.nn import functional

from ...backend import Unsupported
from ..kernel import Kernel, by_autograd


def _target(
    out_size: Tensor | None,
    size_tensor: list[Tensor] | None,
    scale_tensor: Tensor | None,
    scale: list[float],
    sizes: list[int],
) -> dict[str, Any]:
    if size_tensor:
        return {"size": [int(length) for length in size_tensor]}
    if out_size is not None:
        return {"size": out_size.tolist()}
    if scale_tensor is not None:
        return {"scale_factor": scale_tensor.squeeze().tolist()}
    return {"scale_factor": scale} if scale else {"size": sizes}


def _interpolate(
    x: Tensor,
    out_size: Tensor | None,
    size_tensor: list[Tensor] | None,
    scale_tensor: Tensor | None,
    data_format: str,
    scale: list[float],
    interp_method: str,
    align_corners: bool,
    align_mode: int,
    **lengths: int,
) -> Tensor:
    nearest = interp_method == "nearest"
    if nearest and align_corners:
        raise Unsupported("PyTorch's nearest interpolation cannot align the corners")
    if not nearest and not align_corners and align_mode:
        raise Unsupported("PyTorch's bilinear interpolation always has the half pixel")
    sizes = [lengths["out_d"], lengths["out_h"], lengths["out_w"]][x.ndim < 5 :]
    channels = -1 if data_format == "NHWC" else 1
    resized: Tensor = functional.interpolate(
        x.movedim(channels, 1),
        mode=interp_method,
        align_corners=None if nearest else align_corners,
        **_target(out_size, size_tensor, scale_tensor, scale, sizes),
    )
    return resized.movedim(1, channels)


_gradient = by_autograd(_interpolate, fixed=("out_size", "size_tensor", "scale_tensor"))

KERNELS: dict[str, Kernel] = {
    "nearest_interp": _interpolate,
    "nearest_interp_grad": _gradient,
    "bilinear_interp": _interpolate,
    "bilinear_interp_grad": _gradient,
}
