"""Exceptions as the ABI's statuses. One that escaped from a ctypes callback would be lost."""

import traceback
from collections.abc import Callable
from typing import Any

from . import abi
from .backend import ERROR_CLASSES, Invalid, Unsupported


def answering(function: Callable[..., None]) -> Callable[..., int]:
    """Adds the last argument, a tc_error, and returns a tc_status."""

    def callback(*arguments: Any) -> int:  # noqa: ANN401 (ctypes pointers)
        error = arguments[-1].contents
        try:
            function(*arguments[:-1])
        except BaseException as raised:  # sys.exit() too
            status = _answer(error, raised)
            _clear_frames(raised)
            return status
        return abi.OK

    return callback


def _answer(error: abi.Error, raised: BaseException) -> int:
    if isinstance(raised, Unsupported):
        return _explain(error, abi.UNSUPPORTED, str(raised))
    if isinstance(raised, Invalid):
        error.kind = 1 + ERROR_CLASSES.index(raised.error_class)
        return _explain(error, abi.INVALID, str(raised))
    traceback.print_exception(raised)  # into the case's log
    return _explain(error, abi.FAILED, f"{type(raised).__name__}: {raised}")


def _clear_frames(raised: BaseException | None) -> None:
    """An exception is often in a cycle with its frames, whose tensors would then seem to leak."""
    while raised is not None:
        traceback.clear_frames(raised.__traceback__)
        raised = raised.__context__


def _explain(error: abi.Error, status: int, message: str) -> int:
    cut = message.encode(errors="replace")[: abi.Error.message.size - 1]
    error.message = cut.decode(errors="ignore").encode()  # of whole characters
    return status
