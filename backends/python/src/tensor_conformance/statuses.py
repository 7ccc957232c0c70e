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
        except Unsupported as reason:
            return _explain(error, abi.UNSUPPORTED, str(reason))
        except Invalid as refusal:
            error.kind = 1 + ERROR_CLASSES.index(refusal.error_class)
            return _explain(error, abi.INVALID, str(refusal))
        except BaseException as failure:  # sys.exit() too
            traceback.print_exc()  # into the case's log
            return _explain(error, abi.FAILED, f"{type(failure).__name__}: {failure}")
        return abi.OK

    return callback


def _explain(error: abi.Error, status: int, message: str) -> int:
    cut = message.encode(errors="replace")[: abi.Error.message.size - 1]
    error.message = cut.decode(errors="ignore").encode()  # of whole characters
    return status
