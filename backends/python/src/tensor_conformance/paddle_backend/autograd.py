"""The `eager` mode: Paddle's own autograd engine."""

import contextlib
import weakref
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, TypeAlias

import paddle

from ..backend import Unsupported
from ..calls import Attr, Call
from ..engine import Engine, Meta, Pass
from ..tensors import Tensor
from .device import Device, Value, dtype_name, shape_of, with_lod
from .errors import translated
from .ops import apply_directly, on_the_host

Node: TypeAlias = Any


@dataclass
class _Operands:
    device: Device
    values: Mapping[Tensor, Value]

    def value(self, tensor: Tensor) -> Value:
        return self.values[tensor]

    def attribute(self, value: Attr, is_list: bool) -> object:
        return on_the_host(value, is_list, lambda tensor: self.device.download(self.values[tensor]))


class PaddleEngine(Engine[Value, Node]):
    """Reading Tensor.grad_fn leaks the node, so no method but `grad_fn` may do that."""

    def __init__(self, device: Device) -> None:
        self._device = device

    def leaf(self, data: Tensor, stop_gradient: bool) -> Value:
        with translated():
            if data.is_contiguous or data.storage is None:
                value = self._device.upload(data.array)
            else:
                storage = self._device.upload(data.storage)
                value = paddle._C_ops.as_strided(storage, data.shape, data.strides, 0)
        value.stop_gradient = stop_gradient
        return with_lod(value, data)

    def apply(self, call: Call, values: Mapping[Tensor, Value], no_grad: bool) -> list[Value]:
        with translated(), paddle.no_grad() if no_grad else contextlib.nullcontext():
            return apply_directly(_Operands(self._device, values), call, call.inplace)

    def meta(self, value: Value) -> Meta:
        return Meta(dtype_name(value), shape_of(value), value.stop_gradient)

    def read(self, value: Value) -> Tensor:
        return self._device.fetch(value)

    def run_pass(self, request: Pass[Value]) -> list[Value | None]:
        roots, seeds, retain_graph = request.roots, request.seeds, request.retain_graph
        with translated():
            if request.inputs:
                options = {
                    "create_graph": request.create_graph,
                    "allow_unused": request.allow_unused,
                }
                return list(paddle.grad(roots, request.inputs, seeds, retain_graph, **options))
            if len(roots) == 1:
                roots[0].backward(seeds[0], retain_graph)
            else:
                paddle.autograd.backward(roots, seeds, retain_graph)
        return []

    def gradient(self, leaf: Value) -> Value | None:
        gradient = leaf.grad
        return None if gradient is None else gradient.detach()

    def clear_gradient(self, leaf: Value) -> None:
        leaf.clear_gradient(False)  # and not set to zero

    def detach(self, value: Value) -> Value:
        return value.detach()

    def set_stop_gradient(self, value: Value, stop_gradient: bool) -> None:
        value.stop_gradient = stop_gradient

    def add_hook(self, value: Value, hook: Callable[[Value], Value | None]) -> Callable[[], None]:
        with translated():
            number = value.register_hook(hook)._hook_id  # the helper would keep the tensor alive
        hooked = weakref.ref(value)

        def remove() -> None:
            tensor = hooked()
            if tensor is None:
                raise Unsupported("Paddle cannot remove a hook once its tensor is gone")
            tensor._remove_grad_hook(number)

        return remove

    def grad_fn(self, value: Value) -> Node | None:
        return value.grad_fn

    def name(self, node: Node) -> str:
        return str(node.name())

    def identity(self, node: Node) -> int:
        return int(node.node_ptr())

    def next_functions(self, node: Node) -> list[Node | None]:
        return list(node.next_functions)

    # Both raise in Paddle 3.3.1, which gives the entries no Python type.

    def input_meta(self, node: Node) -> list[Meta]:
        return self._entries(node.input_meta())

    def output_meta(self, node: Node) -> list[Meta]:
        return self._entries(node.output_meta())

    @staticmethod
    def _entries(slots: object) -> list[Meta]:
        raise LookupError(f"the Paddle adapter cannot read the meta {slots!r}")
