"""What needs an interpreter that has PyTorch."""

import unittest

from pages import failed_examples, follow_guide


class Defects(unittest.TestCase):
    def test_the_examples_in_the_docs_reproduce_them(self):
        self.assertEqual(failed_examples("pytorch-differences.md"), 0)


class Guide(unittest.TestCase):
    def test_a_captured_layer_is_replayed(self):
        follow_guide(self, "Replaying a layer of a model", "From PyTorch")
