"""Tensors to a PyTorch device and back, bit for bit."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import torch

from ..backend import Unsupported
from ..sparse import added_up
from ..tensors import Copies, Tensor

if TYPE_CHECKING:
    from numpy.typing import NDArray

_ALIGNMENT = 64  # bytes; PyTorch's allocators give at least this


def torch_dtype(name: str) -> torch.dtype:
    dtype: torch.dtype = getattr(torch, name)
    return dtype


def dtype_name(dtype: torch.dtype) -> str:
    return str(dtype).removeprefix("torch.")


def upload(storage: NDArray[Any], device: torch.device) -> torch.Tensor:
    """A copy of a flat array, as badly aligned as the array is."""
    source = torch.from_numpy(storage)
    if source.dtype == torch.bool:  # A copy of bools would turn the poison between them into 1.
        return upload(storage.view("uint8"), device).view(torch.bool)
    if source.dtype == torch.uint16:
        source = source.view(torch.bfloat16)
    lead = source.data_ptr() % _ALIGNMENT // source.element_size()
    return torch.empty(lead + len(source), dtype=source.dtype, device=device)[lead:].copy_(source)


def download(tensor: torch.Tensor) -> NDArray[Any]:
    if tensor.dtype == torch.bfloat16:
        tensor = tensor.detach().view(torch.uint16)
    array: NDArray[Any] = tensor.numpy(force=True)
    return array


def fetch(result: torch.Tensor, device: torch.device) -> Tensor:
    if result.device != device:
        raise RuntimeError(f"a result lives on {result.device}, not on {device}")
    if result.is_sparse:
        rows, values = result._indices()[0].tolist(), Tensor.of(download(result._values()))
        return added_up(rows, values, len(result))
    return Tensor.of(download(result))


def refuse_lod(tensor: Tensor) -> None:
    if tensor.lod is not None:
        raise Unsupported("PyTorch's tensors have no LoD")


def view_of(tensor: Tensor, copies: Copies[torch.Tensor], device: torch.device) -> torch.Tensor:
    """An input with its own strides. One that is only a type becomes zeros."""
    refuse_lod(tensor)
    if tensor.data is None:
        return torch.zeros(tensor.shape, dtype=torch_dtype(tensor.dtype), device=device)
    storage = copies.storage(tensor)
    if tensor.is_contiguous:
        return storage.view(tensor.shape)
    return storage.as_strided(tensor.shape, tensor.strides)
