"""Paddle's exceptions as the spec's outcomes."""

import contextlib
import re
import traceback
from collections.abc import Iterator
from pathlib import Path

import paddle

from ..backend import ERROR_CLASSES, Invalid, Unsupported

# "(NotFound) ..." from a call, and "NotFoundError: ..." from the executor of a program.
_TAG = re.compile(rf"\b({'|'.join(ERROR_CLASSES)})(?:\)|Error:) ")
_NO_KERNEL = re.compile(
    r"[Kk]ernel .*is not registered|Check data type error for op"
    r"|no kernels which are registered|Unimplemented CPU kernel for"
)
_BROKEN = ("ResourceExhausted", "ExecutionTimeout", "Unavailable", "Fatal", "External")

# The refusals of its autograd engine (rules A9 to A13) that have no tag, or one of those above.
_REFUSALS = {
    "The TensorWrappers of": "Fatal",
    "There is no grad op for inputs": "Fatal",
    "doesn't have any grad op": "Unavailable",
    "Invalid: ": "External",  # what a hook raised
    "Cannot register hook on a tensor that stop gradient": "PreconditionNotMet",
    "Tensor shape not match": "InvalidArgument",
}

# Paddle's Python code raises, without a tag, what its C++ classes are converted to.
_UNTAGGED = {ValueError: "InvalidArgument", TypeError: "InvalidType", IndexError: "OutOfRange"}


@contextlib.contextmanager
def translated() -> Iterator[None]:
    """An exception that is not Paddle's refusal passes through, and so fails the case."""
    try:
        yield
    except (Invalid, Unsupported):
        raise
    except Exception as error:
        text = str(error)
        tag = _TAG.search(text)
        summary = text[tag.end() if tag else 0 :].strip().partition("\n")[0]
        if _NO_KERNEL.search(summary):
            raise Unsupported(summary) from error
        for words, error_class in _REFUSALS.items():
            if words in summary and (not tag or tag[1] == error_class):
                raise Invalid(summary, error_class) from error
        if tag and tag[1] not in _BROKEN:
            raise Invalid(summary, tag[1]) from error
        if not tag and type(error) in _UNTAGGED and _is_from_paddle(error):
            raise Invalid(summary, _UNTAGGED[type(error)]) from error
        raise


def _is_from_paddle(error: Exception) -> bool:
    origin = traceback.extract_tb(error.__traceback__)[-1].filename
    return Path(origin).is_relative_to(Path(paddle.__file__).parent)
