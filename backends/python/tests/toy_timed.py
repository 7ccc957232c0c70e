"""A backend with loops of its own, in NumPy."""

from functools import partial

import numpy as np
from tensor_conformance import Backend, Tensor, Unsupported
from tensor_conformance.timing import Loop, joined_slots, only_step, slot_of


class Timed(Backend):
    name = "timed"

    def __init__(self, error="0"):
        self.factor = np.float32(1 + float(error))

    def run(self, call):
        raise AssertionError("the adapter's `run` is no part of a benchmark")

    def timed_loop(self, workload):
        if workload.embedding:
            return self.training(workload, workload.embedding)
        call = only_step(workload.batches[0]).call
        if call.op != "scale":
            raise Unsupported("only scale")
        x = call.tensor("x").array
        run = partial(np.multiply, x, call.attrs["scale"] * self.factor, out=np.empty_like(x))
        return Loop("numpy.multiply(out=)", [run], lambda out, _: Tensor.of(out))

    def training(self, workload, table):
        weights = table.weights.array
        moment = np.full_like(weights, table.initial_moment)
        batches = [joined_slots(batch) for batch in workload.batches]
        assert len({ids.tobytes() for ids, _ in batches}) == 3, "each batch has ids of its own"

        def iteration(ids, gradients):
            pulled = weights[ids]
            rows, places = np.unique(ids, return_inverse=True)
            merged = np.zeros_like(weights[rows])
            np.add.at(merged, places, gradients)
            moment[rows] += merged**2
            rate = np.float32(table.learning_rate) * self.factor
            weights[rows] -= rate * merged / (np.sqrt(moment[rows]) + np.float32(table.epsilon))
            return pulled

        return Loop(
            "NumPy",
            [partial(iteration, *batch) for batch in batches],
            lambda pulled, index: slot_of(workload.batches[0], Tensor.of(pulled), index),
        )
