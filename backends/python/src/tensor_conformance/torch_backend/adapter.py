"""Runs calls and whole programs on a PyTorch device."""

import functools
from collections.abc import Sequence

import torch

from ..backend import Backend, Unsupported
from ..calls import Backward, Call, Program
from ..tensors import Copies, Tensor
from ..timing import Loop, Workload
from . import errors
from .autograd import TorchEngine, seeded
from .calls import Lookup, apply
from .loops import loop_of
from .transfer import download, fetch, upload, view_of


class TorchBackend(Backend):
    name = "torch"
    version = torch.__version__
    strided_inputs = True
    verifies = True

    def __init__(self, device: str = "cpu") -> None:
        self._device = _open(device)
        self.device = str(self._device)
        self.driver = _describe(self._device)
        self.autograd_engine = TorchEngine(self._device)
        torch.set_default_device(self._device)  # for ops without inputs

    def run(self, call: Call) -> list[Tensor]:
        with self._copies() as copies:
            results = apply(call, lambda tensor: view_of(tensor, copies, self._device))
            return [fetch(result, self._device) for result in results]

    def run_program(self, program: Program) -> list[Tensor]:
        with self._copies() as copies:
            values = {
                feed.tensor: view_of(feed.tensor, copies, self._device)
                .detach()
                .requires_grad_(feed.needs_gradient)
                for feed in program.feeds
            }
            for step in program.steps:
                if isinstance(step, Backward):
                    results = _differentiate(step, values.__getitem__)
                else:
                    results = apply(step.call, values.__getitem__)
                values.update(zip(step.outputs, results, strict=True))
            outputs = [values[out] for step in program.steps for out in step.outputs]
            return [fetch(output, self._device) for output in outputs]

    def timed_loop(self, workload: Workload) -> Loop:
        return loop_of(workload, self._device)

    def _copies(self) -> Copies[torch.Tensor]:
        return Copies(functools.partial(upload, device=self._device), download)


def _open(name: str) -> torch.device:
    """The device with its index filled in, once a number has been there and back."""
    try:
        probe = torch.ones(1, device=name)
        probe.cpu()
    except (RuntimeError, AssertionError, ImportError) as error:
        reason = str(error).partition("\n")[0]
        raise Unsupported(f"PyTorch cannot use the device {name!r}: {reason}") from error
    return probe.device


def _describe(device: torch.device) -> str:
    if device.type == "cpu":
        return f"{torch.backends.cpu.get_cpu_capability()} kernels"
    get_name = getattr(torch.get_device_module(device), "get_device_name", None)
    return str(get_name(device)) if get_name else ""


def _differentiate(step: Backward, lookup: Lookup) -> Sequence[torch.Tensor]:
    if not step.leaves:
        return []
    roots, seeds = seeded(
        [lookup(root) for root in step.roots], [lookup(s) if s else None for s in step.seeds]
    )
    with errors.translated():
        return list(torch.autograd.grad(roots, [lookup(leaf) for leaf in step.leaves], seeds))
