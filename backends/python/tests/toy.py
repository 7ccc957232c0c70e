"""A backend of a few ops in NumPy. `--option fault=NAME` makes it wrong in one way."""

import numpy as np
from tensor_conformance import Backend, Backward, Copies, Invalid, Tensor, Type, Unsupported


class Toy(Backend):
    name = "toy"
    version = "1.2"
    device = "abacus"
    strided_inputs = True
    verifies = True

    def __init__(self, fault="", relaxations=""):
        self.fault = fault
        self.relaxations = relaxations.split()

    def supports(self, call):
        if call.op not in ("relu", "relu_grad", "concat", "reshape", "full"):
            raise Unsupported(f"no {call.op} here")

    def infer(self, call):
        if call.op != "relu":
            raise Unsupported("only relu is inferred")
        x = call.tensor("x")
        return [Type(x.dtype, (7,) if self.fault == "inference" else x.shape)]

    def run(self, call):
        return [Tensor.of(np.asarray(getattr(self, call.op)(call)))]

    def run_program(self, program):
        """Of one relu and its backward pass."""
        (step, backward), x = program.steps, program.feeds[0]
        assert step.call.tensor("x") is x.tensor and x.needs_gradient
        assert isinstance(backward, Backward) and backward.leaves == [x.tensor]
        assert backward.roots == step.outputs
        out = np.maximum(x.tensor.array, 0)
        gradient = backward.seeds[0].array * ((out > 0) | (self.fault == "program"))
        return [Tensor.of(out), Tensor.of(gradient)]

    def relu(self, call):
        x = call.tensor("x")
        if self.fault == "exception":
            raise NotImplementedError("é" * 1000)
        if self.fault == "exit":
            raise SystemExit(0)
        with Copies(np.copy, np.copy) as copies:
            if self.fault == "input":
                copies.storage(x)[0] += 1
        out = np.maximum(x.array, 0)
        return {"value": np.abs(x.array), "dtype": out.astype("float64")}.get(self.fault, out)

    def relu_grad(self, call):
        return call.tensor("out_grad").array * (call.tensor("out").array > 0)

    def concat(self, call):
        try:
            return np.concatenate([x.array for x in call.tensors("x")], number(call.attrs["axis"]))
        except ValueError as error:
            kind = "OutOfRange" if self.fault == "class" else "InvalidArgument"
            raise Invalid(str(error), kind) from error

    def reshape(self, call):
        return call.tensor("x").array.reshape([number(n) for n in call.attrs["shape"]])

    def full(self, call):
        return np.full(call.attrs["shape"], call.attrs["value"], call.attrs["dtype"])


def number(entry):
    return entry.array.item() if isinstance(entry, Tensor) else entry


class Narrow(Backend):
    """Multiplies int64 in 32 bits, beside one relu and its backward pass."""

    def __init__(self, relaxations=""):
        self.relaxations = relaxations.split()

    def run(self, call):
        x, y = (call.tensor(name).array.astype("int32") for name in "xy")
        return [Tensor.of((x * y).astype("int64"))]

    def run_program(self, program):
        product, relu, backward = program.steps
        out = np.maximum(relu.call.tensor("x").array, 0)
        gradient = backward.seeds[0].array * (out > 0)
        return [*self.run(product.call), Tensor.of(out), Tensor.of(gradient)]


class Bare:
    """All that a backend needs."""

    def run(self, call):
        return [Tensor.of(np.maximum(call.tensor("x").array, 0))]


bare = Bare()
