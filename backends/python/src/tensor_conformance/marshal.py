"""Between the ABI's structs and this package's objects."""

import ctypes
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import abi
from .calls import Attr, Backward, Call, Feed, Input, Program, Step
from .catalogue import Port, catalogue
from .engine import Meta
from .tensors import DTYPES, Tensor, Type, array_dtype

Pointer = Any  # ctypes makes its pointer types at run time


def read_type(raw: abi.Type) -> Type:
    return Type(DTYPES[raw.dtype], tuple(raw.shape[: raw.rank]))


def write_type(given: Type | Tensor | Meta) -> abi.Type:
    if given.dtype not in DTYPES or len(given.shape) > abi.MAX_RANK:
        raise ValueError(f"{given.dtype}{list(given.shape)} is no type of the spec (rule T1)")
    return abi.Type(DTYPES.index(given.dtype), len(given.shape), tuple(given.shape))


def write_lod(lod: Sequence[int]) -> tuple[Pointer, int]:
    return (ctypes.c_int64 * len(lod))(*lod), len(lod)


def read_tensor(raw: abi.Tensor) -> Tensor:
    """Its arrays are views of the host's memory."""
    kind = read_type(raw.type)
    lod = tuple(raw.lod[: raw.lod_count]) if raw.lod else None
    if not raw.memory:
        return Tensor(kind.dtype, kind.shape, lod=lod)
    dtype = np.dtype(array_dtype(kind.dtype))
    if 0 in kind.shape:
        return Tensor(kind.dtype, kind.shape, np.empty(kind.shape, dtype), np.empty(0, dtype), lod)
    strides = [stride * dtype.itemsize for stride in raw.strides[: raw.type.rank]]
    last = sum((n - 1) * stride for n, stride in zip(kind.shape, strides, strict=True))
    start = (ctypes.c_char * (last + dtype.itemsize)).from_address(raw.memory + raw.offset)
    storage = np.frombuffer(memoryview(start), dtype)
    return Tensor(
        kind.dtype, kind.shape, np.ndarray(kind.shape, dtype, storage, 0, strides), storage, lod
    )


def checked_array(result: Tensor, name: str) -> NDArray[Any]:
    array = result.array
    if (array.dtype.name, array.shape) != (array_dtype(result.dtype), tuple(result.shape)):
        raise ValueError(
            f"{name} claims to be {result.dtype}{list(result.shape)}, "
            f"but its array is {array.dtype}{list(array.shape)}"
        )
    return array


def write_outputs(call: Pointer, results: Sequence[Tensor | None]) -> None:
    """Hands results to the host, which reports one that is missing or has the wrong type."""
    raw = call.contents
    if raw.output_count and len(results) != raw.output_count:
        raise ValueError(f"gave {len(results)} outputs; the call has {raw.output_count}")
    for index, result in enumerate(results):
        if result is None or (raw.output_count and not raw.wanted[index]):
            continue
        array = checked_array(result, f"output {index}")
        output = raw.host.contents.output(call, index, write_type(result))
        if not output and not raw.output_count:
            return  # the host has reported it, and a failure would also cost the worker
        if not output:
            raise ValueError(f"the host refused output {index}")
        np.copyto(read_tensor(output.contents).array, array)
        if result.lod is not None:
            raw.host.contents.set_lod(call, index, *write_lod(result.lod))


class Reader:
    """Reads one call or program, in which a tensor is known by its address."""

    def __init__(self) -> None:
        self.tensors: dict[int, Tensor] = {}

    def call(self, raw: abi.Call) -> Call:
        op = catalogue()[raw.op.decode()]
        inputs = zip(op.inputs, raw.inputs[: raw.input_count], strict=True)
        attrs = [attr.contents for attr in raw.attrs[: raw.attr_count]]
        return Call(
            op=op.name,
            inputs={port.name: self._input(port, given) for port, given in inputs},
            attrs={attr.name.decode(): self._attr(attr) for attr in attrs},
            wanted=tuple(raw.wanted[: raw.output_count]),
            inplace=raw.inplace,
        )

    def program(self, raw: abi.Graph) -> Program:
        feeds = [
            Feed(self.tensor(raw.feeds[i]), read_type(raw.feed_types[i]), raw.needs_gradient[i])
            for i in range(raw.feed_count)
        ]
        return Program(feeds, [self._step(step.contents) for step in raw.steps[: raw.step_count]])

    def _step(self, raw: abi.GraphStep) -> Step | Backward:
        outputs = self._list(raw.outputs, raw.output_count)
        if raw.call:
            return Step(self.call(raw.call.contents), outputs)
        return Backward(
            roots=self._list(raw.roots, raw.root_count),
            seeds=[self.tensor(seed) if seed else None for seed in raw.seeds[: raw.root_count]],
            leaves=self._list(raw.leaves, raw.output_count),
            outputs=outputs,
        )

    def tensor(self, pointer: Pointer) -> Tensor:
        address = ctypes.addressof(pointer.contents)
        if address not in self.tensors:
            self.tensors[address] = read_tensor(pointer.contents)
        return self.tensors[address]

    def _list(self, pointers: Pointer, count: int) -> list[Tensor]:
        return [self.tensor(pointer) for pointer in pointers[:count]]

    def _input(self, port: Port, raw: abi.Input) -> Input:
        tensors = self._list(raw.tensors, raw.count)
        return tensors if port.is_list else next(iter(tensors), None)

    def _attr(self, raw: abi.Attr) -> Attr:
        if raw.tensor:
            return self.tensor(raw.tensor)
        match raw.kind:
            case abi.ATTR_BOOL:
                return bool(raw.ints[0])
            case abi.ATTR_INT:
                return int(raw.ints[0])
            case abi.ATTR_INTS:
                return [
                    self.tensor(raw.entries[i]) if raw.entries and raw.entries[i] else raw.ints[i]
                    for i in range(raw.count)
                ]
            case abi.ATTR_DTYPE:
                return DTYPES[int(raw.ints[0])] if raw.ints[0] >= 0 else None
            case abi.ATTR_FLOAT:
                return float(raw.real)
            case abi.ATTR_COMPLEX:
                return complex(raw.real, raw.imag)
            case abi.ATTR_STRING:
                return str(raw.text.decode())
            case abi.ATTR_FLOATS if raw.imags:
                return [complex(raw.reals[i], raw.imags[i]) for i in range(raw.count)]
            case abi.ATTR_FLOATS:
                return [raw.reals[i] for i in range(raw.count)]
            case abi.ATTR_STRINGS:
                return [raw.texts[i].decode() for i in range(raw.count)]
        raise ValueError(f"the attribute {raw.name.decode()} has the unknown kind {raw.kind}")
