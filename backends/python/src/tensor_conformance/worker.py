"""Turns this interpreter into a worker, the same as the one that loads a shared library."""

import ctypes
import importlib
import inspect
import os
import shlex
import sys
from typing import Any, NoReturn

from . import abi
from .backend import Unsupported
from .catalogue import RUNNER_VARIABLE, catalogue
from .statuses import answering

# What to install for a module that is missing.
DISTRIBUTIONS = {"numpy": "numpy", "paddle": "paddlepaddle", "torch": "torch"}


def main() -> NoReturn:
    """The runner passes RUNNER WORKER_LIBRARY SOCKET MODULE:OBJECT [KEY=VALUE]..."""
    os.environ[RUNNER_VARIABLE], library, *arguments = sys.argv[1:]
    worker = ctypes.CDLL(library)
    bridges: list[object] = []  # keeps the tables alive

    def open_backend(setup: Any, table: Any) -> None:  # noqa: ANN401 (ctypes pointers)
        given = setup.contents.options[: setup.contents.option_count]
        options = {os.fsdecode(option.key): os.fsdecode(option.value) for option in given}
        try:
            backend = _instantiate(arguments[1], options)
            from .bridge import Bridge
            from .timing_bridge import TimingBridge
        except ModuleNotFoundError as missing:
            raise Unsupported(_advice(missing.name or str(missing))) from missing
        catalogue()  # read now, and not on the first case's time
        bridges.append(bridge := Bridge(backend))
        table[0] = ctypes.pointer(bridge.table)
        if hasattr(backend, "timed_loop"):
            bridges.append(timing := TimingBridge(backend.timed_loop))
            worker.tc_worker_set_peer(ctypes.byref(timing.table))

    words = [os.fsencode(word) for word in (sys.executable, *arguments)]
    argv = (ctypes.c_char_p * (len(words) + 1))(*words)
    opener = abi.Opener(answering(open_backend))
    sys.exit(worker.tc_worker_main(len(words), argv, opener))


def _instantiate(path: str, options: dict[str, str]) -> object:
    module_name, _, name = path.partition(":")
    module = importlib.import_module(module_name)
    if not hasattr(module, name):
        raise Unsupported(f"the module {module_name} has no object {name!r}")
    found = getattr(module, name)
    if hasattr(found, "run") and not inspect.isclass(found):
        if options:
            raise Unsupported(f"{name} is an instance, so it takes no --option")
        return found
    try:
        inspect.signature(found).bind(**options)
    except TypeError as mismatch:
        raise Unsupported(f"the options do not suit {name}: {mismatch}") from mismatch
    return found(**options)


def _advice(module: str) -> str:
    remedy = "Put it in the current folder or on PYTHONPATH"
    if module in DISTRIBUTIONS:
        remedy = f"Run `{shlex.quote(sys.executable)} -m pip install {DISTRIBUTIONS[module]}`"
    return (
        f"{sys.executable} has no module {module}. {remedy}, "
        "or choose another interpreter with --option python=PATH"
    )
