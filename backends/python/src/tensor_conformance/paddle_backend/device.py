"""The device under test, and the guards that keep the CPU from standing in for it."""

from __future__ import annotations

import functools
from dataclasses import replace
from typing import TYPE_CHECKING, Any, TypeAlias

import paddle

from ..backend import Unsupported
from ..sparse import added_up
from ..tensors import Tensor

if TYPE_CHECKING:  # where both are missing, it is Paddle that the user is told to install
    from numpy.typing import NDArray

# A paddle.Tensor in eager mode, and a pir.Value in a static program.
Value: TypeAlias = Any
Operation: TypeAlias = Any


def dtype_name(value: Value) -> str:
    return str(value.dtype.name).lower()


def shape_of(value: Value) -> tuple[int, ...]:
    """Of an eager tensor. Paddle gives SelectedRows the shape of their values."""
    if value.is_selected_rows():
        return (value.get_selected_rows().height(), *value.shape[1:])
    return tuple(value.shape)


def with_lod(value: Value, tensor: Tensor) -> Value:
    if tensor.lod is not None:
        value.get_tensor().set_lod([tensor.lod])
    return value


class Device:
    def __init__(self, name: str) -> None:
        try:
            self.place = paddle.set_device(name)
        except (ValueError, RuntimeError, OSError) as problem:
            raise Unsupported(f"Paddle cannot use the device {name!r}: {problem}") from problem
        paddle.set_flags({"FLAGS_enable_api_kernel_fallback": False})
        paddle.disable_signal_handler()  # the runner reports a crash, and names the signal
        self.name = name
        self._kind = _kind_of(name)
        self._home = str(paddle.base.core.eager.Tensor(paddle.to_tensor(0.0), self.place).place)

    @property
    def description(self) -> str:
        if self._kind == "GPU":
            return f"{self.name} ({paddle.device.cuda.get_device_name(self.name)})"
        return self.name

    def upload(self, array: NDArray[Any]) -> Value:
        """A copy, bit for bit. Paddle too takes uint16 for bfloat16."""
        return paddle.base.core.eager.Tensor(value=array, place=self.place, zero_copy=False)

    @staticmethod
    def download(tensor: Value) -> NDArray[Any]:
        array: NDArray[Any] = tensor.numpy()
        return array

    def fetch(self, tensor: Value) -> Tensor:
        if 0 not in tensor.shape and str(tensor.place) != self._home:
            raise Unsupported(f"Paddle computed this on {tensor.place}, not on {self.name}")
        found = Tensor(dtype_name(tensor), tuple(tensor.shape), self.download(tensor))
        if tensor.is_selected_rows():
            return added_up(tensor.rows(), found, shape_of(tensor)[0])
        levels = tensor.get_tensor().lod()
        return replace(found, lod=tuple(levels[-1])) if levels else found

    def check_kernel(self, operation: Operation) -> None:
        """Whatever the flag says, a static program falls back: to the CPU, and there to oneDNN."""
        kernel = operation.name().removeprefix("pd_op.")
        place = operation.attrs().get("place")
        if kernel == "data" or (place is not None and place.is_cpu_place()):
            return  # feeds and the values of attributes start on the host
        values = [*operation.operands_source()[:1], *operation.results()]
        dtype = next((dtype_name(v) for v in values if v.is_dense_tensor_type()), None)
        homes = {home for home, listed in _kernels(kernel) if dtype in (listed, None)}
        if homes and not any(home.startswith(self._kind) for home in homes):
            raise Unsupported(f"{self.name} has no kernel {kernel} for {dtype}")


def registered_kernels(device: str) -> dict[str, set[str]]:
    """The dtypes of each kernel that the device has, views apart."""
    kind = _kind_of(device)
    found = {
        name: {dtype for home, dtype in _kernels(name) if home in (kind, f"{kind}DNN")}
        for name in _registry()
    }
    return {name: dtypes for name, dtypes in found.items() if dtypes}


def _kind_of(device: str) -> str:
    """Of a name, or of a description: "gpu:0 (H100)" gives "GPU"."""
    return device.partition(" ")[0].partition(":")[0].upper()


@functools.cache
def _registry() -> dict[str, list[str]]:
    return dict(paddle.base.core._get_registered_phi_kernels("function"))


def _kernels(name: str) -> list[tuple[str, str]]:
    """The backend and dtype in each key, which reads "(CPU, NCHW, float32)".

    A static program cannot use a kernel that makes a view, so those belong to no backend.
    """
    keys = [key[1:-1].split(", ") for key in _registry().get(name, [])]
    return [("" if key[1] == "STRIDED" else key[0].upper(), key[2]) for key in keys]
