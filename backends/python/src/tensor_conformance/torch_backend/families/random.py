"""Random ops. PyTorch's take a generator, or use the device's own."""

import contextlib
from collections.abc import Iterator, Sequence

import torch
from torch import Tensor

from ..kernel import Kernel


@contextlib.contextmanager
def _seeded(seed: int) -> Iterator[None]:
    """The seed 0 leaves the stream to go on."""
    with torch.random.fork_rng(enabled=seed != 0):
        if seed:
            torch.manual_seed(seed)
        yield


def _uniform(shape: list[int], dtype: torch.dtype, min: float, max: float, seed: int) -> Tensor:
    with _seeded(seed):
        return torch.empty(shape, dtype=dtype).uniform_(min, max)


def _gaussian(shape: list[int], mean: float, std: float, seed: int, dtype: torch.dtype) -> Tensor:
    with _seeded(seed):
        return torch.empty(shape, dtype=dtype).normal_(mean, std)


def _truncated(shape: list[int], seed: int, dtype: torch.dtype, **parameters: float) -> Tensor:
    mean, std, a, b = (parameters[name] for name in ("mean", "std", "a", "b"))
    with _seeded(seed):
        return torch.nn.init.trunc_normal_(torch.empty(shape, dtype=dtype), mean, std, a, b)


def _dropout(
    x: Tensor,
    seed_tensor: Tensor | None,
    p: float,
    is_test: bool,
    mode: str,
    seed: int,
    fix_seed: bool,
) -> Sequence[Tensor]:
    """PyTorch always scales up, so the other mode uses its mask alone."""
    with _seeded(seed * fix_seed if seed_tensor is None else int(seed_tensor)):
        out, mask = torch.native_dropout(x, p, not is_test)
    if mode == "downgrade_in_infer":
        out = x * (1 - p) if is_test else x * mask
    return [out, mask.to(torch.uint8)]


def _dropout_grad(
    mask: Tensor, out_grad: Tensor, p: float, is_test: bool, mode: str, **_seed: int
) -> Tensor:
    upscales = mode == "upscale_in_train"
    if is_test:
        return out_grad * (1 if upscales else 1 - p)
    scale = 1 / (1 - p) if upscales and p < 1 else 1.0
    gradient: Tensor = torch.ops.aten.native_dropout_backward(out_grad, mask.bool(), scale)
    return gradient


KERNELS: dict[str, Kernel] = {
    "uniform": _uniform,
    "gaussian": _gaussian,
    "truncated_gaussian_random": _truncated,
    "randperm": lambda n, dtype: torch.randperm(n, dtype=dtype),
    "multinomial": lambda x, num_samples, replacement: torch.multinomial(
        x, num_samples, replacement
    ),
    "dropout": _dropout,
    "dropout_grad": _dropout_grad,
}
