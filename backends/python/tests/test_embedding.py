"""What embeddings need of this package: LoDs, and sparse gradients made dense."""

import unittest

import numpy as np
from tensor_conformance import Tensor
from tensor_conformance.sparse import added_up
from test_runner import run


class Lookup:
    """A backend. `lod` says what its output gets."""

    def __init__(self, lod):
        self.lod = lod

    def run(self, call):
        if call.op == "relu":  # passes a LoD on unasked, as Paddle does
            x = call.tensor("x")
            return [Tensor.of(np.maximum(x.array, 0), x.lod)]
        x, weight = call.tensor("x"), call.tensor("weight")
        lod = {"kept": x.lod, "dropped": None, "changed": (0, 2, 3)}[self.lod]
        return [Tensor.of(weight.array[x.array], lod)]


class Lods(unittest.TestCase):
    def outcome(self, lod):
        option = ("--option", f"lod={lod}")
        _, report = run("python:test_embedding:Lookup", *option, cases="toy_sequences.json")
        return report["cases"][0]

    def test_one_that_is_kept_passes(self):
        self.assertEqual(self.outcome("kept")["status"], "pass")

    def test_one_that_is_dropped_or_changed_fails(self):
        self.assertIn("y has no LoD", self.outcome("dropped")["message"])
        self.assertIn("y has the wrong LoD", self.outcome("changed")["message"])


class SparseGradients(unittest.TestCase):
    def test_duplicates_add_up_before_they_round(self):
        values = Tensor.of(np.array([[2048], [1], [5], [1]], "float16"))
        self.assertEqual(added_up([2, 2, 0, 2], values, 3).array.tolist(), [[5], [0], [2050]])

    def test_bfloat16_rounds_to_even_and_keeps_nan(self):
        # 256 + 1, 258 + 1 and NaN + 1 give 256, 260 and NaN.
        values = Tensor.of(np.array([[0x4380, 0x4381, 0xFFFF], [0x3F80] * 3], "uint16"))
        self.assertEqual(added_up([0, 0], values, 1).array.tolist(), [[0x4380, 0x4382, 0x7FC0]])

    def test_a_row_outside_the_tensor_is_an_error(self):
        for row in (-1, 3):
            with self.subTest(row), self.assertRaises(IndexError):
                added_up([row], Tensor.of(np.ones((1, 2))), 3)
