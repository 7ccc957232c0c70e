"""Any Python object as a backend of conformance-runner.

    class Mine(Backend):
        name = "mine"

        def run(self, call: Call) -> list[Tensor]:
            if call.op != "relu" or call.inplace or call.tensor("x").dtype != "float32":
                raise Unsupported("only relu, on float32")
            return [Tensor.of(numpy.maximum(call.tensor("x").array, numpy.float32(0)))]

`conformance-runner --backend python:MODULE:Mine` then judges it as it would a shared library.
"""

from .backend import ERROR_CLASSES, Backend, Invalid, Unsupported
from .calls import Attr, Backward, Call, Feed, Input, Program, Step
from .catalogue import AttrSpec, Op, Port, catalogue
from .engine import Engine, Meta, Pass
from .tensors import DTYPES, Copies, Tensor, Type

__all__ = [
    "DTYPES",
    "ERROR_CLASSES",
    "Attr",
    "AttrSpec",
    "Backend",
    "Backward",
    "Call",
    "Copies",
    "Engine",
    "Feed",
    "Input",
    "Invalid",
    "Meta",
    "Op",
    "Pass",
    "Port",
    "Program",
    "Step",
    "Tensor",
    "Type",
    "Unsupported",
    "catalogue",
]
