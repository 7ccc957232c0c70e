"""What needs an interpreter that has PyTorch."""

import unittest

from pages import failed_examples


class Defects(unittest.TestCase):
    def test_the_examples_in_the_docs_reproduce_them(self):
        self.assertEqual(failed_examples("pytorch-differences.md"), 0)
