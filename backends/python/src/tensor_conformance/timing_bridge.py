"""A backend's `timed_loop` behind the tc_peer of runner/worker/worker.h."""

import ctypes
import gc
import itertools
from collections.abc import Callable
from ctypes import CFUNCTYPE, POINTER, Structure, c_char, c_double, c_int, c_int32, c_int64

import numpy as np

from . import abi
from .marshal import Pointer, Reader, checked_array, read_tensor, write_type
from .statuses import answering
from .tensors import Tensor
from .timing import Embedding, Loop, Workload


class PeerWorkload(Structure):
    _fields_ = (
        ("batch_count", c_int64),
        ("batches", POINTER(abi.Graph)),
        ("weights", POINTER(abi.Tensor)),
        ("learning_rate", c_double),
        ("initial_moment", c_double),
        ("epsilon", c_double),
        ("form", c_char * 256),
    )


_Prepare = CFUNCTYPE(c_int, POINTER(PeerWorkload), POINTER(abi.Error))
_Repeat = CFUNCTYPE(c_int, c_int64, c_int64, POINTER(abi.Error))
_Result = CFUNCTYPE(c_int, c_int32, POINTER(abi.Type), abi.Handles, POINTER(abi.Error))
_Finish = CFUNCTYPE(None)


class Peer(Structure):
    _fields_ = (
        ("prepare", _Prepare),
        ("repeat", _Repeat),
        ("result", _Result),
        ("finish", _Finish),
    )


class TimingBridge:
    """Owns `table`."""

    def __init__(self, time: Callable[[Workload], Loop]) -> None:
        self._time = time
        self._loop: Loop | None = None
        self._returned: object = None
        self._read: dict[int, Tensor] = {}
        self.table = Peer(
            _Prepare(answering(self._prepare)),
            _Repeat(answering(self._repeat)),
            _Result(answering(self._result)),
            _Finish(self._finish),
        )

    def _prepare(self, pointer: Pointer) -> None:
        raw = pointer.contents
        reader = Reader()
        batches = [reader.program(raw.batches[i]) for i in range(raw.batch_count)]
        embedding = None
        if raw.weights:
            weights = read_tensor(raw.weights.contents)
            embedding = Embedding(weights, raw.learning_rate, raw.initial_moment, raw.epsilon)
        self._loop = self._time(Workload(batches, embedding))
        self._loop.wait()
        raw.form = self._loop.form.encode()[: PeerWorkload.form.size - 1]
        gc.freeze()  # so that no collection in a timed loop walks over the framework's modules

    def _repeat(self, first: int, count: int) -> None:
        assert self._loop
        iterations = self._loop.iterations
        first %= len(iterations)
        self._returned = None  # an output that is dropped leaves its memory to the next
        self._read.clear()
        for iteration in itertools.islice(itertools.cycle(iterations), first, first + count - 1):
            iteration()
        self._returned = iterations[(first + count - 1) % len(iterations)]()
        self._loop.wait()

    def _result(self, index: int, kind: Pointer, elements: Pointer) -> None:
        assert self._loop
        if index not in self._read:
            found = self._loop.result(self._returned, index)
            array = np.require(checked_array(found, f"output {index}"), requirements="C")
            self._read[index] = Tensor(found.dtype, found.shape, array)
        kind[0] = write_type(self._read[index])
        elements[0] = ctypes.c_void_p(self._read[index].array.ctypes.data)

    def _finish(self) -> None:
        self._loop = self._returned = None
        self._read.clear()
        gc.unfreeze()
        gc.collect()  # nothing may outlive the arrays that it borrows
