"""An Engine behind the ABI's tc_autograd."""

import ctypes
import weakref
from collections.abc import Callable, Sequence
from typing import Generic

import numpy as np

from . import abi
from .backend import Invalid, Unsupported
from .engine import Engine, Node, Pass, Value
from .marshal import Pointer, Reader, checked_array, write_lod, write_type
from .statuses import answering

Handle = int  # an address


class EngineBridge(Generic[Value, Node]):
    """Owns `table`. Between steps it refers to just what the runner has a handle to."""

    def __init__(self, engine: Engine[Value, Node]) -> None:
        self._engine = engine
        self._tensors: dict[Handle, tuple[abi.Tensor, Value]] = {}
        self._nodes: dict[Handle, tuple[ctypes.c_char, Node]] = {}
        self._removers: dict[Handle, Callable[[], object]] = {}
        self._last_read: object = None
        self._hook_lacked: str | None = None  # why a hook of this pass was unsupported
        self.table = abi.Autograd(size=ctypes.sizeof(abi.Autograd))
        for name, kind in abi.AUTOGRAD_FUNCTIONS:
            function = getattr(self, f"_{name}")
            can_fail = kind is not abi.ReleaseFunction
            setattr(self.table, name, kind(answering(function) if can_fail else function))

    # ---- Tensors ----

    def _hold(self, value: Value | None) -> Handle | None:
        if value is None:
            return None
        raw = abi.Tensor(ctypes.sizeof(abi.Tensor), write_type(self._engine.meta(value)))
        self._tensors[ctypes.addressof(raw)] = (raw, value)
        return ctypes.addressof(raw)

    def _hold_all(self, values: Sequence[Value | None], count: int, handles: Pointer) -> None:
        if len(values) != count:
            raise ValueError(f"gave {len(values)} outputs; the step has {count}")
        for index, value in enumerate(values):
            handles[index] = self._hold(value)

    def _value(self, handle: Handle) -> Value:
        return self._tensors[handle][1]

    def _release(self, _eager: int, tensor: Handle) -> None:
        del self._tensors[tensor]

    def _make_leaf(self, _eager: int, data: Pointer, stop_gradient: bool, leaf: Pointer) -> None:
        leaf[0] = self._hold(self._engine.leaf(Reader().tensor(data), stop_gradient))

    def _apply(self, _eager: int, raw: Pointer, no_grad: bool, outputs: Pointer) -> None:
        reader = Reader()
        call = reader.call(raw.contents)
        values = {tensor: self._value(handle) for handle, tensor in reader.tensors.items()}
        results = self._engine.apply(call, values, no_grad)
        if call.wanted:  # an invalid call has no room for outputs
            self._hold_all(results, len(call.wanted), outputs)

    def _read(self, _eager: int, tensor: Handle, data: Pointer, stop_gradient: Pointer) -> None:
        found = self._engine.read(self._value(tensor))
        array = np.array(checked_array(found, "the tensor"), order="C")
        strides = tuple(stride // array.itemsize for stride in array.strides)
        raw = abi.Tensor(ctypes.sizeof(abi.Tensor), write_type(found), strides, array.ctypes.data)
        if found.lod is not None:
            raw.lod, raw.lod_count = write_lod(found.lod)
        self._last_read = (raw, array)
        data[0] = ctypes.addressof(raw)
        stop_gradient[0] = self._engine.meta(self._value(tensor)).stop_gradient

    def _detach(self, _eager: int, tensor: Handle, detached: Pointer) -> None:
        detached[0] = self._hold(self._engine.detach(self._value(tensor)))

    def _set_stop_gradient(self, _eager: int, tensor: Handle, stop_gradient: bool) -> None:
        self._engine.set_stop_gradient(self._value(tensor), stop_gradient)

    # ---- Passes ----

    def _run_pass(self, _eager: int, pointer: Pointer, results: Pointer) -> None:
        raw = pointer.contents
        request = Pass(
            roots=[self._value(root) for root in raw.roots[: raw.root_count]],
            seeds=[self._value(seed) if seed else None for seed in raw.seeds[: raw.root_count]],
            inputs=[self._value(given) for given in raw.inputs[: raw.input_count]],
            retain_graph=raw.retain_graph,
            create_graph=raw.create_graph,
            allow_unused=raw.allow_unused,
        )
        self._hook_lacked = None
        try:
            gradients = self._engine.run_pass(request)
        finally:
            if self._hook_lacked is not None:  # whatever the engine made of that
                raise Unsupported(self._hook_lacked)
        self._hold_all(gradients, raw.input_count, results)

    def _gradient(self, _eager: int, leaf: Handle, gradient: Pointer) -> None:
        gradient[0] = self._hold(self._engine.gradient(self._value(leaf)))

    def _clear_gradient(self, _eager: int, leaf: Handle) -> None:
        self._engine.clear_gradient(self._value(leaf))

    # ---- Hooks, whose token is their address ----

    def _add_hook(self, _eager: int, tensor: Handle, address: Handle, token: Pointer) -> None:
        def hook(gradient: Value) -> Value | None:
            return self._call_hook(address, gradient)

        self._removers[address] = self._engine.add_hook(self._value(tensor), hook)
        weakref.finalize(hook, self._drop_hook, address).atexit = False
        token[0] = address

    def _call_hook(self, address: Handle, gradient: Value) -> Value | None:
        borrowed, replacement, error = self._hold(gradient), ctypes.c_void_p(), abi.Error()
        status = abi.Hook.from_address(address).call(address, borrowed, replacement, error)
        if borrowed:
            del self._tensors[borrowed]
        message = error.message.decode(errors="replace")
        if status == abi.UNSUPPORTED:
            self._hook_lacked = message
        if status != abi.OK:
            raise Invalid(message, "External")
        return self._tensors.pop(replacement.value)[1] if replacement.value else None

    def _remove_hook(self, _eager: int, token: Handle) -> None:
        self._removers[token]()

    def _drop_hook(self, address: Handle) -> None:
        del self._removers[address]
        abi.Hook.from_address(address).drop(address)

    # ---- Nodes ----

    def _hold_node(self, node: Node | None) -> Handle | None:
        if node is None:
            return None
        raw = ctypes.c_char()
        self._nodes[ctypes.addressof(raw)] = (raw, node)
        return ctypes.addressof(raw)

    def _node(self, handle: Handle) -> Node:
        return self._nodes[handle][1]

    def _release_node(self, _eager: int, node: Handle) -> None:
        del self._nodes[node]

    def _grad_fn(self, _eager: int, tensor: Handle, node: Pointer) -> None:
        node[0] = self._hold_node(self._engine.grad_fn(self._value(tensor)))

    def _describe(self, _eager: int, handle: Handle, info: Pointer) -> None:
        node = self._node(handle)
        info.contents.name = self._engine.name(node).encode()[: abi.NodeInfo.name.size - 1]
        info.contents.identity = self._engine.identity(node)
        info.contents.next_count = len(self._engine.next_functions(node))

    def _next_functions(self, _eager: int, node: Handle, handles: Pointer) -> None:
        for index, following in enumerate(self._engine.next_functions(self._node(node))):
            handles[index] = self._hold_node(following)

    def _meta(
        self, _eager: int, node: Handle, is_input: bool, room: int, entries: Pointer, count: Pointer
    ) -> None:
        read = self._engine.input_meta if is_input else self._engine.output_meta
        found = read(self._node(node))
        count[0] = len(found)
        for index, meta in enumerate(found[:room]):
            entries[index] = abi.Meta(write_type(meta), meta.stop_gradient)
