"""The `kernels` mode: one call at a time, in Paddle's eager mode."""

from dataclasses import dataclass

import numpy as np
import paddle

from ..calls import Attr, Call
from ..catalogue import catalogue
from ..tensors import Copies, Tensor, array_dtype
from .device import Device, Value, with_lod
from .ops import apply, flattened, on_the_host


@dataclass
class _Eager:
    device: Device
    copies: Copies[Value]

    def value(self, tensor: Tensor) -> Value:
        return with_lod(self._elements(tensor), tensor)

    def _elements(self, tensor: Tensor) -> Value:
        if tensor.data is None or tensor.data.size == 0:
            return self.device.upload(np.zeros(tensor.shape, array_dtype(tensor.dtype)))
        storage = self.copies.storage(tensor)
        if not tensor.is_contiguous:
            return paddle._C_ops.as_strided(storage, tensor.shape, tensor.strides, 0)
        dense = paddle.base.core.eager.Tensor()  # made without a kernel, which a device may lack
        dense.get_tensor()._share_data_with(storage.get_tensor())
        dense.get_tensor()._set_dims(tensor.shape)
        return dense

    def attribute(self, value: Attr, is_list: bool) -> object:
        return on_the_host(value, is_list, lambda tensor: tensor.array)

    def leaf(self, value: Value) -> Value:
        return value.detach()

    def gradients(self, outs: list[Value], seeds: list[Value], leaves: list[Value]) -> list[Value]:
        return flattened(paddle.grad(outs, leaves, seeds))


def run_call(device: Device, call: Call) -> list[Tensor | None]:
    with Copies(device.upload, device.download) as copies:
        outputs = apply(_Eager(device, copies), call, call.inplace)
        wanted = call.wanted or [True] * len(outputs)
        results = [
            device.fetch(out) if w and out is not None else None
            for out, w in zip(outputs, wanted, strict=True)
        ]
    if call.inplace:  # what counts is what the input now holds, whatever was returned
        lengths = {name: len(call.tensors(name)) for name in call.inputs}
        ports = catalogue()[call.op].output_ports(lengths, len(results))
        for index, port in enumerate(ports):
            if port.inplace:
                results[index] = call.tensors(port.inplace)[index - ports.index(port)]
    return results
