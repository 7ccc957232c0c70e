"""A Python object behind the ABI's function tables."""

import ctypes
from typing import Any

from . import abi
from .backend import Backend
from .engine import Engine
from .engine_bridge import EngineBridge
from .marshal import Pointer, Reader, write_outputs, write_type
from .statuses import answering


class Bridge:
    """Owns `table` and all that it points to."""

    def __init__(self, backend: Any) -> None:  # noqa: ANN401 (any object may be a backend)
        if not hasattr(backend, "run"):
            raise TypeError(f"{backend!r} is no backend: it has no method `run`")
        self._backend = backend
        self.table = abi.Backend(
            size=ctypes.sizeof(abi.Backend),
            abi_version=abi.VERSION,
            flags=abi.COPIES_TENSORS | (abi.STRIDED_INPUTS if self._trait("strided_inputs") else 0),
            profile=abi.PROFILE_PRECISE if self._trait("precise") else abi.PROFILE_STANDARD,
            supports=abi.CallFunction(answering(self._supports)),
            run=abi.CallFunction(answering(self._run)),
            close=abi.CloseFunction(self._close),
        )
        for name in getattr(backend, "relaxations", Backend.relaxations):
            if name not in abi.RELAXATIONS:
                raise ValueError(f"the relaxation {name!r} is none of {', '.join(abi.RELAXATIONS)}")
            self.table.relaxations |= 1 << abi.RELAXATIONS.index(name)
        for label in ("name", "version", "device", "driver"):
            setattr(self.table, label, str(self._trait(label)).encode())
        if self._trait("verifies"):
            checks = abi.Checks(size=ctypes.sizeof(abi.Checks))
            if hasattr(backend, "infer"):
                checks.infer = abi.InferFunction(answering(self._infer))
            self.table.checks = ctypes.pointer(checks)
        if hasattr(backend, "run_program"):
            run = abi.GraphFunction(answering(self._run_program))
            self.table.programs = ctypes.pointer(abi.Programs(ctypes.sizeof(abi.Programs), run))
        engine = self._trait("autograd_engine")
        if isinstance(engine, Engine):
            self.table.autograd = ctypes.pointer(EngineBridge(engine).table)
        elif engine is not None:
            raise TypeError(f"the autograd_engine {engine!r} is no instance of Engine")

    def _trait(self, name: str) -> object:
        return getattr(self._backend, name, getattr(Backend, name))

    def _supports(self, _context: int, call: Pointer) -> None:
        if hasattr(self._backend, "supports"):
            self._backend.supports(Reader().call(call.contents))

    def _run(self, _context: int, call: Pointer) -> None:
        write_outputs(call, self._backend.run(Reader().call(call.contents)))

    def _infer(self, _context: int, call: Pointer, outputs: Pointer) -> None:
        types = self._backend.infer(Reader().call(call.contents))
        if len(types) != call.contents.output_count:
            raise ValueError(f"gave {len(types)} types; the call has {call.contents.output_count}")
        for index, inferred in enumerate(types):
            outputs[index] = write_type(inferred)

    def _run_program(self, _context: int, graph: Pointer) -> None:
        results = self._backend.run_program(Reader().program(graph.contents))
        write_outputs(graph.contents.results, results)

    def _close(self, _context: int) -> None:
        if hasattr(self._backend, "close"):
            self._backend.close()
