"""PaddlePaddle as a backend: its own kernels, inference, autograd engine and static graphs."""

import paddle

from ..backend import Backend
from ..calls import Call, Program
from ..tensors import Tensor, Type
from ..timing import Loop, Workload
from .autograd import PaddleEngine
from .device import Device
from .errors import translated
from .kernels import run_call
from .loops import loop_of
from .static import infer_types, run_whole


class PaddleBackend(Backend):
    """`device` is a name that paddle.set_device takes, such as cpu, gpu:0 or npu:0."""

    name = "paddle"
    strided_inputs = True
    verifies = True

    def __init__(self, device: str = "cpu") -> None:
        self._device = Device(device)
        self.version = f"{paddle.__version__} ({paddle.version.commit[:10]})"
        self.device = self._device.description
        self.autograd_engine = PaddleEngine(self._device)

    def run(self, call: Call) -> list[Tensor | None]:
        with translated():
            return run_call(self._device, call)

    def infer(self, call: Call) -> list[Type]:
        with translated():
            return infer_types(self._device, call)

    def run_program(self, program: Program) -> list[Tensor | None]:
        with translated():
            return run_whole(self._device, program)

    def timed_loop(self, workload: Workload) -> Loop:
        return loop_of(workload, self._device)
